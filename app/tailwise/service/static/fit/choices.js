// What the user has chosen for a table's columns, and the options that say so.

const SIDES = ["upper", "lower", "both", "none"];

export class Choices {
  target;
  positive;
  /** A Map, since a column may be called anything, `__proto__` included. */
  uses = new Map();
  #isFresh = true;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** On first sight of the columns, take a two-valued last one as the target. True if it did. */
  settle(columns) {
    const guessed = this.#isFresh && columns.at(-1).n_distinct === 2;
    this.#isFresh = false;
    if (guessed) this.#aimAt(columns.at(-1));
    return guessed;
  }

  setTarget(column) {
    this.#aimAt(column);
    this.#onChange();
  }

  setPositive(label) {
    this.positive = label;
    this.#onChange();
  }

  /** `use` is a side, "categorical", "ignore", "weights", "groups", or "" to leave it open. */
  setUse(name, use) {
    if (use === "weights" || use === "groups") this.uses.delete(this.#named(use)[0]);
    this.uses.set(name, use);
    this.#onChange();
  }

  options() {
    const sides = [...this.uses].filter(([, use]) => SIDES.includes(use));
    const some = (names) => (names.length ? names : undefined);
    return {
      target: this.target,
      positive: this.positive,
      tails: sides.length ? Object.fromEntries(sides) : undefined,
      categorical: some(this.#named("categorical")),
      ignore: some(this.#named("ignore")),
      weights: this.#named("weights")[0],
      groups: this.#named("groups")[0],
    };
  }

  #aimAt({ name, values, n_distinct }) {
    this.target = name;
    this.positive = n_distinct === 2 ? values.reduce((a, b) => (a > b ? a : b)) : undefined;
    this.uses.delete(name);
  }

  #named(wanted) {
    return [...this.uses].filter(([, use]) => use === wanted).map(([name]) => name);
  }
}
