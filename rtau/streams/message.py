"""The one JSON message that ZeroMQ, WebSocket and standard output send for a frame, and its parts."""

from collections.abc import Iterable
from typing import Any

from rtau.channels import ALWAYS_STREAMED, Channel, included, rounded
from rtau.results import TIME_DIGITS, Episode, Event, Face, Result
from rtau.tables.formats import compact_json
from rtau.text import encodable

MESSAGE_VERSION = 1


def streamed_channels(include: Iterable[str]) -> tuple[Channel, ...]:
    """The channels that a stream carries in a run with these options."""
    return included((*include, *ALWAYS_STREAMED))


def message(result: Result, include: Iterable[str] = ()) -> dict[str, Any]:
    """`result` as plain JSON values, rounded as the table is. `docs/streams.md` defines each key."""
    channels = streamed_channels(include)
    return {
        "version": MESSAGE_VERSION,
        "source": encodable(result.source),
        "frame": int(result.frame),
        "timestamp": rounded(result.time, TIME_DIGITS),
        "dropped": int(result.dropped),
        "faces": [_face_message(face, channels) for face in result.faces],
        "events": [event_message(event) for event in result.events],
    }


def message_text(result: Result, include: Iterable[str] = ()) -> str:
    """The message as one line of ASCII."""
    return compact_json(message(result, include))


def event_message(event: Event) -> dict[str, Any]:
    """One of `Result.events` as plain JSON values. `cut` and `person` are there only if they say something."""
    fields = {
        "face_id": int(event.face_id),
        "name": event.name,
        "kind": event.kind,
        "timestamp": rounded(event.time, TIME_DIGITS),
        "intensity": rounded(event.intensity),
    }
    if event.cut:
        fields["cut"] = True
    if event.person:
        fields["person"] = event.person
    return fields


def episode_message(episode: Episode) -> dict[str, Any]:
    """One of `Result.episodes` as plain JSON values, under the names of the events file's columns.

    `apex`, `offset` and `peak` are None while it is under way. The message that tells of its end has the same
    `face_id`, `name` and `onset`, and takes this one's place.
    """
    return {
        "face_id": int(episode.face_id),
        "name": episode.name,
        "onset": rounded(episode.onset.time, TIME_DIGITS),
        "apex": None if episode.apex is None else rounded(episode.apex.time, TIME_DIGITS),
        "offset": None if episode.offset is None else rounded(episode.offset.time, TIME_DIGITS),
        "peak": None if episode.peak is None else rounded(episode.peak),
        "cut": episode.cut,
    }


def _face_message(face: Face, channels: Iterable[Channel]) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "id": int(face.id),
        "confidence": rounded(face.quality),
        "doubt": face.doubt,
        "box": [rounded(pixels, 1) for pixels in face.box],
    }
    if face.person:
        fields["person"] = face.person
    for channel in channels:
        fields[channel.name] = _channel_value(face, channel)
    return fields


def _channel_value(face: Face, channel: Channel) -> object:
    values = channel.of(face)
    if values is None:
        return None
    if channel.form == "set":
        return [key for key in channel.keys_for(tuple(face.aus)) if key in values]
    if channel.form == "count":
        return int(values)
    if channel.form == "number":
        return rounded(values, channel.digits)
    if channel.form == "named":
        return {key: rounded(value, channel.digits) for key, value in values.items()}
    return [rounded(value, channel.digits) for value in values]
