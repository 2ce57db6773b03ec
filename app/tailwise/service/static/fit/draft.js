// A fit in the making. All its choices belong to one file, and go when another is dropped.

import { post } from "../common/api.js";
import { el, fill, panel } from "../common/dom.js";
import { controlFor, optionField } from "../common/fields.js";
import { counted } from "../common/format.js";
import { cures, problem, warnings } from "../common/messages.js";
import { OPTIONS } from "../common/options.js";
import { outlet } from "../common/outlet.js";
import { Choices } from "./choices.js";
import { columnTable } from "./columns.js";
import { startForm } from "./start.js";

/** Gives the `reading` of the file, the later `steps`, and `update()` to read the file again. */
export function draftOf(source, jobs, controls) {
  const choices = new Choices(update);
  const task = controlFor(OPTIONS.task);
  task.onchange = () => choices.setTask(task.value);
  const taskField = optionField("task", task, "What the model answers.");
  const [fields, trouble, listing] = [el("div.fields"), el("div.stack"), el("div.stack")];
  const start = startForm(source.file(), chosenTable, jobs, controls);
  const steps = el(
    "div.stack",
    { hidden: true },
    panel(
      "2. What to predict",
      "A row is extreme when its values in the tail columns are large; check how each is used.",
      fields,
      trouble,
      listing,
    ),
    panel("3. Fit", null, start.node),
  );
  const reading = el("div.stack");
  const read = outlet(reading, controls);
  let listed;

  const optionsFor = (columns, isNewVersion) => ({
    ...source.values(),
    ...choices.options(columns, isNewVersion),
  });

  async function chosenTable(isNewVersion) {
    const columns = await source.columns();
    choices.outcome.require(columns, choices.task);
    return optionsFor(columns, isNewVersion);
  }

  function update() {
    read(inspect, steps.hidden && "Reading the file…");
  }

  async function inspect(signal) {
    const columns = await source.columns().catch((error) => {
      if (!signal.aborted) steps.hidden = true;
      throw error;
    });
    signal.throwIfAborted();
    showChoices(columns);
    const [report] = await Promise.all([
      post("inspect", optionsFor(columns), signal),
      steps.hidden && start.offerName(),
    ]);
    signal.throwIfAborted();
    steps.hidden = false;
    return showReport(report);
  }

  function showChoices(columns) {
    const names = JSON.stringify(columns.map(({ name, use }) => [name, use]));
    if (listed?.names !== names) listed = { names, ...columnTable(columns, choices) };
    fill(listing, listed.node);
    listed.showChoices();
    fill(fields, taskField, choices.outcome.fields(columns, choices.task));
    start.showTask(choices.task);
  }

  /** Fill in step 2, and give what is left to say of the file under step 1. */
  function showReport(report) {
    listed.showReport(report.columns);
    const message = report.columns.find(({ use }) => use === "target")?.reason;
    const aboutTarget = report.notices.find(({ text }) => text === message);
    fill(trouble, aboutTarget && [problem({ message }), cures(aboutTarget, controls)]);
    const aboutFile = report.notices.filter(
      (notice) => notice !== aboutTarget && notice.code !== "column_left_out",
    );
    const size = `${counted(report.n_rows, "row")} and ${counted(report.columns.length, "column")}`;
    return [el("p", { role: "status" }, `Read ${size}.`), warnings(aboutFile, controls)];
  }

  return { reading, steps, update, discard: () => read() };
}
