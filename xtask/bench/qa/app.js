// The apps that QA is timed on. /small/N is drawn by the server; /heavy/N by React, from an API.
// Both fold their menu on a phone, and each of the first five pages has one planted fault.
import { createServer } from "node:http";
import { buildSync } from "esbuild";

const STYLE = `body { font: 16px/1.5 sans-serif; margin: 0 } header, main, footer { padding: 16px } header { background: #123; color: white }
nav a { color: white; display: inline-block; padding: 12px } button, input { min-height: 44px; min-width: 44px } #menu { display: none }
ul { display: grid; grid-template-columns: repeat(auto-fill, minmax(160px, 1fr)); gap: 12px; padding: 0; list-style: none }
li { background: #f3f5f8; padding: 12px; border-radius: 8px } table { width: 100% } tr:nth-child(odd) { background: #f3f5f8 }
@media (max-width: 600px) { nav a { display: none } #menu { display: block } }`;
const FAULTS = [
  '<p style="color: #aaa">Prices include tax.</p>',
  '<div style="width: 600px">Free delivery</div>',
  '<img src="/absent.png" alt="Chart" width="80" height="80">',
  '<button style="outline: none">Export</button>',
  "<input>",
];

const CLIENT = `import { createElement as h } from "react"; import { createRoot } from "react-dom/client";
const { title, fault, products, orders } = await (await fetch("/api" + location.pathname)).json();
createRoot(document.querySelector("main")).render([
  h("h1", { key: 1 }, title), h("div", { key: 2, dangerouslySetInnerHTML: { __html: fault } }),
  h("ul", { key: 3 }, products.map((name) => h("li", { key: name }, h("h2", null, name), h("p", null, "In stock"), h("button", null, "Add " + name)))),
  h("table", { key: 4 }, h("tbody", null, h("tr", null, ["Order", "Customer", "Items", "Total"].map((name) => h("th", { key: name }, name))),
    orders.map((cells) => h("tr", { key: cells[0] }, cells.map((cell) => h("td", { key: cell }, h("span", null, cell))))))),
]);`;
const [client] = buildSync({ stdin: { contents: CLIENT, resolveDir: "." }, bundle: true, format: "esm", write: false }).outputFiles;

/** @template T @param {number} count @param {(index: number) => T} make */
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** @param {string} title @param {string} body */
function page(title, body) {
  const links = times(5, (index) => `<a href="${index}">Section ${index}</a>`).join("");
  return `<!doctype html><html lang="en"><title>${title}</title><meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="/style.css"><header><nav>${links}<button id="menu">Menu</button></nav></header>${body}</html>`;
}

/** @param {string} path @returns {[string, string] | undefined} */
function route(path) {
  const number = Number(path.split("/").at(-1));
  const [title, fault] = [`Section ${number}`, FAULTS[number] ?? ""];
  if (path === "/style.css") return ["text/css", STYLE];
  if (path === "/client.js") return ["text/javascript", client.text];
  if (path.startsWith("/heavy/")) return ["text/html", page(title, '<main></main><script type="module" src="/client.js"></script>')];
  if (path.startsWith("/api/")) {
    const orders = times(100, (index) => [`#${number}-${index}`, `Customer ${index}`, `${index % 7} items`, `$${index * 3}.50`]);
    return ["application/json", JSON.stringify({ title, fault, products: times(24, (index) => `Item ${index}`), orders })];
  }
  if (!path.startsWith("/small/")) return undefined;
  const cards = times(6, (index) => `<li><h2>Item ${number}.${index}</h2><p>In stock</p><button>Add ${index}</button></li>`).join("");
  return ["text/html", page(title, `<main><h1>${title}</h1>${fault}<ul>${cards}</ul><label>Search <input></label></main><footer>Shop</footer>`)];
}

createServer((request, response) => {
  const [type, body] = route(request.url ?? "") ?? [];
  response.writeHead(body ? 200 : 404, { "content-type": type ?? "text/plain" }).end(body);
}).listen(Number(process.env.PORT), "127.0.0.1");
