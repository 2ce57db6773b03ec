// What the page calls each of the server's options, in its forms and its reports.

// Any other input goes as text, for the server to read or refuse.
const PLAIN_NUMBER = /^-?(0|[1-9]\d{0,14})(\.\d+)?(e[+-]?\d{1,2})?$/i;

export const numberOrText = (text) => (PLAIN_NUMBER.test(text.trim()) ? Number(text) : text);

const lines = (text) => text.split("\n").filter((line) => line.trim());
const isTrue = (text) => text === "true";

/** A list as JSON, or one entry a line, or with a comma and a space between entries. */
function entries(text) {
  try {
    if (text.trim().startsWith("[")) return JSON.parse(text).map(String);
  } catch {
    // "[none]" is one entry.
  }
  return lines(text.replaceAll(", ", "\n"));
}

const numbers = (text) => entries(text).map(numberOrText);

function markers(text) {
  if (!text.trim().startsWith("{")) return entries(text);
  try {
    return JSON.parse(text);
  } catch (error) {
    const message = `“${OPTIONS.na.label}” starts with a brace, but is not JSON: ${error.message}.`;
    throw Object.assign(new Error(message), { options: ["na"] });
  }
}

/** What a column can be used as, by the option that names it. */
export const USES = [
  ["features", "Input"],
  ["categorical", "Categories"],
  ["weights", "Row weights"],
  ["groups", "Row groups"],
  ["time", "Time"],
  ["limit", "Limit"],
  ["exposure", "Exposure"],
  ["ignore", "Ignore"],
];

const FROM_FILE = "Tell from the file";

/**
 * Each option is {label, hint, blank, choices, kind, parse(text)}. `blank` says what holds if the
 * option is not set, `choices` are [value, text] pairs, and `kind` may be "lines" or "file".
 */
export const OPTIONS = {
  decimal: {
    label: "Decimal mark",
    blank: FROM_FILE,
    choices: [
      [".", "Point, as in 1,234.5"],
      [",", "Comma, as in 1.234,5"],
    ],
  },
  delimiter: {
    label: "Separator",
    blank: FROM_FILE,
    choices: [
      [",", "Comma"],
      [";", "Semicolon"],
      ["tab", "Tab"],
      ["space", "Spaces"],
      ["|", "Bar"],
    ],
  },
  encoding: {
    label: "Encoding",
    blank: "UTF-8",
    choices: [
      ["cp1252", "Western Windows (cp1252)"],
      ["cp1250", "Central European (cp1250)"],
      ["cp1251", "Cyrillic (cp1251)"],
      ["macintosh", "Mac Roman"],
      ["shift_jis", "Japanese (Shift JIS)"],
      ["gb18030", "Chinese (GB 18030)"],
      ["utf-16-le", "UTF-16 (utf-16-le)"],
    ],
  },
  skip_rows: { label: "Lines above header", parse: numberOrText },
  header_rows: { label: "Rows in header", parse: numberOrText },
  row_names: {
    label: "Row names",
    blank: FROM_FILE,
    choices: [
      ["true", "Start each line"],
      ["false", "None"],
    ],
    parse: isTrue,
  },
  na: {
    label: "Also means missing",
    hint: 'One a line, such as -999; or by column, {"flow": [-999]}.',
    kind: "lines",
    parse: markers,
  },
  columns: {
    label: "Column names",
    hint: "One a line, for a file with no header.",
    kind: "lines",
    parse: lines,
  },
  sheet: { label: "Sheet", hint: "Of a workbook." },
  bad_rows: { label: "Uneven lines", blank: "Are an error", choices: [["skip", "Are left out"]] },

  task: {
    label: "Task",
    choices: [
      ["binary", "One of two classes"],
      ["regression", "A number"],
      ["multiclass", "One of several classes"],
      ["anomaly", "Unusual rows"],
    ],
  },
  target: { label: "Column of outcomes" },
  positive: { label: "Class of interest", kind: "lines", parse: lines },
  tails: {
    label: "Extreme side",
    blank: "Automatic",
    choices: [
      ["upper", "High"],
      ["lower", "Low"],
      ["both", "Both"],
      ["none", "Neither"],
    ],
  },

  model: { label: "Model name" },
  promote: {
    label: "Once fitted",
    blank: "As the server is set",
    choices: [
      ["true", "Make it live"],
      ["false", "Hold it back"],
    ],
    parse: isTrue,
  },
  method: {
    label: "Method",
    choices: [
      ["auto", "Blend of models"],
      ["angular", "Direction only"],
    ],
  },
  k: { label: "Extreme rows", hint: "A count, a share such as 0.05, or cv.", blank: "Automatic" },
  ordered: {
    label: "Order of the rows",
    hint: "With time order, later rows test what earlier ones taught.",
    blank: FROM_FILE,
    choices: [
      ["false", "None in particular"],
      ["true", "In time order"],
    ],
    parse: isTrue,
  },
  groups: {
    label: "Groups of rows",
    hint: "If no column is used as row groups. A group is held out together.",
    blank: FROM_FILE,
    choices: [["none", "None"]],
    parse: () => "",
  },
  limit: {
    label: "Limit of the outcome",
    hint: "If no column is used as the limit, at which a row’s outcome was cut off.",
    blank: FROM_FILE,
    choices: [["none", "None"]],
    parse: () => "",
  },
  cutoff: {
    label: "Cutoff",
    hint: "Predict the class above this probability, from 0 to 1.",
    blank: "0.5",
    parse: numberOrText,
  },
  miss_cost: {
    label: "Cost of a miss",
    hint: "In false alarms, such as 10. It chooses the cutoff.",
    parse: numberOrText,
  },
  false_alarm_rate: {
    label: "False alarm rate",
    hint: "The share of normal rows that may raise an alarm, such as 0.01.",
    parse: numberOrText,
  },
  base_model: {
    label: "Base model",
    hint: "A LightGBM text model, or an XGBoost JSON or UBJSON file. It answers for the bulk rows.",
    kind: "file",
  },
  base_positive: {
    label: "Base model’s class",
    hint: "The label whose probability it gives.",
    blank: "Tell from the rows",
  },
  base_missing: {
    label: "Base model’s missing value",
    hint: "For XGBoost: 0 if it learnt from a sparse matrix, or nan if every number is a value.",
    parse: numberOrText,
  },

  against: { label: "Compare with", blank: "No other version", parse: Number },
  quantiles: {
    label: "Quantiles",
    hint: "One a line; 0.5, 0.9 and 0.99 if blank.",
    kind: "lines",
    parse: numbers,
  },
  levels: {
    label: "Levels",
    hint: "One a line, for the probability of exceeding each.",
    kind: "lines",
    parse: numbers,
  },
  reasons: {
    label: "Reasons for a file’s rows",
    hint: "Each column’s contribution. It is slow for a long file.",
    choices: [
      ["false", "Leave them out"],
      ["true", "Add them"],
    ],
    parse: isTrue,
  },
  keep: { label: "Columns to carry through" },
};

/** A value as its control shows it. */
export const choiceText = (option, value) =>
  OPTIONS[option].choices?.find(([own]) => own === String(value))?.[1] ?? String(value);
