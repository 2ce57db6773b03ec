// Each column's tail on log-log axes, with its fitted line.

import { badge, el, fill, panel } from "../common/dom.js";
import { figure } from "../common/figure.js";
import { count, number, withInterval } from "../common/format.js";

const AT_FIRST = 8;
const STEPS = 24;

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
    "On these log-log axes a heavy tail ends straight and a light one keeps bending down; the " +
      "line is the fit, and a smaller index α means a heavier tail.",
    grid,
    shown < n_tail_columns &&
      el("small", `These ${shown} of ${count(n_tail_columns)} columns most often drive an extreme row.`),
    more,
  );
}

function tailFigure(tail) {
  const { column, side, shape } = tail;
  const name = side === "lower" ? `${column} (low side)` : column;
  const { origin, points, fit } = fromZero(tail);
  const x = { title: distance(side, origin), log: true };
  const y = { title: "Share of rows beyond", log: true, min: Math.min(...points.y) / 2, max: 1 };
  return el(
    "div.tight",
    el("div.row", el("h3", name), badge(shape === "heavy" ? "blue" : "grey", shape)),
    el("small", caption(tail)),
    figure({
      alt: `The tail of ${name} is ${shape}. ${caption(tail)}.`,
      x,
      y,
      series: [
        { tone: "blue", style: "circle", ...points },
        { tone: "orange", ...fit },
      ],
      head: [x.title, y.title],
      rows: points.x.map((value, i) => [number(value), number(points.y[i])]),
    }),
  );
}

/**
 * The fit is straight in the distance from its own origin, where even a light tail looks heavy.
 * So measure from zero, in the column's own values, unless the tail starts on the other side.
 */
function fromZero({ side, origin, points, line }) {
  const offset = side === "lower" ? -origin : origin;
  const isPastZero = line.x[0] + offset > 0;
  const moved = (x, y) => {
    const shifted = x.map((value) => value + (isPastZero ? offset : 0));
    return { x: shifted.filter((value) => value > 0), y: y.filter((_, i) => shifted[i] > 0) };
  };
  const along = ([from, to]) =>
    Array.from({ length: STEPS + 1 }, (_, i) => from ** (1 - i / STEPS) * to ** (i / STEPS));
  return {
    origin: isPastZero ? 0 : origin,
    points: moved(points.x, points.survival),
    fit: moved(along(line.x), along(line.survival)),
  };
}

function caption({ shape, tail_index, own_index, own_index_interval }) {
  if (shape === "irregular") return "Bounded, capped or discrete";
  if (shape === "light") return "No clear sign of a power law";
  return `α = ${number(tail_index)}; unpooled ${withInterval(number, own_index, own_index_interval)}`;
}

function distance(side, origin) {
  if (side === "lower") return `Distance below ${number(origin)}`;
  return origin === 0 ? "Value" : `Distance above ${number(origin)}`;
}
