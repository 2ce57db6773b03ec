// Whether a version is any good, in words.

import { el } from "../common/dom.js";
import { paragraphs, warnings } from "../common/messages.js";

const TONES = { gain: "green", no_gain: "blue", loss: "red" };
const NO_EVIDENCE = { text: "This model comes with no evidence." };

/** If a test on labels follows, the verdict does not say that the version is untested. */
export function verdictPanel({ evidence, notices }, isTested) {
  const stands = ({ outcome }) => !(isTested && outcome === "untested");
  const [headline = NO_EVIDENCE, ...rest] = allFindings(evidence).filter(stands);
  const overall = evidence.without_outliers ?? evidence.overall;
  const tone = overall?.has_skill === false ? "red" : TONES[evidence.outcome];
  return el(
    `section.card.verdict.${tone ?? "grey"}`,
    { "aria-label": "Verdict" },
    el(headline.topic === "stored" ? "h2.stored" : "h2", headline.text),
    rest.length > 0 && el("div.tight", paragraphs(rest)),
    warnings([...notices, ...(evidence.risk?.notices ?? [])]),
  );
}

/** The verdict's findings, then those of the trial and the constraints on any other topic. */
function allFindings(evidence) {
  const main = findingsOf(evidence);
  // An old card's texts all have the topic "stored", whatever they are about.
  const isNew = ({ topic }) => topic === "stored" || !main.some((said) => said.topic === topic);
  const ofParts = [evidence.extrapolation, evidence.monotone].flatMap(findingsOf);
  return [...main, ...ofParts.filter(isNew)];
}

/** The server checks an uploaded card's findings only where they stand beside a verdict. */
const findingsOf = (part) => (typeof part?.verdict === "string" ? part.findings : []);
