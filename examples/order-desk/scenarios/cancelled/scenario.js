import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";

test("payments is still healthy after ten minutes", async () => {
  await setTimeout(600_000);
  assert.equal((await fetch(`${process.env.PAYMENTS_URL}/health`)).status, 200);
});
