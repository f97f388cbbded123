// A reporter for Playwright Test.

import { copyFileSync, existsSync, writeFileSync } from "node:fs";
import { extname } from "node:path";
import { fileURLToPath } from "node:url";
import { end, unloaded, write } from "./report.mjs";

/**
 * @typedef {import("./report.mjs").Case} Case
 * @typedef {import("./report.mjs").Failure} Failure
 * @typedef {{ file: string, line: number }} Location
 * @typedef {{ message?: string, stack?: string, value?: string, location?: Location }} TestError
 * @typedef {{ title: string, subtitle?: string, category: string, duration: number,
 *   error?: TestError, steps: Step[] }} Step
 * @typedef {{ name: string, contentType: string, path?: string, body?: Buffer }} Attachment
 * @typedef {{ status: string, duration: number, errors: TestError[], steps: Step[],
 *   attachments: Attachment[] }} Result
 * @typedef {{ use: { viewport?: { width: number, height: number } | null } }} Project
 * @typedef {{ titlePath(): string[], outcome(): string, location: Location, results: Result[],
 *   parent: { project(): Project | undefined } }} Test
 */

const DEFAULT_VIEWPORT = { width: 1280, height: 720 };

/**
 * @param {TestError} error
 * @returns {Failure}
 */
function failure({ message, value, stack, location }) {
  const [, exception, words = "failed"] = /^(?:(\w*Error): )?([^]+)/.exec(message ?? value ?? "") ?? [];
  const place = location ? `    at ${location.file}:${location.line}\n` : "";
  return { message: words, exception, trace: stack?.includes("    at ") ? stack : place };
}

/**
 * @param {Step[]} steps
 * @param {number} depth
 * @returns {(Step & { depth: number })[]}
 */
function flatten(steps, depth = 0) {
  return steps.flatMap((step) =>
    step.category === "fixture" && !step.error
      ? flatten(step.steps, depth)
      : [{ ...step, depth }, ...flatten(step.steps, depth + 1)],
  );
}

/**
 * @param {Test} test
 * @returns {Pick<Case, "outcome" | "failure">}
 */
function verdict(test) {
  const outcome = test.outcome();
  if (outcome === "skipped" || outcome === "expected") {
    return { outcome: outcome === "skipped" ? "skipped" : "passed" };
  }
  const result = test.results.find(({ errors }) => errors.length > 0);
  const found = failure(result?.errors[0] ?? { message: "Expected to fail, but passed." });
  if (outcome === "flaky") {
    return { outcome: "flaky", failure: found };
  }
  const failed = flatten(result?.steps ?? []).filter(({ error }) => error);
  if (failed[0]?.category === "hook") {
    return { outcome: "setup_error", failure: found };
  }
  const asserted = result?.status !== "timedOut" && failed.some(({ category }) => category === "expect");
  return { outcome: asserted ? "assertion_failed" : "errored", failure: found };
}

export default class Reporter {
  /** @type {{ allTests(): Test[] } | undefined} */
  #suite;
  #saved = 0;

  printsToStdio() {
    return false;
  }

  /**
   * @param {unknown} _config
   * @param {{ allTests(): Test[] }} suite
   */
  onBegin(_config, suite) {
    this.#suite = suite;
  }

  /** @param {TestError} error */
  onError(error) {
    if (!/^(Error: )?No tests found/.test(error.message ?? "")) {
      const found = failure(error);
      const file = error.location?.file;
      const loading = (file || found.exception === "SyntaxError") && !this.#suite?.allTests().length;
      write([loading ? unloaded(file, found) : { name: "an error outside any test", file, outcome: "setup_error", failure: found }]);
    }
  }

  onEnd() {
    write((this.#suite?.allTests() ?? []).map((test) => this.#caseOf(test)));
    end();
  }

  /**
   * @param {Test} test
   * @returns {Case}
   */
  #caseOf(test) {
    const [, project, , ...titles] = test.titlePath();
    const { viewport = DEFAULT_VIEWPORT } = test.parent.project()?.use ?? {};
    const last = test.results.at(-1);
    return {
      name: [...(project ? [`[${project}]`] : []), ...titles].join(" > "),
      file: test.location.file,
      line: test.location.line,
      duration_ms: last?.duration,
      ...verdict(test),
      steps: flatten(last?.steps ?? [])
        .map(({ title, subtitle, depth, duration, error }) => ({
          title: subtitle ? `${title} ${subtitle}` : title,
          depth,
          duration_ms: duration,
          failed: Boolean(error),
        })),
      attachments: test.results
        .flatMap(({ attachments }) => attachments)
        .filter(({ path, body }) => body || (path && existsSync(path)))
        .map((attachment) => ({
          name: attachment.name,
          content_type: attachment.contentType,
          path: this.#save(attachment),
          viewport: viewport ? `${viewport.width}x${viewport.height}` : undefined,
        })),
    };
  }

  /**
   * Playwright empties its output folder on each run, so attachments are copied out of it.
   * @param {Attachment} attachment
   * @returns {string}
   */
  #save({ path, body, contentType }) {
    const extension = path ? extname(path) : `.${/\/(png|jpeg|json|html)/.exec(contentType)?.[1] ?? "txt"}`;
    const name = `attachment-${++this.#saved}${extension.replace(/[^.\w]/g, "")}`;
    const target = fileURLToPath(new URL(name, import.meta.url));
    if (path) {
      copyFileSync(path, target);
    } else {
      writeFileSync(target, body ?? "");
    }
    return target;
  }
}
