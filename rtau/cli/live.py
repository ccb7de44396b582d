"""`rtau live`"""

import math
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from rtau.cli import options, tables
from rtau.cli.destinations import Destinations, stream_options
from rtau.cli.signals import StopRequest
from rtau.errors import SettingError
from rtau.files.output_lock import OutputLock
from rtau.limits import MAX_LAG_MS
from rtau.results import Output
from rtau.spans import Span

if TYPE_CHECKING:
    from rtau.pipeline.live import Throughput
    from rtau.pipeline.session import Session
    from rtau.view.displays import Display
    from rtau.view.window import Window


@click.command("live")
@click.argument("source", default="0")
@click.option("-o", "--output", metavar="TABLE", help="Record the table. - prints a JSON message for each frame.")
@click.option("--no-window", is_flag=True, help="Show bars in the terminal, as on a machine without a screen.")
@click.option("--duration", metavar="SECONDS", type=float, help="Stop after this long.")
@options.size
@options.fps
@options.video_track
@options.config()
@options.model
@options.neutral
@options.faces
@options.roi
@options.people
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
@options.pointer_gain
@options.trigger
@tables.events
@tables.elan
@tables.format
@tables.openface
@stream_options
@options.overwrite
def command(
    source: str,
    no_window: bool,
    duration: float | None,
    size: tuple[int, int] | None,
    fps: float | None,
    video_track: int | None,
    **flags: Any,
) -> None:
    """Watch, record and stream AUs as they happen.

    SOURCE is a camera's number (0 by default), a stream's URL, or a file, which plays at its own pace. Q in the
    window, Ctrl-C and SIGTERM all end the run and keep the recording.
    """
    from rtau.assets import DEFAULT_MODEL
    from rtau.estimator.settings import Settings
    from rtau.pipeline.live import Throughput, watch
    from rtau.pipeline.session import Session

    span = _span_of(duration)
    destinations = Destinations(**{name: flags.pop(name) for name in Destinations._fields})  # the rest are settings
    if destinations.save_model and not flags["refit"]:
        raise SettingError("--save-model saves the model that --refit adapts; add --refit")
    outputs = destinations.outputs(inputs=[source, flags["model"] or DEFAULT_MODEL, flags["neutral"]])
    throughput = Throughput()

    # What `after_run` holds outlasts the session, whose files must be closed before they are reported.
    with ExitStack() as after_run, ExitStack() as run:
        model_lock = after_run.enter_context(destinations.lock_model())
        window = None if no_window else _open_window(run)
        settings = Settings.of(**flags)
        session = Session(
            source, settings, outputs.values(), size=size, fps=fps, video_track=video_track, span=span, pace=True
        )
        run.enter_context(session)
        # It raises nothing, so it cannot break into the closing of a file.
        stop = after_run.enter_context(StopRequest())
        after_run.callback(_conclude, outputs, session, throughput, model_lock)  # also when the camera is unplugged

        if window is None:
            display = run.enter_context(_terminal_display(session, prints_messages=destinations.prints_messages))
        else:
            display = _window_display(window, session, source)
        watch(session, source, display, throughput, should_stop=lambda: stop.signal_number is not None)


def _span_of(duration: float | None) -> Span:
    if duration is None:
        return Span(0, math.inf)
    if not 0 < duration < math.inf:
        raise SettingError(f"--duration is {duration:g}, but it must be a number of seconds above 0")
    return Span(0, duration)


def _open_window(run: ExitStack) -> "Window | None":
    """None if there is no screen."""
    from rtau.view.window import Window, has_screen

    return run.enter_context(Window("rtau")) if has_screen() else None


def _window_display(window: "Window", session: "Session", source: str) -> "Display":
    """A camera is shown as a mirror would show it."""
    from rtau.video.names import camera_number
    from rtau.view.window_display import WindowDisplay

    is_camera = camera_number(source) is not None
    flipped = is_camera and not session.estimator.settings.mirrored
    return WindowDisplay(window, session.run.names, session.estimator, flipped=flipped)


@contextmanager
def _terminal_display(session: "Session", prints_messages: bool) -> Iterator["Display"]:
    from rtau.view.displays import Display, TerminalDisplay

    # With `-o -`, the messages or their reader's own lines would land among the bars.
    if prints_messages or not sys.stderr.isatty():
        click.echo(f"Reading {session.source.name}. Ctrl-C stops.", err=True)
        yield Display()
        return
    from rich.console import Console
    from rich.live import Live

    with Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield TerminalDisplay(live, session.run.names, session.estimator)


def _conclude(
    outputs: dict[str, Output], session: "Session", throughput: "Throughput", model_lock: OutputLock | None
) -> None:
    """Say what was read, dropped and written, and save the model if that was asked for."""
    if not throughput.frames:
        return
    frames = f"{throughput.frames:,} frames in {throughput.seconds:.1f} s"
    click.echo(f"Read {frames}; {throughput.dropped:,} more were dropped.", err=True)
    for name, output in outputs.items():
        dropped = getattr(output, "dropped", None)  # a stream has it
        written = getattr(output, "written", None)  # a file has it
        if dropped is not None:
            click.echo(f"{name}: {dropped:,} dropped", err=True)
        elif written is not None:
            click.echo(f"Wrote {written}", err=True)
    if model_lock is not None:
        _save_model(session, model_lock)


def _save_model(session: "Session", lock: OutputLock) -> None:
    model = session.estimator.model
    lock.write(model.packed())
    is_unchanged = model is session.estimator.settings.model
    remark = " unchanged, as the refit found nothing to correct" if is_unchanged else ""
    click.echo(f"Wrote {lock.path}{remark}", err=True)
