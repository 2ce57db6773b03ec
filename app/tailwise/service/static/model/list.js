// Every model: what it predicts, its live version, its verdict and its drift.

import { get, request } from "../common/api.js";
import { noModels } from "../common/chosen-model.js";
import { badge, el, heading, table } from "../common/dom.js";
import { counted } from "../common/format.js";
import { choiceText } from "../common/options.js";
import { polled } from "../common/outlet.js";

const HEAD = ["Model", "Task", "Target", "Live version", "Drift", "Verdict"];
const DRIFT = /^tailwise_\w+_drift\{.*model="([\w.-]+)",version="(\d+)"\} (\S+)$/gm;

export async function listView() {
  const known = await load();
  return polled({ load, render, known });
}

async function load() {
  const { models } = await get("models");
  return { models, drifted: await driftedVersions() };
}

/**
 * Whether each live version with enough rows has drifted, by "MODEL/VERSION"; or null if that is
 * unknown. The metrics have them all at once, where `/drift` would load every model.
 */
async function driftedVersions() {
  const metrics = await request("metrics").then(
    (response) => response.text(),
    () => null,
  );
  if (metrics === null) return null;
  const drifted = {};
  for (const [, model, version, score] of metrics.matchAll(DRIFT)) {
    drifted[`${model}/${version}`] ||= Number(score) > 1;
  }
  return drifted;
}

function render({ models, drifted }) {
  if (!models.length) return noModels();
  function row({ name, live, versions }) {
    const shown = versions.find(({ version }) => version === live) ?? versions.at(-1);
    const state = drifted ? driftBadge(drifted[`${name}/${live}`]) : badge("grey", "unknown");
    return [
      el("a", { href: `#/models/${name}` }, name),
      [
        el("span.nowrap", choiceText("task", shown.task)),
        shown.horizon && el("small.reason", `${counted(shown.horizon, "step")} ahead`),
      ],
      shown.target ?? "–",
      live ?? "none",
      live === null ? "–" : el("a.plain", { href: `#/monitor/${name}` }, state),
      el("span.prose", shown.findings[0]?.text),
    ];
  }
  return [
    heading("h1", "Models", "Each is described by its live version, or else by its latest."),
    el("div.card.whole", table("Models", HEAD, models.map(row))),
  ];
}

function driftBadge(hasDrifted) {
  if (hasDrifted === undefined) return badge("grey", "not judged");
  return hasDrifted ? badge("red", "drifted") : badge("green", "stable");
}
