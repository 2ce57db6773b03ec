// Return levels and periods, with the plots that show whether to trust them.

import { el, facts, folded, panel, table } from "../common/dom.js";
import { figure } from "../common/figure.js";
import {
  count,
  distinguishing,
  estimate,
  hundredths,
  number,
  precise,
  shortened,
  withInterval,
} from "../common/format.js";
import { findingsNotice, warnings } from "../common/messages.js";

const YEARS = "Return period, years";
const DOUBTS = ["poor", "short", "rising", "falling"];

export function levelsResult(found, controls) {
  const { target, periods, levels, return_levels: answers, findings } = found;
  const format = distinguishing(answers.filter((level) => level !== null));
  const level = (j) => withInterval(format, answers[j], found.return_level_intervals[j]);
  const period = (j) =>
    withInterval(number, found.return_periods[j], found.return_period_intervals[j]);
  const tone = findings.some(({ outcome }) => DOUBTS.includes(outcome)) ? "orange" : "blue";
  const tables = el(
    "div.stack",
    table(
      "Return levels",
      [YEARS, target],
      periods.map((years, j) => [precise(years), level(j)]),
    ),
    levels.length > 0 &&
      table(
        "Return periods",
        [target, YEARS],
        levels.map((value, j) => [precise(value), period(j)]),
      ),
  );
  return [
    panel(
      "Return levels",
      "Brackets and shading hold 95% intervals. The observed events should follow the curve.",
      el("div.halves", tables, levelsFigure(found, format)),
      findingsNotice(tone, findings),
      warnings(found.notices, controls),
    ),
    folded("The method’s diagnostics", null, lawPanel(found, format)),
  ];
}

function levelsFigure({ target, levels, return_periods: asked, diagnostics }, format) {
  const { curve, observed } = diagnostics;
  const known = [...asked.keys()].filter((j) => asked[j] !== null);
  const marks = { x: known.map((j) => asked[j]), y: known.map((j) => levels[j]) };
  return figure({
    alt: `The level of ${target} for each return period, beside the observed events.`,
    x: { title: YEARS, log: true, exact: number },
    y: { title: shortened(target, 30), exact: format },
    series: [
      {
        label: "Fitted",
        tone: "blue",
        x: curve.periods,
        y: curve.levels,
        interval: curve.intervals,
        band: true,
      },
      { label: "Observed", tone: "grey", style: "circle", x: observed.periods, y: observed.levels },
      known.length > 0 && {
        label: "Your levels",
        tone: "orange",
        style: "triangle",
        size: 7,
        ...marks,
      },
    ].filter(Boolean),
    head: [YEARS, target],
    rows: curve.periods.map((years, j) => [
      number(years),
      withInterval(format, curve.levels[j], curve.intervals[j]),
    ]),
  });
}

function lawPanel(found, format) {
  const { threshold, periods, diagnostics } = found;
  const fits = diagnostics.by_threshold;
  return panel(
    "The fitted law",
    fits.length > 0 &&
      "Beyond a sound threshold, the level stays steady. If it drifts, the estimate is less sure.",
    facts([
      ["Years observed", number(found.years)],
      ["Events", count(found.n_events)],
      threshold === null ? ["Location", format(found.location)] : ["Threshold", precise(threshold)],
      ["Scale", number(found.scale)],
      ["Shape ξ", estimate(hundredths, found, "shape")],
    ]),
    fits.length > 0 &&
      thresholdsFigure(fits, `${precise(Math.max(...periods))}-year level`, format),
  );
}

function thresholdsFigure(fits, title, format) {
  const [x, y, interval] = ["threshold", "return_level", "return_level_interval"].map((key) =>
    fits.map((fit) => fit[key]),
  );
  // The frame ignores the intervals, since one from a few events may be vast.
  const shown = y.filter((level) => level !== null);
  const [low, high] = [Math.min(...shown), Math.max(...shown)];
  const frame = high > low && { min: 2 * low - high, max: 2 * high - low };
  const exact = distinguishing(x);
  return figure({
    alt: `The ${title} at each threshold.`,
    x: { title: "Threshold", exact },
    y: { title, exact: format, ...frame },
    series: [{ tone: "blue", x, y, interval, band: true, dots: true }],
    head: ["Threshold", "Events", "Shape ξ", title],
    rows: fits.map((fit) => [
      exact(fit.threshold),
      count(fit.n_events),
      estimate(hundredths, fit, "shape"),
      estimate(format, fit, "return_level"),
    ]),
  });
}
