import pytest

from rtau.errors import InputError

S5 = "cohn-kanade-images/S005/001/S005_001_000000"
S10 = "cohn-kanade-images/S010/002/S010_002_000000"
SEQUENCE = "042-ll042/ll042t1aaaff/ll042t1aaaff"


def rows(*lines):
    """Lines of numbers as these data sets write them."""
    text = ""
    for numbers in lines:
        text += "".join(f"   {number:.7e}" for number in numbers) + "\r\n"
    return text


@pytest.fixture
def ck(write):
    write(dict.fromkeys([f"{S5}01.png", f"{S5}02.png", f"{S5}11.png", f"{S10}01.png", f"{S10}14.png"], ""))


def test_ck_reads_unlisted_as_absent_and_zero_as_not_graded(ck, write, imported):
    write(
        {
            "FACS/S005/001/S005_001_00000011_facs.txt": rows((9, 4), (12, 0), (25, 0), (61, 2)),
            "FACS/S010/002/S010_002_00000014_facs.txt": rows((12, 3), (12, 2), (12, 0)),
        }
    )
    assert imported("ck+") == {
        (f"{S5}11.png", 1, "S005"): {"AU09": 4},
        (f"{S10}14.png", 1, "S010"): {"AU09": 0, "AU12": 3},
    }


def test_ck_expressions_run_from_the_first_image_to_the_peak(ck, write, imported):
    write({"Emotion/S005/001/S005_001_00000011_emotion.txt": rows((3,))})
    assert imported("ck+expressions") == {
        (f"{S5}01.png", 1, "S005"): {"disgust": 0},
        (f"{S5}11.png", 1, "S005"): {"disgust": 5},
    }


@pytest.mark.parametrize(
    ("kind", "suffix", "text", "message"),
    [
        ("ck+", "facs", "12\n", "line 1: "),
        ("ck+", "facs", "1 1\n12 7\n", "line 2: AU12.* 7"),
        ("ck+expressions", "emotion", "8\n", "0-7"),
        ("ck+expressions", "emotion", "", "0-7"),
    ],
)
def test_a_bad_file_is_named(ck, write, imported, kind, suffix, text, message):
    write({f"S005_001_00000011_{suffix}.txt": text})
    with pytest.raises(InputError, match=f"{suffix}.txt .*{message}"):
        imported(kind)


def test_unbc_reads_an_empty_file_as_rest_and_leaves_out_ungraded_eye_closure(write, imported):
    write(
        {
            f"Images/{SEQUENCE}001.png": "",
            f"Images/{SEQUENCE}002.png": "",
            f"Frame_Labels/FACS/{SEQUENCE}001_facs.txt": "",
            f"Frame_Labels/FACS/{SEQUENCE}002_facs.txt": rows((4, 2, 0, 0), (6, 3, 0, 0), (43, 1, 0, 0)),
        }
    )
    assert imported("unbc") == {
        (f"Images/{SEQUENCE}001.png", 1, "ll042"): {"AU04": 0, "AU06": 0},
        (f"Images/{SEQUENCE}002.png", 1, "ll042"): {"AU04": 2, "AU06": 3},
    }


def test_unbc_pain_scores_become_six_levels(write, imported):
    for score in range(17):
        name = f"{SEQUENCE}{score + 1:03}"
        write({f"Images/{name}.png": "", f"Frame_Labels/PSPI/{name}_facs.txt": rows((score,))})
    assert [values["pain"] for values in imported("unbc").values()] == [0, 1, 2, 3, 4, 4] + [5] * 11
