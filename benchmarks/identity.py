"""How well people are told apart: python -m benchmarks.identity DATA

Builds cuts, absences, bystanders and crossings from the people whom scripts/likeness.py left out. The settings were
chosen on the others, which --design shows.
"""

import argparse
import logging
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import rtau
from benchmarks.common import against, clear_frames, there_and_back
from rtau.assets import SAMPLE_CLIP
from rtau.face.landmarks import Landmarks
from rtau.face.picture import as_picture
from rtau.tracking.face_tracker import FaceTracker
from rtau.tracking.observer import Observer
from rtau.tracking.selection import Roster

FPS, SIDE, TAKE = 25, 288, 10  # pixels across a person's tile, and frames in a take
WALL = 110
MOUTH, HALF = ((85, 160), (200, 225)), ((60, 50), (140, 240))  # the corners of a cover
Takes = tuple[list[np.ndarray], list[np.ndarray]]  # one person, earlier and later


def tiles(images: list[np.ndarray]) -> list[np.ndarray]:
    """Everyone's face gets the same place and size, so that only their looks tell them apart."""
    mark: Landmarks = FaceTracker().follow(as_picture(images[0]), 0)[0].mark
    window = mark.region._replace(side=1.5 * mark.region.side, angle=0.0)
    return [window.cut(image, SIDE, None, even=True) for image in images]


def cast(data: Path, third: int) -> dict[str, list[Takes]]:
    """A talker's takes are the ends of their clip; those of a London sitter are the neutral and the smile."""
    talkers = []
    for video in pd.read_csv(data / "talk.csv").groupby("subject").video.first().iloc[third::3]:
        images = [frame.image for frame in rtau.frames(data / video)]
        talkers.append((tiles(images[:TAKE]), tiles(images[-TAKE:])))
    sitters = [
        tuple(tiles([cv2.imread(str(path).replace("neutral", kind))]) * TAKE for kind in ("neutral", "smiling"))
        for path in sorted(data.glob("london/*_neutral.jpg"))[third::3]
    ]
    return {"talk": talkers, "london": sitters}


def turns(data: Path, third: int) -> Iterator[tuple[str, bool]]:
    """Someone faces the camera and leaves; then they, or another, come back turned by 15° to 45°."""
    observer, people = Observer(), sorted({path.name[:8] for path in data.glob("pointing/*.jpg")})[third::3]
    for person in people:
        front = [cv2.imread(str(next(data.glob(f"pointing/{person}*+0+0.jpg"))))] * 3
        for other in people:
            for path in sorted(data.glob(f"pointing/{other}*")):
                if re.search(r"[+-](0|15)[+-](15|30|45)$", path.stem):
                    back = watch(observer, front, 5.0, [cv2.imread(str(path))] * 12)[1]
                    if any(back):
                        yield f"{'same' if other == person else 'new'}: back turned", only(back, int(other != person))


def stage(*placed: tuple[np.ndarray, int, float]) -> np.ndarray:
    """Each is a tile, its left edge and its scale. Later ones stand in front."""
    canvas = np.full((SIDE, 3 * SIDE, 3), WALL, np.uint8)
    for tile, left, scale in placed:
        tile = cv2.resize(tile, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        canvas[: len(tile), left : left + tile.shape[1]] = tile
    return canvas


def watch(observer: Observer, *scenes: Iterable[np.ndarray] | float) -> list[list[dict[int, float]]]:
    """For each frame of each scene, every id's x. A number is that many seconds of an empty room."""
    observer.reset()
    now, seen, image = 0.0, [], None
    for scene in scenes:
        if empty := isinstance(scene, float):
            observer.observe(rtau.Frame(np.full_like(image, WALL), now + 1 / FPS, 1))
            now += scene
        frames = []
        for image in () if empty else scene:
            now += 1 / FPS
            faces = observer.observe(rtau.Frame(image, now, 1)).faces
            frames.append({face.id: face.box.x + face.box.width / 2 for face in faces})
        seen += [frames] * (not empty)
    return seen


def only(frames: list[dict[int, float]], face_id: int) -> bool:
    return {each for faces in frames for each in faces} == {face_id}


def relit(take: list[np.ndarray]) -> list[np.ndarray]:
    """Dimmer, warmer, and lit from one side."""
    light = np.linspace(0.45, 0.95, SIDE)[:, None] * [0.85, 1, 1.1]
    return [np.clip(image * light, 0, 255).astype(np.uint8) for image in take]


def moved(take: list[np.ndarray], way: int) -> list[np.ndarray]:
    """Larger, and off by a third of the face's height in one of eight ways."""
    shift = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), 0, 1.15)
    shift[:, 2] += 42 * np.array([np.sin(way * np.pi / 4), np.cos(way * np.pi / 4)])
    return [cv2.warpAffine(image, shift, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE) for image in take]


def masked(take: list[np.ndarray], corners: tuple) -> list[np.ndarray]:
    return [cv2.rectangle(image.copy(), *corners, (130, 150, 190), -1) for image in take]


def trials(people: list[Takes], pairs: int) -> Iterator[tuple[str, bool]]:
    one, two = Observer(), Observer(max_faces=2)
    for at, (early, late) in enumerate(people):
        yield "same: after a cut", only(watch(one, early, late)[1], 0)
        yield "same: after a cut that moves the face", only(watch(one, early, moved(late, at))[1], 0)
        yield "same: after a minute", only(watch(one, early, 60.0, late)[1], 0)
        yield "same: after a minute, in another light", only(watch(one, early, 60.0, relit(late))[1], 0)
        back = watch(one, early, 5.0, masked(late, MOUTH), late)
        yield "same: back with the mouth covered", only(back[1] + back[2], 0)
        yield (
            "same: suddenly half covered",
            all(set(faces) <= {0} for faces in watch(one, early, masked(late, HALF))[1]),
        )
        for step in range(1, pairs + 1):
            other = people[(at + step) % len(people)][0]
            _, second, third = watch(one, early, other, late)
            yield "new: from the first frame after a cut", only(second, 1) and bool(second[0])
            yield "new: after a cut that moves the face", only(watch(one, early, moved(other, at + step))[1], 1)
            yield "same: after another speaker", only(third, 0)
            yield "new: in the same place after 5 s", only(watch(one, early, 5.0, other)[1], 1)
        fading = [cv2.addWeighted(late[-1], 1 - share, other[0], share, 0) for share in np.linspace(0, 1, 12)]
        yield "new: within 4 s of a dissolve", set(watch(one, early, fading, other * 10)[2][-1]) == {1}
        both = [stage((mine, 0, 1), (theirs, 400, 0.6)) for mine, theirs in zip(early, other, strict=True)]
        rest = [stage((theirs, 400, 0.6)) for theirs in other]
        again = [stage((mine, 0, 1), (theirs, 400, 0.6)) for mine, theirs in zip(late, other, strict=True)]
        _, hidden, back = watch(one, both, rest, again)
        yield "bystander: never read in the participant's place", not any(hidden) and only(back, 0)
        _, hidden, back = watch(two, both, rest * 6, again)
        yield "same: one of two, hidden for 2.4 s", only(hidden, 1) and set(back[-1]) == {0, 1} and back[-1][0] < SIDE
        walk = [(20 + 14 * step, 2 * SIDE - 14 * step) for step in range(40)]
        crossing = [stage((early[0], behind, 1), (other[0][:, 60:-60], front + 60, 0.8)) for behind, front in walk]
        for name, observer in (("two faces read", two), ("one face read", one)):
            (seen,) = watch(observer, crossing)
            kept = seen[-1].get(0, 0) > 2 * SIDE and {each for faces in seen for each in faces} == set(seen[0])
            yield f"same: after crossing, {name}", kept
    seen = watch(one, *[take[:4] for takes in zip(*people, strict=True) for take in takes])
    firsts, seconds = seen[: len(people)], seen[len(people) :]
    for at in range(1, len(people)):
        yield "new: everyone in turn", not {*firsts[at][-1]} & {each for take in firsts[:at] for each in take[-1]}
    for first, second in zip(firsts, seconds, strict=True):
        yield "same: everyone in turn again", first[-1].keys() == second[-1].keys()


def unbroken(data: Path) -> Iterator[tuple[str, int]]:
    """How many ids each clip of one person gets."""
    observer = Observer()
    pedfe = sorted(data.glob("pedfe/*.avi"))[::20]
    for video in [SAMPLE_CLIP, *sorted(data.glob("talk/*")), *sorted(data.glob("cremad/*")), *pedfe]:
        observer.reset()
        yield video.name, len({face.id for frame in rtau.frames(video) for face in observer.observe(frame).faces})


def cost() -> float:
    """The share of observing a frame that goes into telling people apart. It needs a quiet machine."""
    spent, call = [], Roster.call

    def timed(*arguments: object) -> object:
        began = time.perf_counter()
        seats = call(*arguments)
        spent.append(time.perf_counter() - began)
        return seats

    images, observer = there_and_back(clear_frames()), Observer()
    watch(observer, islice(images, 30))
    Roster.call, began = timed, time.perf_counter()
    watch(observer, islice(images, 1500))
    Roster.call, whole = call, time.perf_counter() - began
    print(f"{1000 * np.mean(spent):.3f} ms a frame, of {whole / 1.5:.2f}")
    return sum(spent) / whole


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--design", action="store_true")
    parser.add_argument("--pairs", type=int, default=3, help="how many others each person is paired with")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    outcomes: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for source, people in cast(arguments.data, 1 if arguments.design else 2).items():
        for name, right in trials(people, arguments.pairs):
            outcomes[name][source].append(right)
    for name, right in turns(arguments.data, 1 if arguments.design else 2):
        outcomes[name]["pointing"].append(right)
    for name, sources in sorted(outcomes.items()):
        print(f"{name:52}", *(f"{source} {sum(each):3} of {len(each):3}  " for source, each in sources.items()))
    for kind, title, least in (
        ("same", "returning people who keep their id", 0.95),
        ("new", "newcomers who get a new one", 0.9),
    ):
        rights = [each for name in outcomes if name.startswith(kind) for each in outcomes[name].values()]
        against(title, np.concatenate(rights).mean(), least, least=True)
    clips = dict(unbroken(arguments.data))
    split = [name for name, ids in clips.items() if ids > 1]
    against(f"of {len(clips)} unbroken clips, split {' '.join(split)}", len(split), 0)
    against("share of observing a frame", cost(), 0.02)


if __name__ == "__main__":
    main()
