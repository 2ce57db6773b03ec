// A call to /predict as curl and as Python. Neither holds the key.

import { query } from "../common/api.js";
import { el, fill, panel } from "../common/dom.js";
import { currentKey } from "../common/key.js";
import { taskOf } from "../common/tasks.js";

const SERVER = new URL(".", location.href).href.replace(/\/$/, "");
// Characters that JSON leaves bare, and that a terminal would obey or an editor would hide.
const UNSEEN = /[\u007f-\u009f\u200b-\u200f\u2028-\u202e\u2066-\u2069]/g;

const escaped = (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`;
const json = (value) => JSON.stringify(value).replace(UNSEEN, escaped);
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export const snippets = (call, card) =>
  panel(
    "The same call from your own code",
    [
      "Leave out the version to follow whichever is live.",
      currentKey() && " Both read your key from TAILWISE_API_KEY.",
    ],
    el("div.halves", copyable("curl", curl(call)), copyable("Python", python(call, card))),
  );

function curl({ file, ...options }) {
  const key = currentKey() ? ['-H "Authorization: Bearer $TAILWISE_API_KEY"'] : [];
  const words = file
    ? [
        quoted(`${SERVER}/predict?${query({ ...options, format: "csv" })}`),
        ...key,
        `--data-binary ${quoted(`@./${file.name}`)}`,
      ]
    : [
        quoted(`${SERVER}/predict`),
        ...key,
        "-H 'Content-Type: application/json'",
        `-d ${quoted(json(options))}`,
      ];
  return `curl ${words.join(" \\\n  ")}`;
}

function python({ file, rows, ...options }, card) {
  const named = Object.entries(options).map(([name, value]) => `${name}=${literal(value)}`);
  return [
    "from tailwise import Client",
    "",
    `with Client(${literal(SERVER)}) as api:`,
    "    result = api.predict(",
    ...[literal(file?.name ?? rows), ...named].map((argument) => `        ${argument},`),
    "    )",
    `print(result.prediction, result.${taskOf(card).output})`,
  ].join("\n");
}

function literal(value) {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value !== "object") return json(value);
  const items = Object.entries(value).map(([name, item]) => `${json(name)}: ${literal(item)}`);
  return `{${items.join(", ")}}`;
}

function copyable(language, text) {
  const code = el("pre", { tabindex: 0, role: "group", "aria-label": language }, text);
  const status = el("small", { role: "status" });

  async function onclick() {
    try {
      await navigator.clipboard.writeText(text);
      fill(status, "Copied");
    } catch {
      // Browsers keep the clipboard from a page served over plain HTTP to another machine.
      getSelection().selectAllChildren(code);
      fill(status, "Selected: press Ctrl+C or ⌘C");
    }
  }

  const button = el("button.link", { onclick }, `Copy ${language}`);
  return el(
    "div.tight",
    el("div.row.spread", el("h3", language), el("div.row", status, button)),
    code,
  );
}
