// A model's versions, and making one of them live.

import { get, post } from "../common/api.js";
import { stateOf, versionLink, withVersions } from "../common/chosen-model.js";
import { confirmed } from "../common/confirm.js";
import { el, panel, table } from "../common/dom.js";
import { count, moment } from "../common/format.js";
import { outlet, refreshAll } from "../common/outlet.js";
import { purposeOf } from "../common/tasks.js";

const MOST_NAMED = 8;

export function versionsPanel(card) {
  const { model, version: shown } = card;
  const trouble = el("div.stack");
  const run = outlet(trouble);
  const promote = (version, verb) =>
    run(async () => {
      const paths = [`models/${model}`, `models/${model}/versions/${version}`];
      const [current, next] = await Promise.all(paths.map((path) => get(path)));
      const risks = current.live === null ? [] : differences(current, next);
      if (risks.length && !(await confirmed(`Make version ${version} live?`, risks, verb))) return;
      await post(`models/${model}/promote`, { version });
      refreshAll();
    });

  function action(version, live) {
    const verb = live !== null && version < live ? "Roll back" : "Promote";
    const label = `${verb}${verb === "Promote" ? "" : " to"} version ${version}`;
    return el("button", { "aria-label": label, onclick: () => promote(version, verb) }, verb);
  }

  const row = ({ version, created_at, n_rows, findings }, state) => [
    version === shown ? el("span.nowrap", `Version ${version}`) : versionLink(model, version),
    el(
      "div.row.nowrap",
      version !== state.live && action(version, state.live),
      [state.live, state.shadow].includes(version) && stateOf(version, state),
    ),
    el("span.nowrap", moment(created_at)),
    count(n_rows),
    el("span.prose", findings[0]?.text),
  ];
  const section = panel(
    "Versions",
    "The live version answers every request that names no other; a change takes effect at once. " +
      "To compare two, check one on new rows beside the other.",
    withVersions(card, (state) =>
      table(
        "Versions",
        ["Version", "State", "Fitted", "Rows", "Verdict"],
        state.versions.toReversed().map((one) => row(one, state)),
      ),
    ),
    trouble,
  );
  section.classList.add("screen", "short");
  return section;
}

/** What would break, or mislead, a program that calls the live version. */
function differences(live, next) {
  const isSamePurpose = purposeOf(live) === purposeOf(next);
  const says = (card) => purposeOf(card) + (isSamePurpose ? `, among ${listed(card.classes)}` : "");
  const areSameClasses = JSON.stringify(live.classes) === JSON.stringify(next.classes);
  const taken = new Set(live.columns);
  const added = next.columns.filter((name) => !taken.has(name));
  return [
    !(isSamePurpose && areSameClasses) &&
      `The live version ${says(live)}, but version ${next.version} ${says(next)}. Programs that ` +
        "call the model would get answers of another kind.",
    added.length > 0 &&
      `Version ${next.version} needs ${listed(added)}, which the live version does not take. ` +
        "Requests that lack a column would fail.",
  ].filter(Boolean);
}

function listed(names) {
  const first = names.slice(0, MOST_NAMED).map((name) => `“${name}”`);
  const rest = names.length > MOST_NAMED ? [`${count(names.length - MOST_NAMED)} more`] : [];
  return new Intl.ListFormat("en-GB").format([...first, ...rest]);
}
