"""A folder's summary, combined table, events and report equal a fresh run's, whatever was run and stopped before."""

import os
import random
import shutil
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import cv2
import pytest

import rtau
from rtau.files.sidecar import read_sidecar
from rtau.study.report.page import render
from tests.batch.studies import manifest

pytestmark = pytest.mark.slow

SEEDS = range(3)
STEPS = 7
# The first two have one name and the next is a copy of the first, so that table names and cache keys both collide.
VIDEOS = ("x/talk.mp4", "y/talk.mp4", "copy.mp4", "z.mp4", "broken.mp4")
FOLDER_FILES = ("summary.csv", "combined.csv", "combined.jsonl", "events.csv")


@dataclass(frozen=True)
class Row:
    video: str
    subject: str
    condition: str
    seconds: str
    neutral: str

    @classmethod
    def random(cls, chance):
        return cls(
            video=chance.choices(VIDEOS, weights=(4, 4, 2, 2, 1))[0],
            subject=chance.choice(["P1", "P2"]),
            condition=chance.choice(["calm", "joke"]),
            seconds=chance.choice([",", ",", "0,0.6", "0.4,"]),
            neutral=chance.choice(["", "", "", "rest.bmp"]),
        )


class Design:
    """A manifest and the options that it is run with."""

    def __init__(self, chance):
        self.chance = chance
        self.rows = [Row.random(chance) for _ in range(3)]
        self.options = {}

    def edit(self):
        edits = [self._add_row, self._remove_row, self._reorder, self._swap_labels, self._change_cell]
        self.chance.choice([*edits, self._change_cell, self._toggle_option])()

    def arguments(self, out):
        subjects = {row.video: row.subject for row in self.rows}  # two cannot share a video's seconds
        lines = [f"{row.video},{subjects[row.video]},{row.condition},{row.seconds},{row.neutral}" for row in self.rows]
        arguments = [*manifest(*lines, header="video,subject,condition,start,end,neutral", out=out)]
        has_calm = any(row.condition == "calm" for row in self.rows)
        for flag, values in self.options.items():
            if flag != "--baseline" or has_calm:
                arguments += [flag, *values]
        return arguments

    @property
    def status(self):
        return int(any(row.video == "broken.mp4" for row in self.rows))

    def _add_row(self):
        self.rows = [*self.rows[:3], self.chance.choice([Row.random(self.chance), self.rows[0]])]

    def _remove_row(self):
        self.rows = self.chance.sample(self.rows, max(len(self.rows) - 1, 2))

    def _reorder(self):
        self.chance.shuffle(self.rows)

    def _swap_labels(self):
        first, second = self.rows[:2]
        self.rows[0] = replace(first, subject=second.subject, condition=second.condition)
        self.rows[1] = replace(second, subject=first.subject, condition=first.condition)

    def _change_cell(self):
        position = self.chance.randrange(len(self.rows))
        name = self.chance.choice(["video", "subject", "condition", "seconds", "neutral"])
        self.rows[position] = replace(self.rows[position], **{name: getattr(Row.random(self.chance), name)})

    def _toggle_option(self):
        choices = {"--format": ["jsonl"], "--baseline": ["calm"], "--smooth": ["0"], "--sides": []}
        flag = self.chance.choice(list(choices))
        if self.options.pop(flag, None) is None:
            self.options[flag] = choices[flag]


class Killed(BaseException):
    pass


@contextmanager
def killed_at(last_step):
    """The run ends at its `last_step`th rename or deletion, and as after SIGKILL nothing is tidied up."""
    steps = count(1)

    def until_killed(operation):
        def perform(*arguments, **options):
            step = next(steps)
            if step == last_step:
                raise Killed
            if step < last_step:
                operation(*arguments, **options)

        return perform

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        for name in ("replace", "rename", "unlink"):
            patch.setattr(os, name, until_killed(getattr(os, name)))
        yield


def folder_files(out, only_finished=False):
    paths = [path for path in (Path(out, name) for name in FOLDER_FILES) if path.exists()]
    return {path.name: path.read_text() for path in paths if not only_finished or read_sidecar(path).finished}


def means(out):
    """Each trial that has a table, with what that table says."""
    trials = rtau.Study.load(out).trials.query("status == 'ok'")
    cells = trials.reindex(columns=["trial", "video", "subject", "condition", "frames", "AU12_mean"])
    return set(cells.itertuples(index=False, name=None))


@pytest.fixture
def inputs(put, takes, pictures):
    put("x/talk.mp4", "copy.mp4", source=takes[0])
    put("y/talk.mp4", source=takes[1])
    put("z.mp4", source=takes[2])
    Path("broken.mp4").write_text("not a video")
    cv2.imwrite("rest.bmp", cv2.resize(pictures["rest"], (320, 180)))


def assert_equal_to_fresh_run(process, design, fresh):
    process(*design.arguments("out"), status=design.status)
    assert folder_files("out") == folder_files(fresh)
    assert render(rtau.Study.load("out")) == render(rtau.Study.load(fresh))
    assert not list(Path("out").rglob(".rtau-*"))


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("seed", SEEDS)
def test_after_random_edits_and_kills_a_rerun_equals_a_fresh_run(process, seed):
    chance = random.Random(seed)
    design = Design(chance)
    fresh_runs = []
    for step in range(STEPS):
        fresh_runs.append(f"fresh{step}/out")
        process(*design.arguments(fresh_runs[-1]), status=design.status)
        is_killed = step > 0 and chance.random() < 0.5
        if is_killed:
            with killed_at(chance.randint(1, 40)):
                process(*design.arguments("out"), status=design.status)
            finished = folder_files("out", only_finished=True).items()
            assert any(finished <= folder_files(fresh).items() for fresh in fresh_runs)
            assert any(means("out") <= means(fresh) for fresh in fresh_runs)
        is_edited_again_first = is_killed and step < STEPS - 1 and chance.random() < 0.5
        if not is_edited_again_first:
            assert_equal_to_fresh_run(process, design, fresh_runs[-1])
        for _ in range(chance.randint(1, 3)):
            design.edit()


@pytest.mark.usefixtures("inputs")
def test_a_kill_at_any_step_of_swapping_two_subjects_misleads_nobody_and_a_rerun_finishes(process):
    process(*manifest("x/talk.mp4,P1,calm", "y/talk.mp4,P2,calm", out="before"))
    swapped = ("x/talk.mp4,P2,calm", "y/talk.mp4,P1,calm")
    process(*manifest(*swapped, out="fresh"))
    for last_step in count(1, 3):  # moving a file with its sidecar takes more steps than that
        shutil.rmtree("out", ignore_errors=True)
        shutil.copytree("before", "out")
        with killed_at(last_step):
            process(*manifest(*swapped))
            break
        finished = folder_files("out", only_finished=True).items()
        assert finished <= folder_files("before").items() or finished <= folder_files("fresh").items()
        assert means("out") <= means("before") or means("out") <= means("fresh")
        process(*manifest(*swapped))
        assert folder_files("out") == folder_files("fresh")
    assert last_step > 10
