// The target, its positive class, and how each other column is used.

import { badge, el, problem, table } from "../common/dom.js";
import { field, select } from "../common/fields.js";
import { count } from "../common/format.js";

const USES = [
  ["", "Automatic"],
  ["upper", "High is extreme"],
  ["lower", "Low is extreme"],
  ["both", "Both are extreme"],
  ["none", "Never extreme"],
  ["categorical", "Categorical"],
  ["weights", "Row weights"],
  ["groups", "Row groups"],
  ["ignore", "Ignore"],
];
const BADGES = new Map([
  ["radius", ["blue", "tail column"]],
  ["bulk", ["teal", "other input"]],
  ["target", ["green", "target"]],
  ["error", ["red", "error"]],
]);

export function targetFields(columns, choices) {
  const target = columns.find(({ name }) => name === choices.target);
  const names = columns.map(({ name }) => name);
  const picker = indexPicker("target", names, choices.target, (j) => choices.setTarget(columns[j]));
  return [
    el(
      "div.fields",
      field("Column to predict", picker, { option: "target" }),
      target &&
        field("Class of interest", positivePicker(target, choices), {
          option: "positive",
          hint: "Probabilities are of this class.",
        }),
    ),
    target?.reason && problem({ message: target.reason }),
  ];
}

/** The server lists only a few of a column's values, so one among many is typed. */
function positivePicker({ values, n_distinct }, choices) {
  if (n_distinct <= values.length) {
    return indexPicker("positive", values, choices.positive, (i) => choices.setPositive(values[i]));
  }
  return el("input", {
    id: "positive",
    value: choices.positive,
    placeholder: `Such as ${values[0]}`,
    onchange: (event) => choices.setPositive(event.target.value || undefined),
  });
}

function indexPicker(id, values, chosen, onPick) {
  const picker = select(
    values.map((value, i) => [i, String(value)]),
    values.indexOf(chosen),
    {
      id,
      onchange: () => onPick(Number(picker.value)),
    },
  );
  if (!values.includes(chosen)) {
    picker.prepend(el("option", { disabled: true, selected: true }, "Choose…"));
    picker.selectedIndex = 0;
  }
  return picker;
}

export function columnTable(columns, choices) {
  const row = ({ name, type, use, reason, values, n_missing }, j) => [
    name,
    [
      badge(...(BADGES.get(use) ?? ["grey", use])),
      reason && use !== "target" && el(use === "error" ? "small.prose" : "small.reason", reason),
    ],
    use !== "target" &&
      select(USES, choices.uses.get(name), {
        id: `use-${j}`,
        "aria-label": `Use of ${name}`,
        onchange: (event) => choices.setUse(name, event.target.value),
      }),
    type,
    count(n_missing),
    el("span.clipped", values.join(" · ")),
  ];
  const head = ["Column", "Used as", "Your choice", "Type", "Missing", "First values"];
  return table("Columns", head, columns.map(row));
}
