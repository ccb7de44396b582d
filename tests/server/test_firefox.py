"""The page's main paths in real Firefox, whose camera shows a plain colour."""

import shutil

import pytest

import rtau
from rtau.tables.reader import read_table
from tests.rig import until
from tests.server.firefox import firefox


def test_firefox_records_its_camera_in_a_hidden_tab_and_reads_plays_and_calibrates_a_video(dashboard, talk, tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("firefox is not installed")

    def recorded():
        words = page.text("#status").split()
        return int(words[1]) if words[:1] == ["●"] else 0

    def download(link):
        until(lambda: page.evaluate(f"!document.querySelector('{link}').hidden"))
        page.click(link)
        path = tmp_path / page.evaluate(f"document.querySelector('{link}').download")
        until(lambda: path.exists() and path.stat().st_size)
        return path

    with firefox(program, tmp_path) as page:
        page.goto(dashboard.url)
        until(lambda: "AU12" in page.text("#bars"))
        page.click("#camera")
        page.click("#record")
        until(recorded)
        page.call("browsingContext.create", type="tab")
        until(lambda: page.evaluate("document.hidden"))
        before = recorded()
        until(lambda: recorded() > before + 10)
        page.call("browsingContext.activate", context=page.tab)
        page.click("#record")
        recording = read_table(download("#table"))
        assert len(recording) > before + 10
        assert recording.timestamp.is_monotonic_increasing

        page.choose("#file", talk)
        until(lambda: page.text("#source") == talk.name)
        rtau.process(talk, outputs=[rtau.TableOutput(tmp_path / "expected.csv")])
        assert download("#table").read_bytes() == (tmp_path / "expected.csv").read_bytes()
        until(lambda: page.text("#clock") == "5.80 s" and page.text("#play") == "Play")
        assert float(page.evaluate("document.querySelector('[aria-label=AU12]').ariaValueNow")) > 2.5
        page.evaluate("position.value = 0.2, position.dispatchEvent(new Event('input'))")
        page.click("#calibrate")
        until(lambda: "Calibrated on 0.20-2.20 s" in page.text("#notes"))
