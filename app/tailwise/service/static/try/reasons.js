// How each column moved a row's answer from that of the typical row.

import { el, heading, table, track } from "../common/dom.js";
import { cellText, counted, sum } from "../common/format.js";

const MOST_REASONS = 8;

/** `typed` has each column's value, as it was read, and its unit. */
export function reasonsTable(reply, { name, format }, typed) {
  const [[reference], [contributions]] = [reply.reference, reply.contributions];
  const typical = new Map(Object.entries(reply.reference_row));
  const reasons = reply.contribution_columns
    .map((column, j) => ({ column, ...typed[j], change: contributions[j] }))
    .filter(({ change }) => change !== 0)
    .sort((a, b) => Math.abs(b.change) - Math.abs(a.change));
  const total = (parts) => sum(parts.map(({ change }) => change));
  const effect = (change) => [
    `${change < 0 ? "−" : "+"}${format(Math.abs(change))}`,
    track(change < 0 ? "blue" : "orange", Math.abs(change / reasons[0].change)),
  ];
  const row = ({ column, value, unit, change }) => [
    column,
    cellText(value ?? "missing", unit),
    cellText(typical.get(column), unit),
    effect(change),
  ];
  const rest = reasons.slice(MOST_REASONS);
  return el(
    "div.tight",
    heading(
      "h3",
      "Why",
      `The ${name} is ${format(reference)} for the typical row, and ` +
        `${format(reference + total(reasons))} for this one.` +
        (reasons.length ? " These add up to the difference:" : ""),
    ),
    reasons.length > 0 &&
      table(
        "Reasons",
        ["Column", "This row", "Typical", "Contribution"],
        [
          ...reasons.slice(0, MOST_REASONS).map(row),
          ...(rest.length
            ? [[counted(rest.length, "other column"), "", "", effect(total(rest))]]
            : []),
        ],
      ),
  );
}
