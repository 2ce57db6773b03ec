// What the page calls each of the server's options, in its forms and its reports.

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

const number = (text, read) => read(text);
const numberFrom = (least, most) => (text, read) => {
  const value = read(text);
  if (value < least || value > most) throw new Error(`It is from ${least} to ${most}.`);
  return value;
};
const numberOr = (word) => (text, read) => (text.trim().toLowerCase() === word ? word : read(text));
const numbers = (text, read) => lines(text.replace(/, |;/g, "\n")).map((part) => read(part));

/** The server's messages say to set an option to "", which a blank box cannot mean. */
const columnOrNone = (text) => (text.trim() === '""' ? "" : text);

/** "10,000 to 50,000", or "40,000 xs 10,000", as an attachment and a width. */
function layer(text, read) {
  const [first, word, second, more] = text.split(/\s+(to|xs)\s+/i);
  if (!word || more) throw new Error(`Write “${text}” as LOW to HIGH, or as WIDTH xs LOW.`);
  const [a, b] = [read(first), read(second)];
  return word.toLowerCase() === "xs" ? [b, a] : [a, Number((b - a).toPrecision(15))];
}

function markers(text) {
  if (!text.trim().startsWith("{")) return entries(text);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`It starts with a brace, but is not JSON: ${error.message}.`);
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
const MARKS = [
  [".", "Point, as in 1,234.5"],
  [",", "Comma, as in 1.234,5"],
];
const AS_IN_FIT = {
  blank: "As in the fit",
  hint: 'A column, or "" for none.',
  parse: columnOrNone,
};

/**
 * Each option is {label, hint, blank, choices, kind, parse(text, read)}. `blank` says what holds if
 * the option is not set, `choices` are [value, text] pairs, and `kind` may be "lines", "file" or
 * "date". `read` turns a typed text into a number. `mark` is the page's own, and is never sent.
 */
export const OPTIONS = {
  mark: { label: "Decimal mark", hint: "Of the numbers that you type.", choices: MARKS },
  decimal: { label: "Decimal mark", hint: "Of the file.", blank: FROM_FILE, choices: MARKS },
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
  skip_rows: { label: "Lines above header", parse: number },
  header_rows: { label: "Rows in header", parse: number },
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
  k: {
    label: "Extreme rows",
    hint: "A count, a share such as 5%, or cv.",
    blank: "Automatic",
    parse: numberOr("cv"),
  },
  horizon: {
    label: "Forecast horizon",
    hint: "For a series: how many steps ahead to forecast.",
    blank: "No forecast",
    parse: number,
  },
  aggregate: {
    label: "Value to forecast",
    choices: [
      ["last", "That at the horizon"],
      ["max", "The largest up to it"],
      ["sum", "The sum up to it"],
    ],
  },
  series: {
    label: "Column of series",
    hint: "It tells several series apart, such as gauges.",
    blank: "One series",
    choices: [],
  },
  time: { label: "Time column", ...AS_IN_FIT },
  weights: { label: "Row weights", ...AS_IN_FIT },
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
  groups: { label: "Groups of rows", ...AS_IN_FIT },
  limit: { label: "Limit of the outcome" },
  cutoff: {
    label: "Cutoff",
    hint: "Predict the class above this probability, such as 20%.",
    blank: "50%",
    parse: number,
  },
  miss_cost: {
    label: "Cost of a miss",
    hint: "In false alarms, such as 10. It chooses the cutoff.",
    parse: number,
  },
  false_alarm_rate: {
    label: "False alarm rate",
    hint: "The share of normal rows that may raise an alarm, such as 1%.",
    parse: number,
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
    parse: numberOr("nan"),
  },

  against: { label: "Compare with", blank: "No other version", choices: [] },
  quantiles: {
    label: "Quantiles",
    hint: "One a line; 50%, 90% and 99% if blank.",
    kind: "lines",
    parse: numbers,
  },
  levels: {
    label: "Levels",
    hint: "One a line, for the probability of exceeding each.",
    kind: "lines",
    parse: numbers,
  },
  layers: {
    label: "Layers",
    hint: "One a line, for the expected cost of each: 10000 to 50000, or 40000 xs 10000.",
    kind: "lines",
    parse: (text, read) => lines(text).map((line) => layer(line.trim(), read)),
  },
  shortfalls: {
    label: "Shortfalls",
    hint: "One a line, such as 99%, for the mean beyond that quantile.",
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
  id: { label: "Column of ids", blank: "Choose…", choices: [] },
  since: { label: "Since", kind: "date" },

  periods: {
    label: "Return periods",
    hint: "In years, one a line; 2, 5, 10, 20, 50 and 100 if blank.",
    kind: "lines",
    parse: numbers,
  },
  per_year: { label: "Rows in a year", hint: "For a table with no dates.", parse: number },
  maxima: {
    label: "Values to fit",
    blank: FROM_FILE,
    choices: [
      ["true", "Each year’s largest"],
      ["false", "The peaks over a threshold"],
    ],
    parse: isTrue,
  },
  threshold: {
    label: "Threshold",
    hint: "A value beyond it is part of an event.",
    blank: "Automatic",
    parse: number,
  },
  separation: {
    label: "Steps that end an event",
    hint: "Short of the threshold; 0 counts each value.",
    blank: "Automatic",
    parse: number,
  },

  a: {
    label: "Factor a",
    hint: "Shrinks the margin; below 1.",
    blank: "½",
    parse: numberFrom(0.0001, 0.99),
  },
  df: {
    label: "Degrees of freedom ν",
    hint: "Of Student-t; fewer is fatter.",
    blank: "2",
    parse: numberFrom(0.01, 1e6),
  },
};

/** A value as its control shows it. */
export const choiceText = (option, value) =>
  OPTIONS[option].choices?.find(([own]) => own === String(value))?.[1] ?? String(value);
