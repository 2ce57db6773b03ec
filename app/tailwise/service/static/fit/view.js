// From a file to a fitted model.

import { get, post } from "../common/api.js";
import { addressOf, visit } from "../common/chosen-model.js";
import { el, fill, heading, outlet, panel, warnings } from "../common/dom.js";
import { field, form, suggest } from "../common/fields.js";
import { counted } from "../common/format.js";
import { BAD_ROWS, tableFile } from "../common/table-file.js";
import { Choices } from "./choices.js";
import { columnTable, targetFields } from "./columns.js";
import { follow } from "./job.js";
import { methodOptions } from "./method.js";

// After a change to one of these, the columns may have other names.
const LAYOUT = [
  "file",
  "delimiter",
  "encoding",
  "skip_rows",
  "header_rows",
  "row_names",
  "columns",
  "sheet",
];

const ABOUT =
  "A model trained the usual way is at its worst on the largest claims, floods or flows. " +
  "tailwise treats those rows separately, and shows you whether that helped.";

export async function fitView() {
  const { models } = await get("models");
  let choices;

  const source = tableFile("Drop a table here, or choose a file", BAD_ROWS, (changed) => {
    if (changed === "file") name.value = nameFor(source.values().file);
    if (LAYOUT.includes(changed)) {
      choices = new Choices(inspect);
      later.hidden = true;
      if (!start.ariaDisabled) fill(result);
    }
    inspect();
  });
  const [reading, target, columns] = [el("div.stack"), el("div.stack"), el("div.stack")];
  const result = el("div.card");
  const name = el("input", { required: true, maxlength: 64 });
  const method = methodOptions();
  const start = el("button.primary", "Fit the model");
  const later = el(
    "div.stack",
    { hidden: true },
    panel(
      "2. What to predict",
      "A row is extreme when its values in the tail columns are large; check how each is used.",
      target,
      columns,
    ),
    panel(
      "3. Fit",
      null,
      form(
        fit,
        el(
          "div.fields",
          field("Model name", name, { option: "model", hint: "One in use gets a new version." }),
        ),
        method.node,
        el("div.row", start),
      ),
    ),
  );
  const view = el(
    "div.stack",
    heading("h1", "Fit a model that holds in the tail", ABOUT),
    panel(
      "1. Your table",
      "One row for each case, with columns of numbers and one column that holds the outcome.",
      source.box,
      reading,
      source.options,
    ),
    later,
    result,
    models.some((model) => model.name === "demo") &&
      el(
        "p.says",
        "No table at hand? ",
        el("a", { href: "#/models/demo" }, "See the demo model"),
        ".",
      ),
  );

  const cures = (sentence) => suggest(view, sentence);
  const read = outlet(reading, cures);
  const run = outlet(result, cures);

  function inspect() {
    const work = async (signal) => {
      const report = await post("inspect", { ...source.values(), ...choices.options() }, signal);
      if (choices.settle(report.columns)) return work(signal);
      return present(report);
    };
    read(work, later.hidden && "Reading the file…");
  }

  /** Fill in step 2, and give what is left to say of the file under step 1. */
  function present(report) {
    fill(target, targetFields(report.columns, choices));
    fill(columns, columnTable(report.columns, choices));
    later.hidden = false;
    const reasons = (wanted) =>
      report.columns
        .filter(({ use, reason }) => reason && use === wanted)
        .map(({ reason }) => reason);
    const ways = suggest(view, ...reasons("error"));
    suggest(target, ...reasons("target"));
    const inStepTwo = [...reasons("target"), ...reasons("left out")];
    const size = `${counted(report.n_rows, "row")} and ${counted(report.columns.length, "column")}`;
    return [
      el("p", { role: "status" }, `Read ${size}.`),
      warnings(report.warnings.filter((text) => !inStepTwo.some((said) => text.includes(said)))),
      ways,
    ];
  }

  async function fit() {
    if (start.ariaDisabled) return;
    start.ariaDisabled = "true";
    await run(async () => {
      if (choices.target === undefined) throw new Error("Choose the `target`, in step 2.");
      const options = { ...source.values(), ...choices.options(), ...method.values() };
      const job = await post("fit", { ...options, model: name.value, wait: false });
      const card = await follow(job, result);
      if (!card) return el("p", { role: "status" }, "The fit was cancelled.");
      const href = addressOf("models", card);
      if (view.isConnected) visit(href);
      return el(
        "p.notice.green",
        "Fitted ",
        el("a", { href }, `${card.model}, version ${card.version}`),
        ".",
      );
    }, "Sending the file…");
    start.ariaDisabled = null;
    result.scrollIntoView({ block: "nearest" });
  }

  return view;
}

/** A model's name, from that of its file. */
function nameFor(file) {
  const stem = file.name.split(".")[0].normalize("NFD").replace(/\p{M}/gu, "");
  return (
    stem
      .match(/[A-Za-z0-9][\w-]*/g)
      ?.join("-")
      .slice(0, 64) ?? "default"
  );
}
