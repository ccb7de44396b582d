"""Writing a manifest in the working folder, and reading what a run made of it."""

import json
from pathlib import Path

import pandas as pd

from rtau.study.index import read_index

DATA = Path(__file__).parents[1] / "data"


def manifest(*rows, header="video,subject,condition,start,end", name="study.csv", out="out"):
    """Write it, and return the arguments that run it."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("\n".join([header, *rows]))
    return "--manifest", name, "-o", out


def summary(*columns, out="out"):
    """Those cells of each row."""
    return pd.read_csv(Path(out, "summary.csv"), keep_default_na=False)[list(columns)].to_numpy().tolist()


def notice_codes(out="out"):
    """Those of each trial in the index."""
    return [[notice.code for notice in trial.notices] for trial in read_index(Path(out)).trials]


def left_out(out="out"):
    return [table.name for table in read_index(Path(out)).left_out]


def sidecar(path):
    return json.loads(Path(f"{path}.meta.json").read_text())


def counts(result):
    """How many jobs the last line of a run calls processed, up to date and failed."""
    return [int(part.split()[0]) for part in result.stdout.splitlines()[-1].split(", ")[:3]]
