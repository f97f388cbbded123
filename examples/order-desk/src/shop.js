import { readFileSync } from "node:fs";
import { json, listen, readFields, reply } from "./http.js";
import { mockPayments } from "./mock-payments.js";
import { createOrder, OrderError } from "./orders.js";
import { checkoutPage, ordersPage } from "./pages.js";
import { charge } from "./payments.js";
import { Store } from "./store.js";

/** @typedef {import("./http.js").Reply} Reply */

/**
 * @param {string} name
 * @param {string} type
 * @returns {Reply}
 */
function asset(name, type) {
  return reply(200, type, readFileSync(new URL(`../public/${name}`, import.meta.url), "utf8"));
}

/**
 * @param {Store} store
 * @param {string} paymentsUrl
 * @returns {import("./http.js").Routes}
 */
function routes(store, paymentsUrl) {
  /**
   * @param {Record<string, unknown>} fields
   * @returns {Promise<{ order?: import("./store.js").PaidOrder, error?: string }>}
   */
  async function checkOut(fields) {
    try {
      const order = createOrder(fields);
      return { order: store.add(order, await charge(paymentsUrl, order)) };
    } catch (error) {
      if (error instanceof OrderError) {
        return { error: error.message };
      }
      throw error;
    }
  }

  return {
    "GET /": () => reply(200, "text/html", checkoutPage()),
    "POST /": async (request) => {
      const fields = await readFields(request);
      const { order, error } = await checkOut(fields);
      return order
        ? { status: 303, headers: { location: "/orders?placed" } }
        : reply(200, "text/html", checkoutPage(fields, error));
    },
    "GET /orders": (_, query) =>
      reply(200, "text/html", ordersPage(store.orders, query.has("placed"))),
    "GET /api/orders": () => json(200, store.orders),
    "POST /api/orders": async (request) => {
      const { order, error } = await checkOut(await readFields(request));
      return order ? json(201, order) : json(422, { error });
    },
    "GET /health": () => json(200, { status: "ok" }),
    "GET /style.css": () => asset("style.css", "text/css"),
    "GET /notebook.svg": () => asset("notebook.svg", "image/svg+xml"),
    "GET /favicon.svg": () => asset("favicon.svg", "image/svg+xml"),
  };
}

/**
 * Starts the shop. With no `paymentsUrl`, it starts the mock beside it.
 * @param {{ port?: number, paymentsUrl?: string, dataFolder?: string }} [options]
 * @returns {Promise<import("./http.js").Listening & { paymentsUrl: string }>}
 */
export async function startShop({ port = 0, paymentsUrl, dataFolder } = {}) {
  const payments = paymentsUrl ? { url: paymentsUrl, close() {} } : await listen(mockPayments(), 0);
  const shop = await listen(routes(new Store(dataFolder), payments.url), port);
  return {
    url: shop.url,
    paymentsUrl: payments.url,
    close() {
      shop.close();
      payments.close();
    },
  };
}
