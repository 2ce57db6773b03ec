// Watching a fit.

import { get, request } from "../common/api.js";
import { el, fill, problem } from "../common/dom.js";

const PAUSE_MS = 400;

/** Show a job's progress in `node`. Gives its card, or nothing if it was cancelled. */
export async function follow(job, node) {
  const path = `jobs/${job.job}`;
  const progress = el("progress", { max: 1, "aria-label": "Progress of the fit" });
  const stage = el("span.says", { role: "status" });
  const trouble = el("div.stack");
  const report = (error) => fill(trouble, problem(error));
  const onclick = () => request(path, { method: "DELETE" }).catch(report);
  const cancel = el("button", { onclick }, "Cancel the fit");
  fill(node, progress, el("div.row.spread", stage, cancel), trouble);
  node.ariaBusy = null; // or a screen reader would hold back the stages
  node.scrollIntoView({ block: "nearest" });

  while (job.status === "queued" || job.status === "running") {
    progress.value = job.progress;
    const text = job.status === "queued" ? "Waiting for its turn" : `Step: ${job.stage}`;
    if (stage.textContent !== text) fill(stage, text);
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    try {
      job = await get(path);
      fill(trouble);
    } catch (error) {
      // A job outlives a restart of the server, so only a refusal ends the wait.
      if (error.status < 500) throw error;
      if (!trouble.firstChild) report(error);
    }
  }
  if (job.status === "failed") throw new Error(job.error);
  return job.card;
}
