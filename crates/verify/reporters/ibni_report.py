"""A pytest plug-in that writes one case a line to cases.jsonl, beside itself."""

from __future__ import annotations

import json
import re
import traceback
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

HERE = Path(__file__).parent
LONGEST_TEXT = 32_768
# Usage errors and internal errors (3 and 4) mean that the tests were not reached.
REACHED_THE_END = (0, 1, 2, 5)
UNITTEST_HOOKS = ("setUp", "asyncSetUp", "tearDown", "asyncTearDown")

compared: dict[str, str] = {}


def clean(text: object) -> str:
    return str(text)[:LONGEST_TEXT].encode("utf-8", "replace").decode()


def failure_of(error: BaseException) -> dict[str, Any]:
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno or 1))
    return {
        "message": clean(error) or type(error).__name__,
        "exception": type(error).__name__,
        "frames": [{"file": clean(file), "line": line or 1} for file, line in frames[:-60:-1]],
    }


def outcome_of(error: BaseException) -> str:
    # pytest runs unittest's hooks as part of the test itself.
    if any(frame.f_code.co_name in UNITTEST_HOOKS for frame, _ in traceback.walk_tb(error.__traceback__)):
        return "setup_error"
    # pytest-timeout ends a test with pytest.fail.
    asserted = isinstance(error, (AssertionError, pytest.fail.Exception)) and not clean(error).startswith("Timeout")
    return "assertion_failed" if asserted else "errored"


def pytest_assertrepr_compare(op: str, left: object, right: object) -> None:
    compared.clear()
    if op == "==":
        try:
            compared.update(actual=clean(repr(left)), expected=clean(repr(right)))
        except Exception:  # A broken __repr__ must not hide the failed assertion.
            compared.clear()


# Under xdist these two run in a worker, and what they add travels with the report.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if call.excinfo and report.failed:
        error = call.excinfo.value
        report.ibni_failure = {**failure_of(error), **(compared if "==" in clean(error) else {})}
        report.ibni_outcome = outcome_of(error)
    compared.clear()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report() -> Generator[None, Any, None]:
    report = (yield).get_result()
    raised = getattr(getattr(report, "call", None), "excinfo", None)
    if raised and report.failed:
        error = raised.value
        if type(error).__name__ in ("CollectError", "ConftestImportFailure"):
            error = error.__cause__ or error
        report.ibni_failure = failure_of(error)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    chosen = json.loads((HERE / "names.json").read_text(encoding="utf-8"))
    if chosen:
        titles = {last_title(name) for name in chosen}
        items[:] = [item for item in items if last_title(item.name) in titles]


def last_title(name: str) -> str:
    return re.split(" > |::", name.partition("[")[0])[-1]


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Writer(config.rootpath))


class Writer:
    """Joins a test's set-up, call and teardown into one case."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.open: dict[str, dict[str, Any]] = {}
        self.report = (HERE / "cases.jsonl").open("a", encoding="utf-8", buffering=1)

    def case(self, report: Any) -> dict[str, Any]:
        path, _, name = clean(report.nodeid).partition("::")
        titles, bracket, row = name.partition("[")
        file = str(self.root / path)
        return {"name": titles.replace("::", " > ") + bracket + row or file, "file": file, "outcome": "passed"}

    def failure(self, report: Any) -> dict[str, Any]:
        trace = clean(report.longreprtext[-LONGEST_TEXT:])
        return {"message": trace, **getattr(report, "ibni_failure", {}), "trace": trace}

    def write(self, case: dict[str, Any]) -> None:
        self.report.write(json.dumps(case) + "\n")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            failure = {**self.failure(report), "did_not_load": True}
            self.write({**self.case(report), "outcome": "setup_error", "failure": failure})
        elif report.skipped:
            self.write({**self.case(report), "outcome": "skipped"})

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        case = self.open.get(report.nodeid) or self.open.setdefault(report.nodeid, self.case(report))
        if report.location[1] is not None:
            case["line"] = max(report.location[1], 0) + 1
        case["duration_ms"] = case.get("duration_ms", 0) + round(report.duration * 1000)
        if case["outcome"] not in ("passed", "flaky", "skipped"):
            pass  # The first failure is the one to show.
        elif report.outcome == "rerun":
            case.update(outcome="flaky", failure=self.failure(report), retrying=True)
        elif report.failed:
            in_test = getattr(report, "ibni_outcome", "errored")
            outcome = "setup_error" if report.when in ("setup", "teardown") else in_test
            case.update(outcome=outcome, failure=self.failure(report))
        elif report.skipped and not hasattr(report, "context"):  # A subtest has a context.
            case["outcome"] = "skipped"
        if report.when == "setup" and report.passed:
            case.pop("retrying", None)
        if report.when == "teardown" and "retrying" not in case:
            self.write(self.open.pop(report.nodeid))

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        for case in self.open.values():
            if "failure" not in case:
                case.update(outcome="errored", failure={"message": "pytest stopped during this test"})
            self.write(case)
        if exitstatus in REACHED_THE_END:
            self.report.write("end\n")
        self.report.close()
