// From a file to a fitted model.

import { get } from "../common/api.js";
import { el, fill, heading, panel } from "../common/dom.js";
import { tableFile } from "../common/table-file.js";
import { draftOf } from "./draft.js";
import { jobList } from "./jobs.js";

const ABOUT =
  "A model trained the usual way is at its worst on the largest claims, floods or flows. " +
  "tailwise treats those rows separately, and shows you whether that helped.";

export async function fitView() {
  const { models } = await get("models");
  const [view, reading, steps] = [el("div.stack"), el("div.stack"), el("div.stack")];
  const jobs = jobList();
  let draft;

  const source = tableFile(
    "Drop a table here, or choose a file",
    { readsLabels: true },
    (isNew) => {
      if (isNew) {
        draft?.discard();
        jobs.dropAdvice();
        draft = draftOf(source, jobs, view);
        fill(reading, draft.reading);
        fill(steps, draft.steps);
      }
      draft.update();
    },
  );

  const demo = el("a", { href: "#/models/demo" }, "See the demo model");
  return fill(
    view,
    heading("h1", "Fit a model that holds in the tail", ABOUT),
    panel(
      "1. Your table",
      "One row for each case or each time, with columns of numbers and any outcome.",
      source.box,
      reading,
      source.options,
    ),
    steps,
    jobs.node,
    models.some(({ name }) => name === "demo") && el("p.says", "No table at hand? ", demo, "."),
  );
}
