"""`rtau report`: write one page about a study."""

from pathlib import Path

import click

from rtau.cli import options
from rtau.cli.console import progress_bar
from rtau.errors import SettingError
from rtau.text import printable


@click.command("report")
@click.argument("folder")
@click.option("-o", "--output", metavar="PAGE", required=True, help="An .html file.")
@click.option("--baseline", metavar="CONDITION", help="Show each subject's change from this condition.")
@click.option("--all-trials", is_flag=True, help="Also compare the trials that are not usable.")
@click.option("--faces-shown", is_flag=True, help="Add a picture from each trial's video. By default there is none.")
@click.option(
    "--synchrony", "outputs", metavar="NAME", multiple=True, help="Correlate this output within pairs, and not AU12."
)
@click.option("--window", metavar="S", type=float, help="The seconds in a window of synchrony.  [default: up to 10]")
@click.option("--max-lag", metavar="S", type=float, help="The longest that one may follow by.  [default: up to 2]")
@options.overwrite
def command(
    folder: str,
    output: str,
    baseline: str | None,
    all_trials: bool,
    faces_shown: bool,
    outputs: tuple[str, ...],
    window: float | None,
    max_lag: float | None,
    overwrite: bool,
) -> None:
    """Write one page about a study, or about any folder of rtau's or OpenFace's tables.

    It shows the trials that need a look, the conditions side by side, a methods paragraph and each trial's timeline.
    """
    from rtau.files.output_lock import OutputLock
    from rtau.study.report.page import render
    from rtau.study.study import Study
    from rtau.study.synchrony import SynchronyRequest
    from rtau.study.terminal import Tally, noted_line

    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise SettingError(f"the report is a web page, so end the name {output} in .html")
    if not outputs and (window, max_lag) != (None, None):
        outputs = ("AU12",)
    synchrony = [SynchronyRequest(name, window, max_lag) for name in outputs]
    study = Study.load(folder, baseline=baseline)
    with OutputLock(output, folder, overwrite=overwrite) as lock, progress_bar() as progress:
        page = render(study, faces_shown=faces_shown, all_trials=all_trials, synchrony=synchrony, progress=progress)
        lock.write(page.encode())
    sentences = [f"Wrote {output}", noted_line(Tally.of(study))]
    click.echo(printable(". ".join(filter(None, sentences))))
