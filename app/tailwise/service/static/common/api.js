// Calling the public routes. Paths are relative, so the page works behind a path prefix.

import { askForKey, currentKey, keepKey } from "./key.js";

/**
 * The response, or an Error with the server's own sentence and `code`. The same request may succeed
 * later if the error `isOutage` or `needsKey`.
 */
export async function request(path, init = {}, key = currentKey()) {
  const kept = currentKey();
  const headers = { ...init.headers, ...(key && { authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { ...init, headers }).catch(() => {
    const file = init.body instanceof FormData ? " If the file has changed, choose it again." : "";
    const message = `The server did not answer; check that it is running.${file}`;
    throw Object.assign(new Error(message), { isOutage: true });
  });
  const { status } = response;
  if (key !== kept && status !== 401 && status < 500) keepKey(key);
  if (response.ok) return response;

  const { error, code } = await response.json().catch(() => ({}));
  const reason = keyProblem(status, code, key);
  const isStale = ![kept, key].includes(currentKey()); // another request has found a key since
  const next = reason && (isStale ? currentKey() : await askForKey(reason));
  if (next) return request(path, init, next);
  const message = reason ?? error ?? `The server answered with status ${status}.`;
  const isOutage = status === 429 || status >= 500;
  throw Object.assign(new Error(message), { code, isOutage, needsKey: Boolean(reason) });
}

function keyProblem(status, code, key) {
  if (code === "read_only_key") return "Your key may only read, and this needs a full key.";
  if (status === 401) return key ? "That key is not valid here." : "This server needs a key.";
}

/** A reply's JSON, in which an integer that a double would round, such as a long id, is text. */
async function parsed(response) {
  const text = await response.text();
  const exact = (_, value, { source } = {}) =>
    /^-?\d{16,}$/.test(source) && !Number.isSafeInteger(value) ? source : value;
  return JSON.parse(text, /[:,[]-?\d{16}/.test(text) ? exact : undefined);
}

export const get = async (path, options) =>
  parsed(await request(options ? `${path}?${query(options)}` : path));

/** Options as a query string. */
export function query(options) {
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  return new URLSearchParams(Object.entries(options).map(([name, value]) => [name, text(value)]));
}

/** Post options as JSON, or as a form beside their `file` and any `base_model`. */
export function send(path, { file, base_model, ...options }, signal, headers = {}) {
  const json = JSON.stringify(options);
  if (!file) {
    headers = { ...headers, "content-type": "application/json" };
    return request(path, { method: "POST", body: json, headers, signal });
  }
  const body = new FormData();
  body.set("options", json);
  body.set("file", file, "table");
  if (base_model) body.set("base_model", base_model, "model");
  return request(path, { method: "POST", body, headers, signal });
}

export const post = async (...call) => parsed(await send(...call));
