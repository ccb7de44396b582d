"""How long the dashboard and the review keep a person waiting in Chromium: python -m benchmarks.pages [--video FILE]

Each is timed on the clock, on a short video and on one that is ten times as long.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from time import perf_counter

from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.common import machine, show
from benchmarks.processes import ENVIRONMENT, looped, python
from rtau.assets import SAMPLE_CLIP

LENGTHS = (600, 6000)  # frames
ANSWERS = 20
THINKING_MS = 1000  # before each answer, as a coder would take at the least


@contextmanager
def serving(*arguments: object) -> Iterator[str]:
    """Run a command of rtau that serves a page, and give its address."""
    command = [sys.executable, "-m", "rtau", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT) as server:
        try:
            [address] = re.findall(r"http://\S+", server.stdout.readline())
            yield address
        finally:
            server.terminate()


def measure_dashboard(page: Page, video: Path, command_s: float) -> None:
    with serving("serve") as address:
        page.goto(address)
        expect(page.locator("#bars").get_by_role("meter").first).to_be_visible()
        began = perf_counter()
        page.locator("input[type=file]").set_input_files(video)
        page.wait_for_selector("#table", timeout=600_000)
        seconds = perf_counter() - began
    show(f"dashboard: a dropped video to its table, {seconds:.1f} s / rtau process", seconds / command_s)


def measure_review(page: Page, video: Path, command_s: float) -> None:
    began = perf_counter()
    with serving("review", video, "-o", video.with_suffix(".labels.csv"), "--no-open") as address:
        page.goto(address)
        page.wait_for_function("() => document.getElementById('face').naturalWidth > 0")
        seconds = perf_counter() - began
        show(f"review: launch to the first frame, {seconds:.1f} s / rtau process", seconds / command_s)
        waits_ms = [_wait_for_next_frame_ms(page) for _ in range(ANSWERS)]
    show("review: an answer to the next frame, median ms", median(waits_ms))


def _wait_for_next_frame_ms(page: Page) -> float:
    page.wait_for_timeout(THINKING_MS)
    shown = page.locator("#face").get_attribute("src")
    began = perf_counter()
    page.keyboard.press("Enter")
    has_changed = "(shown) => face.getAttribute('src') != shown && face.complete"
    page.wait_for_function(has_changed, arg=shown)
    return 1000 * (perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--video", type=Path, default=SAMPLE_CLIP, help="an MP4 to play in a loop")
    options = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as work, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for frames in LENGTHS:
            video = looped(Path(work, f"{frames}.mp4"), frames, options.video)
            command_s = python("-m", "rtau", "process", video, "-o", video.with_suffix(".csv")).seconds
            print(f"{frames:,} frames, which rtau process reads in {command_s:.1f} s")
            for measure in (measure_dashboard, measure_review):
                with browser.new_context(bypass_csp=True) as context:
                    measure(context.new_page(), video, command_s)


if __name__ == "__main__":
    main()
