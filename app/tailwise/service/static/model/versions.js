// A model's versions, and making one of them live.

import { post } from "../common/api.js";
import { addressOf, visit } from "../common/chosen-model.js";
import { badge, el, outlet, panel, table } from "../common/dom.js";
import { count, moment } from "../common/format.js";

export function versionsPanel({ model, version: shown, live, versions }) {
  const trouble = el("div.stack");
  const run = outlet(trouble);
  const promote = (version) =>
    run(async () => {
      await post(`models/${model}/promote`, { version });
      visit(addressOf("models", { model, version }));
    });

  function action(version) {
    if (version === live) return badge("green", "live");
    const verb = live !== null && version < live ? "Roll back" : "Promote";
    const label = `${verb}${verb === "Promote" ? "" : " to"} version ${version}`;
    return el("button", { "aria-label": label, onclick: () => promote(version) }, verb);
  }

  const row = ({ version, created_at, n_rows, k, verdict }) => [
    version === shown
      ? el("span.nowrap", `Version ${version}`)
      : el("a.nowrap", { href: addressOf("models", { model, version }) }, `Version ${version}`),
    action(version),
    el("span.nowrap", moment(created_at)),
    count(n_rows),
    count(k),
    el("span.prose", verdict),
  ];
  return panel(
    "Versions",
    "The live version answers every request that names no other; a change takes effect at once.",
    table(
      "Versions",
      ["Version", "State", "Fitted", "Rows", "k", "Verdict"],
      versions.toSorted((a, b) => b.version - a.version).map(row),
    ),
    trouble,
  );
}
