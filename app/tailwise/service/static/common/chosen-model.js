// The model that a view is about, and the heading that names and changes it.

import { get } from "./api.js";
import { badge, el, heading } from "./dom.js";
import { select } from "./fields.js";
import { problem } from "./messages.js";
import { polled } from "./outlet.js";
import { purposeOf } from "./tasks.js";

const LINKS = [
  ["models", "See the evidence"],
  ["monitor", "Monitor it"],
  ["try", "Try this model"],
];

let lastShown, listing;

export const noModels = () =>
  el(
    "div.stack",
    heading("h1", "No models yet", "Start with a table."),
    el("p", el("a.button.primary", { href: "#/fit" }, "Fit a model")),
  );

/**
 * Build `view` for the model that the address names, or else the last one shown, or else the
 * newest. `build(card)` gives {title, actions, content}.
 */
export async function withModel(view, name, version, build) {
  const { models } = await get("models");
  if (!models.length) return noModels();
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
    if (error.isOutage || error.needsKey) throw error;
    picker.selectedIndex = -1;
    return el("div.stack", problem(error), el("div.row", "Choose a model:", picker));
  }
  lastShown = name;
  const { title, actions, content } = build(card);
  const state = withVersions(
    card,
    (model) => stateOf(card.version, model),
    () => badge("grey", "state unknown"),
  );
  const links = LINKS.filter(([other]) => other !== view).map(([other, text]) =>
    el("a.button", { href: addressOf(other, card) }, text),
  );
  return el(
    "div.stack",
    el(
      "div.row.spread",
      el("div.row", el("h1", title), el("span.says", `version ${card.version}`), state),
      el("div.row.screen", models.length > 1 && picker, actions, links),
    ),
    el("p.lead", `This version ${purposeOf(card)}.`),
    content,
  );
}

/** The parts of a view look at the same moments, so those that ask together share one request. */
function sharedListing() {
  if (!listing) setTimeout(() => (listing = undefined));
  return (listing ??= get("models"));
}

/** Shows `render({live, shadow, versions})`, which others may change while the view is open. */
export function withVersions(card, render, failed) {
  const brief = ({ live = null, shadow = null, versions = [] } = {}) => ({
    live,
    shadow,
    versions,
  });
  const load = async () =>
    brief((await sharedListing()).models.find(({ name }) => name === card.model));
  return polled({ load, render, known: brief(card), ...(failed && { failed }) });
}

/** Shows `render({columns, unused})`, which describe the columns that a version takes. */
export const withColumns = ({ model, version }, render) =>
  polled({ load: () => get(`models/${model}/versions/${version}/columns`), render, once: true });

/** Keeps the choices of a group's `against` to the versions that compare with the card's. */
export function offerRivals(card, group, first = []) {
  const own = card.versions.find(({ version }) => version === card.version);
  const render = ({ versions }) =>
    group.setChoices("against", [
      ...first,
      ...rivalsOf(own, versions).map(({ version }) => [version, `Version ${version}`]),
    ]);
  return withVersions(card, render, () => null);
}

/** The other versions that predict the same thing as one version's summary, the latest first. */
export const rivalsOf = (own, versions) =>
  versions.filter((other) => other.version !== own.version && isAlike(own, other)).reverse();

/** Whether two summaries, or fits, answer one question. An unnamed target may be any column. */
export function isAlike(one, other) {
  const question = (own) =>
    purposeOf({ ...own, target: one.target && other.target && own.target }).toLowerCase();
  return question(one) === question(other);
}

export function stateOf(shown, { live, shadow, versions }) {
  if (!versions.some(({ version }) => version === shown)) return badge("red", "deleted");
  if (shown === shadow) return badge("purple", "shadow");
  return shown === live ? badge("green", "live") : badge("grey", "not live");
}

export const addressOf = (view, { model, version }) => `#/${view}/${model}/${version}`;

export const versionLink = (model, version) =>
  el("a.nowrap", { href: addressOf("models", { model, version }) }, `Version ${version}`);

function newest(models) {
  const fitted = (model) =>
    model.versions
      .map((version) => version.created_at)
      .sort()
      .at(-1);
  return models.reduce((best, model) => (fitted(model) > fitted(best) ? model : best));
}
