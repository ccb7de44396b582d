"""One browser tab: its settings, its camera or video, and its temporary files."""

import logging
from dataclasses import replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from rtau.errors import InputError, RtauError, SettingError
from rtau.estimator.settings import Settings
from rtau.files.media import is_video
from rtau.model.frozen import Model
from rtau.server.camera_session import CameraSession
from rtau.server.gestures import without_gesture
from rtau.server.messages import setup_message
from rtau.server.protocol import ProtocolError, Reply, Request
from rtau.server.transfers import Transfers
from rtau.server.video_session import VideoSession
from rtau.teaching.gesture_check import GestureValidation
from rtau.teaching.teach import describe_last_lesson
from rtau.text import encodable

log = logging.getLogger(__name__)


class Tab:
    """Answers a tab's requests, one at a time, on any thread. A request that is refused changes nothing.

    Each of `ACTIONS` is a method that answers the request of that name. Any other request is for the open session.

    Args:
        settings: those with which it starts.
        address: under which its `transfers` are reached by HTTP.
    """

    ACTIONS = (
        "get_setup",
        "expect_upload",
        "restore_settings",
        "set_channel",
        "set_trigger",
        "remove_trigger",
        "remove_gesture",
        "open_camera",
        "open_video",
        "close_session",
    )

    def __init__(self, settings: Settings, address: str) -> None:
        self._settings = settings
        self._address = address
        self._temporary = TemporaryDirectory(prefix="rtau-", ignore_cleanup_errors=True)
        self._folder = Path(self._temporary.name)
        self.transfers = Transfers(self._folder)
        self._session: CameraSession | VideoSession | None = None

    def answer(self, data: bytes) -> str:
        """The encoded reply to an encoded request. An error is not raised, but put in the reply."""
        reply = Reply()
        try:
            self._dispatch(Request.parse(data), reply)
        except RtauError as error:
            reply.head["error"] = encodable(str(error))
        except Exception:  # if the connection ended, the page would connect again and ask for the same
            log.exception("the dashboard failed at a request")
            reply.head["error"] = "rtau failed at that; the terminal of rtau serve has the details"
        if isinstance(self._session, CameraSession):
            reply.head |= self._session.status()
        self.transfers.downloads = reply.files
        return reply.encode()

    def close(self) -> None:
        """End the session, and delete the tab's files."""
        self._change_session(None)
        self._temporary.cleanup()

    def get_setup(self, request: Request, reply: Reply) -> None:
        reply.head["setup"] = setup_message(self._settings)
        reply.head["address"] = self._address

    def expect_upload(self, request: Request, reply: Reply) -> None:
        """Refuse a file before it is sent, or get ready for it. The next request says what it is for."""
        name = request.get("name", str)
        if request.get("isVideo", bool) and not is_video(PurePath(name)):
            raise InputError(f"{name} is not named as a video; choose a file such as .mp4, .mov or .webm")
        self.transfers.expect_upload(name, int(request.amount("size")))

    # Requests that change the settings. The reply to each has the new setup.

    def restore_settings(self, request: Request, reply: Reply) -> None:
        """Take the settings that the page has kept. The model goes first, so that a stale trigger does not cost it."""
        if request.get("hasModel", bool):
            model = Model.load(self.transfers.take_upload())
            self._change_settings(replace(self._settings, model=model, triggers=()), reply)
        include = tuple(request.texts("include"))
        triggers = tuple(request.texts("triggers"))
        self._change_settings(replace(self._settings, include=include, triggers=triggers), reply)

    def set_channel(self, request: Request, reply: Reply) -> None:
        """Include one optional channel, or leave it out. One that a trigger reads stays."""
        option = request.get("name", str)
        is_wanted = request.get("isIncluded", bool)
        others = tuple(other for other in self._settings.include if other != option)
        self._change_settings(replace(self._settings, include=(*others, option) if is_wanted else others), reply)
        if not is_wanted and option in self._settings.include:
            reply.add_note(f"A trigger needs {option}, so it stays ticked until that trigger is removed.", "warning")

    def set_trigger(self, request: Request, reply: Reply) -> None:
        """Put a trigger in the place of the one that it "replaces", or else of any with its name, or else last."""
        text = request.get("text", str)
        [trigger] = replace(self._settings, triggers=(text,)).parsed_triggers()
        texts = self._texts_by_name()
        replaced = request.get("replaces", str).casefold()
        texts[replaced if replaced in texts else trigger.name.casefold()] = text
        self._change_settings(replace(self._settings, triggers=tuple(texts.values())), reply)

    def remove_trigger(self, request: Request, reply: Reply) -> None:
        texts = self._texts_by_name()
        texts.pop(request.get("name", str).casefold(), None)
        self._change_settings(replace(self._settings, triggers=tuple(texts.values())), reply)

    def remove_gesture(self, request: Request, reply: Reply) -> None:
        name = request.get("name", str)
        model = without_gesture(self._settings.model, name)
        if name not in model.names:  # a personalised AU is still there to be watched
            self._require_unwatched(name)
        self._change_model(model, reply)

    # Requests that change the session.

    def open_camera(self, request: Request, reply: Reply) -> None:
        calibrations = self.transfers.take_upload() if request.get("hasCalibrations", bool) else None
        self._change_session(CameraSession(self._settings, self._folder, calibrations, reply))

    def open_video(self, request: Request, reply: Reply) -> None:
        self._change_session(VideoSession(self._settings, self.transfers.take_upload(), request))

    def close_session(self, request: Request, reply: Reply) -> None:
        self._change_session(None)

    def _dispatch(self, request: Request, reply: Reply) -> None:
        action = request.get("do", str)
        if action in self.ACTIONS:
            getattr(self, action)(request, reply)
            return
        if self._session is None or action not in self._session.ACTIONS:
            raise ProtocolError("request")
        taught_model = getattr(self._session, action)(request, reply)
        if taught_model is not None:
            self._keep_if_learnt(taught_model, reply)

    def _keep_if_learnt(self, model: Model, reply: Reply) -> None:
        """Go on with the model that a lesson has just made, unless its gesture failed the check."""
        record = model.card["taught"][-1]
        name = record["name"]
        check = GestureValidation(**record["check"])
        if not check.learnt:
            raise InputError(f"{name} was not learnt: {check}. Show it alike each time, and press Teach again.")
        self._change_model(model, reply)
        reply.head["taught"] = {"name": name, "trigger": record["trigger"]["text"]}
        reply.add_note(describe_last_lesson(model))

    def _change_session(self, session: CameraSession | VideoSession | None) -> None:
        old_session = self._session
        self._session = session
        if old_session is not None:
            old_session.close()

    def _change_settings(self, settings: Settings, reply: Reply) -> None:
        if self._session is not None:
            self._session.change_settings(settings)  # first, as it may refuse
        self._settings = settings
        reply.head["setup"] = setup_message(settings)

    def _change_model(self, model: Model, reply: Reply) -> None:
        self._change_settings(replace(self._settings, model=model), reply)
        reply.files["model"] = model.packed()

    def _texts_by_name(self) -> dict[str, str]:
        """The triggers in use, in order. Their names are case-folded."""
        names = [trigger.name.casefold() for trigger in self._settings.parsed_triggers()]
        return dict(zip(names, self._settings.triggers, strict=True))

    def _require_unwatched(self, output: str) -> None:
        for trigger in self._settings.parsed_triggers():
            if any(column.name == output for column in trigger.columns):
                raise SettingError(f"the trigger {trigger.name} watches {output}; remove that first")
