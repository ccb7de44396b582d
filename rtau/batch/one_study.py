"""A results folder holds one study. This tells a rerun of that study from another one, which is refused."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from rtau.batch.jobs import is_missing
from rtau.batch.plan import BatchPlan
from rtau.errors import OutputError
from rtau.study.index import Index, real_path

MAX_FILES_NAMED = 3


class OtherStudyError(OutputError):
    """The folder holds results that this run would drop from its summary."""


def refuse_another_study(plan: BatchPlan, earlier: Index, fingerprints: Mapping[Path, str]) -> None:
    """Stop unless the run names all that the folder's study was made from. It may name more, and sheets may be edited.

    `fingerprints` are those of the run's inputs, by their real paths.
    """
    holds_results = any(trial.table for trial in earlier.trials)
    if plan.options.overwrite or not holds_results:
        return
    if earlier.is_study and not plan.is_study:
        advice = "add these videos to its manifest, choose another folder, or replace the study with --overwrite"
        raise OtherStudyError(f"{plan.folder} holds a study; {advice}")
    if plan.is_study and not earlier.is_study:
        advice = "choose another folder for the study, or replace that summary with --overwrite"
        raise OtherStudyError(f"{plan.folder} holds the tables and the summary of a run that was no study; {advice}")
    omitted = _omitted_sheets(plan, earlier, fingerprints) + _omitted_inputs(plan, earlier)
    if omitted:
        advice = (
            "to join the two, give those files as well (--manifest and --markers may be repeated); "
            "or choose another folder; or replace that study with --overwrite"
        )
        raise OtherStudyError(f"{plan.folder} holds another study, made from {_named(omitted)}; {advice}")


def _omitted_sheets(plan: BatchPlan, earlier: Index, fingerprints: Mapping[Path, str]) -> list[Path]:
    """A sheet is the same if it is in the same place, or if it has moved from there unchanged."""
    sheets = {real_path(sheet) for sheet in plan.sheets}
    contents = {fingerprints[sheet] for sheet in sheets}
    omitted = []
    for sheet in earlier.sheets:
        has_moved = is_missing(sheet) and earlier.fingerprints.get(sheet) in contents
        if sheet not in sheets and not has_moved:
            omitted.append(sheet)
    return omitted


def _omitted_inputs(plan: BatchPlan, earlier: Index) -> list[Path]:
    """The videos that the study's logs cut, which are still there but are not part of this run."""
    videos = {real_path(video) for video in {*plan.inputs, *(job.source for job in plan.jobs)}}
    included = videos.union(*(video.parents for video in videos))
    return [path for path in earlier.inputs if path not in included and not is_missing(path)]


def _named(paths: Sequence[Path]) -> str:
    here = real_path(Path())
    names = [os.fspath(path.relative_to(here) if path.is_relative_to(here) else path) for path in paths]
    unnamed = len(names) - MAX_FILES_NAMED
    return ", ".join(names[:MAX_FILES_NAMED]) + (f" and {unnamed:,} more" if unnamed > 0 else "")
