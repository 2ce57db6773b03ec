// Scoring a typed row or a file.

import { withColumns, withModel } from "../common/chosen-model.js";
import { el, fill, panel } from "../common/dom.js";
import { optionGroup } from "../common/fields.js";
import { counted } from "../common/format.js";
import { outlet } from "../common/outlet.js";
import { taskOf } from "../common/tasks.js";
import { fileForm } from "./file.js";
import { rowForm } from "./row.js";
import { snippets } from "./snippets.js";

export const tryView = (name, version) =>
  withModel("try", name, version, (card) => ({
    title: `Try ${card.model}`,
    content: scoring(card),
  }));

function scoring(card) {
  const [view, result] = [el("div.stack"), el("div.stack", { "aria-live": "polite" })];
  const { decisions, extras = [] } = taskOf(card);
  let shown; // the form whose result is on show
  const options = optionGroup([...extras, ...decisions(card), "mark"], () => shown?.rescore());
  const controls = () => [options.node, shown?.node ?? []].flat();
  const show = outlet(result, controls);
  options.node.addEventListener("input", () => show());

  const stated = (fileMark) => ({
    ...options.values(fileMark),
    ...(card.task === "regression" && { mean: true }),
    model: card.model,
    version: card.version,
  });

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
    options,
    controls,
    stated,
    score,
    withdraw,
    reveal: () => result.firstChild?.scrollIntoView({ block: "nearest" }),
  };
  const file = fileForm(card, scorer);
  const row = () => withColumns(card, ({ columns }) => rowForm(card, columns, scorer));
  const forms = card.history
    ? panel("Forecast from a file", aboutHistory(card), file)
    : el(
        "div.halves",
        panel("Type a row", "Leave a box blank for a missing value.", row()),
        panel("Or score a file", "Its columns are matched by name.", file),
      );
  return fill(view, el("div.card", options.node), forms, result);
}

const aboutHistory = ({ history }) =>
  `Give the latest rows of the series, as they were for the fit. A forecast uses the last ` +
  `${counted(history, "row")}.`;
