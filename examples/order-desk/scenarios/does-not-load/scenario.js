import assert from "node:assert/strict";
import { test } from "node:test";
import { refund } from "../../src/orders.js";

test("a refund gives back 250 cents", () => {
  assert.equal(refund().totalCents, 250);
});
