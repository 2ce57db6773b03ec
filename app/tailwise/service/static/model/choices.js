// What a version was fitted on, and with which choices.

import { withColumns } from "../common/chosen-model.js";
import { el, facts, panel, table } from "../common/dom.js";
import { cellText, count, moment, number, percent } from "../common/format.js";
import { choiceText, OPTIONS } from "../common/options.js";
import { taskOf } from "../common/tasks.js";

const TYPES = { number: "Number", flag: "True or false", date: "Date", category: "Categories" };
const TRENDS = { 1: "; never lowers the answer", "-1": "; never raises the answer" };
const RARELY_SET = {
  extreme: "Learner for extreme rows",
  bulk: "Learner for bulk rows",
  na: OPTIONS.na.label,
};

export function choicesPanel(card) {
  const releases = Object.entries(card.libraries).map((pair) => pair.join(" "));
  return panel(
    "How it was fitted",
    null,
    el(
      "div.wide",
      facts(chosen(card).filter(([, value]) => value !== undefined && value !== null)),
    ),
    el(
      "small",
      `Fitted on ${moment(card.created_at)} with ${releases.join(", ")}. `,
      `Norm ${card.options.norm}, seed ${card.options.seed}. `,
      card.fingerprint && ["SHA-256 of the training rows: ", el("code", card.fingerprint)],
    ),
  );
}

export const columnsPanel = (card) =>
  panel(
    "How each column is used",
    null,
    withColumns(card, (found) => columnTable(found, card.options)),
  );

function chosen(card) {
  const { options, task, classes, positive, k, n_rows: n } = card;
  const of = (option, value) => [
    OPTIONS[option].label,
    value === undefined || value === null ? null : choiceText(option, value),
  ];
  const written = (value) => (typeof value === "object" ? JSON.stringify(value) : value);
  // A fit with no named target, as in Python, may have had weights that its card does not record.
  const noColumn = options.target ? "No column" : "Not recorded";
  const nLeftOut = card.n_unlabelled + card.skipped_lines.length;
  return [
    of("task", task),
    of("target", options.target),
    of("positive", positive),
    ["Classes", positive === null ? classes?.join(", ") : null],
    ["Training rows", count(n) + (nLeftOut ? `, without ${count(nLeftOut)} left out` : "")],
    of("ordered", Boolean(options.ordered || options.horizon)),
    ["Row weights", options.weights ?? noColumn],
    ["Row groups", options.groups || noColumn],
    ["Time column", options.time || null],
    ["Limit column", options.limit || null],
    ["Exposure column", options.exposure || null],
    of("horizon", options.horizon),
    of("aggregate", options.aggregate),
    of("series", options.series),
    of("cutoff", card.cutoff === null ? null : number(card.cutoff)),
    of("miss_cost", options.miss_cost),
    of("false_alarm_rate", card.false_alarm_rate ?? options.false_alarm_rate),
    of("method", taskOf(card).fitOptions.includes("method") ? card.method : null),
    [OPTIONS.k.label, `${count(k)} (${percent(k / n)})`],
    of("base_model", options.base_model),
    of("base_positive", options.base_positive),
    of("base_missing", options.base_missing),
    ...Object.entries(RARELY_SET).map(([option, label]) => [label, written(options[option])]),
  ];
}

function columnTable({ columns, unused }, { ignore = [], monotone = {} }) {
  const trends = new Map(Object.entries(monotone));
  const input = ({ name, type, tail, typical, unit, categories }) => [
    name,
    (tail === "none" ? "Other input" : "Tail column") + (TRENDS[trends.get(name)] ?? ""),
    choiceText("tails", tail),
    TYPES[type] + (categories.length ? ` (${count(categories.length)})` : ""),
    cellText(typical, unit),
  ];
  const other = (name) => [name, ignore.includes(name) ? "Ignored" : "Left out", "", "", ""];
  return table(
    "Columns",
    ["Column", "Used as", OPTIONS.tails.label, "Type", "Typical value"],
    [...columns.map(input), ...unused.map(other)],
  );
}
