// A new model's name, and what becomes of any model that has it.

import { get } from "../common/api.js";
import { el, fill } from "../common/dom.js";
import { optionField, optionGroup } from "../common/fields.js";
import { count, moment } from "../common/format.js";
import { purposeOf } from "../common/tasks.js";
import { isOpen } from "./jobs.js";

const SUFFIX = /(\.(csv|tsv|txt|data?|jsonl?|ndjson|parquet|arrow|feather|xlsx))?(\.gz)?$/i;
const LONGEST_STEM = 58;

/**
 * Offers a free name, and tells `onLive` the summary of any live version that the typed name has.
 * `refresh()` gives whether the name has been taken since the last call.
 */
export function nameFields(file, onLive) {
  let taken;
  const input = el("input", { required: true, maxlength: 64, oninput: tell });
  const promotion = optionGroup(["promote"], tell);
  promotion.node.prepend(optionField("model", input));
  const notice = el("div.stack", { role: "status" });

  function live() {
    const model = taken?.get(input.value);
    return model?.versions.find(({ version }) => version === model.live);
  }

  function tell() {
    const text = taken?.has(input.value)
      ? aboutTaken(input.value, live(), promotion.values())
      : null;
    onLive(live());
    if (notice.textContent !== (text ?? "")) fill(notice, text && el("p.notice.orange", text));
  }

  async function refresh() {
    const before = taken;
    taken = await takenNames();
    if (!before) input.value ||= freeName(file, taken);
    tell();
    return taken.has(input.value) && !before?.has(input.value);
  }

  return {
    node: [promotion.node, notice],
    values: () => ({ model: input.value, ...promotion.values() }),
    live,
    refresh,
  };
}

/** The models by name, including those that a fit is about to make. */
async function takenNames() {
  const [{ models }, { jobs }] = await Promise.all([get("models"), get("jobs")]);
  const coming = jobs
    .filter(isOpen)
    .map(({ model }) => ({ name: model, live: null, versions: [] }));
  return new Map([...coming, ...models].map((model) => [model.name, model]));
}

function freeName(file, taken) {
  const plain = file.name.replace(SUFFIX, "").normalize("NFD").replace(/\p{M}/gu, "");
  const stem =
    plain
      .match(/[A-Za-z0-9][\w.-]*/g)
      ?.join("-")
      .slice(0, LONGEST_STEM) ?? "model";
  let name = stem;
  for (let n = 2; taken.has(name); n++) name = `${stem}-${n}`;
  return name;
}

function aboutTaken(name, live, { promote }) {
  const adds = `The name ${name} is in use, so this fit will be a new version of that model`;
  if (!live) return `${adds}.`;
  if (promote === false) return `${adds}. Version ${live.version} stays live.`;
  const unless = promote ? "" : ", unless the server holds new versions back";
  return (
    `${adds}. It will replace the live version ${live.version}${unless}. That version ` +
    `${purposeOf(live)}, and was fitted on ${count(live.n_rows)} rows on ` +
    `${moment(live.created_at)}. To keep it live, choose another name, or “Hold it back”.`
  );
}
