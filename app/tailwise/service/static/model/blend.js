// What the fit chose: how many rows are extreme, and which models answer for them.

import { el, panel, table } from "../common/dom.js";
import { figure } from "../common/figure.js";
import { count, percent, score, withInterval } from "../common/format.js";
import { BRIER } from "./risk.js";

export function kPanel({ k: chosen, evidence: { k_curve: curve } }) {
  if (!curve || curve.k.length < 2) return null;
  const { k, brier, brier_interval: interval, plain_brier: plain, n } = curve;
  const ends = [Math.min(...k) / 1.25, Math.max(...k) * 1.25];
  const level = { label: "Plain model", tone: "grey", style: "dashed", x: ends, y: [plain, plain] };
  return panel(
    "How many rows count as extreme?",
    `The loss on the same ${count(n)} largest rows, when the tail model answers for the top k ` +
      `and the plain model for the rest; this one uses ${count(chosen)}.`,
    figure({
      alt: `Brier score against k, for k from ${count(k[0])} to ${count(k.at(-1))}.`,
      x: { title: "k", log: true, min: ends[0], max: ends[1], ticks: k },
      y: BRIER,
      series: [
        {
          label: "Tail model, with 95% intervals",
          tone: "blue",
          x: k,
          y: brier,
          interval,
          dots: true,
        },
        ...(plain === null ? [] : [level]),
      ],
      head: ["k", "Tail model", "Plain model"],
      rows: k.map((value, i) => [
        count(value),
        withInterval(score, brier[i], interval[i]),
        score(plain),
      ]),
    }),
  );
}

export function candidatesPanel({ candidates }) {
  if (!candidates?.length) return null;
  const share = (weight) => (weight > 0 ? percent(weight) : el("span.says", "dropped"));
  const row = ({ name, sees, brier, brier_interval, weight, outer_weight }) => [
    name,
    share(weight),
    share(outer_weight ?? weight),
    el("span.nowrap", withInterval(score, brier, brier_interval)),
    sees,
  ];
  return panel(
    "What the tail model is made of",
    "Each candidate was tried on held-out extreme rows, and weighted by how much it helps. " +
      "“Far out” is its weight past the largest training rows.",
    table(
      "Candidates",
      ["Candidate", "Weight", "Far out", "Brier score", "Sees"],
      candidates.toSorted((a, b) => b.weight - a.weight).map(row),
    ),
  );
}
