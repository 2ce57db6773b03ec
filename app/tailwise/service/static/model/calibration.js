// Whether probabilities come true as often as they say.

import { panel } from "../common/dom.js";
import { figure } from "../common/figure.js";
import { count, percent, wholePercent, withInterval } from "../common/format.js";

export function calibrationPanel({ overall }) {
  if (!overall?.calibration) return null;
  const { n, probability, rate, rate_interval: interval } = overall.calibration;
  const axis = (title) => ({ title, min: 0, max: 1, format: wholePercent, exact: percent });
  return panel(
    "Do the probabilities come true?",
    "Rows are grouped by their probability. A calibrated model follows the diagonal, within the " +
      "95% intervals.",
    figure({
      alt: `Calibration: the observed rate in ${n.length} groups of rows, by their probability.`,
      x: axis("Probability"),
      y: axis("Observed rate"),
      series: [
        { label: "This model", tone: "blue", x: probability, y: rate, interval, dots: true },
        { label: "Calibrated", tone: "grey", style: "dashed", x: [0, 1], y: [0, 1] },
      ],
      head: ["Probability", "Rows", "Observed rate"],
      rows: probability.map((mean, i) => [
        percent(mean),
        count(n[i]),
        withInterval(percent, rate[i], interval[i]),
      ]),
    }),
  );
}
