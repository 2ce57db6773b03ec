// The columns that move the answer most.

import { bar, el, panel } from "../common/dom.js";
import { number } from "../common/format.js";

const MOST_COLUMNS = 8;

export function importancePanel({ task, evidence: { importance } }) {
  if (!importance) return null;
  const isRegression = task === "regression";
  const ranking = (title, tone, { columns, mean_contribution: sizes }) =>
    sizes[0] > 0 &&
    el(
      "div.tight",
      el("h3", title),
      columns
        .slice(0, MOST_COLUMNS)
        .map((name, j) => bar(tone, name, sizes[j] / sizes[0], number(sizes[j]))),
    );
  return panel(
    "What moves the answer?",
    [
      "How far each column moves the answer from that of a typical row, on average. ",
      isRegression && "The answer is the median, or the mean if the target is mostly zero. ",
      "The bars describe the model, and not causes in the world.",
    ],
    el(
      "div.halves",
      ranking("Extreme rows", "orange", importance.extreme),
      ranking("Bulk rows", "blue", importance.bulk),
    ),
  );
}
