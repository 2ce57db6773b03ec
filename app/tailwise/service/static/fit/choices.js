// What the user has chosen for a table's columns, and the options that say so.

import { Outcome } from "../common/outcome.js";
import { taskOf } from "../common/tasks.js";

// The uses that only one column can have.
const ROLES = ["weights", "groups", "time", "limit", "exposure"];

/**
 * Choices are held by a column's name, and so outlast a change in how the file is read. A choice
 * for a name that the present reading lacks states nothing.
 */
export class Choices {
  task = "binary";
  outcome;
  /** The codes for missing of each column, as they were when the user last called one real. */
  codes = new Map();
  /** The columns whose codes are real values. */
  realCodes = new Set();
  // Maps, since a column may be called anything, `__proto__` included.
  #uses = new Map();
  #sides = new Map();
  #rolesDoneWithout = new Set();
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    this.outcome = new Outcome(onChange);
  }

  setTask(task) {
    this.task = task;
    if (!taskOf(this).fitOptions.includes("limit"))
      ["limit", "exposure"].forEach(this.#clear, this);
    this.#onChange();
  }

  /** The option that names this column, or "" if the server decides. */
  use = (name) => this.#uses.get(name) ?? "";

  setUse(name, use) {
    if (ROLES.includes(use)) this.#clear(use);
    this.#uses.set(name, use);
    this.#onChange();
  }

  /** Give a role to the named column, or with "" to none, or with undefined to the server. */
  setRole(role, name) {
    this.#clear(role);
    if (name) this.#uses.set(name, role);
    if (name === "") this.#rolesDoneWithout.add(role);
    this.#onChange();
  }

  /** `codes` has those of every column. */
  setCodes(codes, name, areMissing) {
    this.realCodes[areMissing ? "delete" : "add"](name);
    this.codes = this.realCodes.size ? codes : new Map();
    this.#onChange();
  }

  mayHaveSide = (name) => ["", "features"].includes(this.use(name));

  side = (name) => (this.mayHaveSide(name) && this.#sides.get(name)) || "";

  setSide(name, side) {
    this.#sides.set(name, side);
    this.#onChange();
  }

  /** `na` is what the user typed as also meaning missing. */
  options(columns, na) {
    const { needsTarget, fitOptions } = taskOf(this);
    const target = this.outcome.column(columns, this.task);
    const others = columns.filter((column) => column !== target);
    const named = (use) => others.map(({ name }) => name).filter((name) => this.use(name) === use);
    const some = (names) => (names.length ? names : undefined);
    const sides = others.map(({ name }) => [name, this.side(name)]).filter(([, side]) => side);
    // The server takes `features` as the whole list, so the automatic inputs are listed too.
    const inputs = others.filter((column) => this.#isInput(column)).map(({ name }) => name);
    const roles = ROLES.map((role) => [
      role,
      this.#rolesDoneWithout.has(role) ? "" : named(role)[0],
    ]);
    return {
      task: this.task,
      target: needsTarget ? target?.name : undefined,
      positive:
        target && fitOptions.includes("positive") ? this.outcome.positive(target) : undefined,
      tails: sides.length ? Object.fromEntries(sides) : undefined,
      features: some(named("features")) && inputs,
      categorical: some(named("categorical")),
      ignore: some([...named("ignore"), ...(target && !needsTarget ? [target.name] : [])]),
      na: this.#markers(columns, na),
      ...Object.fromEntries(roles),
    };
  }

  #clear(role) {
    this.#rolesDoneWithout.delete(role);
    for (const [name, use] of this.#uses) if (use === role) this.#uses.delete(name);
  }

  #isInput({ name, use }) {
    if (this.use(name)) return ["features", "categorical"].includes(this.use(name));
    return use !== "left out" || !["", "none"].includes(this.side(name));
  }

  /**
   * The server looks for no codes in a column whose own list is empty or has a number. So a list
   * names any codes that still stand, and that of a column with real codes must be one of those two.
   */
  #markers(columns, na) {
    const names = columns.map(({ name }) => name).filter(Boolean);
    if (!names.some((name) => this.realCodes.has(name))) return na;
    const lists = new Map(
      Array.isArray(na) ? names.map((name) => [name, na]) : Object.entries(na ?? {}),
    );
    for (const name of names) {
      const typed = [lists.get(name) ?? []].flat();
      const hasNumber = typed.some((marker) => Number.isFinite(Number(marker)));
      if (this.realCodes.has(name)) lists.set(name, hasNumber ? typed : []);
      else if (hasNumber) lists.set(name, [...typed, ...(this.codes.get(name) ?? [])]);
    }
    return Object.fromEntries(lists);
  }
}
