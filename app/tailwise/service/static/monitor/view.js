// A version in use: its drift, the outcomes of its predictions, and any shadow.

import { withModel } from "../common/chosen-model.js";
import { el } from "../common/dom.js";
import { driftPanel } from "./drift.js";
import { outcomesPanel } from "./outcomes.js";
import { performancePanel } from "./performance.js";
import { shadowPanel } from "./shadow.js";

export const monitorView = (name, version) =>
  withModel("monitor", name, version, (card) => ({
    title: `Monitor ${card.model}`,
    content: [
      driftPanel(card),
      performancePanel(card),
      el("div.halves.screen", outcomesPanel(card), shadowPanel(card)),
    ],
  }));
