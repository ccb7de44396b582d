"""`rtau demo`"""

from contextlib import ExitStack
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

import click

from rtau.cli import options
from rtau.cli.console import progress_bar
from rtau.results import Image, Output

if TYPE_CHECKING:
    from rtau.view.window import Window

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
    from rtau.view.window import Window, has_screen

    table = Path(output, "sample.csv")
    plot = Path(output, "sample.png")
    video = VideoOutput(beside(table, VIDEO), SAMPLE_CLIP, credit=SAMPLE_CREDIT, overwrite=overwrite)
    outputs: list[Output] = [TableOutput(table, overwrite=overwrite), video]
    check(plot, table, overwrite=overwrite)
    with ExitStack() as stack:
        player = None
        if not no_window and has_screen():
            player = _Player(stack.enter_context(Window("rtau demo")))
        session = stack.enter_context(Session(SAMPLE_CLIP, with_look_ahead(Settings.of()), outputs))
        click.echo(f"Reading the bundled clip ({SAMPLE_CREDIT})")
        progress = stack.enter_context(progress_bar())
        for result in session:
            progress("Reading faces", result.frame, session.source.count)
            if player and video.picture is not None:
                player.show(video.picture, result.time)
    save_plot(read_table(table), table, plot, overwrite=overwrite)
    click.echo("\nWrote:")
    click.echo(f"  {table}: {len(session.run.names)} AU intensities for each of {result.frame} frames")
    click.echo(f"  {plot}: the same over time")
    click.echo(f"  {video.path}: the clip with its readings")
    click.echo(NEXT)


class _Player:
    """Shows the annotated clip at its own pace, until the user skips the rest."""

    def __init__(self, window: "Window") -> None:
        self._window = window
        self._began: float | None = None  # by `perf_counter`
        self._is_skipped = False

    def show(self, picture: Image, time_s: float) -> None:
        from rtau.view.scene import list_keys
        from rtau.view.window import QUIT

        if self._is_skipped:
            return
        if self._began is None:
            self._began = perf_counter()
        list_keys(picture, {QUIT: "skip to the end"})
        self._window.show(picture)
        wait_s = self._began + time_s - perf_counter()
        if self._window.key(wait_s) == QUIT:
            self._window.close()
            self._is_skipped = True
