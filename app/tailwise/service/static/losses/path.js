// The margin path: where each loss puts the boundary as the penalty λ falls.

import { post } from "../common/api.js";
import { columnChecks } from "../common/column-checks.js";
import { el, fill, panel } from "../common/dom.js";
import { figure } from "../common/figure.js";
import { degrees, number } from "../common/format.js";
import { warnings } from "../common/messages.js";
import { Outcome } from "../common/outcome.js";
import { outlet } from "../common/outlet.js";
import { tableFile } from "../common/table-file.js";
import { boundaryPanel, directionPanel } from "./boundaries.js";
import { SAMPLE } from "./sample.js";

/** Gives a `node` and `showLosses(losses)`. The path is the sample's until a table is dropped. */
export function marginPath() {
  const [node, fields, result] = [el("div.stack"), el("div.fields"), el("div.stack")];
  const show = outlet(result, node);
  const checks = el("div.stack");
  let [losses, replies, outcome, inputs] = [[], new Map()];

  const source = tableFile(
    "Drop a table of two classes, in place of the sample",
    { readsLabels: true },
    (isNew) => {
      if (isNew) {
        outcome = new Outcome(changed);
        inputs = columnChecks("Inputs", ({ use }) => use !== "left out", changed);
        fill(fields);
        fill(checks, inputs.node);
      }
      changed();
    },
  );

  function changed() {
    replies = new Map();
    show(follow, "Following the margin path…");
  }

  async function chosenTable(signal) {
    if (!source.file()) return SAMPLE;
    const columns = await source.columns();
    signal.throwIfAborted();
    const target = outcome.column(columns, "binary");
    fill(fields, outcome.fields(columns, "binary"));
    const features = inputs.ticked(columns.filter((column) => column !== target));
    outcome.require(columns, "binary");
    return {
      ...source.values(),
      features,
      target: target.name,
      positive: outcome.positive(target),
    };
  }

  async function follow(signal) {
    const [table, known, paths] = [await chosenTable(signal), replies, []];
    for (const { loss, df, label, tone } of losses) {
      if (!known.has(label))
        known.set(label, await post("margin-path", { ...table, loss, df }, signal));
      paths.push({ ...known.get(label), label, tone });
      if (!known.get(label).separable) break; // whatever the loss
    }
    if (!paths.length) return null;
    const lastPanel = table === SAMPLE ? boundaryPanel : directionPanel;
    return [
      verdicts(paths, node),
      paths[0].separable && el("div.halves", anglePanel(paths), lastPanel(paths)),
    ];
  }

  function showLosses(chosen) {
    losses = chosen;
    show(follow, !result.firstChild && "Following the margin path…");
  }

  const says =
    "It exists only if a hyperplane separates the classes. With no table, it runs on a sample.";
  fill(
    node,
    panel("The margin path of your own table", says, source.box, fields, checks, source.options),
    result,
  );
  return { node, showLosses };
}

const verdicts = (paths, controls) =>
  panel(
    "The path’s verdict",
    null,
    paths.map(({ verdict }) => el("p", verdict)),
    warnings(
      paths.flatMap(({ notices }) => notices),
      controls,
    ),
  );

function anglePanel(paths) {
  const lambdas = paths[0].path.map(({ lambda }) => lambda);
  return panel(
    "The margin path",
    "As the penalty λ fades, a light-tailed loss turns to the line with the widest margin, and " +
      "a fat-tailed one may settle elsewhere.",
    figure({
      alt: paths.map(({ verdict }) => verdict).join(" "),
      x: { title: "Penalty λ", log: true, reverse: true, min: lambdas.at(-1), max: lambdas[0] },
      y: { title: "Angle from the widest margin", min: 0, format: degrees },
      series: paths.map(({ label, tone, path }) => ({
        label,
        tone,
        x: lambdas,
        y: path.map(({ angle }) => angle),
      })),
      head: ["λ", ...paths.map(({ label }) => label)],
      rows: lambdas.map((lambda, i) => [
        number(lambda),
        ...paths.map(({ path }) => degrees(path[i].angle)),
      ]),
    }),
  );
}
