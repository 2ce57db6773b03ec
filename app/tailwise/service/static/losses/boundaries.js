// Each loss's boundary beside that of the widest margin, at one penalty λ.

import { el, fill, panel, table } from "../common/dom.js";
import { field } from "../common/fields.js";
import { figure } from "../common/figure.js";
import { degrees, number, score } from "../common/format.js";
import { above, below } from "./sample.js";

const EDGE = 3.2;

export const boundaryPanel = (paths) =>
  panel(
    "The boundaries on sample data",
    "Circles and triangles are the two classes; move the slider to watch each line turn.",
    byPenalty(paths, sampleFigure),
  );

export const directionPanel = (paths) =>
  panel(
    "The boundaries on your table",
    "Each column’s weight in the direction across the boundary, which has length 1.",
    byPenalty(paths, (lines) => weightTable(lines, paths[0].columns)),
  );

/** A slider for λ, under what `render` makes of the lines at that λ. */
function byPenalty(paths, render) {
  const [{ path: steps, max_margin: widest }] = paths;
  const last = steps.length - 1;
  const slider = el("input", { type: "range", max: last, value: last, oninput: draw });
  const [value, content] = [el("span"), el("div")];

  function draw() {
    const step = slider.valueAsNumber;
    fill(value, (slider.ariaValueText = number(steps[step].lambda)));
    const lines = [
      { label: "Widest margin", tone: "ink", style: "dashed", plane: { ...widest, angle: 0 } },
      ...paths.map(({ label, tone, path }) => ({ label, tone, plane: path[step] })),
    ];
    fill(content, render(lines));
  }

  draw();
  return [content, field(["Penalty λ = ", value], slider)];
}

function weightTable(lines, columns) {
  const row = (title, of) => [title, ...lines.map(({ plane }) => of(plane))];
  return table(
    "Boundaries",
    ["Of the boundary", ...lines.map(({ label }) => label)],
    [
      row("Margin", ({ margin }) => number(margin)),
      row("Angle", ({ angle }) => degrees(angle)),
      ...columns.map((column, j) =>
        row(`Weight of ${column}`, ({ direction }) => score(direction[j])),
      ),
    ],
  );
}

function sampleFigure(lines) {
  const axis = (title, edge) => ({ title, min: -edge, max: edge });
  return figure({
    alt: "The sample, and each loss’s boundary.",
    x: axis("First column", EDGE),
    y: axis("Second column", EDGE / 2),
    series: [...lines.map(boundary), points(below, "circle"), points(above, "triangle")],
    head: ["Line", "Margin", "Angle"],
    rows: lines.map(({ label, plane }) => [label, number(plane.margin), degrees(plane.angle)]),
  });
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
