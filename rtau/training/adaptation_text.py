"""One entry of a card's "adapted" part, as tables for a terminal or a page."""

from dataclasses import dataclass
from typing import Any

from rtau.text import plural
from rtau.training.scores import METRICS, aligned, score_rows

_COMPARED_METRICS = ("icc", "mae")


@dataclass(frozen=True)
class CaptionedTable:
    caption: str
    cells: list[list[str]]  # the first row holds the headings


def adaptation_tables(record: dict[str, Any]) -> list[CaptionedTable]:
    """What cross-validation found for each output and, if there were checking frames, the agreement on those."""
    tables = [_cross_validation_table(record)]
    if "checking" in record:
        tables.append(_checking_table(record["checking"]["before"], record["checking"]["after"]))
    return tables


def adaptation_text(record: dict[str, Any]) -> str:
    return "\n\n".join("\n".join([table.caption, *aligned(table.cells)]) for table in adaptation_tables(record))


def _cross_validation_table(record: dict[str, Any]) -> CaptionedTable:
    cells = [["", "Labels", "MAE before", "MAE after", ""]]
    for name, found in record["outputs"].items():
        verdict = "adapted" if found["changed"] else "left as it was"
        cells.append([name, str(found["n"]), _figure(found["mae_before"]), _figure(found["mae_after"]), verdict])
    frames = f"{plural(record['labelled_frames'], 'labelled frame')} of {plural(record['subjects'], 'subject')}"
    return CaptionedTable(f"Adapting to {frames}, by cross-validation:", cells)


def _checking_table(before: dict[str, Any], after: dict[str, Any]) -> CaptionedTable:
    cells = [["", *(f"{METRICS[metric]} {when}" for metric in _COMPARED_METRICS for when in ("before", "after"))]]
    for rows in zip(score_rows(before), score_rows(after), strict=True):
        cells.append([rows[0].name, *(_figure(row.figures[metric]) for metric in _COMPARED_METRICS for row in rows)])
    return CaptionedTable(f"Agreement on {plural(before['frames'], 'checking frame')}, which the fit never saw:", cells)


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:z.2f}"
