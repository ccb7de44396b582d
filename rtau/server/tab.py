"""One browser tab: its settings, its camera or video, and its temporary files."""

import logging
from dataclasses import replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

from rtau.errors import InputError, RtauError, SettingError
from rtau.estimator.settings import Settings
from rtau.model.frozen import Model
from rtau.model.profile import Profile
from rtau.server.camera import Camera
from rtau.server.film import Film
from rtau.server.gauges import Gauges
from rtau.server.gestures import without_gesture
from rtau.server.inbox import Inbox
from rtau.server.protocol import Reply, Request, misread
from rtau.teaching.gesture_check import Check
from rtau.teaching.teach import report
from rtau.text import encodable
from rtau.video.names import is_video

log = logging.getLogger(__name__)


class Tab:
    """Answers one request at a time, on any thread. A request that is refused changes nothing."""

    ACTIONS = (
        *("hello", "expect", "piece"),
        *("restore", "include", "trigger", "untrigger", "forget"),  # these change the settings
        *("camera", "video", "leave"),  # and these the source
    )

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._temporary = TemporaryDirectory(prefix="rtau-", ignore_cleanup_errors=True)
        self._folder = Path(self._temporary.name)
        self._inbox = Inbox(self._folder)
        self._source: Camera | Film | None = None

    def answer(self, data: bytes) -> bytes:
        reply = Reply()
        try:
            self._do(Request.parse(data), reply)
        except RtauError as error:
            reply.head["error"] = encodable(str(error))
        except Exception:  # if the connection ended, the page would connect again and ask for the same
            log.exception("the dashboard failed at a request")
            reply.head["error"] = "rtau failed at that; the terminal of rtau serve has the details"
        if isinstance(self._source, Camera):
            reply.head["activity"] = self._source.activity()
        return reply.encode()

    def close(self) -> None:
        self._switch(None)
        self._temporary.cleanup()

    def hello(self, request: Request, reply: Reply) -> None:
        reply.head["setup"] = Gauges(self._settings).setup()

    def expect(self, request: Request, reply: Reply) -> None:
        name = request.get("name", str)
        if request.get("video", bool) and not is_video(PurePath(name)):
            raise InputError(f"{name} is not named as a video; choose a file such as .mp4, .mov or .webm")
        self._inbox.expect(name, int(request.amount("size")))

    def piece(self, request: Request, reply: Reply) -> None:
        self._inbox.add(request)

    def restore(self, request: Request, reply: Reply) -> None:
        """Take the settings that the page has kept. The model goes first, so that a stale trigger does not cost it."""
        if request.get("model", bool):
            self._use(reply, model=Model.load(self._inbox.take()), triggers=())
        self._use(reply, include=request.texts("include"), triggers=request.texts("triggers"))

    def include(self, request: Request, reply: Reply) -> None:
        self._use(reply, include=(asked := request.texts("include")))
        for option in sorted({*self._settings.include} - {*asked}):
            reply.note(f"A trigger needs {option}, so it stays ticked until that trigger is removed.", "warning")

    def trigger(self, request: Request, reply: Reply) -> None:
        """It takes the place of one with the same name."""
        text = request.get("text", str)
        [new] = replace(self._settings, triggers=(text,)).parsed_triggers()
        self._use(reply, triggers=[*self._triggers_but(new.name), text])

    def untrigger(self, request: Request, reply: Reply) -> None:
        self._use(reply, triggers=self._triggers_but(request.get("name", str)))

    def forget(self, request: Request, reply: Reply) -> None:
        model = without_gesture(self._settings.model, name := request.get("name", str))
        for trigger in self._settings.parsed_triggers():
            if name not in model.names and any(each.column.name == name for each in trigger.conditions):
                raise SettingError(f"the trigger {trigger.name} watches {name}; remove that first")
        self._use_model(model, reply)

    def camera(self, request: Request, reply: Reply) -> None:
        profile = Profile.load(self._inbox.take()) if request.get("calibrated", bool) else None
        self._switch(Camera(replace(self._settings, neutral=profile), self._folder))

    def video(self, request: Request, reply: Reply) -> None:
        self._switch(Film(self._settings, self._folder, self._inbox.take(), request))

    def leave(self, request: Request, reply: Reply) -> None:
        self._switch(None)

    def _do(self, request: Request, reply: Reply) -> None:
        action = request.get("do", str)
        if action in self.ACTIONS:
            getattr(self, action)(request, reply)
        elif not (self._source and action in self._source.ACTIONS):
            raise misread("request")
        elif taught := getattr(self._source, action)(request, reply):
            self._learn(taught, reply)

    def _learn(self, model: Model, reply: Reply) -> None:
        """A gesture that failed its check is not kept."""
        record = model.card["taught"][-1]
        name, check = record["name"], Check(**record["check"])
        if not check.learnt:
            raise InputError(f"{name} was not learnt: {check}. Show it alike each time, and press Teach again.")
        self._use_model(model, reply)
        reply.head["taught"] = {"name": name, "trigger": record["trigger"]["text"]}
        reply.note(report(model))
        if caution := check.caution(name):
            reply.note(caution, "warning")

    def _switch(self, source: Camera | Film | None) -> None:
        old, self._source = self._source, source
        if old:
            old.close()

    def _use(self, reply: Reply, **changes: Any) -> None:
        settings = replace(self._settings, **changes)
        if self._source:
            self._source.use(settings)
        self._settings = settings
        reply.head["setup"] = Gauges(settings).setup()

    def _use_model(self, model: Model, reply: Reply) -> None:
        self._use(reply, model=model)
        reply.attach("model", model, self._folder)

    def _triggers_but(self, name: str) -> list[str]:
        pairs = zip(self._settings.parsed_triggers(), self._settings.triggers, strict=True)
        return [text for trigger, text in pairs if trigger.name.casefold() != name.casefold()]
