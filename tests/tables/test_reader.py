import csv
import io
import json
import math
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from rtau.errors import InputError
from rtau.files.provenance import read_provenance
from rtau.files.sidecar import read_sidecar
from rtau.tables import chunks
from rtau.tables.formats import FORMATS
from rtau.tables.memory import MemoryOutput, one_table
from rtau.tables.reader import read_table
from rtau.tables.table import TableOutput

STORED = Path(__file__).parents[1] / "data" / "tables_v1"
HEADER = "frame,timestamp,confidence,success,AU12_r\n"


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("openface", [False, True])
def test_every_format_reads_back_the_same(feed, table, tmp_path, format, openface):
    feed(TableOutput(tmp_path / f"t.{format}", sides=True, openface=openface))
    assert_frame_equal(read_table(tmp_path / f"t.{format}"), table, check_exact=True, check_like=openface)


def test_json_lines_read_the_same_as_written_and_as_edited(feed, run, tmp_path):
    path = feed(TableOutput(tmp_path / "t.jsonl"), run=replace(run, names=("AU01", "AU12"))).path
    written = read_table(path)
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    reordered = [rows[0], *(dict(reversed(row.items())) for row in rows[1:])]
    path.write_text("\n\n".join(map(json.dumps, reordered)))
    assert_frame_equal(read_table(path), written, check_exact=True)


def json_line(**cells):
    """A line as rtau writes it, with `cells` as they are spelled."""
    cells = {"frame": 1, "timestamp": 0, "confidence": 1, "success": 1, **cells}
    return "{" + ",".join(f'"{name}":{cell}' for name, cell in cells.items()) + "}\n"


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.from_regex(r"-?(0|[1-9][0-9]{0,9})(\.[0-9]{1,9})?", fullmatch=True), min_size=1, max_size=2))
def test_a_json_number_is_read_to_the_nearest_float(tmp_path, cells):
    (tmp_path / "t.jsonl").write_text("".join(json_line(timestamp=cell, AU12_r="null") for cell in cells))
    assert read_table(tmp_path / "t.jsonl")["timestamp"].tolist() == [float(cell) for cell in cells]


@pytest.mark.parametrize("cell", ["01", "1.", ".5", "+1", "nul", ""])
def test_a_number_that_json_does_not_allow_is_named_even_in_a_column_that_is_not_read(tmp_path, cell):
    (tmp_path / "t.jsonl").write_text(json_line(AU12_r=1, other=1) + json_line(AU12_r=1, other=cell))
    with pytest.raises(InputError, match="line 2:"):
        read_table(tmp_path / "t.jsonl")


def test_json_keys_that_changed_places_keep_their_values(tmp_path):
    (tmp_path / "t.jsonl").write_text(json_line(AU01_r=1, AU02_r=2) + json_line(AU02_r=2, AU01_r=1))
    assert read_table(tmp_path / "t.jsonl")["AU01_r"].tolist() == [1, 1]


@pytest.mark.parametrize("format", FORMATS)
def test_tables_of_format_version_1_open(table, format):
    stored = read_table(STORED / f"table.{format}")
    assert stored.shape == (8, 52)
    assert_frame_equal(stored, table[stored.columns])
    assert stored.attrs["finished"]


def test_openfaces_own_table_is_read(tmp_path):
    (tmp_path / "t.csv").write_text(
        "frame, face_id, timestamp, confidence, success, gaze_0_x, pose_Rx, x_0, X_0, p_rx, AU12_r, AU28_c\n"
        "1, 0, 0.000, 0.98, 1, nan, -0.125, 310.5, -70.2, 0.1, 1.25, 1.00\n"
        "2, 0, 0.033, 0.03, 0, 0.0, 0.000, 0.0, 0.0, 0.0, 0.00, 0.00\n"
    )
    table = read_table(tmp_path / "t.csv")
    assert list(table)[5:] == ["gaze_0_x", "pose_Rx", "x_0", "X_0", "AU12_r", "AU28_c"]
    assert table.iloc[0].dropna().tolist() == [1, 0, 0, 0.98, 1, -0.125, 310.5, -70.2, 1.25, 1]
    assert math.isnan(table["AU12_r"][1])
    assert table.attrs["finished"] is None


@pytest.mark.parametrize("delimiter", [";", "\t"])
def test_a_spreadsheets_copy_reads_the_same(table, tmp_path, delimiter):
    header, *rows = csv.reader(io.StringIO((tmp_path / "reference.csv").read_text("utf-8")))
    with (tmp_path / "saved.csv").open("w", encoding="utf-8-sig", newline="") as file:
        numbers = [[cell.replace(".", ",") for cell in row] for row in rows]
        csv.writer(file, delimiter=delimiter).writerows([["Pilot"], [], map(str.lower, header), *numbers, [""] * 5])
    assert_frame_equal(read_table(tmp_path / "saved.csv"), table, check_exact=True)


def test_a_table_that_lost_rows_says_so(table, tmp_path, caplog):
    path = tmp_path / "reference.csv"
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:4]))
    assert read_table(path).attrs["finished"] is False
    assert "has 3 rows, but rtau wrote 8" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("t.csv", HEADER + "1,0,1,1,1234\n", "line 2: AU12_r is '1234'.*decimal mark"),
        ("t.csv", HEADER + "1,0,1,1,01. Mai\n", "line 2: AU12_r is '01. Mai'"),
        ("t.csv", HEADER + "1,0,1,1,2\n\n2,,1,1,2\n", "line 4: timestamp is missing"),
        ("t.csv", HEADER + "1,0,1,2,2\n", "line 2: success is '2', but it must be 0 or 1"),
        ("t.csv", HEADER + "1.234,0,1,1,2\n", "line 2: frame is 1.234"),
        ("t.csv", HEADER + "1,0,1,1,2,5\n", "line 2: 6 cells"),
        ("t.csv", HEADER + "1,0,1,1", "line 2: 4 cells"),
        ("t.csv", HEADER + "1,0,1", "line 2: 3 cells"),
        ("t.csv", HEADER.replace("\n", ",au12_R\n"), "two columns"),
        ("t.csv", HEADER.replace("AU12_r", "x"), "no column of intensities"),
        ("t.csv", "video,frame,subject,AU12\n", "no header line"),
        ("t.jsonl", '{"frame":1}\n{"fra', "line 2: not a JSON object"),
        ("t.jsonl", '{"frame":1,"timestamp":0,"confidence":1,"success":1,"AU12_r":[1]}', "line 1: AU12_r is"),
        ("t.jsonl", f'{{"frame":1,"timestamp":0,"confidence":1,"success":1,"AU12_r":{10**400}}}', "line 1: AU12_r is"),
        ("t.jsonl", '{"frame":1,"success":1}\n{"frame":2}', "line 2: not a JSON object"),
        ("t.jsonl", "[1]", "line 1: not a JSON object"),
        ("t.jsonl", "", "is empty"),
        ("t.parquet", "PAR1", "not Parquet"),
        *[(f"t.{format}", None, "No such file") for format in FORMATS],
    ],
)
def test_a_bad_table_gets_a_line_that_names_the_cause(tmp_path, name, text, words):
    if text is not None:
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{words}"):
        read_table(tmp_path / name)


@pytest.mark.parametrize("format", ["csv", "jsonl"])
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(row=st.integers(0, 3), cell=st.floats(-9, 9).map("{:.3f}".format) | st.sampled_from(['"x"', "1e9", "[1]"]))
def test_a_changed_cell_is_read_if_it_is_an_intensity_and_else_named(tmp_path, format, row, cell):
    cells = [cell if place == row else "1.5" for place in range(4)]
    pattern = {"csv": "%d,0,1,1,%s\n", "jsonl": '{"frame":%d,"timestamp":0,"confidence":1,"success":1,"AU12_r":%s}\n'}
    header = HEADER if format == "csv" else "\n"
    path = tmp_path / f"t.{format}"
    path.write_text(header + "".join(pattern[format] % frame_and_cell for frame_and_cell in enumerate(cells)))
    if cell[-1].isdigit() and -2 <= float(cell) <= 5:  # OpenFace's intensities fall a little below 0
        assert read_table(path)["AU12_r"].tolist() == [max(float(text), 0) for text in cells]
    else:
        with pytest.raises(InputError, match=f"line {row + 2}: AU12_r is"):
            read_table(path)


@pytest.mark.slow
@pytest.mark.parametrize("format", ["csv", "jsonl"])
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(where=st.floats(0, 1, exclude_max=True), patch=st.binary(max_size=3))
def test_damage_to_one_line_is_refused_or_leaves_the_others_as_they_were(tmp_path, format, where, patch):
    *lines, last = (STORED / f"table.{format}").read_bytes().splitlines(keepends=True)
    place = int(where * len(last))
    before = read_table(STORED / f"table.{format}").iloc[:-1]
    path = tmp_path / f"t.{format}"
    path.write_bytes(b"".join(lines))
    assert_frame_equal(read_table(path), before)
    path.write_bytes(b"".join(lines) + last[:place] + patch + last[place + 1 :])
    try:
        assert_frame_equal(read_table(path).iloc[: len(before)], before)
    except InputError as error:
        assert f"line {len(lines) + 1}:" in str(error) or "not UTF-8" in str(error)


@pytest.fixture(params=[*FORMATS, "edited"])
def long_table(request, feed, run, results, tmp_path, monkeypatch):
    images = [replace(result, source=f"{count},a.png") for count, result in enumerate(results * 30)]
    output = TableOutput(tmp_path / "t", format=request.param.replace("edited", "csv"))
    path = feed(output, images, replace(run, stills=True)).path
    if request.param == "edited":
        path.write_bytes(b"A title\n" + path.read_bytes())
    else:  # rtau's own tables must not need the slow reader
        monkeypatch.delattr(chunks, "read_sheet")
    return path


def test_a_table_reads_the_same_in_small_chunks(long_table, monkeypatch):
    whole = read_table(long_table)
    assert len(whole) == 240
    monkeypatch.setattr(chunks, "CHUNK_CELLS", 1)
    assert_frame_equal(read_table(long_table), whole, check_exact=True)


def test_a_compact_table_has_the_columns_asked_for_and_nearly_the_same_values(long_table):
    compact = read_table(long_table, lambda name: name == "pose_Rx", compact=True)
    assert [name for name in compact if name.startswith("pose")] == ["pose_Rx"]
    whole = read_table(long_table)[list(compact)]
    assert_frame_equal(compact.astype(whole.dtypes), whole, atol=0.002)


@pytest.mark.parametrize("convert", [pd.to_timedelta, pd.to_datetime])
def test_times_that_were_converted_are_not_read_as_seconds(table, tmp_path, convert):
    table.assign(timestamp=convert(table["timestamp"], unit="s")).to_parquet(tmp_path / "t.parquet")
    with pytest.raises(InputError, match=r"row 1: timestamp is .* must be a number of seconds"):
        read_table(tmp_path / "t.parquet")


@pytest.mark.slow
@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rows=st.lists(
        st.tuples(st.text("=+-@'\",;\t\r\n é1").map("{}.png".format), st.floats(0, 1e6), st.floats(0, 5)),
        min_size=1,
        max_size=4,
    )
)
def test_whatever_is_written_reads_back(feed, run, results, tmp_path, format, rows):
    stills = replace(run, names=("AU12",), stills=True)
    face = results[0].faces[0]
    written = [
        replace(results[0], source=name.strip(), time=time, faces=(replace(face, aus={"AU12": level}),))
        for name, time, level in rows
    ]
    read = read_table(feed(TableOutput(tmp_path / f"t.{format}"), written, stills).path)
    assert_frame_equal(read, one_table([feed(MemoryOutput(), written, stills)]), check_exact=True)


def test_a_table_of_format_version_2_opens_with_its_record():
    path = STORED.with_name("tables_v2") / "table.csv"
    assert read_table(path).attrs["finished"]
    assert read_provenance(path).unchanged
    assert read_sidecar(path).extra["changes"] == [{"kind": "calibration", "frame": 2, "timestamp": 0.1, "face_id": 0}]
