// Calling the public routes. Paths are relative, so the page works behind a path prefix.

import { askForKey, currentKey } from "./key.js";

/** The response, or an Error with the server's own sentence. */
export async function request(path, init = {}) {
  const key = currentKey();
  const headers = { ...init.headers, ...(key && { authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { ...init, headers }).catch(() => {
    const file = init.body instanceof FormData ? " If the file has changed, choose it again." : "";
    throw new Error(`The server did not answer; check that it is running.${file}`);
  });
  if (response.ok) return response;

  const { status } = response;
  const { error, code } = await response.json().catch(() => ({}));
  const reason = keyProblem(status, code, key);
  if (reason && (key !== currentKey() || (await askForKey(reason)))) return request(path, init);
  const message = reason ?? error ?? `The server answered with status ${status}.`;
  throw Object.assign(new Error(message), { status });
}

function keyProblem(status, code, key) {
  if (code === "read_only_key") return "Your key may only read, and this needs a full key.";
  if (status === 401) return key ? "That key is not valid here." : "This server needs a key.";
}

export const get = async (path, signal) => (await request(path, { signal })).json();

/** Post options as JSON, or as a form beside their `file`. */
export function send(path, { file, ...options }, signal) {
  const json = JSON.stringify(options);
  if (!file) {
    const headers = { "content-type": "application/json" };
    return request(path, { method: "POST", body: json, headers, signal });
  }
  const body = new FormData();
  body.set("options", json);
  body.set("file", file, "table");
  return request(path, { method: "POST", body, signal });
}

export const post = async (path, options, signal) => (await send(path, options, signal)).json();
