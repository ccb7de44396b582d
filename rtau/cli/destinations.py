"""The flags of `rtau live` that say where results go, and the closing report on them."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from rtau.errors import SettingError
from rtau.files.atomic import refuse_overwrite
from rtau.files.output_lock import OutputLock, check
from rtau.files.provenance import sidecar_path
from rtau.results import Output

if TYPE_CHECKING:
    from rtau.pipeline.live import Throughput
    from rtau.pipeline.session import Session


class Destinations(NamedTuple):
    output: str | None
    save_model: str | None
    events: bool
    elan: bool
    format: str | None
    openface: bool
    osc: str | None
    osc_flat: bool
    vmc: str | None
    lsl: bool
    zmq: str | None
    ws: str | None
    overwrite: bool

    def outputs(self, inputs: list[object]) -> dict[str, Output]:
        """By the name that the user knows each by. Streams come first, so that no disk delays them."""
        files = self._files()
        written = [Path(path) for name in files for path in (name, sidecar_path(name))]
        refuse_overwrite([*written, self.save_model], inputs)
        if self.save_model is not None and Path(self.save_model).resolve() in [path.resolve() for path in written]:
            raise SettingError(f"{self.save_model} is part of the recording; give --save-model another name")
        for name in files:  # before the camera is opened
            check(name, overwrite=self.overwrite)
        return self._streams() | files

    def claim_model(self) -> AbstractContextManager[OutputLock | None]:
        return nullcontext() if self.save_model is None else OutputLock(self.save_model, overwrite=self.overwrite)

    def conclude(
        self, outputs: dict[str, Output], session: "Session", pace: "Throughput", model_file: OutputLock | None
    ) -> None:
        if not pace.frames:
            return
        lines = [f"Read {pace.frames:,} frames in {pace.seconds:.1f} s; {pace.dropped:,} more were dropped."]
        for name, output in outputs.items():
            if hasattr(output, "dropped"):
                lines.append(f"{name}: {output.dropped:,} dropped")
            elif written := getattr(output, "written", None):
                lines.append(f"Wrote {written}")
        click.echo("\n".join(lines), err=True)
        if model_file:
            model = session.estimator.model
            model_file.write(model.packed())
            unchanged = " unchanged, as no refit was accepted" if model is session.estimator.settings.model else ""
            click.echo(f"Wrote {self.save_model}{unchanged}", err=True)

    def _files(self) -> dict[str, Output]:
        from rtau.tables.derived_files import ELAN, EVENTS, beside
        from rtau.tables.events import EventsOutput
        from rtau.tables.table import TableOutput

        if self.output is None or self.output == "-":
            flags = {"--events": self.events, "--elan": self.elan, "--openface": self.openface, "--format": self.format}
            if flag := next(filter(flags.get, flags), None):
                raise SettingError(f"{flag} is for a recorded table; add -o with a file's name, such as -o session.csv")
            return {}
        table = TableOutput(
            self.output, format=self.format, openface=self.openface, live=True, overwrite=self.overwrite
        )
        paths = [beside(self.output, ending) for ending, asked in ((EVENTS, self.events), (ELAN, self.elan)) if asked]
        return {
            self.output: table,
            **{str(path): EventsOutput(path, live=True, overwrite=self.overwrite) for path in paths},
        }

    def _streams(self) -> dict[str, Output]:
        import rtau
        from rtau.streams.stdout import StdoutOutput

        if self.osc_flat and self.osc is None:
            raise SettingError("--osc-flat needs an address; for Wekinator, add --osc 127.0.0.1:6448")
        streams: dict[str, Output] = {}
        if self.osc is not None:
            streams["--osc"] = rtau.OscOutput(self.osc, flat=self.osc_flat)
        if self.vmc is not None:
            streams["--vmc"] = rtau.VmcOutput(self.vmc)
        if self.lsl:
            streams["--lsl"] = rtau.LslOutput()
        if self.zmq is not None:
            streams["--zmq"] = rtau.ZmqOutput(self.zmq)
        if self.ws is not None:
            streams["--ws"] = rtau.WebSocketOutput(self.ws)
        if self.output == "-":
            streams["standard output"] = StdoutOutput()
        return streams
