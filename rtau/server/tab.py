"""One browser tab: its model, its camera or video, and its temporary files."""

import logging
import threading
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from rtau.errors import RtauError
from rtau.estimator.settings import Settings
from rtau.results import AU_NAMES
from rtau.server.camera import Camera
from rtau.server.protocol import Reply, Request, misread
from rtau.server.upload import Upload
from rtau.teaching.teach import report

_ACTIONS = {
    Camera: ("frame", "calibrate", "record", "teach", "stop"),
    Upload: ("piece", "read", "calibrate", "teach"),
}


class Tab:
    """Answers one request at a time, on any thread."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._temporary = TemporaryDirectory(prefix="rtau-", ignore_cleanup_errors=True)
        self._folder = Path(self._temporary.name)
        self._source: Camera | Upload | None = None

    def answer(self, data: bytes) -> bytes:
        reply = Reply()
        noting, logger = _Noting(reply), logging.getLogger("rtau")
        logger.addHandler(noting)
        try:
            self._do(Request.parse(data), reply)
        except RtauError as error:
            reply.note(str(error), "error")
        finally:
            logger.removeHandler(noting)
        if isinstance(source := self._source, Upload):
            for note in reply.head.get("notes", ()):
                note["text"] = note["text"].replace(str(source.path), source.name)
        reply.head["state"] = source.state() if source else {}
        return reply.encode()

    def close(self) -> None:
        self._drop_source()
        self._temporary.cleanup()

    def _do(self, request: Request, reply: Reply) -> None:
        action, source = request.get("do", str), self._source
        if action == "hello":
            self._describe_model(reply)
        elif action in ("camera", "video", "leave"):
            if isinstance(source, Camera):
                source.stop(request, reply)
            self._drop_source()
            if action == "camera":
                self._source = Camera(self._settings, self._folder)
            elif action == "video":
                name, size = request.get("name", str), int(request.amount("size"))
                self._source = Upload(self._settings, self._folder, name, size)
        elif source and action in _ACTIONS[type(source)]:
            getattr(source, action)(request, reply)
            if source.model is not self._settings.model:
                self._settings = replace(self._settings, model=source.model)
                self._deliver_model(reply)
        else:
            raise misread("request")

    def _describe_model(self, reply: Reply) -> None:
        reply.head["outputs"] = [[name, AU_NAMES.get(name, "")] for name in self._settings.model.names]

    def _deliver_model(self, reply: Reply) -> None:
        model, path = self._settings.model, self._folder / "model.npz"
        self._describe_model(reply)
        reply.head["taught"] = model.card["taught"][-1]["name"]
        reply.note(report(model))
        model.save(path)
        reply.files["model"] = path.read_bytes()

    def _drop_source(self) -> None:
        source, self._source = self._source, None
        if source:
            source.close()


class _Noting(logging.Handler):
    """The library's warnings on the thread that makes a reply are about its tab, so the page shows them."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(logging.WARNING)
        self._reply, self._thread = reply, threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self._reply.note(record.getMessage(), "warning")
