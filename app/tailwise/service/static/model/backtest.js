// How the forecasts of a series fared.

import { el, facts, panel, table } from "../common/dom.js";
import { forecastFigure } from "../common/forecast-figure.js";
import { count, estimate, number, percent } from "../common/format.js";

const HEAD = ["Outcomes", "Observed", "Expected", "p, of the count", "p, of runs"];

function aboutChart(recent) {
  if (!recent) return "Their chart shows training rows, so it needs a full key.";
  return `The chart has the latest forecasts${recent.series === null ? "" : ` of “${recent.series}”`}.`;
}

/** From a card's evidence, or an evaluation. */
export function backtestPanel({ backtest }) {
  if (!backtest) return null;
  const { n, exceptions, recent } = backtest;
  const row = (one) => [
    `${one.side === "above" ? "Above" : "Below"} the ${one.quantile} quantile`,
    count(one.observed),
    number(one.expected),
    number(one.kupiec_p_value),
    number(one.christoffersen_p_value),
  ];
  return panel(
    "How did its forecasts fare?",
    `A backtest of ${count(n)} forecasts, each made from its own past. Skill is the share of the ` +
      "loss that the model saves, with a 95% interval. " +
      (backtest.n_series > 1 ? "Every loss is a multiple of its series’ typical size. " : "") +
      aboutChart(recent),
    facts([
      ["Skill over a constant", estimate(percent, backtest, "skill")],
      ["Skill over the last value", estimate(percent, backtest, "skill_over_last_value")],
    ]),
    recent && forecastFigure(recent),
    exceptions.length > 0 && [
      table("Exceptions", HEAD, exceptions.map(row)),
      el(
        "small",
        "A small p-value says that the count is off (Kupiec’s test), or that the exceptions come " +
          "in runs (Christoffersen’s).",
      ),
    ],
  );
}
