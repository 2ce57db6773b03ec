// One version of a model: the verdict, the whole model, how it was made, and then the tail.

import { addressOf, withModel } from "../common/chosen-model.js";
import { el, heading } from "../common/dom.js";
import { moment, number, percent } from "../common/format.js";
import { taskOf } from "../common/tasks.js";
import { groupsPanel, thresholdsPanel } from "./anomalies.js";
import { candidatesPanel, kPanel } from "./blend.js";
import { calibrationPanel } from "./calibration.js";
import { choicesPanel, columnsPanel } from "./choices.js";
import { classesPanel } from "./classes.js";
import { coveragePanel } from "./coverage.js";
import { cutoffPanel } from "./cutoff.js";
import { directionsPanel } from "./directions.js";
import { evaluatePanel } from "./evaluate.js";
import { importancePanel } from "./importance.js";
import { livePanel } from "./live.js";
import { overallPanel } from "./overall.js";
import { radiusPanel } from "./radius.js";
import { riskPanel } from "./risk.js";
import { tailsPanel } from "./tails.js";
import { verdictPanel } from "./verdict.js";
import { versionsPanel } from "./versions.js";

export const modelView = (name, version) =>
  withModel("models", name, version, (card, columns) => ({
    title: card.model,
    actions: [
      el("button", { onclick: () => print() }, "Print the report"),
      el("a.button.primary", { href: addressOf("try", card) }, "Try this model"),
    ],
    content: report(card, columns),
  }));

function report(card, columns) {
  const { evidence } = card;
  return [
    el(
      "p.says.print",
      `A model report from tailwise. This version was fitted on ${moment(card.created_at)}.`,
    ),
    verdictPanel(card),
    overallPanel(card),
    el(
      "div.halves",
      calibrationPanel(evidence),
      cutoffPanel(evidence),
      coveragePanel(evidence),
      classesPanel(evidence),
      thresholdsPanel(evidence),
      groupsPanel(evidence),
    ),
    importancePanel(evidence),
    choicesPanel(card),
    el("div.opening", heading("h2", "The extreme rows", aboutExtremes(card))),
    el("div.halves", riskPanel(evidence), directionsPanel(card), kPanel(card), radiusPanel(card)),
    candidatesPanel(card),
    tailsPanel(evidence),
    evaluatePanel(card),
    columnsPanel(card, columns),
    el("div.stack.screen", livePanel(card.model), versionsPanel(card)),
  ];
}

const aboutExtremes = (card) =>
  "A row’s radius combines how rare its values are in all the tail columns. It orders rows by " +
  `size, and is not a return period: ${percent(card.expected_extreme_share)} of the training ` +
  `rows have a radius above ${number(card.threshold)}, and such a row is called extreme. ` +
  (taskOf(card).loss
    ? "The extreme model answers for those, and the bulk model, which learnt from all rows, " +
      "for the rest."
    : "");
