// How good the recorded predictions turned out to be.

import { get } from "../common/api.js";
import { offerRivals } from "../common/chosen-model.js";
import { el, panel, table } from "../common/dom.js";
import { optionGroup } from "../common/fields.js";
import { count } from "../common/format.js";
import { findingsNotice } from "../common/messages.js";
import { polled } from "../common/outlet.js";
import { evaluation } from "../model/evaluation.js";

const PAUSE_MS = 120_000; // since an answer may take the server seconds
const AGAINST = { blank: "The shadow, if there is one" };
const SINCE = { hint: "The day of the first prediction to judge." };

export function performancePanel(card) {
  const { model, version } = card;
  const options = optionGroup(
    [
      ["against", AGAINST],
      ["since", SINCE],
    ],
    () => part.refresh(),
  );
  const load = () => get(`models/${model}/performance`, { version, ...options.values() });
  const render = (found) =>
    found.n_rows
      ? [evaluation(found, card, options.node), monthsTable(found.months)]
      : findingsNotice("grey", found.findings);
  const part = polled({ load, render, pause: () => PAUSE_MS });
  return panel(
    "How good have its answers been?",
    "The predictions that were recorded under ids, beside the outcomes that came later.",
    part,
    el("div.screen", options.node, offerRivals(card, options, [["none", "No other version"]])),
  );
}

const monthsTable = (months) =>
  table(
    "Months",
    ["Month", "Rows", "Verdict"],
    months.map(({ month, n_rows: n, findings }) => [
      el("span.nowrap", month),
      count(n),
      el("span.prose", findings[0]?.text),
    ]),
  );
