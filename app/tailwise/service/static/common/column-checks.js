// A tick box for each of a table's columns.

import { el, fill } from "./dom.js";

/** A box follows `isUsual(column)` until the user changes it, which holds for later files too. */
export function columnChecks(legend, isUsual, onChange) {
  const chosen = new Map();
  const isTicked = (column) => chosen.get(column.name) ?? isUsual(column);
  const boxes = el("div.row.checks");
  const node = el("fieldset", { hidden: true }, el("legend", legend), boxes);
  let shown;

  function box(column) {
    const onchange = ({ target }) => {
      chosen.set(column.name, target.checked);
      onChange();
    };
    const input = el("input", { type: "checkbox", checked: isTicked(column), onchange });
    return el("label.check", input, column.name);
  }

  return {
    node,
    /** Offer these columns, and give the names of those that are ticked. */
    ticked(columns) {
      const state = JSON.stringify(columns.map((column) => [column.name, isUsual(column)]));
      if (state !== shown) fill(boxes, columns.map(box));
      shown = state;
      node.hidden = !columns.length;
      return columns.filter(isTicked).map(({ name }) => name);
    },
  };
}
