// Each column's tail on log-log axes, with its fitted line.

import { badge, el, fill, panel } from "../common/dom.js";
import { figure } from "../common/figure.js";
import { count, number, withInterval } from "../common/format.js";

const AT_FIRST = 8;

export function tailsPanel({ tails, n_tail_columns }) {
  if (!tails?.length) return null;
  const grid = el("div.multiples", tails.slice(0, AT_FIRST).map(tailFigure));
  const onclick = () => {
    grid.append(...tails.slice(AT_FIRST).map(tailFigure));
    grid.children[AT_FIRST].querySelector("summary").focus();
    fill(more);
  };
  const more = el(
    "div.row",
    tails.length > AT_FIRST && el("button", { onclick }, `Show all ${tails.length} tails`),
  );
  const shown = new Set(tails.map(({ column }) => column)).size;
  return panel(
    "Each column’s tail",
    "A heavy tail runs straight on these log-log axes, and the smaller its index α, the " +
      "heavier it is; the line is the fitted tail.",
    grid,
    shown < n_tail_columns &&
      el("small", `These ${shown} of ${count(n_tail_columns)} columns most often drive an extreme row.`),
    more,
  );
}

function tailFigure(tail) {
  const { column, side, shape, points, line, own_index, own_index_interval } = tail;
  const name = side === "lower" ? `${column} (low side)` : column;
  const index = `α = ${number(tail.tail_index)}`;
  const own = `alone ${withInterval(number, own_index, own_index_interval)}`;
  const caption =
    shape === "irregular" ? "Bounded, capped or discrete: no line fits" : `${index}; ${own}`;
  const x = { title: distance(tail), log: true };
  const y = { title: "Share beyond", log: true, min: Math.min(...points.survival) / 3, max: 1 };
  return el(
    "div.tight",
    el("div.row", el("h3", name), badge(shape === "heavy" ? "blue" : "grey", shape)),
    el("small", caption),
    figure({
      alt: `The tail of ${name} is ${shape}, with ${index}.`,
      x,
      y,
      series: [
        { tone: "blue", style: "circle", x: points.x, y: points.survival },
        { tone: "orange", x: line.x, y: line.survival },
      ],
      head: [x.title, y.title],
      rows: points.x.map((value, i) => [number(value), number(points.survival[i])]),
    }),
  );
}

function distance({ side, origin }) {
  if (side === "lower") return `Distance below ${number(origin)}`;
  return origin === 0 ? "Value" : `Distance above ${number(origin)}`;
}
