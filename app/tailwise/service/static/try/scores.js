// What the model said of one row or of many.

import { send } from "../common/api.js";
import { badge, bar, el, facts, outlet, table } from "../common/dom.js";
import { count, number, percent } from "../common/format.js";
import { taskOf } from "../common/tasks.js";

const MOST_ROWS = 50;
const MOST_SHARES = 6;

const regionBadge = (region) => badge(region === "extreme" ? "orange" : "grey", region);

export function oneScore(reply, card) {
  const { region, radius, driver, angle, angle_columns } = reply;
  const [{ threshold }, answers] = [card, taskOf(card).answers(reply)];
  const total = angle[0].reduce((sum, part) => sum + part, 0);
  const shares = angle_columns
    .map((column, j) => ({ column, share: angle[0][j] / total }))
    .sort((a, b) => b.share - a.share)
    .slice(0, MOST_SHARES);
  const [side, answerer] = region[0] === "extreme" ? ["above", "tail"] : ["not above", "plain"];
  return [
    facts([
      ...answers.map(([title, of]) => [title, of(0)]),
      ["Region", region[0]],
      ["Rarest column", driver[0] ?? "none"],
    ]),
    el(
      "p.says",
      `The row’s radius, ${number(radius[0])}, is ${side} ${number(threshold)}, so the ` +
        `${answerer} model answered.`,
      reply.beyond_training[0] && " It lies beyond the range of the training rows.",
      shares.length > 0 && " Each column’s part in it:",
    ),
    el(
      "div.tight",
      shares.map(({ column, share }) => bar("blue", column, share, percent(share))),
    ),
  ];
}

export function manyScores(reply, card) {
  const { prediction, region, radius, driver, positive } = reply;
  const answers = taskOf(card).answers(reply);
  const kept = Object.entries(reply.keep ?? {});
  const largest = [...radius.keys()].sort((a, b) => radius[b] - radius[a]).slice(0, MOST_ROWS);
  const tally = (values, wanted) => {
    const n = values.filter((value) => value === wanted).length;
    return `${count(n)} (${percent(n / values.length)})`;
  };
  const row = (i) => [
    count(i + 1),
    ...kept.map(([, values]) => String(values[i] ?? "")),
    ...answers.map(([, of]) => of(i)),
    regionBadge(region[i]),
    number(radius[i]),
    driver[i],
  ];
  const scores = [...answers.map(([title]) => title), "Region", "Radius", "Rarest column"];
  return [
    facts([
      ["Rows", count(radius.length)],
      ...(card.classes ? [[`Predicted ${positive}`, tally(prediction, positive)]] : []),
      ["Extreme", tally(region, "extreme")],
      ["Beyond training range", tally(reply.beyond_training, true)],
    ]),
    el(
      "p.says",
      radius.length > MOST_ROWS
        ? `The ${MOST_ROWS} largest rows; the download has every row, in order.`
        : "The largest rows come first; the download has them in order.",
    ),
    table("Scores", ["Row", ...kept.map(([name]) => name), ...scores], largest.map(row)),
  ];
}

/** The server writes the CSV, so that no label can become a formula in a spreadsheet. */
export function download(call) {
  const status = el("div.stack");
  const run = outlet(status);

  async function save() {
    const response = await send("predict", { ...call, format: "csv" });
    const href = URL.createObjectURL(await response.blob());
    el("a", { href, download: `${call.model}-scores.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  const onclick = () => run(save, "Writing the file…");
  return [el("div.row", el("button", { onclick }, "Download the scores")), status];
}
