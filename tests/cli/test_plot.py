import re
from pathlib import Path

import PIL.Image
import pytest
from click.testing import CliRunner

import rtau
from rtau.cli import main

pytestmark = pytest.mark.slow

STORED = Path(__file__).parents[1] / "data" / "tables_v1" / "table.csv"
NAME = r"$\puff_$ щ"
TABLE = f"""frame, timestamp, confidence, success, AU04_r, AU12_r, AU28_c, {NAME}_r, AU12_left
1, 0.0, 0.98, 1, 0.5, 1.5, 0.00, 2, 1
2, 0.1, 0.98, 1, 0.6, 2.5, 1.00, 3, 2
"""


@pytest.fixture
def plot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text(TABLE, encoding="utf-8")
    return lambda *arguments: CliRunner().invoke(main, ["plot", *map(str, arguments)])


def labels(path):
    """Matplotlib notes each text of an SVG in a comment."""
    return re.findall("<!-- (.*) -->", Path(path).read_text(encoding="utf-8"))


def test_a_stored_table_becomes_a_picture(plot):
    assert plot(STORED, "-o", "new/p.PNG").exit_code == 0
    assert PIL.Image.open("new/p.PNG").format == "PNG"


def test_every_intensity_gets_a_lane_and_names_stay_text(plot):
    assert plot("t.csv", "-o", "p.svg").output == "Wrote p.svg\n"
    assert {"AU04 brow lowerer", "AU12 lip corner puller", NAME} <= set(labels("p.svg"))


def test_aus_are_picked_in_any_spelling_and_order(plot):
    plot("t.csv", "-o", "p.svg", "--aus", "au12_left, 12", "--aus", "AU4")
    assert [text.split()[0] for text in labels("p.svg") if text.startswith("AU")] == ["AU12_left", "AU12", "AU04"]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("t.csv -o p.png --aus AU99", 2, "no intensity 'AU99'; it has AU04, AU12"),
        ("t.csv -o p.doc", 2, "end it in .png"),
        ("t.csv -o t.csv", 2, "is an input"),
        ("gone.csv -o p.png", 1, "gone.csv"),
        ("t.csv -o t.csv/p.png", 1, "cannot write"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(plot, arguments, status, words):
    result = plot(*arguments.split())
    assert (result.exit_code, len(result.stderr.splitlines())) == (status, 1)
    assert words in result.stderr
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


@pytest.mark.parametrize("name", ["p.png", "p.jpg", "p.svg", "p.pdf"])
def test_a_plot_names_rtau_and_no_path(plot, name):
    plot("t.csv", "-o", name)
    assert f"rtau {rtau.__version__}".encode() in Path(name).read_bytes()
    assert Path.cwd().name.encode() not in Path(name).read_bytes()


def test_a_users_picture_is_replaced_only_with_overwrite(plot):
    Path("p.png").write_text("a photograph")
    assert plot("t.csv", "-o", "p.png").exit_code == 1
    assert Path("p.png").read_text() == "a photograph"
    assert plot("t.csv", "-o", "p.png", "--overwrite").exit_code == 0


def test_the_plot_of_a_table_that_has_changed_is_made_again(plot):
    plot("t.csv", "-o", "p.png")
    Path("t.csv").write_text(TABLE.replace("2.5", "4.5"), encoding="utf-8")
    assert plot("t.csv", "-o", "p.png").exit_code == 0


def test_the_plot_of_another_table_is_not_replaced(plot):
    plot("t.csv", "-o", "p.png")
    result = plot(STORED, "-o", "p.png")
    assert result.exit_code == 1
    assert "p.png" in result.stderr
