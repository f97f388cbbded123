import assert from "node:assert/strict";
import { test } from "node:test";
import { createOrder } from "../../src/orders.js";

test("a notebook costs 300 cents", () => {
  assert.equal(createOrder({ customer: "Front desk" }).totalCents, 300);
});
