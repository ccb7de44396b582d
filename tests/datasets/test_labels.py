import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtau.datasets.labels import Labels, label_file, read_labels
from rtau.errors import InputError
from rtau.limits import MAX_LABEL_ROWS
from rtau.results import AUS
from rtau.training.evaluate import subject_folds

NAN = math.nan
CLEAN = "video,frame,subject,AU01,AU12\nclips/a.mp4,1,ann,0,1.5\nb é.mp4,20,007,,5\n"
UNNAMED = "video,frame,subject,AU12\na.mp4,1,,1\n./a.mp4,2,,1\nb.mp4,1,,1\n"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("labels").resolve() / "labels.csv"


def read(path, text, **settings):
    path.write_bytes(text.encode())
    return read_labels(path, **settings)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(CLEAN, id="clean"),
        pytest.param(CLEAN.replace(",", ";").replace("1.5", "1,5"), id="semicolons and decimal commas"),
        pytest.param(CLEAN.replace("1.5", '"1,5"'), id="a quoted decimal comma"),
        pytest.param(CLEAN.replace(",", "\t"), id="tabs"),
        pytest.param("\ufeff" + CLEAN.replace("\n", "\r\n"), id="byte-order mark and CRLF"),
        pytest.param(CLEAN.replace("\n", "\n\n,,,,\n"), id="blank rows"),
        pytest.param("Video labels, by frame,,,\n\n" + CLEAN, id="a title"),
        pytest.param(CLEAN.replace(",", ", "), id="spaces"),
        pytest.param(CLEAN.replace("\n", ",,\n"), id="empty columns"),
        pytest.param(CLEAN.replace("AU01,AU12", "AU1,au12").replace("video", "Video"), id="case"),
        pytest.param(CLEAN.replace("AU01,AU12", "AU01_r,AU 12"), id="other spellings"),
        pytest.param(CLEAN.replace(",,5", ",9,E"), id="FACS codes"),
        pytest.param(CLEAN.replace(",,5", ",NA,5.0").replace(",20,", ",20.0,"), id="from R or pandas"),
        pytest.param("AU12,subject,AU01,frame,video\n1.5,ann,0,1,clips/a.mp4\n5,007,,20,b é.mp4", id="column order"),
        pytest.param(CLEAN.replace("/", "\\"), id="Windows paths"),
        pytest.param(CLEAN + "./clips/a.mp4,1,ann,0,\nc.mp4,1,cy,,\n", id="a repeated row and an unlabelled one"),
        pytest.param(CLEAN.replace("0,1.5", "0,") + "clips/a.mp4,1,ann,,1.5\n", id="a row for each AU"),
    ],
)
def test_a_spreadsheets_export_reads_as_a_clean_file(path, text):
    labels = read(path, text)
    assert labels.names == ("AU01", "AU12")
    assert labels.videos == (path.parent / "clips/a.mp4", path.parent / "b é.mp4")
    assert (labels.frames.tolist(), labels.subjects) == ([1, 20], ("ann", "007"))
    np.testing.assert_array_equal(labels.values, [[0, 1.5], [NAN, 5]])


def test_a_subject_is_one_person_however_an_accent_is_encoded(path):
    labels = read(path, "video,frame,subject,AU12\na.mp4,1,Zoë,1\na.mp4,2,Zoe\u0308,1\nb.mp4,1,Zoe\u0308,1\n")
    assert labels.subjects == ("Zoë",) * 3


def test_without_subjects_each_video_stands_in_for_one(path):
    labels = read(path, UNNAMED).take([0, 1, 2])
    assert (labels.subjects, labels.subjects_named) == (("a.mp4", "a.mp4", "b.mp4"), False)


def test_a_file_without_subjects_cannot_be_split_into_folds(path):
    labels = read(path, UNNAMED)
    with pytest.raises(InputError, match="--subject"):
        subject_folds(labels, 2)


def test_a_blank_subject_above_a_named_one_is_refused(path):
    with pytest.raises(InputError, match="line 2: subject"):
        read(path, "video,frame,subject,AU12\na.mp4,1,,1\nb.mp4,1,bo,1\n")


def test_the_stored_sample_opens():
    labels = read_labels(Path(__file__).parents[1] / "data" / "sample_labels.csv")
    assert (labels.names, len(labels), labels.values[0, 2]) == (AUS, 15, 1.5)


def test_paths_are_relative_to_the_root_if_one_is_given(path):
    assert read(path, CLEAN, root=path.parent / "disk").videos[1] == path.parent / "disk" / "b é.mp4"


@pytest.mark.parametrize(
    ("row", "named"),
    [
        ("a.mp4,2,al,0,7", "AU12.* 7.* 0-5"),
        ("a.mp4,2,al,-1,0", "AU01.* -1"),
        ("a.mp4,2,al,0,F", "AU12.*'F'"),
        ("a.mp4,0,al,0,0", "frame.* 0"),
        ("a.mp4,2.5,al,0,0", "frame.*'2.5'"),
        ("a.mp4,,al,0,0", "frame"),
        (",2,al,0,0", "video"),
        ("a.mp4,2,,0,0", "subject"),
        ("a.mp4,2,al,0,1,5", "6 cells"),
        ("clips/a.mp4,1,ann,0,2", "AU12.* 2.* 1.5 .* line 2"),
        ("clips/a.mp4,2,Ann,0,2", "'Ann'.* line 2 .*video.*'ann'"),
        ("c.mp4,2,Ann,0,2", "line 2 .*'ann'"),
        ("c.mp4,2,ａｎｎ,0,2", "line 2 .*'ann'"),
    ],
)
def test_a_bad_row_is_an_error_that_names_its_line(path, row, named):
    with pytest.raises(InputError, match=f"labels.csv line 5: .*{named}"):
        read(path, f"{CLEAN}\n{row}\n")


@pytest.mark.parametrize(
    ("header", "row", "named"),
    [
        ("AU1,AU01_r", "1,1", "line 1: .*AU01"),
        ("note", "blurry", "line 1: .*pain_r"),
        ("AU1", "9", "labels.csv has"),
        ("coder", "A", "line 1: .*pain_r"),
        ("lab,pain", "A,B", "line 1: .*pain_r"),
        ("AU12_L,AU12_R", "4,0", "'AU12_R'.* AU12 "),
        ("AU04,au12_r,au12_l", "1,0,4", "'au12_r'"),
        ("AU14_L,AU12_R", "4,0", "'AU12_R'"),
        ("wink_l,wink_r", "4,0", " wink_r "),
    ],
)
def test_a_file_without_clear_labels_is_refused(path, header, row, named):
    with pytest.raises(InputError, match=named):
        read(path, f"video,frame,subject,{header}\na.mp4,1,al,{row}\n")


@pytest.mark.parametrize(
    ("header", "row", "names", "warned"),
    [
        ("AU12,note,AU12_c", "1,blurry,1", ("AU12",), False),
        ("AU12,trial", "1,2", ("AU12",), True),
        ("AU12,coder", "1,B", ("AU12",), True),
        ("AU12,puff_r", "1,2", ("AU12", "puff"), False),
        ("pain,note", "2,blurry", ("pain",), False),
        ("pain,coder", "2,A", ("pain",), True),
        ("pain,lab", "2,A", ("pain",), True),
        ("pain,Rater ID,trial", "C,1,2", ("pain",), True),
        ("AU12,AU12_L,AU12_R", "4,4,0", ("AU12",), True),
        ("AU12_r,AU12_left,AU12_right", "4,4,0", ("AU12",), True),
        ("AU12_r,AU12_L,AU12_R", "4,4,0", ("AU12",), True),
        ("AU12_R", "4", ("AU12",), False),
        ("AU12,AU04", "1,", ("AU12",), False),
    ],
)
def test_another_column_is_a_label_only_where_that_is_clear(path, caplog, header, row, names, warned):
    assert read(path, f"video,frame,subject,{header}\na.mp4,1,al,{row}\n").names == names
    assert bool(caplog.records) == warned


@pytest.mark.parametrize("rows", [[1], [False, True], np.array([-1])])
def test_take_picks_rows_by_index_or_by_mask(path, rows):
    labels = read(path, CLEAN)
    taken = labels.take(rows)
    assert (taken.subjects, taken.videos, taken.lines.tolist()) == (("007",), labels.videos[1:], [3])
    assert (taken.frames.tolist(), taken.values[0, 1]) == ([20], 5)


def test_taking_no_rows_keeps_the_columns(path):
    assert read(path, CLEAN).take([]).values.shape == (0, 2)


WORDS = st.text("aé顔=+-@',;\" 1", min_size=1, max_size=6).map(str.strip).filter(bool)
VALUES = st.integers(0, 500).map(lambda hundredths: hundredths / 100)


@given(st.dictionaries(WORDS, st.tuples(WORDS, st.integers(1, 10**7), VALUES, VALUES | st.just(NAN)), max_size=4))
def test_what_is_written_reads_back_and_holds_no_formula(path, rows):
    rows = {**rows, "first": ("=al", 1, 0.0, 5.0)}
    videos = tuple(path.parent / f"{name}.mp4" for name in rows)
    subjects, frames, *values = zip(*rows.values(), strict=True)
    written = Labels(path, ("AU12", "-puff"), videos, np.array(frames), subjects, None, np.transpose(values))
    path.write_bytes(label_file(written))
    labels = read_labels(path)
    assert (labels.names, labels.videos, labels.subjects) == (("AU12", "-puff"), videos, subjects)
    assert tuple(labels.frames) == frames
    np.testing.assert_array_equal(labels.values.T, values)
    written_text = path.read_text("utf-8")
    assert "'-puff_r" in written_text
    assert "first.mp4,1,'=al,0,5\n" in written_text


@given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.sampled_from('\0\r\n\t",;.-9eé ')), min_size=1, max_size=4))
def test_any_slip_of_the_keyboard_gives_labels_in_range_or_one_line(path, slips):
    text = CLEAN
    for position, character in slips:
        text = text[:position] + character + text[position:]
    try:
        labels = read(path, text)
    except InputError as error:
        assert str(error).isprintable()
        assert "labels.csv" in str(error)
    else:
        assert 0 <= np.nanmin(labels.values) <= np.nanmax(labels.values) <= 5
        assert labels.frames.min() >= 1


CAPPED = """
import resource, sys, psutil
from rtau.errors import InputError
from rtau.datasets.labels import read_labels

resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 32 * 2**20,) * 2)
for path in sys.argv[1:]:
    try:
        read_labels(path)
    except InputError as error:
        print(ascii(error))
"""


def refusals(*paths, **environment):
    command = [sys.executable, "-c", CAPPED, *paths]
    return subprocess.check_output(command, text=True, env=os.environ | environment).splitlines()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_files_past_the_limits_are_refused_within_32_mb(tmp_path):
    rows = "".join(f"a.mp4,{frame},al,1\n" for frame in range(1, 1001))
    (tmp_path / "long.csv").write_text("video,frame,subject,AU12\n" + rows * (MAX_LABEL_ROWS // 1000 + 1))
    with (tmp_path / "wide.csv").open("wb") as file:
        file.truncate(2**30)
    long, wide = refusals(tmp_path / "long.csv", tmp_path / "wide.csv")
    assert "2,000,000" in long
    assert "line 1:" in wide


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, file names are always Unicode")
def test_a_name_that_the_locale_cannot_hold_is_an_error_that_names_its_line(path):
    path.write_bytes(CLEAN.encode())
    [message] = refusals(path, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert "line 3:" in message
    assert "PYTHONUTF8" in message


@pytest.mark.parametrize("heading", ["chosen_for", "Chosen For"])
def test_checking_frames_are_known_however_their_heading_is_typed(path, heading):
    labels = read(path, f"video,frame,subject,{heading},AU12\na.mp4,1,ann,Checking,1\na.mp4,2,ann,adapting,1\n")
    assert labels.is_checking.tolist() == [True, False]
