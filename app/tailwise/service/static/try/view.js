// Scoring a typed row or a file.

import { addressOf, withModel } from "../common/chosen-model.js";
import { el, fill, panel } from "../common/dom.js";
import { optionGroup } from "../common/fields.js";
import { outlet } from "../common/outlet.js";
import { taskOf } from "../common/tasks.js";
import { fileForm } from "./file.js";
import { rowForm } from "./row.js";
import { snippets } from "./snippets.js";

export const tryView = (name, version) =>
  withModel("try", name, version, (card, columns) => ({
    title: `Try ${card.model}`,
    actions: el("a.button", { href: addressOf("models", card) }, "See the evidence"),
    content: scoring(card, columns),
  }));

function scoring(card, columns) {
  const [view, result] = [el("div.stack"), el("div.stack", { "aria-live": "polite" })];
  const show = outlet(result, view);
  let shown; // the form whose result is on show

  const options = optionGroup(taskOf(card).scoreOptions(card), () => shown?.rescore());
  options.node.addEventListener("input", () => show());
  const stated = () => ({ ...options.values(), model: card.model, version: card.version });

  /** `work(signal)` gives the call that it made, and what to show of the reply. */
  function score(form, work) {
    shown = form;
    result.classList.add("tall");
    const framed = async (signal) => {
      const { call, content } = await work(signal);
      return [panel("Result", null, content), snippets(call, card)];
    };
    return show(framed, "Scoring…");
  }

  /** A result goes as soon as its inputs change. */
  function withdraw(form) {
    if (shown !== form) return;
    shown = undefined;
    show();
  }

  const scorer = {
    stated,
    score,
    withdraw,
    reveal: () => result.firstChild?.scrollIntoView({ block: "nearest" }),
  };
  const typed = el("div");
  outlet(typed)(async () => rowForm(card, (await columns).columns, scorer));
  return fill(
    view,
    options.node.hasChildNodes() && el("div.card", options.node),
    el(
      "div.halves",
      panel("Type a row", "Leave a box blank for a missing value.", typed),
      panel("Or score a file", "Its columns are matched by name.", fileForm(card, scorer)),
    ),
    result,
  );
}
