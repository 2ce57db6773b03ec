// Building elements. A string always becomes a text node, so no name can become markup.

const [LONG_FACT, PHONE_LETTERS] = [16, 46];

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

/**
 * Replace a node's children, unless they are the same: to move a button loses a click in progress.
 * The focus passes to a new element with the old one's id.
 */
export function fill(node, ...children) {
  const [present, wanted] = [node.childNodes, children.flat(Infinity).filter(isShown)];
  if (present.length === wanted.length && wanted.every((one, i) => one === present[i])) return node;
  const focused = node.contains(document.activeElement) && document.activeElement.id;
  node.replaceChildren(...wanted);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  return node;
}

const isShown = (value) => value !== null && value !== undefined && value !== false;

export const heading = (tag, title, says) =>
  el("div.tight", el(tag, title), says && el("p.says", says));

/** A titled card. `says` is one plain sentence on how to read it. */
export const panel = (title, says, ...children) =>
  el("section.card", { "aria-label": title }, heading("h2", title, says), children);

/** A part that is folded away, but for printing. */
export const folded = (title, says, ...children) =>
  el(
    "details.folded",
    el("summary", el("h2", title)),
    el("div.stack", says && el("p.says", says), children),
  );

export const badge = (tone, text) => el(`span.badge.${tone}`, text);

export const facts = (pairs) =>
  el(
    "dl.facts",
    pairs.map(([name, value]) =>
      el(String(value).length > LONG_FACT ? "div.long" : "div", el("dt", name), el("dd", value)),
    ),
  );

/**
 * A table whose first column names its rows. It scrolls, by keyboard too, if it must. On a phone, a
 * wide table lists each row's cells under its name, unless the table `isMatrix`.
 */
export function table(label, head, rows, { isMatrix = false } = {}) {
  const line = ([name, ...cells]) =>
    el(
      "tr",
      el("th", { scope: "row" }, name),
      cells.map((cell, j) => el("td", { "data-label": head[j + 1] }, cell)),
    );
  const lines = rows.map(line);
  const isWide = lines.some((one) => one.textContent.length + 4 * head.length > PHONE_LETTERS);
  return el(
    isWide && !isMatrix ? "div.scroll.listed" : "div.scroll",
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
      el("tbody", lines),
    ),
  );
}

/** A strip, filled to `share` of its length. */
export function track(tone, share) {
  const node = el(`span.track.${tone}`);
  node.style.setProperty("--share", `${100 * share}%`);
  return node;
}

export const bar = (tone, label, share, text) =>
  el("div.bar", el("span", label), track(tone, share), el("span", text));
