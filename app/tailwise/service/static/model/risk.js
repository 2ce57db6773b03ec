// The loss on ever more extreme rows, beside the bulk model's.

import { panel, table } from "../common/dom.js";
import { figure } from "../common/figure.js";
import { count, estimate, number, score } from "../common/format.js";
import { lossAxis } from "../common/tasks.js";

/** A card judges the largest rows for any k, and not only those that the chosen k makes extreme. */
export const riskPanel = ({ risk }) =>
  risk &&
  panel(
    "Loss on the largest rows",
    `How far off the probabilities are on the ${count(risk.n[0])} largest held-out rows, and on ` +
      "ever fewer and larger ones to the right. The shading shows 95% intervals.",
    riskFigure(risk),
  );

/** `risk` is a card's, or an evaluation. */
export function riskFigure(risk) {
  const series = (label, tone, style, key) => ({
    label,
    tone,
    style,
    x: risk.kappa,
    y: risk[key],
    interval: risk[`${key}_interval`],
    band: true,
    dots: true,
  });
  return figure({
    alt:
      `On the ${count(risk.n[0])} largest rows, the extreme model’s Brier score is ` +
      `${score(risk.brier[0])} and the bulk model’s ${score(risk.plain_brier[0])}.`,
    x: {
      title: `Largest share of the ${count(risk.n[0])} rows`,
      reverse: true,
      min: Math.min(...risk.kappa) - 0.02,
      max: 1.02,
      ticks: risk.kappa,
    },
    y: lossAxis({ name: "Brier score" }),
    series: [
      series("Extreme model", "blue", "line", "brier"),
      series("Bulk model", "grey", "dashed", "plain_brier"),
    ],
    head: ["Share kept", "Rows", "Extreme model", "Bulk model", "Gain"],
    rows: risk.kappa.map((kappa, i) => [
      number(kappa),
      count(risk.n[i]),
      ...["brier", "plain_brier", "gain"].map((key) => estimate(score, risk, key, i)),
    ]),
  });
}

export function mistakesTable({ regions: { extreme, bulk } }) {
  const row = (name, region, of) => [
    name,
    count(region.n),
    score(region[`${of}brier`]),
    count(region[`${of}misses`]),
    count(region[`${of}false_alarms`]),
  ];
  return table(
    "Mistakes",
    ["Region", "Rows", "Brier score", "Misses", "False alarms"],
    [
      row("Extreme", extreme, ""),
      row("Extreme, by the bulk model", extreme, "plain_"),
      row("Bulk", bulk, ""),
    ],
  );
}
