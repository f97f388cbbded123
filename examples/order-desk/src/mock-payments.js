import { json, readFields } from "./http.js";

/**
 * A stand-in for a payment provider. It declines a customer named "Declined".
 * @returns {import("./http.js").Routes}
 */
export function mockPayments() {
  /** @type {Record<string, unknown>[]} */
  const charges = [];
  return {
    "GET /health": () => json(200, { status: "ok" }),
    "GET /charges": () => json(200, charges),
    "POST /charges": async (request) => {
      const { customer, amountCents } = await readFields(request);
      if (customer === "Declined") {
        return json(402, { error: "declined" });
      }
      const charge = { id: `charge-${charges.length + 1}`, customer, amountCents };
      charges.push(charge);
      return json(201, charge);
    },
  };
}
