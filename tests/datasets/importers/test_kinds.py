import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rtau.datasets.importers import job
from rtau.datasets.importers.kinds import KINDS, import_labels
from rtau.errors import InputError, SettingError

TABLE = "frame,success,AU12_r\n1,1,2\n2,1,3\n"


@pytest.mark.parametrize("kind", KINDS)
def test_a_folder_in_another_layout_is_refused_and_nothing_is_written(write, imported, folder, kind):
    write({"readme.md": ""})
    with pytest.raises(InputError, match=re.escape(str(folder))):
        imported(kind)
    assert not (folder.parent / "labels.csv").exists()


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("fera", {}, "'fera'.*disfa, bp4d"),
        ("disfa", {"fill_zero": True}, "--fill-zero.*elan"),
        ("openface", {"subject": "("}, r"--subject '\('"),
        ("openface", {"subject": "p[0-9]"}, "--subject.*a.mp4"),
        ("openface", {"path": "gone"}, "gone"),
    ],
)
def test_an_option_that_cannot_work_is_refused(write, imported, kind, options, message):
    write({"a.csv": TABLE, "a.mp4": ""})
    with pytest.raises((SettingError, InputError), match=message):
        imported(kind, **options)


def test_the_output_never_replaces_an_input(write, folder):
    write({"a.csv": TABLE, "a.mp4": ""})
    with pytest.raises(SettingError, match=r"a\.csv"):
        import_labels("openface", folder, folder / "a.csv", overwrite=True)
    assert (folder / "a.csv").read_text() == TABLE


def test_a_second_import_replaces_the_first_ones_output_in_the_same_folder(write, folder, caplog):
    write({"a.csv": TABLE, "a.mp4": ""})
    for _ in range(2):
        assert len(import_labels("openface", folder, folder / "labels.csv")) == 2
    assert not caplog.text


def test_more_rows_than_a_label_file_may_hold_are_refused(write, imported, monkeypatch):
    monkeypatch.setattr(job, "MAX_LABEL_ROWS", 1)
    write({"a.csv": TABLE, "a.mp4": ""})
    with pytest.raises(InputError, match=" 1 frames"):
        imported("openface")


@pytest.mark.parametrize(
    ("kind", "name", "text", "picture"),
    [
        ("openface", "a.csv", TABLE, "a.mp4"),
        ("bp4d", "F001_T1_AU06.csv", "1,2\n2,3\n", "F001/T1/1.jpg"),
        ("ck+", "S005_001_11_facs.txt", "9.0e+00 4.0e+00\n1.7e+01 2.0e+00\n", "S005_001_11.png"),
    ],
    ids=["openface", "bp4d", "ck+"],
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])  # each example writes the same files anew
@given(slips=st.lists(st.tuples(st.integers(0, 40), st.sampled_from('\0\r\n\t",;.-9eé ')), min_size=1, max_size=3))
def test_any_slip_gives_a_label_file_that_reads_or_one_line(write, imported, kind, name, text, picture, slips):
    for position, character in slips:
        text = text[:position] + character + text[position:]
    write({name: text, picture: ""})
    try:
        rows = imported(kind)
    except InputError as error:
        assert str(error).isprintable()
        assert "labels.csv" not in str(error)
    else:
        assert rows
        for intensities in rows.values():
            assert all(0 <= intensity <= 5 for intensity in intensities.values())
