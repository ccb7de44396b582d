"""Lab Streaming Layer: the table's rows as one stream, and events as a marker stream."""

import logging
import math
import os
import secrets
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from rtau.channels import ALWAYS_STREAMED, channel_of
from rtau.errors import OutputError, SetupError
from rtau.extras import require
from rtau.results import Result, Run
from rtau.streams.message import MESSAGE_VERSION, event_message
from rtau.streams.network import age_s
from rtau.tables.columns import Columns
from rtau.tables.formats import compact_json
from rtau.version import __version__

log = logging.getLogger(__name__)

BUFFERED_HUNDREDS = 30  # samples held for an inlet that lags; liblsl counts an irregular stream's buffer in hundreds

# Sections of liblsl's settings file.
QUIET = "\n[log]\nlevel = -3\n"
THIS_MACHINE = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
MachineAddresses = {127.0.0.1}
[lab]
KnownPeers = {127.0.0.1}
"""
# Where liblsl looks for that file, after the environment variable LSLAPICFG.
_CONFIG_PATHS = ("lsl_api.cfg", "~/lsl_api/lsl_api.cfg", "/etc/lsl_api/lsl_api.cfg")


class LslOutput:
    """Opens the Lab Streaming Layer streams "rtau" and "rtau-events". It needs the extra `lsl`.

    Each sample is a row of the table, stamped on the LSL clock with the time at which its frame reached rtau. Each
    marker is an event as JSON. liblsl reads its settings once in a process, on first use.

    Args:
        network: as is LSL's convention, let anyone on the local network find and record the streams. If false, they
            are announced on this machine only. An `lsl_api.cfg` file takes the place of either.

    Attributes:
        dropped: always 0, since liblsl does not report what it discards.

    Example:
        >>> with rtau.Runner(0, outputs=[rtau.LslOutput()]) as runner:
        ...     runner.mark("stimulus")
        ...     runner.wait(60)
    """

    def __init__(self, *, network: bool = True) -> None:
        self._network = network
        self._samples: Any = None
        self._markers: Any = None
        self.dropped = 0

    def open(self, run: Run) -> None:
        """As `Output.open`: open both streams, and warn of who can find them.

        Raises:
            OutputError: liblsl has no free port.
            SetupError: pylsl is not installed, or its liblsl is missing or too old.
        """
        config = _choose_config(self._network)
        lsl = _load_pylsl(config.text)
        self._clock = lsl.local_clock
        self._columns = Columns(replace(run, include=(*run.include, *ALWAYS_STREAMED)))
        self._first_column = 1 if run.stills else 0  # a numeric stream cannot hold the `source` column
        labels = list(self._columns.kinds)[self._first_column :]

        # An inlet reconnects by source id, and must not be handed to another run with other channels.
        source_id = f"rtau-{secrets.token_hex(4)}"
        samples = lsl.StreamInfo("rtau", "FaceAU", len(labels), lsl.IRREGULAR_RATE, lsl.cf_double64, source_id)
        markers = lsl.StreamInfo("rtau-events", "Markers", 1, lsl.IRREGULAR_RATE, lsl.cf_string, f"{source_id}-events")
        _describe(samples, labels, run)
        _describe(markers, ["event"], run)
        try:
            self._samples = lsl.StreamOutlet(samples, max_buffered=BUFFERED_HUNDREDS)
            self._markers = lsl.StreamOutlet(markers, max_buffered=BUFFERED_HUNDREDS)
        except RuntimeError as error:
            self.close(False)
            raise OutputError(
                "--lsl: liblsl has no free port; stop other LSL programs, or check lsl_api.cfg"
            ) from error
        log.warning(
            "LSL: %s. It has no password, and its data ports are open on every network interface", config.audience
        )

    def write(self, result: Result) -> None:
        """Push one result's rows and events. It never waits for an inlet."""
        arrival_time = self._clock() - age_s(result)
        for row in self._columns.rows(result):
            sample = [math.nan if cell is None else cell for cell in row[self._first_column :]]
            self._samples.push_sample(sample, arrival_time)
        for event in result.events:
            event_time = arrival_time + event.time - result.time
            self._markers.push_sample([compact_json(event_message(event))], event_time)

    def close(self, finished: bool) -> None:
        """As `Output.close`: close both streams."""
        # pylsl closes an outlet when its last reference goes.
        self._samples = None
        self._markers = None


class _LslConfig(NamedTuple):
    text: str  # liblsl's settings
    audience: str  # who can then find the streams, in words


def _choose_config(network: bool) -> _LslConfig:
    """The user's own settings file if there is one, or else ours."""
    for place in (os.environ.get("LSLAPICFG", ""), *_CONFIG_PATHS):
        path = Path(place).expanduser()
        if not path.is_file():
            continue
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        if "[log]" not in text:
            text += QUIET
        return _LslConfig(text, f"{path} decides who can find the streams")
    if network:
        return _LslConfig(QUIET, "anyone on this machine or your local network can find and record the streams")
    return _LslConfig(THIS_MACHINE + QUIET, "the streams are announced on this machine only")


def _load_pylsl(config_text: str) -> ModuleType:
    try:
        lsl = require("pylsl", "lsl", "--lsl")
        lsl.set_config_content(config_text)
    except (RuntimeError, AttributeError) as error:  # no liblsl, or one that is too old to take settings
        raise SetupError("--lsl needs pylsl with liblsl 1.17.7 or later. Run: pip install --upgrade pylsl") from error
    return lsl


def _describe(stream_info: Any, labels: list[str], run: Run) -> None:
    """Add the channel list of the XDF convention, and what made the stream."""
    channels = stream_info.desc().append_child("channels")
    for label in labels:
        channel = channels.append_child("channel")
        channel.append_child_value("label", label)
        unit = _unit_of(label)
        if unit:
            channel.append_child_value("unit", unit)
    provenance = stream_info.desc().append_child("rtau")
    provenance.append_child_value("version", __version__)
    provenance.append_child_value("format_version", str(MESSAGE_VERSION))
    provenance.append_child_value("model_hash", run.model_hash)
    provenance.append_child_value("settings", compact_json(dict(run.settings)))


def _unit_of(column: str) -> str:
    if column == "timestamp":
        return "seconds"
    channel = channel_of(column)
    return "" if channel is None else channel.unit
