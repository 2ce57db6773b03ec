// Whether a version is any good, in words.

import { el } from "../common/dom.js";
import { reworded, warnings } from "../common/messages.js";

const TONES = { gain: "green", no_gain: "blue", loss: "red" };
const NO_EVIDENCE = "This model comes with no evidence.";

export function verdictPanel(card) {
  const { outcome, verdict, risk, extrapolation, monotone } = card.evidence;
  const overall = card.evidence.without_outliers ?? card.evidence.overall;
  const [headline, ...rest] = reworded(verdict ?? NO_EVIDENCE).split(/(?<=\.) /);
  const trial = /\bin a trial\b/.test(verdict) ? null : extrapolation;
  const tone = overall?.has_skill === false ? "red" : TONES[outcome];
  return el(
    `section.card.verdict.${tone ?? "grey"}`,
    { "aria-label": "Verdict" },
    el("h2", headline),
    rest.length > 0 && el("p", rest.join(" ")),
    [trial, monotone].map((part) => part && el("p", reworded(part.verdict))),
    warnings([...new Set([...card.warnings, ...(risk?.warnings ?? [])])]),
  );
}
