import pandas as pd
import PIL.Image
import pytest
from click.testing import CliRunner

import rtau
from rtau.assets import SAMPLE_CREDIT
from rtau.cli import main
from rtau.view.style import bgr, face_colour
from tests.rig import Screen, coloured, running, until


@pytest.mark.slow
def test_the_demo_shows_a_window_and_writes_its_files_even_if_that_is_closed(tmp_path):
    with Screen(tmp_path) as screen, running("demo", env=screen.env, cwd=tmp_path) as process:
        until(lambda: coloured(screen.picture(), bgr(face_colour(0))).any())
        screen.press("q")
        said, complaints = process.communicate(timeout=200)
    assert (process.returncode, complaints) == (0, "")
    folder = tmp_path / "rtau-demo"
    assert all(words in said for words in (SAMPLE_CREDIT, "sample.csv", "sample.png", "annotated.mp4", "rtau live"))
    table = pd.read_csv(folder / "sample.csv", index_col="frame")
    assert table.loc[320:400, "AU12_r"].mean() > 2.5
    assert table.loc[25:55, "AU45_r"].mean() > 3
    assert PIL.Image.open(folder / "sample.png").width > 1000
    with rtau.frames(folder / "sample.annotated.mp4") as video:
        assert video.count == len(table) == 472


def test_a_folder_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    (tmp_path / "file").touch()
    result = CliRunner().invoke(main, ["demo", "-o", str(tmp_path / "file")])
    assert (result.exit_code, result.stdout) == (1, "")
    assert "cannot write" in result.stderr
