// The last step: naming a fit, setting its options and sending it.

import { post } from "../common/api.js";
import { addressOf } from "../common/chosen-model.js";
import { el } from "../common/dom.js";
import { foldedOptions, form } from "../common/fields.js";
import { cures } from "../common/messages.js";
import { outlet } from "../common/outlet.js";
import { taskOf } from "../common/tasks.js";
import { nameFields } from "./name.js";

const BASE = ["base_model", "base_positive", "base_missing"];
const OF_EVERY_TASK = ["k", "ordered", "groups"];
const MORE = ["method", ...OF_EVERY_TASK, "limit", "cutoff", "miss_cost", "false_alarm_rate"];

/** `table(isNewVersion)` gives a promise of the file and the options of its columns. */
export function startForm(file, table, jobs, controls) {
  const name = nameFields(file);
  const more = foldedOptions("More options", MORE);
  const base = foldedOptions("Keep your own model for the bulk", BASE);
  const [button, result] = [el("button.primary", "Fit the model"), el("div.stack")];
  const run = outlet(result, controls);
  const node = form(start, name.node, more.node, base.node, el("div.row", button), result);
  // The latest fit, until it is known to have ended. Sent again under its key, it is not repeated.
  let unsettled;

  async function start() {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    await run(send, "Sending the file…");
    button.ariaDisabled = null;
  }

  async function send() {
    const chosen = await table(name.hasLiveVersion());
    const call = { ...chosen, ...more.values(), ...name.values(), wait: false };
    if (chosen.groups) call.groups = chosen.groups;
    if (chosen.limit) call.limit = chosen.limit;
    if (!base.node.hidden) Object.assign(call, base.values());
    if (!isSame(call, unsettled?.call)) {
      if (await name.refresh()) {
        throw new Error(
          "That name is now in use, as the notice says. To fit under it, press again.",
        );
      }
      unsettled = { call, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    }
    const own = unsettled;
    const job = await post("fit", call, undefined, { "idempotency-key": own.key });
    jobs.follow(job, (ended, wasWatched) => {
      if (unsettled === own) unsettled = undefined;
      name.refresh().catch(() => {}); // the next fit looks again, and reports any error
      if (!node.isConnected) return null;
      if (ended.status === "done" && wasWatched) location.hash = addressOf("models", ended);
      return ended.error && cures(ended, controls);
    });
  }

  function showTask(task) {
    const { fitOptions } = taskOf({ task });
    more.offer([...OF_EVERY_TASK, ...fitOptions]);
    base.node.hidden = !fitOptions.includes("base_model");
  }

  return { node, showTask, offerName: name.refresh };
}

const isSame = (call, other) =>
  JSON.stringify(call) === JSON.stringify(other) && call.base_model === other.base_model;
