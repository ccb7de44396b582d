"""From a table's rows back to the frames that they were read from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from rtau.crops import parse_people
from rtau.errors import InputError
from rtau.files.provenance import origin_of
from rtau.files.sidecar import read_sidecar
from rtau.results import Frame
from rtau.video.sources import frames

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class TableSource:
    """The video or the images at `path`, and the `settings` in the sidecar of a table that was made from them."""

    path: Path
    settings: Mapping[str, object]

    @classmethod
    def of(cls, table: Path, video: Path | None = None) -> Self:
        """By the table's sidecar, unless the user says where the `video` is. Another video is an `InputError`."""
        sidecar = read_sidecar(table)
        origin = origin_of(table)
        if video is None:
            if origin is None:
                raise InputError(f"{table} does not say which video it was made from; give that with --video")
            video = origin.locate(table)
            if not video.exists():
                raise InputError(f"{table} was made from {video}, which has moved; give its place with --video")
        if origin and video.exists() and not origin.is_held_by(video):
            raise InputError(f"{video} is not what {table} was made from; give that with --video")
        return cls(video, sidecar.settings if sidecar else {})

    def own_picture(self, row: "pd.Series") -> Frame:
        """As `frame`, but a named person's row gives only their part of it."""
        frame = self.frame(row)
        people = parse_people(self.settings.get("people"))
        if not people:
            return frame
        _, crop = people[int(row["face_id"]) % len(people)]
        return replace(frame, image=crop.cut(frame.image))

    def frame(self, row: "pd.Series") -> Frame:
        """The frame of one of the table's rows."""
        is_separate_image = "source" in row and self.path.is_dir()
        path = self.path / row["source"] if is_separate_image else self.path
        stored_fps = self.settings.get("fps")
        fps = stored_fps if isinstance(stored_fps, int | float) else None
        stored_track = self.settings.get("video_track")
        video_track = stored_track if isinstance(stored_track, int) else None
        with frames(path, fps=fps, video_track=video_track, start_frame=max(row["frame"], 1), warn=False) as opened:
            for frame in opened:
                return frame
        raise InputError(f"{path} has no frame {row['frame']:.0f}")
