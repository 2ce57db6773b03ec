// A series' forecasts over time, beside any outcomes.

import { figure } from "./figure.js";
import { number, percent, quantileName, wholePercent } from "./format.js";

const TONES = ["blue", "teal", "orange", "purple", "red", "green"];

/** The fields are those of a backtest's `recent`, in time order. `outcome` may be absent. */
export function forecastFigure(recent) {
  const { forecast_time: times, outcome, quantiles, quantile_values: values, probability } = recent;
  const x = [...times.keys()];
  const forecasts = probability
    ? [{ label: "Probability", y: probability, format: percent }]
    : quantiles.map((q, j) => ({ label: quantileName(q), y: values.map((row) => row[j]) }));
  const series = [
    ...forecasts.map((one, j) => ({ ...one, x, tone: TONES[j % TONES.length] })),
    outcome && {
      label: "Outcome",
      tone: "ink",
      style: "circle",
      size: 2,
      onTop: true,
      x,
      y: outcome,
    },
  ].filter(Boolean);
  const ofChances = { title: "Probability", min: 0, max: 1, format: wholePercent, exact: percent };
  return figure({
    alt: `The forecasts for ${times[0]} to ${times.at(-1)}${outcome ? ", and the outcomes" : ""}.`,
    x: timeAxis(times),
    y: probability ? ofChances : { title: "Value", exact: number },
    series,
    head: ["Forecast for", ...series.map(({ label }) => label)],
    rows: x.map((i) => [String(times[i]), ...series.map(({ y, format = number }) => format(y[i]))]),
  });
}

/** An axis with a step for each forecast, so that a weekend leaves no gap. */
function timeAxis(times) {
  const ticks = [...new Set([1, 3, 5].map((sixth) => Math.floor((sixth * times.length) / 6)))];
  const exact = (i) => String(times[i]);
  const format = (i) => exact(i).replace(/T(\d\d:\d\d).*/, " $1");
  return { title: "Forecast for", min: 0, max: times.length - 1, ticks, exact, format };
}
