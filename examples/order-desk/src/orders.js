/**
 * @typedef {object} Order
 * @property {string} customer
 * @property {string} product
 * @property {number} quantity
 * @property {number} totalCents
 */

export const PRODUCT = { name: "Pocket notebook", priceCents: 250 };

const LONGEST_NAME = 60;

/** Something that the customer can put right. Its message is shown to them. */
export class OrderError extends Error {
  name = "OrderError";
}

/**
 * Checks what the customer entered, and prices it.
 * @param {Record<string, unknown>} input
 * @returns {Order}
 */
export function createOrder(input) {
  const customer = typeof input.customer === "string" ? input.customer.trim() : "";
  if (customer === "") {
    throw new OrderError("Enter your name.");
  }
  if (customer.length > LONGEST_NAME) {
    throw new OrderError(`Keep your name to ${LONGEST_NAME} characters.`);
  }
  return { customer, product: PRODUCT.name, quantity: 1, totalCents: PRODUCT.priceCents };
}

/**
 * @param {number} cents
 * @returns {string}
 */
export function formatCents(cents) {
  return (cents / 100).toLocaleString("en-US", { style: "currency", currency: "USD" });
}
