// A form for one row of a model's columns.

import { post } from "../common/api.js";
import { el } from "../common/dom.js";
import { field, form } from "../common/fields.js";
import { numberIn, typedText } from "../common/typed-numbers.js";
import { rowAnswer } from "./answer.js";
import { exceedanceFigure } from "./exceedance.js";

const OFFERS = { flag: ["true", "false"] };
const PLACEHOLDERS = { date: "2024-01-31" };

export function rowForm(card, columns, scorer) {
  const { mark } = scorer.options;
  const typed = storedRow(card.model, mark);
  const inputs = columns.map((column) => inputFor(column, typed.cells.get(column.name)));
  const self = { rescore: () => scorer.score(self, work) };

  async function work(signal) {
    const row = inputs.map(({ value }, j) => cell(value.trim(), columns[j], mark()));
    // The mark is always stated, or else one box's "$1,5" would make another's "$250,000" into 250.
    const table = { columns: card.columns, rows: [row], decimal: mark() };
    const call = { ...table, ...scorer.stated(), explain: true, reasons: true };
    const reply = await post("predict", { ...call, drift: false }, signal).catch((error) => {
      throw Object.assign(error, error.code === "bad_cell" && { options: ["mark"] });
    });
    const given = columns.map(({ unit }, j) => ({ unit, value: row[j] }));
    const curve = reply.quantiles && (await exceedanceFigure(call, card, signal));
    const content = rowAnswer(reply, { ...card, ...call }, given, curve, scorer.controls());
    return { call, content };
  }

  const submit = () => self.rescore().then(scorer.reveal);

  const keep = () => typed.keep(inputs.map(({ value }, j) => [columns[j].name, value]));

  function changed() {
    keep();
    scorer.withdraw(self);
  }

  function example(text, valueOf) {
    const onclick = () => {
      columns.forEach((column, j) => (inputs[j].value = written(valueOf(column), column, mark())));
      changed();
      submit();
    };
    return el("button", { type: "button", onclick }, text);
  }

  const node = form(
    submit,
    el(
      "div.fields.compact",
      columns.map((column, j) => [boxFor(column, inputs[j]), offers(column, inputs[j])]),
    ),
    el(
      "div.row",
      el("button.primary", "Predict"),
      example("A typical row", ({ typical }) => typical),
      card.evidence.tails?.length > 0 && example("A large row", (column) => large(column, card)),
    ),
  );
  node.addEventListener("input", changed);
  scorer.options.node.addEventListener("change", keep);
  return node;
}

const inputFor = ({ type }, value) =>
  el("input", { autocomplete: "off", value, placeholder: PLACEHOLDERS[type] });

const boxFor = ({ name, unit }, input) => field(unit ? `${name} (${unit})` : name, input);

function offers({ type, categories }, input) {
  const values = OFFERS[type] ?? categories;
  if (!values.length) return null;
  input.setAttribute("list", `${input.id}-values`);
  return el(
    "datalist",
    { id: `${input.id}-values` },
    values.map((value) => el("option", { value })),
  );
}

/** The tab keeps what was typed for each model and decimal mark, through other views and reloads. */
function storedRow(model, mark) {
  const key = () => `tailwise-row-${model}-${mark()}`;
  const keep = (cells) => sessionStorage.setItem(key(), JSON.stringify(cells));
  return { cells: new Map(JSON.parse(sessionStorage.getItem(key()))), keep };
}

/** The server reads what is no bare number, such as "NA" or "$5", and checks any unit. */
function cell(text, { type, unit }, mark) {
  if (text === "") return null;
  if (unit === "%" && numberIn(`${text}%`, mark) !== undefined) return `${text}%`; // 12 is 12%
  return (type === "number" && !text.endsWith("%") ? numberIn(text, mark) : undefined) ?? text;
}

const written = (value, { unit }, mark) =>
  typeof value === "number" ? typedText(unit === "%" ? 100 * value : value, mark) : (value ?? "");

/** In a tail column, a value that fewer rows reach than are extreme; elsewhere the typical one. */
function large({ name, type, typical }, { evidence, expected_extreme_share: extreme }) {
  const tail = type === "number" && evidence.tails.find(({ column }) => column === name);
  if (!tail) return typical;
  const { points, origin, side } = tail;
  const share = Math.min(0.01, extreme / 2);
  const distance = points.x.at(points.survival.findIndex((beyond) => beyond <= share));
  return origin + (side === "lower" ? -distance : distance);
}
