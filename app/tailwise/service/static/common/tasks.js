// What the page asks and says differently of each task's models.

import {
  chance,
  counted,
  layerText,
  number,
  percent,
  precise,
  quantileName,
  score,
} from "./format.js";

const BRIER = { key: "brier", name: "Brier score", format: score };
const MOST_CLASSES = 32;

const CUTOFFS = ["cutoff", "miss_cost", "false_alarm_rate"];
const AGGREGATES = { max: "the largest", sum: "the sum of" };

const isTwoValued = (column) => column.n_distinct === 2;

/**
 * `suits(column)` says whether a column could be the outcome, and `subject` what a model says of
 * it. `decisions` are the options of an evaluation, which a prediction has too, beside its `extras`.
 * Of a reply, `answers` gives a title for each thing that it says, and its text for row i; `rule`
 * what turned scores into predictions; `counted` the predictions to count, with a title; and
 * `explained` what reasons add up to.
 */
const TASKS = {
  binary: {
    needsTarget: true,
    suits: isTwoValued,
    subject: (target, positive) => `whether ${target} is “${positive}”`,
    fitOptions: ["positive", "horizon", "method", ...CUTOFFS, "base_model"],
    decisions: (card) => [["cutoff", { blank: percent(card.cutoff) }]],
    loss: BRIER,
    output: "probability",
    answers: ({ prediction, probability, positive }) => [
      ["Prediction", (i) => String(prediction[i])],
      [`Probability of ${positive}`, (i) => chance(probability[i])],
    ],
    rule: ({ cutoff }) => [["Cutoff", percent(Number(cutoff))]],
    counted: ({ positive }) => [[`Predicted ${positive}`, positive]],
    explained: ({ positive }) => ({ name: `probability of ${positive}`, format: percent }),
  },
  regression: {
    needsTarget: true,
    suits: (column) => column.type === "number" && column.n_distinct > 2,
    subject: (target) => `the value of ${target}`,
    fitOptions: ["horizon", "method", "limit", "layers", "base_model"],
    decisions: () => ["quantiles", "layers"],
    extras: ["levels", "shortfalls"],
    loss: { key: "pinball", name: "Pinball loss", format: number },
    output: "quantile_values",
    answers(reply) {
      const each = (asked, titleOf, values, format) =>
        (asked ?? []).map((one, j) => [titleOf(one), (i) => format(values[i][j])]);
      return [
        ...each(reply.levels, (x) => `Probability above ${precise(x)}`, reply.exceedance, chance),
        ["Expected value", (i) => number(reply.mean[i])],
        ...each(reply.layers, (x) => `Cost of ${layerText(x)}`, reply.layer_costs, number),
        ...each(reply.quantiles, quantileName, reply.quantile_values, number),
        ...each(reply.shortfalls, (x) => `${x} shortfall`, reply.shortfall_values, number),
      ];
    },
    rule: () => [],
    counted: () => [],
    explained: () => ({ name: "median", format: number }),
  },
  multiclass: {
    needsTarget: true,
    suits: ({ n_distinct }) => n_distinct >= 2 && n_distinct <= MOST_CLASSES,
    subject: (target) => `the class of ${target}`,
    fitOptions: ["method"],
    decisions: () => [],
    loss: BRIER,
    output: "probabilities",
    answers: ({ prediction, probabilities }) => [
      ["Prediction", (i) => String(prediction[i])],
      ["Its probability", (i) => percent(Math.max(...probabilities[i]))],
    ],
    rule: () => [],
    counted: ({ classes }) => classes.map((label) => [`Predicted ${label}`, label]),
    explained: ({ prediction }) => ({ name: `probability of ${prediction[0]}`, format: percent }),
  },
  anomaly: {
    needsTarget: false,
    suits: isTwoValued,
    subject: () => "whether a row is unusual",
    fitOptions: ["false_alarm_rate"],
    decisions: (card) => [["false_alarm_rate", { blank: percent(card.false_alarm_rate) }]],
    output: "p_value",
    answers: ({ prediction, score: scores, p_value: pValues }) => [
      ["Prediction", (i) => (prediction[i] ? "Anomaly" : "Normal")],
      ["Score", (i) => number(scores[i])],
      ["p-value", (i) => number(pValues[i])],
    ],
    rule: ({ false_alarm_rate: rate }) => [["Flagged below p-value", number(Number(rate))]],
    counted: () => [["Anomalies", true]],
    explained: () => ({ name: "score", format: number }),
  },
};

export const taskOf = (card) => TASKS[card.task ?? "binary"];

/** What a version does, as the predicate of a sentence: from its card, its summary or its fit. */
export function purposeOf({ task, positive, step, ...rest }) {
  const { target, horizon, aggregate } = rest.options ?? rest;
  const subject = taskOf({ task }).subject(target ? `“${target}”` : "the outcome", positive);
  if (!horizon) return `predicts ${subject}`;
  const steps = counted(horizon, "step") + (step ? ` of ${step}` : "");
  if (!AGGREGATES[aggregate] || horizon === 1) return `forecasts ${subject}, ${steps} ahead`;
  if (task === "binary") return `forecasts ${subject} in any of the next ${steps}`;
  return `forecasts ${AGGREGATES[aggregate]} “${target}” over the next ${steps}`;
}

export const lossAxis = ({ name }) => ({ title: `${name} (lower is better)`, min: 0 });
