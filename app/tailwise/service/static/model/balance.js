// Whether a regressor's expected costs add up to the actual ones.

import { badge, el, panel, table } from "../common/dom.js";
import { figure } from "../common/figure.js";
import { count, estimate, hundredths, layerText, number } from "../common/format.js";

const HEAD = ["Actual", "Expected", "Actual ÷ expected"];

const cells = (totals) => [
  number(totals.actual),
  number(totals.expected),
  [
    el("span.nowrap", estimate(hundredths, totals, "ratio")),
    totals.balances === false && [" ", badge("red", "fails")],
  ],
];

/** From a card's evidence, or an evaluation. */
export function balancePanel({ balance, layer_balances: layers }) {
  const all = [balance, ...(layers ?? [])].filter(Boolean);
  if (!all.length) return null;
  const name = ({ layer }) => (layer ? layerText(layer) : "The whole outcome");
  const totals = table(
    "Totals",
    ["Total of", ...HEAD],
    all.map((one) => [name(one), ...cells(one)]),
  );
  return panel(
    "Do the expected costs add up?",
    `The actual total of ${count(all[0].n)} rows beside the sum of their expected values, with ` +
      "95% intervals. The chart groups the rows by their expected value.",
    totals,
    all[0].tenths.length > 1 && tenthsFigure(all[0].tenths, name(all[0])),
  );
}

function tenthsFigure(tenths, name) {
  const x = tenths.map((_, i) => i + 1);
  const ends = [0.5, x.length + 0.5];
  const [y, interval] = ["ratio", "ratio_interval"].map((key) => tenths.map((one) => one[key]));
  return figure({
    alt: `${name}: the actual total over the expected one, in ${x.length} groups of rows.`,
    x: {
      title: "Group of rows, lowest expected value first",
      min: ends[0],
      max: ends[1],
      ticks: x,
    },
    // A group with few claims has a vast interval, which would flatten the others.
    y: { title: HEAD[2], min: 0, max: Math.ceil(Math.max(1.5, ...y) + 0.25), exact: hundredths },
    series: [
      { label: name, tone: "blue", x, y, interval, dots: true },
      { label: "In balance", tone: "grey", style: "dashed", x: ends, y: [1, 1] },
    ],
    head: ["Group", "Rows", ...HEAD],
    rows: tenths.map((one, i) => [count(i + 1), count(one.n), ...cells(one)]),
  });
}
