// How often a regressor's quantiles were exceeded.

import { badge, el, panel, table } from "../common/dom.js";
import { count, percent, withInterval } from "../common/format.js";

/** From a card's evidence, or an evaluation. */
export function coveragePanel({ overall, regions }) {
  if (!overall?.coverage) return null;
  const { quantiles, expected } = overall.coverage;
  const parts = [overall, regions.extreme];
  const share = ({ coverage }, j) => [
    withInterval(percent, coverage?.exceeded[j], coverage?.exceeded_interval[j]),
    coverage?.holds[j] === false && [" ", badge("red", "fails")],
  ];
  const hasTies = parts.some(({ coverage }) =>
    coverage?.reached.some((reached, j) => reached > coverage.exceeded[j]),
  );
  return panel(
    "Do the quantiles hold?",
    "The share of rows above each quantile, with 95% intervals. A quantile fails if that share " +
      "is clearly and far from what it should be.",
    table(
      "Coverage",
      [
        "Quantile",
        "Should exceed",
        `All ${count(overall.n)} rows`,
        `The ${count(regions.extreme.n)} largest`,
      ],
      quantiles.map((quantile, j) => [
        String(quantile),
        percent(expected[j]),
        ...parts.map((part) => share(part, j)),
      ]),
    ),
    hasTies &&
      el("small", "Some outcomes equal their quantile, so a smaller share may rightly exceed it."),
  );
}
