import csv
import json
import math
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from rtau.errors import SettingError
from rtau.results import AUS, Result
from rtau.tables.formats import FORMATS, PARQUET_GROUP_ROWS
from rtau.tables.memory import MemoryOutput, one_table
from rtau.tables.reader import read_table
from rtau.tables.table import TableOutput


def test_columns_have_openface_names_in_a_fixed_order(feed, run, tmp_path):
    feed(TableOutput(tmp_path / "t.csv"), run=replace(run, names=AUS))
    start = ["frame", "face_id", "timestamp", "confidence", "success", "pose_Rx", "pose_Ry", "pose_Rz"]
    outputs = [f"{au}_r" for au in AUS] + [f"{au}_c" for au in AUS]
    expected = [*start, *outputs, "hidden_brows", "hidden_eyes", "hidden_mouth"]
    assert list(pd.read_csv(tmp_path / "t.csv"))[: len(expected)] == expected


def test_a_row_holds_its_faces_values(table, results):
    assert table["frame"].tolist() == [1, 2, 2, 3, 3, 4, 5, 6]
    assert table["face_id"].tolist() == [0, 0, 3, 0, 3, 3, 0, 4]
    row = table.iloc[2]
    face = results[1].faces[1]
    assert row["timestamp"] == 0.033333
    assert row["confidence"] == pytest.approx(face.quality, abs=5e-4)
    assert row[["pose_Rx", "pose_Ry", "pose_Rz"]].tolist() == pytest.approx(face.pose, abs=5e-5)
    assert {name: row[f"{name}_r"] for name in face.aus} == pytest.approx(face.aus, abs=5e-4)
    assert {name: row[name] for name in face.sides} == pytest.approx(face.sides, abs=5e-4)
    assert {name for name in face.aus if row[f"{name}_c"]} == face.active


@pytest.mark.parametrize(("openface", "cell"), [(False, ""), (True, "0")])
def test_a_frame_without_a_face_keeps_its_row(feed, tmp_path, openface, cell):
    feed(TableOutput(tmp_path / "t.csv", openface=openface))
    cells = (tmp_path / "t.csv").read_text("utf-8").splitlines()[7].replace(" ", "").split(",")
    assert cells[:5] == ["5", "0", "0.133333", "0.0", "0"]
    assert {text.removesuffix(".0") for text in cells[5:]} == {cell}


def test_a_script_written_for_openface_runs(feed, results, tmp_path):
    feed(TableOutput(tmp_path / "t.csv", openface=True))
    with (tmp_path / "t.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, skipinitialspace=True))
    smiles = sum(face.aus["AU12"] for result in results for face in result.faces)
    assert sum(float(row["AU12_r"]) for row in rows) == pytest.approx(smiles, abs=0.005)
    assert sum(int(row["success"]) for row in rows) == 7


@pytest.mark.parametrize("frames", [4, 6])
def test_the_dataframe_is_what_pandas_reads_from_the_file(feed, run, results, tmp_path, frames):
    feed(TableOutput(tmp_path / "t.parquet", sides=True), results[:frames])
    gathered = one_table([feed(MemoryOutput(), results[:frames], replace(run, include=("sides",)))])
    assert_frame_equal(gathered, pd.read_parquet(tmp_path / "t.parquet"), check_exact=True)


def test_json_has_null_for_what_is_not_a_number(feed, results, tmp_path):
    face = results[0].faces[0]
    broken = replace(results[0], faces=(replace(face, aus={**face.aus, "AU01": math.nan}),))
    feed(TableOutput(tmp_path / "t.jsonl"), [broken, results[4]])
    assert [json.loads(line)["AU01_r"] for line in (tmp_path / "t.jsonl").read_text().splitlines()] == [None, None]


def test_parquet_holds_more_rows_than_one_group(feed, tmp_path):
    count = PARQUET_GROUP_ROWS + 10
    feed(TableOutput(tmp_path / "t.parquet"), [Result(n, n / 30, ()) for n in range(count)])
    assert pd.read_parquet(tmp_path / "t.parquet")["frame"].tolist() == list(range(count))


@pytest.mark.parametrize("format", FORMATS)
def test_image_names_come_back_as_they_were(feed, run, results, tmp_path, format):
    names = ["=cmd|x.png", 'a,"b"\nc.png', "顔/1.png", "007", "NA", "latin\udce9.png"]
    stills = [replace(result, faces=result.faces[:1], source=name) for result, name in zip(results, names, strict=True)]
    feed(TableOutput(tmp_path / f"t.{format}"), stills, replace(run, stills=True))
    read = read_table(tmp_path / f"t.{format}")
    assert read["source"].tolist() == [*names[:-1], r"latin\udce9.png"]
    assert_frame_equal(read, one_table([feed(MemoryOutput(), stills, replace(run, stills=True))]))


def test_a_spreadsheet_runs_no_name_as_a_formula(feed, run, results, tmp_path):
    feed(TableOutput(tmp_path / "t.csv"), [replace(results[0], source="@SUM(1).png")], replace(run, stills=True))
    text = (tmp_path / "t.csv").read_text("utf-8")
    assert "\n'@SUM(1).png," in text
    assert "\"'=puff" in text


def test_a_dash_is_standard_output(feed, tmp_path, capsysbinary, monkeypatch):
    monkeypatch.chdir(tmp_path)
    feed(TableOutput("-"))
    assert not list(tmp_path.iterdir())
    feed(TableOutput("t.csv"))
    assert capsysbinary.readouterr().out == (tmp_path / "t.csv").read_bytes()


def test_a_given_format_overrides_the_suffix(feed, table, tmp_path):
    feed(TableOutput(tmp_path / "t.txt", format="jsonl", sides=True))
    assert (tmp_path / "t.txt").read_text().startswith('{"frame":1,')
    assert_frame_equal(read_table(tmp_path / "t.txt"), table)


@pytest.mark.parametrize(
    ("path", "format", "words"),
    [("t.xlsx", None, "end it in .csv"), ("t.csv", "xls", "not a table format"), ("-", "parquet", "name a file")],
)
def test_an_unusable_format_is_refused_at_once(path, format, words):
    with pytest.raises(SettingError, match=words):
        TableOutput(path, format=format)


@pytest.mark.slow
def test_writing_a_table_does_not_load_pandas(tmp_path):
    program = """
import sys
from rtau.tables.table import TableOutput
from rtau.results import AUS, Result, Run
for name in ("t.csv", "t.jsonl", "t.parquet"):
    table = TableOutput(f"{sys.argv[1]}/{name}")
    table.open(Run(AUS, "")), table.write(Result(1, 0.0, ())), table.close(True)
sys.exit("pandas" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program, tmp_path]).returncode == 0
