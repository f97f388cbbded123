// A reporter for `node --test`.

import { resolve } from "node:path";
import { end, failureOf, outcomeOf, unloaded, write } from "./report.mjs";

/**
 * @typedef {import("./report.mjs").Case} Case
 * @typedef {import("./report.mjs").Failure} Failure
 * @typedef {{ name: string, nesting: number, file?: string, line?: number, message?: string,
 *   skip?: string | boolean, todo?: string | boolean,
 *   details: { type?: string, duration_ms: number,
 *     error?: Error & { failureType?: string } } }} Data
 * @typedef {{ title: string, cases: Case[] }} Open A test or suite that has not ended yet.
 */

/**
 * Node reports a file that crashed as "test failed"; the reason is on its stderr.
 * @param {string} stderr
 * @param {string} fallback
 * @returns {Failure}
 */
function crashIn(stderr, fallback) {
  const found = [...stderr.matchAll(/^(\w*Error)(?: \[\w+\])?: (.*)/gm)].at(-1);
  return { message: found?.[2] ?? fallback, exception: found?.[1], trace: stderr };
}

/**
 * @param {Data} data
 * @returns {Pick<Case, "outcome" | "failure">}
 */
function verdict({ skip, todo, details: { error, type } }) {
  if (skip || todo) {
    return { outcome: "skipped" };
  }
  if (!error) {
    return { outcome: "passed" };
  }
  const failure = failureOf(error.cause ?? error);
  const setUp = error.failureType === "hookFailed" || error.failureType === "cancelledByParent";
  return { outcome: setUp || type === "suite" ? "setup_error" : outcomeOf(failure), failure };
}

/**
 * The cases that an ended test or suite stands for: those inside it, and itself if it is a
 * plain test or failed by itself.
 * @param {Data} data
 * @param {string} name
 * @param {Case[]} inside
 * @returns {Case[]}
 */
function casesOf(data, name, inside) {
  const { file, line, details } = data;
  const own = { name, file, line, duration_ms: details.duration_ms, ...verdict(data) };
  if (details.type !== "suite" && inside.length === 0) {
    return [own];
  }
  if (details.error?.failureType === "subtestsFailed" || own.outcome === "passed") {
    return inside;
  }
  if (own.outcome === "skipped") {
    return inside.length === 0 ? [own] : inside.map(({ failure, ...one }) => ({ ...one, outcome: "skipped" }));
  }
  const cancelled = inside.filter((one) => one.outcome === "setup_error");
  for (const one of cancelled) {
    one.failure = own.failure;
  }
  return cancelled.length > 0 && own.outcome === "setup_error" ? inside : [...inside, own];
}

/**
 * @param {AsyncIterable<{ type: string, data: Data }>} events
 * @returns {AsyncGenerator<string>}
 */
export default async function* report(events) {
  /** @type {Open[]} */
  const open = [];
  /** @type {Map<string, string>} */
  const stderr = new Map();
  /** @type {Set<string>} */
  const loaded = new Set();

  for await (const { type, data } of events) {
    const file = resolve(data?.file ?? "");
    if (type === "test:stderr") {
      stderr.set(file, ((stderr.get(file) ?? "") + data.message).slice(-16_384));
    } else if (type === "test:start") {
      open[data.nesting] = { title: data.name, cases: [] };
    } else if (type === "test:pass" || type === "test:fail") {
      const inside = open.splice(data.nesting)[0]?.cases ?? [];
      if (data.nesting === 0 && resolve(data.name) === file) {
        // Node counts a file as a test when it has none or when it crashed.
        if (data.details.error) {
          const failure = crashIn(stderr.get(file) ?? "", data.details.error.message);
          const crashed = loaded.has(file) || data.details.error.failureType === "testTimeoutFailure";
          write([crashed ? { name: file, file, outcome: "errored", failure } : unloaded(file, failure)]);
        }
        continue;
      }
      loaded.add(file);
      const cases = casesOf(data, [...open.map((one) => one.title), data.name].join(" > "), inside);
      const parent = open.at(-1);
      if (parent) {
        for (const one of cases) {
          parent.cases.push(one);
        }
      } else {
        write(cases);
      }
    }
  }
  end();
  yield "";
}
