// The latest fits. The server keeps them, so the list is the same after a reload or in another tab.

import { get, request } from "../common/api.js";
import { addressOf } from "../common/chosen-model.js";
import { badge, el, fill, panel } from "../common/dom.js";
import { moment } from "../common/format.js";
import { outlet, polled } from "../common/outlet.js";

const [BUSY_MS, IDLE_MS] = [400, 5000];
const MOST_ENDED = 5;
const TONES = { done: "green", cancelled: "grey" };

export const isOpen = ({ status }) => status === "queued" || status === "running";

/**
 * `follow(job, onEnd)` calls `onEnd(job, wasWatched)` once the job has ended, and shows the result
 * beside the job, until `dropAdvice()`. A job was watched if the list stayed on show throughout.
 */
export function jobList() {
  const followed = new Map();
  const list = el("ul.jobs");
  const section = panel("Recent fits", null, list);
  let rows = new Map();
  let known = {};

  function render({ jobs, stored }) {
    const ended = jobs.filter((job) => !isOpen(job)).slice(0, MOST_ENDED);
    const shown = jobs.filter((job) => isOpen(job) || ended.includes(job) || followed.has(job.job));
    rows = new Map(shown.map((job) => [job.job, rows.get(job.job) ?? jobRow(job, node.refresh)]));
    for (const job of shown) {
      const own = !isOpen(job) && followed.get(job.job);
      if (own) followed.delete(job.job);
      const state = {
        isDeleted: job.version !== null && !stored.includes(`${job.model}/${job.version}`),
        isLatest: jobs.find(({ model }) => model === job.model) === job,
      };
      rows.get(job.job).show(job, state, own && el("div.advice", own.onEnd(job, own.isWatched)));
    }
    fill(
      list,
      [...rows.values()].map((row) => row.node),
    );
    return shown.length > 0 && section;
  }

  // The models are read after the jobs, so that they hold every version that a job has made. The
  // frequent looks at a fit's progress skip them, until some job's status changes.
  async function load() {
    const { jobs } = await get("jobs");
    const statuses = jobs.map(({ job, status }) => job + status).join();
    const isCurrent = jobs.some(isOpen) && statuses === known.statuses;
    if (!isCurrent) known = { statuses, stored: await storedVersions() };
    return { jobs, stored: known.stored, followed: [...followed.keys()] };
  }

  const node = polled({
    load,
    render,
    pause: () => (list.querySelector("progress") ? BUSY_MS : IDLE_MS),
    onLeave: () => followed.forEach((own) => (own.isWatched = false)),
  });

  async function follow({ job }, onEnd) {
    followed.set(job, { onEnd, isWatched: node.isConnected });
    await node.refresh();
    rows.get(job)?.node.scrollIntoView({ block: "nearest" });
  }

  const dropAdvice = () => list.querySelectorAll(".advice").forEach((advice) => advice.remove());

  return { node, follow, dropAdvice };
}

async function storedVersions() {
  const { models } = await get("models");
  return models.flatMap(({ name, versions }) => versions.map((v) => `${name}/${v.version}`));
}

function jobRow({ job: id, model, created_at }, refresh) {
  const progress = el("progress", { max: 1, "aria-label": `Progress of ${model}` });
  const [stage, trouble, body] = [
    el("span.says", { role: "status" }),
    el("div.stack"),
    el("div.tight"),
  ];
  const run = outlet(trouble);
  const onclick = () => run(() => request(`jobs/${id}`, { method: "DELETE" }).then(refresh));
  const cancel = el("button", { onclick }, "Cancel the fit");
  const running = [progress, el("div.row.spread", stage, cancel), trouble];
  const title = el("div.row", el("strong", model), el("small", moment(created_at)));

  let drawn;

  /** `advice` comes once, with the end of a fit that was sent from here. */
  function show(job, state, advice) {
    const before = drawn;
    drawn = JSON.stringify([job.status, state]);
    if (isOpen(job)) {
      progress.value = job.progress;
      const text = job.status === "queued" ? "Waiting for its turn" : `Step: ${job.stage}`;
      if (stage.textContent !== text) fill(stage, text);
      fill(body, running);
    } else if (advice || drawn !== before) {
      fill(body, ending(job, state, Boolean(advice) || body.contains(progress)), advice);
    }
  }

  return { node: el("li.tight", { "aria-label": `Fit of ${model}` }, title, body), show };
}

/** A failure is no longer an alert once its model has been fitted again. */
function ending(job, { isDeleted, isLatest }, isNews) {
  const { status, version, error } = job;
  if (status === "failed") {
    const look = isLatest ? "p.notice.red" : "p.says";
    return el(look, { role: isNews && "alert" }, "The fit failed. ", error);
  }
  const link = isDeleted
    ? el("span.says", `Version ${version} has been deleted.`)
    : version && el("a", { href: addressOf("models", job) }, `See version ${version}`);
  return el("div.row", { role: isNews && "status" }, badge(TONES[status], status), link);
}
