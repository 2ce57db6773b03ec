// Parts of a view that show what the server answers: once, or for as long as they are on show.

import { el, fill } from "./dom.js";
import { clearHighlights, cures, problem } from "./messages.js";

const PAUSE_MS = 5000;

/** Have every polled part look again now. */
export const refreshAll = () => dispatchEvent(new Event("refresh"));
addEventListener("focus", refreshAll);

/**
 * Gives `show(work, waiting)`, which fills `node` with what `work(signal)` gives, or else with the
 * error and a button for each of the `controls` that would cure it. A later call drops an earlier
 * one, and a call with no work empties the node.
 */
export function outlet(node, controls = node) {
  let controller;
  return async (work = async () => null, waiting) => {
    controller?.abort();
    const { signal } = (controller = new AbortController());
    if (waiting) fill(node, el("p.says", { role: "status" }, waiting));
    node.ariaBusy = "true";
    clearHighlights(controls);
    const content = await work(signal).catch(
      (error) => !signal.aborted && [problem(error), cures(error, controls)],
    );
    if (!signal.aborted) fill(node, content).ariaBusy = null;
  };
}

class PolledPart extends HTMLElement {
  #timer;
  #turn = 0;
  #shown;

  refresh = async () => {
    const { load, pause } = this.spec;
    const turn = this.#stop();
    const { data, error } = await load().then(
      (data) => ({ data }),
      (error) => ({ error }),
    );
    if (turn !== this.#turn) return;
    this.show(data, error);
    // The server may come back, but to repeat a refused request would only ask for a key again.
    if (error?.status < 500) removeEventListener("refresh", this.refresh);
    else if (this.isConnected) this.#timer = setTimeout(this.refresh, pause());
  };

  show(data, error) {
    const state = error?.message ?? JSON.stringify(data);
    if (state !== this.#shown) fill(this, error ? this.spec.failed(error) : this.spec.render(data));
    this.#shown = state;
  }

  connectedCallback() {
    addEventListener("refresh", this.refresh);
    this.refresh();
  }

  disconnectedCallback() {
    removeEventListener("refresh", this.refresh);
    this.#stop();
    this.spec.onLeave?.();
  }

  #stop() {
    clearTimeout(this.#timer);
    return ++this.#turn;
  }
}
customElements.define("polled-part", PolledPart);

/**
 * An element that shows `render(await load())`, and loads again and again while in the document.
 * The element has `refresh()`. `pause()` gives the milliseconds until the next look, and `known` is
 * any data to start from.
 */
export function polled({ known, ...spec }) {
  const node = el("polled-part.stack");
  node.spec = { pause: () => PAUSE_MS, failed: problem, ...spec };
  if (known) node.show(known);
  return node;
}
