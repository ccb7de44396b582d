import http.server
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

MARKS = ("--rest", "0,1.7", "--peak", "0.7", "--peak", "2.7")


def teach(*arguments):
    return CliRunner().invoke(main, ["teach", *map(str, arguments)])


@pytest.fixture
def actor(pictures, monkeypatch):
    """The URL of a network camera, in front of which someone smiles when the command says so."""
    jpegs = {name: cv2.imencode(".jpg", image)[1].tobytes() for name, image in pictures.items()}
    asked, show = [""], command._show

    class Camera(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(ConnectionError):
                while True:
                    jpeg = jpegs["smile" if asked[-1].startswith("Show") else "rest"]
                    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                    self.wfile.write(head + jpeg + b"\r\n")
                    time.sleep(0.08)

    monkeypatch.delenv("http_proxy", raising=False)
    monkeypatch.setattr(command, "_show", lambda text: (asked.append(text), show(text)))
    monkeypatch.setattr(prompts, "STEP_S", 1.5)
    monkeypatch.setattr(prompts, "OTHER_STEPS", 1)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_marked_times_give_a_model_whose_gesture_stays_text_in_a_table(clip, tmp_path):
    model, table = tmp_path / "model.npz", tmp_path / "table.csv"
    result = teach("=[b]sí, 笑", clip, "-o", model, *MARKS)
    assert result.exit_code == 0, result.output
    assert "Learnt =[b]sí, 笑: left out in turn, 2 of 2 repetitions were recognised" in result.stdout
    next(rtau.stream(clip, model=model, outputs=[rtau.TableOutput(table, live=True)]))
    assert ',"\'=[b]sí, 笑_r",' in table.read_text(encoding="utf-8")


def test_prompts_on_a_live_source_teach_a_gesture(actor, pictures, tmp_path):
    result = teach("grin", actor, "-o", tmp_path / "model.npz")
    assert result.exit_code == 0, result.output
    assert result.stdout.count("Relax your face") == 4
    assert "Show grin fully, and hold it (3 of 3)" in result.stdout
    with rtau.Estimator(tmp_path / "model.npz") as estimator:
        rest, smile = (estimator.update(pictures[name], 0).faces[0].aus["grin"] for name in ("rest", "smile"))
    assert rest < 1.5 < 3.5 < smile


def test_times_make_no_sense_on_a_live_source(actor, tmp_path):
    result = teach("grin", actor, "-o", tmp_path / "model.npz", *MARKS)
    assert (result.exit_code, "is live" in result.stderr) == (2, True)


def test_a_lesson_that_fails_keeps_the_file_that_was_there(clip, tmp_path):
    (model := tmp_path / "model.npz").write_text("earlier")
    result = teach("grin", clip, "-o", model, "--rest", "0,9", "--peak", "0.1,9.5", "--overwrite")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert "rest time 9 s is outside" in result.stderr
    assert model.read_text() == "earlier"


def test_the_output_never_replaces_the_video(clip):
    result = teach("x", clip, "-o", clip, "--overwrite", *MARKS)
    assert (result.exit_code, "is an input" in result.stderr) == (2, True)


def test_a_taught_model_is_replaced_only_to_add_a_gesture(clip, tmp_path):
    model = tmp_path / "mine.npz"
    assert teach("grin", clip, "-o", model, *MARKS).exit_code == 0
    assert f"--model {model} would add to it" in teach("beam", clip, "-o", model, *MARKS).stderr
    assert "already knows Grin" in teach("Grin", clip, "-o", model, "--model", model, *MARKS).stderr
    assert teach("beam", clip, "-o", model, "--model", model, *MARKS).exit_code == 0
    assert rtau.Model.load(model).names[-2:] == ("grin", "beam")
