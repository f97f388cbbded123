import { formatCents, PRODUCT } from "./orders.js";

/**
 * @param {unknown} text
 * @returns {string}
 */
function escapeHtml(text) {
  return String(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/**
 * @param {"Shop" | "Orders"} title
 * @param {string} content
 * @returns {string}
 */
function layout(title, content) {
  const links = Object.entries({ Shop: "/", Orders: "/orders" }).map(
    ([name, path]) => `<a href="${path}"${name === title ? ' aria-current="page"' : ""}>${name}</a>`,
  );
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${title} · Order Desk</title>
    <link rel="icon" href="/favicon.svg" type="image/svg+xml">
    <link rel="stylesheet" href="/style.css">
  </head>
  <body>
    <header>
      <p class="brand"><img src="/favicon.svg" alt="" width="28" height="28">Order Desk</p>
      <nav aria-label="Main">${links.join("")}</nav>
    </header>
    <main>${content}</main>
    <footer>An example shop. Payments are mocked, and nothing is shipped.</footer>
  </body>
</html>
`;
}

/**
 * @param {Record<string, unknown>} [fields] What the customer has entered so far.
 * @param {string} [error]
 * @returns {string}
 */
export function checkoutPage(fields = {}, error) {
  const price = formatCents(PRODUCT.priceCents);
  return layout(
    "Shop",
    `<div class="product card">
      <img src="/notebook.svg" alt="A green notebook with a cream label, beside a pencil" width="480" height="400">
      <form method="post" action="/" novalidate>
        <h1>${PRODUCT.name}</h1>
        <p class="muted">Forty-eight dotted pages, stitched to lie flat.</p>
        ${error ? `<p class="notice error" role="alert">${escapeHtml(error)}</p>` : ""}
        <label for="customer">Your name</label>
        <input id="customer" name="customer" autocomplete="name" required value="${escapeHtml(fields.customer ?? "")}">
        <dl>
          <div><dt>Price</dt><dd>${price}</dd></div>
          <div><dt>Quantity</dt><dd>1</dd></div>
        </dl>
        <button class="button">Place order</button>
      </form>
    </div>`,
  );
}

/**
 * @param {import("./store.js").PaidOrder} order
 * @returns {string}
 */
function orderRow(order) {
  return `<tr>
    <th scope="row">${order.id}</th>
    <td>${escapeHtml(order.customer)}</td>
    <td class="number">${order.quantity}</td>
    <td class="number">${formatCents(order.totalCents)}</td>
  </tr>`;
}

/**
 * @param {import("./store.js").PaidOrder[]} orders
 * @param {boolean} justPlaced
 * @returns {string}
 */
export function ordersPage(orders, justPlaced) {
  const empty = `<div class="card empty">
    <p>No orders yet.</p>
    <a class="button" href="/">Buy a notebook</a>
  </div>`;
  const table = `<div class="card"><table>
    <thead><tr>
      <th scope="col">Order</th>
      <th scope="col">Customer</th>
      <th scope="col" class="number">Quantity</th>
      <th scope="col" class="number">Total</th>
    </tr></thead>
    <tbody>${orders.map(orderRow).reverse().join("")}</tbody>
  </table></div>`;
  return layout(
    "Orders",
    `<h1>Orders</h1>
    ${justPlaced ? '<p class="notice" role="status">Thank you. Your order is placed.</p>' : ""}
    ${orders.length === 0 ? empty : table}`,
  );
}
