"""Using the page in Chromium as a person would. Set RTAU_SCREENSHOTS to a folder to see it."""

import base64
import json
import os
from pathlib import Path

import cv2
from playwright.sync_api import expect

from tests.rig import until

SIZES = {"narrow": (375, 667), "wide": (1920, 1080), "laptop": (1366, 650)}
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


def act(page, pictures):
    encoded = {name: base64.b64encode(cv2.imencode(".jpg", image)[1]).decode() for name, image in pictures.items()}
    page.evaluate(ACTOR, encoded)


def pose(page, name):
    """A name that has no picture stalls the camera."""
    page.evaluate(f"window.pose = {json.dumps(name)}")


def button(page, name):
    found = page.get_by_role("button", name=name, exact=True)
    expect(found).to_be_enabled()
    return found


def press(page, name):
    """By keyboard."""
    button(page, name).press("Enter")


def said(page, text):
    expect(page.locator("#notes")).to_contain_text(text)


def level(page, name):
    return float(page.get_by_role("meter", name=name, exact=True).get_attribute("aria-valuenow"))


def is_blank(page):
    return page.get_by_role("meter", name="AU12", exact=True).get_attribute("aria-valuetext") == "no reading"


def recorded(page):
    words = page.locator("#status").inner_text().split()
    return int(words[1]) if words[:1] == ["●"] else 0


def record(page, frames):
    press(page, "Record")
    return until(lambda: (count := recorded(page)) >= frames and count)


def download(page, link, folder):
    with page.expect_download() as started:
        page.get_by_role("link", name=link, exact=True).press("Enter")
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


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
    """Leaves it read, and paused at its start."""
    drop(page, path)
    expect(page.locator("#source")).to_have_text(path.name)
    expect(page.locator("#table")).to_be_visible()
    page.locator("#position").press("ArrowLeft")
    seek(page, 0)


def seek(page, time):
    page.get_by_label("Position in seconds").fill(f"{time:g}")
    expect(page.locator("#clock")).to_have_text(f"{time:.2f} s")


def look(page, name):
    """At each size, nothing sticks out sideways, no chip covers another, and the messages are in view."""
    for shape, (width, height) in SIZES.items():
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("scrollTo(0, 0), new Promise(requestAnimationFrame)")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        boxes = page.locator(".chip:visible").evaluate_all("(all) => all.map((each) => each.getBoundingClientRect())")
        for at, one in enumerate(boxes):
            for other in boxes[:at]:
                across = min(one["right"], other["right"]) - max(one["left"], other["left"])
                assert across <= 0 or min(one["bottom"], other["bottom"]) <= max(one["top"], other["top"])
        for note in page.locator("#notes p").all():
            expect(note).to_be_in_viewport(ratio=1)
        expect(page.locator("#calibrate")).to_be_in_viewport()
        if folder := os.environ.get("RTAU_SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}-{shape}.png")
