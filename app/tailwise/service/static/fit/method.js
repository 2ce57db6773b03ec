// The options of a fit that most people leave alone.

import { el } from "../common/dom.js";
import { optionGroup, select } from "../common/fields.js";

const isTrue = (text) => text === "true";

export const methodOptions = () =>
  optionGroup("More options", {
    method: {
      label: "Method",
      control: () =>
        select([
          ["", "Blend (recommended)"],
          ["angular", "Direction only"],
        ]),
    },
    k: {
      label: "Extreme rows",
      hint: "A count, a share such as 0.05, or cv.",
      control: () => el("input", { placeholder: "Automatic" }),
    },
    ordered: {
      label: "Order of the rows",
      hint: "Time order keeps the held-out check honest.",
      control: () =>
        select([
          ["", "None in particular"],
          ["true", "In time order"],
        ]),
      parse: isTrue,
    },
    cutoff: {
      label: "Cutoff",
      hint: "Predict the class above this probability.",
      control: () => el("input", { type: "number", min: 0, max: 1, step: "any", placeholder: 0.5 }),
      parse: Number,
    },
    promote: {
      label: "Once fitted",
      control: () =>
        select([
          ["", "As the server is set"],
          ["true", "Make it live"],
          ["false", "Hold it back"],
        ]),
      parse: isTrue,
    },
  });
