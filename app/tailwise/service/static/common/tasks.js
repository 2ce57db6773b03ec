// What the page asks and says differently of each task's models.

import { number, percent, precise, score } from "./format.js";

const BRIER = { key: "brier", name: "Brier score", format: score };
const MOST_CLASSES = 32;

const isTwoValued = (column) => column.n_distinct === 2;

/**
 * `suits(column)` says whether a column could be the outcome. Of a reply, `answers` gives a title
 * for each thing that it says, and its text for row i; `rule` what turned scores into predictions;
 * `counted` the predictions to count, with a title; and `explained` what reasons add up to.
 */
const TASKS = {
  binary: {
    needsTarget: true,
    suits: isTwoValued,
    fitOptions: ["positive", "method", "cutoff", "miss_cost", "false_alarm_rate", "base_model"],
    scoreOptions: (card) => [["cutoff", { blank: number(card.cutoff) }]],
    loss: BRIER,
    output: "probability",
    answers: ({ prediction, probability, positive }) => [
      ["Prediction", (i) => String(prediction[i])],
      [`Probability of ${positive}`, (i) => percent(probability[i])],
    ],
    rule: ({ cutoff }) => [["Cutoff", percent(Number(cutoff))]],
    counted: ({ positive }) => [[`Predicted ${positive}`, positive]],
    explained: ({ positive }) => ({ name: `probability of ${positive}`, format: percent }),
  },
  regression: {
    needsTarget: true,
    suits: (column) => column.type === "number" && column.n_distinct > 2,
    fitOptions: ["method", "limit"],
    scoreOptions: () => ["quantiles", "levels"],
    loss: { key: "pinball", name: "Pinball loss", format: number },
    output: "quantile_values",
    answers: ({ quantiles, quantile_values: values, levels = [], exceedance }) => [
      ...quantiles.map((quantile, j) => [
        quantile === 0.5 ? "Median" : `${quantile} quantile`,
        (i) => number(values[i][j]),
      ]),
      ...levels.map((level, j) => [
        `Probability above ${precise(level)}`,
        (i) => percent(exceedance[i][j]),
      ]),
    ],
    rule: () => [],
    counted: () => [],
    explained: () => ({ name: "median", format: number }),
  },
  multiclass: {
    needsTarget: true,
    suits: ({ n_distinct }) => n_distinct >= 2 && n_distinct <= MOST_CLASSES,
    fitOptions: ["method"],
    scoreOptions: () => [],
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
    fitOptions: ["false_alarm_rate"],
    scoreOptions: (card) => [["false_alarm_rate", { blank: number(card.false_alarm_rate) }]],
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

export const lossAxis = ({ name }) => ({ title: `${name} (lower is better)`, min: 0 });
