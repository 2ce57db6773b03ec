// Numbers as people read them. What is null or missing shows as a dash.

const RARE = 0.01;

const orDash = (format) => (value) => (Number.isFinite(value) ? format(value) : "–");
const superscript = (n) => [...String(n)].map((c) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[c] ?? "⁻").join("");

export const count = orDash((n) => n.toLocaleString("en"));

export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export const score = orDash((value) => value.toFixed(4));

export const hundredths = orDash((value) => value.toFixed(2));

/** A tenth of a percent; within 1% of none or of all, two digits of the distance from there. */
export const percent = orDash((share) => {
  const gap = Number(Math.min(Math.abs(share), Math.abs(1 - share)).toPrecision(2));
  if (gap === 0 || gap >= RARE) return `${(100 * share).toFixed(1)}%`;
  if (gap >= (share > 0.5 ? 1e-5 : 1e-8))
    return `${(100 * share).toFixed(-1 - Math.floor(Math.log10(gap) + 1e-9))}%`;
  return share > 0.5 ? ">99.999%" : `${significant(2)(100 * share)}%`;
});

/** A probability, which is also given as "1 in 690" if it is rare. */
export const chance = orDash((share) => {
  if (share <= 0 || share >= RARE) return percent(share);
  return `${percent(share)} (1 in ${significant(2, 1e9)(Number((1 / share).toPrecision(2)))})`;
});

export const wholePercent = orDash((share) => `${Math.round(100 * share)}%`);

/** So many significant digits, and all of the whole part; from `huge` on, a power of ten. */
const significant = (most, huge = 1e12) =>
  orDash((value) => {
    const size = Math.abs(value);
    if (size >= 10 ** most && size < huge) return count(Math.round(value));
    if (size === 0 || (size >= 0.000999 && size < huge)) {
      return value.toLocaleString("en", { maximumSignificantDigits: most });
    }
    const [digits, exponent] = value
      .toExponential(most - 1)
      .split("e")
      .map(Number);
    return `${digits === 1 ? "" : `${digits}×`}10${superscript(exponent)}`;
  });

export const number = significant(3);

/** For values as a table has them, which may differ only in a late digit. */
export const precise = significant(10);

/** For the marks of an axis, where there is little room. */
export const tick = significant(10, 999500);

/** A format with enough digits to tell these values apart. */
export function distinguishing(values) {
  const n = new Set(values).size;
  let most = 3;
  while (most < 15 && new Set(values.map(significant(most))).size < n) most++;
  return significant(most);
}

export const degrees = orDash((angle) => `${number(angle)}°`);

/** An end of an interval is null where it is infinite. */
export function withInterval(format, value, interval) {
  const end = (bound, j) => (bound === null ? ["−∞", "∞"][j] : format(bound));
  return interval ? `${format(value)} (${interval.map(end).join(" to ")})` : format(value);
}

/** A reply's figure beside its `_interval`; with `i`, that entry of each. */
export function estimate(format, figures, key, i) {
  const entry = (field) => (i === undefined ? figures[field] : figures[field][i]);
  return withInterval(format, entry(key), entry(`${key}_interval`));
}

/** A value of a column of any type, with any unit that the column's cells stated. */
export function cellText(value, unit = "") {
  if (typeof value !== "number") return String(value ?? "–");
  return unit === "%" ? `${precise(100 * value)}%` : `${precise(value)} ${unit}`.trim();
}

/** A layer as reinsurers name it: its width, in excess of its attachment. */
export const layerText = ([attachment, width]) => `${precise(width)} xs ${precise(attachment)}`;

export const quantileName = (quantile) => (quantile === 0.5 ? "Median" : `${quantile} quantile`);

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export const moment = (iso) =>
  new Date(iso).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** A name cut in the middle to fit on a canvas, where text cannot wrap. */
export function shortened(text, most) {
  const letters = [...text.replace(/\s+/g, " ")];
  if (letters.length > most) letters.splice(most / 2, letters.length - most + 1, "…");
  return letters.join("");
}
