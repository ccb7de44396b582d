"""How well people are told apart: python -m benchmarks.identity DATA

Builds cuts, absences, bystanders, crossings and a kiosk's queue from people whom scripts/verifier.py left out. The
settings were chosen on other people, whom --design shows.
"""

import argparse
import logging
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import rtau
from benchmarks.common import clear_frames, show, there_and_back
from rtau.assets import SAMPLE_CLIP
from rtau.face.picture import as_picture
from rtau.tracking.face_tracker import FaceTracker
from rtau.tracking.observer import Observer

FPS = 25
TILE_PX = 288  # across a person's picture
TAKE_FRAMES = 10
WALL_GREY = 110
MOUTH_COVER = ((85, 160), (200, 225))  # two corners, in a tile
HALF_COVER = ((60, 50), (140, 240))

KIOSK_SHAPE = (480, 640, 3)
KIOSK_PHOTO_PX = (128, 224, 400)
KIOSK_RUNS = (30, 30, 30, 30, 30, 30, 100, 300)  # visitors in each run, at each size
KIOSK_INTERVAL_S = 3.0  # from one visitor's arrival to the next's
KIOSK_VISIT_S = 1.0  # when the picture is empty in between
KIOSK_FRAMES = 8  # of each visitor

Take = list[np.ndarray]  # consecutive BGR frames
Places = dict[int, float]  # the x of each face that was read in one frame, by id
Outcome = tuple[str, bool]  # a scene's name, and whether the ids were right


@dataclass
class Actor:
    """One person, earlier and later."""

    early: Take
    late: Take


def load_actors(data: Path, third: int) -> dict[str, list[Actor]]:
    """By source. A talker's takes are the ends of their clip; a London sitter's are the neutral and the smile."""
    talkers = []
    for video in pd.read_csv(data / "talk.csv").groupby("subject").video.first().iloc[third::3]:
        images = [frame.image for frame in rtau.frames(data / video)]
        talkers.append(Actor(as_tiles(images[:TAKE_FRAMES]), as_tiles(images[-TAKE_FRAMES:])))

    sitters = []
    for path in sorted(data.glob("london/*_neutral.jpg"))[third::3]:
        neutral = cv2.imread(str(path))
        smiling = cv2.imread(str(path.with_name(path.name.replace("neutral", "smiling"))))
        sitters.append(Actor(as_tiles([neutral]) * TAKE_FRAMES, as_tiles([smiling]) * TAKE_FRAMES))
    return {"talk": talkers, "london": sitters}


def as_tiles(images: Take) -> Take:
    """Everyone's face gets the same place and size, so that only their looks tell them apart."""
    (face,) = FaceTracker().find_faces(as_picture(images[0]))
    window = face.region._replace(side=1.5 * face.region.side, angle=0.0)
    return [window.cut(image, TILE_PX, None, even=True) for image in images]


def room(*placed: tuple[np.ndarray, int, float]) -> np.ndarray:
    """A wide picture. Each argument is a tile, its left edge and its scale. Later ones stand in front."""
    canvas = np.full((TILE_PX, 3 * TILE_PX, 3), WALL_GREY, np.uint8)
    for tile, left, scale in placed:
        scaled = cv2.resize(tile, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        canvas[: len(scaled), left : left + scaled.shape[1]] = scaled
    return canvas


def relit(take: Take) -> Take:
    """Dimmer, warmer, and lit from one side."""
    light = np.linspace(0.45, 0.95, TILE_PX)[:, None] * [0.85, 1, 1.1]
    return [np.clip(image * light, 0, 255).astype(np.uint8) for image in take]


def moved(take: Take, direction: int) -> Take:
    """Larger, and off by a third of the face's height in one of eight directions."""
    angle = direction * np.pi / 4
    transform = cv2.getRotationMatrix2D((TILE_PX / 2, TILE_PX / 2), 0, 1.15)
    transform[:, 2] += 42 * np.array([np.sin(angle), np.cos(angle)])
    return [cv2.warpAffine(image, transform, (TILE_PX, TILE_PX), borderMode=cv2.BORDER_REPLICATE) for image in take]


def covered(take: Take, corners: tuple) -> Take:
    """With a rectangle of the colour of skin over a part of the face."""
    return [cv2.rectangle(image.copy(), *corners, (130, 150, 190), -1) for image in take]


def play(observer: Observer, *scenes: Iterable[np.ndarray] | float) -> list[list[Places]]:
    """Who was read where, in each frame of each take of a new video. A number is that many seconds of an empty room."""
    observer.reset()
    now = 0.0
    image = None
    takes = []
    for scene in scenes:
        if isinstance(scene, float):
            observer.observe(rtau.Frame(np.full_like(image, WALL_GREY), now + 1 / FPS, 1))
            now += scene
            continue
        frames = []
        for image in scene:
            now += 1 / FPS
            faces = observer.observe(rtau.Frame(image, now, 1)).faces
            frames.append({face.id: face.box.x + face.box.width / 2 for face in faces})
        takes.append(frames)
    return takes


def ids(frames: list[Places]) -> set[int]:
    """Everyone who was read in any of the frames."""
    return set().union(*frames)


def returns(observer: Observer, actor: Actor, direction: int) -> Iterator[Outcome]:
    """One person, who should stay face 0 throughout."""

    def later_ids(*scenes: Take | float) -> set[int]:
        _, *takes = play(observer, actor.early, *scenes)
        return set().union(*map(ids, takes))

    late = actor.late
    yield "same: after a cut", later_ids(late) == {0}
    yield "same: after a cut that moves the face", later_ids(moved(late, direction)) == {0}
    yield "same: after a minute", later_ids(60.0, late) == {0}
    yield "same: after a minute, in another light", later_ids(60.0, relit(late)) == {0}
    yield "same: back with the mouth covered", later_ids(5.0, covered(late, MOUTH_COVER), late) == {0}
    yield "same: suddenly half covered", later_ids(covered(late, HALF_COVER)) <= {0}


def replacements(observer: Observer, actor: Actor, other: Take, direction: int) -> Iterator[Outcome]:
    """Someone else takes the actor's place, and should be face 1."""
    _, replaced, back = play(observer, actor.early, other, actor.late)
    yield "new: from the first frame after a cut", ids(replaced) == {1} and bool(replaced[0])
    yield "same: after another speaker", ids(back) == {0}
    _, replaced = play(observer, actor.early, moved(other, direction))
    yield "new: after a cut that moves the face", ids(replaced) == {1}
    _, replaced = play(observer, actor.early, 5.0, other)
    yield "new: in the same place after 5 s", ids(replaced) == {1}


def dissolve(observer: Observer, actor: Actor, other: Take) -> Outcome:
    fading = [cv2.addWeighted(actor.late[-1], 1 - share, other[0], share, 0) for share in np.linspace(0, 1, 12)]
    *_, after = play(observer, actor.early, fading, other * 10)
    return "new: within 4 s of a dissolve", set(after[-1]) == {1}


def bystanders(one_face: Observer, two_faces: Observer, actor: Actor, other: Take) -> Iterator[Outcome]:
    """The actor is hidden for a while, beside someone smaller who stays in view."""

    def side_by_side(take: Take) -> Take:
        return [room((own, 0, 1), (theirs, 400, 0.6)) for own, theirs in zip(take, other, strict=True)]

    before = side_by_side(actor.early)
    alone = [room((theirs, 400, 0.6)) for theirs in other]
    after = side_by_side(actor.late)

    _, hidden, back = play(one_face, before, alone, after)
    yield "bystander: never read in the participant's place", not ids(hidden) and ids(back) == {0}
    _, hidden, back = play(two_faces, before, alone * 6, after)
    is_back_in_place = set(back[-1]) == {0, 1} and back[-1][0] < TILE_PX
    yield "same: one of two, hidden for 2.4 s", ids(hidden) == {1} and is_back_in_place


def crosses_with_ids_kept(observer: Observer, actor: Actor, other: Take) -> bool:
    """The actor walks to the right, behind someone who walks to the left."""
    passer_by = other[0][:, 60:-60]
    walk = [room((actor.early[0], 20 + px, 1), (passer_by, 2 * TILE_PX + 60 - px, 0.8)) for px in range(0, 560, 14)]
    (frames,) = play(observer, walk)
    has_arrived = frames[-1].get(0, 0) > 2 * TILE_PX
    return has_arrived and ids(frames) == set(frames[0])


def everyone_in_turn(observer: Observer, actors: list[Actor]) -> Iterator[Outcome]:
    """Each appears for four frames, and then each appears again."""
    takes = play(observer, *[actor.early[:4] for actor in actors], *[actor.late[:4] for actor in actors])
    last_frames = [take[-1] for take in takes]
    first_round = last_frames[: len(actors)]
    second_round = last_frames[len(actors) :]
    for turn in range(1, len(actors)):
        yield "new: everyone in turn", ids(first_round[:turn]).isdisjoint(first_round[turn])
    for first, second in zip(first_round, second_round, strict=True):
        yield "same: everyone in turn again", first.keys() == second.keys()


def studio_scenes(actors: list[Actor], pairs: int) -> Iterator[Outcome]:
    """Every scene for the actors of one source. Each is replaced by the `pairs` who follow them."""
    one_face = Observer()
    two_faces = Observer(max_faces=2)
    for number, actor in enumerate(actors):
        yield from returns(one_face, actor, direction=number)
        for step in range(1, pairs + 1):
            other = actors[(number + step) % len(actors)].early
            yield from replacements(one_face, actor, other, direction=number + step)
        yield dissolve(one_face, actor, other)
        yield from bystanders(one_face, two_faces, actor, other)
        yield "same: after crossing, two faces read", crosses_with_ids_kept(two_faces, actor, other)
        yield "same: after crossing, one face read", crosses_with_ids_kept(one_face, actor, other)
    yield from everyone_in_turn(one_face, actors)


def turned_scenes(data: Path, third: int) -> Iterator[Outcome]:
    """Someone faces the camera and leaves; then they, or another, come back turned by 15° to 45°."""
    photographs = sorted(data.glob("pointing/*.jpg"))
    people = sorted({path.name[:8] for path in photographs})[third::3]
    turned = [
        path for path in photographs if path.name[:8] in people and re.search(r"[+-](0|15)[+-](15|30|45)$", path.stem)
    ]
    observer = Observer()
    for person in people:
        front = cv2.imread(str(next(data.glob(f"pointing/{person}*+0+0.jpg"))))
        for path in turned:
            _, back = play(observer, [front] * 3, 5.0, [cv2.imread(str(path))] * 12)
            if not ids(back):
                continue
            if path.name.startswith(person):
                yield "same: back turned", ids(back) == {0}
            else:
                yield "new: back turned", ids(back) == {1}


def at_kiosk(photograph: np.ndarray, side_px: int) -> np.ndarray:
    """The photograph in the middle of a camera's picture."""
    canvas = np.full(KIOSK_SHAPE, WALL_GREY, np.uint8)
    top = (KIOSK_SHAPE[0] - side_px) // 2
    left = (KIOSK_SHAPE[1] - side_px) // 2
    resized = cv2.resize(photograph, (side_px, side_px), interpolation=cv2.INTER_AREA)
    canvas[top : top + side_px, left : left + side_px] = resized
    return canvas


def kiosk_run(observer: Observer, visitors: Iterable[np.ndarray], empty_between: bool) -> Iterator[dict]:
    """For each stranger in turn: whether they were read, and whether they ever had an earlier visitor's id."""
    observer.reset()
    visit_s = KIOSK_VISIT_S if empty_between else KIOSK_INTERVAL_S
    used_ids: set[int] = set()
    for number, image in enumerate(visitors):
        arrival = number * KIOSK_INTERVAL_S
        own_ids = set()
        for delay_s in np.linspace(0, visit_s, KIOSK_FRAMES, endpoint=False).tolist():
            own_ids |= {face.id for face in observer.observe(rtau.Frame(image, arrival + delay_s, 1)).faces}
        if empty_between:
            observer.observe(rtau.Frame(np.full_like(image, WALL_GREY), arrival + visit_s, 1))
        yield {"visitor": number + 1, "read": bool(own_ids), "inherited": bool(own_ids & used_ids)}
        used_ids |= own_ids


def kiosk_scenes(data: Path, design: bool) -> pd.DataFrame:
    """A row for each visitor of each run. The verifier was fitted on none of these photographs."""
    listed = pd.read_csv(data / ("fairface-more.csv" if design else "fairface-check.csv")).video
    unseen = listed[~listed.isin(pd.read_csv(data / "fairface-train.csv").video)]
    observer = Observer()
    rows = []
    for side_px in KIOSK_PHOTO_PX:
        for between in ("an empty picture", "a cut"):
            queue = iter(unseen.sample(frac=1, random_state=side_px))
            for length in KIOSK_RUNS:
                visitors = (at_kiosk(cv2.imread(str(data / name)), side_px) for name in islice(queue, length))
                for visit in kiosk_run(observer, visitors, empty_between=between != "a cut"):
                    rows.append({"between": between, "side_px": side_px, "run": length, **visit})
    return pd.DataFrame(rows)


def report_scenes(data: Path, design: bool, pairs: int) -> None:
    third = 1 if design else 2
    rows = [("pointing", *outcome) for outcome in turned_scenes(data, third)]
    for source, actors in load_actors(data, third).items():
        rows += [(source, *outcome) for outcome in studio_scenes(actors, pairs)]
    outcomes = pd.DataFrame(rows, columns=["source", "scene", "right"])

    for scene, cases in outcomes.groupby("scene"):
        counts = [f"{source} {right.sum():3} of {len(right):3}  " for source, right in cases.groupby("source").right]
        print(f"{scene:52}", *counts)
    kinds = outcomes.groupby(outcomes.scene.str.partition(":")[0]).right.mean()
    show("returning people who keep their id", kinds["same"], at_least=0.95)
    show("newcomers who get a new one", kinds["new"], at_least=0.9)


def report_kiosk(data: Path, design: bool) -> None:
    visits = kiosk_scenes(data, design)
    show("kiosk: share of visitors who are read", visits.read.mean())
    longest = max(KIOSK_RUNS)
    for between, read in visits[visits.read].groupby("between"):
        print(f"kiosk, with {between} between visitors: strangers who get an earlier id")
        groups = {f"in runs of {length}": group for length, group in read.groupby("run")}
        groups[f"among the last 100 of {longest}"] = read[read.visitor > longest - 100]
        groups |= {f"at {side_px} pixels": group for side_px, group in read.groupby("side_px")}
        for name, group in groups.items():
            show(f"    {name}: {group.inherited.sum()} of {len(group)}", group.inherited.mean(), at_most=0.03)


def report_unbroken_clips(data: Path) -> None:
    """Each clip shows one person, who should have one id."""
    pedfe = sorted(data.glob("pedfe/*.avi"))[::20]
    clips = [SAMPLE_CLIP, *sorted(data.glob("talk/*")), *sorted(data.glob("cremad/*")), *pedfe]
    observer = Observer()
    split = []
    for clip in clips:
        observer.reset()
        clip_ids = set()
        for frame in rtau.frames(clip):
            clip_ids |= {face.id for face in observer.observe(frame).faces}
        if len(clip_ids) > 1:
            split.append(clip.name)
    show(f"of {len(clips)} unbroken clips, split {' '.join(split)}", len(split), at_most=0)


def report_cost() -> None:
    """The CPU time that it takes to track one face, take its features and know whose it is."""
    frames = 1500
    images = there_and_back(clear_frames())
    observer = Observer()
    play(observer, islice(images, 30))
    began = time.process_time()
    play(observer, islice(images, frames))
    show("CPU ms to observe a frame", 1000 * (time.process_time() - began) / frames)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--design", action="store_true", help="use the people on whom the settings were chosen")
    parser.add_argument("--pairs", type=int, default=3, help="how many others each person is paired with")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    report_scenes(arguments.data, arguments.design, arguments.pairs)
    report_kiosk(arguments.data, arguments.design)
    report_unbroken_clips(arguments.data)
    report_cost()


if __name__ == "__main__":
    main()
