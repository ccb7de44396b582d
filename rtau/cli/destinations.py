"""The flags of `rtau live` that say where results go, and the closing report on them."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from rtau.cli.rehearsal import check_writable
from rtau.errors import SettingError
from rtau.files import refuse_overwrite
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
    lsl: bool
    zmq: str | None
    ws: str | None

    def outputs(self, inputs: list[object]) -> dict[str, Output]:
        """By the name that the user knows each by. Streams come first, so that no disk delays them."""
        from rtau.outputs.sidecar import sidecar_path

        files = self._files()
        written = [Path(path) for name in files for path in (name, sidecar_path(name))]
        refuse_overwrite([*written, self.save_model], inputs)
        if self.save_model is not None:
            if Path(self.save_model).resolve() in [path.resolve() for path in written]:
                raise SettingError(f"{self.save_model} is part of the recording; give --save-model another name")
            check_writable(self.save_model)
        return self._streams() | files

    def conclude(self, outputs: dict[str, Output], session: "Session", pace: "Throughput") -> None:
        if not pace.frames:
            return
        lines = [f"Read {pace.frames:,} frames in {pace.seconds:.1f} s; {pace.dropped:,} more were dropped."]
        for name, output in outputs.items():
            if hasattr(output, "dropped"):
                lines.append(f"{name}: {output.dropped:,} dropped")
            elif Path(name).exists():
                lines.append(f"Wrote {name}")
        click.echo("\n".join(lines), err=True)
        if self.save_model:
            model = session.estimator.model
            model.save(self.save_model)
            unchanged = " unchanged, as no refit was accepted" if model is session.estimator.settings.model else ""
            click.echo(f"Wrote {self.save_model}{unchanged}", err=True)

    def _files(self) -> dict[str, Output]:
        from rtau.outputs.companions import ELAN, EVENTS, beside
        from rtau.outputs.events import EventsOutput
        from rtau.outputs.table import TableOutput

        if self.output is None or self.output == "-":
            flags = {"--events": self.events, "--elan": self.elan, "--openface": self.openface, "--format": self.format}
            if flag := next(filter(flags.get, flags), None):
                raise SettingError(f"{flag} is for a recorded table; add -o with a file's name, such as -o session.csv")
            return {}
        table = TableOutput(self.output, format=self.format, openface=self.openface, live=True)
        paths = [beside(self.output, ending) for ending, asked in ((EVENTS, self.events), (ELAN, self.elan)) if asked]
        return {self.output: table, **{str(path): EventsOutput(path, live=True) for path in paths}}

    def _streams(self) -> dict[str, Output]:
        import rtau
        from rtau.outputs.stdout import StdoutOutput

        if self.osc_flat and self.osc is None:
            raise SettingError("--osc-flat needs an address; for Wekinator, add --osc 127.0.0.1:6448")
        streams: dict[str, Output] = {}
        if self.osc is not None:
            streams["--osc"] = rtau.OscOutput(self.osc, flat=self.osc_flat)
        if self.lsl:
            streams["--lsl"] = rtau.LslOutput()
        if self.zmq is not None:
            streams["--zmq"] = rtau.ZmqOutput(self.zmq)
        if self.ws is not None:
            streams["--ws"] = rtau.WebSocketOutput(self.ws)
        if self.output == "-":
            streams["standard output"] = StdoutOutput()
        return streams
