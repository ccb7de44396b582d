"""Using the page in Chromium as a person would. Set RTAU_SCREENSHOTS to a folder to see it."""

import base64
import json
import os
import re
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path

import cv2
from playwright.sync_api import expect

from tests.rig import until

SIZES = {"narrow": (375, 667), "phone": (390, 844), "small": (1280, 800), "wide": (1920, 1080), "laptop": (1366, 650)}
BOXES = "(all) => all.map((one) => one.getBoundingClientRect())"
EXPECTED_FAULTS = re.compile("net::ERR_CONNECTION|status of 403")  # while a test has the server down or locked
# A camera that shows one picture or another, as the page's prompt or `window.pose` asks.
ACTOR = """(pictures) => void (navigator.mediaDevices.getUserMedia = async () => {
  await window.permission;
  const decode = (text) => createImageBitmap(new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt())]));
  for (const name in pictures) if (typeof pictures[name] === "string") pictures[name] = await decode(pictures[name]);
  const { width, height } = pictures.rest;
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const pose = () => window.pose ?? (document.getElementById("prompt").dataset.kind === "peak" ? "smile" : "rest");
  setInterval(() => pose() in pictures && canvas.getContext("2d").drawImage(pictures[pose()], 0, 0), 125);
  const stream = canvas.captureStream();
  Object.defineProperty(stream.getVideoTracks()[0], "label", { value: "Actor" });
  return stream;
})"""


@contextmanager
def visiting(browser, url, query=""):
    """The page, which must raise no error, break no rule of its policy, and ask no other server for anything."""
    faults = []
    requested = []

    def on_dialog(dialog):
        if page.answers:
            respond = dialog.accept if page.answers.pop(0) else dialog.dismiss
            respond()
        else:
            faults.append(dialog.message)
            dialog.dismiss()

    def on_console(message):
        if message.type == "error":
            faults.append(message.text)

    with browser.new_context(viewport={"width": 1366, "height": 650}, permissions=["camera"]) as context:
        page = context.new_page()
        page.answers = []  # to the questions that a test expects
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", on_dialog)
        page.on("console", on_console)
        page.on("request", lambda request: requested.append(request.url))
        page.goto(url + query)
        expect(page.locator("#bars").get_by_role("meter")).to_have_count(17)
        yield page
        unexpected = [fault for fault in faults if not EXPECTED_FAULTS.search(fault)]
        assert not unexpected, unexpected
        foreign = [
            address for address in requested if not address.removeprefix("blob:").startswith((url, "chrome://crash"))
        ]
        assert not foreign, foreign


def use_actor(page, pictures):
    """Put `ACTOR` in the camera's place."""
    encoded = {}
    for name in ("rest", "smile", "stranger"):
        _, jpeg = cv2.imencode(".jpg", pictures[name])
        encoded[name] = base64.b64encode(jpeg).decode()
    page.evaluate(ACTOR, encoded)


def start_actor(page, pictures):
    use_actor(page, pictures)
    press(page, "Start camera")


def pose(page, name):
    """Have the actor show "rest", "smile" or "stranger". Any other name stalls the camera."""
    page.evaluate(f"window.pose = {json.dumps(name)}")


def button(page, name):
    """The button of this name, once it can be used."""
    found = page.get_by_role("button", name=name, exact=True)
    expect(found).to_be_enabled()
    return found


def press(page, name):
    """Press a button by keyboard."""
    button(page, name).press("Enter")


def expect_note(page, text):
    expect(page.locator("#notes")).to_contain_text(text)


def meter(page, name):
    return page.get_by_role("meter", name=name, exact=True)


def level(page, name):
    return float(meter(page, name).get_attribute("aria-valuenow"))


def is_blank(page):
    return meter(page, "AU12").get_attribute("aria-valuetext") == "no reading"


def recorded_frames(page):
    return frames_in_status(page.locator("#status").inner_text())


def frames_in_status(status):
    """The count in "● 12 frames", or 0 for any other status."""
    match = re.match(r"● (\d+)", status)
    return int(match[1]) if match else 0


def record(page, frames):
    """Start a recording, and wait until it has this many frames."""
    press(page, "Record")
    until(lambda: recorded_frames(page) >= frames)


def stop_recording(page):
    press(page, "Stop recording")
    expect_note(page, "Recorded")


def calibrate(page):
    press(page, "Calibrate")
    button(page, "Remove calibration")


def teach(page, name):
    button(page, "Teach")
    page.get_by_label("Name of the gesture").fill(name)
    page.keyboard.press("Enter")


def mark(page, **times_by_kind):
    for kind, times in times_by_kind.items():
        for time in times:
            seek(page, time)
            press(page, f"Mark {kind}")


def trigger_box(page):
    return page.get_by_label("Trigger", exact=True)


def set_trigger(page, text):
    button(page, "Set trigger")
    trigger_box(page).fill(text)
    press(page, "Set trigger")


def download(page, link, folder):
    with page.expect_download() as started:
        page.get_by_role("link", name=link, exact=True).press("Enter")
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def download_table(page, folder):
    return download(page, "Download table", folder)


def download_sidecar(page, folder):
    """The keys of the main table's sidecar, whose file goes to `folder`."""
    return json.loads(download(page, "and its settings", folder).read_text())


def neutral_of(page, folder):
    return download_sidecar(page, folder)["settings"]["neutral"]


def drop(page, path):
    transfer = page.evaluate_handle(
        """([text, name]) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([Uint8Array.from(atob(text), (letter) => letter.charCodeAt())], name));
          return transfer;
        }""",
        [base64.b64encode(path.read_bytes()).decode(), path.name],
    )
    page.dispatch_event("body", "drop", {"dataTransfer": transfer})


def open_video(page, path):
    """Drop a video, and leave it read and paused at its start."""
    drop(page, path)
    expect(page.locator("#source")).to_have_text(path.name)
    expect(page.locator("#table")).to_be_visible()
    page.locator("#position").press("ArrowLeft")
    seek(page, 0)


def seek(page, time):
    page.get_by_label("Position in seconds").fill(f"{time:g}")
    expect(page.locator("#clock")).to_have_text(f"{time:.2f} s")


def press_bar(page, name, share):
    bar = meter(page, name)
    bar.click(position={"x": share * bar.bounding_box()["width"], "y": 5})


def check_layout(page, screenshot_name):
    """At each size, nothing sticks out sideways, no chip covers another, and no message covers a control."""
    folder = os.environ.get("RTAU_SCREENSHOTS")
    for size_name, (width, height) in SIZES.items():
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("scrollTo(0, 0), new Promise(requestAnimationFrame)")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        boxes = page.locator(".chip:visible").evaluate_all(BOXES)
        assert not any(_overlap(first, second) for first, second in combinations(boxes, 2))
        notes = page.locator("#notes p").evaluate_all(BOXES)
        controls = page.locator(":is(button, input, a, .track):not(#notes *):visible").evaluate_all(BOXES)
        assert not any(_overlap(note, control) for note in notes for control in controls)
        expect(page.locator("#calibrate")).to_be_in_viewport()
        if folder:
            page.screenshot(path=Path(folder) / f"{screenshot_name}-{size_name}.png")


def _overlap(first, second):
    shares_columns = min(first["right"], second["right"]) > max(first["left"], second["left"])
    shares_rows = min(first["bottom"], second["bottom"]) > max(first["top"], second["top"])
    return shares_columns and shares_rows
