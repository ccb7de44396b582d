"""The page in real Chromium, whose camera plays the bundled clip. Set RTAU_SCREENSHOTS to a folder to see it."""

import base64
import json
import os
import shutil
from pathlib import Path

import cv2
import pytest
from playwright.sync_api import expect, sync_playwright

import rtau
from rtau.outputs.reader import read_table
from rtau.teaching import prompts
from tests.rig import until

NAME = "<b>grin</b>"
# A camera that shows one picture of the bundled clip or another, as the page's prompt asks.
ACTOR = """navigator.mediaDevices.getUserMedia = async () => {
  const decode = (text) => createImageBitmap(new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt())]));
  const [rest, peak] = await Promise.all(PICTURES.map(decode));
  const canvas = Object.assign(document.createElement("canvas"), { width: rest.width, height: rest.height });
  const asked = () => window.smiling || document.getElementById("prompt").dataset.kind === "peak";
  setInterval(() => canvas.getContext("2d").drawImage(asked() ? peak : rest, 0, 0), 125);
  return canvas.captureStream();
}"""


@pytest.fixture(scope="module")
def browser(clip, ffmpeg, tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    camera = tmp_path_factory.mktemp("camera") / "clip.y4m"
    ffmpeg("-i", clip, "-r", 10, camera)
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={camera}", "--disable-gpu"]
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*flags, "--deny-permission-prompts"])
        yield browser
        browser.close()


@pytest.fixture
def page(browser, dashboard):
    """It must raise no error, break no rule of its policy, and ask no other server for anything."""
    with browser.new_context(viewport={"width": 1280, "height": 900}, permissions=["camera"]) as context:
        page, faults, urls = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: urls.append(request.url))
        page.goto(dashboard.url)
        expect(page.get_by_role("meter")).to_have_count(17)
        yield page
        assert faults == []
        assert [url for url in urls if not url.removeprefix("blob:").startswith(dashboard.url)] == []


def press(page, name):
    """By keyboard."""
    button = page.get_by_role("button", name=name, exact=True)
    expect(button).to_be_enabled()
    button.press("Enter")


def level(page, name):
    return float(page.get_by_role("meter", name=name, exact=True).get_attribute("aria-valuenow"))


def download(page, link, folder):
    with page.expect_download() as started:
        page.get_by_role("link", name=link).press("Enter")
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def look(page, name):
    """Wide and narrow, nothing may stick out sideways."""
    for shape, width in (("narrow", 360), ("wide", 1280)):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        if folder := os.environ.get("RTAU_SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}-{shape}.png", full_page=True)


def test_the_smile_bar_rises_calibration_works_and_the_table_opens(page, tmp_path):
    press(page, "Start camera")
    until(lambda: level(page, "AU12") > 2.5)
    expect(page.locator("#quality")).to_contain_text("Quality")
    expect(page.locator("#events")).to_contain_text("AU")
    before = until(lambda: (seen := level(page, "AU25")) > 2 and seen)

    press(page, "Calibrate")
    expect(page.locator("#notes")).to_have_text("Calibrated to your resting face.")
    press(page, "Record")
    until(lambda: (words := page.locator("#status").inner_text().split())[0] == "●" and int(words[1]) >= 30)
    look(page, "camera")
    press(page, "Stop recording")
    sidecar, table = download(page, "its settings", tmp_path), read_table(download(page, "Download table", tmp_path))
    assert table.attrs["finished"]
    assert len(table) >= 30
    assert table.timestamp[0] == 0
    assert table.timestamp.is_monotonic_increasing
    assert table.success.all()
    assert table.AU25_r.median() < before  # the clip's parted lips now count in part as rest
    assert json.loads(sidecar.read_text())["settings"]["neutral"].startswith("profile ")


def test_following_the_prompts_teaches_a_gesture(page, pictures, tmp_path, monkeypatch):
    monkeypatch.setattr(prompts, "STEP_S", 1.5)
    monkeypatch.setattr(prompts, "OTHER_STEPS", 1)
    shown = [base64.b64encode(cv2.imencode(".jpg", pictures[name])[1]).decode() for name in ("rest", "smile")]
    page.evaluate(f"() => {{ {ACTOR.replace('PICTURES', json.dumps(shown))} }}")
    press(page, "Start camera")
    page.get_by_label("Name of the gesture").fill("AU12_left")
    press(page, "Teach")
    expect(page.locator("#notes")).to_contain_text("choose another name")
    page.get_by_label("Name of the gesture").fill(NAME)
    page.keyboard.press("Enter")
    expect(page.locator("#prompt")).to_contain_text(f"Show {NAME} fully")
    look(page, "prompt")
    expect(page.locator("#notes")).to_contain_text(f"Learnt {NAME}")
    until(lambda: level(page, NAME) < 1)
    page.evaluate("window.smiling = true")
    until(lambda: level(page, NAME) > 4)
    expect(page.locator("#events")).to_contain_text(NAME)
    assert page.locator("b").count() == 0
    assert rtau.Model.load(download(page, "Download model", tmp_path)).names[-1] == NAME


def test_a_dropped_video_gives_the_commands_table_and_teaches_from_marks(page, clip, ffmpeg, tmp_path):
    ffmpeg(
        "-i", clip, "-r", 10, "-c:v", "libvpx", "-deadline", "realtime", "-b:v", "2M", video := tmp_path / "talk.webm"
    )
    dropped = page.evaluate_handle(
        """(text) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([Uint8Array.from(atob(text), (letter) => letter.charCodeAt())], "talk.webm"));
          return transfer;
        }""",
        base64.b64encode(video.read_bytes()).decode(),
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    rtau.process(video, outputs=[rtau.TableOutput(tmp_path / "expected.csv")])
    assert download(page, "Download table", tmp_path).read_bytes() == (tmp_path / "expected.csv").read_bytes()
    assert json.loads(download(page, "its settings", tmp_path).read_text())["source"] == "talk.webm"

    expect(page.locator("#play")).to_have_text("Play")
    for kind, time in (("rest", "0"), ("peak", "0.72"), ("rest", "1.72"), ("peak", "2.72")):
        page.get_by_label("Position in seconds").fill(time)
        press(page, f"Mark {kind}")
    page.get_by_label("Name of the gesture").fill("grin")
    press(page, "Teach")
    until(lambda: level(page, "grin") > 4)
    expect(page.get_by_role("link", name="Download table")).to_be_visible()
    look(page, "video")
    taught = read_table(download(page, "Download table", tmp_path).rename(tmp_path / "taught.csv"))
    press(page, "Calibrate")
    expect(page.locator("#notes")).to_contain_text("Calibrated on the face during 2.72-4.72 s")
    until(lambda: 0 < level(page, "grin") < taught.grin_r[27] - 1)


def test_a_video_that_the_browser_cannot_play_is_still_read(page, clip, ffmpeg, tmp_path):
    ffmpeg("-i", clip, "-r", 3, "-q", 3, video := tmp_path / "talk.flv")
    page.locator("#file").set_input_files(video)
    expect(page.locator("#notes")).to_contain_text("cannot play the video")
    until(lambda: level(page, "AU12") > 2.5)


def test_a_refused_camera_and_a_lost_server_say_what_to_do(page, dashboard):
    page.context.clear_permissions()
    press(page, "Start camera")
    expect(page.locator("#notes")).to_contain_text("The camera was refused. Allow it for this page")
    look(page, "refused")
    dashboard.stop()
    expect(page.locator("#notes")).to_contain_text("Check that rtau serve is running")
