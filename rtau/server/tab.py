"""One browser tab: its settings, its camera or video, and its temporary files."""

import logging
from dataclasses import replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from rtau.errors import InputError, RtauError, SettingError
from rtau.estimator.settings import Settings
from rtau.files.media import is_video
from rtau.model.frozen import Model
from rtau.model.profile import Profile
from rtau.server.camera_session import CameraSession
from rtau.server.gestures import without_gesture
from rtau.server.messages import setup_message
from rtau.server.notice_relay import line_for_page
from rtau.server.protocol import ProtocolError, Reply, Request
from rtau.server.upload import Upload
from rtau.server.video_session import VideoSession
from rtau.teaching.gesture_check import GestureValidation
from rtau.teaching.teach import describe_last_lesson
from rtau.text import encodable

log = logging.getLogger(__name__)


class Tab:
    """Answers a tab's requests, one at a time, on any thread. A request that is refused changes nothing.

    Each of `ACTIONS` is a method that answers the request of that name. Any other request is for the open session.
    """

    ACTIONS = (
        "get_setup",
        "begin_upload",
        "upload_piece",
        "restore_settings",
        "set_include",
        "set_trigger",
        "remove_trigger",
        "remove_gesture",
        "open_camera",
        "open_video",
        "close_session",
    )

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._temporary = TemporaryDirectory(prefix="rtau-", ignore_cleanup_errors=True)
        self._folder = Path(self._temporary.name)
        self._upload = Upload(self._folder)
        self._session: CameraSession | VideoSession | None = None

    def answer(self, data: bytes) -> bytes:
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
            reply.head["activity"] = self._session.activity()
        return reply.encode()

    def close(self) -> None:
        """End the session, and delete the tab's files."""
        self._change_session(None)
        self._temporary.cleanup()

    def get_setup(self, request: Request, reply: Reply) -> None:
        reply.head["setup"] = setup_message(self._settings)

    # Uploads. The request after the last piece says what the file is for.

    def begin_upload(self, request: Request, reply: Reply) -> None:
        name = request.get("name", str)
        if request.get("isVideo", bool) and not is_video(PurePath(name)):
            raise InputError(f"{name} is not named as a video; choose a file such as .mp4, .mov or .webm")
        self._upload.begin(name, int(request.amount("size")))

    def upload_piece(self, request: Request, reply: Reply) -> None:
        self._upload.add(request.payload)

    # Requests that change the settings. The reply to each has the new setup.

    def restore_settings(self, request: Request, reply: Reply) -> None:
        """Take the settings that the page has kept. The model goes first, so that a stale trigger does not cost it."""
        if request.get("hasModel", bool):
            model = Model.load(self._upload.finish())
            self._change_settings(replace(self._settings, model=model, triggers=()), reply)
        include = tuple(request.texts("include"))
        triggers = tuple(request.texts("triggers"))
        self._change_settings(replace(self._settings, include=include, triggers=triggers), reply)

    def set_include(self, request: Request, reply: Reply) -> None:
        """Choose the optional channels. One that a trigger reads stays."""
        wanted = tuple(request.texts("include"))
        self._change_settings(replace(self._settings, include=wanted), reply)
        for option in sorted(set(self._settings.include) - set(wanted)):
            reply.add_note(f"A trigger needs {option}, so it stays ticked until that trigger is removed.", "warning")

    def set_trigger(self, request: Request, reply: Reply) -> None:
        """Add a trigger, in place of any with the same name."""
        text = request.get("text", str)
        [trigger] = replace(self._settings, triggers=(text,)).parsed_triggers()
        triggers = (*self._triggers_except(trigger.name), text)
        self._change_settings(replace(self._settings, triggers=triggers), reply)

    def remove_trigger(self, request: Request, reply: Reply) -> None:
        triggers = self._triggers_except(request.get("name", str))
        self._change_settings(replace(self._settings, triggers=triggers), reply)

    def remove_gesture(self, request: Request, reply: Reply) -> None:
        name = request.get("name", str)
        model = without_gesture(self._settings.model, name)
        if name not in model.names:  # a personalised AU is still there to be watched
            self._require_unwatched(name)
        self._change_model(model, reply)

    # Requests that change the session.

    def open_camera(self, request: Request, reply: Reply) -> None:
        profile = None
        if request.get("hasProfile", bool):
            profile = Profile.load(self._upload.finish())
        self._change_session(CameraSession(replace(self._settings, neutral=profile), self._folder))

    def open_video(self, request: Request, reply: Reply) -> None:
        self._change_session(VideoSession(self._settings, self._upload.finish(), request))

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
        notice = check.notice(name)
        if notice is not None:
            reply.add_note(line_for_page(notice), "warning")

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
        reply.add_file("model", model, self._folder)

    def _triggers_except(self, name: str) -> tuple[str, ...]:
        """The texts of the triggers in use, less the one of this name."""
        pairs = zip(self._settings.parsed_triggers(), self._settings.triggers, strict=True)
        return tuple(text for trigger, text in pairs if trigger.name.casefold() != name.casefold())

    def _require_unwatched(self, output: str) -> None:
        for trigger in self._settings.parsed_triggers():
            if any(column.name == output for column in trigger.columns):
                raise SettingError(f"the trigger {trigger.name} watches {output}; remove that first")
