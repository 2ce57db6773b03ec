// The server's sentences, with the page's controls in place of the options that they name.

import { el } from "./dom.js";
import { choiceText, OPTIONS } from "./options.js";

// A user's own names and values come in quotes, and stay as they are.
const QUOTED = /(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)/.source;
const VALUE = /"[^"]*"|'[^']*'|\{.*\}|\[.*?\]|[\w.+-]*\w/.source;
const MENTION = new RegExp(`${QUOTED}|\`(\\w+)\`|\\b(\\w+)=(${VALUE})|\\b([a-z]+_\\w+)`, "g");

// Phrases that suit a list of names in a request, or that name what the page has no control for.
const REWORDINGS = [
  [/\bname (?:it|their column) in `/g, "set its `"],
  [/\bnaming it in `/g, "setting its `"],
  [/`ignore` the column/g, "leave the column out"],
  [/with that column in `ignore`/g, "without that column"],
  [/the tails of that column to "none"/g, "the `tails` of that column to “Neither”"],
  [/`na`: na=/g, "`na` as "],
  [/; (?:to do without|if they are alike by chance), set groups=""/g, ""],
  [/give `labels`, or |; `explain` shows which|, such as method="auto" or bulk="forest"/g, ""],
];

/** The option that a match of MENTION names, if it is one of the page's. */
function optionOf([, inBackticks, assigned, , bare]) {
  const option = inBackticks ?? assigned ?? bare;
  return Object.hasOwn(OPTIONS, option ?? "") ? option : undefined;
}

export function reworded(sentence) {
  const text = REWORDINGS.reduce((text, [from, to]) => text.replace(from, to), String(sentence));
  return text.replace(MENTION, (...match) => {
    const [option, value] = [optionOf(match), match[3]?.replace(/^(["'])(.*)\1$/, "$2")];
    if (!option) return match[0];
    return `“${OPTIONS[option].label}${value ? `: ${choiceText(option, value)}` : ""}”`;
  });
}

export const problem = (error) => el("p.notice.red", { role: "alert" }, reworded(error.message));

export const warnings = (texts) =>
  texts.length > 0 &&
  el(
    "ul.notice.orange",
    { "aria-label": "Warnings" },
    texts.map((text) => el("li", reworded(text))),
  );

/** Unfold and mark the controls under `root` that these sentences name. Gives a way to each. */
export function suggest(root, ...sentences) {
  const named = sentences.flatMap((text) => [...text.matchAll(MENTION)].map(optionOf));
  const buttons = [];
  for (const node of root.querySelectorAll("[data-option]")) {
    const { option } = node.dataset;
    if (!node.classList.toggle("suggested", !node.hidden && named.includes(option))) continue;
    node.closest("details")?.setAttribute("open", "");
    const onclick = () => node.querySelector("input, select, textarea").focus();
    buttons.push(el("button", { type: "button", onclick }, `Set “${OPTIONS[option].label}”`));
  }
  return el("div.row", buttons);
}
