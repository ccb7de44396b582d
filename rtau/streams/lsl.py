"""Lab Streaming Layer: the readings as one stream, and events as a marker stream."""

import logging
import math
import secrets
from collections.abc import Mapping
from dataclasses import replace
from types import ModuleType
from typing import Any

from rtau.channels import ALWAYS_STREAMED, channel_of
from rtau.errors import OutputError, SetupError
from rtau.extras import require
from rtau.results import Event, Result, Run
from rtau.streams.fixed_rate import RATE_HZ, Resampler, SlotChannels, TimedSample
from rtau.streams.lsl_config import choose_config
from rtau.streams.network import age_s
from rtau.tables.columns import Columns
from rtau.tables.formats import compact_json
from rtau.version import __version__

log = logging.getLogger(__name__)

FORMAT_VERSION = 2  # 1 always sent the table's rows, and each marker as JSON
BUFFERED_SAMPLES = 3000  # held for an inlet that lags
IRREGULAR_BUFFER_UNIT = 100  # liblsl counts a buffer in seconds or, at an irregular rate, in this many samples


class LslOutput:
    """Opens the Lab Streaming Layer streams "rtau" and "rtau-events". It needs the extra `lsl`.

    "rtau" has the table's columns at a steady 100 Hz, as MNE and other programs for EEG need. Its times are those at
    which the frames reached rtau, on the LSL clock. A marker is an event's name and kind, such as "AU12/onset".

    Args:
        network: as is LSL's convention, let anyone on the local network find and record the streams, unless an
            `lsl_api.cfg` file says otherwise. If false, they are announced on this machine only. liblsl reads its
            settings once in a process, on first use.
        rows: send each row of the table once, at an irregular rate and with NaN for an empty cell. So does any run
            that does not go at a video's own pace.

    Attributes:
        dropped: always 0, since liblsl does not report what it discards.

    Examples:
        >>> with rtau.Runner(0, outputs=[rtau.LslOutput()]) as runner:
        ...     runner.mark("stimulus")
        ...     runner.wait(60)
    """

    def __init__(self, *, network: bool = True, rows: bool = False) -> None:
        self._network = network
        self._wants_rows = rows
        self._samples: Any = None
        self._markers: Any = None
        self.dropped = 0

    def open(self, run: Run) -> None:
        """As `Output.open`: open both streams, and warn of who can find them.

        Raises:
            OutputError: liblsl has no free port.
            SettingError: `network` is false, and the user's `lsl_api.cfg` is malformed.
            SetupError: pylsl is not installed, or its liblsl is missing or too old.
        """
        config = choose_config(self._network)
        lsl = _load_pylsl(config.text)
        self._clock = lsl.local_clock
        self._has_several_faces = run.max_faces > 1
        # Separate images have a `source` column, and named people a `person`, which a numeric stream cannot hold.
        columns = Columns(replace(run, stills=False, people=(), include=(*run.include, *ALWAYS_STREAMED)))
        is_steady = run.live and not self._wants_rows
        self._layout: _SteadySamples | _RowSamples
        self._layout = _SteadySamples(columns, run.max_faces) if is_steady else _RowSamples(columns)

        # An inlet reconnects by source id, and must not be handed to another run with other channels.
        source_id = f"rtau-{secrets.token_hex(4)}"
        channels = self._layout.channels
        samples = lsl.StreamInfo("rtau", "FaceAU", len(channels), self._layout.rate_hz, lsl.cf_double64, source_id)
        markers = lsl.StreamInfo("rtau-events", "Markers", 1, lsl.IRREGULAR_RATE, lsl.cf_string, f"{source_id}-events")
        _describe(samples, channels, run)
        _describe(markers, {"event": "event"}, run)
        try:
            self._markers = _open_outlet(lsl, markers)
            self._samples = _open_outlet(lsl, samples)  # last, as a recorder may find only that one
        except RuntimeError as error:
            self.close(False)
            raise OutputError(
                "--lsl: liblsl has no free port; stop other LSL programs, or check lsl_api.cfg"
            ) from error
        log.warning(
            "LSL: %s. LSL has no password, and its data ports are open on every network interface", config.audience
        )

    def write(self, result: Result) -> None:
        """Push one result's samples and events. It never waits for an inlet."""
        arrival_time = self._clock() - age_s(result)
        for sample in self._layout.samples(result, arrival_time):
            self._samples.push_sample(sample.values, sample.time)
        for event in result.events:
            event_time = arrival_time + event.time - result.time
            self._markers.push_sample([marker_text(event, self._has_several_faces)], event_time)

    def close(self, finished: bool) -> None:
        """As `Output.close`: close both streams."""
        # pylsl closes an outlet when its last reference goes.
        self._samples = None
        self._markers = None


class _SteadySamples:
    """Samples at a fixed rate. `channels` holds each one's label and column."""

    rate_hz = RATE_HZ

    def __init__(self, columns: Columns, max_faces: int) -> None:
        self._slot_channels = SlotChannels(columns, max_faces)
        self._resampler = Resampler(BUFFERED_SAMPLES)
        self.channels = self._slot_channels.channels

    def samples(self, result: Result, arrival_time: float) -> list[TimedSample]:
        return self._resampler.add(TimedSample(arrival_time, self._slot_channels.sample(result)))


class _RowSamples:
    """As `_SteadySamples`, but with one sample for each row of the table."""

    rate_hz = 0  # how LSL says that it is irregular

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self.channels = {column: column for column in columns.kinds}

    def samples(self, result: Result, arrival_time: float) -> list[TimedSample]:
        samples = []
        for row in self._columns.rows(result):
            values = [math.nan if cell is None else float(cell) for cell in row]
            samples.append(TimedSample(arrival_time, values))
        return samples


def marker_text(event: Event, has_several_faces: bool) -> str:
    """The same text for all events of a kind, since MNE gives each text an event id. It selects by the parts."""
    if event.kind == "marker":
        return event.name
    kind = f"cut_{event.kind}" if event.cut else event.kind
    face = event.person or (f"id{event.face_id}" if has_several_faces else "")
    return "/".join(filter(None, [event.name, kind, face]))


def _open_outlet(lsl: ModuleType, stream_info: Any) -> Any:
    samples_per_unit = stream_info.nominal_srate() or IRREGULAR_BUFFER_UNIT
    return lsl.StreamOutlet(stream_info, max_buffered=round(BUFFERED_SAMPLES / samples_per_unit))


def _load_pylsl(config_text: str) -> ModuleType:
    try:
        lsl = require("pylsl", "lsl", "--lsl")
        lsl.set_config_content(config_text)
    except (RuntimeError, AttributeError) as error:  # no liblsl, or one that is too old to take settings
        raise SetupError("--lsl needs pylsl with liblsl 1.17.7 or later. Run: pip install --upgrade pylsl") from error
    return lsl


def _describe(stream_info: Any, columns_by_label: Mapping[str, str], run: Run) -> None:
    """Add the channel list of the XDF convention, and what made the stream."""
    channels = stream_info.desc().append_child("channels")
    for label, column in columns_by_label.items():
        channel = channels.append_child("channel")
        channel.append_child_value("label", label)
        unit = _unit_of(column)
        if unit:
            channel.append_child_value("unit", unit)
    provenance = stream_info.desc().append_child("rtau")
    provenance.append_child_value("version", __version__)
    provenance.append_child_value("format_version", str(FORMAT_VERSION))
    provenance.append_child_value("model_hash", run.model_hash)
    provenance.append_child_value("settings", compact_json(dict(run.settings)))


def _unit_of(column: str) -> str:
    if column == "timestamp":
        return "seconds"
    channel = channel_of(column)
    return "" if channel is None else channel.unit
