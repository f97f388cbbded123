// Takes a change to Order Desk from request to push with the official MCP client.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import process from "node:process";

const [packages, ibni, revision] = process.argv.slice(2);
const load = createRequire(join(packages, "package.json"));
const { Client } = load("@modelcontextprotocol/client");
const { StdioClientTransport } = load("@modelcontextprotocol/client/stdio");

const mode = revision < "2026" ? "legacy" : { pin: revision };
const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
await client.connect(new StdioClientTransport({ command: ibni, args: ["mcp"], env: process.env }));
assert.equal(client.getNegotiatedProtocolVersion(), revision);
assert.ok((await client.listTools()).tools.some((tool) => tool.name === "publish"));

const progress = [];
const options = { timeout: 700_000, onprogress: (update) => progress.push(update.message) };
const callTool = (name, args) => client.callTool({ name, arguments: args }, options);
const call = async (name, args) => (await callTool(name, args)).structuredContent;

const { task, path } = await call("prepare", { name: "discount" });
const wait = 600;
await call("done", { task, criteria: ["ten notebooks cost a tenth less"] });
const baseline = await call("verify", { task, wait: 0 });
assert.equal((await call("run", { id: baseline.id, wait })).outcome, "passed");

const write = (file, text) => writeFileSync(join(path, file), text);
write("src/discount.js", "export const total = (count) => count * 250;\n");
write(
  "src/discount.test.js",
  `import assert from "node:assert/strict";
import test from "node:test";
import { total } from "./discount.js";
test("ten cost a tenth less", () => assert.equal(total(10), 2250));
`,
);
const red = await call("tests", { task, kind: "unit", wait });
assert.deepEqual(red.cases.map((failed) => failed.outcome), ["assertion_failed"]);
assert.ok(red.cases_passed > 0);
assert.match((await call("log", { id: red.id })).log, /ten cost a tenth less/);

write("src/discount.js", "export const total = (count) => count * (count < 10 ? 250 : 225);\n");
execFileSync("git", ["add", "."], { cwd: path });
execFileSync("git", ["commit", "--message", "Take a tenth off ten"], { cwd: path });
assert.equal((await callTool("publish", { task })).isError, true);
const checked = await call("check", { task, wait });
assert.equal(checked.passed, true, JSON.stringify(checked));
const proof = await call("prove", { task, wait });
assert.deepEqual(proof.tests.map((test) => test.verdict), ["proven"]);
const qa = await call("qa", { task, pages: ["/orders"], wait });
const picture = (await callTool("screenshot", { id: qa.id })).content.find((part) => part.type === "image");
assert.equal(atob(picture.data).slice(1, 4), "PNG");
assert.ok(progress.some((message) => message.startsWith("verify: ")));

assert.equal((await callTool("sync", { task })).isError, false);
process.stdout.write(JSON.stringify(await call("publish", { task, summary: "A bulk discount." })));
await client.close();
