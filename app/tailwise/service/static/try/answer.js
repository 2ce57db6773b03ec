// What the model said of one row, and why.

import { bar, el, facts, heading } from "../common/dom.js";
import { distinguishing, percent, sum } from "../common/format.js";
import { warnings } from "../common/messages.js";
import { taskOf } from "../common/tasks.js";
import { reasonsTable } from "./reasons.js";

const MOST_SHARES = 6;

/** `settings` is the card under the call's own options, and `typed` the row's values. */
export function rowAnswer(reply, settings, typed, curve, controls) {
  const task = taskOf(settings);
  const { classes, probabilities } = reply;
  const chances = classes?.map((label, j) => [String(label), probabilities[0][j]]);
  return [
    facts([
      ...task.answers(reply).map(([title, of]) => [title, of(0)]),
      ...task.rule(settings),
      ["Region", reply.region[0]],
      ["Rarest column", reply.driver[0] ?? "none"],
    ]),
    warnings(reply.notices, controls),
    el(
      "div.halves",
      curve,
      chances && el("div.tight", el("h3", "Probability of each class"), bars(chances)),
      reasonsTable(reply, task.explained(reply), typed),
      aboutRadius(reply, settings),
    ),
  ];
}

const bars = (shares, most) =>
  shares
    .toSorted((a, b) => b[1] - a[1])
    .slice(0, most)
    .map(([name, share]) => bar("blue", name, share, percent(share)));

function aboutRadius(reply, { threshold }) {
  const [[radius], [angle]] = [reply.radius, reply.angle];
  const format = distinguishing([radius, threshold]);
  const total = sum(angle);
  const shares = reply.angle_columns.map((column, j) => [column, angle[j] / total]);
  const [side, kind] =
    reply.region[0] === "extreme" ? ["above", "an extreme"] : ["not above", "a bulk"];
  return el(
    "div.tight",
    heading("h3", "How large it is", [
      `Its radius, ${format(radius)}, is ${side} ${format(threshold)}, so it is ${kind} row.`,
      reply.beyond_training[0] && " It lies beyond the range of the training rows.",
      shares.length > 0 && " Each column’s part in the radius:",
    ]),
    bars(shares, MOST_SHARES),
  );
}
