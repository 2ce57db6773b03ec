// The margin path on the sample: where each loss puts the boundary as the penalty λ falls.

import { post } from "../common/api.js";
import { el, fill, panel, warnings } from "../common/dom.js";
import { field } from "../common/fields.js";
import { figure } from "../common/figure.js";
import { number } from "../common/format.js";
import { above, below } from "./sample.js";

const LAMBDAS = Array.from({ length: 25 }, (_, i) => 10 ** (-i / 2));
const SAMPLE = {
  rows: [...below, ...above],
  labels: [...below.map(() => 0), ...above.map(() => 1)],
  lambdas: LAMBDAS,
};
const EDGE = 3.2;

const replies = new Map();
const degrees = (angle) => (angle === null ? "–" : `${number(angle)}°`);

export async function pathPanels(losses, signal) {
  const paths = [];
  for (const { loss, df, label, tone } of losses) {
    if (!replies.has(label)) {
      replies.set(label, await post("margin-path", { ...SAMPLE, loss, df }, signal));
    }
    paths.push({ ...replies.get(label), label, tone });
  }
  return [
    el("div.halves", anglePanel(paths), boundaryPanel(paths)),
    warnings(paths.flatMap((path) => path.warnings)),
  ];
}

const anglePanel = (paths) =>
  panel(
    "The margin path",
    "As the penalty λ fades, a light-tailed loss turns to the line with the widest margin, and " +
      "a fat-tailed one settles elsewhere.",
    figure({
      alt: paths.map(({ verdict }) => verdict).join(" "),
      x: { title: "Penalty λ", log: true, reverse: true, min: LAMBDAS.at(-1), max: LAMBDAS[0] },
      y: { title: "Angle from the widest margin", min: 0, format: degrees },
      series: paths.map(({ label, tone, path }) => ({
        label,
        tone,
        x: path.map(({ lambda }) => lambda),
        y: path.map(({ angle }) => angle),
      })),
      head: ["λ", ...paths.map(({ label }) => label)],
      rows: LAMBDAS.map((lambda, i) => [
        number(lambda),
        ...paths.map(({ path }) => degrees(path[i].angle)),
      ]),
    }),
  );

function boundaryPanel(paths) {
  const last = LAMBDAS.length - 1;
  const slider = el("input", { type: "range", max: last, value: last, oninput: draw });
  const [value, chart] = [el("span"), el("div")];

  function draw() {
    const step = slider.valueAsNumber;
    fill(value, (slider.ariaValueText = number(LAMBDAS[step])));
    const lines = [
      { label: "Widest margin", tone: "ink", style: "dashed", plane: paths[0].max_margin },
      ...paths.map(({ label, tone, path }) => ({ label, tone, plane: path[step] })),
    ];
    const axis = (title, edge) => ({ title, min: -edge, max: edge });
    fill(
      chart,
      figure({
        alt: `The sample, and each loss’s boundary at λ = ${number(LAMBDAS[step])}.`,
        x: axis("First column", EDGE),
        y: axis("Second column", EDGE / 2),
        series: [...lines.map(boundary), points(below, "circle"), points(above, "triangle")],
        head: ["Line", "Margin", "Angle"],
        rows: lines.map(({ label, plane }) => [
          label,
          number(plane.margin),
          degrees(plane.angle ?? 0),
        ]),
      }),
    );
  }

  draw();
  return panel(
    "The boundaries on sample data",
    "Circles and triangles are the two classes; move the slider to watch each line turn.",
    chart,
    field(["Penalty λ = ", value], slider),
  );
}

function boundary({ plane: { direction, intercept }, ...look }) {
  const x = [-EDGE, EDGE];
  return { ...look, x, y: x.map((value) => -(intercept + direction[0] * value) / direction[1]) };
}

const points = (rows, style) => ({
  tone: "grey",
  style,
  x: rows.map(([x]) => x),
  y: rows.map(([, y]) => y),
});
