// A model's versions, and making one of them live.

import { post } from "../common/api.js";
import { addressOf, withVersions } from "../common/chosen-model.js";
import { badge, el, panel, table } from "../common/dom.js";
import { count, moment } from "../common/format.js";
import { outlet, refreshAll } from "../common/outlet.js";

export function versionsPanel(card) {
  const { model, version: shown } = card;
  const trouble = el("div.stack");
  const run = outlet(trouble);
  const promote = (version) =>
    run(async () => {
      await post(`models/${model}/promote`, { version });
      refreshAll();
    });

  function action(version, live) {
    if (version === live) return badge("green", "live");
    const verb = live !== null && version < live ? "Roll back" : "Promote";
    const label = `${verb}${verb === "Promote" ? "" : " to"} version ${version}`;
    return el("button", { "aria-label": label, onclick: () => promote(version) }, verb);
  }

  const row = ({ version, created_at, n_rows, k, verdict }, live) => [
    version === shown
      ? el("span.nowrap", `Version ${version}`)
      : el("a.nowrap", { href: addressOf("models", { model, version }) }, `Version ${version}`),
    action(version, live),
    el("span.nowrap", moment(created_at)),
    count(n_rows),
    count(k),
    el("span.prose", String(verdict)),
  ];
  return panel(
    "Versions",
    "The live version answers every request that names no other; a change takes effect at once. " +
      "To compare two, check one on new rows beside the other.",
    withVersions(card, ({ live, versions }) =>
      table(
        "Versions",
        ["Version", "State", "Fitted", "Rows", "k", "Verdict"],
        versions.toSorted((a, b) => b.version - a.version).map((one) => row(one, live)),
      ),
    ),
    trouble,
  );
}
