"""Measures what a large study costs: its trials against one pass over their video, and its report.

    python -m benchmarks.study [--trials 100] [--tables 1000]

Each figure is processor time of a fresh process, start-up included, on the bundled clip played in a loop.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

from benchmarks.batch import looped, python
from rtau.assets import SAMPLE_CLIP

FPS = 24000 / 1001  # of the clip
TRIAL_SECONDS = 2


def rtau(*arguments: object) -> float:
    before = os.times()
    python("-m", "rtau", *arguments)
    return sum(os.times()[2:4]) - sum(before[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=100, help="that fill one recording")
    parser.add_argument("--tables", type=int, default=1000, help="in the report, each of the whole clip")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        rtau("process", SAMPLE_CLIP, "-o", work / "clip.csv", "--events")
        (work / "tables").mkdir()
        for number in range(options.tables):
            for file in work.glob("clip.*"):
                shutil.copy(file, work / "tables" / file.name.replace("clip", str(number)))
        seconds = rtau("report", work / "tables", "-o", work / "report.html")
        megabytes = (work / "report.html").stat().st_size / 1e6
        print(f"A report of {options.tables:,} trials of 20 s: {seconds:.1f} s, {megabytes:.1f} MB", flush=True)

        video = looped(work / "long.mp4", round(options.trials * TRIAL_SECONDS * FPS))
        rows = (f"{video.name},{n * TRIAL_SECONDS},{(n + 1) * TRIAL_SECONDS - 0.01}" for n in range(options.trials))
        (work / "study.csv").write_text("\n".join(["video,start,end", *rows]))
        whole = rtau("process", video, "-o", work / "whole.csv", "--events")
        cut = rtau("process", "--manifest", work / "study.csv", "-o", work / "study")
        print(
            f"{options.trials} trials that fill a recording / one pass: {cut:.1f} / {whole:.1f} s = {cut / whole:.2f}"
        )


if __name__ == "__main__":
    main()
