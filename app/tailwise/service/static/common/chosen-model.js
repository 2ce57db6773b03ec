// The model that a view is about, and the heading that names and changes it.

import { get } from "./api.js";
import { badge, el, heading } from "./dom.js";
import { select } from "./fields.js";
import { problem } from "./messages.js";
import { polled } from "./outlet.js";

let lastShown;

/**
 * Build `view` for the model that the address names, or else the last one shown, or else the
 * newest. `build(card, columns)` gives {title, actions, content}; `columns` is a promise.
 */
export async function withModel(view, name, version, build) {
  const { models } = await get("models");
  if (!models.length) {
    const fit = el("a.button.primary", { href: "#/fit" }, "Fit a model");
    return el("div.stack", heading("h1", "No models yet", "Start with a table."), el("p", fit));
  }
  name ||= (models.find((model) => model.name === lastShown) ?? newest(models)).name;
  const picker = select(
    models.map((model) => [model.name, model.name]),
    name,
    {
      id: "model-picker",
      "aria-label": "Model",
      onchange: () => (location.hash = `#/${view}/${picker.value}`),
    },
  );
  const path = ["models", name, ...(version ? ["versions", version] : [])];
  let card;
  try {
    card = await get(path.map(encodeURIComponent).join("/"));
  } catch (error) {
    picker.selectedIndex = -1;
    return el("div.stack", problem(error), el("div.row", "Choose a model:", picker));
  }
  lastShown = name;
  const columns = get(`models/${card.model}/versions/${card.version}/columns`);
  const { title, actions, content } = build(card, columns);
  const state = withVersions(
    card,
    (model) => stateOf(card.version, model),
    () => badge("grey", "state unknown"),
  );
  return el(
    "div.stack",
    el(
      "div.row.spread",
      el("div.row", el("h1", title), el("span.says", `version ${card.version}`), state),
      el("div.row.screen", models.length > 1 && picker, actions),
    ),
    content,
  );
}

/** Shows `render({live, versions})`, which others may change while the view is open. */
export function withVersions(card, render, failed = problem) {
  const brief = ({ live = null, versions = [] } = {}) => ({ live, versions });
  const load = async () =>
    brief((await get("models")).models.find(({ name }) => name === card.model));
  return polled({ load, render, failed, known: brief(card) });
}

function stateOf(shown, { live, versions }) {
  if (!versions.some(({ version }) => version === shown)) return badge("red", "deleted");
  return shown === live ? badge("green", "live") : badge("grey", "not live");
}

export const addressOf = (view, { model, version }) => `#/${view}/${model}/${version}`;

function newest(models) {
  const fitted = (model) =>
    model.versions
      .map((version) => version.created_at)
      .sort()
      .at(-1);
  return models.reduce((best, model) => (fitted(model) > fitted(best) ? model : best));
}
