// The whole model's figures on all rows: in a card, or in an evaluation.

import { el, panel, table } from "../common/dom.js";
import { count, estimate, hundredths, number, percent, score } from "../common/format.js";

const FIGURES = [
  ["skill", "Skill", percent, "How far the loss is below that of one answer for every row."],
  ["brier", "Brier score", score, "The mean squared error of the probabilities."],
  ["pinball", "Pinball loss", number, "The mean error of the quantiles."],
  ["error", "Error rate", percent, "The share of rows that are given to a wrong class."],
  ["roc_auc", "ROC AUC", hundredths, "How well it ranks rows: 0.5 by chance, 1 at best."],
  ["average_precision", "Average precision", hundredths, "By chance, it is the base rate."],
  ["precision", "Precision", percent, "The share of alarms that are right."],
  ["recall", "Recall", percent, "The share of the rows of interest that raise an alarm."],
  ["false_alarm_rate", "False alarm rate", percent, "The share of the other rows that do."],
  ["cutoff", "Cutoff", number, "A probability above this raises an alarm."],
  ["base_rate", "Base rate", percent, "The share of the rows that are of interest."],
];

export const overallPanel = ({ cutoff, evidence: { overall } }) =>
  overall &&
  panel(
    "How good is it on all rows?",
    `On ${count(overall.n)} held-out rows, each scored by a fit that had not seen it. Brackets ` +
      "hold 95% intervals.",
    cutoff !== null &&
      cutoff !== overall.cutoff &&
      el(
        "p.notice.orange",
        `The alarms here are at the fit’s cutoff, but this version uses ${number(cutoff)}.`,
      ),
    overallTable([["Value", overall]]),
  );

/** A note, if the shares of the classes are not those of their counts. */
export function aboutWeights({
  n,
  n_positive,
  n_by_class = [n_positive],
  base_rate,
  base_rates = [base_rate],
}) {
  const areWeighted = base_rates.some((rate, j) => Math.abs(rate - n_by_class[j] / n) > 1e-9);
  return (
    areWeighted && el("small", "Shares and losses allow for the rows’ weights; counts do not.")
  );
}

/** Each of `models` is a title and its `overall`. */
export function overallTable(models) {
  const [[, first]] = models;
  const row = ([key, name, format, meaning]) => [
    name,
    ...models.map(([, own]) => el("span.nowrap", estimate(format, own, key))),
    el("span.says", meaning),
  ];
  const figures = table(
    "Figures on all rows",
    ["Figure", ...models.map(([title]) => title), "Meaning"],
    FIGURES.filter(([key]) => key in first && !Array.isArray(first[key])).map(row),
  );
  return [figures, aboutWeights(first)];
}
