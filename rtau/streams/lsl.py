"""Lab Streaming Layer: the table's rows as one stream, and events as a marker stream."""

import logging
import math
import os
import secrets
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from rtau.channels import ALWAYS_STREAMED, channel_of
from rtau.errors import OutputError, SetupError
from rtau.extras import require
from rtau.results import Result, Run
from rtau.streams.message import MESSAGE_VERSION, event_message
from rtau.streams.network import age
from rtau.tables.columns import Columns
from rtau.tables.formats import compact_json
from rtau.version import __version__

log = logging.getLogger(__name__)

BUFFERED_HUNDREDS = 30  # samples held for an inlet that lags; liblsl counts an irregular stream's buffer in hundreds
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


class LslOutput:
    """Opens the streams "rtau" and "rtau-events", stamped on the LSL clock with the time that each frame arrived.

    As is LSL's convention, anyone on the local network can find and record them, and opening says so. `network=False`
    announces them on this machine only, and an `lsl_api.cfg` file takes the place of either. liblsl reads its settings
    once in a process, on first use. It does not report what it discards, so `dropped` stays 0.
    """

    def __init__(self, *, network: bool = True) -> None:
        self._network = network
        self._samples: Any = None
        self._markers: Any = None
        self.dropped = 0

    def open(self, run: Run) -> None:
        settings, audience = _settings(self._network)
        lsl = _load(settings)
        self._clock = lsl.local_clock
        self._columns = Columns(replace(run, include=(*run.include, *ALWAYS_STREAMED)))
        self._first = int(run.stills)  # a numeric stream cannot hold the `source` column
        labels = list(self._columns.kinds)[self._first :]
        # An inlet reconnects by source id, and must not be handed to another run with other channels.
        source_id = f"rtau-{secrets.token_hex(4)}"
        samples = lsl.StreamInfo("rtau", "FaceAU", len(labels), lsl.IRREGULAR_RATE, lsl.cf_double64, source_id)
        markers = lsl.StreamInfo("rtau-events", "Markers", 1, lsl.IRREGULAR_RATE, lsl.cf_string, f"{source_id}-events")
        try:
            self._samples = lsl.StreamOutlet(_described(samples, labels, run), max_buffered=BUFFERED_HUNDREDS)
            self._markers = lsl.StreamOutlet(_described(markers, ["event"], run), max_buffered=BUFFERED_HUNDREDS)
        except RuntimeError as error:
            self.close(False)
            raise OutputError(
                "--lsl: liblsl has no free port; stop other LSL programs, or check lsl_api.cfg"
            ) from error
        log.warning("LSL: %s. It has no password, and its data ports are open on every network interface", audience)

    def write(self, result: Result) -> None:
        captured = self._clock() - age(result)
        for row in self._columns.rows(result):
            self._samples.push_sample([math.nan if cell is None else cell for cell in row[self._first :]], captured)
        for event in result.events:
            self._markers.push_sample([compact_json(event_message(event))], captured + event.time - result.time)

    def close(self, finished: bool) -> None:
        self._samples = self._markers = None  # pylsl closes an outlet when its last reference goes


def _load(settings: str) -> ModuleType:
    try:
        lsl = require("pylsl", "lsl", "--lsl")
        lsl.set_config_content(settings)
    except (RuntimeError, AttributeError) as error:  # no liblsl, or one that is too old to take settings
        raise SetupError("--lsl needs pylsl with liblsl 1.17.7 or later. Run: pip install --upgrade pylsl") from error
    return lsl


def _settings(network: bool) -> tuple[str, str]:
    """The user's own settings file, from the places where liblsl looks, or else ours; and who can then receive."""
    places = (os.environ.get("LSLAPICFG", ""), "lsl_api.cfg", "~/lsl_api/lsl_api.cfg", "/etc/lsl_api/lsl_api.cfg")
    for path in (Path(place).expanduser() for place in places):
        if path.is_file():
            own = path.read_text(encoding="utf-8-sig", errors="replace")
            return own if "[log]" in own else own + QUIET, f"{path} decides who can find the streams"
    if network:
        return QUIET, "anyone on this machine or your local network can find and record the streams"
    return THIS_MACHINE + QUIET, "the streams are announced on this machine only"


def _described(info: Any, labels: list[str], run: Run) -> Any:
    """Add the channel list of the XDF convention, and what made the stream."""
    channels = info.desc().append_child("channels")
    for label in labels:
        channel = channels.append_child("channel").append_child_value("label", label)
        if unit := "seconds" if label == "timestamp" else (known := channel_of(label)) and known.unit:
            channel.append_child_value("unit", unit)
    made = info.desc().append_child("rtau")
    made.append_child_value("version", __version__)
    made.append_child_value("format_version", str(MESSAGE_VERSION))
    made.append_child_value("model_hash", run.model_hash)
    made.append_child_value("settings", compact_json(dict(run.settings)))
    return info
