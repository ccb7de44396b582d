"""`rtau plot`"""

from pathlib import Path

import click

from rtau.cli import options

DEFAULT_TILES = 12
MAX_TILES = 60


@click.command("plot")
@click.argument("table")
@click.option("-o", "--output", metavar="PICTURE", required=True, help="A .png, .jpg, .svg or .pdf file.")
@click.option("--aus", metavar="NAMES", multiple=True, help="Only these AUs, columns or channels, such as AU12,shapes.")
@click.option("--top", metavar="NAME", help="In place of traces, draw the frames in which this output is highest.")
@click.option("--random", "is_random", is_flag=True, help="With --top: draw random frames instead, with its values.")
@click.option("--count", metavar="N", type=click.IntRange(1, MAX_TILES), help="With --top: how many.  [default: 12]")
@click.option("--video", metavar="FILE", help="With --top: the table's video, if it has moved or is not recorded.")
@options.overwrite
def command(
    table: str,
    output: str,
    aus: tuple[str, ...],
    top: str | None,
    is_random: bool,
    count: int | None,
    video: str | None,
    overwrite: bool,
) -> None:
    """Draw a table's intensities over time, or the frames behind them. It may be rtau's or OpenFace's."""
    if top is None and (is_random or count or video):
        raise click.UsageError("--random, --count and --video choose frames, so they need --top NAME")
    if top is not None and aus:
        raise click.UsageError("--top draws frames and --aus draws traces; give one of them")
    from rtau.files.output_lock import check
    from rtau.tables.reader import read_table
    from rtau.view.plot import picture_format, save_plot
    from rtau.view.plot_columns import columns_for

    check(output, Path(table), overwrite=overwrite)
    picture_format(output)  # so that a wrong name is refused before a long table is read
    if top is None:
        save_plot(read_table(table, columns_for(aus), compact=True), table, output, aus, overwrite=overwrite)
    else:
        from rtau.tables.source_frames import TableSource
        from rtau.view.contact_sheet import SheetRequest, save_contact_sheet

        rows = read_table(table, columns_for([top, "box"]), compact=True)
        source = TableSource.of(Path(table), Path(video) if video else None)
        request = SheetRequest(top, count or DEFAULT_TILES, is_random)
        save_contact_sheet(rows, table, source, request, output, overwrite=overwrite)
    click.echo(f"Wrote {output}")
