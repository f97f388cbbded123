import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** @typedef {import("./orders.js").Order & { id: number, chargeId: string }} PaidOrder */

/** Paid orders, oldest first. Given a folder, it keeps them there across restarts. */
export class Store {
  /** @type {PaidOrder[]} */
  orders = [];
  /** @type {string | undefined} */
  #file;

  /** @param {string} [folder] */
  constructor(folder) {
    this.#file = folder && join(folder, "orders.jsonl");
    if (this.#file && existsSync(this.#file)) {
      const lines = readFileSync(this.#file, "utf8").split("\n").filter(Boolean);
      this.orders = lines.map((line) => JSON.parse(line));
    }
  }

  /**
   * @param {import("./orders.js").Order} order
   * @param {string} chargeId
   * @returns {PaidOrder}
   */
  add(order, chargeId) {
    const paid = { id: this.orders.length + 1, ...order, chargeId };
    if (this.#file) {
      appendFileSync(this.#file, `${JSON.stringify(paid)}\n`);
    }
    this.orders.push(paid);
    return paid;
  }
}
