// What the fit chose: how many rows are extreme, and which models answer for them.

import { el, panel, table } from "../common/dom.js";
import { figure } from "../common/figure.js";
import { count, estimate, percent, withInterval } from "../common/format.js";
import { lossAxis, taskOf } from "../common/tasks.js";

export function kPanel(card) {
  const [chosen, curve, { loss }] = [card.k, card.evidence.k_curve, taskOf(card)];
  if (!curve || curve.k.length < 2) return null;
  const { k, n, [loss.key]: losses, [`plain_${loss.key}`]: plain } = curve;
  const interval = curve[`${loss.key}_interval`];
  const ends = [Math.min(...k) / 1.25, Math.max(...k) * 1.25];
  const level = { label: "Bulk model", tone: "grey", style: "dashed", x: ends, y: [plain, plain] };
  const role =
    card.method === "angular"
      ? "the extreme model learns from the top k and scores every one of those rows"
      : "the extreme model answers for the top k and the bulk model for the rest";
  return panel(
    "How many rows count as extreme?",
    `The loss on the same ${count(n)} largest rows, when ${role}; this version has k = ${count(chosen)}.`,
    figure({
      alt: `${loss.name} against k, for k from ${count(k[0])} to ${count(k.at(-1))}.`,
      x: { title: "k", log: true, min: ends[0], max: ends[1], ticks: k },
      y: lossAxis(loss),
      series: [
        {
          label: "Extreme model, with 95% intervals",
          tone: "blue",
          x: k,
          y: losses,
          interval,
          dots: true,
        },
        ...(plain === null ? [] : [level]),
      ],
      head: ["k", "Extreme model", ...(plain === null ? [] : ["Bulk model"])],
      rows: k.map((value, i) => [
        count(value),
        withInterval(loss.format, losses[i], interval[i]),
        ...(plain === null ? [] : [loss.format(plain)]),
      ]),
    }),
  );
}

export function candidatesPanel(card) {
  const [{ candidates }, { loss }] = [card.evidence, taskOf(card)];
  if (!candidates?.length) return null;
  const share = (weight) => (weight > 0 ? percent(weight) : el("span.says", "dropped"));
  const row = ({ name, sees, weight, outer_weight, ...found }) => [
    name,
    share(weight),
    share(outer_weight ?? weight),
    el("span.nowrap", estimate(loss.format, found, loss.key)),
    sees,
  ];
  return panel(
    "What the extreme model is made of",
    "Each candidate was tried on the largest held-out rows, and weighted by how much it helps. " +
      "“Far out” is its weight past the largest training rows.",
    table(
      "Candidates",
      ["Candidate", "Weight", "Far out", loss.name, "Sees"],
      candidates.toSorted((a, b) => b.weight - a.weight).map(row),
    ),
  );
}
