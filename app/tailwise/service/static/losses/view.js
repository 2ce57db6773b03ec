// What a loss assumes about the tail, and where that takes a linear classifier.

import { el, heading, panel } from "../common/dom.js";
import { optionGroup } from "../common/fields.js";
import { outlet } from "../common/outlet.js";
import { marginPath } from "./path.js";
import { ratioContent } from "./ratio.js";

const LOSSES = [
  { loss: "exponential", label: "Exponential", tone: "purple" },
  { loss: "logistic", label: "Logistic", tone: "blue", checked: true },
  { loss: "hinge", label: "Hinge", tone: "grey" },
  { loss: "probit", label: "Probit", tone: "teal", checked: true },
  { loss: "cauchy", label: "Cauchy", tone: "red", checked: true },
  { loss: "student_t", label: "Student-t", tone: "orange", checked: true },
];

const ABOUT =
  "A classifier’s loss is an assumption about the noise: a light-tailed loss heeds only the " +
  "rows nearest the boundary, and a fat-tailed one keeps listening to them all.";

export function lossesView() {
  const boxes = LOSSES.map(({ checked }) => el("input", { type: "checkbox", checked }));
  const numbers = optionGroup(["a", "df", "mark"], update);
  const [ratio, path] = [el("div.stack"), marginPath()];
  const showRatio = outlet(ratio, numbers.node);

  const checks = LOSSES.map(({ label }, i) => el("label.check", boxes[i], label));
  const losses = el(
    "fieldset",
    { onchange: update },
    el("legend", "Losses"),
    el("div.row", checks),
  );

  function update() {
    showRatio(async (signal) => {
      const { a = 0.5, df = 2 } = numbers.values();
      const chosen = LOSSES.filter((_, i) => boxes[i].checked).map((one) =>
        one.loss === "student_t" ? { ...one, df, label: `${one.label}, ν = ${df}` } : one,
      );
      path.showLosses(chosen);
      return panel(
        "The loss ratio",
        "How many times larger the loss is when a margin t shrinks to a·t: the ratio of a light " +
          "tail grows without end, and that of a fat tail levels off.",
        chosen.length
          ? await ratioContent(chosen, a, signal)
          : el("p.notice.grey", "Tick a loss to see its curve."),
      );
    });
  }

  update();
  return el(
    "div.stack",
    heading("h1", "Does your loss assume thin tails?", ABOUT),
    el("div.card", losses, numbers.node),
    ratio,
    path.node,
  );
}
