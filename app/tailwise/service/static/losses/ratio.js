// The curves ℓ(at)/ℓ(t).

import { post } from "../common/api.js";
import { badge, el, table } from "../common/dom.js";
import { figure } from "../common/figure.js";
import { number } from "../common/format.js";

export async function ratioContent(losses, a, signal) {
  // The smaller a is, the later a curve levels off. The hinge ends at 1, and has its own grid.
  const end = Math.ceil(3 - Math.log10(a));
  const grid = Array.from({ length: 10 * (end + 1) + 1 }, (_, i) => 10 ** (i / 10 - 1));
  const curves = [];
  for (const { loss, df, label, tone } of losses) {
    const t = loss === "hinge" ? undefined : grid;
    curves.push({ ...(await post("loss-ratio", { loss, df, a, t }, signal)), label, tone });
  }
  const top = Math.max(1000, ...curves.map(({ limit }) => (limit ?? 1) ** 1.5));
  const chart = figure({
    alt: `The loss ratio at a = ${a}. ${curves.map(({ verdict }) => verdict).join(" ")}`,
    x: { title: "Margin t", log: true, min: 0.1, max: 10 ** end },
    y: { title: "ℓ(at) / ℓ(t)", log: true, min: 1, max: Math.min(top, 1e300) },
    series: curves.map(({ label, tone, t, ratio }) => ({ label, tone, x: t, y: ratio })),
    head: ["Loss", "t", "Ratio"],
    rows: curves.flatMap(({ label, t, ratio }) =>
      t.map((x, i) => [label, number(x), number(ratio[i])]),
    ),
  });
  const row = ({ label, margin_maximising: isLight, tail_index, limit }) => [
    label,
    isLight ? badge("blue", "light") : badge("orange", "fat"),
    number(tail_index),
    isLight ? "∞" : number(limit),
    isLight ? "yes" : "no",
  ];
  const head = ["Loss", "Tail", "Index", "Limit", "Widest margin"];
  return el("div.halves", chart, table("Limits of the ratio", head, curves.map(row)));
}
