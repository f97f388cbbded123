import assert from "node:assert/strict";
import { test } from "node:test";
import { createOrder, formatCents } from "./orders.js";

test("an order is one notebook for 250 cents", () => {
  assert.deepEqual(createOrder({ customer: " Front desk " }), {
    customer: "Front desk",
    product: "Pocket notebook",
    quantity: 1,
    totalCents: 250,
  });
});

test("an order needs a name", () => {
  assert.throws(() => createOrder({ customer: "  " }), /Enter your name/);
  assert.throws(() => createOrder({}), /Enter your name/);
});

test("a name may have 60 characters and no more", () => {
  assert.equal(createOrder({ customer: "a".repeat(60) }).customer.length, 60);
  assert.throws(() => createOrder({ customer: "a".repeat(61) }), /60 characters/);
});

test("cents are shown as dollars", () => {
  assert.equal(formatCents(250), "$2.50");
});
