// What the model said of a file's rows.

import { badge, el, facts, table } from "../common/dom.js";
import { count, number, percent } from "../common/format.js";
import { warnings } from "../common/messages.js";
import { taskOf } from "../common/tasks.js";

const MOST_ROWS = 50;

/** `settings` is the card under the call's own options. */
export function manyScores(reply, settings) {
  const { prediction, region, radius, driver, contributions } = reply;
  const task = taskOf(settings);
  const columns = [
    ["Row", (i) => count(i + 1)],
    ...Object.entries(reply.keep ?? {}).map(([name, values]) => [
      name,
      (i) => String(values[i] ?? ""),
    ]),
    ...(reply.forecast_time ? [["Forecast for", (i) => String(reply.forecast_time[i])]] : []),
    ...task.answers(reply),
    ...(contributions ? [["Main reason", (i) => mainReason(contributions[i], reply)]] : []),
    ["Region", (i) => badge(region[i] === "extreme" ? "orange" : "grey", region[i])],
    ["Radius", (i) => number(radius[i])],
    ["Rarest column", (i) => driver[i]],
  ];
  const largest = [...radius.keys()].sort((a, b) => radius[b] - radius[a]).slice(0, MOST_ROWS);
  const tally = (values, wanted) => {
    const n = values.filter((value) => value === wanted).length;
    return `${count(n)} (${percent(n / values.length)})`;
  };
  return [
    facts([
      ["Rows", count(radius.length)],
      ...task.counted(reply).map(([title, label]) => [title, tally(prediction, label)]),
      ...task.rule(settings),
      ["Extreme", tally(region, "extreme")],
      ["Beyond training range", tally(reply.beyond_training, true)],
    ]),
    warnings([...reply.notices, ...aboutIds(reply.keep ?? {})]),
    el(
      "p.says",
      radius.length > MOST_ROWS
        ? `The ${MOST_ROWS} largest rows; the download has every row, in order.`
        : "The largest rows come first; the download has them in order.",
    ),
    table(
      "Scores",
      columns.map(([title]) => title),
      largest.map((i) => columns.map(([, of]) => of(i))),
    ),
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
