import csv
import math
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from rtau.errors import InputError
from rtau.files.spreadsheets import as_text, from_text, read_headerless, read_sheet, to_number, to_whole


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("sheets") / "sheet.csv"


def read(path, text, required=("video",), **settings):
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return read_sheet(path, required, **settings)


def test_rows_keep_the_numbers_of_their_lines(path):
    sheet = read(path, 'Study 4, day 2\n\nVideo; note\na;"two\nlines"\n;\n\nb; x ;;\n')
    assert (sheet.header, sheet.header_line, sheet.find("video"), sheet.find("age")) == (("Video", "note"), 3, 0, None)
    assert list(sheet) == [(4, ["a", "two\nlines"]), (8, ["b", "x"])]


def test_a_typed_row_may_leave_out_its_trailing_blank_cells(path):
    assert list(read(path, "video,start,end\na\nb,1\n")) == [(2, ["a", "", ""]), (3, ["b", "1", ""])]


def test_a_single_column_may_hold_commas_and_semicolons(path):
    assert list(read(path, "video\na, b; c.mp4\n")) == [(2, ["a, b; c.mp4"])]


def test_a_header_that_is_repeated_is_not_a_row(path):
    assert list(read(path, "video,n\na,1\nvideo,n\nb,2")) == [(2, ["a", "1"]), (4, ["b", "2"])]


@pytest.mark.parametrize("text", ["1,2.5\n", "\n1;2,5\r\n", "1\t2.5"])
def test_a_table_without_a_header_finds_its_delimiter(path, text):
    path.write_text(text)
    [(_, cells)] = read_headerless(path, ("frame", "intensity"))
    assert [to_number("", "", cell) for cell in cells] == [1, 2.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("clip,n\na,1\n", "no header line that names video"),
        ("video,n\na,1,5\n", "line 2: 3 cells where there are 2 columns"),
        ("video,n\na,1\nb\n", "line 3: 1 cell where there are 2 columns"),
        ('video,n\na,"1\nb,2\n', "line 2: .*quotation mark"),
        ("video,n\né,1\n".encode("cp1252"), "CSV UTF-8"),
        ("video,n\na,1\n".encode("utf-16"), "CSV UTF-8"),
        ("video\n" + "x" * 200_000, "line 2: longer than"),
    ],
    ids=range(8),
)
def test_what_cannot_be_read_for_certain_is_named(path, text, message):
    with pytest.raises(InputError, match=message):
        list(read(path, text, every_cell=True))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*gone\.csv"):
        read_sheet(tmp_path / "gone.csv", ("video",))


def test_too_many_rows_are_refused_before_any_is_parsed(path):
    assert len(list(read(path, "video\n" + "a\n\n" * 100, max_rows=100))) == 100
    with pytest.raises(InputError, match="more than 100 rows"):
        read(path, "video\n" + "a\n" * 101, max_rows=100)


@pytest.mark.parametrize(("cell", "value"), [("1,5", 1.5), (".5", 0.5), ("+2", 2), ("1E-03", 0.001), ("NA", math.nan)])
def test_numbers_are_read_as_spreadsheets_write_them(cell, value):
    assert to_number("", "", cell) == pytest.approx(value, nan_ok=True)


@pytest.mark.parametrize("cell", ["inf", "1e999", "1_0", "1.234,5", "50%", "01-May", "\x1b[2J"])
def test_other_text_is_not_a_number(cell):
    with pytest.raises(InputError, match=r"^here: x is .* not a number") as error:
        to_number("here", "x", cell)
    assert str(error.value).isprintable()


def test_a_decimal_comma_is_certain_only_where_commas_do_not_part_the_cells(path):
    assert read(path, "video;time\n").number(2, "time", "1,033") == 1.033
    with pytest.raises(InputError, match="line 2: time is 1,033"):
        read(path, "video,time\n").number(2, "time", "1,033")


def test_a_whole_number_that_may_hold_a_thousands_separator_is_not_guessed():
    assert to_whole("", "frame", "12.0") == 12
    with pytest.raises(InputError, match=r"frame is 1\.000"):
        to_whole("", "frame", "1.000")


@example("x;=3+3")
@example('x;"=3+3"')
@given(st.text("'=+-@\t\r\n;\" a1"))
def test_a_guarded_cell_is_no_formula_and_reads_back(cell):
    for part in re.split("[;\t\r\n]", as_text(cell)):
        assert re.fullmatch("[+-]1+", cell) or not part.lstrip(' "').startswith(tuple("=+-@"))
    assert from_text(as_text(cell)) == cell


@pytest.mark.parametrize("number", ["-2", "+2", "-0.5", "-.5", "-1e3", "-1,5"])
def test_a_number_is_not_guarded(number):
    assert as_text(number) == number


@pytest.mark.parametrize("formula", ["-2+3", "+A1", "-", "=2", "@2", "-2;=3", "-1e3*2", "-inf"])
def test_a_formula_that_begins_like_a_number_is_guarded(formula):
    assert as_text(formula).startswith("'")


def test_a_number_that_an_earlier_release_guarded_is_read(path):
    assert list(read(path, "video,dose\na,'-2\n")) == [(2, ["a", "-2"])]


CELLS = st.text("ab é顔,;|\t\"'=-\n1", min_size=1).map(str.strip).filter(bool)


@given(
    st.lists(st.tuples(CELLS, CELLS).map(list), max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.sampled_from([[], [["A title, with; marks"], []]]),
)
def test_any_table_reads_back_however_it_is_saved(path, rows, delimiter, ending, quoting, encoding, title):
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator=ending, quoting=quoting)
        writer.writerows([*title, ["video", "note"], *([as_text(cell) for cell in row] for row in rows)])
    assert [cells for _, cells in read_sheet(path, ("video",))] == rows
