// Each column's tail on log-log axes, with its fitted line.

import { badge, el, fill, panel } from "../common/dom.js";
import { figure } from "../common/figure.js";
import { count, distinguishing, hundredths, number, withInterval } from "../common/format.js";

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
    tails.length > AT_FIRST && [
      el("small.print", `These are the first ${AT_FIRST} of ${tails.length} tails.`),
      el("button.screen", { onclick }, `Show all ${tails.length} tails`),
    ],
  );
  const shown = new Set(tails.map(({ column }) => column)).size;
  return panel(
    "Each column’s tail",
    "On these log-log axes a heavy tail ends straight and a light one keeps bending down; the " +
      "line is the fit, and a smaller index α means a heavier tail.",
    grid,
    shown < n_tail_columns &&
      el(
        "small",
        `These ${shown} of ${count(n_tail_columns)} columns most often drive an extreme row.`,
      ),
    more,
  );
}

function tailFigure(tail) {
  const { column, side, shape } = tail;
  const name = side === "lower" ? `${column} (low side)` : column;
  const { x, points, fit } = ownValues(tail);
  x.exact = distinguishing(points.x);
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
      rows: points.x.map((value, i) => [x.exact(value), number(points.y[i])]),
    }),
  );
}

/**
 * The fit is straight in the distance from its own origin, where even a light tail looks heavy, so
 * draw the tail in the column's values. A tail that runs toward zero cannot have a log axis.
 */
function ownValues({ side, origin, points, line }) {
  const sign = side === "lower" ? -1 : 1;
  const log = sign * origin + line.x[0] > 0;
  const placed = (distances, shares) => {
    const x = distances.map((distance) => (origin + sign * distance) * (log ? sign : 1));
    const isShown = (_, i) => !log || x[i] > 0;
    return { x: x.filter(isShown), y: shares.filter(isShown) };
  };
  const along = ([from, to]) =>
    Array.from({ length: STEPS + 1 }, (_, i) => from * (to / from) ** (i / STEPS));
  const title = !log ? "Value (linear scale)" : sign < 0 ? "Distance below 0" : "Value";
  return {
    x: { title, log, reverse: !log && sign < 0 },
    points: placed(points.x, points.survival),
    fit: placed(along(line.x), along(line.survival)),
  };
}

function caption({ shape, tail_index, own_index, own_index_interval }) {
  if (shape === "irregular") return "Bounded, capped or discrete";
  if (shape === "light") return "No clear sign of a power law";
  if (shape === "unclear") return "Unclear: too few rows to tell whether it is heavy";
  const own = withInterval(hundredths, own_index, own_index_interval);
  return `α = ${hundredths(tail_index)}; unpooled ${own}`;
}
