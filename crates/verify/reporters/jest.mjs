// A reporter for Jest.

import { end, failureOf, outcomeOf, show, unloaded, write } from "./report.mjs";

/**
 * @typedef {import("./report.mjs").Case} Case
 * @typedef {import("./report.mjs").Failure} Failure
 * @typedef {{ matcherResult?: { expected?: unknown, actual?: unknown }, code?: string,
 *   expected?: unknown, actual?: unknown }} Detail
 * @typedef {{ title: string, ancestorTitles: string[], status: string, duration?: number | null,
 *   invocations?: number, location?: { line: number } | null, failureMessages: string[],
 *   failureDetails?: Detail[] }} Test
 * @typedef {{ testFilePath: string, testResults: Test[], testExecError?: unknown,
 *   failureMessage?: string | null }} FileResult
 */

/**
 * Only text is sure to survive the way from a worker, so the error is read back from it.
 * @param {string} trace
 * @param {Detail} [detail]
 * @returns {Failure}
 */
function failure(trace, detail) {
  const [head] = trace.split(/\n\s+at /, 1);
  const [, named, message] = /^(?:(\w*Error)(?: \[\w+\])?: )?([^]*)/.exec(head) ?? [];
  const asserted = detail?.matcherResult || detail?.code === "ERR_ASSERTION";
  const { expected, actual } = detail?.matcherResult ?? detail ?? {};
  const compared = expected !== undefined || actual !== undefined;
  return {
    message,
    trace,
    exception: asserted ? "AssertionError" : named,
    expected: compared ? show(expected) : undefined,
    actual: compared ? show(actual) : undefined,
  };
}

/**
 * @param {Test} test
 * @returns {Pick<Case, "outcome" | "failure">}
 */
function verdict({ status, invocations = 1, failureMessages: [trace = "failed"], failureDetails }) {
  if (status === "passed") {
    return { outcome: invocations > 1 ? "flaky" : "passed" };
  }
  if (status !== "failed") {
    return { outcome: "skipped" };
  }
  const found = failure(trace, failureDetails?.[0]);
  const inHook = /_callCircusHook|timeout of .* for a hook/.test(trace);
  return { outcome: inHook ? "setup_error" : outcomeOf(found), failure: found };
}

export default class Reporter {
  /**
   * @param {unknown} _test
   * @param {FileResult} result
   */
  onTestResult(_test, { testFilePath: file, testResults, testExecError, failureMessage }) {
    write(
      testResults.map((test) => ({
        name: [...test.ancestorTitles, test.title].join(" > "),
        file,
        line: test.location?.line,
        duration_ms: test.duration ?? undefined,
        ...verdict(test),
      })),
    );
    if (testExecError) {
      const thrown = failureOf(testExecError);
      const found = { ...failure(thrown.trace || thrown.message), trace: failureMessage ?? thrown.trace };
      found.message ||= thrown.message;
      const ran = testResults.length > 0;
      write([ran ? { name: file, file, outcome: "setup_error", failure: found } : unloaded(file, found)]);
    }
  }

  onRunComplete() {
    end();
  }
}
