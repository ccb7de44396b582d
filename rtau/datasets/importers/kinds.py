"""The layouts that `rtau import` reads."""

import re
from collections.abc import Callable
from pathlib import Path

from rtau.datasets.importers.bu4dfe import bu4dfe
from rtau.datasets.importers.elan import elan
from rtau.datasets.importers.job import ImportJob
from rtau.datasets.importers.openface import openface
from rtau.datasets.importers.per_au import bp4d, disfa
from rtau.datasets.importers.per_image import ck, ck_expressions, unbc
from rtau.datasets.labels import Labels, label_file
from rtau.errors import InputError, SettingError
from rtau.files import PathLike
from rtau.files.atomic import refuse_overwrite
from rtau.files.output_lock import OutputLock
from rtau.files.spreadsheets import quoted

KINDS: dict[str, Callable[[ImportJob], None]] = {
    "disfa": disfa,
    "bp4d": bp4d,
    "ck+": ck,
    "ck+expressions": ck_expressions,
    "unbc": unbc,
    "bu4dfe": bu4dfe,
    "elan": elan,
    "openface": openface,
}


def import_labels(
    kind: str,
    path: PathLike,
    output: PathLike,
    *,
    media: Path | None = None,
    subject: str | None = None,
    key_frames: Path | None = None,
    fill_zero: bool = False,
    overwrite: bool = False,
) -> Labels:
    """Write the labels under `path`, laid out as one of `KINDS`, to the label file `output`, and return them."""
    if kind not in KINDS:
        raise SettingError(f"the kind is {quoted(kind)}, but it must be one of {', '.join(KINDS)}")
    for option, given, kinds in (
        ("--subject", subject, ("elan", "openface")),
        ("--key-frames", key_frames, ("bu4dfe",)),
        ("--fill-zero", fill_zero, ("elan",)),
    ):
        if given and kind not in kinds:
            raise SettingError(f"{option} is only for {' and '.join(kinds)}")
    for place in (Path(path), media):
        if place and not place.exists():
            raise InputError(f"{place} does not exist; check the path")
    if media and not media.is_dir():
        raise SettingError(f"--media is the file {media}, but it must be a folder")
    try:
        pattern = re.compile(subject) if subject else None
    except re.error as error:
        raise SettingError(f"--subject {quoted(str(subject))} is not a regular expression: {error}") from None
    job = ImportJob(Path(path), Path(output), media, pattern, key_frames, fill_zero)
    with OutputLock(output, path, overwrite=overwrite) as claim:
        KINDS[kind](job)
        labels = job.labels()
        refuse_overwrite([output], [key_frames, *job.read, *set(labels.videos)])
        claim.write(label_file(labels))
    return labels
