"""`rtau plot` on a million rows, beside pandas reading the same file. Usage: python -m benchmarks.plot [FOLDER]"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROWS = 1_000_000
MAKE = f"""
import sys, numpy as np, pandas as pd
from rtau.results import AUS
rng, frames = np.random.default_rng(0), np.arange({ROWS})
table = pd.DataFrame({{"frame": frames + 1, "face_id": 0, "timestamp": (frames / 30).round(6)}})
table["confidence"], table["success"] = np.where(frames % 90_000 < 3000, 0.3, 0.98), (frames % 70_000 > 500) * 1
for name in ("Rx", "Ry", "Rz"):
    table[f"pose_{{name}}"] = rng.normal(0, 0.1, len(frames)).round(4)
for name in AUS:
    table[f"{{name}}_r"] = (2 * np.sin(frames / rng.uniform(3e3, 3e4)) + rng.random(len(frames))).clip(0).round(3)
for name in AUS:
    table[f"{{name}}_c"] = (table[f"{{name}}_r"] >= 1) * 1
table.to_csv(sys.argv[1] + "/table.csv", index=False)
table.to_json(sys.argv[1] + "/table.jsonl", orient="records", lines=True)
table.to_parquet(sys.argv[1] + "/table.parquet", row_group_size=4096)
"""


def cost(*arguments: object) -> tuple[float, float]:
    """CPU seconds and peak megabytes of a Python process."""
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(folder: Path) -> None:
    if not (folder / "table.parquet").exists():
        cost("-c", MAKE, folder)
    seconds, megabytes = cost("-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", folder / "table.csv")
    print(f"pandas.read_csv alone  {seconds:5.1f} s  {megabytes:5.0f} MB")
    for format in ("csv", "jsonl", "parquet"):
        took, held = cost("-m", "rtau", "plot", folder / f"table.{format}", "-o", folder / f"{format}.png")
        ratios = f"{took / seconds:.2f} and {held / megabytes:.2f} of that"
        print(f"rtau plot, {format:10}  {took:5.1f} s  {held:5.0f} MB   {ratios}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
