// What the JavaScript reporters share. Each writes one case a line to cases.jsonl, beside itself.

import { appendFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";

/**
 * @typedef {"passed" | "assertion_failed" | "errored" | "setup_error" | "skipped" | "flaky"} Outcome
 * @typedef {{ message: string, exception?: string, expected?: string, actual?: string,
 *   trace?: string, did_not_load?: boolean }} Failure
 * @typedef {{ name: string, file?: string, line?: number, outcome: Outcome, duration_ms?: number,
 *   failure?: Failure, steps?: object[], attachments?: object[] }} Case
 * @typedef {{ name?: string, message?: string, stack?: string, code?: string,
 *   expected?: unknown, actual?: unknown }} Thrown
 */

const REPORT = fileURLToPath(new URL("cases.jsonl", import.meta.url));
const LONGEST_TEXT = 32_768;

/**
 * Text is cut to size, and half a surrogate pair is no valid JSON for other readers.
 * @param {string} _key
 * @param {unknown} value
 * @returns {unknown}
 */
function tidy(_key, value) {
  if (typeof value === "string") {
    return value.slice(0, LONGEST_TEXT).replace(/\p{Surrogate}/gu, "\uFFFD");
  }
  return typeof value === "number" ? Math.max(0, Math.round(value)) || 0 : value;
}

/** @param {Case[]} cases */
export function write(cases) {
  appendFileSync(REPORT, cases.map((one) => `${JSON.stringify(one, tidy)}\n`).join(""));
}

/** Says that the runner reached the end, without which no report counts as a pass. */
export function end() {
  appendFileSync(REPORT, "end\n");
}

/**
 * @param {unknown} value
 * @returns {string}
 */
export function show(value) {
  return inspect(value, { depth: 6, breakLength: 100 });
}

/**
 * @param {unknown} thrown
 * @param {(value: unknown) => string} [format] How to show what was expected and found.
 * @returns {Failure}
 */
export function failureOf(thrown, format = show) {
  if (typeof thrown !== "object" || thrown === null) {
    return { message: String(thrown) };
  }
  const { name, message, stack, expected, actual } = /** @type {Thrown} */ (thrown);
  const compared = expected !== undefined || actual !== undefined;
  return {
    message: typeof message === "string" ? message : show(thrown),
    exception: typeof name === "string" ? name : undefined,
    trace: typeof stack === "string" ? stack : undefined,
    expected: compared ? format(expected) : undefined,
    actual: compared ? format(actual) : undefined,
  };
}

/**
 * @param {Failure} failure
 * @returns {Outcome}
 */
export function outcomeOf({ exception = "", message }) {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: runners colour their messages.
  const words = message.replace(/\x1b\[[\d;]*m/g, "");
  const asserted =
    exception.includes("Assertion") ||
    /^(Error: )?(expect[(.]|Snapshot .* mismatched|expected (number of|any number))/.test(words);
  return asserted ? "assertion_failed" : "errored";
}

/**
 * The case that stands for a file whose tests never ran.
 * @param {string | undefined} file
 * @param {Failure} failure
 * @returns {Case}
 */
export function unloaded(file, failure) {
  const name = file ?? "loading the tests";
  return { name, file, outcome: "setup_error", failure: { ...failure, did_not_load: true } };
}
