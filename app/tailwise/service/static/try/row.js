// A form for one row of a model's columns.

import { el } from "../common/dom.js";
import { field, form } from "../common/fields.js";

// What is not plainly a number goes as text, for the server to read or refuse: "007" may be a code.
const PLAIN_NUMBER = /^-?(0|[1-9]\d{0,14})(\.\d+)?(e[+-]?\d{1,2})?$/i;

export function rowForm({ columns, evidence: { tails = [] } }, onRow) {
  const inputs = columns.map(() => el("input", { autocomplete: "off" }));
  const submit = () => onRow(inputs.map(({ value }) => cell(value.trim())));

  function example(text, share) {
    const onclick = () => {
      columns.forEach((column, j) => {
        const tail = tails.find((found) => found.column === column);
        if (tail) inputs[j].value = quantile(tail, share);
      });
      submit();
    };
    return tails.length > 0 && el("button", { type: "button", onclick }, text);
  }

  return form(
    submit,
    el(
      "div.fields.compact",
      columns.map((column, j) => field(column, inputs[j])),
    ),
    el(
      "div.row",
      el("button.primary", "Predict"),
      example("A middling row", 0.5),
      example("A large row", 0.01),
    ),
  );
}

function cell(text) {
  if (text === "") return null;
  return PLAIN_NUMBER.test(text) ? Number(text) : text;
}

/** About the value that this share of the training rows reach. */
function quantile({ points: { x, survival }, origin, side }, share) {
  const distance = x.at(survival.findIndex((beyond) => beyond <= share));
  return Number((origin + (side === "lower" ? -distance : distance)).toPrecision(6));
}
