"""`rtau live`"""

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import inf
from typing import TYPE_CHECKING, Any

import click

from rtau.cli import options, tables
from rtau.cli.destinations import Destinations
from rtau.limits import MAX_LAG_MS

if TYPE_CHECKING:
    from rtau.pipeline.displays import Display
    from rtau.pipeline.session import Session


@click.command("live")
@click.argument("source", default="0")
@click.option("-o", "--output", metavar="TABLE", help="Record the table. - prints a JSON message for each frame.")
@click.option("--no-window", is_flag=True, help="Show bars in the terminal, as on a machine without a screen.")
@click.option("--duration", metavar="SECONDS", type=float, help="Stop after this long.")
@options.size
@options.fps
@options.model
@options.neutral
@options.faces
@options.roi
@options.mirrored
@options.fov
@options.smooth
@click.option(
    "--lag", "lag_ms", metavar="MS", type=click.FloatRange(0, MAX_LAG_MS), default=0, help="Answer later, but smoother."
)
@options.refit
@click.option("--save-model", metavar="FILE", help="With --refit: save the adapted model at the end.")
@options.include
@options.sides
@options.trigger
@tables.events
@tables.elan
@tables.format
@tables.openface
@click.option("--osc", metavar="HOST:PORT", help="Send Open Sound Control.")
@click.option("--osc-flat", is_flag=True, help="With --osc: send one list of floats, for Wekinator.")
@click.option("--vmc", metavar="HOST:PORT", help="Drive an avatar by the VMC protocol; most listen on 39539.")
@click.option("--lsl", is_flag=True, help="Open Lab Streaming Layer outlets.")
@click.option("--zmq", metavar="ADDRESS", help="Publish over ZeroMQ.")
@click.option("--ws", metavar="PORT", help="Serve a WebSocket.")
@options.overwrite
def command(
    source: str, no_window: bool, duration: float | None, size: tuple[int, int] | None, fps: float | None, **given: Any
) -> None:
    """Watch, record and stream AUs as they happen.

    SOURCE is a camera's number (0 by default), a stream's URL, or a file, which plays at its own pace. Q in the
    window, Ctrl-C and SIGTERM all end the run and keep the recording.
    """
    from rtau.assets import DEFAULT_MODEL
    from rtau.errors import SettingError
    from rtau.estimator.settings import Settings
    from rtau.pipeline.displays import WindowDisplay
    from rtau.pipeline.live import Throughput, watch
    from rtau.pipeline.session import Session
    from rtau.spans import Span
    from rtau.video.names import camera_number
    from rtau.view.window import Window, has_screen

    if duration is not None and not 0 < duration < inf:
        raise SettingError(f"--duration is {duration:g}, but it must be a number of seconds above 0")
    wanted = Destinations(**{name: given.pop(name) for name in Destinations._fields})
    if wanted.save_model and not given["refit"]:
        raise SettingError("--save-model saves the model that --refit adapts; add --refit")
    outputs = wanted.outputs(inputs=[source, given["model"] or DEFAULT_MODEL, given["neutral"]])
    throughput = Throughput()
    with ExitStack() as afterwards, ExitStack() as stack:
        model_file = afterwards.enter_context(wanted.claim_model())
        window = stack.enter_context(Window("rtau")) if not no_window and has_screen() else None
        settings, span = Settings.of(**given), Span(0, duration or inf)
        session = Session(source, settings, outputs.values(), size=size, fps=fps, span=span, pace=True)
        stack.enter_context(session)
        stops = afterwards.enter_context(_catching_stops())
        afterwards.callback(
            wanted.conclude, outputs, session, throughput, model_file
        )  # also when the camera is unplugged
        selfie = camera_number(source) is not None and not settings.mirrored
        display = WindowDisplay(window, session, selfie) if window else _without_window(session, wanted, stack)
        watch(session, source, display, throughput, lambda: stops)


def _without_window(session: "Session", wanted: Destinations, stack: ExitStack) -> "Display":
    from rtau.pipeline.displays import Display, TerminalDisplay

    # With `-o -`, the messages or their reader's own lines would land among the bars.
    if wanted.output == "-" or not sys.stderr.isatty():
        click.echo(f"Reading {session.source.name}. Ctrl-C stops.", err=True)
        return Display()
    from rich.console import Console
    from rich.live import Live

    live = Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
    return TerminalDisplay(stack.enter_context(live), session)


@contextmanager
def _catching_stops() -> Iterator[list[int]]:
    """The signals that have asked the run to stop. They raise nothing, so none can break into the closing of a file."""
    caught: list[int] = []
    numbers = signal.SIGINT, signal.SIGTERM
    before = [signal.signal(number, lambda number, _: caught.append(number)) for number in numbers]
    try:
        yield caught
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
