// From a record of values to its return levels.

import { post } from "../common/api.js";
import { el, heading, panel } from "../common/dom.js";
import { columnChoices, foldedOptions, optionGroup } from "../common/fields.js";
import { outlet } from "../common/outlet.js";
import { tableFile } from "../common/table-file.js";
import { levelsResult } from "./result.js";

const ABOUT =
  "The 100-year level is the value that is passed once in 100 years, on average. A shorter " +
  "record gives an estimate of it, with an interval. No model is stored.";
const OF_COLUMNS = { blank: "Tell from the file", choices: [], parse: (name) => name };
const SIDES = [
  ["upper", "High"],
  ["lower", "Low"],
];
const ASKED = [
  ["target", { ...OF_COLUMNS, label: "Column of values" }],
  ["time", { ...OF_COLUMNS, hint: "Dates or years." }],
  "per_year",
  ["tails", { blank: undefined, choices: SIDES }],
  "periods",
  ["levels", { hint: "One a line, for the return period of each." }],
  "mark",
];

export function levelsView() {
  const source = tableFile(
    "Drop a record here, or choose a file",
    { readsLabels: true },
    (isNew) => {
      if (isNew) for (const group of [asked, method]) group.clear();
      later.hidden = false;
      update();
    },
  );
  const asked = optionGroup(ASKED, update);
  const method = foldedOptions(
    "How events are found",
    ["maxima", "threshold", "separation"],
    update,
  );
  const later = el(
    "div.stack",
    { hidden: true, oninput: () => show() },
    asked.node,
    method.node,
    source.options,
  );
  const result = el("div.stack", { "aria-live": "polite" });
  const show = outlet(result, later);

  function update() {
    show(estimate, "Fitting the tail…");
  }

  async function estimate(signal) {
    const columns = columnChoices(await source.columns());
    for (const option of ["target", "time"]) asked.setChoices(option, columns);
    const table = source.values();
    const typed = { ...asked.values(table.decimal), ...method.values(table.decimal, asked.mark()) };
    return levelsResult(await post("return-levels", { ...table, ...typed }, signal), later);
  }

  return el(
    "div.stack",
    heading("h1", "How rare is it?", ABOUT),
    panel(
      "Your record",
      "A series such as daily rain, a dated list of large events, or each year’s maximum.",
      source.box,
      later,
    ),
    result,
  );
}
