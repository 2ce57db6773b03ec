// Labelled controls, and groups of them that stand for a route's options.

import { el, fill } from "./dom.js";
import { choiceText, OPTIONS } from "./options.js";
import { keepMark, requireNumber, usualMark } from "./typed-numbers.js";

let made = 0;

/** `option` is the name that the server's messages use for the control, and is shown beside it. */
export function field(label, control, { hint, option } = {}) {
  control.id ||= `field-${++made}`;
  const hintId = `${control.id}-hint`;
  const name = option && option !== "mark" && el("code", option);
  if (hint) control.setAttribute("aria-describedby", hintId);
  return el(
    "div.field",
    { "data-option": option },
    el("div.caption", el("label", { for: control.id }, label), name),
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
export function controlFor({ choices, blank, kind, value }) {
  if (choices) return select(blank ? [["", blank], ...choices] : choices, value);
  if (kind === "lines") return el("textarea", { rows: 2 });
  return el("input", { type: kind, placeholder: blank, value });
}

/** Columns as the choices of a control. A column with no name cannot be named in an option. */
export const columnChoices = (columns) =>
  columns.filter(({ name }) => name).map(({ name }) => [name, name]);

const isSet = (control) =>
  control.type === "select-one" ? control.selectedIndex > 0 : control.value.trim() !== "";

/**
 * The controls of some options, each given by name or as [name, changes to its entry in OPTIONS].
 * An untouched control states nothing, which leaves the default to the server. A group that takes
 * numbers should have the option "mark", or else it reads them with the mark last chosen.
 */
export function optionGroup(options, onChange = () => {}) {
  const entries = options.map((given) => {
    const [option, changes] = [given].flat();
    const value = option === "mark" ? usualMark() : undefined;
    const spec = { parse: (text) => text, value, ...OPTIONS[option], ...changes };
    const control = controlFor(spec);
    return { ...spec, option, control, node: field(spec.label, control, { ...spec, option }) };
  });
  const entryOf = (option) => entries.find((entry) => entry.option === option);
  const own = entries.filter(({ option }) => option !== "mark");
  const stated = () => own.filter(({ node, control }) => !node.hidden && isSet(control));
  const mark = () => entryOf("mark")?.control.value ?? usualMark();
  entryOf("mark")?.control.addEventListener("input", () => keepMark(mark()));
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
    for (const entry of own) entry.node.classList.toggle("stated", isSet(entry.control));
  });

  function settle() {
    isEdited = false;
    onChange();
  }

  function valueOf({ option, label, control, parse }, typingMark, fileMark) {
    const options = [option];
    const read = (text) => {
      options.push("mark");
      return requireNumber(text, typingMark, fileMark);
    };
    try {
      return control.files?.[0] ?? parse(control.value, read);
    } catch (error) {
      throw Object.assign(new Error(`${label}: ${error.message}`), { options });
    }
  }

  const changed = () => node.dispatchEvent(new Event("input", { bubbles: true }));
  return {
    node,
    mark,
    /** `fileMark` is any decimal mark that is stated for the file that the options go with. */
    values: (fileMark, typingMark = mark()) =>
      Object.fromEntries(stated().map((one) => [one.option, valueOf(one, typingMark, fileMark)])),
    isSet: (option) => isSet(entryOf(option).control),
    summary: () =>
      stated().map(
        ({ option, label, control }) =>
          `${label}: ${control.files?.[0].name ?? choiceText(option, control.value)}`,
      ),
    clear() {
      for (const { control } of own) control.value = control.options?.[0].value ?? "";
      changed();
    },
    /** Hide all but the named options. A hidden option states nothing. */
    offer(names) {
      for (const entry of own) entry.node.hidden = !names.includes(entry.option);
      changed();
    },
    /** Replace an option's choices. If the chosen one has gone, that counts as a change. */
    setChoices(option, choices) {
      const entry = entryOf(option);
      if (JSON.stringify(choices) === JSON.stringify(entry.choices)) return;
      const { value } = entry.control;
      entry.choices = choices;
      fill(entry.control, [...controlFor(entry).options]);
      entry.control.value = choices.some(([offered]) => String(offered) === value) ? value : "";
      if (entry.control.value !== value) settle();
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
