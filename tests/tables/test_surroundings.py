"""Invented files in the layouts of real downloads: text around the table, and short lines."""

import csv
import io
import re

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.table_options import ReadOptions
from tailwise.tables import Limits, iter_tables
from tests.tables.helpers import as_csv, as_xlsx, encode, fit, read, refused

NAMES = ["date", "rain", "flow", "y"]


def days(n):
    dates = np.datetime64("2015-01-01") + np.arange(n)
    return [[str(day), str(i % 7 + 0.5), str(i + 1.25), str(i % 2)] for i, day in enumerate(dates)]


def padded(text):
    """As a spreadsheet saves it, with every line as long as the longest."""
    rows = [*csv.reader(io.StringIO(text))]
    return as_csv(row + [""] * (max(map(len, rows)) - len(row)) for row in rows)


def sheet(text):
    def typed(cell):
        return float(cell) if re.fullmatch(r"\d+\.\d*[1-9]|\d+", cell) else cell or None

    return as_xlsx([[*map(typed, row)] for row in csv.reader(io.StringIO(text))])


SAVES = {
    "csv": str,
    "padded": padded,
    "semicolons": lambda text: as_csv(csv.reader(io.StringIO(text)), delimiter=";"),
    "double-spaced": lambda text: text.replace("\n", "\r\r\n"),
    "sheet": sheet,
    "sheet with a margin": lambda text: sheet(re.sub("(?m)^(?=.)", ",,", text)),
}
as_saved = pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)


def contents(table):
    names = [name for name in table.names if not name.startswith("Unnamed")]
    columns = [cells.to_pylist() for cells in table.keep(names).values()]
    return [
        names,
        *(["" if c is None else str(c) for c in row] for row in zip(*columns, strict=True)),
    ]


def codes(table):
    return [notice["code"] for notice in table.notices if notice["code"] != "empty_rows"]


ABOVE = {
    "prose": "Daily flows of an invented river.\nThey come from Example Data, Ltd.\n\n",
    "prose as wide": "Flows, rain, floods, all provisional\n",
    "prose that is wider": "Flows, rain, snow, floods, droughts, 2015, provisional\n",
    "names and values": "Gauge:,Mill Weir\nLatitude,51.3\nHeight,12\nExported,2024-02-03\n",
    "and a caption": "Gauge,Mill Weir\nHeight,12\n\nDaily discharge\n",
    "a long block": "".join(f"Item {i},{i}\n" for i in range(150)) + "\n",
    "a value for each column": "Series,Rain,Flow,Flood\nMultiplier:,1,1,1\nCode:,r,f,x\n",
    "a row of its own": "latitude,longitude,height,offset,zone\n52.5,13.4,38,0,GMT\n\n",
    "sections": '"TERMS"\n"See the site"\n\n"SERIES"\nid,label,about\nQ,flow,daily\n\n"DATA"\n',
    "numbers alone": "45.06\n318\n2303950\n",
}
BELOW = {
    "a source": "Source: the gauge\n",
    "after a blank line": "\nProvisional\n",
    "with commas": "Source: Example Data, Ltd., 2024, daily\n",
    "with more commas": "\nThe data may be revised, copied, sold, lent, lost, or burnt.\n",
    "a legend": "\nLegend\nE,estimated\nUpdated,2024-01-01\n",
    "footnotes": "1) revised in 2020\n* provisional\n",
    "under a rule": "Source:\n--------\n",
    "on two lines": '\n"All rights\nare reserved."\n',
}


@as_saved
@pytest.mark.parametrize("n_rows", [3, 130])
@pytest.mark.parametrize("above", ABOVE.values(), ids=ABOVE)
def test_lines_above_the_header_are_skipped_and_reported(above, n_rows, save):
    if n_rows == 3 and len(above) > 1000:
        n_rows = 40
    rows = [NAMES, *days(n_rows)]
    table = read(save(above + as_csv(rows)))
    assert (contents(table), codes(table)) == (rows, ["title_rows"])


@as_saved
@pytest.mark.parametrize("below", BELOW.values(), ids=BELOW)
def test_lines_below_the_table_are_skipped_and_reported(below, save):
    rows = [NAMES, *days(5)]
    table = read(save(as_csv(rows) + below))
    assert (contents(table), codes(table)) == (rows, ["note_rows"])
    assert below.split()[0].strip('"') in table.notices[-1]["text"]


@as_saved
@pytest.mark.parametrize("above", ["# Made, today\n", "They come from Example Data, Ltd.\n"])
def test_prose_is_no_part_of_a_header_that_has_an_unnamed_index(above, save):
    assert contents(read(save(above + ",t,Size,Value\n" + "7,1.5,2.5,3.5\n" * 3)))[0] == [
        "t",
        "Size",
        "Value",
    ]


def test_the_body_chooses_the_delimiter():
    text = "Schäden, Nord, 2024, vorläufig\nSchaden;Quote;y\n10,5;0,25;1\n7,25;0,5;0\n"
    assert fit(text).X.tolist() == [[10.5, 0.25], [7.25, 0.5]]
    assert read("Gauge; river | place\n\na,b\n1,x;y|z\n2,u;v|w\n").names == ["a", "b"]


@pytest.mark.parametrize("names", [["Date", "Count"], ["Year", "3 Mo"], ["", "Market"]])
def test_a_table_as_narrow_as_the_block_above_it(names):
    text = "Gauge,Mill Weir\nHeight:,12\nRiver:,Ouse\n" + as_csv([names, [2020, 1.5], [2021, 2.5]])
    assert (read(text).names[1], read(text).n_rows) == (names[1], 2)


def test_a_block_above_a_table_with_no_header():
    rows = [[day, flow, "M"][: 2 + (i % 5 == 0)] for i, (day, _, flow, _) in enumerate(days(40))]
    text = "station,id,39001\ndata,units,m3/s\ndata,first,2015-01-01\ndata,last,2015-02-09\n"
    with refused("no_header", "line 5"):
        read(text + as_csv(rows))
    table = read(text + as_csv(rows), columns=["day", "flow", "flag"])
    assert contents(table)[1:] == [[*row, ""][:3] for row in rows]


@as_saved
@pytest.mark.parametrize(
    "last", [",,,", "NA,,,", ",,Bern,", "oops,1.5,2.5,1", "ND,ND,ND,", "C7,,,"]
)
def test_a_last_row_of_bad_or_missing_cells_is_no_note(last, save):
    assert read(save(as_csv([NAMES, *days(4)]) + last + "\n")).n_rows == 4 + (last != ",,,")


@as_saved
@pytest.mark.parametrize("at", [2, 60])
@pytest.mark.parametrize("junk", ["The gauge was moved", "x,ice,out,no", "\ndate,rain,flow,y"])
def test_text_among_the_rows_costs_none_of_them(junk, at, save):
    rows = days(70)
    source = save(as_csv([NAMES, *rows[:at]]) + junk + "\n" + as_csv(rows[at:]))
    try:
        found = contents(read(source))
    except InvalidInputError as error:
        found = contents(read(source, bad_rows="skip"))
        assert "bad_rows=skip" in error.message  # noqa: PT017
    assert [row for row in found if row in rows] == rows


SITES = [["site", "rain", "flow"], *([f"S{i}", f"{i}.5", f"{i}.25"] for i in range(30))]


@as_saved
@pytest.mark.parametrize("at", [1, 20, 31])
@pytest.mark.parametrize(
    "row",
    [["Isle of Man", "", ""], ["Mill Weir North", "BDL", "ND"], ["Kew", "R21.23", "USD 5.00"]],
)
def test_a_row_of_words_is_neither_a_header_nor_a_note(row, at, save):
    rows = [*SITES[:at], row, *SITES[at:]]
    table = read(save(as_csv(rows) + "Source: the gauges\n"))
    assert (contents(table), codes(table)) == (rows, ["note_rows"])


def test_last_rows_may_have_words_where_the_others_have_numbers():
    rows = [["age", "deaths"], *([str(i), "7"] for i in range(30)), ["30 and over", "9"]]
    assert contents(read(as_csv(rows))) == rows


@as_saved
@pytest.mark.parametrize(
    "below",
    ["\nMean,1.5,2.5\nMax,3.5,4.5\n", "Source:,The Agency\n", "\ncode,meaning\nE,estimated\n"],
)
def test_notes_below_a_table_that_starts_with_text(below, save):
    table = read(save(as_csv(SITES) + below))
    assert (contents(table), codes(table)) == (SITES, ["note_rows"])


@pytest.mark.parametrize("names", [["site", "rain", "flow"], ["t", "h", "Q"]])
def test_prose_is_told_from_names_by_its_spaces(names):
    assert read("Daily rain, Mill Weir, provisional\n" + as_csv([names, *SITES[1:]])).names == names


@as_saved
@pytest.mark.parametrize("header", ["site,2022,2023", "By year\nyear,peak,sum"])
def test_a_second_table_of_the_same_shape_is_not_joined_to_the_first(header, save):
    with refused("several_tables"):
        read(save(as_csv(SITES) + f"\n{header}\n" + as_csv(SITES[1:])))


def two_tables(n_first, n_second):
    years = [["year", "peak"], *([str(1900 + i), str(i + 0.5)] for i in range(n_second))]
    first = [NAMES, *days(n_first)]
    return as_csv(first) + "\nYearly peaks\n" + as_csv(years), [first, years]


def skips(text):
    return map(int, re.findall(r"skip_rows=(\d+)", text))


@as_saved
@pytest.mark.parametrize(("n_first", "n_second"), [(150, 10), (6, 30)])
def test_the_much_longer_of_two_tables_is_read_and_the_other_named(n_first, n_second, save):
    text, tables = two_tables(n_first, n_second)
    shorter, longer = sorted(tables, key=len)
    table = read(source := save(text))
    assert contents(table) == longer
    assert f"two tables or more. Read the {len(longer) - 1} rows" in table.notices[-1]["text"]
    assert contents(read(source, skip_rows=next(skips(table.notices[-1]["text"])))) == shorter


@as_saved
@pytest.mark.parametrize(("n_first", "n_second"), [(20, 20), (30, 20), (110, 150)])
def test_two_tables_of_like_length_raise_a_question(n_first, n_second, save):
    text, tables = two_tables(n_first, n_second)
    with pytest.raises(InvalidInputError, match="two tables") as caught:
        read(source := save(text))
    assert [
        contents(read(source, skip_rows=n)) for n in sorted(skips(caught.value.message))
    ] == tables


def test_a_second_table_under_the_same_header_is_not_joined_to_the_first():
    text = as_csv([NAMES, *days(30)]) + "\nYearly sums\n" + as_csv([NAMES, *days(4)])
    assert (read(text).n_rows, codes(read(text))) == (30, ["several_tables"])


def flagged(n_rows, is_flagged):
    return [[*row, "E"][: 4 + is_flagged(i)] for i, row in enumerate(days(n_rows))]


FLAGS = {
    "few": lambda i: i % 5 == 4,
    "most": lambda i: i % 20 > 0,
    "late": lambda i: i > 180,
    "none": lambda i: False,
}


@pytest.mark.parametrize("options", [{}, {"bad_rows": "skip"}, {"delimiter": "space"}])
@pytest.mark.parametrize("is_flagged", FLAGS.values(), ids=FLAGS)
def test_absent_last_cells_are_missing(is_flagged, options):
    rows = [[*NAMES, "flag"], *flagged(200, is_flagged)]
    table = read(as_csv(rows, delimiter=" " if "delimiter" in options else ","), **options)
    assert (contents(table), codes(table)) == ([[*row, ""][:5] for row in rows], ["short_rows"])


def test_one_short_row_is_scored_unless_it_lacks_a_number():
    schema = fit(as_csv([[*NAMES, "flag"], *flagged(20, FLAGS["few"])])).schema
    assert encode(schema, "rain,flow,flag\n1.5,2.5\n")[0].tolist() == [[1.5, 2.5, 0]]
    for rows in "E,1.5\n", "E,1.5,2.5\nE,1.5\n":
        with refused("ragged_rows"):
            encode(schema, "flag,rain,flow\n" + rows)


def test_a_line_that_lost_a_cell_in_its_middle_is_no_short_row():
    rows = flagged(40, lambda i: True)
    for row in rows[3:7]:
        del row[2]
    text = as_csv([[*NAMES, "flag"], *rows])
    with refused("ragged_rows", "line 5 .* 4 of the 40 lines.*bad_rows=skip"):
        read(text)
    assert read(text, bad_rows="skip").skipped_lines == [5, 6, 7, 8]
    with refused("ragged_rows", "line 3"):  # between blanks, nothing tells which number is absent
        read("a b c\n1 2 3\n1 2\n1 2\n1 2\n4 5 6\n", delimiter="space")


@pytest.mark.parametrize(
    "text",
    [
        as_csv([NAMES, *flagged(200, lambda i: i > 40)]),
        "a,b,y\n" + "1.5;2.5;1\n" * 9,
        "a,b,y\n1,2,1\n" + "1\n" * 9,
    ],
    ids=["long lines", "another delimiter", "lone cells"],
)
def test_no_advice_drops_most_of_a_file(text):
    with pytest.raises(InvalidInputError) as caught:
        read(text)
    assert "bad_rows" not in caught.value.message


def test_a_skipped_line_does_not_settle_the_decimal_mark():
    with refused("ambiguous_number"):
        fit("a;b;y\n1,100;1;0\n2,200;2;1\n7,5;1\n3,300;3;0\n", bad_rows="skip")


def test_any_run_of_blanks_separates():
    text = 'Made in a lab\nyear month\t rain  "a\tb"\n' + ' 2015 01\t5.5 \t "c\td"\t\n' * 2
    expected = [["year", "month", "rain", "a\tb"], *[["2015", "01", "5.5", "c\td"]] * 2]
    assert contents(read(text, delimiter="space")) == expected
    with refused("ragged_rows", "set delimiter=space"):
        read("year month rain flow\n" + "2015 01\t5.5\t2.5\n" * 2)


def test_the_empty_columns_left_of_a_table_are_not_its_own():
    source = as_xlsx([[None, 1.5, 2.5], [None, 3.5, 4.5]])
    assert contents(read(source, columns=["a", "b"]))[1:] == [["1.5", "2.5"], ["3.5", "4.5"]]
    assert contents(read(as_xlsx([[None, "Peaks"], [], [None, "a"], [None, 1.5]]))) == [
        ["a"],
        ["1.5"],
    ]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.sampled_from([*ABOVE.values()][:5]),
    st.sampled_from([*BELOW.values(), "\nPeaks\nyear,peak\n1,2\n3,4\n5,6\n"]),
    st.sampled_from([str, padded]),
    st.integers(20, 400),
)
def test_parts_of_any_size_give_the_same_rows_and_notices(
    tmp_path_factory, above, below, save, size
):
    rows = [[*NAMES, "flag"], *flagged(30, FLAGS["late"])]
    text = save(above + as_csv(rows) + below)
    (path := tmp_path_factory.getbasetemp() / "parts.csv").write_text(text)
    whole = read(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tailwise.tables.formats._text.BLOCK_BYTES", size)
        patch.setattr("tailwise.tables.formats._layout._START", 300)
        parts = [*iter_tables(path, ReadOptions(), Limits())]
    assert [row for part in parts for row in contents(part)[1:]] == contents(whole)[1:]
    assert [notice for part in parts for notice in part.notices] == whole.notices
    assert whole.n_rows == 30
