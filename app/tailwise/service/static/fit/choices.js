// What the user has chosen for a table's columns, and the options that say so.

import { Outcome } from "../common/outcome.js";
import { taskOf } from "../common/tasks.js";

/**
 * Choices are held by a column's name, and so outlast a change in how the file is read. A choice
 * for a name that the present reading lacks states nothing.
 */
export class Choices {
  task = "binary";
  outcome;
  // Maps, since a column may be called anything, `__proto__` included.
  #uses = new Map();
  #sides = new Map();
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    this.outcome = new Outcome(onChange);
  }

  setTask(task) {
    this.task = task;
    this.#onChange();
  }

  /** The option that names this column, or "" if the server decides. */
  use = (name) => this.#uses.get(name) ?? "";

  setUse(name, use) {
    if (["weights", "groups", "time", "limit", "exposure"].includes(use)) {
      for (const [other, its] of this.#uses) if (its === use) this.#uses.delete(other);
    }
    this.#uses.set(name, use);
    this.#onChange();
  }

  mayHaveSide = (name) => ["", "features"].includes(this.use(name));

  side = (name) => (this.mayHaveSide(name) && this.#sides.get(name)) || "";

  setSide(name, side) {
    this.#sides.set(name, side);
    this.#onChange();
  }

  /** A new version leaves an unchosen class to the server, which keeps the live version's. */
  options(columns, isNewVersion) {
    const { needsTarget, fitOptions } = taskOf(this);
    const target = this.outcome.column(columns, this.task);
    const others = columns.filter((column) => column !== target);
    const named = (use) => others.map(({ name }) => name).filter((name) => this.use(name) === use);
    const some = (names) => (names.length ? names : undefined);
    const sides = others.map(({ name }) => [name, this.side(name)]).filter(([, side]) => side);
    // The server takes `features` as the whole list, so the automatic inputs are listed too.
    const inputs = others.filter((column) => this.#isInput(column)).map(({ name }) => name);
    const positive = () =>
      isNewVersion ? this.outcome.chosenPositive(target) : this.outcome.positive(target);
    return {
      task: this.task,
      target: needsTarget ? target?.name : undefined,
      positive: target && fitOptions.includes("positive") ? positive() : undefined,
      tails: sides.length ? Object.fromEntries(sides) : undefined,
      features: some(named("features")) && inputs,
      categorical: some(named("categorical")),
      ignore: some([...named("ignore"), ...(target && !needsTarget ? [target.name] : [])]),
      weights: named("weights")[0],
      groups: named("groups")[0],
      time: named("time")[0],
      limit: named("limit")[0],
      exposure: named("exposure")[0],
    };
  }

  #isInput({ name, use }) {
    if (this.use(name)) return ["features", "categorical"].includes(this.use(name));
    return use !== "left out" || !["", "none"].includes(this.side(name));
  }
}
