// The last step: naming a fit, setting its options and sending it.

import { post } from "../common/api.js";
import { addressOf, isAlike } from "../common/chosen-model.js";
import { confirmed } from "../common/confirm.js";
import { el } from "../common/dom.js";
import { foldedOptions, form } from "../common/fields.js";
import { cures } from "../common/messages.js";
import { outlet } from "../common/outlet.js";
import { purposeOf, taskOf } from "../common/tasks.js";
import { checkOnArrival } from "../model/evaluate.js";
import { nameFields } from "./name.js";

const MORE = ["method", "k", "cutoff", "miss_cost", "false_alarm_rate", "layers", "mark"];

/**
 * `table()` gives a promise of the file with the options of its columns, and of any labelled table
 * to check the model on. `onLive` is told the summary of the live version that the name has.
 */
export function startForm(file, table, onLive, jobs, controls) {
  const name = nameFields(file, onLive);
  const more = foldedOptions("More options", MORE);
  const base = foldedOptions("Keep your own model for the bulk", [
    "base_model",
    "base_positive",
    "base_missing",
  ]);
  const [button, result] = [el("button.primary", "Fit the model"), el("div.stack")];
  const run = outlet(result, controls);
  const node = form(start, name.node, more.node, base.node, el("div.row", button), result);
  // The latest fit, until it is known to have ended. Sent again under its key, it is not repeated.
  let unsettled;

  /** An error goes once the choices that it was about have changed. */
  const withdraw = () => !button.ariaDisabled && result.firstChild && run();
  node.addEventListener("input", withdraw);

  async function start() {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    await run(send, "Sending the file…");
    button.ariaDisabled = null;
  }

  async function send() {
    const [chosen, labelled] = await table();
    const call = { ...chosen, ...more.values(chosen.decimal), ...name.values(), wait: false };
    if (!base.node.hidden) Object.assign(call, base.values(chosen.decimal));
    if (!isSame(call, unsettled?.call)) {
      if (await name.refresh()) {
        throw new Error(
          "That name is now in use, as the notice says. To fit under it, press again.",
        );
      }
      if (!(await mayReplace(name.live(), call))) return;
      unsettled = { call, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    }
    const own = unsettled;
    const job = await post("fit", call, undefined, { "idempotency-key": own.key });
    jobs.follow(job, (ended, wasWatched) => {
      if (unsettled === own) unsettled = undefined;
      name.refresh().catch(() => {}); // the next fit looks again, and reports any error
      if (ended.status === "done" && labelled) checkOnArrival(ended, labelled);
      if (!node.isConnected) return null;
      if (ended.status === "done" && wasWatched) location.hash = addressOf("models", ended);
      return ended.error && cures(ended, controls);
    });
  }

  function showTask(task, isForecast) {
    const { fitOptions } = taskOf({ task });
    more.offer(["k", ...fitOptions]);
    base.offer(["base_model", "base_missing", ...(task === "binary" ? ["base_positive"] : [])]);
    base.node.hidden = isForecast || !fitOptions.includes("base_model");
  }

  return { node, showTask, withdraw, offerName: name.refresh };
}

const isSame = (call, other) =>
  JSON.stringify(call) === JSON.stringify(other) && call.base_model === other.base_model;

const mayReplace = (live, call) =>
  !live ||
  call.promote === false ||
  isAlike(live, call) ||
  confirmed(
    `Replace the live version of ${call.model}?`,
    [
      `Version ${live.version} ${purposeOf(live)}, but this fit ${purposeOf(call)}.`,
      "Programs that call the model would get answers of another kind.",
    ],
    "Fit and replace it",
  );
