// A chart with its legend, and with its numbers as a table for those who cannot see it.

import { chartConfig } from "./chart-config.js";
import { el, table } from "./dom.js";

const scheme = matchMedia("(prefers-color-scheme: dark)");

/** Draws while it is in the document, so that a view that has gone leaves no chart behind. */
class TailChart extends HTMLElement {
  #chart;

  #draw = () => {
    this.#chart?.destroy();
    this.#chart = new Chart(this.firstChild, chartConfig(this.spec));
  };

  connectedCallback() {
    this.#draw();
    scheme.addEventListener("change", this.#draw);
  }

  disconnectedCallback() {
    this.#chart.destroy();
    this.#chart = undefined;
    scheme.removeEventListener("change", this.#draw);
  }
}
customElements.define("tail-chart", TailChart);

/**
 * `alt` describes the chart, and `head` and `rows` hold its numbers. The rest of `spec` is as for
 * `chartConfig`. Series with a `label` enter the legend.
 */
export function figure({ alt, head, rows, ...spec }) {
  const chart = el("tail-chart", el("canvas", { role: "img", "aria-label": alt }));
  chart.spec = spec;
  const keys = spec.series
    .filter(({ label }) => label)
    .map(({ label, tone, style = "line" }) => el(`li.${tone}.${style}`, label));
  const numbers = el("details", el("summary", "Show the numbers"));
  numbers.addEventListener("toggle", () => numbers.append(table(alt, head, rows)), { once: true });
  return el("figure", keys.length > 0 && el("ul.legend", keys), chart, numbers);
}
