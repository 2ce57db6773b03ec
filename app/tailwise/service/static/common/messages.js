// The server's errors and notices, word for word, with a button for each control that would help.

import { el } from "./dom.js";
import { OPTIONS, USES } from "./options.js";

// A notice lists its options. An error has only a code, so these are the options that cure each.
const CURES = new Map([
  ["invalid_encoding", ["encoding"]],
  ["no_header", ["skip_rows", "columns"]],
  ["ragged_rows", ["bad_rows", "skip_rows", "delimiter", "row_names"]],
  ["several_tables", ["skip_rows"]],
  ["missing_column", ["target", "skip_rows", "delimiter", "columns"]],
  ["wrong_width", ["columns"]],
  ["bad_cell", ["decimal", "na", "categorical"]],
  ["ambiguous_number", ["decimal"]],
  ["infinite_value", ["na"]],
  ["missing_labels", ["target"]],
  ["too_many_classes", ["task", "positive"]],
  ["one_class", ["target", "positive"]],
  ["ambiguous_label", ["positive", "base_positive"]],
  ["ambiguous_missing", ["base_missing"]],
  ["unknown_label", ["na", "positive", "base_positive"]],
  ["no_features", ["horizon"]],
  ["missing_time", ["time", "ordered", "per_year"]],
  ["repeated_time", ["series", "time"]],
  ["too_few_events", ["threshold", "separation"]],
  ["no_fit", ["threshold", "maxima"]],
  ["invalid_k", ["k"]],
  ["invalid_base_model", ["base_model"]],
  ["unsupported_base_model", ["base_model"]],
]);
const MOST_COLUMNS = 3;

export const problem = (error) => el("p.notice.red", { role: "alert" }, error.message);

export const paragraphs = (findings) => findings.map(({ text }) => el("p", text));

export const findingsNotice = (tone, findings) =>
  el(`div.notice.tight.${tone}`, paragraphs(findings));

/**
 * A list of notices, each text once. A notice has buttons for its options under `controls`, which
 * is an element or several. If only the Fit view has such a control, the notice says so.
 */
export function warnings(notices, controls = []) {
  function item(notice) {
    const buttons = fieldsFor(notice, controls).map((field) => pointTo(field, notice, controls));
    return el("li", String(notice.text), buttons.length ? buttons : toFitView(notice));
  }
  const items = [...new Map(notices.map((notice) => [notice.text, notice])).values()].map(item);
  return items.length > 0 && el("ul.notice.orange", { "aria-label": "Warnings" }, items);
}

/** Unfold the fields under `controls` that would cure an error, and give a button for each. */
export function cures(error, controls) {
  const fields = fieldsFor(error, controls);
  fields.forEach(unfold);
  return el(
    "div.row",
    fields.map((field) => pointTo(field, error, controls)),
  );
}

export function clearHighlights(controls) {
  for (const field of within(controls, ".suggested")) field.classList.remove("suggested");
}

const within = (controls, selector) =>
  [controls].flat().flatMap((part) => [...part.querySelectorAll(selector)]);

/**
 * A field's `data-option` lists the options that it sets. A field with a `data-column` sets them
 * for that column alone.
 */
export function fieldsFor({ code, options, columns = [] }, controls) {
  const wanted = options?.length ? options : (CURES.get(code) ?? []);
  function isWanted(field) {
    const { option, column } = field.dataset;
    if (column !== undefined && !columns.slice(0, MOST_COLUMNS).includes(column)) return false;
    // This one code stands for every option, so the fault is in one that the user has set.
    if (code === "invalid_option") return field.matches(".stated");
    return option.split(" ").some((name) => wanted.includes(name));
  }
  return within(controls, "[data-option]").filter(
    (one) => isWanted(one) && !one.closest("[hidden]"),
  );
}

const unfold = (field) => field.closest("details")?.setAttribute("open", "");

const controlOf = (field) => field.querySelector("input, select, textarea");

const labelOf = (field) => field.querySelector("label")?.textContent ?? controlOf(field).ariaLabel;

/** Highlight a field, and give a button that leads to it, even once it has been drawn again. */
function pointTo(field, message, controls) {
  field.classList.add("suggested");
  const isSame = ({ dataset }) => JSON.stringify(dataset) === JSON.stringify(field.dataset);
  const onclick = () => {
    const present = fieldsFor(message, controls).find(isSame) ?? field;
    unfold(present);
    controlOf(present).focus();
  };
  return el("button", { type: "button", onclick }, `Set “${labelOf(field)}”`);
}

function toFitView({ options }) {
  const hasControl = (option) => option in OPTIONS || USES.some(([use]) => use === option);
  const isElsewhere = !document.querySelector("nav [data-view=fit][aria-current]");
  return (
    isElsewhere &&
    options?.some(hasControl) &&
    el("a.screen", { href: "#/fit" }, "Change this in a new fit")
  );
}
