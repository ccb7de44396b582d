"""Finding the videos and images under the paths that a user gives, and naming an output for each.

Files and folders are told apart by their paths, and never by inode, which is 0 for all on some network drives.
"""

import logging
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from rtau.errors import SettingError
from rtau.files import PathLike
from rtau.files.media import is_folder_image, is_video, visible_files
from rtau.video.names import folded, is_url, natural_key, without_password

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NamedInput:
    """One input of a run, with the name of its outputs."""

    path: Path  # a video, an image, a folder that stands for its images, or something that will fail to open
    name: str  # relative, with "/" between folders and no suffix of its own: its table is f"{name}.csv"


@dataclass(frozen=True)
class _NameChoices:
    """What an input's outputs may be named."""

    short: str  # "clip"
    long: str  # "clip-mp4", for when another input has the same short name


def walk(folder: Path, exclude: PathLike | None = None) -> list[Path]:
    """The files under `folder` in natural order, but for hidden ones and those under the subfolder `exclude`.

    Links are followed, each folder once.
    """
    return sorted(visible_files(folder, exclude, on_error=_warn_of_skipped_folder), key=natural_key)


def discover(paths: Iterable[PathLike], *, exclude: PathLike | None = None) -> list[NamedInput]:
    """An entry for each file, for each video under each folder, and for each folder's images taken together.

    Names mirror the tree below the folder that all inputs share, and differ by more than case. A missing path and a
    folder with nothing to read keep their entries, so that each fails alone. The subfolder `exclude`, which is where
    a run writes its own videos, is not searched.
    """
    inputs: dict[Path, Path] = {}  # by absolute path, so that what is given twice is read once
    input_folders = []
    for argument in paths:
        if is_url(argument):
            raise SettingError(f"{without_password(str(argument))} is a URL, not a file; read it with: rtau live URL")
        path = Path(argument)
        if _is_folder(path):
            input_folders.append(_absolute(path))
        elif _exists(path):
            input_folders.append(_absolute(path).parent)
        for found in _inputs_at(path, exclude):
            inputs.setdefault(_absolute(found), found)
    root_parts = _shared_parts(input_folders)
    names = _distinct_names([_name_choices(path, root_parts) for path in inputs])
    return [NamedInput(path, name) for path, name in zip(inputs.values(), names, strict=True)]


def _warn_of_skipped_folder(error: OSError) -> None:
    log.warning("skipped the folder %s: %s", error.filename, error.strerror)


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path raises on a name that is too long or locked away)


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (as above)


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name, and ".." goes)


def _inputs_at(path: Path, exclude: PathLike | None) -> list[Path]:
    """A file itself. For a folder, its videos, and then the folder itself if it has images or nothing to read."""
    if not _is_folder(path):
        return [path]
    files = walk(path, exclude)
    videos = [file for file in files if is_video(file)]
    has_images = any(is_folder_image(file) for file in files)
    if has_images or not videos:
        return [*videos, path]
    return videos


def _shared_parts(folders: list[Path]) -> tuple[str, ...]:
    """The leading parts that all these absolute paths have in common."""
    shared = []
    for parts_at_depth in zip(*(folder.parts for folder in folders), strict=False):
        if len(set(parts_at_depth)) > 1:
            break
        shared.append(parts_at_depth[0])
    return tuple(shared)


def _name_choices(path: Path, root_parts: tuple[str, ...]) -> _NameChoices:
    relative = "/".join(_parts_below(path, root_parts)) or path.name or "images"
    if _is_folder(path):
        return _NameChoices(short=relative, long=f"{relative}-images")
    stem = relative.removesuffix(path.suffix)
    return _NameChoices(short=stem, long=f"{stem}-{path.suffix[1:]}" if path.suffix else stem)


def _parts_below(path: Path, root_parts: tuple[str, ...]) -> tuple[str, ...]:
    """The parts of an absolute path below the inputs' shared folder. Empty if it lies elsewhere."""
    if root_parts:
        is_below = path.parts[: len(root_parts)] == root_parts
        return path.parts[len(root_parts) :] if is_below else ()
    # No folder is shared: the inputs are on several Windows drives, or none exists.
    if not path.drive:
        return ()
    drive_name = "".join(filter(str.isalnum, path.drive))
    return (drive_name, *path.parts[1:])


def _distinct_names(inputs: list[_NameChoices]) -> list[str]:
    """Each input's short name if no other wants it, or else its long name, with a number if that is taken too."""
    demand = Counter(folded(choices.short) for choices in inputs)
    taken = set(demand)
    names = []
    for choices in inputs:
        is_contested = demand[folded(choices.short)] > 1
        name = _first_free_name(choices.long, taken) if is_contested else choices.short
        taken.add(folded(name))
        names.append(name)
    return names


def _first_free_name(stem: str, taken: set[str]) -> str:
    name = stem
    number = 1
    while folded(name) in taken:
        number += 1
        name = f"{stem}-{number}"
    return name
