// Parts of a view that show what the server answers: once, or for as long as they are on show.

import { el, fill } from "./dom.js";
import { clearHighlights, cures, problem } from "./messages.js";

export const PAUSE_MS = 5000;

/** Have every polled part look again now. */
export const refreshAll = () => dispatchEvent(new Event("refresh"));
addEventListener("focus", refreshAll);

export const tryAgain = (onclick) => el("div.row.screen", el("button", { onclick }, "Try again"));

/**
 * Gives `show(work, waiting)`, which fills `node` with what `work(signal)` gives, or else with the
 * error and a button for each of the `controls` that would cure it. A later call drops an earlier
 * one, and a call with no work empties the node. `controls` may be a function that gives them.
 */
export function outlet(node, controls = node) {
  let controller;
  return async function show(work = async () => null, waiting = undefined) {
    controller?.abort();
    const { signal } = (controller = new AbortController());
    if (waiting) fill(node, el("p.says", { role: "status" }, waiting));
    node.ariaBusy = "true";
    const present = controls instanceof Function ? controls() : controls;
    clearHighlights(present);
    const failed = (error) => [
      problem(error),
      error.isOutage || error.needsKey
        ? tryAgain(() => show(work, waiting))
        : cures(error, present),
    ];
    const content = await work(signal).catch((error) => !signal.aborted && failed(error));
    if (!signal.aborted) fill(node, content).ariaBusy = null;
  };
}

class PolledPart extends HTMLElement {
  #timer;
  #turn = 0;
  #shown;
  #awaitsKey = false;
  #isDone = false;

  refresh = async () => {
    const { load, pause, once } = this.spec;
    const turn = this.#stop();
    const { data, error } = await load().then(
      (data) => ({ data }),
      (error) => ({ error }),
    );
    if (turn !== this.#turn) return;
    this.show(data, error);
    // To repeat a request that lacks a key would only ask for the key again.
    this.#awaitsKey = Boolean(error?.needsKey);
    this.#isDone = once && !error?.isOutage;
    if (!this.isConnected || !this.#isPolling()) return;
    this.#timer = setTimeout(this.refresh, error?.isOutage ? PAUSE_MS : pause());
  };

  #isPolling = () => !this.#awaitsKey && !this.#isDone;

  #listeners = Object.entries({
    refresh: () => this.#isPolling() && this.refresh(),
    authorise: () => this.#awaitsKey && this.refresh(),
  });

  show(data, error) {
    const state = error?.message ?? JSON.stringify(data);
    if (state !== this.#shown) fill(this, error ? this.spec.failed(error) : this.spec.render(data));
    this.#shown = state;
  }

  connectedCallback() {
    for (const [type, listener] of this.#listeners) addEventListener(type, listener);
    this.refresh();
  }

  disconnectedCallback() {
    for (const [type, listener] of this.#listeners) removeEventListener(type, listener);
    this.#stop();
    this.spec.onLeave?.();
  }

  #stop() {
    clearTimeout(this.#timer);
    return ++this.#turn;
  }
}
customElements.define("polled-part", PolledPart);

const failed = (error) => [
  problem(error),
  error.needsKey && tryAgain(() => dispatchEvent(new Event("authorise"))),
];

/**
 * An element that shows `render(await load())`, and loads again and again while in the document;
 * with `once`, only until the server has answered. The element has `refresh()`. `pause()` gives
 * the milliseconds until the next look, and `known` is any data to start from.
 */
export function polled({ known, ...spec }) {
  const node = el("polled-part.stack");
  node.spec = { pause: () => PAUSE_MS, failed, ...spec };
  if (known) node.show(known);
  return node;
}
