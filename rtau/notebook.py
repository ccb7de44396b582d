"""The small tables as which results and studies show themselves in Jupyter."""

from collections.abc import Iterable, Sequence
from html import escape

from rtau.text import drawable


def html_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table in which every cell stays text, whoever typed it. Without a header it is only the caption."""
    title = f"<p>{_text(caption)}</p>"
    if not header:
        return title
    body = "".join(_row("td", row) for row in rows)
    return f"{title}<table><thead>{_row('th', header)}</thead><tbody>{body}</tbody></table>"


def _row(tag: str, cells: Sequence[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in cells) + "</tr>"


def _text(cell: object) -> str:
    return escape(drawable(str(cell)))
