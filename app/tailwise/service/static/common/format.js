// Numbers as people read them. What is null or missing shows as a dash.

const orDash = (format) => (value) => (Number.isFinite(value) ? format(value) : "–");
const superscript = (n) => [...String(n)].map((c) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[c] ?? "⁻").join("");

export const count = orDash((n) => n.toLocaleString("en"));

export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export const score = orDash((value) => value.toFixed(4));

export const hundredths = orDash((value) => value.toFixed(2));

export const percent = orDash((share) => `${(100 * share).toFixed(1)}%`);

/** So many significant digits, with a power of ten for the very large and the very small. */
const significant = (most) =>
  orDash((value) => {
    const size = Math.abs(value);
    if (size === 0 || (size >= 0.000999 && size < 999500)) {
      return value.toLocaleString("en", { maximumSignificantDigits: most });
    }
    const [digits, exponent] = value
      .toExponential(most - 1)
      .split("e")
      .map(Number);
    return `${digits === 1 ? "" : `${digits}×`}10${superscript(exponent)}`;
  });

export const number = significant(3);

/** For round values, which may differ only in a late digit. */
export const precise = significant(10);

export const withInterval = (format, value, interval) =>
  interval ? `${format(value)} (${interval.map(format).join(" to ")})` : format(value);

export const moment = (iso) =>
  new Date(iso).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** A name cut to fit on a canvas, where text cannot wrap. */
export function shortened(text, most) {
  const letters = [...text.replace(/\s+/g, " ")];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : letters.join("");
}
