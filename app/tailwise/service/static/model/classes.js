// How each of several classes fares.

import { el, panel, table } from "../common/dom.js";
import { count, estimate, percent } from "../common/format.js";

export function classesPanel({ overall }) {
  if (!overall?.confusion) return null;
  const { classes, confusion, n_by_class: sizes } = overall;
  const rate = (key, i) => el("span.nowrap", estimate(percent, overall, key, i));
  const names = classes.map(String);
  return panel(
    "How does each class fare?",
    "Precision is the share of the rows given to a class that have it, and recall the share of " +
      "those that have it that are given to it.",
    table(
      "Classes",
      ["Class", "Rows", "Precision", "Recall"],
      names.map((name, i) => [name, count(sizes[i]), rate("precision", i), rate("recall", i)]),
    ),
    table(
      "Confusion",
      ["True class, and given to", ...names],
      names.map((name, i) => [name, ...confusion[i].map(count)]),
    ),
  );
}
