import { once } from "node:events";
import { createServer } from "node:http";

/**
 * @typedef {import("node:http").IncomingMessage} Request
 * @typedef {{ status: number, headers: Record<string, string>, body?: string }} Reply
 * @typedef {(request: Request, query: URLSearchParams) => Reply | Promise<Reply>} Route
 * @typedef {Record<string, Route>} Routes Keyed by method and path, such as "GET /health".
 * @typedef {{ url: string, close: () => void }} Listening
 */

const LARGEST_BODY = 16_384;

class BadRequest extends Error {}

/**
 * @param {number} status
 * @param {string} type
 * @param {string} body
 * @returns {Reply}
 */
export function reply(status, type, body) {
  return { status, headers: { "content-type": `${type}; charset=utf-8` }, body };
}

/**
 * @param {number} status
 * @param {unknown} value
 * @returns {Reply}
 */
export function json(status, value) {
  return reply(status, "application/json", JSON.stringify(value));
}

/**
 * The fields of a JSON or form body.
 * @param {Request} request
 * @returns {Promise<Record<string, unknown>>}
 */
export async function readFields(request) {
  let body = "";
  for await (const chunk of request.setEncoding("utf8")) {
    body += chunk;
    if (body.length > LARGEST_BODY) {
      throw new BadRequest(`Send at most ${LARGEST_BODY} characters.`);
    }
  }
  if (!request.headers["content-type"]?.startsWith("application/json")) {
    return Object.fromEntries(new URLSearchParams(body));
  }
  try {
    return { ...JSON.parse(body) };
  } catch {
    throw new BadRequest("Send valid JSON.");
  }
}

/**
 * @param {Routes} routes
 * @param {Request} request
 * @returns {Promise<Reply>}
 */
async function answer(routes, request) {
  try {
    const { pathname, searchParams } = new URL(request.url ?? "/", "http://localhost");
    const route = routes[`${request.method === "HEAD" ? "GET" : request.method} ${pathname}`];
    return route ? await route(request, searchParams) : json(404, { error: "Not found." });
  } catch (error) {
    if (error instanceof BadRequest) {
      return json(400, { error: error.message });
    }
    console.error(error);
    return json(500, { error: "Something went wrong." });
  }
}

/**
 * Serves routes on loopback. Port 0 takes any free port.
 * @param {Routes} routes
 * @param {number} port
 * @returns {Promise<Listening>}
 */
export async function listen(routes, port) {
  const server = createServer(async (request, response) => {
    const { status, headers, body } = await answer(routes, request);
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const address = /** @type {import("node:net").AddressInfo} */ (server.address());
  return {
    url: `http://127.0.0.1:${address.port}`,
    close: () => server.close().closeAllConnections(),
  };
}
