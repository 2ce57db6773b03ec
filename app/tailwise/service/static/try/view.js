// Scoring a typed row or a file.

import { post } from "../common/api.js";
import { addressOf, withModel } from "../common/chosen-model.js";
import { el, outlet, panel, warnings } from "../common/dom.js";
import { lines, suggest } from "../common/fields.js";
import { tableFile } from "../common/table-file.js";
import { rowForm } from "./row.js";
import { download, manyScores, oneScore } from "./scores.js";
import { snippets } from "./snippets.js";

const KEEP = {
  keep: {
    label: "Columns to carry through",
    hint: "One a line, such as an id.",
    control: () => el("textarea", { rows: 2 }),
    parse: lines,
  },
};

export const tryView = (name, version) =>
  withModel("try", name, version, (card) => ({
    title: `Try ${card.model}`,
    link: el("a.button", { href: addressOf("models", card) }, "See the evidence"),
    content: scoring(card),
  }));

function scoring(card) {
  const result = el("div.stack", { "aria-live": "polite" });
  const code = el("div.stack");
  let isFile;
  const run = outlet(result, (sentence) => isFile && suggest(source.options, sentence));
  const source = tableFile("Drop a table to score", KEEP, () => score(source.values));

  async function score(table) {
    isFile = table === source.values;
    code.replaceChildren();
    await run(async (signal) => {
      const call = { ...table(), model: card.model, version: card.version, explain: true };
      const reply = await post("predict", call, signal);
      suggest(source.options);
      code.replaceChildren(snippets(call, card));
      return panel(
        "Result",
        null,
        isFile ? manyScores(reply, card) : oneScore(reply, card),
        warnings(reply.warnings),
        download(call),
      );
    }, "Scoring…");
    result.scrollIntoView({ block: "nearest" });
  }

  return [
    el(
      "div.halves",
      panel(
        "Type a row",
        "Use a point for decimals, and leave a box blank for a missing value.",
        rowForm(card, (row) => score(() => ({ columns: card.columns, rows: [row] }))),
      ),
      panel("Or score a file", "Its columns are matched by name.", source.box, source.options),
    ),
    result,
    code,
  ];
}
