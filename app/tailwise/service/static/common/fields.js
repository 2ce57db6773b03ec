// Labelled controls, and groups of them that stand for a route's options.

import { el } from "./dom.js";

let made = 0;

/** `option` is the name that the server's errors use for this control. */
export function field(label, control, { hint, option } = {}) {
  control.id ||= `field-${++made}`;
  const hintId = `${control.id}-hint`;
  if (hint) control.setAttribute("aria-describedby", hintId);
  return el(
    "div.field",
    { "data-option": option },
    el("label", { for: control.id }, label, option && [" ", el("code", option)]),
    control,
    hint && el("small", { id: hintId }, hint),
  );
}

/** `choices` are [value, text] pairs. */
export const select = (choices, chosen, attributes = {}) =>
  el(
    "select",
    attributes,
    choices.map(([value, text]) => el("option", { value, selected: value === chosen }, text)),
  );

export const lines = (text) => text.split("\n").filter((line) => line.trim());

/**
 * Options folded away under `title`. Each spec is {label, hint, control(), parse(text)}, under
 * its option's name. A blank control states nothing, which leaves the default to the server.
 */
export function optionGroup(title, specs, onChange = () => {}) {
  const entries = Object.entries(specs).map(([option, spec]) => {
    const control = spec.control();
    control.addEventListener("change", () => onChange(option));
    return { parse: String, ...spec, option, control };
  });
  const fields = entries.map((entry) => field(entry.label, entry.control, entry));
  return {
    node: el("details", el("summary", title), el("div.fields", fields)),
    values: () =>
      Object.fromEntries(
        entries
          .filter(({ control }) => control.value !== "")
          .map(({ option, control, parse }) => [option, parse(control.value)]),
      ),
    clear: () => entries.forEach(({ control }) => (control.value = "")),
  };
}

/** Unfold and mark the controls under `root` that these sentences name. Gives a way to each. */
export function suggest(root, ...sentences) {
  const buttons = [];
  for (const node of root.querySelectorAll("[data-option]")) {
    const { option } = node.dataset;
    const named = sentences.some((text) => new RegExp(`\`${option}\`|\\b${option}=`).test(text));
    node.classList.toggle("suggested", named);
    if (!named) continue;
    node.closest("details")?.setAttribute("open", "");
    const onclick = () => node.firstChild.control.focus();
    buttons.push(el("button", { onclick }, "Set ", el("code", option)));
  }
  return el("div.row", buttons);
}

/** A form that calls `onSubmit` and stays on the page. */
export function form(onSubmit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return el("form.stack", { onsubmit }, children);
}
