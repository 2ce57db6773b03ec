// Whether the rows being scored have moved from those of training.

import { get } from "../common/api.js";
import { badge, el, fill, panel, table, track } from "../common/dom.js";
import { optionGroup } from "../common/fields.js";
import { distinguishing, hundredths, percent } from "../common/format.js";
import { findingsNotice } from "../common/messages.js";
import { polled } from "../common/outlet.js";

const TONES = { drifted: "red", stable: "green" };
const PLACES = {
  missing: "missing values",
  unseen: "unseen categories",
  bulk: "ordinary values",
  tail: "tail",
};

export function driftPanel({ model, version }) {
  const period = optionGroup([["since", { hint: "The latest days if blank." }]], () =>
    part.refresh(),
  );
  const shares = el("div.tight.even");
  let chosen; // the position of the variable whose shares are on show, once the user has chosen

  function render({ findings, columns, output, extreme, n_rows: n }) {
    const verdict = findingsNotice(TONES[findings[0].outcome] ?? "grey", findings);
    if (!n) return verdict;
    const variables = [
      ...columns,
      { ...output, name: "The model’s answers" },
      { ...extreme, name: "The share of extreme rows", where: [] },
    ];
    const isJudged = findings[0].outcome in TONES;
    const order = [...variables.keys()].sort((a, b) => variables[b].drift - variables[a].drift);
    const choose = (j) => fill(shares, sharesOf(variables[(chosen = j) ?? order[0]]));
    const row = (j) => [
      el("button.link", { id: `drift-${j}`, onclick: () => choose(j) }, variables[j].name),
      isJudged ? stateOf(variables[j]) : "–",
      hundredths(variables[j].drift),
    ];
    choose(chosen);
    const scores = table("Drift", ["Variable", "State", "Score"], order.map(row));
    return [verdict, el("div.halves", scores, shares)];
  }

  const load = () => get(`models/${model}/drift`, { version, ...period.values() });
  const part = polled({ load, render });
  const says =
    "The rows that this version has scored, beside its training rows. A score above 1 marks a " +
    "change that is both large and beyond chance.";
  return panel("Have its inputs moved?", says, part, el("div.screen", period.node));
}

const stateOf = ({ drifted, where }) =>
  drifted
    ? [badge("red", "drifted"), el("small.reason", where.map((place) => PLACES[place]).join(", "))]
    : badge("green", "stable");

function sharesOf(variable) {
  const { name, training_shares: before, shares: now } = variable;
  const rows = [
    ...binNames(variable).map((bin, j) => [bin, before?.bins[j], now?.bins[j]]),
    ["Missing", before?.missing, now?.missing],
    ["Unseen in training", before?.unseen, now?.unseen],
  ].filter(([, ...both]) => both.some((share) => share > 0));
  const most = Math.max(...rows.flatMap(([, ...both]) => both.map((share) => share ?? 0)));
  const cell = (tone, share) => [percent(share), track(tone, (share ?? 0) / most)];
  return [
    el("h3", `${name}: the share of rows in each bin`),
    table(
      "Shares",
      ["Bin", "In training", "Now"],
      rows.map(([bin, old, present]) => [bin, cell("grey", old), cell("orange", present)]),
      { isMatrix: true },
    ),
  ];
}

/** A value that equals an edge is in the bin below the edge. */
function binNames({ edges, categories }) {
  if (categories) return categories.map((label) => String(label ?? "All the others"));
  if (!edges.length) return ["Any value"];
  const texts = edges.map(distinguishing(edges));
  const inner = texts.slice(1).map((edge, j) => `${texts[j]} to ${edge}`);
  return [`Up to ${texts[0]}`, ...inner, `Above ${texts.at(-1)}`];
}
