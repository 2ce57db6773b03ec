// Scoring a file, and downloading its scores.

import { post, send } from "../common/api.js";
import { columnChecks } from "../common/column-checks.js";
import { el } from "../common/dom.js";
import { columnChoices, optionGroup } from "../common/fields.js";
import { OPTIONS } from "../common/options.js";
import { outlet } from "../common/outlet.js";
import { tableFile } from "../common/table-file.js";
import { manyScores } from "./scores.js";

// Without this mark, spreadsheets on Windows take UTF-8 for their own code page.
const BYTE_ORDER_MARK = "\ufeff";

const RECORDING = {
  label: "Record under the ids in",
  hint: "Outcomes can then be joined to these predictions, under Monitor.",
  blank: "Do not record",
};

export function fileForm(card, scorer) {
  const self = { rescore: () => scorer.score(self, work) };
  // A file is scored again at each change, but counts for drift once, and is recorded once.
  let counted, recorded;
  const source = tableFile("Drop a table to score", { readsLabels: false }, async (isNew) => {
    later.hidden = false;
    saving();
    recorded = undefined; // since its rows may now read differently
    if (isNew) recording.clear();
    await self.rescore();
    if (isNew) scorer.reveal();
  });
  const isUnused = ({ name }) => !card.columns.includes(name);
  const carried = columnChecks(OPTIONS.keep.label, isUnused, self.rescore);
  const extras = optionGroup(["reasons"], self.rescore);
  const recording = optionGroup([["id", RECORDING]], self.rescore);

  // The button stays in place and reads the options when pressed, so no change can lose a click.
  const status = el("div.stack");
  const saving = outlet(status);
  const button = el(
    "button.primary",
    { onclick: () => saving(save, "Writing the file…") },
    "Download the scores",
  );
  const later = el(
    "div.stack",
    { hidden: true },
    carried.node,
    el("div.fields.joined", extras.node, recording.node),
    source.options,
    el("div.row", button),
    status,
  );
  self.node = later;
  source.options.addEventListener("input", () => scorer.withdraw(self));

  async function callFor() {
    const columns = keepable(await source.columns());
    const { series } = card.options;
    const offered = columns.filter(({ name }) => name !== series);
    const keep = [...(series ? [series] : []), ...carried.ticked(offered)];
    const table = source.values();
    recording.setChoices("id", columnChoices(columns));
    return {
      ...table,
      ...(keep.length && { keep }),
      ...extras.values(),
      ...recording.values(),
      ...scorer.stated(table.decimal),
      explain: true,
    };
  }

  async function work(signal) {
    const call = await callFor();
    const once = { drift: counted !== call.file, id: recorded === call.id ? undefined : call.id };
    counted = call.file; // the server counts even a request whose reply is no longer wanted
    const reply = await post("predict", { ...call, ...once }, signal).catch((error) => {
      if (once.drift && !signal.aborted) counted = undefined;
      throw error;
    });
    recorded = call.id;
    return { call, content: manyScores(reply, { ...card, ...call }, scorer.controls()) };
  }

  /** The server writes the CSV, so that no label can become a formula in a spreadsheet. */
  async function save(signal) {
    const response = await send(
      "predict",
      { ...(await callFor()), format: "csv", drift: false, id: undefined },
      signal,
    );
    const scores = new Blob([BYTE_ORDER_MARK, await response.blob()], { type: "text/csv" });
    const href = URL.createObjectURL(scores);
    el("a", { href, download: `${card.model}-scores.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  return [source.box, later];
}

/** The columns that have values, and a name of their own. */
function keepable(columns) {
  const names = columns.map(({ name }) => name);
  return columns.filter(
    ({ name, n_distinct }) => n_distinct > 0 && names.indexOf(name) === names.lastIndexOf(name),
  );
}
