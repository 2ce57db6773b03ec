// Scoring a file, and downloading its scores.

import { post, send } from "../common/api.js";
import { columnChecks } from "../common/column-checks.js";
import { el } from "../common/dom.js";
import { optionGroup } from "../common/fields.js";
import { OPTIONS } from "../common/options.js";
import { outlet } from "../common/outlet.js";
import { tableFile } from "../common/table-file.js";
import { manyScores } from "./scores.js";

// Without this mark, spreadsheets on Windows take UTF-8 for their own code page.
const BYTE_ORDER_MARK = "\ufeff";

export function fileForm(card, scorer) {
  const self = { rescore: () => scorer.score(self, work) };
  const source = tableFile("Drop a table to score", { readsLabels: false }, async (isNew) => {
    later.hidden = false;
    saving();
    await self.rescore();
    if (isNew) scorer.reveal();
  });
  const isUnused = ({ name }) => !card.columns.includes(name);
  const carried = columnChecks(OPTIONS.keep.label, isUnused, self.rescore);
  const extras = optionGroup(["reasons"], self.rescore);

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
    extras.node,
    source.options,
    el("div.row", button),
    status,
  );
  source.options.addEventListener("input", () => scorer.withdraw(self));

  async function callFor() {
    const keep = carried.ticked(keepable(await source.columns()));
    return {
      ...source.values(),
      ...(keep.length && { keep }),
      ...extras.values(),
      ...scorer.stated(),
      explain: true,
    };
  }

  async function work(signal) {
    const call = await callFor();
    return { call, content: manyScores(await post("predict", call, signal), { ...card, ...call }) };
  }

  /** The server writes the CSV, so that no label can become a formula in a spreadsheet. */
  async function save(signal) {
    const response = await send("predict", { ...(await callFor()), format: "csv" }, signal);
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
