// How often a regressor's quantiles were exceeded.

import { panel, table } from "../common/dom.js";
import { percent, withInterval } from "../common/format.js";

export const coveragePanel = (evidence) =>
  evidence.overall?.coverage &&
  panel(
    "Do the quantiles hold?",
    "The share of held-out rows above each quantile, with 95% intervals.",
    coverageTable(evidence),
  );

/** From a card's evidence, or an evaluation. */
export function coverageTable({ overall, regions }) {
  const { quantiles, expected } = overall.coverage;
  const share = ({ coverage }, j) =>
    withInterval(percent, coverage?.exceeded[j], coverage?.exceeded_interval[j]);
  return table(
    "Coverage",
    ["Quantile", "Should exceed", "All rows", "Extreme rows"],
    quantiles.map((quantile, j) => [
      String(quantile),
      percent(expected[j]),
      share(overall, j),
      share(regions.extreme, j),
    ]),
  );
}
