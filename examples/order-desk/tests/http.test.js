import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { startShop } from "../src/shop.js";

describe("checkout", () => {
  let shop;

  // In a managed run, ibni has started both services. Otherwise the tests start their own.
  before(async () => {
    const { APP_URL: url, PAYMENTS_URL: paymentsUrl } = process.env;
    shop = url && paymentsUrl ? { url, paymentsUrl, close() {} } : await startShop();
  });
  after(() => shop.close());

  const get = async (url) => (await fetch(url)).json();
  const order = (fields) =>
    fetch(`${shop.url}/api/orders`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(fields),
    });

  test("starts with no orders", async () => {
    assert.deepEqual(await get(`${shop.url}/api/orders`), []);
  });

  test("charges 250 cents for one notebook and saves the order", async () => {
    const response = await order({ customer: "Front desk" });
    assert.equal(response.status, 201);

    const saved = (await get(`${shop.url}/api/orders`)).at(-1);
    assert.equal(saved.quantity, 1);
    assert.equal(saved.totalCents, 250);
    assert.deepEqual((await get(`${shop.paymentsUrl}/charges`)).at(-1), {
      id: saved.chargeId,
      customer: "Front desk",
      amountCents: 250,
    });
  });

  test("saves nothing when the payment is declined", async () => {
    const earlier = await get(`${shop.url}/api/orders`);
    const response = await order({ customer: "Declined" });

    assert.equal(response.status, 422);
    assert.deepEqual(await get(`${shop.url}/api/orders`), earlier);
  });

  test("the form leads to the orders page, where a name stays text", async () => {
    const body = new URLSearchParams({ customer: "<b>Post room</b>" });
    const page = await (await fetch(shop.url, { method: "POST", body })).text();

    assert.match(page, /Your order is placed/);
    assert.match(page, /&#60;b&#62;Post room/);
  });
});
