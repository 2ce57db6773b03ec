"""Amounts: numbers with a currency, a percent sign or a unit, and negatives in brackets."""

import re
from typing import NamedTuple

import pyarrow.compute as pc

from .._arrays import Cells, Mask, from_numpy, from_strings, matches, to_mask, without

_SPACES = " \u00a0\u202f"
_GAP = f"[{_SPACES}]*"
_CURRENCY = (
    r"[a-z]{0,3}[$€£¥₹₩₽₺₪₫฿₦₱¢]|usd|eur|gbp|chf|jpy|cny|inr|cad|aud|nzd|sek|nok|dkk|pln|czk|huf"
    r"|brl|mxn|zar|krw|sgd|hkd|aed|sar|ngn|kes|idr|thb|myr|rub|zł|kč"
)
_MEASURE = (
    r"(?:[mcdkµμ]?m|ft|in|mi|yd)[23²³]?|[mkµμ]?g|lbs?|oz|[mch]?l|gal|[mµμn]?s|sec|min|h|hrs?|ha|t|k"
    r"|(?:second|minute|hour|day|byte)s?|[kmgt]i?b|[kmg]?bps|cfs|mph|kph|kts?|°[cf]?|deg[cf]?"
    r"|[hkm]?pa|m?bar|psi|[kmg]wh?|[kmg]?hz|pp[mb]|dba?"
)
_SHORT_CURRENCY = r"(?:kr|rs|fr)"
_KNOWN = re.compile(rf"(?:{_CURRENCY}|{_SHORT_CURRENCY}\.?|%|{_MEASURE})(?:/\S+)?", re.IGNORECASE)
# Any word may follow a number. Only a known unit or a few letters may lead it: "Zone 7" is a code.
_LETTERS = r"\pL{1,3}[./]{0,2}"
_BEFORE = (
    rf"(?:{_CURRENCY}|{_SHORT_CURRENCY}[.{_SPACES}]|%){_GAP}|(?:{_MEASURE})(?:/\S+)?[{_SPACES}]+"
    rf"|{_LETTERS}{_GAP}"
)
_AFTER = r"[\pL\p{Sc}%°][^\s()]*"
_DIGITS = rf"[.,]?\d(?:[\d.,'’{_SPACES}]*\d)?(?:e[+-]?\d+)?"
_PRICED = rf".*\d([.,]\d\d|[,.'{_SPACES}]\d{{3}})\)?"
_PARTS = (
    rf"(?i)^(?P<open>[-+(]?){_GAP}(?P<before>{_BEFORE})?(?P<sign>[-+(]?){_GAP}"
    rf"(?P<digits>{_DIGITS}|-){_GAP}(?P<close>\)?){_GAP}(?P<after>{_AFTER})?{_GAP}(?P<end>\)?)$"
)


class Amounts(NamedTuple):
    """Each cell's signed number as text, and its unit or "". Both are null for any other cell."""

    numbers: Cells
    units: Cells

    def commonest_unit(self) -> str:
        tally = pc.value_counts(self.units.filter(pc.invert(self._zeros()))).to_pylist()
        return max(tally, key=lambda entry: entry["counts"], default={"values": ""})["values"]

    def without_unit(self, unit: str) -> Mask:
        """The amounts that have another unit, or none. A bare zero is zero in any."""
        other = ~matches(self.units, re.escape(unit)) & to_mask(self.units.is_valid())
        return other & ~to_mask(self._zeros())

    def _zeros(self) -> Cells:
        return pc.match_substring_regex(_joined(self.numbers, self.units), r"^[0.,]+ $")


def are_priced(amounts: Cells) -> bool:
    """Whether text that starts with letters is money, as "R3760.00" is, and no code such as "B7".

    Most amounts have cents or separated thousands. Unlike codes, they differ in length.
    """
    is_priced = matches(amounts, _PRICED)
    is_padded = matches(amounts, r"\D*0\d.*")
    n_lengths = len(pc.unique(pc.utf8_length(amounts.filter(from_numpy(is_priced)))))
    return bool(2 * is_priced.sum() > len(amounts) and n_lengths > 1 and not is_padded.any())


def is_known_unit(unit: str) -> bool:
    """Whether the unit is a currency, the percent sign or a common unit of measure."""
    return bool(_KNOWN.fullmatch(unit))


def split_amounts(text: Cells) -> Amounts:
    """Take text apart. Letter case counts in a unit, as in MW and mW, but a plural does not."""
    parts = pc.extract_regex(pc.replace_substring(pc.utf8_trim_whitespace(text), "−", "-"), _PARTS)

    def joined(*names: str) -> Cells:
        return _joined(*(pc.utf8_trim_whitespace(pc.struct_field(parts, name)) for name in names))

    units = pc.utf8_trim_whitespace(joined("before", "after"))
    units = pc.replace_substring_regex(units, r"^(lb|hr|kt|[a-z]{2,}[^ps])s$", r"\1")
    numbers = joined("open", "sign", "digits", "close", "end")
    numbers = pc.replace_substring_regex(numbers, r"^ *([-+(]*) *(.*?) *(\)*) *$", r"\1\2\3")
    numbers = pc.replace_substring_regex(numbers, r"^\(([^()]*)\)$", r"-\1")
    is_dash = matches(numbers, "-")  # with a currency, that is an accountant's zero
    is_lettered = matches(text, rf"\s*{_LETTERS}\s*-\s*") & ~matches(units, f"(?i:{_MEASURE})")
    is_bad = is_dash & ~matches(units, f"(?i:{_CURRENCY})") & ~is_lettered
    # "m5" and "FR1" are codes, though their letters are known units.
    is_code = matches(text, rf"(?i:\s*({_MEASURE}|{_SHORT_CURRENCY})-?\d.*)")
    is_bad |= is_code & ~matches(text, _PRICED)
    numbers = pc.replace_substring_regex(numbers, "^-$", "0")
    return Amounts(without(numbers, is_bad), without(units, is_bad))


def _joined(*texts: Cells) -> Cells:
    return pc.binary_join_element_wise(*texts, from_strings([" "]).cast(texts[0].type)[0])
