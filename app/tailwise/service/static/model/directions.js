// Which columns make the extreme rows large, by class.

import { el, panel } from "../common/dom.js";
import { figure } from "../common/figure.js";
import { count, number, percent, shortened, sum, wholePercent } from "../common/format.js";

const RADIUS = { title: "Radius", log: true };
const SHARE = { min: 0, max: 1, format: wholePercent };
const LOOKS = ["circle", "triangle"].flatMap((style) =>
  ["blue", "orange", "green", "red", "purple", "teal"].map((tone) => ({ tone, style })),
);
const LONGEST_NAME = 14;

const mean = (values) => sum(values) / values.length;

export function directionsPanel(card) {
  const { directions, n_tail_columns: nColumns } = card.evidence;
  if (!directions?.angle.length || directions.columns.length < 2) return null;
  const { columns, angle, radius, leading_column: leaders, leading_share: leads } = directions;
  const nOthers = nColumns - columns.length;
  // Without every column's share, the leading one is known only if the card records it.
  const rows = angle.map((shares, i) => ({
    shares,
    radius: radius[i],
    lead: leads?.[i] ?? (nOthers ? NaN : Math.max(...shares)),
    leader: leaders?.[i],
  }));
  const groups = byClass(card, rows);

  const layout = nOthers && leads ? concentration : nColumns > 2 ? star : strip;
  const { says, locate, tip, key, guides = [], ...frame } = layout(columns, nColumns);
  const series = groups.map(({ rows: own, ...look }) => ({
    ...look,
    x: own.map((row) => locate(row).x),
    y: own.map((row) => locate(row).y),
    tip: (i) => [`Radius ${number(own[i].radius)}`, ...tip(own[i])],
  }));
  const means = (title, share) => [
    title,
    ...groups.map((group) => percent(mean(group.rows.map(share)))),
  ];
  return panel(
    "Directions of the extreme rows",
    says,
    figure({
      ...frame,
      alt: `The directions of ${count(rows.length)} extreme rows. ${says}`,
      // The rarer class is drawn on top.
      series: [...series.sort((a, b) => a.x.length - b.x.length), ...guides],
      head: ["Mean share of", ...groups.map(({ label }) => label)],
      rows: [
        ...columns.map((column, j) => means(column, (row) => row.shares[j])),
        nOthers > 0 &&
          means(`The other ${count(nOthers)} together`, (row) => Math.max(0, 1 - sum(row.shares))),
        !Number.isNaN(rows[0].lead) && means("A row’s leading column", (row) => row.lead),
      ].filter(Boolean),
    }),
    key,
  );
}

/** The rows of each class that occurs, with its label and its look. */
function byClass({ classes, positive, evidence: { directions } }, rows) {
  const group = (label, look, isOwn) => ({ label, ...look, rows: rows.filter((_, i) => isOwn(i)) });
  const { positive: flags, class_index: codes } = directions;
  if (flags) {
    const negative = classes.find((label) => label !== positive);
    return [
      group(`Class ${negative}`, LOOKS[0], (i) => !flags[i]),
      group(`Class ${positive}`, { tone: "orange", style: "triangle" }, (i) => flags[i]),
    ].filter((one) => one.rows.length);
  }
  if (!codes) return [group("Extreme rows", LOOKS[0], () => true)];
  const size = (code) => codes.filter((other) => other === code).length;
  const named = [...new Set(codes)].sort((a, b) => size(b) - size(a)).slice(0, LOOKS.length);
  return [
    ...named.map((code, j) => group(`Class ${classes[code]}`, LOOKS[j], (i) => codes[i] === code)),
    group("Other classes", { tone: "grey", style: "circle" }, (i) => !named.includes(codes[i])),
  ].filter((one) => one.rows.length);
}

/** For more columns than the card has shares of. */
const concentration = (_, nColumns) => ({
  says:
    `A row lies to the right when one of the ${count(nColumns)} tail columns alone is large, and ` +
    "to the left when many are large together.",
  locate: ({ lead, radius }) => ({ x: lead, y: radius }),
  tip: ({ lead, leader }) => [`${percent(lead)} ${leader}`],
  x: { title: "Share of the row’s leading column", ...SHARE },
  y: RADIUS,
});

/** Each column is a corner, and pulls a row toward it by its share. */
function star(columns, nColumns) {
  const { names, ...named } = namesOnCanvas(columns);
  const corners = names.map((text, j) => {
    const turn = (2 * Math.PI * j) / names.length;
    return { text, x: Math.sin(turn), y: Math.cos(turn) };
  });
  const ring = [...corners, corners[0]];
  const pull = (shares, axis) => sum(shares.map((share, j) => share * corners[j][axis]));
  const undrawn = ` or in one of the ${count(nColumns - names.length)} that have no corner`;
  return {
    ...named,
    says:
      "A row lies near a corner when that column alone is large, and in the middle when it is " +
      `large in several${nColumns > names.length ? undrawn : ""}.`,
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

function strip(columns) {
  const { names, ...named } = namesOnCanvas(columns);
  const [first, second] = names.map((name) => shortened(name, 20));
  return {
    ...named,
    says:
      "A row lies to one side when that column alone is large, and in the middle when both " +
      "are large together.",
    locate: ({ shares, radius }) => ({ x: shares[1], y: radius }),
    x: { title: `← ${first} alone  ·  ${second} alone →`, ...SHARE },
    y: RADIUS,
  };
}

/** A canvas cuts long names short, so such names are numbered, and a `key` gives them in full. */
function namesOnCanvas(columns) {
  const areLong = columns.some((name) => name.length > LONGEST_NAME);
  const names = areLong ? columns.map((name, j) => `${j + 1}. ${name}`) : columns;
  const largest = (shares) => [...names.keys()].sort((a, b) => shares[b] - shares[a]).slice(0, 3);
  return {
    names,
    key:
      areLong &&
      el(
        "ol.key",
        { "aria-label": "Columns" },
        columns.map((name) => el("li", name)),
      ),
    tip: ({ shares }) => largest(shares).map((j) => `${percent(shares[j])} ${names[j]}`),
  };
}
