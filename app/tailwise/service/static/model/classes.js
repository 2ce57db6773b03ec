// How each of several classes fares.

import { el, panel, table } from "../common/dom.js";
import { count, estimate, percent } from "../common/format.js";

const MOST_PRINTED = 8;

export function classesPanel({ overall }) {
  if (!overall?.confusion) return null;
  const { classes, confusion, n_by_class: sizes } = overall;
  const rate = (key, i) => el("span.nowrap", estimate(percent, overall, key, i));
  const names = classes.map(String);
  const matrix = (start, end) =>
    table(
      "Confusion",
      ["True class, and given to", ...names.slice(start, end)],
      names.map((name, i) => [name, ...confusion[i].slice(start, end).map(count)]),
      { isMatrix: true },
    );
  // Paper cannot scroll, so the matrix is printed in parts of equal width.
  const nParts = Math.ceil(names.length / MOST_PRINTED);
  const width = Math.ceil(names.length / nParts);
  const parts = Array.from({ length: nParts }, (_, j) => j * width);
  return panel(
    "How does each class fare?",
    "Precision is the share of the rows given to a class that have it, and recall the share of " +
      "those that have it that are given to it.",
    table(
      "Classes",
      ["Class", "Rows", "Precision", "Recall"],
      names.map((name, i) => [name, count(sizes[i]), rate("precision", i), rate("recall", i)]),
    ),
    el("div.screen", matrix(0, names.length)),
    parts.map((start) => el("div.print.matrix", matrix(start, start + width))),
  );
}
