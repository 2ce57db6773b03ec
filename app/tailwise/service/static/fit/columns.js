// How each of a table's columns is used.

import { badge, el, fill, table } from "../common/dom.js";
import { controlFor } from "../common/fields.js";
import { count } from "../common/format.js";
import { OPTIONS, USES } from "../common/options.js";

const HEAD = ["Column", "Used as", "Use", OPTIONS.tails.label, "Type", "Missing", "First values"];
// The other uses have controls of their own, to which a message leads.
const OF_A_COLUMN = "features categorical ignore weights exposure";
const BADGES = new Map([
  ["radius", ["blue", "tail column"]],
  ["bulk", ["teal", "other input"]],
  ["target", ["green", "outcome"]],
  ["error", ["red", "error"]],
]);

/**
 * The table is built once for its columns, and then changed in place, so that it keeps its scroll
 * and any open list. `showChoices()` sets the controls, and `showReport(columns)` the rest.
 */
export function columnTable(columns, choices) {
  const rows = columns.map((column) => columnRow(column, choices));
  return {
    node: el(
      "div.tight",
      table(
        "Columns",
        HEAD,
        rows.map(({ cells }) => cells),
      ),
      optionNames(),
    ),
    showChoices() {
      const target = choices.outcome.column(columns, choices.task);
      rows.forEach((row, j) => row.showChoices(columns[j] === target));
    },
    showReport: (reported) => rows.forEach((row, j) => row.showReport(reported[j])),
  };
}

/** The names that the server's messages use for the table's controls. */
const optionNames = () =>
  el(
    "small",
    "In messages: ",
    [...USES, ["tails", OPTIONS.tails.label]].map(([option, text], i) => [
      i > 0 && " · ",
      el("span.nowrap", `${text} is `, el("code", option)),
    ]),
  );

function columnRow(unchosen, choices) {
  const { name } = unchosen;
  const [state, type, missing, values] = ["div", "span", "span", "span.clipped"].map((tag) =>
    el(tag),
  );
  const control = (spec, label, onPick) =>
    Object.assign(controlFor(spec), {
      ariaLabel: `${label} of ${name}`,
      onchange: (event) => onPick(event.target.value),
    });
  const use = control({ blank: "Automatic", choices: USES }, "Use", (to) =>
    choices.setUse(name, to),
  );
  const side = control(OPTIONS.tails, OPTIONS.tails.label, (to) => choices.setSide(name, to));

  function showChoices(isTarget) {
    [use.value, side.value] = [choices.use(name), choices.side(name)];
    for (const field of controls) field.hidden = isTarget;
    side.disabled = !choices.mayHaveSide(name);
  }

  function showReport(column) {
    // Beside a list of inputs, the server calls every other column ignored, and gives no reason.
    const isLeftOut = column.use === "ignored" && unchosen.use === "left out" && !use.value;
    const { use: role, reason } = isLeftOut && !controls[0].hidden ? unchosen : column;
    const why = role !== "target" && reason;
    fill(
      state,
      badge(...(BADGES.get(role) ?? ["grey", role])),
      why && el(role === "error" ? "small.prose" : "small.reason", why),
    );
    fill(type, column.type);
    fill(missing, count(column.n_missing));
    fill(values, column.values.join(" · "));
  }

  const marked = (control, options) =>
    el("div.field", { "data-option": options, "data-column": name }, control);
  const controls = [marked(use, OF_A_COLUMN), marked(side, "tails")];
  return { cells: [name, state, ...controls, type, missing, values], showChoices, showReport };
}
