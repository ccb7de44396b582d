"""The programs in `demos/`, run as scripts."""

import re
import runpy
import shutil
import sys
from importlib import resources
from pathlib import Path

import cv2
import nbformat
import pandas as pd
import PIL.Image
import pytest
from nbclient import NotebookClient

import rtau
from rtau.assets import SAMPLE_CLIP
from tests.rig import Camera, turner

LONDON = Path(__file__).parents[1] / "data" / "london"
SITTER = "099"
DEMOS = Path(__file__).parents[2] / "demos"


@pytest.fixture(scope="module")
def package(ffmpeg, tmp_path_factory):
    """A package folder whose clip is a short cut of the bundled one: shut eyes, then a smile."""
    folder = tmp_path_factory.mktemp("package")
    path = folder / SAMPLE_CLIP.relative_to(resources.files("rtau"))
    path.parent.mkdir()
    cut = "select='between(n,25,32)+between(n,330,337)',setpts=N/5/TB"
    ffmpeg("-t", 15, "-i", SAMPLE_CLIP, "-vf", cut, "-r", 5, "-preset", "veryfast", path)
    return folder


@pytest.fixture
def run(package, tmp_path, monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(DEMOS / name), run_name="__main__")
        return capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    files = resources.files
    monkeypatch.setattr(resources, "files", lambda name: package if name == "rtau" else files(name))
    Camera(monkeypatch, None).plugged = False
    return run


@pytest.mark.slow
def test_the_webcam_script_falls_back_to_the_bundled_clip(run):
    printed, errors = run("webcam.py")
    assert "bundled clip" in errors
    assert "AU45 eye closure" in printed.splitlines()[0]
    assert "AU12 lip corner puller" in printed.splitlines()[-1]


@pytest.mark.slow
def test_a_program_with_its_own_mediapipe_reads_the_smile(run):
    pytest.importorskip("mediapipe")
    smiles = [float(line.split()[-1]) for line in run("own_mediapipe.py").out.splitlines()]
    assert len(smiles) > 10
    assert smiles[-1] > 2


@pytest.mark.slow
def test_the_head_scrolls_the_menu_and_a_smile_chooses(run, monkeypatch):
    rest, smile = (next(iter(rtau.frames(LONDON / f"{SITTER}_{kind}.jpg"))).image for kind in ("neutral", "smiling"))
    looking_down = turner(rest)(0, 35)
    video = cv2.VideoWriter("menu.avi", cv2.VideoWriter.fourcc(*"MJPG"), 15, rest.shape[1::-1])
    for image in [rest] * 20 + [looking_down] * 20 + [rest] * 15 + [smile] * 20:
        video.write(image)
    video.release()
    monkeypatch.delenv("DISPLAY", raising=False)
    _, *menus, choice = run("hands_free_menu.py", "menu.avi").out.splitlines()
    assert [menu.split()[0] for menu in menus[:2]] == ["tea", "coffee"]
    assert choice == f"You chose {menus[-1].split()[2]}."


@pytest.mark.slow
def test_talk_does_not_work_the_menu(run, data, monkeypatch):
    """She smiles and looks about as she speaks."""
    monkeypatch.delenv("DISPLAY", raising=False)
    assert run("hands_free_menu.py", str(data / "talk" / "hdtf26.mp4")).out.splitlines()[1:] == []


@pytest.mark.slow
def test_the_notebook_runs_in_a_kernel_and_shows_a_bar_pictures_and_tables(tmp_path):
    notebook = nbformat.read(DEMOS / "notebook.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.data for output in outputs if "data" in output]
    assert sum("image/png" in data for data in shown) == 2
    assert any("lip corner puller" in data.get("text/html", "") for data in shown)
    assert any("grin" in data.get("text/html", "") for data in shown)
    assert "100%" in "".join(output.get("text", "") for output in outputs)


@pytest.mark.slow
def test_the_attentive_face_answers_eye_contact_a_smile_and_a_nod(run, pictures, monkeypatch):
    turn = turner(pictures["ahead"])
    nod = [turn(0, degrees) for degrees in [0] * 8 + [10, 14, 10, 0, -10, -14, -10, 0] * 2 + [0] * 9]
    video = cv2.VideoWriter("nod.avi", cv2.VideoWriter.fourcc(*"MJPG"), 15, (640, 360))
    for image in [next(iter(rtau.frames(SAMPLE_CLIP))).image] * 8 + nod:
        video.write(image)
    video.release()
    monkeypatch.delenv("DISPLAY", raising=False)
    printed = run("attentive.py", "nod.avi").out
    assert "Hello!" in printed
    assert "Nice smile" in printed
    assert "One tea" in printed


@pytest.mark.parametrize("videos", [[], ["a.mp4", "b.mp4"]])
@pytest.mark.slow
def test_the_study_ends_in_a_table_and_a_plot(run, package, videos):
    for video in videos:
        shutil.copy(next(package.rglob("*.mp4")), video)
    run("study.py", *videos)
    means = pd.read_csv("study.csv")
    assert len(means) == (len(videos) or 1)
    assert (means["AU12_mean"] > 1).all()
    assert PIL.Image.open("study.png").format == "PNG"


def test_the_demos_use_only_public_names():
    text = "".join(path.read_text() for path in DEMOS.glob("*.py"))
    assert set(re.findall(r"\brtau\.(\w+)", text)) <= set(rtau.__all__)


@pytest.mark.slow
def test_a_call_becomes_a_figure_in_under_twenty_lines(run, call):
    run("call.py", str(call))
    colours = {colour[:3] for _, colour in PIL.Image.open("smiles.png").getcolors(2**16)}
    assert {(31, 119, 180), (255, 127, 14)} <= colours  # Matplotlib's first two
    assert len((DEMOS / "call.py").read_text().splitlines()) < 20
