// Whether the class of the largest rows still depends on their size.

import { panel } from "../common/dom.js";
import { figure } from "../common/figure.js";
import {
  count,
  distinguishing,
  percent,
  shortened,
  wholePercent,
  withInterval,
} from "../common/format.js";

export function radiusPanel({ evidence: { radius_dependence: bands }, positive }) {
  if (!bands) return null;
  const { verdict, radius, n, share, share_interval: interval } = bands;
  const format = distinguishing(radius);
  const title = `Share of class ${shortened(String(positive), 20)}`;
  return panel(
    "Does size still matter?",
    `Far enough out, only direction should matter, and this line should be flat. ${verdict}`,
    figure({
      alt: verdict,
      x: { title: "Radius", log: true },
      y: { title, min: 0, max: 1, format: wholePercent, exact: percent },
      series: [{ tone: "orange", x: radius, y: share, interval, dots: true }],
      head: ["Radius", "Rows", title],
      rows: radius.map((value, i) => [
        format(value),
        count(n[i]),
        withInterval(percent, share[i], interval[i]),
      ]),
    }),
  );
}
