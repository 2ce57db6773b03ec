// Building elements. A string always becomes a text node, so no name can become markup.

/** el("p.says.wide", {attribute: value, onevent: handler}?, ...children) */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (isShown(value)) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

/** Replace a node's children. The focus passes to a new element with the old one's id. */
export function fill(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement.id;
  node.replaceChildren(...children.flat(Infinity).filter(isShown));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  return node;
}

const isShown = (value) => value !== null && value !== undefined && value !== false;

export const heading = (tag, title, says) =>
  el("div.tight", el(tag, title), says && el("p.says", says));

/** A titled card. `says` is one plain sentence on how to read it. */
export const panel = (title, says, ...children) =>
  el("section.card", { "aria-label": title }, heading("h2", title, says), children);

export const badge = (tone, text) => el(`span.badge.${tone}`, text);

export const problem = (error) => el("p.notice.red", { role: "alert" }, error.message);

export const busy = (text) => el("p.says", { role: "status" }, text);

export const warnings = (texts) =>
  texts.length > 0 &&
  el(
    "ul.notice.orange",
    { "aria-label": "Warnings" },
    texts.map((text) => el("li", text)),
  );

export const facts = (pairs) =>
  el(
    "dl.facts",
    pairs.map(([name, value]) => el("div", el("dt", name), el("dd", value))),
  );

/** A table whose first column names its rows. It scrolls, by keyboard too, if it must. */
export function table(label, head, rows) {
  const line = ([name, ...cells]) =>
    el(
      "tr",
      el("th", { scope: "row" }, name),
      cells.map((cell) => el("td", cell)),
    );
  return el(
    "div.scroll",
    { tabindex: 0, role: "group", "aria-label": label },
    el(
      "table",
      el(
        "thead",
        el(
          "tr",
          head.map((name) => el("th", { scope: "col" }, name)),
        ),
      ),
      el("tbody", rows.map(line)),
    ),
  );
}

/** A labelled bar, filled to `share` of its length. */
export function bar(tone, label, share, text) {
  const track = el(`span.track.${tone}`);
  track.style.setProperty("--share", `${100 * share}%`);
  return el("div.bar", el("span", label), track, el("span", text));
}

/**
 * Fill `node` with what `work` gives, or with its error and what `cures` gives for that sentence.
 * A later call drops an earlier one.
 */
export function outlet(node, cures = () => null) {
  let controller;
  return async (work, waiting) => {
    controller?.abort();
    const { signal } = (controller = new AbortController());
    if (waiting) fill(node, busy(waiting));
    node.ariaBusy = "true";
    const content = await work(signal).catch(
      (error) => !signal.aborted && [problem(error), cures(error.message)],
    );
    if (!signal.aborted) fill(node, content).ariaBusy = null;
  };
}
