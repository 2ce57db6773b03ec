"""Comments, units, headers of several lines and row names, as the field's tools write them."""

import csv
import io
import re

import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tailwise.contract.errors import InvalidInputError
from tests.tables.helpers import as_csv, as_xlsx, encode, fit, read, refused

NAMES = ["flow", "stage", "y"]
ROWS = [[3.5, 1.25, 1], [1.5, 2.5, 0], [20.25, 1.75, 1], [2.75, 9.5, 0]]
X = [row[:2] for row in ROWS]
BODY = as_csv(ROWS)
TABLE = as_csv([NAMES]) + BODY
TABS = TABLE.replace(",", "\t")

HEADERS = {
    "units": [NAMES, ["m3/s", "m", None]],
    "units in brackets": [NAMES, ["(cumecs)", "[ft]", "-"]],
    "units in words": [NAMES, ["cumecs", "metres", None]],
    "units with digits": [NAMES, ["10^3 m3", "1/s", "0/1"]],
    "types": [NAMES, ["double", "double", "int"]],
    "units and a statistic": [NAMES, ["mm", "mm", None], ["Avg", "Max", None]],
    "one unit": [NAMES, ["(cumecs)", None, None]],
    "a name above": [["flow", "stage", "y"], [None, "mm", "%"]],
}


@pytest.mark.parametrize("save", [as_csv, as_xlsx])
@pytest.mark.parametrize("header", HEADERS.values(), ids=HEADERS)
def test_a_header_of_several_rows(header, save):
    training = fit(save([*header, *ROWS]))
    assert (training.schema.columns, training.X.tolist()) == (NAMES[:2], X)
    assert training.warnings == [
        f"Read {len(header)} rows as the header; `header_rows` sets how many."
    ]
    assert fit(save([*header, *ROWS]), header_rows=len(header)).warnings == []


@pytest.mark.parametrize("save", [as_csv, as_xlsx])
@pytest.mark.parametrize(
    "groups", [["In", None, "Out"], ["In", "In", "Out"], ["Gauge", "Mill", None]]
)
def test_groups_above_the_names_are_not_needed(groups, save):
    for options in {}, {"header_rows": 3}:
        training = fit(save([groups, NAMES, ["mm", "%", None], *ROWS]), **options)
        assert (training.schema.columns, training.X.tolist()) == (NAMES[:2], X)


COMMENTED = {
    "prose": "# Gauge 5, daily, provisional\n#\n" + TABLE,
    "many": "# note, with a comma\n" * 6000 + TABS,
    "percent": "% made by: a, b\n" + TABLE,
    "slashes": "// one; two\n" + TABLE,
    "quoted by a spreadsheet": '"# Gauge 5, daily",,\n' + TABLE,
    "then a title": "# one, two\nDaily flows\n\n" + TABLE,
    "below too": "# start\n" + TABLE + "# end, of file, at, last\n",
    "rdb": "# USGS\n" + TABS.replace("y\n", "y\n14n\t14n\t10s\n"),
    "savetxt": "# made today\n# " + TABLE,
    "commented units": "#flow,stage,y\n#m3/s,m,-\n" + BODY,
    "prose of the same shape": "# Smith, Jones, Lee\n# " + TABLE,
    "ruled": "# flow,stage,y\n#------\n" + BODY,
    "short title with a comma": "Flows, all\n" + TABLE,
}


@pytest.mark.parametrize("text", COMMENTED.values(), ids=COMMENTED)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_comments(text, newline):
    text = text.replace("\n", newline)
    assert fit(text).X.tolist() == X
    assert encode(fit(TABLE).schema, text)[0].tolist() == X
    assert encode(fit(text).schema, TABLE)[0].tolist() == X


def test_comments_above_a_table_with_no_header():
    text = "# two words\n#Q H F\n" + BODY.replace(",", "  ")
    assert fit(text, columns=NAMES, delimiter="space").X.tolist() == X
    assert fit("# " + TABLE.replace(",", " "), delimiter="space").X.tolist() == X


def test_a_table_that_starts_again_says_so():
    with refused("too_many_classes", "repeats the header"):
        fit(TABLE + TABLE)
    with refused("ragged_rows", "Line 3 starts a log with other fields"):
        read("#fields\ta\tb\ty\n1\t2\t0\n#fields\tb\ta\ty\n3\t4\t1\n")


def test_names_and_ids_may_start_as_comments_do():
    assert read("% lost,b\n1,2\n").names == ["% lost", "b"]
    assert read("# of claims,town\n,Bern\n3,Genf\n").n_rows == 2
    assert read("#A1,x\n#A2,u\nB3,p\n", columns=["id", "a"]).n_rows == 3
    assert read("wait,limit\n5s,30s\n7s,60s\n").n_rows == 2
    assert read("#,a\n#1,2\n#2,3\n").n_rows == 2
    assert read("#id,a\n#1,2\nb,3\n").n_rows == 2
    assert read("#1,2\nb,3\n", columns=["id", "a"]).n_rows == 2
    assert read("# note\nid,a\n#1,2\nb,3\n").n_rows == 2


@pytest.mark.parametrize("end", ["", "#close\t2024-01-01\n"])
def test_a_zeek_log(end):
    head = "#separator \\x09\n#unset_field\t-\n#fields\tflow\tstage\ty\n#types\ta\tb\tc\n"
    text = head + BODY.replace(",", "\t").replace("2.5", "-") + end
    expected = pd.read_csv(io.StringIO(text), sep="\t", comment="#", names=NAMES, na_values="-")
    assert_array_equal(fit(text).X, expected[NAMES[:2]])


@pytest.mark.parametrize("tickers", [["A"], ["A", "B"], ["7203.T"]])
def test_the_column_levels_of_a_data_frame(tickers):
    columns = pd.MultiIndex.from_product([["Close", "Volume"], tickers], names=["Price", "Ticker"])
    frame = pd.DataFrame(1.5, pd.date_range("2024-01-01", periods=3, name="Date"), columns)
    frame.to_excel(book := io.BytesIO())
    names = ["Close A", "Close B", "Volume A", "Volume B"] if tickers[1:] else ["Close", "Volume"]
    for table in read(frame.to_csv()), read(book.getvalue()):
        assert (table.names, table.n_rows) == (["Date", *names], 3)


@pytest.mark.parametrize(
    "first",
    [
        "n.d.,n.d.,",
        "M,M,",
        "oops,2.5,1",
        "#DIV/0!,#REF!,",
        "ice,broken,1",
        "inf,-inf,",
        "M,T,",
        "ND,BDL,",
        "(D),,",
    ],
)
def test_a_first_row_of_placeholders_is_no_header(first):
    assert read(f"flow,stage,y\n{first}\n{BODY}").n_rows == 5


def followed(text, **options):
    """Fit, and fit again with the option that the error spells out."""
    with pytest.raises(InvalidInputError) as caught:
        fit(text, **options)
    name, value = re.search(r"set (\w+)=(\w+)", caught.value.message).groups()
    return fit(text, **options, **{name: value})


@pytest.mark.parametrize(
    "text",
    [
        "flow,stage,y\nraw,raw,\n" + BODY,
        "flow,stage,y\n-,-,-\n" + BODY,
        "flow,stage,y\npeak,mean,flag\nraw,raw,\n" + BODY,
        "flow\tstage\ty\n" + as_csv([[i / 2, *r] for i, r in enumerate(ROWS)], delimiter="\t"),
    ],
)
def test_the_advice_of_an_error_works(text):
    assert followed(text).X.tolist() == X


def with_row_names(names, delimiter, labelled):
    rows = ([name, *r[:2], r[2] if labelled else ""] for name, r in zip(names, ROWS, strict=True))
    return "".join(delimiter.join(map(str, row)) + "\n" for row in [NAMES, *rows])


@pytest.mark.parametrize(
    ("names", "delimiter"),
    [([1, 2, 3, 4], ","), ([3, 9, 10, 40], ";"), ([1, 2, 3, 4], "\t"), ([*"bacd"], "\t")],
)
def test_row_names(names, delimiter):
    training = fit(with_row_names(names, delimiter, labelled=True))
    assert training.X.tolist() == X
    assert "`row_names`" in training.warnings[0]
    unlabelled = with_row_names(names, delimiter, labelled=False)
    with refused("ragged_rows", "row_names=true.*row_names=false"):
        read(unlabelled)
    assert encode(training.schema, unlabelled, row_names=True)[0].tolist() == X
    assert read(unlabelled, row_names=False).names == NAMES


@pytest.mark.parametrize(
    "text", ["a,b\n1,200.5,3.5\n", "a,b\n9,1,2\n4,1,2\n7,1,2\n", "a\tb\n5\t1\t\n5.1\t1\t\n9\t2\t\n"]
)
def test_a_further_cell_is_not_guessed_to_be_a_row_name(text):
    with refused("ragged_rows", "row_names=true"):
        read(text)


def test_what_r_quotes_is_a_row_name():
    schema, names = fit(TABLE).schema, ['"7"', '"2"', '"2.1"', '"5"']
    assert encode(schema, with_row_names(names, "\t", labelled=False))[0].tolist() == X
    spaced = with_row_names(names, " ", labelled=True).replace("flow stage y", '"flow" "stage" "y"')
    assert fit(spaced).X.tolist() == X


def test_a_quoted_number_among_quoted_numbers_is_no_row_name():
    text = as_csv([NAMES]) + as_csv(ROWS, quoting=csv.QUOTE_ALL).replace("\n", ",\n")
    assert read(text).names == NAMES
    assert fit(text).X.tolist() == X


def test_a_last_separator_after_ids_is_no_row_name():
    table = read("claim_id,a\n1,2.5,\n2,3.5,\n3,1.5,\n")
    assert table.names == ["claim_id", "a"]
    assert "row_names=true" in table.notices[0]["text"]


def test_a_repeated_name_matters_only_if_it_is_used():
    text = "a,size,size,,note,note,y\n1.5,2,3,,,,0\n2.5,4,5,,,,1\n"
    with refused("duplicate_column", "`ignore`"):
        fit(text)
    for options in {"ignore": ["size"], "na": {"size": 3}}, {"features": ["a"]}:
        assert encode(fit(text, **options).schema, text)[0].tolist() == [[1.5], [2.5]]


def merged(rows, *ranges):
    book = openpyxl.load_workbook(io.BytesIO(as_xlsx(rows)))
    for cells in ranges:
        book.active.merge_cells(cells)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_merged_cells_share_their_value():
    rows = [["Flows"], ["Inputs", None, "y"], NAMES, *ROWS, ["Source: a gauge"]]
    table = read(merged(rows, "A1:C1", "A2:B2", "C2:C3", "A4:A5", "A7:B7", "A8:C8"))
    assert table.names == NAMES
    assert [cells.to_pylist() for cells in table.keep(NAMES[:2]).values()] == [
        [3.5, 3.5, 20.25, 2.75],
        [1.25, 2.5, 1.75, 2.75],
    ]
    assert "3 merged ranges" in table.notices[0]["text"]


def test_a_column_that_merging_only_widens_stays_empty():
    rows = [[a, None, b, y] for a, b, y in [NAMES, *ROWS]]
    assert fit(merged(rows, *(f"A{i}:B{i}" for i in range(1, 6)))).X.tolist() == X
