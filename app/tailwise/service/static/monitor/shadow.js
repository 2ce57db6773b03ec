// Choosing the version that scores the live one's recorded requests as well.

import { request } from "../common/api.js";
import { rivalsOf, stateOf, versionLink, withVersions } from "../common/chosen-model.js";
import { el, panel, table } from "../common/dom.js";
import { moment } from "../common/format.js";
import { outlet, refreshAll } from "../common/outlet.js";

export function shadowPanel(card) {
  const { model } = card;
  const trouble = el("div.stack");
  const run = outlet(trouble);
  const change = (method, query = "") =>
    run(async () => {
      await request(`models/${model}/shadow${query}`, { method });
      refreshAll();
    });

  function action(version, { shadow }) {
    if (version === shadow) return el("button", { onclick: () => change("DELETE") }, "Stop it");
    const label = `Make version ${version} the shadow`;
    const onclick = () => change("PUT", `?version=${version}`);
    return el("button", { "aria-label": label, onclick }, "Make it the shadow");
  }

  function render(state) {
    const live = state.versions.find(({ version }) => version === state.live);
    const alike = live ? rivalsOf(live, state.versions) : [];
    const offered = state.versions.filter(
      (one) => alike.includes(one) || one.version === state.shadow,
    );
    if (!offered.length) {
      return el(
        "p.notice.grey",
        "A shadow needs a live version, and another with the same target.",
      );
    }
    const row = ({ version, created_at }) => [
      versionLink(model, version),
      el("span.nowrap", moment(created_at)),
      el("div.row", action(version, state), version === state.shadow && stateOf(version, state)),
    ];
    return table("Shadow", ["Version", "Fitted", "State"], offered.reverse().map(row));
  }

  return panel(
    "Try a version in the shadow",
    "The shadow scores every request that the live version records, and answers none. Once " +
      "outcomes come, the two are compared on the same rows.",
    withVersions(card, render),
    trouble,
  );
}
