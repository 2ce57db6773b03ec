// A chart with its legend, and with its numbers as a table for those who cannot see it.

import { chartConfig } from "./chart-config.js";
import { el, table } from "./dom.js";

const CHANGES = [
  [matchMedia("(prefers-color-scheme: dark)"), "change"],
  [window, "paper"],
];

let unfolded = [];

// A canvas is drawn once, so it must be drawn again with the paper's width and colours.
for (const type of ["beforeprint", "afterprint"]) {
  addEventListener(type, () => {
    if (type === "beforeprint") unfolded = [...document.querySelectorAll(".folded:not([open])")];
    for (const part of unfolded) part.open = type === "beforeprint";
    document.documentElement.classList.toggle("paper", type === "beforeprint");
    dispatchEvent(new Event("paper"));
  });
}

/** An element that has a chart only while in the document, so that no view leaves one behind. */
class TailChart extends HTMLElement {
  #chart;

  draw = () => {
    this.#chart?.destroy();
    const isOnPaper = document.documentElement.classList.contains("paper");
    const series = this.spec.series.filter(({ onScreen }) => !(onScreen && isOnPaper));
    this.#chart = new Chart(this.firstChild, chartConfig({ ...this.spec, series }));
  };

  connectedCallback() {
    this.draw();
    for (const [source, type] of CHANGES) source.addEventListener(type, this.draw);
  }

  disconnectedCallback() {
    this.#chart.destroy();
    this.#chart = undefined;
    for (const [source, type] of CHANGES) source.removeEventListener(type, this.draw);
  }
}
customElements.define("tail-chart", TailChart);

/**
 * `alt` describes the chart, and `head` and `rows` hold its numbers. The rest of `spec` is as for
 * `chartConfig`. Series with a `label` enter the legend. `redraw(series)` changes what it shows.
 * A series that is `onScreen` shows a control's position, and is not printed.
 */
export function figure({ alt, head, rows, ...spec }) {
  const chart = el("tail-chart", el("canvas", { role: "img", "aria-label": alt }));
  chart.spec = spec;
  const keys = spec.series
    .filter(({ label }) => label)
    .map(({ label, tone, style = "line", onScreen }) =>
      el(`li.${tone}.${style}${onScreen ? ".screen" : ""}`, label),
    );
  const numbers = el("details.numbers", el("summary", "Show the numbers"));
  numbers.addEventListener("toggle", () => numbers.append(table(alt, head, rows)), { once: true });
  const redraw = (series) => Object.assign(chart, { spec: { ...spec, series } }).draw();
  const node = el("figure", keys.length > 0 && el("ul.legend", keys), chart, numbers);
  return Object.assign(node, { redraw });
}
