// Shows the view that the address names: #/VIEW, or #/VIEW/MODEL/VERSION.

import { el, fill } from "./common/dom.js";
import { problem } from "./common/messages.js";
import { PAUSE_MS, tryAgain } from "./common/outlet.js";
import { fitView } from "./fit/view.js";
import { levelsView } from "./levels/view.js";
import { lossesView } from "./losses/view.js";
import { listView } from "./model/list.js";
import { modelView } from "./model/view.js";
import { monitorView } from "./monitor/view.js";
import { tryView } from "./try/view.js";

const VIEWS = new Map([
  ["fit", kept(fitView)],
  ["models", (name, version) => (name ? modelView(name, version) : listView())],
  ["try", tryView],
  ["monitor", monitorView],
  ["levels", kept(levelsView)],
  ["losses", kept(lossesView)],
]);

const main = document.querySelector("main");
let visits = 0;

/** A view that is built once, so that its file and its choices are still there on return. */
function kept(build) {
  let view;
  return async () => (view ??= await build());
}

async function show() {
  const visit = ++visits;
  const [, wanted, model, version] = location.hash.split("/");
  const name = VIEWS.has(wanted) ? wanted : "fit";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.dataset.view === name ? "page" : null;
  }
  const view = await VIEWS.get(name)(model, version).catch((error) => failed(error, visit));
  if (visit !== visits) return;
  fill(main, view);
  document.title = `${main.querySelector("h1")?.textContent ?? "Error"} · tailwise`;
  if (visit > 1 && !main.contains(document.activeElement)) main.focus();
  scrollTo(0, 0);
}

function failed(error, visit) {
  if (error.isOutage) setTimeout(() => visit === visits && show(), PAUSE_MS);
  return el("div.stack", problem(error), tryAgain(show));
}

addEventListener("hashchange", show);
// A file dropped beside its box would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    const isBeside = event.target.type !== "file";
    if (isBeside && event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
show();
