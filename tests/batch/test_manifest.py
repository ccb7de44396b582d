import csv
import io
import math
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtau.adaptation.trial_neutral import TrialNeutral
from rtau.batch import manifest
from rtau.batch.manifest import read_manifest
from rtau.errors import InputError

STORED = Path(__file__).parents[1] / "data" / "batch_v1" / "study.csv"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "rest.jpg").touch()

    def of(text):
        (folder / "study.csv").write_bytes(text.encode())
        return read_manifest(folder / "study.csv")

    return of


def test_the_stored_sample_is_read():
    first = STORED.parent / "p1/talk.mp4"
    assert [(t.path, t.subject, t.condition, t.span, t.rest) for t in read_manifest(STORED)] == [
        (first, "P01", "calm", (2.5, 10), TrialNeutral(first, (0, 2.5))),
        (first, "P01", "funny", (10, 20.25), TrialNeutral(first, (0, 2.5))),
        (STORED.parent / "p1/later.mp4", "P01", "naïve", (0, math.inf), TrialNeutral(first, (0, 2.5))),
        (STORED.parent / "p2.mp4", "P02", "calm", (1, math.inf), None),
    ]


def test_a_spreadsheets_export_reads_as_a_clean_file(read):
    (trial,) = read("\ufeffMy study\r\n\r\nEnd; Start; VIDEO; Neutral\r\n;;;\r\n2,5;NA;p1\\a.mp4;0,5–1,5 s\r\n")
    assert (trial.video, trial.span, trial.rest.span) == ("p1/a.mp4", (0, 2.5), (0.5, 1.5))


def test_a_blank_neutral_takes_that_of_its_video_and_never_another_persons(read):
    rows = "a.mp4,P1,", "a.mp4,P1,0-1", "b.mp4,P1,rest.jpg", "b.mp4,P1,", "a.mp4,P2,", "c.mp4,,0-2", "d.mp4,,"
    rests = [trial.rest and trial.rest.path.name for trial in read("\n".join(["video,subject,neutral", *rows]))]
    assert rests == ["a.mp4", "a.mp4", "rest.jpg", "rest.jpg", None, "c.mp4", None]


def test_a_column_that_may_be_misspelt_is_named(read, caplog):
    (trial,) = read("video;strat;site;Notes;dose\na.mp4;3;Leeds;late;1,5\n")
    assert trial.own == {"strat": "3", "site": "Leeds", "user_Notes": "late", "dose": "1.5"}
    assert [message.partition(": ")[2] for message in caplog.messages] == [
        "the column 'strat' is only carried along; did you mean start?"
    ]


def test_a_condition_that_is_spelt_two_ways_is_named(read, caplog):
    assert len(read("```\nvideo,condition\na.mp4,Joke\n---,---\nb.mp4,joke\n```")) == 2
    assert "'Joke' and 'joke' count as two conditions" in caplog.text


def test_rows_may_leave_out_their_trailing_blank_cells(read):
    header = "video,subject,condition,neutral,start,end,site\n"
    assert read(header + "a.mp4,P1\nb.mp4\n") == read(header + "a.mp4,P1,,,,,\nb.mp4,,,,,,\n")


@pytest.mark.parametrize("total", [",Total,,9", "Total,,,9", "Grand total:,1,,9", ",SUMME,,", "Total"])
def test_a_total_row_is_not_a_trial(read, total):
    trials = read(f"condition,video,start,end\nsum,a.mp4,1,9\n{total}\n")
    assert [(trial.video, trial.condition) for trial in trials] == [("a.mp4", "sum")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file\na.mp4", "no header line that names video"),
        ("video,subject\n", "lists no video"),
        ("video,subject\n,P1", "line 2: video is blank"),
        ("video\nrtsp://camera/a", "line 2: video is a URL"),
        ('video,subject\n"a.mp4,P1\nb.mp4",P2', "stray quotation mark"),
        ("video,start,end\na.mp4,5,2", "line 2: start is 5 and end is 2"),
        ("video,start\na.mp4,-1", "line 2: start is -1"),
        ("video,start\na.mp4,soon", "line 2: start is 'soon', which is not a number"),
        ("video,end\na.mp4,01:30:00", "line 2: a time with a colon reads two ways"),
        ("video,neutral\na.mp4,3-Jan", "line 2: neutral is '3-Jan', which is neither"),
        ("video,neutral\na.mp4,3-1", "line 2: neutral: '3-1' is not a range"),
        ("video,subject\na.mp4,P1\nb.mp4,p1", "line 3: the subject is 'p1', but line 2 has 'P1'"),
        ("video,subject,neutral\na,P,0-1\nb,P,0-1\nc,P,", "line 4: neutral is blank, and lines 2 and 3 give 'P'"),
    ],
)
def test_a_mistake_is_refused_with_its_line(read, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text)


def test_too_many_trials_are_refused(read):
    with pytest.raises(InputError, match="more than 100,000 rows"):
        read("video\n" + "a.mp4\n" * (manifest.MAX_TRIALS + 1))


WORDS = st.text('aé顔7 ,;"=', min_size=1, max_size=5).map(lambda text: f"x{text}x")
ROWS = st.lists(st.tuples(WORDS, WORDS, WORDS, st.integers(0, 99), st.integers(1, 99)), min_size=1, max_size=4)
FAULTS = {0: ["", "rtsp://a/b", "a\nb"], 3: ["soon", "-1", "1:30", "1e999", "999"], 4: ["0", "x", "-2"]}


def typed(rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["video", "condition", "site", "start", "end"], *rows])
    return text.getvalue()


@given(ROWS, st.sampled_from(",;\t"), st.data())
def test_any_sound_rows_read_back_and_one_fault_among_them_is_refused_with_its_line(read, rows, delimiter, data):
    rows = [[*texts, start, start + length] for *texts, start, length in rows]
    assert [[t.video, t.condition, t.own["site"], *t.span] for t in read(typed(rows, delimiter))] == rows
    row, column = data.draw(st.integers(0, len(rows) - 1)), data.draw(st.sampled_from(list(FAULTS)))
    rows[row][column] = data.draw(st.sampled_from(FAULTS[column]))
    with pytest.raises(InputError, match=f"line {row + 2}: "):
        read(typed(rows, delimiter))


@given(st.integers(0, 10**6), st.integers(1, 10**6), st.sampled_from([",.", ";,", "\t.", "\t,"]))
def test_seconds_read_back_in_any_dialect(read, start, length, marks):
    cells = [f"{hundredths / 100:.2f}".replace(".", marks[1]) for hundredths in (start, start + length)]
    (trial,) = read("\n".join(map(marks[0].join, [["start", "end", "video"], [*cells, "a.mp4"]])))
    assert trial.span == (start / 100, (start + length) / 100)
