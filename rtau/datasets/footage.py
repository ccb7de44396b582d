"""What a row of a label file or a manifest points at: a video, or one part of its picture."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rtau.crops import Crop
from rtau.errors import InputError, SettingError
from rtau.files.spreadsheets import MISSING, Sheet
from rtau.results import Frame

ROI = "roi"  # the heading of the column that gives the part


class Footage(NamedTuple):
    """A video, an image or a folder of images. With a `crop`, only that part of it."""

    video: Path
    crop: Crop | None = None

    def __str__(self) -> str:
        return f"{self.video.name} ({self.crop})" if self.crop else self.video.name

    def cropped(self, frame: Frame) -> Frame:
        """One of the video's frames, as if the video had been cropped."""
        try:
            return replace(frame, image=self.crop.cut(frame.image)) if self.crop else frame
        except SettingError as error:
            raise InputError(f"{self.video}: {error}") from None


def parse_roi(sheet: Sheet, line: int, cell: str) -> Crop | None:
    """The crop in a cell of the column `ROI`, or None if that is blank."""
    if cell.casefold() in MISSING:
        return None
    try:
        return Crop.parse(cell)
    except SettingError as error:
        raise sheet.error(line, f"{ROI}: {error}") from None
