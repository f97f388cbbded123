import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { createOrder } from "./orders.js";
import { Store } from "./store.js";

test("orders survive a restart", (t) => {
  const folder = mkdtempSync(join(tmpdir(), "order-desk-"));
  t.after(() => rmSync(folder, { recursive: true }));

  const order = new Store(folder).add(createOrder({ customer: "Front desk" }), "charge-1");

  assert.deepEqual(new Store(folder).orders, [order]);
});
