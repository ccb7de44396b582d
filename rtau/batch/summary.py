"""The files about a whole folder, written from its `Study`: the summary, and a study's events and combined table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from rtau.batch.combined import combined_columns, combined_rows
from rtau.batch.plan import BatchPlan
from rtau.errors import OutputError
from rtau.files.sidecar import Sidecar
from rtau.pipeline.session import describe_run
from rtau.results import Progress
from rtau.study.listing import LEADING
from rtau.study.notes import neutral_of
from rtau.study.study import Study
from rtau.tables.columns import Row
from rtau.tables.formats import Csv, Encoder
from rtau.tables.storage import WholeTable
from rtau.tables.table import ENCODERS
from rtau.text import encodable


def write_sums(plan: BatchPlan, study: Study, batches: Sequence[str], progress: Progress) -> None:
    """`batches` names what asked for each trial. If one failed, the sidecars of the last two say "unfinished"."""
    measured = study.measured(progress)
    sidecar, summary = _sidecar(plan, study, batches), study.summary
    if "trial" not in study.listing[0].labels:
        summary = summary.drop(columns=[name for name in LEADING if not any(name in t.labels for t in study.listing)])
    finished = all(each.trial.status != "failed" for each in measured)
    writers: list[Callable[[Path], None]] = [
        lambda path: _save_frame(plan, path, summary.astype({"face_id": "Int64", "frames": "Int64"}), sidecar, True),
        lambda path: _save_combined(plan, path, study, sidecar, finished, progress),
        lambda path: _save_frame(plan, path, study.events, sidecar, finished),
    ]
    problems = []
    for path, write in zip(plan.sums, writers, strict=False):
        try:
            write(path)
        except OutputError as error:  # one that a spreadsheet holds open does not cost the others
            problems.append(str(error))
    if problems:
        raise OutputError(". ".join(problems))


def _save_combined(
    plan: BatchPlan, path: Path, study: Study, sidecar: Sidecar, finished: bool, progress: Progress
) -> None:
    columns = combined_columns(study, plan.options)
    rows = combined_rows(study, columns, progress)
    _save(plan, path, ENCODERS[plan.options.format](columns), rows, sidecar, finished)


def _sidecar(plan: BatchPlan, study: Study, batches: Sequence[str]) -> Sidecar:
    options, measured = plan.options, study.measured()
    trials = [
        {"trial": study.leading(place)["trial"], "batch": batch, "neutral": neutral_of(each.sidecar)}
        for place, (each, batch) in enumerate(zip(measured, batches, strict=True))
    ]
    settings = {**describe_run(options.settings, options.fps), "baseline": study.baseline}
    neutrals = {neutral_of(each.sidecar) for each in measured if each.trial.status == "ok"}
    if len(neutrals) > 1 or (neutrals and not settings["neutral"]):
        settings["neutral"] = neutrals.pop() if len(neutrals) == 1 else "by trial"
    return Sidecar(
        format=Csv.format,
        model_hash=options.settings.model.hash,
        source=" ".join(plan.given),
        settings=settings,
        sides="sides" in options.settings.include,
        openface=options.openface,
        extra={"trials": trials} if "trial" in study.listing[0].labels else {},
    )


def _save_frame(plan: BatchPlan, path: Path, frame: pd.DataFrame, sidecar: Sidecar, finished: bool) -> None:
    cells = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    rows = ([[encodable(cell) if isinstance(cell, str) else cell for cell in row]] for row in cells)
    _save(plan, path, Csv(dict.fromkeys(frame.columns, str)), rows, sidecar, finished)


def _save(
    plan: BatchPlan, path: Path, encoder: Encoder, batches: Iterable[list[Row]], sidecar: Sidecar, finished: bool
) -> None:
    sidecar = replace(sidecar, format=encoder.format)
    table = WholeTable(path, encoder, sidecar, plan.folder, overwrite=plan.options.overwrite)
    try:
        for rows in batches:
            table.add(rows)
        table.publish(finished=finished)
    finally:
        table.discard()
