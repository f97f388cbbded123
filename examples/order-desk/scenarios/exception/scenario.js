import assert from "node:assert/strict";
import { test } from "node:test";
import { createOrder } from "../../src/orders.js";

test("an order without a name costs 250 cents", () => {
  assert.equal(createOrder({}).totalCents, 250);
});
