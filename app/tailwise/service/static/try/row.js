// A form for one row of a model's columns.

import { post } from "../common/api.js";
import { el } from "../common/dom.js";
import { field, form, optionField, select } from "../common/fields.js";
import { numberOrText, OPTIONS } from "../common/options.js";
import { rowAnswer } from "./answer.js";
import { exceedanceFigure } from "./exceedance.js";

const OFFERS = { flag: ["true", "false"] };
const LOCAL_MARK = (0.5).toLocaleString().includes(",") ? "," : ".";
const PLACEHOLDERS = { date: "2024-01-31" };

export function rowForm(card, columns, scorer) {
  const typed = storedRow(card.model);
  const inputs = columns.map((column) => inputFor(column, typed.cells.get(column.name)));
  // The mark is always stated, or else one box's "1,5" would make another's "250,000" into 250.
  const decimal = select(OPTIONS.decimal.choices, typed.decimal);
  const texts = () => inputs.map(({ value }) => value.trim());
  const self = { rescore: () => scorer.score(self, work) };

  async function work(signal) {
    const row = texts().map((text, j) => cell(text, columns[j], decimal.value));
    const table = { columns: card.columns, rows: [row], decimal: decimal.value };
    const call = { ...table, ...scorer.stated(), explain: true, reasons: true };
    const reply = await post("predict", call, signal);
    const curve = reply.quantiles && (await exceedanceFigure(call, card, signal));
    return { call, content: rowAnswer(reply, { ...card, ...call }, texts(), curve) };
  }

  const submit = () => self.rescore().then(scorer.reveal);

  function changed() {
    typed.keep(
      texts().map((text, j) => [columns[j].name, text]),
      decimal.value,
    );
    scorer.withdraw(self);
  }

  function example(text, valueOf) {
    const onclick = () => {
      columns.forEach((column, j) => (inputs[j].value = written(valueOf(column), decimal.value)));
      changed();
      submit();
    };
    return el("button", { type: "button", onclick }, text);
  }

  const node = form(
    submit,
    el(
      "div.fields.compact",
      columns.map((column, j) => [field(column.name, inputs[j]), offers(column, inputs[j])]),
    ),
    el("div.fields", optionField("decimal", decimal)),
    el(
      "div.row",
      el("button.primary", "Predict"),
      example("A typical row", ({ typical }) => typical),
      card.evidence.tails?.length > 0 && example("A large row", (column) => large(column, card)),
    ),
  );
  node.addEventListener("input", changed);
  return node;
}

const inputFor = ({ type }, value) =>
  el("input", { autocomplete: "off", value, placeholder: PLACEHOLDERS[type] });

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

/** The tab keeps what was typed for each model, through other views and reloads. */
function storedRow(model) {
  const key = `tailwise-row-${model}`;
  const { cells = [], decimal = LOCAL_MARK } = JSON.parse(sessionStorage.getItem(key)) ?? {};
  const keep = (cells, decimal) => sessionStorage.setItem(key, JSON.stringify({ cells, decimal }));
  return { cells: new Map(cells), decimal, keep };
}

function cell(text, { type }, decimal) {
  if (text === "") return null;
  return type === "number" && decimal === "." ? numberOrText(text) : text;
}

const written = (value, decimal) =>
  typeof value === "number"
    ? String(Number(value.toPrecision(12))).replace(".", decimal)
    : (value ?? "");

/** In a tail column, a value that fewer rows reach than are extreme; elsewhere the typical one. */
function large({ name, type, typical }, { evidence, expected_extreme_share: extreme }) {
  const tail = type === "number" && evidence.tails.find(({ column }) => column === name);
  if (!tail) return typical;
  const { points, origin, side } = tail;
  const share = Math.min(0.01, extreme / 2);
  const distance = points.x.at(points.survival.findIndex((beyond) => beyond <= share));
  return origin + (side === "lower" ? -distance : distance);
}
