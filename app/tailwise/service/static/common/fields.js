// Labelled controls, and groups of them that stand for a route's options.

import { el, fill } from "./dom.js";
import { choiceText, OPTIONS } from "./options.js";

let made = 0;

/** `option` is the name that the server's messages use for the control, and is shown beside it. */
export function field(label, control, { hint, option } = {}) {
  control.id ||= `field-${++made}`;
  const hintId = `${control.id}-hint`;
  if (hint) control.setAttribute("aria-describedby", hintId);
  return el(
    "div.field",
    { "data-option": option },
    el("div.caption", el("label", { for: control.id }, label), option && el("code", option)),
    control,
    hint && el("small", { id: hintId }, hint),
  );
}

export const optionField = (option, control, hint) =>
  field(OPTIONS[option].label, control, { hint, option });

/** `choices` are [value, text] pairs. */
export const select = (choices, chosen, attributes = {}) =>
  el(
    "select",
    attributes,
    choices.map(([value, text]) => el("option", { value, selected: value === chosen }, text)),
  );

/** Numbers are typed as text: a browser would drop "0,05" from a number box without a word. */
export function controlFor({ choices, blank, kind }) {
  if (choices) return select(blank ? [["", blank], ...choices] : choices);
  if (kind === "file") return el("input", { type: "file" });
  return kind === "lines" ? el("textarea", { rows: 2 }) : el("input", { placeholder: blank });
}

const isSet = (control) =>
  control.type === "select-one" ? control.selectedIndex > 0 : control.value.trim() !== "";

/**
 * The controls of some options, each given by name or as [name, changes to its entry in OPTIONS].
 * An untouched control states nothing, which leaves the default to the server.
 */
export function optionGroup(options, onChange = () => {}) {
  const entries = options.map((given) => {
    const [option, changes] = [given].flat();
    const spec = { parse: (text) => text, ...OPTIONS[option], ...changes };
    const control = controlFor(spec);
    return { ...spec, option, control, node: optionField(option, control, spec.hint) };
  });
  const stated = () => entries.filter(({ node, control }) => !node.hidden && isSet(control));
  const node = el(
    "div.fields",
    entries.map((entry) => entry.node),
  );
  // An edit that is undone brings no "change", though its "input" may have withdrawn a result.
  let isEdited = false;
  node.addEventListener("input", ({ target }) => (isEdited = target !== node));
  node.addEventListener("focusout", () => isEdited && settle());
  node.addEventListener("change", settle);
  node.addEventListener("input", () => {
    for (const entry of entries) entry.node.classList.toggle("stated", isSet(entry.control));
  });

  function settle() {
    isEdited = false;
    onChange();
  }

  const changed = () => node.dispatchEvent(new Event("input", { bubbles: true }));
  return {
    node,
    values: () =>
      Object.fromEntries(
        stated().map(({ option, control, parse }) => [
          option,
          control.files?.[0] ?? parse(control.value),
        ]),
      ),
    summary: () =>
      stated().map(
        ({ option, label, control }) =>
          `${label}: ${control.files?.[0].name ?? choiceText(option, control.value)}`,
      ),
    clear() {
      for (const { control } of entries) control.value = control.options?.[0].value ?? "";
      changed();
    },
    /** Hide all but the named options. A hidden option states nothing. */
    offer(names) {
      for (const entry of entries) entry.node.hidden = !names.includes(entry.option);
      changed();
    },
  };
}

/** An `optionGroup`, folded away under a title that says which options are set. */
export function foldedOptions(title, options, onChange = () => {}) {
  const group = optionGroup(options, onChange);
  const stated = el("span.says");
  const oninput = () =>
    fill(
      stated,
      group.summary().map((text) => ` · ${text}`),
    );
  const onclick = () => {
    group.clear();
    onChange();
  };
  const reset = el("button.link", { type: "button", onclick }, "Reset these options");
  const node = el("details.options", { oninput }, el("summary", title, stated), group.node, reset);
  return { ...group, node };
}

/** A form that calls `onSubmit` and stays on the page. */
export function form(onSubmit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return el("form.stack", { onsubmit }, children);
}
