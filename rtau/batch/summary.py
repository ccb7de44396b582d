"""The summary of a run, saved and for a terminal: a row for each table and face."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rtau.batch.jobs import FaceSummary, Job, Outcome
from rtau.batch.plan import Plan
from rtau.channels import rounded
from rtau.outputs.columns import Row, encodable
from rtau.outputs.formats import Csv, Encoder
from rtau.outputs.sidecar import Sidecar
from rtau.outputs.storage import WholeTable
from rtau.pipeline.session import describe_run
from rtau.results import AUS
from rtau.text import printable

HEADER_EVERY = 12  # printed entries


def save(path: Path, encoder: Encoder, plan: Plan, batches: Iterable[list[Row]], *, finished: bool) -> None:
    """Write a table about the whole plan, atomically and with a sidecar."""
    recipe = plan.jobs[0].recipe
    sidecar = Sidecar(
        format=encoder.format,
        model_hash=recipe.settings.model.hash,
        source=plan.source,
        settings=describe_run(recipe.settings, recipe.fps),
        sides="sides" in recipe.settings.include,
        openface=recipe.openface,
    )
    draft = WholeTable(path, encoder, sidecar, path.parent)
    try:
        for rows in batches:
            draft.add(rows)
        draft.publish(finished=finished)
    finally:
        draft.discard()


def write_summary(path: Path, plan: Plan, outcomes: Sequence[Outcome]) -> None:
    names = plan.jobs[0].recipe.settings.model.names
    measures = ["face_id", "frames", "tracked", "clear", *(f"{n}_{kind}" for kind in ("mean", "peak") for n in names)]
    kinds = dict.fromkeys([*plan.jobs[0].labels, "table", "status", *measures, "notes"], str)

    def rows(job: Job, outcome: Outcome) -> list[Row]:
        table = None if outcome.error else job.table.relative_to(path.parent).as_posix()
        start = [*job.labels.values(), table, "failed" if outcome.error else "ok"]
        notes = " | ".join(map(str, filter(None, [outcome.error, *outcome.warnings])))
        measured = [_measures(face, outcome.frames) for face in outcome.faces] or [[]]
        whole = [[*start, *cells, *[None] * (len(measures) - len(cells)), notes] for cells in measured]
        return [[encodable(cell) if isinstance(cell, str) else cell for cell in row] for row in whole]

    save(path, Csv(kinds), plan, map(rows, plan.jobs, outcomes), finished=True)


def _measures(face: FaceSummary, frames: int) -> Row:
    shares = [rounded(count / frames, 4) for count in (face.tracked, face.clear)]
    return [face.face_id, frames, *shares, *face.means, *face.peaks]


def summary_lines(plan: Plan, outcomes: Sequence[Outcome]) -> Iterator[str]:
    """The tables that were made, in 80 columns for the default model. Failures were named as they happened."""
    settings = plan.jobs[0].recipe.settings
    heads = [name.removeprefix("AU").rjust(3) if name in AUS else name.rjust(3) for name in settings.model.names]
    entries = [(job, each.frames, face) for job, each in zip(plan.jobs, outcomes, strict=True) for face in each.faces]
    for number, (job, frames, face) in enumerate(entries):
        if number % HEADER_EVERY == 0:
            yield " ".join(["AU".rjust(6), *heads])
        title = _title(job) + (f", face {face.face_id}" if settings.max_faces > 1 else "")
        shares = f"{_percent(face.tracked, frames)} tracked, {_percent(face.clear, frames)} clear"
        yield printable(f"{title}: {_plural(frames, 'frame')}, {shares}")
        for name, values in (("mean", face.means), ("peak", face.peaks)) if face.clear else ():
            cells = (f"{value:.1f}".rjust(len(head)) for value, head in zip(values, heads, strict=True))
            yield " ".join([name.rjust(6), *cells])


def closing_line(plan: Plan, outcomes: Sequence[Outcome]) -> str:
    failed, skipped = sum(bool(each.error) for each in outcomes), sum(each.skipped for each in outcomes)
    if plan.summary is None:
        table = plan.jobs[0].table
        written = ", ".join(map(str, [table, *plan.jobs[0].companions.values()]))
        return printable(f"{table} is up to date" if skipped else f"Wrote {written}")
    counts = f"{len(outcomes) - failed - skipped:,} processed, {skipped:,} up to date, {failed:,} failed"
    return printable(f"{counts}. See {' and '.join(map(str, filter(None, [plan.summary, plan.combined])))}")


def _title(job: Job) -> str:
    if "trial" not in job.labels:
        return str(job.labels["video"])
    about = filter(None, (job.labels[name] for name in ("subject", "condition", "video")))
    return ", ".join(map(str, [f"trial {job.labels['trial']}", *about]))


def _percent(count: int, frames: int) -> str:
    """Rounded down, so that 100% means every frame."""
    return f"{100 * count // frames}%"


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
