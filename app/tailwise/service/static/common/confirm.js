// Asking before a step that could break a model's callers.

import { el } from "./dom.js";

/** Resolves to whether the user pressed `verb`. The safe answer has the focus. */
export function confirmed(question, reasons, verb) {
  const dialog = el(
    "dialog",
    { role: "alertdialog", "aria-label": question },
    el(
      "form.stack",
      { method: "dialog" },
      el("h2", question),
      reasons.map((text) => el("p", text)),
      el(
        "div.row",
        el("button", { value: "yes" }, verb),
        el("button.primary", { value: "no", autofocus: true }, "Cancel"),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
