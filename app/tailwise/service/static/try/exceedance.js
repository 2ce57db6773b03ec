// One row's probability of exceeding each value.

import { post } from "../common/api.js";
import { el, heading } from "../common/dom.js";
import { figure } from "../common/figure.js";
import { distinguishing, tick } from "../common/format.js";

const RARE = [1, 2, 3, 4].flatMap((decade) =>
  [7, 5, 3, 2, 1].map((digit) => digit / 10 ** (decade + 1)),
);
const CHANCES = [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, ...RARE];

const chance = (share) => `${tick(100 * share)}%`;

/** The curve ends at 1 in the number of training rows, past which the rows can show nothing. */
export async function exceedanceFigure(call, { n_rows: n }, signal) {
  const chances = CHANCES.filter((share) => share >= Math.min(0.1, 1 / n));
  const asked = {
    ...call,
    quantiles: chances.map((share) => 1 - share),
    explain: false,
    reasons: false,
  };
  const [values] = (await post("predict", asked, signal)).quantile_values;
  const exact = distinguishing(values);
  const isWide = values[0] > 0 && values.at(-1) > 100 * values[0];
  return el(
    "div.tight",
    heading(
      "h3",
      "How big could it be?",
      "The probability that this row’s outcome exceeds each value.",
    ),
    figure({
      alt: `The probability of exceeding each value up to ${exact(values.at(-1))}.`,
      x: { title: "Value", log: isWide, exact },
      y: { title: "Probability of more", log: true, max: 1, format: chance },
      series: [{ tone: "blue", x: values, y: chances }],
      head: ["Value", "Probability of more"],
      rows: values.map((value, i) => [exact(value), chance(chances[i])]),
    }),
  );
}
