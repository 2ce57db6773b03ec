"""What a column holds, judged from its cells and its name."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailwise.contract.table_options import Marker
from tailwise.core.identifiers import (
    FEWEST_IDS,
    ID_WORDS,
    MOST_CODES,
    SERIAL_WORDS,
    is_even,
    is_identifier,
    names_subjects,
    words_of,
)

from .._arrays import (
    Cells,
    Floats,
    Mask,
    from_numpy,
    from_strings,
    is_number,
    is_text,
    matches,
    to_floats,
    to_mask,
)
from .._table import Table, is_plain
from ._column import COMPACT_DATE, ISO_DATE
from ._levels import as_text
from ._numbers import is_missing, number_pattern, parse_plain, read_numbers, tidied
from ._units import are_priced, is_known_unit, split_amounts

Kind = Literal["number", "flag", "category", "id", "date", "text", "empty", "other"]

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)?"
_DAY = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?|(19|20)\d\d-(0\d|1[012])"
    rf"|(\d\d?[-. ]*)?{_MONTH}[- ]\d\d(\d\d)?|{_MONTH} \d\d?,? \d{{4}}"
)
_DATE = rf"{ISO_DATE}|({_DAY})([t, ]+{_TIME}.*)?|{_TIME}"
# These are meant as numbers though they do not read as one: an amount, a share, a failed formula.
_SIGNS = r"([-+(<>~'$€£¥₹%) \x{a0}]|usd|eur|gbp|chf)*"
NUMERIC = rf"{_SIGNS}({number_pattern('.')}|{number_pattern(',')}){_SIGNS}|#.*[!?]|#formula .*"

_DATE_WORDS = {"date", "datetime", "timestamp"}
_CLOCK_WORDS = {"time", "ts", "at", "epoch"}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode"}
_PRODUCT_WORDS = {"item", "model", "product", "sku"}  # new rows bring the same ones again
_FEW_ROWS_EACH = 10
_MANY_AMOUNTS = 500
_FEW_LABELS = 6  # so few values, repeated, may be labels that only look like amounts


def kind_of(table: Table, j: int, markers: Sequence[Marker]) -> Kind:
    """Column j's kind. A numeric column with a cell that is not a number raises its error."""
    if not is_plain(table.columns[j]):
        return "other"
    cells = table.cells(j)
    if cells.null_count == len(cells):
        return "empty"
    if pa.types.is_temporal(cells.type):
        return "date"
    if pa.types.is_boolean(cells.type):
        return "flag"
    if j in table.declared_categories:
        return _text_kind(as_text(cells), [], markers, may_be_numbers=False)
    words = words_of(table.names[j])
    if not is_number(cells) and parse_plain(cells, table.notation) is None:
        kind = _text_kind(cells, words, markers)
        if kind != "number":
            return kind
    values = read_numbers(table, j, markers)
    values = values[~np.isnan(values)]
    if not len(values):
        return "empty"
    if (values != np.floor(values)).any():
        return "date" if _is_time(values, words) and is_even(values) else "number"
    if values.min() == 0 and values.max() == 1:
        return "flag"
    return _whole_kind(cells, values, words, is_first=j == 0) if table.named else "number"


def names_rows(name: str) -> bool:
    """Whether a column of this name is likely to hold ids or times."""
    known = ID_WORDS | SERIAL_WORDS | _DATE_WORDS | _CLOCK_WORDS | {"name"}
    return bool(known & {*words_of(name)[-1:]})


def is_mostly(cells: Cells, pattern: str, markers: Sequence[Marker]) -> bool:
    """Whether most of the cells that are not missing have this form."""
    text = tidied(cells.cast(pa.string()))
    return bool(2 * matches(text, pattern).sum() > (~is_missing(text, markers)).sum())


def _text_kind(
    cells: Cells, words: list[str], markers: Sequence[Marker], may_be_numbers: bool = True
) -> Kind:
    tally = pc.value_counts(tidied(cells))
    text, counts = tally.field("values"), to_floats(tally.field("counts"))
    present = ~is_missing(text, markers)
    n_cells, n_distinct = counts[present].sum(), present.sum()
    if not n_cells:
        return "empty"
    if ID_WORDS & {*words[-1:]}:
        return "id"
    if 2 * counts[matches(text, _DATE)].sum() > n_cells:
        return "date"
    if matches(text, r"true|false|[01](\.0)?")[present].all():
        return "flag"
    if may_be_numbers:
        numeric = (matches(text, NUMERIC) | _are_amounts(text, present, n_cells)) & present
        if 2 * counts[numeric].sum() >= n_cells or numeric.sum() > max(2, n_distinct / 2):
            return "number"
    if _repeats(n_distinct, n_cells):
        is_id = may_be_numbers and _are_repeated_ids(
            text.filter(from_numpy(present)), n_cells, words
        )
        return "id" if is_id else "category"
    return "text" if 2 * matches(text, r"(?s).*\s.*").sum() > n_distinct else "id"


def _repeats(n_distinct: float, n_cells: float) -> bool:
    return not (n_distinct == n_cells > 4 or n_distinct > max(20, n_cells / 2))


def _are_repeated_ids(distinct: Cells, n_cells: float, words: list[str]) -> bool:
    """Whether text that repeats names subjects, such as customers: many, with a few rows each."""
    n = len(distinct)
    if n <= MOST_CODES or n**2 <= n_cells:
        return False
    if names_subjects(words):
        return True
    if (_CODE_WORDS | _PRODUCT_WORDS) & {*words[-1:]} or n_cells > _FEW_ROWS_EACH * n:
        return False
    is_serial = len(pc.unique(pc.replace_substring_regex(distinct, r"\d{4,}$", ""))) == 1
    return is_serial or bool(matches(distinct, r"[\da-f-]{16,}").all())


def _are_amounts(distinct: Cells, present: Mask, n_cells: float) -> Mask:
    """Which values have a known unit, or else one word that they all share, as "4 doors" has."""
    units = split_amounts(distinct).units
    found = pc.unique(units.filter(from_numpy(present))).to_pylist()
    if present.sum() <= min(_FEW_LABELS, n_cells / 2):  # as are "3G", "T 1" and "10 mg" or "none"
        is_label = len(found) > 1 or matches(distinct, r"\d+([a-z]|th)|[a-z] \d+").any()
        found = [] if is_label else found
    is_led = matches(distinct, r"\W*\pL.*") & to_mask(units.is_valid())
    shares_word = len(found) == 1 and not is_led.any()
    known = [unit for unit in found if unit and (shares_word or is_known_unit(unit.split()[0]))]
    are_known = to_mask(pc.is_in(units, from_strings(known).cast(units.type)))
    is_led &= ~are_known
    are_codes = present.sum() < min(n_cells / 2, _MANY_AMOUNTS)  # such as E11.65
    if not found or are_codes or not is_led.any():
        return are_known
    led = from_numpy(is_led)
    is_money = len(pc.unique(units.filter(led))) == 1 and are_priced(distinct.filter(led))
    return are_known | is_led if is_money else are_known


def _whole_kind(cells: Cells, values: Floats, words: list[str], is_first: bool) -> Kind:
    """Whole numbers are a measurement unless there is a sign that they are not."""
    last, is_level, is_padded = {*words[-1:]}, is_even(values), _is_padded(cells)
    is_time = _is_calendar(values) or (is_level and _is_time(values, words))
    if is_time and ID_WORDS.isdisjoint(words):
        return "date"
    if is_identifier(words, values, is_first):
        return "id"
    if (is_padded or _CODE_WORDS & last) and 2 * len(np.unique(values)) <= len(values):
        return "category"
    return "id" if is_padded and is_level and len(values) >= FEWEST_IDS else "number"


def _is_time(values: Floats, words: list[str]) -> bool:
    """Whether the name says so: of a date, or of a clock with seconds since 1970."""
    last = {*words[-1:]}
    return bool(_DATE_WORDS & last or (_CLOCK_WORDS & last and values.min() > 9e8))


def _is_padded(cells: Cells) -> bool:
    """Whether whole numbers have leading zeros: most of them, or some to make up one width."""
    if not is_text(cells) or not pc.any(pc.starts_with(cells, "0")).as_py():
        return False
    distinct = pc.utf8_trim_whitespace(pc.unique(cells))
    digits = distinct.filter(from_numpy(matches(distinct, r"\d+")))
    padded = matches(digits, r"0\d+")
    has_one_width = len(pc.unique(pc.binary_length(digits))) == 1
    return bool(padded.any() and (has_one_width or 2 * padded.sum() > len(digits)))


def _is_calendar(values: Floats) -> bool:
    """Whether every value is a time written as 202401, 20240131 or 202401312359."""
    if len(values) < 20 or values.min() < 160_001 or values.max() >= 1e14:
        return False
    if values.max() < 1e6 and len(np.unique(values // 100)) < 2:  # these may be postcodes
        return False
    samples = (values[:20], values)  # the first few tell nearly every column of numbers
    return all(matches(as_text(from_numpy(np.unique(x))), COMPACT_DATE).all() for x in samples)
