"""A study as one HTML page. It runs no script and loads nothing, so that it opens offline and can be mailed."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from rtau.results import Progress, silent
from rtau.study import notes
from rtau.study.compare import LEVEL, subjects_of
from rtau.study.course import Trace, course
from rtau.study.measures import BLINKS
from rtau.study.report import charts, methods
from rtau.study.report.timeline import CELLS, LEVELS, Timeline, timeline
from rtau.study.study import Study
from rtau.study.terminal import plural
from rtau.study.trial import LEADING, TIMES
from rtau.text import printable
from rtau.version import __version__
from rtau.view.style import label

MAX_FACES = 4  # drawn for one trial


@dataclass(frozen=True)
class Card:
    """What the page shows of one trial."""

    row: dict[str, Any]  # of its first face
    details: dict[str, str]  # the user's own columns
    timelines: list[Timeline]
    pictures: dict[int, str]  # by face id: a JPEG in base64
    faces: int


def render(study: Study, *, faces_shown: bool = False, all_trials: bool = False, progress: Progress = silent) -> str:
    timelines, pictures, traces = _read(study, faces_shown, progress)
    first = study.summary.drop_duplicates("trial")
    own = [name for name in first.columns[: first.columns.get_loc("table")] if name not in (*LEADING, *TIMES)]
    cards = [
        Card(row, {n: row[n] for n in own if row[n]}, timelines.get(at, []), pictures.get(at, {}), len(each.faces))
        for at, (row, each) in enumerate(zip(first.to_dict("records"), study.measured(), strict=True))
    ]
    noted = sorted((card for card in cards if card.row["notes"]), key=lambda card: np.nan_to_num(card.row["clear"]))
    all_trials = all_trials or study.compared().empty
    compared = study.compared(all_trials)
    by_row = {row: traces[place] for place, row in enumerate(first.index) if place in traces}
    return _template().render(
        name=study.folder.resolve().name,
        version=__version__,
        cards=cards,
        groups=_by_subject(cards),
        lanes=list(dict.fromkeys(each.outputs for card in cards for each in card.timelines)),
        noted=noted,
        reasons=_reasons(study),
        subjects=first["subject"][first["subject"] != ""].nunique(),
        all_conditions=first["condition"][first["condition"] != ""].nunique(),
        frames=int(first["frames"].sum()),
        compared=len(compared),
        units=subjects_of(compared).nunique(),
        all_trials=all_trials,
        baseline=study.baseline,
        marked="marker" in first,
        faces_shown=any(pictures.values()),
        methods=methods.paragraph(study, compared),
        settings=methods.settings_of(study),
        **_comparisons(study, compared, by_row),
    )


def _read(
    study: Study, faces_shown: bool, progress: Progress
) -> tuple[dict[int, list[Timeline]], dict[int, dict[int, str]], dict[int, Trace]]:
    """All that is needed of each table, by its trial's place, so that none is read twice or kept."""
    timelines, pictures, traces = {}, {}, {}
    for place, recording in study.tables(progress):
        face_ids = recording.face_ids[:MAX_FACES]
        cells = CELLS // (len(study.listing) * len(face_ids))
        timelines[place] = [timeline(recording, face_id, cells) for face_id in face_ids]
        if recording.has_clock:
            traces[place] = Trace.of(recording)
        if faces_shown:
            from rtau.study.report.pictures import pictures_of

            pictures[place] = pictures_of(recording, face_ids, len(study.listing))
    return timelines, pictures, traces


def _comparisons(study: Study, compared: pd.DataFrame, traces: dict[int, Trace]) -> dict[str, object]:
    conditions = charts.conditions_of(compared, study.baseline)
    means = {f"{name}_mean": label(name) for name in study.outputs} | {BLINKS: "Blinks a minute"}
    changes = {f"{name}_change": label(name) for name in study.outputs if f"{name}_change" in compared}
    changed = [condition for condition in conditions if condition.name != study.baseline]
    courses = {
        condition: found
        for condition in conditions[: charts.MAX_COURSES]
        if (found := course(compared[compared["condition"] == condition.name], traces, study.outputs))
    }
    return {
        "conditions": conditions,
        "unshown": compared["condition"].nunique() - len(conditions),
        "emptied": sorted(set(study.trials.query("status != 'unlisted'")["condition"]) - {"", *compared["condition"]}),
        "means": charts.dot_charts(compared, means, conditions),
        "changes": charts.dot_charts(compared, changes, changed) if changes else [],
        "coursed": list(courses),
        "courses": charts.course_charts(courses, [label(name) for name in study.outputs]),
    }


def _by_subject(cards: list[Card]) -> dict[str, list[Card]]:
    groups: dict[str, list[Card]] = {}
    for card in cards:
        groups.setdefault(card.row["subject"], []).append(card)
    return groups


def _reasons(study: Study) -> list[tuple[str, int]]:
    """How many trials have each kind of note."""
    counts: Counter[str] = Counter()
    for measured in study.measured():
        counts.update(list(dict.fromkeys(notes.kind_of(notice).label for notice in measured.notices)))
    return counts.most_common()


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rtau.study.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str and not value.isprintable() else value,
    )
    environment.filters |= {"plural": plural, "g": lambda number: f"{number + 0.0:.6g}".replace("-", "−")}
    environment.tests["known"] = pd.notna
    environment.globals |= {
        "LEVEL": LEVEL,
        "LEVELS": LEVELS,
        "MIN_CLEAR": notes.MIN_CLEAR,
        "SEPARATOR": notes.SEPARATOR,
    }
    return environment.get_template("page.html")
