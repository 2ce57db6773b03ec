// A box to drop a table in, with the options that settle how it is read.

import { el, fill } from "./dom.js";
import { lines, optionGroup, select } from "./fields.js";

const GUESS = ["", "Tell from the file"];
const ENCODINGS = [
  ["", "UTF-8"],
  ["cp1252", "Western Windows (cp1252)"],
  ["cp1250", "Central European (cp1250)"],
  ["cp1251", "Cyrillic (cp1251)"],
  ["macintosh", "Mac Roman"],
  ["shift_jis", "Japanese (Shift JIS)"],
  ["gb18030", "Chinese (GB 18030)"],
  ["utf-16-le", "UTF-16 (utf-16-le)"],
];
const DELIMITERS = [
  [",", "Comma"],
  [";", "Semicolon"],
  ["tab", "Tab"],
  ["space", "Spaces"],
  ["|", "Bar"],
];

const READING = {
  decimal: {
    label: "Decimal mark",
    control: () => select([GUESS, [".", "Point: 1,234.5"], [",", "Comma: 1.234,5"]]),
  },
  delimiter: { label: "Separator", control: () => select([GUESS, ...DELIMITERS]) },
  encoding: { label: "Encoding", control: () => select(ENCODINGS) },
  skip_rows: {
    label: "Lines above header",
    control: () => el("input", { type: "number", min: 0 }),
    parse: Number,
  },
  header_rows: {
    label: "Rows in header",
    control: () => el("input", { type: "number", min: 1, max: 30 }),
    parse: Number,
  },
  row_names: {
    label: "Row names",
    control: () => select([GUESS, ["true", "Start each line"], ["false", "None"]]),
  },
  na: {
    label: "Also means missing",
    hint: 'One a line, such as -999; or by column, {"flow": [-999]}.',
    control: () => el("textarea", { rows: 2 }),
    parse: markers,
  },
  columns: {
    label: "Column names",
    hint: "One a line, for a file with no header.",
    control: () => el("textarea", { rows: 2 }),
    parse: lines,
  },
  sheet: { label: "Sheet", hint: "Of a workbook.", control: () => el("input") },
};

/** For the routes that read labels, which may leave a row out. */
export const BAD_ROWS = {
  bad_rows: {
    label: "Uneven lines",
    control: () =>
      select([
        ["", "Are an error"],
        ["skip", "Are left out"],
      ]),
  },
};

function markers(text) {
  if (!text.startsWith("{")) return lines(text);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`\`na\` starts with a brace, but is not JSON: ${error.message}.`);
  }
}

/**
 * `onChange` is called with "file" or the name of the option that changed. `values()` gives the
 * file and its options, ready to post. Place `box`, then what came of the file, then `options`.
 */
export function tableFile(prompt, moreOptions, onChange) {
  let file;
  const reading = optionGroup("How the file is read", { ...READING, ...moreOptions }, onChange);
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
    onChange("file");
  }

  return { box, options: reading.node, values: () => ({ file, ...reading.values() }) };
}
