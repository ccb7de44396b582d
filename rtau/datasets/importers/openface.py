"""OpenFace's tables. Their intensities are a model's estimates, not a coder's."""

from pathlib import Path

from rtau.datasets.importers.job import ImportJob
from rtau.datasets.intensities import parse_intensity
from rtau.datasets.names import au_name
from rtau.files.spreadsheets import OPENFACE_UNDERSHOOT, Sheet, read_sheet, to_number


def import_openface(job: ImportJob) -> None:
    """Read each `talk.csv` as the labels of the video `talk.*`, leaving out the frames where tracking failed."""
    for table, _ in job.find_label_files(r".+\.(csv|tsv)", "talk.csv"):
        namesakes = [video for video in job.videos if video.stem == table.stem]
        originals = [video for video in namesakes if not _is_drawn_on(video, table, job)]
        video = job.choose_media(originals, table.name)
        if video:
            _add_table(job, table, video)


def _is_drawn_on(video: Path, table: Path, job: ImportJob) -> bool:
    """Whether this is the AVI, with landmarks drawn over the face, that OpenFace saves beside its table.

    `--media` vouches for such a file, unless the folder also holds OpenFace's own details of the run.
    """
    if video.resolve() != table.resolve().with_suffix(".avi"):
        return False
    return job.media is None or table.with_name(f"{table.stem}_of_details.txt").exists()


def _add_table(job: ImportJob, table: Path, video: Path) -> None:
    sheet = read_sheet(table, ("frame", "success"), every_cell=True)
    frame_column = sheet.index("frame")
    success_column = sheet.index("success")
    au_columns = _au_columns(sheet)
    face_column = sheet.find("face_id")
    subject = job.subject_of(video)
    face_in_frame: dict[int, str] = {}
    for line, cells in sheet:
        if not sheet.whole(line, "success", cells[success_column]):
            continue
        frame = sheet.whole(line, "frame", cells[frame_column])
        if frame < 1:
            raise sheet.error(line, f"frame is {frame}, but a video's frames count from 1")
        if face_column is not None:
            first_face = face_in_frame.setdefault(frame, cells[face_column])
            if cells[face_column] != first_face:
                raise sheet.error(line, f"frame {frame} has a second face; labels need a video of one person")
        place = sheet.place(line)
        intensities = {au: _parse_estimate(place, au, cells[column]) for au, column in au_columns.items()}
        job.add(place, video, frame, subject, intensities)


def _au_columns(sheet: Sheet) -> dict[str, int]:
    """From each AU to the column of its intensity."""
    columns = {}
    for heading in sheet.header:
        au = au_name(heading)
        if au and heading.lower().endswith("_r"):
            columns[au] = sheet.index(heading)
    if not columns:
        raise sheet.error(sheet.header_line, "no column is named like AU12_r; run OpenFace with -aus")
    return columns


def _parse_estimate(place: str, au: str, cell: str) -> float:
    is_slightly_negative = cell.startswith("-") and to_number(place, au, cell) >= -OPENFACE_UNDERSHOOT
    return 0.0 if is_slightly_negative else parse_intensity(place, au, cell)
