from dataclasses import replace

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from rtau.errors import InputError
from rtau.tables import chunks
from rtau.tables.chunks import column_names, read_chunks
from rtau.tables.formats import FORMATS
from rtau.tables.table import TableOutput


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("openface", [False, True])
def test_chunks_hold_every_cell_as_it_was_written(feed, results, tmp_path, monkeypatch, format, openface):
    monkeypatch.setattr(chunks, "CHUNK_CELLS", 1)
    for name in (f"t.{format}", "reference.parquet"):
        feed(TableOutput(tmp_path / name, openface=openface), results * 15)
    read = list(read_chunks(tmp_path / f"t.{format}"))
    assert [len(chunk) for chunk in read] == [100, 20]
    expected = pd.read_parquet(tmp_path / "reference.parquet").astype(float)
    assert_frame_equal(pd.concat(read, ignore_index=True), expected, check_exact=True)


@pytest.mark.parametrize("format", FORMATS)
def test_the_names_of_images_come_back_as_they_were(feed, run, results, tmp_path, format):
    names = ["=1.png", " spaced.png", "007", "NA", 'a,"b".png']
    stills = [replace(results[0], source=name) for name in names]
    (chunk,) = read_chunks(feed(TableOutput(tmp_path / f"t.{format}"), stills, replace(run, stills=True)).path)
    assert chunk["source"].tolist() == names


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_table_without_rows_still_has_its_columns(feed, tmp_path, format):
    path = feed(TableOutput(tmp_path / f"t.{format}"), []).path
    assert column_names(path)[:3] == ["frame", "face_id", "timestamp"]


@pytest.mark.parametrize("format", FORMATS)
def test_a_table_that_was_cut_off_is_named(feed, tmp_path, format):
    path = feed(TableOutput(tmp_path / f"t.{format}")).path
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=path.name):
        list(read_chunks(path))
