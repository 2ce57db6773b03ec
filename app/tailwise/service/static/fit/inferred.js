// What a fit would infer from the table, with a control to change each choice.

import { el, fill, heading } from "../common/dom.js";
import { columnChoices, optionField, optionGroup, select } from "../common/fields.js";
import { precise } from "../common/format.js";
import { choiceText } from "../common/options.js";
import { taskOf } from "../common/tasks.js";

const HINTS = {
  time: "Later rows then test what earlier ones taught.",
  groups: "The rows of a group, such as a customer, are held out together.",
  limit: "The column at which each row’s outcome was cut off.",
};

const CODES = "A code lies far from its column’s other values. Untick one that is a real value.";

/** Gives a `node`, its `values()`, and `show(columns, stated, inferred)` for each inspection. */
export function inferredFields(choices, onChange) {
  const order = optionGroup([["ordered", { blank: "Automatic" }]], onChange);
  const [orderField] = order.node.children;
  const [roles, codes] = [el("div.contents"), el("div.row.checks")];
  const fieldset = el(
    "fieldset",
    el("legend", "Codes that mean missing"),
    codes,
    el("small", CODES),
  );
  order.node.prepend(roles);

  function roleField(role, columns, stated, found) {
    const all = [[undefined, automatic(stated, found)], ["", "None"], ...columns];
    const onchange = ({ target }) => choices.setRole(role, all[target.selectedIndex][0]);
    const control = select(all, stated, { id: `role-${role}`, onchange });
    return optionField(role, control, HINTS[role]);
  }

  function codeBox(known, name, j) {
    const onchange = ({ target }) => choices.setCodes(known, name, target.checked);
    const checked = !choices.realCodes.has(name);
    const box = el("input", { id: `codes-${j}`, type: "checkbox", checked, onchange });
    return el("label.check", box, `${known.get(name).map(precise).join(" and ")} in ${name}`);
  }

  function show(columns, stated, inferred) {
    const target = choices.outcome.column(columns, choices.task);
    const others = columnChoices(columns.filter((column) => column !== target));
    const ofRows = ["groups", ...(taskOf(choices).fitOptions.includes("limit") ? ["limit"] : [])];
    const offered = ["time", ...ofRows.filter((role) => !stated.horizon || stated[role])];
    // A fault in the table or the options may have stopped the server before it inferred these.
    const isOrdered = stated.horizon ? true : (inferred.ordered ?? stated.ordered);
    const none = stated.horizon || isOrdered === undefined ? undefined : "none";
    fill(
      roles,
      offered.map((role) => roleField(role, others, stated[role], inferred[role] ?? none)),
    );
    const found =
      isOrdered === undefined ? undefined : choiceText("ordered", isOrdered).toLowerCase();
    orderField.querySelector("option").text = automatic(stated.ordered, found);

    const known = new Map([...Object.entries(inferred.na ?? {}), ...choices.codes]);
    const coded = columns.filter(({ name }) => known.has(name));
    const boxes = coded.map(({ name }, j) => codeBox(known, name, j));
    fill(codes, boxes.length ? boxes : el("span.says", "None found."));
  }

  const title = heading("h3", "What the fit infers", "Change any choice that is wrong.");
  const node = el("section.stack", { "aria-label": "Inferred" }, title, order.node, fieldset);
  return { node, values: order.values, show };
}

/** The server infers only what is not stated, so a stated choice hides what it would find. */
const automatic = (stated, found) =>
  stated === undefined && found !== undefined ? `Automatic: ${found}` : "Automatic";
