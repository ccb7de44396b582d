import pytest

from rtau.errors import InputError

TABLE = """\
frame, face_id, timestamp, confidence, success, pose_Rx, AU01_r, AU12_r, AU01_c, AU28_c
1, 0, 0.000, 0.98, 1, 0.1, -0.31, 1.25, 0.00, 1.00
2, 0, 0.100, 0.03, 0, 0.0, 0.00, 0.00, 0.00, 0.00
3, 0, 0.200, 0.98, 1, 0.1, 2.50, 5.00, 1.00, 0.00
"""


def test_tracked_frames_label_the_original_video_not_the_one_drawn_on(write, imported):
    write({"processed/p1_a.csv": TABLE, "processed/p1_a.avi": "", "p1_a.mp4": ""})
    assert imported("openface", subject=r"p\d+") == {
        ("p1_a.mp4", 1, "p1"): {"AU01": 0, "AU12": 1.25},
        ("p1_a.mp4", 3, "p1"): {"AU01": 2.5, "AU12": 5},
    }


def test_a_subject_may_be_a_folder(write, imported):
    write({"p1/a.csv": TABLE, "p1/a.mp4": ""})
    assert {subject for *_, subject in imported("openface", subject=r"p\d+")} == {"p1"}


def test_an_avi_beside_its_table_counts_only_when_media_says_so(write, imported, folder):
    write({"a.csv": TABLE, "a.avi": ""})
    with pytest.raises(InputError, match="--media"):
        imported("openface", "a.csv")
    assert ("a.avi", 1, "") in imported("openface", "a.csv", media=folder)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.replace("3, 0,", "1, 1,"), "line 4: frame 1 "),
        (TABLE.replace("\n1, 0,", "\n0, 0,"), "line 2: frame.* 0"),
        (TABLE.replace("_r", "_x"), "line 1: .*-aus"),
    ],
    ids=["two faces", "from 0", "no AUs"],
)
def test_a_table_that_cannot_label_one_person_is_refused(write, imported, table, message):
    write({"a.csv": table, "a.mp4": ""})
    with pytest.raises(InputError, match=message):
        imported("openface")
