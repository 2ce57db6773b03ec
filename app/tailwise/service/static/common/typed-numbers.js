// Reading the numbers that a user types. Every box reads them in this one way.

const STORED = "tailwise-decimal";
const LOCAL_MARK = (0.5).toLocaleString().includes(",") ? "," : ".";

// The sign, the whole part, the fraction, the exponent and any percent sign.
const formOf = (mark, separators) =>
  new RegExp(
    `^([-+]?)(?=[${mark}]?\\d)([1-9]\\d{0,2}(?:[${separators}]\\d{3})+|\\d*)` +
      `(?:[${mark}](\\d*))?(?:e([-+]?\\d{1,3}))?\\s*(%?)$`,
    "i",
  );
const FORMS = { ".": formOf(".", ",'’"), ",": formOf(",", ".'’ \u00a0\u202f") };
const NAMES = { ".": "point", ",": "comma" };

/** The decimal mark that was last chosen in this tab, or else the browser's. */
export const usualMark = () => sessionStorage.getItem(STORED) ?? LOCAL_MARK;

export const keepMark = (mark) => sessionStorage.setItem(STORED, mark);

/** The number that a text is under a decimal mark, if it is one. 5% is 0.05. */
export function numberIn(text, mark) {
  const [, sign, whole, fraction = "", exponent = 0, percent] =
    FORMS[mark].exec(text.trim().replace("−", "-")) ?? [];
  const digits = `${sign}${whole?.replace(/\D/g, "")}.${fraction}`;
  const value = Number(`${digits}e${exponent - (percent ? 2 : 0)}`);
  return Number.isFinite(value) ? value : undefined;
}

/** Throws unless the text is one number, under the typing mark and any mark stated for a file. */
export function requireNumber(text, mark, fileMark = mark) {
  const [typed, filed] = [numberIn(text, mark), numberIn(text, fileMark)];
  const quoted = `“${text.trim()}”`;
  if (typed === undefined && filed === undefined) {
    throw new Error(`${quoted} is not a number, if the decimal mark is a ${NAMES[mark]}.`);
  }
  if ((typed ?? filed) !== (filed ?? typed)) {
    throw new Error(
      `${quoted} is ${typed} with the decimal ${NAMES[mark]} that is set for typing, and ${filed} ` +
        `with the file’s ${NAMES[fileMark]}; choose one mark for both.`,
    );
  }
  return typed ?? filed;
}

/** A number under a decimal mark. 31.569 gains a zero, or the other mark would read it as 31569. */
export const typedText = (value, mark) =>
  String(Number(value.toPrecision(12)))
    .replace(/^-?[1-9]\d{0,2}\.\d{3}$/, "$&0")
    .replace(".", mark);
