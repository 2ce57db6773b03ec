// Which column holds the outcome, and which of its classes is of interest.

import { el, fill } from "./dom.js";
import { optionField, select } from "./fields.js";
import { taskOf } from "./tasks.js";

const ANSWERS = /^((0|-1|false)\/(1|true)|no\/yes|n\/y|f\/t|negative\/positive)$/i;

/** A label may be read as text and then as a number, once a code is known to mean missing. */
const isSameLabel = (a, b) =>
  String(a).toLowerCase() === String(b).toLowerCase() ||
  ((typeof a === "number" || typeof b === "number") && Number(a) === Number(b));

/** The user's own choices. What is not chosen is guessed afresh from each reading of the file. */
export class Outcome {
  /** The summary of any live version that a fit would follow. */
  live;
  #target;
  #positive;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** The chosen column, or else the last one if it suits the task. */
  column(columns, task) {
    if (this.#target === null && !taskOf({ task }).needsTarget) return undefined;
    const guess = taskOf({ task }).suits(columns.at(-1)) ? columns.at(-1) : undefined;
    return columns.find(({ name }) => name === this.#target) ?? guess;
  }

  /**
   * The class that is both shown and fitted: the chosen one, or else the live version's, or else 1,
   * true or yes, or else the rarer of two, or else the later.
   */
  positive({ name, values, counts, n_distinct }) {
    const chosen = this.#positive?.of === name ? this.#positive.label : undefined;
    if (n_distinct > values.length) return chosen;
    const among = (label = null) =>
      values.find((value) => value === label) ??
      values.find((value) => label !== null && isSameLabel(value, label));
    if (n_distinct !== 2) return among(chosen);
    const kept = (this.live?.target ?? name) === name ? this.live?.positive : null;
    const yes = values.find((_, i) => ANSWERS.test(`${values[1 - i]}/${values[i]}`));
    const known = among(chosen) ?? among(kept) ?? yes;
    if (known !== undefined) return known;
    const isFirst = counts[0] === counts[1] ? values[0] > values[1] : counts[0] < counts[1];
    return values[isFirst ? 0 : 1];
  }

  /** Throws if the task needs a column of outcomes, and has none. */
  require(columns, task) {
    if (taskOf({ task }).needsTarget && !this.column(columns, task))
      throw Object.assign(new Error("Choose the column of outcomes."), { options: ["target"] });
  }

  fields(columns, task) {
    const { needsTarget, fitOptions } = taskOf({ task });
    const column = this.column(columns, task);
    const names = [...(needsTarget ? [] : [null]), ...columns.map(({ name }) => name)];
    const target = picker("target", names, column?.name ?? null, (name) => {
      this.#target = name;
      this.#onChange();
    });
    return [
      optionField("target", target, !needsTarget && "If there is one."),
      column &&
        !needsTarget &&
        el(
          "p.notice.orange",
          `The fit leaves out ${column.name}, and is then tested against it. If it is an input, ` +
            "choose None.",
        ),
      column &&
        fitOptions.includes("positive") &&
        optionField(
          "positive",
          this.#positiveControl(column),
          "The one to detect, such as a flood.",
        ),
    ];
  }

  /** The server lists only a few of a column's values, so a class among many must be typed. */
  #positiveControl(column) {
    const { name, values, n_distinct } = column;
    const onPick = (label) => {
      this.#positive = { of: name, label };
      this.#onChange();
    };
    if (n_distinct <= values.length)
      return picker("positive", values, this.positive(column), onPick);
    return el("input", {
      id: "positive",
      value: this.positive(column),
      placeholder: `Such as ${values[0]}`,
      onchange: (event) => onPick(event.target.value || undefined),
    });
  }
}

function picker(id, values, chosen, onPick) {
  const choices = values.map((value, i) => [i, String(value ?? "None")]);
  const onchange = () => onPick(values[control.value]);
  const control = select(choices, values.indexOf(chosen), { id, onchange });
  if (!values.includes(chosen)) {
    fill(control, el("option", { disabled: true }, "Choose…"), [...control.options]);
    control.selectedIndex = 0;
  }
  return control;
}
