// The latest forecast of each series in a file.

import { el, facts, heading, table } from "../common/dom.js";
import { forecastFigure } from "../common/forecast-figure.js";
import { count } from "../common/format.js";
import { taskOf } from "../common/tasks.js";

const [MOST_SERIES, MOST_DRAWN] = [200, 100];

/** A reply's rows, from the earliest forecast to the latest. */
export function inTimeOrder({ forecast_time: times }) {
  const moments = times.map((time) => (typeof time === "number" ? time : Date.parse(time)));
  return [...times.keys()].sort((a, b) => moments[a] - moments[b]);
}

/** `order` is from `inTimeOrder`. The reply keeps the column of series, if the model has one. */
export function latestForecasts(reply, order, card) {
  const names = card.options.series && reply.keep[card.options.series];
  const groups = [...Map.groupBy(order, (i) => names?.[i])];
  const answers = [
    ["Forecast for", (i) => String(reply.forecast_time[i])],
    ...taskOf(card).answers(reply),
  ];
  const [[first, rows]] = groups;
  const drawn = (key) => reply[key] && rows.slice(-MOST_DRAWN).map((i) => reply[key][i]);
  const row = ([name, own]) => [String(name), ...answers.map(([, of]) => of(own.at(-1)))];
  const head = [card.options.series, ...answers.map(([title]) => title)];
  return el(
    "section.stack",
    { "aria-label": "Latest forecast" },
    heading(
      "h3",
      names ? "The latest forecast of each series" : "The latest forecast",
      names && [
        groups.length > MOST_SERIES && `These are ${MOST_SERIES} of ${count(groups.length)}. `,
        `The chart is of “${first}”.`,
      ],
    ),
    names
      ? table("Latest forecasts", head, groups.slice(0, MOST_SERIES).map(row))
      : facts(answers.map(([title, of]) => [title, of(rows.at(-1))])),
    rows.length > 1 &&
      forecastFigure({
        quantiles: reply.quantiles,
        forecast_time: drawn("forecast_time"),
        quantile_values: drawn("quantile_values"),
        probability: drawn("probability"),
      }),
  );
}
