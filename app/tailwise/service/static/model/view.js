// One version of a model: the verdict, then the evidence for it.

import { addressOf, withModel } from "../common/chosen-model.js";
import { el, facts, warnings } from "../common/dom.js";
import { count, number, percent } from "../common/format.js";
import { taskOf } from "../common/tasks.js";
import { candidatesPanel, kPanel } from "./blend.js";
import { coveragePanel } from "./coverage.js";
import { directionsPanel, radiusPanel } from "./directions.js";
import { evaluatePanel } from "./evaluate.js";
import { livePanel } from "./live.js";
import { riskPanel } from "./risk.js";
import { tailsPanel } from "./tails.js";
import { versionsPanel } from "./versions.js";

const TONES = new Map([
  ["gain", "green"],
  ["no_gain", "blue"],
  ["loss", "red"],
]);
const NO_EVIDENCE = "This model comes with no evidence.";
const terms = (task) =>
  `${task.loss ? "The plain model treats all rows alike. " : ""}${task.terms} ` +
  "A row’s radius measures how rare its values are: a 1-in-100 value counts 100.";

export const modelView = (name, version) =>
  withModel("models", name, version, (card) => ({
    title: card.model,
    link: el("a.button.primary", { href: addressOf("try", card) }, "Try this model"),
    content: [
      verdict(card),
      el(
        "div.halves",
        riskPanel(card.evidence),
        coveragePanel(card.evidence),
        directionsPanel(card),
      ),
      tailsPanel(card.evidence),
      el(
        "div.halves",
        kPanel(card),
        candidatesPanel(card),
        radiusPanel(card),
        livePanel(card.model),
      ),
      evaluatePanel(card),
      versionsPanel(card),
    ],
  }));

function verdict(card) {
  const { outcome, verdict: text, overall, risk, extrapolation, monotone } = card.evidence;
  const [headline, ...rest] = String(text ?? NO_EVIDENCE).split(/(?<=\.) /);
  const tone = overall?.has_skill === false ? "red" : TONES.get(outcome);
  return el(
    `section.card.verdict.${tone ?? "grey"}`,
    { "aria-label": "Verdict" },
    el("h2", headline),
    rest.length > 0 && el("p", rest.join(" ")),
    [extrapolation, monotone].map((part) => part && el("p", part.verdict)),
    facts([
      ["Training rows", count(card.n_rows)],
      ["Extreme rows, k", `${count(card.k)} (${percent(card.k / card.n_rows)})`],
      ["Extreme above radius", number(card.threshold)],
      ["Columns", count(card.columns.length)],
      taskOf(card).target(card),
      ["Method", card.method],
    ]),
    el("small", terms(taskOf(card))),
    warnings([...new Set([...card.warnings, ...(risk?.warnings ?? [])])]),
  );
}
