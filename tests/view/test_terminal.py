import io

import pytest
from rich.console import Console

from rtau.results import AUS
from rtau.view.terminal import text_bars
from tests.rig import face


def lines(faces, names=AUS, width=80, height=24, encoding="utf-8"):
    """What a terminal of this size would show."""
    console = Console(file=io.TextIOWrapper(io.BytesIO(), encoding), width=width, height=height, color_system=None)
    console.print(text_bars(names, faces, "30 fps · delay 5 ms", console))
    console.file.seek(0)
    return console.file.read().splitlines()


def test_a_doubt_is_named_over_the_bars():
    assert "dark" in lines([face(doubt="dark")])[0]


def test_each_output_has_a_named_bar():
    shown = lines([face(AU12=2.5)])
    assert shown[9].split() == ["AU12", "lip", "corner", "puller", "█" * 20 + "·" * 20, "2.5"]


@pytest.mark.parametrize("count", [0, 1, 2, 16])
def test_many_outputs_and_faces_fit_the_terminal(count):
    names = [*AUS, *(f"gesture{n}" for n in range(20))]
    shown = lines([face(face_id, names=names) for face_id in range(count)], names)
    assert len(shown) <= 24
    assert max(map(len, shown)) <= 80
    assert "gesture19" in "".join(shown)


def test_a_name_is_neither_markup_nor_a_control_code():
    names = ["[red]puff[/red] :smile:", "\x1b[2J"]
    shown = "".join(lines([face(names=names)], names))
    assert names[0] in shown
    assert "\x1b" not in shown


def test_a_terminal_without_unicode_gets_plain_bars():
    assert "####...." in lines([face(AU12=2.5)], encoding="ascii")[9]
