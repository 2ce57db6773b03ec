// The two halves of an extreme row, its direction and its radius, and what each says of its class.

import { panel } from "../common/dom.js";
import { figure } from "../common/figure.js";
import { count, number, percent, shortened, withInterval } from "../common/format.js";

const RADIUS = { title: "Radius", log: true };

const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;

export function directionsPanel({ evidence, classes, positive }) {
  const { directions, n_tail_columns } = evidence;
  if (!directions?.positive?.length || directions.columns.length < 2) return null;
  const hasRest = n_tail_columns > directions.columns.length;
  const columns = hasRest ? [...directions.columns, "all others"] : directions.columns;
  const rows = directions.angle.map((shares, i) => ({
    shares: hasRest ? [...shares, Math.max(0, 1 - sum(shares))] : shares,
    radius: directions.radius[i],
    positive: directions.positive[i],
  }));
  const groups = [
    { name: classes.find((label) => label !== positive), tone: "blue", style: "circle" },
    { name: positive, tone: "orange", style: "triangle" },
  ].map((group, isPositive) => ({
    ...group,
    rows: rows.filter((row) => row.positive === Boolean(isPositive)),
  }));

  const { says, locate, guides = [], ...frame } = (columns.length > 2 ? star : strip)(columns);
  const series = groups.map(({ name, rows: own, ...look }) => ({
    ...look,
    label: `Class ${name}`,
    x: own.map((row) => locate(row).x),
    y: own.map((row) => locate(row).y),
    tip: (i) => describe(own[i], columns),
  }));
  const means = (share) => groups.map((group) => percent(mean(group.rows.map(share))));
  return panel(
    "Directions of the extreme rows",
    says,
    figure({
      ...frame,
      alt: `The directions of ${count(rows.length)} extreme rows, by class.`,
      // The rarer class is drawn on top.
      series: [...series.sort((a, b) => a.x.length - b.x.length), ...guides],
      head: ["Mean share of", ...groups.map(({ name }) => `Class ${name}`)],
      rows: [
        ...columns.map((column, j) => [column, ...means((row) => row.shares[j])]),
        ["A row’s leading column", ...means((row) => Math.max(...row.shares))],
      ],
    }),
  );
}

/** Each column is a corner, and pulls a row toward it by its share. */
function star(columns) {
  const corners = columns.map((text, j) => {
    const turn = (2 * Math.PI * j) / columns.length;
    return { text, x: Math.sin(turn), y: Math.cos(turn) };
  });
  const ring = [...corners, corners[0]];
  const pull = (shares, axis) => sum(shares.map((share, j) => share * corners[j][axis]));
  return {
    says:
      "A row lies near a corner when that column alone is large, and in the middle when " +
      "several are large together.",
    locate: ({ shares }) => ({ x: pull(shares, "x"), y: pull(shares, "y") }),
    captions: corners,
    guides: [
      {
        tone: "edge",
        style: "dashed",
        x: ring.map(({ x }) => x),
        y: ring.map(({ y }) => y),
        tip: (i) => [`${ring[i].text} alone`],
      },
    ],
  };
}

function strip([first, second]) {
  const title = `← ${shortened(first, 18)} alone  ·  ${shortened(second, 18)} alone →`;
  return {
    says:
      "A row lies to one side when that column alone is large, and in the middle when both " +
      "are large together.",
    locate: ({ shares, radius }) => ({ x: shares[1], y: radius }),
    x: { title, min: 0, max: 1 },
    y: RADIUS,
  };
}

function describe({ shares, radius }, columns) {
  const leading = [...columns.keys()].sort((a, b) => shares[b] - shares[a]).slice(0, 3);
  return [`Radius ${number(radius)}`, ...leading.map((j) => `${percent(shares[j])} ${columns[j]}`)];
}

export function radiusPanel({ evidence: { radius_dependence: bands }, positive }) {
  if (!bands) return null;
  const { verdict, radius, n, share, share_interval: interval } = bands;
  const title = `Share of class ${shortened(String(positive), 20)}`;
  return panel(
    "Does size still matter?",
    `Far enough out, only direction should matter, and this line should be flat. ${verdict}`,
    figure({
      alt: verdict,
      x: RADIUS,
      y: { title, min: 0, max: 1, format: (value) => `${Math.round(100 * value)}%` },
      series: [{ tone: "orange", x: radius, y: share, interval, dots: true }],
      head: ["Radius", "Rows", title],
      rows: radius.map((value, i) => [
        number(value),
        count(n[i]),
        withInterval(percent, share[i], interval[i]),
      ]),
    }),
  );
}
