// A reporter for Vitest. It reads the task tree, which every version shares.

import { end, failureOf, outcomeOf, unloaded, write } from "./report.mjs";

/**
 * @typedef {import("./report.mjs").Case} Case
 * @typedef {import("./report.mjs").Failure} Failure
 * @typedef {import("./report.mjs").Thrown & { stacks?: { file: string, line: number }[],
 *   VITEST_TEST_PATH?: string }} Thrown
 * @typedef {{ name: string, filepath?: string, tasks?: Task[], location?: { line: number },
 *   result?: { state: string, duration?: number, retryCount?: number, errors?: Thrown[],
 *     hooks?: Record<string, string> } }} Task
 * @typedef {{ config: { includeTaskLocation?: boolean } }} Project
 */

/**
 * @param {Thrown} error
 * @returns {Failure}
 */
function failure(error) {
  // `stacks` is mapped back to the source; `stack` has the lines of the transformed code.
  const mapped = error.stacks?.map(({ file, line }) => `    at ${file}:${line}`).join("\n");
  const found = failureOf(error, String);
  return { ...found, trace: mapped || found.trace };
}

/**
 * @param {Task} task
 * @returns {Pick<Case, "outcome" | "failure">}
 */
function verdict({ result }) {
  const first = result?.errors?.[0] && failure(result.errors[0]);
  if (result?.state === "pass") {
    return result.retryCount ? { outcome: "flaky", failure: first } : { outcome: "passed" };
  }
  if (result?.state !== "fail") {
    return { outcome: "skipped" };
  }
  const found = first ?? { message: "failed" };
  const setUp = result.hooks?.beforeEach === "run" || result.hooks?.beforeEach === "fail";
  return { outcome: setUp ? "setup_error" : outcomeOf(found), failure: found };
}

/**
 * @param {Task} task
 * @param {string[]} titles
 * @param {string} file
 * @returns {Case[]}
 */
function casesOf(task, titles, file) {
  const own = { name: titles.join(" > ") || file, file, line: task.location?.line };
  if (!task.tasks) {
    return [{ ...own, duration_ms: task.result?.duration, ...verdict(task) }];
  }
  const inside = task.tasks.flatMap((child) => casesOf(child, [...titles, child.name], file));
  const error = task.result?.errors?.[0];
  if (!error) {
    return inside;
  }
  if (titles.length === 0 && inside.length === 0) {
    return [unloaded(file, failure(error))];
  }
  return [...inside, { ...own, outcome: "setup_error", failure: failure(error) }];
}

export default class Reporter {
  #ended = false;

  /** @param {Project & { projects?: Project[] }} vitest */
  onInit(vitest) {
    for (const { config } of [vitest, ...(vitest.projects ?? [])]) {
      config.includeTaskLocation = true;
    }
  }

  /**
   * Vitest 3 and later.
   * @param {{ task: Task }[]} modules
   * @param {Thrown[]} errors
   */
  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map(({ task }) => task), errors);
  }

  /**
   * Vitest 3 and earlier.
   * @param {Task[]} files
   * @param {Thrown[]} errors
   */
  onFinished(files = [], errors = []) {
    if (this.#ended) {
      return;
    }
    this.#ended = true;
    for (const file of files) {
      write(casesOf(file, [], file.filepath ?? file.name));
    }
    for (const error of errors) {
      const file = error.VITEST_TEST_PATH;
      write([{ name: "an error outside any test", file, outcome: "errored", failure: failure(error) }]);
    }
    end();
  }
}
