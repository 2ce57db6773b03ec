// A fit in the making. All its choices belong to one file, and go when another is dropped.

import { post } from "../common/api.js";
import { el, fill, heading, panel } from "../common/dom.js";
import { columnChoices, controlFor, optionField, optionGroup } from "../common/fields.js";
import { counted } from "../common/format.js";
import { cures, fieldsFor, problem, warnings } from "../common/messages.js";
import { OPTIONS } from "../common/options.js";
import { outlet } from "../common/outlet.js";
import { taskOf } from "../common/tasks.js";
import { Choices } from "./choices.js";
import { columnTable } from "./columns.js";
import { inferredFields } from "./inferred.js";
import { startForm } from "./start.js";

const FORECAST = ["horizon", "aggregate", "series"];
const SHOWN_BY_CONTROLS = ["column_left_out", "missing_codes"];

/** Gives the `reading` of the file, the later `steps`, and `update()` to read the file again. */
export function draftOf(source, jobs, controls) {
  const choices = new Choices(update);
  const task = controlFor(OPTIONS.task);
  task.onchange = () => choices.setTask(task.value);
  const taskField = optionField("task", task, "What the model answers.");
  const forecast = optionGroup(FORECAST, update);
  const inferred = inferredFields(choices, update);
  const [fields, trouble, listing] = [el("div.fields"), el("div.stack"), el("div.stack")];
  const start = startForm(source.file(), chosenTable, follow, jobs, controls);
  const columnsTitle = heading(
    "h3",
    "How each column is used",
    "A row is extreme when its values in the tail columns are large.",
  );
  const second = panel(
    "2. What to predict",
    null,
    fields,
    forecast.node,
    inferred.node,
    trouble,
    columnsTitle,
    listing,
  );
  const steps = el("div.stack", { hidden: true }, second, panel("3. Fit", null, start.node));
  const reading = el("div.stack");
  const read = outlet(reading, controls);
  let listed;

  function optionsFor(columns) {
    const table = source.values();
    const ahead = forecast.values();
    return {
      ...table,
      ...(ahead.horizon !== undefined && ahead),
      ...choices.options(columns, table.na),
      ...inferred.values(),
    };
  }

  /** The options of the fit; and for a detector, those that test it against its labels. */
  async function chosenTable() {
    const columns = await source.columns();
    choices.outcome.require(columns, choices.task);
    const labels = !taskOf(choices).needsTarget && choices.outcome.column(columns, choices.task);
    return [optionsFor(columns), labels && { ...source.values(), target: labels.name }];
  }

  /** A new version starts from the class of interest of the live one. */
  function follow(live) {
    if (JSON.stringify(live) === JSON.stringify(choices.outcome.live)) return;
    choices.outcome.live = live;
    if (listed) showOutcome(listed.columns);
  }

  function update() {
    start.withdraw();
    read(inspect, steps.hidden && "Reading the file…");
  }

  async function inspect(signal) {
    const columns = await source.columns().catch((error) => {
      if (!signal.aborted) steps.hidden = true;
      throw error;
    });
    signal.throwIfAborted();
    showChoices(columns);
    const stated = optionsFor(columns);
    const [report] = await Promise.all([
      post("inspect", stated, signal),
      steps.hidden && start.offerName(),
    ]);
    signal.throwIfAborted();
    steps.hidden = false;
    inferred.show(columns, stated, report.inferred);
    return showReport(report);
  }

  const showOutcome = (columns) =>
    fill(fields, taskField, choices.outcome.fields(columns, choices.task));

  function showChoices(columns) {
    const names = JSON.stringify(columns.map(({ name, use }) => [name, use]));
    if (listed?.names !== names) listed = { names, ...columnTable(columns, choices) };
    listed.columns = columns;
    fill(listing, listed.node);
    fill(trouble);
    listed.showChoices();
    showOutcome(columns);
    const { fitOptions } = taskOf(choices);
    const isForecast = fitOptions.includes("horizon") && forecast.isSet("horizon");
    forecast.setChoices("series", columnChoices(columns));
    forecast.offer(isForecast ? FORECAST : fitOptions);
    start.showTask(choices.task, isForecast);
  }

  /** Fill in step 2, and give what is left to say of the file under step 1. */
  function showReport(report) {
    listed.showReport(report.columns);
    const message = report.columns.find(({ use }) => use === "target")?.reason;
    const aboutTarget = report.notices.find(({ text }) => text === message);
    const others = report.notices.filter(
      (notice) => notice !== aboutTarget && !SHOWN_BY_CONTROLS.includes(notice.code),
    );
    const aboutChoices = others.filter((notice) => fieldsFor(notice, second).length > 0);
    const aboutFile = others.filter((notice) => !aboutChoices.includes(notice));
    fill(
      trouble,
      aboutTarget && [problem({ message }), cures(aboutTarget, controls)],
      warnings(aboutChoices, controls),
    );
    const size = `${counted(report.n_rows, "row")} and ${counted(report.columns.length, "column")}`;
    return [el("p", { role: "status" }, `Read ${size}.`), warnings(aboutFile, controls)];
  }

  return { reading, steps, update, discard: () => read() };
}
