// The share of extreme rows among those being scored, from the server's metrics.

import { request } from "../common/api.js";
import { bar, el, facts, panel } from "../common/dom.js";
import { count, percent, sum } from "../common/format.js";
import { polled } from "../common/outlet.js";

const FEW_ROWS = 10;

export function livePanel(model) {
  const load = async () => {
    const metrics = await (await request("metrics")).text();
    return metrics.split("\n").filter((line) => line.includes(`model="${model}"`));
  };
  return panel(
    "Extreme rows today",
    "If far more of the rows being scored are extreme than training led you to expect, the " +
      "world has moved and it is time to refit.",
    polled({ load, render: shares }),
  );
}

function shares(own) {
  const total = (name) =>
    sum(
      own
        .filter((line) => line.startsWith(`tailwise_${name}{`))
        .map((line) => Number(line.split(" ").at(-1))),
    );
  const rows = total("rows_total");
  if (!rows) return el("p.notice.grey", "This model has scored no rows since the server started.");

  const [live, expected] = [total("extreme_share"), total("expected_extreme_share")];
  const longest = Math.min(1, 1.25 * Math.max(live, expected)) || 1;
  return [
    bar("orange", "Extreme now", live / longest, percent(live)),
    bar("grey", "Expected", expected / longest, percent(expected)),
    facts([
      ["Rows scored", count(rows)],
      ["Beyond training range", count(total("rows_beyond_training_total"))],
      ["With missing values", count(total("incomplete_rows_total"))],
    ]),
    el(
      "small",
      "Over all versions since the server started, with every request from Try it.",
      rows * expected < FEW_ROWS && " So few rows say little as yet.",
    ),
  ];
}
