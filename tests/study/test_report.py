"""`rtau report`, and its page in real Chromium."""

import base64
import re
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

import rtau
from rtau.cli import main
from rtau.study.report import page as module
from rtau.study.report.timeline import timeline
from rtau.study.trial_table import TrialTable
from tests.study.tables import pulses, save, save_openface, study, table

MARKUP = '<img src=x onerror="document.title=1">{{7*7}}</svg>'


def report(folder, *options, status=0):
    path = Path(folder, "report.html")
    result = CliRunner().invoke(main, ["report", str(folder), "-o", str(path), *options], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return path


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    trials = [
        ({"subject": subject, "condition": condition, MARKUP: MARKUP}, table(AU12=level + number / 10))
        for number, subject in enumerate(["A", "B", MARKUP])
        for condition, level in (("baseline", 0.5), (MARKUP, 2.0))
    ]
    hidden = table(AU12=5, lost=range(20, 40), confidence=[0.9] * 70 + [0.2] * 30)
    folder = study(tmp_path_factory.mktemp("study"), *trials, ({"subject": "D", "condition": "baseline"}, hidden))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_context(offline=True, viewport={"width": 1280, "height": 800}).new_page()
        page.heard = []
        page.on("request", lambda request: page.heard.append(request.url))
        page.on("console", lambda message: page.heard.append(message.text))
        page.goto(report(folder).as_uri())
        yield page


def test_the_page_loads_nothing_and_users_text_stays_text(page):
    assert page.heard == [page.url]
    assert page.locator("img, image, script").count() == 0
    assert page.locator("#trial-6 h3").inner_text() == f"6 {MARKUP}, {MARKUP}"


def test_the_trials_that_need_a_look_come_first_and_link_to_their_timelines(page):
    (row,) = page.locator("section").first.locator("tbody tr").all()
    assert "clear in only 50% of the frames (lost in 20%, doubted in 30%)" in row.inner_text()
    row.get_by_role("link").click()
    whole, lost, doubted = (
        page.locator(f"#trial-7 path.{s}").first.bounding_box() for s in ("clear", "lost", "doubted")
    )
    assert 0 < whole["y"] < 800
    middles = [(box["x"] + box["width"] / 2 - whole["x"]) / whole["width"] for box in (lost, doubted)]
    assert middles == pytest.approx([0.3, 0.85], abs=0.01)
    assert page.locator(".timeline").count() == 7


def test_each_au_has_its_conditions_with_a_point_for_each_subject_of_a_usable_trial(page):
    assert page.locator("#conditions figure").count() == 17 + 1
    assert page.locator("#course figure").count() == 17
    smile, change, course = page.locator("figure", has_text="AU12").all()
    assert smile.locator(".figure").all_text_contents() == ["0.60 [0.50, 0.70], n = 3", "2.10 [2.00, 2.20], n = 3"]
    assert smile.locator("circle").count() == 6
    assert change.locator(".figure").all_text_contents() == ["1.50 [1.50, 1.50], n = 3"]
    calm, other = (line.bounding_box()["y"] for line in course.locator("polyline").all())
    assert other < calm


def test_the_methods_say_what_made_the_tables(page):
    methods = page.locator("blockquote").inner_text()
    for words in ("rtau 0.1.0", "model abababababab", "50 ms", "left out 1 of 7 trials", "model-labelled"):
        assert words in methods


@pytest.mark.parametrize(("media", "width"), [("screen", 1280), ("screen", 390), ("print", 690)])
def test_nothing_runs_off_the_side(page, media, width):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_brief_movement_a_brief_loss_and_a_hole_all_show_in_a_long_trial(tmp_path):
    made = table(10_000, AU01=pulses(10_000, (1050, 1051), height=4), lost=[3050]).drop(range(7000, 9000))
    save(tmp_path / "a.csv", made)
    drawn = timeline(TrialTable.read(rtau.Study.load(tmp_path).listing[0]), 0, 17 * 100)
    assert (drawn.shades[-1], drawn.states) == ("M10 0h1", {"lost": "M30 0h1M70 0h20"})


def test_timelines_share_a_fixed_size_however_many_and_noisy_the_trials(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "CELLS", module.CELLS // 100)  # so ten trials stand for a thousand
    noise = np.random.default_rng(0).uniform(0, 5, (17, 60))
    study(tmp_path, *[({}, table(60, **dict(zip(rtau.AU_NAMES, noise, strict=True))))] * 10)
    cards = re.findall(r"(?s)<article.*?</article>", report(tmp_path).read_text(encoding="utf-8"))
    assert len(cards) == 10 and 100 * len("".join(cards)) < 15e6


def test_openfaces_tables_and_ones_without_a_clock_or_a_face_get_a_page(tmp_path):
    save_openface(tmp_path / "video.csv", table(AU12=1.5))
    save_openface(tmp_path / "single.csv", table(1))
    save_openface(tmp_path / "empty.csv", table(lost=range(100)))
    text = report(tmp_path).read_text(encoding="utf-8")
    assert text.count('class="timeline"') == 3 and "3 tables had no rtau sidecar" in text
    assert "model-labelled" not in text and not re.search(r"\bnan\b", text)
    for name in ("video.csv", "single.csv"):
        (tmp_path / name).unlink()
    assert "nothing to compare" in report(tmp_path).read_text(encoding="utf-8")


def test_a_face_is_shown_only_when_asked(tmp_path, pictures):
    cv2.imwrite(str(tmp_path / "face.png"), pictures["smile"])
    rtau.process(tmp_path / "face.png", outputs=[rtau.TableOutput(tmp_path / "out/face.csv")])
    assert "base64" not in report(tmp_path / "out").read_text(encoding="utf-8")
    (data,) = re.findall('base64,([^"]+)', report(tmp_path / "out", "--faces-shown").read_text(encoding="utf-8"))
    shown = cv2.imdecode(np.frombuffer(base64.b64decode(data), np.uint8), cv2.IMREAD_COLOR)
    assert (
        cv2.absdiff(shown, cv2.resize(pictures["smile"], shown.shape[1::-1], interpolation=cv2.INTER_AREA)).mean() < 8
    )


def test_a_page_that_rtau_did_not_write_is_kept(tmp_path):
    save(tmp_path / "a.csv", table())
    (tmp_path / "report.html").write_text("mine")
    assert report(tmp_path, status=1).read_text() == "mine"
    assert "<svg" in report(tmp_path, "--overwrite").read_text(encoding="utf-8")
