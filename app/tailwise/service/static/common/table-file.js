// A box to drop a table in, with the options that settle how it is read.

import { post } from "./api.js";
import { el, fill } from "./dom.js";
import { foldedOptions } from "./fields.js";

const READING = [
  "decimal",
  "delimiter",
  "encoding",
  "skip_rows",
  "header_rows",
  "row_names",
  "na",
  "columns",
  "sheet",
];

/**
 * `onChange` is told whether the file is new, or else an option changed. A route that `readsLabels`
 * may leave a row out. Place `box`, then what came of the file, then `options`.
 *
 * `values()` gives the file and its options, ready to post. `columns()` gives a promise of its
 * columns, as the server finds them before any is given a use.
 */
export function tableFile(prompt, { readsLabels }, onChange) {
  let file, columns;
  const names = readsLabels ? [...READING, "bad_rows"] : READING;
  const reading = foldedOptions("How the file is read", names, () => changed(false));
  reading.node.hidden = true;

  const title = el("strong", prompt);
  const hint = el("small", "CSV, TSV, JSON, gzip, Parquet, Arrow or xlsx");
  const input = el("input", { type: "file", onchange: () => take(input.files[0]) });
  const box = el(
    "label.drop",
    {
      ondragenter: () => box.classList.add("over"),
      ondragleave: () => box.classList.remove("over"),
      ondrop: (event) => {
        event.preventDefault();
        box.classList.remove("over");
        take(event.dataTransfer.files[0]);
      },
    },
    title,
    hint,
    input,
  );

  function take(chosen) {
    if (!chosen) return;
    file = chosen;
    input.value = ""; // so that the same file, once mended, can be chosen again
    fill(title, file.name);
    fill(hint, "Drop or choose another file");
    box.classList.add("filled");
    reading.clear();
    reading.node.hidden = false;
    changed(true);
  }

  function changed(isNew) {
    columns = undefined;
    onChange(isNew);
  }

  const values = () => ({ file, ...reading.values() });

  function inspect() {
    const found = post("inspect", values()).then((report) => report.columns);
    found.catch(() => columns === found && (columns = undefined));
    return found;
  }

  return {
    box,
    options: reading.node,
    file: () => file,
    values,
    columns: async () => (columns ??= inspect()),
  };
}
