"""`rtau plot`"""

from pathlib import Path

import click

from rtau.cli import options


@click.command("plot")
@click.argument("table")
@click.option("-o", "--output", metavar="PICTURE", required=True, help="A .png, .jpg, .svg or .pdf file.")
@click.option("--aus", metavar="NAMES", multiple=True, help="Only these AUs, columns or channels, such as AU12,shapes.")
@options.overwrite
def command(table: str, output: str, aus: tuple[str, ...], overwrite: bool) -> None:
    """Draw a table's intensities over time. It may be rtau's or OpenFace's."""
    from rtau.files.output_lock import check
    from rtau.tables.reader import read_table
    from rtau.view.plot import picture_format, save_plot
    from rtau.view.plot_columns import columns_for

    check(output, Path(table), overwrite=overwrite)
    picture_format(output)  # so that a wrong name is refused before a long table is read
    rows = read_table(table, columns_for(aus), compact=True)
    save_plot(rows, table, output, aus, overwrite=overwrite)
    click.echo(f"Wrote {output}")
