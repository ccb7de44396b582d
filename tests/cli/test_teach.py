import http.server
import shutil
import threading
import time
from contextlib import suppress

import cv2
import pytest
from click.testing import CliRunner

import rtau
from rtau.cli import main
from rtau.cli import teach as command
from rtau.teaching import prompts

pytestmark = pytest.mark.slow

MARKS = ("--rest", "0,1.7", "--peak", "0.7", "--peak", "2.7")
AWKWARD_NAME = "=[b]sí, 笑"  # a formula to a spreadsheet, and markup to a terminal


def teach(*arguments):
    return CliRunner().invoke(main, ["teach", *map(str, arguments)])


@pytest.fixture
def network_camera(pictures, monkeypatch):
    """The URL of a camera, in front of which someone smiles whenever a prompt asks for a repetition."""
    jpegs = {name: cv2.imencode(".jpg", image)[1].tobytes() for name, image in pictures.items()}
    expression = "rest"
    show_prompt = command._show_prompt

    def obey(text):
        nonlocal expression
        expression = "smile" if f"of {prompts.REPETITIONS}" in text else "rest"
        show_prompt(text)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(ConnectionError):
                while True:
                    jpeg = jpegs[expression]
                    header = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                    self.wfile.write(header + jpeg + b"\r\n")
                    time.sleep(0.08)

    monkeypatch.delenv("http_proxy", raising=False)
    monkeypatch.setattr(command, "_show_prompt", obey)
    monkeypatch.setattr(prompts, "STEP_S", 1.5)
    monkeypatch.setattr(prompts, "OTHER_STEPS", 1)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def first_lesson(clip, tmp_path_factory):
    """The model that a lesson wrote, and what the command printed."""
    path = tmp_path_factory.mktemp("lesson") / "model.npz"
    result = teach(AWKWARD_NAME, clip, "-o", path, *MARKS)
    assert result.exit_code == 0, result.output
    return path, result.stdout


@pytest.fixture
def model(first_lesson, tmp_path):
    """A copy of that model."""
    path, _ = first_lesson
    return shutil.copy(path, tmp_path / "mine.npz")


def test_the_command_prints_the_gesture_and_how_many_repetitions_were_recognised(first_lesson):
    _, printed = first_lesson
    first_line = printed.splitlines()[0]
    assert AWKWARD_NAME in first_line
    assert "2 of 2" in first_line


def test_a_gestures_name_stays_text_in_a_table(clip, model, tmp_path):
    table = tmp_path / "table.csv"
    next(rtau.stream(clip, model=model, outputs=[rtau.TableOutput(table, live=True)]))
    assert f',"\'{AWKWARD_NAME}_r",' in table.read_text(encoding="utf-8")


def test_prompts_on_a_live_source_teach_a_gesture(network_camera, pictures, tmp_path):
    result = teach("grin", network_camera, "-o", tmp_path / "model.npz")
    assert result.exit_code == 0, result.output
    lines = result.stdout.splitlines()
    assert lines.count(lines[0]) == 4  # the prompt to rest
    assert result.stdout.count("(3 of 3)") == 1
    with rtau.Estimator(tmp_path / "model.npz") as estimator:
        assert estimator.update(pictures["rest"], 0).faces[0].aus["grin"] < 1.5
        assert estimator.update(pictures["smile"], 0).faces[0].aus["grin"] > 3.5


def test_times_make_no_sense_on_a_live_source(network_camera, tmp_path):
    result = teach("grin", network_camera, "-o", tmp_path / "model.npz", *MARKS)
    assert result.exit_code == 2
    assert "127.0.0.1" in result.stderr


def test_a_lesson_that_fails_keeps_the_file_that_was_there(clip, tmp_path):
    output = tmp_path / "model.npz"
    output.write_text("earlier")
    result = teach("grin", clip, "-o", output, "--rest", "0,9", "--peak", "0.1,9.5", "--overwrite")
    assert result.exit_code == 1
    [message] = result.stderr.splitlines()
    assert "9 s" in message
    assert output.read_text() == "earlier"


def test_the_output_never_replaces_the_video(clip):
    before = clip.read_bytes()
    result = teach("x", clip, "-o", clip, "--overwrite", *MARKS)
    assert result.exit_code == 2
    assert clip.name in result.stderr
    assert clip.read_bytes() == before


def test_a_gesture_can_be_added_to_a_model_in_its_own_file(clip, model):
    result = teach("beam", clip, "-o", model, "--model", model, *MARKS)
    assert result.exit_code == 0, result.output
    assert rtau.Model.load(model).names[-2:] == (AWKWARD_NAME, "beam")


def test_another_model_is_not_replaced(clip, model):
    before = model.read_bytes()
    result = teach("beam", clip, "-o", model, *MARKS)
    assert f"--model {model}" in result.stderr
    assert model.read_bytes() == before


@pytest.mark.parametrize("spelling", [AWKWARD_NAME.upper(), AWKWARD_NAME.replace("í", "i\u0301"), "AU12", "au 12"])
def test_an_output_is_not_taught_over_under_any_spelling_of_its_name(clip, model, spelling):
    before = model.read_bytes()
    result = teach(spelling, clip, "-o", model, "--model", model, *MARKS)
    assert spelling in result.stderr
    assert model.read_bytes() == before
