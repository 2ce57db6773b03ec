// Two versions on the same rows, and which is better.

import { el, table } from "../common/dom.js";
import { count, estimate } from "../common/format.js";
import { paragraphs } from "../common/messages.js";
import { taskOf } from "../common/tasks.js";
import { overallTable } from "./overall.js";

export function comparison({ version, overall, against, findings }, card) {
  const [ours, theirs] = [`Version ${version}`, `Version ${against.version}`];
  return [
    el("div.notice.blue.tight", { role: "status" }, el("h3", "Conclusion"), paragraphs(findings)),
    overallTable([
      [ours, overall],
      [theirs, against.overall],
    ]),
    against.paired && pairedTable(against.paired, taskOf(card).loss, ours, theirs),
  ];
}

function pairedTable({ all, extreme }, { key, name, format }, ours, theirs) {
  const row = (title, pair) => [
    title,
    count(pair.n),
    format(pair[key]),
    format(pair[`other_${key}`]),
    estimate(format, pair, "gain"),
  ];
  return table(
    "Both versions on the same rows",
    [`${name} (lower is better)`, "Rows", ours, theirs, `Gain of ${ours.toLowerCase()}`],
    [row("All rows", all), row("Extreme to either version", extreme)],
  );
}
