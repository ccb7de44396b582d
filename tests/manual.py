"""The manual's pages, and running their examples."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from rtau.assets import SAMPLE_CLIP

ROOT = Path(__file__).parents[1]
_README = (ROOT / "README.md").read_text(encoding="utf-8")
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
GUIDES = [  # in the README's order
    ROOT / link for link in dict.fromkeys(re.findall(r"docs/guides/[\w-]+\.md", _README.partition("## The manual")[2]))
]

_EXAMPLE = re.compile(
    r"(?ms)^(<!-- not run: [^\n]+ -->\n)?```(sh|python)\n(.*?)^```$(?:\n\n```text\n(.*?)^```$)?",
)
_INTERPRETERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


class Example(NamedTuple):
    excuse: str  # why it is not run, if it is not
    language: str
    code: str
    shown: str  # what the page says that it prints, in a block of text straight after it


def examples(page):
    return [Example(*found) for found in _EXAMPLE.findall(page.read_text(encoding="utf-8"))]


def run_examples(page, folder):
    """Run them in order, beside the bundled clip as `talk.mp4`. Gives each with what it printed."""
    shutil.copy(SAMPLE_CLIP, folder / "talk.mp4")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    place = ROOT if page.parent == ROOT else folder  # the README's are for a checkout, and write nothing
    printed = []
    for example in examples(page):
        if example.excuse:
            continue
        command = [*_INTERPRETERS[example.language], example.code]
        done = subprocess.run(command, cwd=place, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        assert done.returncode == 0, f"{example.code}\n{done.stderr.decode()}"
        printed.append((example, done.stdout.decode()))
    return printed
