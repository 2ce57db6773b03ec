// Sending the outcomes of recorded predictions.

import { post } from "../common/api.js";
import { el, facts, panel } from "../common/dom.js";
import { columnChoices, optionGroup } from "../common/fields.js";
import { count } from "../common/format.js";
import { warnings } from "../common/messages.js";
import { outlet, refreshAll } from "../common/outlet.js";
import { tableFile } from "../common/table-file.js";
import { labelOptions } from "../model/evaluation.js";

export function outcomesPanel(card) {
  const source = tableFile("Drop a table of ids and outcomes", { readsLabels: true }, () =>
    run(offerColumns),
  );
  const options = optionGroup(["id", ...labelOptions(card)]);
  const button = el(
    "button.primary",
    { onclick: () => run(send, "Sending…") },
    "Send the outcomes",
  );
  const later = el(
    "div.stack",
    { hidden: true, oninput: () => run() },
    options.node,
    source.options,
    el("div.row", button),
  );
  const result = el("div.stack");
  const run = outlet(result, later);

  async function offerColumns() {
    later.hidden = false;
    options.setChoices("id", columnChoices(await source.columns()));
  }

  async function send() {
    const call = { ...source.values(), ...options.values(), version: card.version };
    if (!call.id) throw Object.assign(new Error("Choose the column of ids."), { options: ["id"] });
    const sent = await post(`models/${card.model}/outcomes`, call);
    refreshAll();
    return [
      facts([
        ["Stored", count(sent.n_rows)],
        ["With a prediction", count(sent.n_matched)],
        ["With none yet", count(sent.n_unknown)],
        ["Left out, unlabelled", count(sent.n_unlabelled)],
      ]),
      warnings(sent.notices, later),
    ];
  }

  return panel(
    "Send outcomes",
    "An outcome joins the prediction that has its id, and replaces any earlier outcome. To record " +
      "predictions, choose a column of ids when you score a file.",
    source.box,
    later,
    result,
  );
}
