// What the page says differently of each task's models.

import { count, number, percent, score } from "./format.js";

const BRIER = { key: "brier", name: "Brier score", format: score };

const TASKS = {
  binary: {
    loss: BRIER,
    output: "probability",
    terms: "The Brier score is the mean squared error of a probability.",
    target: ({ positive }) => ["Class of interest", String(positive)],
    answers: ({ prediction, probability, positive }) => [
      ["Prediction", (i) => String(prediction[i])],
      [`Probability of ${positive}`, (i) => percent(probability[i])],
    ],
  },
  regression: {
    loss: { key: "pinball", name: "Pinball loss", format: number },
    output: "quantile_values",
    terms: "The pinball loss is the mean error of a quantile, in the target’s units.",
    target: ({ evidence }) => ["Target’s tail index", number(evidence.target_tail?.tail_index)],
    answers: ({ quantiles, quantile_values: values }) =>
      quantiles.map((quantile, j) => [
        quantile === 0.5 ? "Median" : `${quantile} quantile`,
        (i) => amount(values[i][j]),
      ]),
  },
  multiclass: {
    loss: BRIER,
    output: "probabilities",
    terms: "The Brier score adds up the squared errors of a row’s probabilities.",
    target: ({ classes }) => ["Classes", count(classes.length)],
    answers: ({ prediction, probabilities }) => [
      ["Prediction", (i) => String(prediction[i])],
      ["Its probability", (i) => percent(Math.max(...probabilities[i]))],
    ],
  },
  anomaly: {
    output: "p_value",
    terms: "A p-value is the share of normal rows that are as strange.",
    target: (card) => ["False alarm rate", percent(card.false_alarm_rate)],
    answers: ({ prediction, score: scores, p_value: pValues }) => [
      ["Prediction", (i) => (prediction[i] ? "Anomaly" : "Normal")],
      ["Score", (i) => number(scores[i])],
      ["p-value", (i) => number(pValues[i])],
    ],
  },
};

const amount = (value) => {
  const size = Math.abs(value);
  return size >= 100 && size < 1e15 ? count(Math.round(value)) : number(value);
};

/** `answers` gives a title for each thing that a prediction says, and its text for row i. */
export const taskOf = (card) => TASKS[card.task ?? "binary"];

export const lossAxis = ({ name }) => ({ title: `${name} (lower is better)`, min: 0 });
