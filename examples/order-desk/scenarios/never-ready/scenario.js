import assert from "node:assert/strict";
import { test } from "node:test";

test("payments is healthy", async () => {
  assert.equal((await fetch(`${process.env.PAYMENTS_URL}/health`)).status, 200);
});
