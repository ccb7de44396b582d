"""`rtau demo`"""

from contextlib import ExitStack
from pathlib import Path
from time import perf_counter

import click

from rtau.cli import options
from rtau.cli.console import progress_bar
from rtau.results import Output

NEXT = """
Try next:
  rtau live                             your own face, from the camera
  rtau process VIDEO -o table.csv       a recording, or a folder of them
  rtau plot table.csv -o plot.png       its intensities over time"""


@click.command("demo")
@click.option("-o", "--output", metavar="DIR", default="rtau-demo", show_default=True, help="The folder to write to.")
@click.option("--no-window", is_flag=True, help="Only write the files, which is quicker.")
@options.overwrite
def command(output: str, no_window: bool, overwrite: bool) -> None:
    """Read the bundled clip into a table, a plot and an annotated video."""
    from rtau.assets import SAMPLE_CLIP, SAMPLE_CREDIT
    from rtau.estimator.settings import Settings
    from rtau.files.output_lock import check
    from rtau.pipeline.session import Session, with_look_ahead
    from rtau.tables.derived_files import VIDEO, beside
    from rtau.tables.reader import read_table
    from rtau.tables.table import TableOutput
    from rtau.view.annotated import VideoOutput
    from rtau.view.plot import save_plot
    from rtau.view.scene import list_keys
    from rtau.view.window import QUIT, Window, has_screen

    table, plot = Path(output, "sample.csv"), Path(output, "sample.png")
    video = VideoOutput(beside(table, VIDEO), SAMPLE_CLIP, credit=SAMPLE_CREDIT, overwrite=overwrite)
    outputs: list[Output] = [TableOutput(table, overwrite=overwrite), video]
    check(plot, table, overwrite=overwrite)
    with ExitStack() as stack:
        window = stack.enter_context(Window("rtau demo")) if not no_window and has_screen() else None
        session = stack.enter_context(Session(SAMPLE_CLIP, with_look_ahead(Settings.of()), outputs))
        click.echo(f"Reading the bundled clip ({SAMPLE_CREDIT})")
        progress, began = stack.enter_context(progress_bar()), 0.0
        for result in session:
            progress("Reading faces", result.frame, session.source.count)
            if window and video.picture is not None:
                began = began or perf_counter()
                list_keys(video.picture, {QUIT: "skip to the end"})
                window.show(video.picture)
                if window.key(began + result.time - perf_counter()) == QUIT:
                    window.close()
                    window = None
    save_plot(read_table(table), table, plot, overwrite=overwrite)
    click.echo(f"\nWrote:\n  {table}: {len(session.run.names)} AU intensities for each of {result.frame} frames")
    click.echo(f"  {plot}: the same over time\n  {video.path}: the clip with its readings\n{NEXT}")
