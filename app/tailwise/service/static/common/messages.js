// The server's errors and notices, word for word, with a button for each control that would help.

import { el } from "./dom.js";
import { OPTIONS } from "./options.js";

// A notice lists its options. An error has only a code, so these are the options that cure each.
const CURES = new Map([
  ["invalid_encoding", ["encoding"]],
  ["no_header", ["skip_rows", "columns"]],
  ["ragged_rows", ["bad_rows", "skip_rows", "delimiter", "row_names"]],
  ["several_tables", ["skip_rows"]],
  ["missing_column", ["target", "skip_rows", "delimiter", "columns"]],
  ["wrong_width", ["columns"]],
  ["bad_cell", ["decimal", "na"]],
  ["ambiguous_number", ["decimal"]],
  ["infinite_value", ["na"]],
  ["missing_labels", ["target"]],
  ["too_many_classes", ["task", "positive"]],
  ["one_class", ["target", "positive"]],
  ["ambiguous_label", ["positive", "base_positive"]],
  ["ambiguous_missing", ["base_missing"]],
  ["unknown_label", ["na", "positive", "base_positive"]],
  ["invalid_k", ["k"]],
  ["invalid_base_model", ["base_model"]],
  ["unsupported_base_model", ["base_model"]],
]);

export const problem = (error) => el("p.notice.red", { role: "alert" }, error.message);

/** A list of notices, each text once. A notice has buttons for its options under `controls`. */
export function warnings(notices, controls) {
  const item = ([text, notice]) =>
    el("li", String(text), controls && fieldsFor(notice, controls).map(pointTo));
  const byText = new Map(notices.map((notice) => [notice.text, notice]));
  const items = [...byText].map(item);
  return items.length > 0 && el("ul.notice.orange", { "aria-label": "Warnings" }, items);
}

/** Unfold the fields under `controls` that would cure an error, and give a button for each. */
export function cures(error, controls) {
  const fields = fieldsFor(error, controls);
  fields.forEach(unfold);
  return el("div.row", fields.map(pointTo));
}

export function clearHighlights(controls) {
  for (const field of controls.querySelectorAll(".suggested")) field.classList.remove("suggested");
}

function fieldsFor({ code, options }, controls) {
  const wanted = options?.length ? options : (CURES.get(code) ?? []);
  // This one code stands for every option, so the fault is in one that the user has set.
  const isWanted = (field) =>
    code === "invalid_option" ? field.matches(".stated") : wanted.includes(field.dataset.option);
  const fields = [...controls.querySelectorAll("[data-option]")];
  return fields.filter((field) => isWanted(field) && !field.closest("[hidden]"));
}

const unfold = (field) => field.closest("details")?.setAttribute("open", "");

/** Highlight a field, and give a button that leads to its control. */
function pointTo(field) {
  field.classList.add("suggested");
  const onclick = () => {
    unfold(field);
    field.querySelector("input, select, textarea").focus();
  };
  return el("button", { type: "button", onclick }, `Set “${OPTIONS[field.dataset.option].label}”`);
}
