import cv2
import pytest

import rtau
from rtau.errors import InputError, SettingError


@pytest.fixture(scope="module")
def folder(pictures, tmp_path_factory):
    """At fps=1, a face rests at 0 and 2 s, smiles at 1 and 3 s, and is gone at 4 s."""
    folder = tmp_path_factory.mktemp("marks")
    images = [pictures["rest"], pictures["smile"]] * 2 + [pictures["rest"] * 0]
    for index, image in enumerate(images):
        cv2.imwrite(str(folder / f"{index}.bmp"), image)
    return folder


@pytest.mark.parametrize(
    ("rest", "peak", "error", "facts"),
    [
        pytest.param((0, 2), (1, 40), InputError, "peak.* 40 s.* 4.00 s", id="after the end"),
        pytest.param((0, 2), (1, 1e308), InputError, "peak.* 1e.308 s", id="huge"),
        pytest.param((-1, 2), (1, 3), SettingError, "rest.* -1 s", id="negative"),
        pytest.param((0, 4), (1, 3), InputError, "face.*rest.* 4 s", id="no face"),
        pytest.param((0, 2), (1, 2.5), InputError, "frame.*peak.* 2.5 s", id="between frames"),
        pytest.param((0, 2), (1, 2.01), SettingError, "rest.* 2 s.*peak.* 2.01 s", id="one frame as both"),
        pytest.param((0, 0), (1, 3), SettingError, r"rest.*\b1\b", id="one time twice"),
        pytest.param((0, 2), None, SettingError, r"peak.*\b0\b", id="no peaks"),
        pytest.param(range(21), (1, 3), SettingError, "rest.*21.*20", id="too many"),
        pytest.param((0, float("nan")), (1, 3), SettingError, "rest.*nan", id="not a number"),
        pytest.param("0,2", (1, 3), SettingError, "rest.*'0,2'", id="text"),
        pytest.param(None, None, SettingError, "--rest.*--peak", id="no marks"),
    ],
)
def test_bad_marks_name_their_cause(folder, base, rest, peak, error, facts):
    with pytest.raises(error, match=facts):
        rtau.teach("x", folder, fps=1, rest=rest, peak=peak, model=base)


def test_two_peaks_of_one_repetition_get_a_warning(pictures, base, tmp_path, notice_codes):
    for index, expression in enumerate(["rest", "smile", "smile", "rest"]):
        cv2.imwrite(str(tmp_path / f"{index}.bmp"), pictures[expression])
    rtau.teach("x", tmp_path, fps=2, rest=(0, 1.5), peak=(0.5, 1), model=base)
    assert "peaks-too-close" in notice_codes()
