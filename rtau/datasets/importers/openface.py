"""OpenFace's tables. Their intensities are a model's estimates, not a coder's."""

from pathlib import Path

from rtau.datasets.importers.job import ImportJob
from rtau.datasets.labels import intensity
from rtau.datasets.names import au_name
from rtau.files.spreadsheets import OPENFACE_UNDERSHOOT, read_sheet, to_number


def openface(job: ImportJob) -> None:
    """`talk.csv` labels the video `talk.*`. Frames count from 1, and those where tracking failed are left out."""
    for file, _ in job.named(r".+\.(csv|tsv)", "talk.csv"):
        videos = [video for video in job.videos if video.stem == file.stem and not _is_drawn_on(video, file, job)]
        if video := job.only(videos, file.name):
            _add_table(job, file, video)


def _is_drawn_on(video: Path, table: Path, job: ImportJob) -> bool:
    """Beside its table, OpenFace saves an AVI of the same name with its landmarks drawn over the face."""
    beside = video.resolve() == table.resolve().with_suffix(".avi")
    return beside and (job.media is None or table.with_name(f"{table.stem}_of_details.txt").exists())


def _add_table(job: ImportJob, file: Path, video: Path) -> None:
    sheet = read_sheet(file, ("frame", "success"), every_cell=True)
    at_frame, at_success = sheet.index("frame"), sheet.index("success")
    columns = {au: sheet.index(name) for name in sheet.header if name.lower().endswith("_r") and (au := au_name(name))}
    if not columns:
        raise sheet.error(sheet.header_line, "no column is named like AU12_r; run OpenFace with -aus")
    subject = job.subject_of(video)
    faces: dict[int, str] = {}
    at_face = sheet.find("face_id")
    for line, cells in sheet:
        if not sheet.whole(line, "success", cells[at_success]):
            continue
        frame = sheet.whole(line, "frame", cells[at_frame])
        if frame < 1:
            raise sheet.error(line, f"frame is {frame}, but a video's frames count from 1")
        if at_face is not None and faces.setdefault(frame, cells[at_face]) != cells[at_face]:
            raise sheet.error(line, f"frame {frame} has a second face; labels need a video of one person")
        place = sheet.place(line)
        values = {name: _estimate(place, name, cells[at]) for name, at in columns.items()}
        job.add(place, video, frame, subject, values)


def _estimate(place: str, name: str, cell: str) -> float:
    slightly_negative = cell.startswith("-") and to_number(place, name, cell) >= -OPENFACE_UNDERSHOOT
    return 0.0 if slightly_negative else intensity(place, name, cell)
