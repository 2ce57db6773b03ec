// What the model said of a file's rows.

import { badge, el, facts, table } from "../common/dom.js";
import { count, layerText, number, percent, sum } from "../common/format.js";
import { warnings } from "../common/messages.js";
import { taskOf } from "../common/tasks.js";
import { inTimeOrder, latestForecasts } from "./forecasts.js";

const MOST_ROWS = 50;

/** `settings` is the card under the call's own options. */
export function manyScores(reply, settings, controls) {
  const { prediction, region, radius, driver, contributions, forecast_time: times } = reply;
  const task = taskOf(settings);
  const carried = (settings.keep ?? []).map((name) => [
    name,
    (i) => el("span.clipped.ink", String(reply.keep[name][i] ?? "")),
  ]);
  // The first carried column tells the rows apart. The others follow the scores.
  const columns = [
    ["Row", (i) => count(i + 1)],
    ...carried.slice(0, 1),
    ...(times ? [["Forecast for", (i) => el("span.nowrap", String(times[i]))]] : []),
    ...task.answers(reply),
    ...(contributions ? [["Main reason", (i) => mainReason(contributions[i], reply)]] : []),
    ["Region", (i) => badge(region[i] === "extreme" ? "orange" : "grey", region[i])],
    ["Radius", (i) => number(radius[i])],
    ["Rarest column", (i) => driver[i]],
    ...carried.slice(1),
  ];
  const byTime = times && inTimeOrder(reply);
  const [first, order] = times
    ? ["latest", byTime.toReversed()]
    : ["largest", [...radius.keys()].sort((a, b) => radius[b] - radius[a])];
  const tally = (values, wanted) => {
    const n = values.filter((value) => value === wanted).length;
    return `${count(n)} (${percent(n / values.length)})`;
  };
  return [
    times && latestForecasts(reply, byTime, settings),
    facts([
      ["Rows", count(radius.length)],
      ...(times ? [] : totals(reply)),
      ...task.counted(reply).map(([title, label]) => [title, tally(prediction, label)]),
      ...task.rule(settings),
      ["Extreme", tally(region, "extreme")],
      ["Beyond training range", tally(reply.beyond_training, true)],
    ]),
    warnings([...reply.notices, ...aboutIds(reply.keep ?? {})], controls),
    el(
      "p.says",
      radius.length > MOST_ROWS
        ? `The ${MOST_ROWS} ${first} rows; the download has every row, in order.`
        : `The ${first} rows come first; the download has them in order.`,
    ),
    table(
      "Scores",
      columns.map(([title]) => title),
      order.slice(0, MOST_ROWS).map((i) => columns.map(([, of]) => of(i))),
    ),
  ];
}

/** The expected cost of all the rows together. It is unknown if any row has no mean. */
function totals({ mean, layers = [], layer_costs: costs }) {
  if (!mean) return [];
  return [
    ["Expected total", number(mean.includes(null) ? null : sum(mean))],
    ...layers.map((layer, j) => [
      `Total of ${layerText(layer)}`,
      number(sum(costs.map((row) => row[j]))),
    ]),
  ];
}

const aboutIds = (kept) =>
  Object.entries(kept)
    .filter(([, values]) => values.some((value) => /^(0\d+|\d{16,})$/.test(value)))
    .map(([name]) => ({
      text: `A spreadsheet would change the digits of ${JSON.stringify(name)}; import it as text.`,
    }));

function mainReason(changes, { contribution_columns: names }) {
  const sizes = changes.map(Math.abs);
  const j = sizes.indexOf(Math.max(...sizes));
  return sizes[j] > 0 && `${names[j]} (${changes[j] > 0 ? "raises" : "lowers"} it)`;
}
