// What a detector knows without labels.

import { panel, table } from "../common/dom.js";
import { count, number, percent } from "../common/format.js";

const SIDES = { upper: "high", lower: "low" };

export const thresholdsPanel = ({ thresholds }) =>
  thresholds &&
  panel(
    "Which scores are flagged?",
    "A row is flagged when its score is above the one that so few normal rows pass.",
    table(
      "Thresholds",
      ["False alarm rate", "Score"],
      thresholds.false_alarm_rate.map((rate, i) => [percent(rate), number(thresholds.score[i])]),
    ),
  );

export const groupsPanel = ({ column_groups: groups }) =>
  groups?.length > 0 &&
  panel(
    "Which columns are extreme together?",
    "These are the usual kinds of extreme row in the training table.",
    table(
      "Kinds of extreme row",
      ["Columns", "Rows", "Share"],
      groups.map(({ columns, sides, n, share }) => [
        columns.map((column, j) => `${SIDES[sides[j]]} ${column}`).join(", "),
        count(n),
        percent(share),
      ]),
    ),
  );
