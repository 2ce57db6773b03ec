// One row's probability of exceeding each value.

import { post } from "../common/api.js";
import { el, heading } from "../common/dom.js";
import { figure } from "../common/figure.js";
import { chance, precise, tick } from "../common/format.js";

const RARE = [1, 2, 3, 4].flatMap((decade) =>
  [7, 5, 3, 2, 1].map((digit) => digit / 10 ** (decade + 1)),
);
const CHANCES = [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, ...RARE];
const [STEPS_TO_LEVEL, MOST_MARKED] = [8, 100];

/**
 * The row's quantiles choose the values, out to 1 in the number of training rows or to any typed
 * level. They do not give the probabilities: where the target has ties, fewer rows than 1 − q
 * exceed the quantile q.
 */
export async function exceedanceFigure(call, { n_rows: n }, signal) {
  const { model, version, columns, rows, decimal } = call;
  const ask = (options) =>
    post("predict", { model, version, columns, rows, decimal, drift: false, ...options }, signal);
  const quantiles = CHANCES.filter((share) => share >= Math.min(0.1, 1 / n)).map((p) => 1 - p);
  const [own] = (await ask({ quantiles })).quantile_values;
  const typed = (call.levels ?? []).slice(0, MOST_MARKED);
  const grid = rounded([...own, ...between(own.at(-1), Math.max(...typed))]);
  const values = [...new Set([...grid, ...typed])].sort((a, b) => a - b);
  const [chances] = (await ask({ levels: values })).exceedance;

  const points = (isShown) => {
    const shown = [...values.keys()].filter((i) => chances[i] > 0 && isShown(values[i]));
    return { x: shown.map((i) => values[i]), y: shown.map((i) => chances[i]) };
  };
  const marks = { label: "Your levels", tone: "orange", style: "circle", size: 6, onTop: true };
  const isWide = values[0] > 0 && values.at(-1) > 100 * values[0];
  const format = (share) => `${tick(100 * share)}%`;
  return el(
    "div.tight",
    heading(
      "h3",
      "How big could it be?",
      "The probability that this row’s outcome exceeds each value.",
    ),
    figure({
      alt: `The probability of exceeding each value up to ${precise(values.at(-1))}.`,
      x: { title: "Value", log: isWide, exact: precise },
      y: { title: "Probability of more", log: true, max: 1, format, exact: chance },
      series: [
        { tone: "blue", dots: true, ...points(() => true) },
        ...(typed.length ? [{ ...marks, ...points((value) => typed.includes(value)) }] : []),
      ],
      head: ["Value", "Probability of more"],
      rows: values.map((value, i) => [precise(value), chance(chances[i])]),
    }),
  );
}

/** Values from one to a larger one, in equal ratios if they are positive. */
function between(from, to) {
  if (!(to > from)) return [];
  const at = (share) => (from > 0 ? from * (to / from) ** share : from + (to - from) * share);
  return Array.from({ length: STEPS_TO_LEVEL - 1 }, (_, i) => at((i + 1) / STEPS_TO_LEVEL));
}

/** With the fewest digits, from three up, that still tell the values apart. Counts stay whole. */
function rounded(values) {
  const to = (digits) =>
    values.map((x) => (Number.isInteger(x) ? x : Number(x.toPrecision(digits))));
  let digits = 3;
  while (digits < 10 && new Set(to(digits)).size < new Set(to(10)).size) digits++;
  return to(digits);
}
