"""Measures what a large study costs: its trials against one pass over their video, and its report.

    python -m benchmarks.study [--trials 100] [--tables 1000]

Each figure is processor time of a fresh process, start-up included, on the bundled clip played in a loop.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from benchmarks.processes import looped, python
from rtau.assets import SAMPLE_CLIP

CLIP_FPS = 24000 / 1001
TRIAL_S = 2


def processor_seconds(*arguments: object) -> float:
    """What one command of rtau takes, with its workers."""
    return python("-m", "rtau", *arguments).cpu_s


def measure_report(work: Path, tables: int) -> None:
    processor_seconds("process", SAMPLE_CLIP, "-o", work / "clip.csv", "--events")
    (work / "tables").mkdir()
    for number in range(tables):
        for file in work.glob("clip.*"):
            shutil.copy(file, work / "tables" / file.name.replace("clip", str(number)))
    seconds = processor_seconds("report", work / "tables", "-o", work / "report.html")
    megabytes = (work / "report.html").stat().st_size / 1e6
    print(f"A report of {tables:,} trials of 20 s: {seconds:.1f} s, {megabytes:.1f} MB", flush=True)


def measure_trials(work: Path, trials: int) -> None:
    video = looped(work / "long.mp4", round(trials * TRIAL_S * CLIP_FPS))
    starts = range(0, trials * TRIAL_S, TRIAL_S)
    rows = [f"{video.name},{start},{start + TRIAL_S - 0.01}" for start in starts]
    (work / "study.csv").write_text("\n".join(["video,start,end", *rows]))
    whole = processor_seconds("process", video, "-o", work / "whole.csv", "--events")
    cut = processor_seconds("process", "--manifest", work / "study.csv", "-o", work / "study")
    print(f"{trials} trials that fill a recording / one pass: {cut:.1f} / {whole:.1f} s = {cut / whole:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=100, help="that fill one recording")
    parser.add_argument("--tables", type=int, default=1000, help="in the report, each of the whole clip")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure_report(Path(scratch), options.tables)
        measure_trials(Path(scratch), options.trials)


if __name__ == "__main__":
    main()
