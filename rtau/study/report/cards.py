"""What the report shows of each trial: its labels, its notes, and the drawings that are made from its table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from rtau.study.measured import MeasuredTrial
from rtau.study.notes import kind_of
from rtau.study.report.selection import TrialSelection
from rtau.study.report.timeline import FaceTimeline, face_timeline
from rtau.study.study import Study
from rtau.study.trial import LEADING, TIMES
from rtau.study.trial_table import TrialTable
from rtau.tables.places import describe_places

MAX_FACES = 4  # drawn for one trial
PAGE_CELLS = 1_400_000  # lanes times steps, in all the timelines of a page. Each costs at most about nine bytes.


@dataclass(frozen=True)
class TrialDrawings:
    """A trial's timelines and pictures. One without a table has none."""

    timelines: list[FaceTimeline] = field(default_factory=list)
    pictures: dict[int, str] = field(default_factory=dict)  # by face id: a JPEG in base64

    @classmethod
    def of(cls, table: TrialTable, trial_count: int, faces_shown: bool) -> "TrialDrawings":
        """They grow coarser as the page's `trial_count` grows, which bounds the page's size."""
        face_ids = table.face_ids[:MAX_FACES]
        max_cells = PAGE_CELLS // (trial_count * len(face_ids))
        timelines = [face_timeline(table, face_id, max_cells) for face_id in face_ids]
        if not faces_shown:
            return cls(timelines)
        from rtau.study.report.pictures import face_pictures  # it loads the video decoders

        return cls(timelines, face_pictures(table, face_ids, trial_count))


@dataclass(frozen=True)
class TrialCard:
    """One trial on the page. Its counts are those of its first face."""

    number: int
    subject: str
    condition: str
    video: str
    span: str  # where it lies in its video, such as "at 12 s"; empty for the whole video
    details: dict[str, str]  # the user's own columns
    frame_count: int
    clear_share: float
    face_count: int
    places: dict[int, str]  # by face id, where it is in the picture
    notes: list[str]  # those that make it unusable come first
    is_left_out: bool
    drawings: TrialDrawings


def trial_cards(study: Study, selection: TrialSelection, drawings: Mapping[int, TrialDrawings]) -> list[TrialCard]:
    """A card for each trial, in order. `drawings` holds the trials that have a table, by their position."""
    first_rows = study.summary.drop_duplicates("trial")
    label_columns = first_rows.columns[: first_rows.columns.get_loc("table")]
    own_columns = [name for name in label_columns if name not in (*LEADING, *TIMES)]
    cards = []
    for position, (row, measured) in enumerate(zip(first_rows.to_dict("records"), study.measured(), strict=True)):
        has_table = bool(measured.faces)
        card = TrialCard(
            number=row["trial"],
            subject=row["subject"],
            condition=row["condition"],
            video=row["video"],
            span=_span(row),
            details={name: row[name] for name in own_columns if row[name]},
            frame_count=int(row["frames"]) if has_table else 0,
            clear_share=row["clear"] if has_table else 0.0,
            face_count=len(measured.faces),
            places=describe_places(measured.sidecar.extra) if measured.sidecar else {},
            notes=_notes(measured),
            is_left_out=position in selection.left_out,
            drawings=drawings.get(position, TrialDrawings()),
        )
        cards.append(card)
    return cards


def _span(row: Mapping[str, Any]) -> str:
    if pd.notna(row.get("marker")):
        return f"at {row['marker']:g} s"
    start = row["start"] if pd.notna(row.get("start")) else 0
    if pd.notna(row.get("end")):
        return f"{start:g}–{row['end']:g} s"
    return f"from {start:g} s" if start else ""


def _notes(measured: MeasuredTrial) -> list[str]:
    notices = sorted(measured.notices, key=lambda notice: not kind_of(notice).unusable)
    return [str(notice) for notice in notices]
