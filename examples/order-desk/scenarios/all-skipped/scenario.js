import assert from "node:assert/strict";
import { test } from "node:test";

test("payments lists refunds", { skip: "refunds are not built yet" }, async () => {
  assert.equal((await fetch(`${process.env.PAYMENTS_URL}/refunds`)).status, 200);
});
