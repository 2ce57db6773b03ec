// Checking a version on labelled rows that it has not seen.

import { post } from "../common/api.js";
import { el, outlet, panel, warnings } from "../common/dom.js";
import { suggest } from "../common/fields.js";
import { BAD_ROWS, tableFile } from "../common/table-file.js";
import { coverageTable } from "./coverage.js";
import { mistakesTable, riskFigure } from "./risk.js";

const TARGET = {
  target: {
    label: "Column of outcomes",
    hint: "As in the fit, if blank.",
    control: () => el("input"),
  },
};

export function evaluatePanel({ model, version }) {
  const result = el("div.stack");
  const run = outlet(result, (sentence) => suggest(source.options, sentence));
  const source = tableFile("Drop a table with known outcomes", { ...BAD_ROWS, ...TARGET }, () =>
    run(evaluate, "Scoring…"),
  );

  async function evaluate(signal) {
    const risk = await post("evaluate", { ...source.values(), model, version }, signal);
    suggest(source.options);
    return [
      el("p.says", risk.verdict),
      warnings(risk.warnings),
      risk.overall.coverage && coverageTable(risk),
      risk.kappa &&
        el("div.halves", risk.n[0] > 0 && riskFigure(risk), !risk.classes && mistakesTable(risk)),
    ];
  }

  return panel(
    "Check it on new rows",
    "The surest test is a table that the model has never seen, such as a later year.",
    source.box,
    result,
    source.options,
  );
}
