// What another cutoff would miss, and how many false alarms it would raise.

import { el, facts, fill, panel } from "../common/dom.js";
import { field } from "../common/fields.js";
import { figure } from "../common/figure.js";
import { count, distinguishing, percent } from "../common/format.js";
import { aboutWeights } from "./overall.js";

const HEAD = ["Cutoff", "Misses", "False alarms", "Precision", "Recall"];

export function cutoffPanel({ overall }) {
  if (!overall?.cutoffs) return null;
  const { cutoff, misses, false_alarms: alarms, precision, recall } = overall.cutoffs;
  const format = distinguishing(cutoff);
  const rows = cutoff.map((value, i) => [
    format(value),
    count(misses[i]),
    count(alarms[i]),
    percent(precision[i]),
    percent(recall[i]),
  ]);
  const pairs = (i) => HEAD.map((title, j) => [title, rows[i][j]]);
  const tip = (i) => pairs(i).map((pair) => pair.join(": "));
  const mark = (i, look) => ({ ...look, x: [alarms[i]], y: [misses[i]], tip: () => tip(i) });
  const own = cutoff.indexOf(overall.cutoff);
  const series = (chosen) => [
    { tone: "blue", x: alarms, y: misses, tip },
    mark(own, {
      label: `Cutoff ${rows[own][0]}`,
      tone: "ink",
      style: "triangle",
      size: 7,
    }),
    mark(chosen, {
      label: "The cutoff below",
      tone: "orange",
      style: "circle",
      size: 9,
      onScreen: true,
    }),
  ];
  const chart = figure({
    alt: `Misses against false alarms. ${tip(own).join(". ")}.`,
    x: { title: "False alarms", min: 0 },
    y: { title: "Misses", min: 0 },
    series: series(own),
    head: HEAD,
    rows,
  });
  const readout = el("div", facts(pairs(own)));
  const slider = el("input", { type: "range", max: cutoff.length - 1, value: own, oninput: move });
  slider.ariaValueText = rows[own][0];

  function move() {
    slider.ariaValueText = rows[slider.value][0];
    fill(readout, facts(pairs(slider.value)));
    chart.redraw(series(slider.value));
  }

  const hint = "This changes no model. To use a cutoff, give it to a fit, or set it under Try it.";
  return panel(
    "Where to cut?",
    `A lower cutoff misses fewer of the ${count(overall.n_positive)} rows of interest, and raises ` +
      `more false alarms among the other ${count(overall.n - overall.n_positive)}.`,
    chart,
    el("div.screen", field("Try another cutoff", slider, { hint })),
    readout,
    aboutWeights(overall),
  );
}
