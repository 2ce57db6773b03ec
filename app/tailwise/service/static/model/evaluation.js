// What an evaluation found: of a table, or of the recorded predictions.

import { el } from "../common/dom.js";
import { findingsNotice, warnings } from "../common/messages.js";
import { taskOf } from "../common/tasks.js";
import { backtestPanel } from "./backtest.js";
import { balancePanel } from "./balance.js";
import { calibrationPanel } from "./calibration.js";
import { classesPanel } from "./classes.js";
import { comparison } from "./comparison.js";
import { coveragePanel } from "./coverage.js";
import { cutoffPanel } from "./cutoff.js";
import { overallTable } from "./overall.js";
import { mistakesTable, riskFigure } from "./risk.js";

const ANOMALIES = { hint: "The labels that mark an anomaly, one a line." };

/** The options that say where a table's labels are, with any `target` filled in. */
export const labelOptions = (card, target) => [
  ["target", { blank: card.options.target, value: target }],
  ...(taskOf(card).needsTarget ? [] : [["positive", ANOMALIES]]),
];

export const evaluation = (found, card, controls) => [
  warnings(found.notices, controls),
  found.against ? comparison(found, card) : alone(found),
];

const alone = (found) => [
  findingsNotice("blue", found.findings),
  overallTable([
    ["Value", found.overall],
    ...(found.held_out ? [["On the card", found.held_out]] : []),
  ]),
  backtestPanel(found),
  found.kappa &&
    el("div.halves", found.n[0] > 0 && riskFigure(found), !found.classes && mistakesTable(found)),
  el("div.halves", calibrationPanel(found), cutoffPanel(found)),
  coveragePanel(found),
  balancePanel(found),
  classesPanel(found),
];
