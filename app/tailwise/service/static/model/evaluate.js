// Checking a version on labelled rows that it has not seen, alone or beside another.

import { post } from "../common/api.js";
import { offerRivals } from "../common/chosen-model.js";
import { el, panel } from "../common/dom.js";
import { foldedOptions, optionGroup } from "../common/fields.js";
import { outlet } from "../common/outlet.js";
import { tableFile } from "../common/table-file.js";
import { taskOf } from "../common/tasks.js";
import { evaluation, labelOptions } from "./evaluation.js";

const AGAINST = {
  hint: "On the same rows. Separate checks do not compare, as each has its own extreme rows.",
};
const SAMPLING = ["weights", "groups", "time", ["ordered", { blank: "As in the fit" }]];

const OWN_ROWS = {
  code: "training_rows",
  text:
    "The detector was fitted on these rows, though not on their labels. On new rows, its rates of " +
    "alarms may differ.",
};

let handedOver;

/** Have a new version's view check it on a labelled table: the file, with its options. */
export function checkOnArrival({ model, version }, table) {
  handedOver = { model, version, table };
}

/** Any table that `checkOnArrival` left for this version. */
export const tableFor = ({ model, version }) =>
  handedOver?.model === model && handedOver.version === version ? handedOver.table : undefined;

export function evaluatePanel(card) {
  const { model, version } = card;
  const { target, ...given } = tableFor(card) ?? {};
  const check = () => (source.file() || given.file) && run(evaluate, "Scoring…");
  const source = tableFile("Drop a table with known outcomes", { readsLabels: true }, check);
  const options = optionGroup([["against", AGAINST], ...labelOptions(card, target)], check);
  const decisions = taskOf(card).decisions(card);
  const more = foldedOptions("More options", [...decisions, ...SAMPLING, "mark"], check);
  const result = el("div.stack");
  const inputs = el(
    "div.stack.screen",
    { oninput: () => run() },
    el("p.says", "The surest test is a table that the model has never seen, such as a later year."),
    source.box,
    options.node,
    more.node,
    source.options,
    offerRivals(card, options),
  );
  const title = given.file ? "How good is it on your labels?" : "Check it on new rows";
  const section = panel(title, null, given.file ? [result, inputs] : [inputs, result]);
  section.classList.add("evaluation");
  const run = outlet(result, inputs);

  async function evaluate(signal) {
    const table = source.file() ? source.values() : given;
    const call = { ...table, ...options.values(), ...more.values(table.decimal), model, version };
    const found = await post("evaluate", call, signal);
    if (table === given)
      found.notices = found.notices.map((one) => (one.code === OWN_ROWS.code ? OWN_ROWS : one));
    return [el("h3.checked", `On ${call.file.name}`), evaluation(found, card, inputs)];
  }

  check();
  return section;
}
