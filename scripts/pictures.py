"""Draw the manual's pictures again, from the bundled clip: python -m scripts.pictures

Most are what a guide's own examples write. It needs ffmpeg and Chromium.
The review's and the dashboard's are screenshots, taken by hand.
"""

import runpy
import shutil
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from playwright.sync_api import sync_playwright

import rtau
from rtau.assets import SAMPLE_CLIP, SAMPLE_CREDIT
from rtau.view.scene import Scene, list_keys
from rtau.view.window_display import KEYS
from tests.manual import ROOT, run_examples

IMAGES = ROOT / "docs" / "images"
SMILE_FRAME = 346  # the one that the live window shows
CALL_FRAME = 90
ANIMATED_S = (9.6, 14.2)  # from rest to a broad smile
ANIMATION = "fps=7,scale=680:-1:flags=lanczos,split[a][b];[a]palettegen=64[p];[b][p]paletteuse=dither=none"


def save(name: str, image: np.ndarray, width_px: int = 1280) -> None:
    """Write a BGR picture, no wider than this."""
    scale = min(width_px / image.shape[1], 1)
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    cv2.imwrite(str(IMAGES / name), image, [cv2.IMWRITE_JPEG_QUALITY, 85] if name.endswith(".jpg") else [])


def followed(guide: str, work: Path) -> Path:
    """A new folder in which a guide's examples have run."""
    folder = work / guide
    folder.mkdir()
    run_examples(ROOT / "docs" / "guides" / f"{guide}.md", folder)
    return folder


def save_live_window() -> None:
    with rtau.Estimator() as estimator:
        scene = None
        for frame in islice(rtau.frames(SAMPLE_CLIP), SMILE_FRAME):
            scene = scene or Scene(estimator.names, frame.image.shape)
            scene.add(estimator.update(frame.image, frame.time))
    canvas = scene.draw(frame.image, SAMPLE_CREDIT)
    list_keys(canvas, KEYS)
    save("live.jpg", canvas)


def save_animation(work: Path) -> None:
    subprocess.run([sys.executable, "-m", "rtau", "demo", "--no-window", "-o", work], check=True)
    start_s, end_s = ANIMATED_S
    stretch = ["-ss", str(start_s), "-to", str(end_s), "-i", work / "sample.annotated.mp4"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *stretch, "-vf", ANIMATION, IMAGES / "smile.gif"], check=True)


def save_menu() -> None:
    """The demo's menu, once the clip's smile has chosen from it."""
    with patch.dict("os.environ", clear=True), patch.object(sys, "argv", ["", str(SAMPLE_CLIP)]):
        demo = runpy.run_path(str(ROOT / "demos" / "hands_free_menu.py"))
    save("menu.png", demo["draw"](), width_px=340)


def save_report(page_file: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 1000})
        page.goto(page_file.as_uri())
        page.screenshot(path=IMAGES / "report.png")


def save_guides_pictures(work: Path) -> None:
    save("plot.png", cv2.imread(str(followed("first-reading", work) / "talk.png")))
    save("grin.png", cv2.imread(str(followed("teach", work) / "grin.png")))
    save("top.jpg", cv2.imread(str(followed("check-and-adapt", work) / "smiles.png")))
    save("openface.png", cv2.imread(str(followed("openface", work) / "openface.png")))
    notebook = followed("notebook", work)
    save("notebook.png", cv2.imread(str(notebook / "smile.png")))
    save("drawn.jpg", cv2.imread(str(notebook / "drawn.png")))
    save_report(followed("stimulus-study", work) / "report.html")
    with rtau.frames(followed("call", work) / "call-results" / "call.annotated.mp4", start_frame=CALL_FRAME) as call:
        save("call.jpg", next(iter(call)).image)


def main() -> None:
    save_live_window()
    save_menu()
    with tempfile.TemporaryDirectory() as work:
        save_animation(Path(work))
        save_guides_pictures(Path(work))


if __name__ == "__main__":
    main()
