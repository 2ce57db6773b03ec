// The model that a view is about, and the heading that names and changes it.

import { get } from "./api.js";
import { badge, el, heading, problem } from "./dom.js";
import { select } from "./fields.js";

let lastShown;

/**
 * Build `view` for the model that the address names, or else the last one shown, or else the
 * newest. `build(card)` gives {title, link, content}.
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
  const { title, link, content } = build(card);
  const state = card.version === card.live ? badge("green", "live") : badge("grey", "not live");
  return el(
    "div.stack",
    el(
      "div.row.spread",
      el("div.row", el("h1", title), el("span.says", `version ${card.version}`), state),
      el("div.row", models.length > 1 && picker, link),
    ),
    content,
  );
}

export const addressOf = (view, { model, version }) => `#/${view}/${model}/${version}`;

/** Go to an address, and show it afresh if it is the present one. */
export function visit(hash) {
  if (location.hash === hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = hash;
}

function newest(models) {
  const fitted = (model) =>
    model.versions
      .map((version) => version.created_at)
      .sort()
      .at(-1);
  return models.reduce((best, model) => (fitted(model) > fitted(best) ? model : best));
}
