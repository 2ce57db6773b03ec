// Checking a version on labelled rows that it has not seen, alone or beside another.

import { post } from "../common/api.js";
import { el, panel } from "../common/dom.js";
import { optionGroup } from "../common/fields.js";
import { warnings } from "../common/messages.js";
import { outlet } from "../common/outlet.js";
import { tableFile } from "../common/table-file.js";
import { taskOf } from "../common/tasks.js";
import { calibrationPanel } from "./calibration.js";
import { classesPanel } from "./classes.js";
import { comparison } from "./comparison.js";
import { coverageTable } from "./coverage.js";
import { cutoffPanel } from "./cutoff.js";
import { overallTable } from "./overall.js";
import { mistakesTable, riskFigure } from "./risk.js";
import { paragraphs } from "./verdict.js";

const ANOMALIES = { hint: "The labels that mark an anomaly, one a line." };

export function evaluatePanel(card) {
  const { model, version } = card;
  const check = () => source.file() && run(evaluate, "Scoring…");
  const source = tableFile("Drop a table with known outcomes", { readsLabels: true }, check);
  const options = optionGroup(optionsFor(card), check);
  const result = el("div.stack");
  const section = panel(
    "Check it on new rows",
    "The surest test is a table that the model has never seen, such as a later year.",
    el("div.stack.screen", source.box, options.node, source.options),
    result,
  );
  section.classList.add("evaluation");
  const run = outlet(result, section);

  async function evaluate(signal) {
    const call = { ...source.values(), ...options.values(), model, version };
    const found = await post("evaluate", call, signal);
    return [
      el("h3.checked", `On ${call.file.name}`),
      warnings(found.notices, section),
      found.against ? comparison(found, card) : alone(found),
    ];
  }

  return section;
}

function optionsFor(card) {
  const others = card.versions.map(({ version }) => version).filter((one) => one !== card.version);
  const against = {
    choices: others.reverse().map((one) => [one, `Version ${one}`]),
    hint: "On the same rows. Separate checks do not compare, as each has its own extreme rows.",
  };
  return [
    ...(others.length ? [["against", against]] : []),
    ["target", { blank: card.options.target }],
    ...(taskOf(card).needsTarget ? [] : [["positive", ANOMALIES]]),
  ];
}

const alone = (found) => [
  el("div.notice.blue.tight", paragraphs(found.findings)),
  overallTable([["Value", found.overall]]),
  found.overall.coverage && coverageTable(found),
  found.kappa &&
    el("div.halves", found.n[0] > 0 && riskFigure(found), !found.classes && mistakesTable(found)),
  el("div.halves", calibrationPanel(found), cutoffPanel(found), classesPanel(found)),
];
