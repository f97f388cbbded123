import { OrderError } from "./orders.js";

/**
 * Charges for an order, and returns the charge's id.
 * @param {string} paymentsUrl
 * @param {import("./orders.js").Order} order
 * @returns {Promise<string>}
 */
export async function charge(paymentsUrl, order) {
  const response = await fetch(new URL("/charges", paymentsUrl), {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ customer: order.customer, amountCents: order.totalCents }),
    signal: AbortSignal.timeout(10_000),
  });
  if (response.status === 402) {
    throw new OrderError("The payment was declined.");
  }
  if (!response.ok) {
    throw new Error(`The payments service answered ${response.status}`);
  }
  return /** @type {{ id: string }} */ (await response.json()).id;
}
