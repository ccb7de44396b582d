"""`rtau plot` on a million rows, beside pandas reading the same file: python -m benchmarks.plot [FOLDER]"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROW_COUNT = 1_000_000
FPS = 30
FORMATS = ("csv", "jsonl", "parquet")
READ_CSV_PROGRAM = "import sys, pandas; pandas.read_csv(sys.argv[1])"


@dataclass(frozen=True)
class ResourceUse:
    """What a whole process cost."""

    cpu_s: float
    peak_mb: float  # resident


def write_tables(folder: Path, row_count: int) -> None:
    """One made-up table in each of `FORMATS`: slow waves with noise, and spells of doubt and of no face."""
    import numpy as np
    import pandas as pd

    from rtau.results import AUS

    rng = np.random.default_rng(0)
    rows = np.arange(row_count)
    is_doubtful = rows % 90_000 < 3000
    has_face = rows % 70_000 > 500
    table = pd.DataFrame({"frame": rows + 1, "face_id": 0, "timestamp": (rows / FPS).round(6)})
    table["confidence"] = np.where(is_doubtful, 0.3, 0.98)
    table["success"] = has_face.astype(int)
    for axis in ("Rx", "Ry", "Rz"):
        table[f"pose_{axis}"] = rng.normal(0, 0.1, row_count).round(4)
    for au in AUS:
        wave = 2 * np.sin(rows / rng.uniform(3e3, 3e4))
        table[f"{au}_r"] = (wave + rng.random(row_count)).clip(0).round(3)
    for au in AUS:
        table[f"{au}_c"] = (table[f"{au}_r"] >= 1).astype(int)

    table.to_csv(folder / "table.csv", index=False)
    table.to_json(folder / "table.jsonl", orient="records", lines=True)
    table.to_parquet(folder / "table.parquet", row_group_size=4096)


def ensure_tables(folder: Path) -> None:
    """Write the tables unless they are there.

    Another process does it, because this one must stay small: a child's peak memory starts at its parent's.
    """
    if not (folder / "table.parquet").exists():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(write_tables, folder, ROW_COUNT).result()


def measure_python(*arguments: str | Path) -> ResourceUse:
    """Run a fresh Python with these arguments."""
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"this failed: {child.args!r}")
    return ResourceUse(cpu_s=usage.ru_utime + usage.ru_stime, peak_mb=usage.ru_maxrss / 1024)


def report(folder: Path) -> None:
    reading = measure_python("-c", READ_CSV_PROGRAM, folder / "table.csv")
    print(f"pandas.read_csv alone  {reading.cpu_s:5.1f} s  {reading.peak_mb:5.0f} MB")
    for suffix in FORMATS:
        plotting = measure_python("-m", "rtau", "plot", folder / f"table.{suffix}", "-o", folder / f"{suffix}.png")
        ratios = f"{plotting.cpu_s / reading.cpu_s:.2f} and {plotting.peak_mb / reading.peak_mb:.2f} of that"
        print(f"rtau plot, {suffix:10}  {plotting.cpu_s:5.1f} s  {plotting.peak_mb:5.0f} MB   {ratios}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="keeps the plots, and the tables for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        ensure_tables(folder)
        report(folder)


if __name__ == "__main__":
    main()
