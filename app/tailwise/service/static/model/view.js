// One version of a model: the verdict, its figures, how it was made, and then the diagnostics.

import { withModel } from "../common/chosen-model.js";
import { el, folded } from "../common/dom.js";
import { moment, number, percent } from "../common/format.js";
import { taskOf } from "../common/tasks.js";
import { groupsPanel, thresholdsPanel } from "./anomalies.js";
import { backtestPanel } from "./backtest.js";
import { balancePanel } from "./balance.js";
import { candidatesPanel, kPanel } from "./blend.js";
import { calibrationPanel } from "./calibration.js";
import { choicesPanel, columnsPanel } from "./choices.js";
import { classesPanel } from "./classes.js";
import { coveragePanel } from "./coverage.js";
import { cutoffPanel } from "./cutoff.js";
import { directionsPanel } from "./directions.js";
import { evaluatePanel, tableFor } from "./evaluate.js";
import { importancePanel } from "./importance.js";
import { overallPanel } from "./overall.js";
import { radiusPanel } from "./radius.js";
import { riskPanel } from "./risk.js";
import { tailsPanel } from "./tails.js";
import { verdictPanel } from "./verdict.js";
import { versionsPanel } from "./versions.js";

export const modelView = (name, version) =>
  withModel("models", name, version, (card) => ({
    title: card.model,
    actions: el("button", { onclick: () => print() }, "Print the report"),
    content: report(card),
  }));

function report(card) {
  const { evidence } = card;
  const [check, isTested] = [evaluatePanel(card), Boolean(tableFor(card))];
  return [
    el(
      "p.says.print",
      `A model report from tailwise. This version was fitted on ${moment(card.created_at)}.`,
    ),
    verdictPanel(card, isTested),
    isTested && check,
    versionsPanel(card),
    overallPanel(card),
    backtestPanel(evidence),
    coveragePanel(evidence),
    balancePanel(evidence),
    classesPanel(evidence),
    el(
      "div.halves",
      calibrationPanel(evidence),
      cutoffPanel(evidence),
      thresholdsPanel(evidence),
      groupsPanel(evidence),
    ),
    importancePanel(card),
    !isTested && check,
    choicesPanel(card),
    columnsPanel(card),
    folded(
      "The method’s diagnostics",
      aboutExtremes(card),
      el("div.halves", riskPanel(evidence), directionsPanel(card), kPanel(card), radiusPanel(card)),
      candidatesPanel(card),
      tailsPanel(evidence),
    ),
  ];
}

const OF_SERIES =
  " A forecast takes each value relative to its series’ recent past, so the tails and the losses " +
  "below are in that relative unit, and not in the columns’ own.";

const aboutExtremes = (card) =>
  "A row’s radius combines how rare its values are in all the tail columns. It orders rows by " +
  `size, and is not a return period: ${percent(card.expected_extreme_share)} of the training ` +
  `rows have a radius above ${number(card.threshold)}, and such a row is called extreme. ` +
  (taskOf(card).loss
    ? "The extreme model answers for those, and the bulk model, which learnt from all rows, " +
      "for the rest. A check on “the largest rows” may cover more rows than those, since it is " +
      "chosen before k is."
    : "") +
  (card.history ? OF_SERIES : "");
