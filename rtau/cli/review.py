"""`rtau review`: code frames by hand, to check the model and to adapt it."""

import shlex
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from rtau.cli import options
from rtau.cli.console import progress_bar

MAX_FRAMES = 500  # of each kind. Choosing them takes time that grows with the cube of their number


@click.command("review")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="LABELS.csv", required=True, help="The label file to write, or to go on with.")
@click.option("--aus", metavar="NAMES", multiple=True, help="Code only these, such as AU04,AU12. By default all 17.")
@click.option(
    "--frames",
    "adapting_count",
    metavar="N",
    type=click.IntRange(0, MAX_FRAMES),
    default=100,
    show_default=True,
    help="How many varied frames to code for adapting.",
)
@click.option(
    "--check",
    "checking_count",
    metavar="N",
    type=click.IntRange(0, MAX_FRAMES),
    default=40,
    show_default=True,
    help="How many random frames to code blind, for checking.",
)
@options.people
@options.model
@options.root
@options.port
@options.host
@click.option("--open/--no-open", "launch", default=True, show_default=True, help="Open the page in your browser.")
def command(
    inputs: tuple[str, ...],
    output: str,
    aus: tuple[str, ...],
    adapting_count: int,
    checking_count: int,
    people: tuple[str, ...],
    model: str | None,
    root: str | None,
    port: int,
    host: str,
    launch: bool,
) -> None:
    """Code some frames in a browser, to check the model and adapt it.

    INPUT is videos or images, a results folder or a manifest. Or give another coder's label file, to code the same
    frames. Every answer is saved at once, and the same command goes on where you stopped.
    """
    if not adapting_count + checking_count:
        raise click.UsageError("--frames and --check are both 0, so there is nothing to code")
    from rtau.crops import parse_people
    from rtau.model.frozen import Model
    from rtau.review.start import ReviewRequest, open_review
    from rtau.server.page_server import PageServer

    root_folder = Path(root) if root else None
    request = ReviewRequest(
        inputs, Path(output), root_folder, aus, adapting_count, checking_count, parse_people(people)
    )
    with ExitStack() as stack:
        server = stack.enter_context(PageServer("rtau review", host, port))  # so that a taken port is refused at once
        from rtau.review.app import make_app

        with progress_bar() as progress:
            session = stack.enter_context(open_review(request, Model.load(model), progress))
        done, total = session.count_done()
        with suppress(KeyboardInterrupt):
            click.echo(f"{done} of {total} frames are coded. The review is at {server.url} (Ctrl-C stops it)")
            if launch:
                click.launch(server.url)
            server.run(make_app(session, server.host, server.token))
    click.echo(f"Your answers are in {output}. Next: rtau adapt {shlex.quote(output)} -o mine.npz")
