"""How far the default model's readings move when only the picture changes: python -m benchmarks.robustness DATA

It uses ordinary video of people whom the model never saw: the bundled clip's clear frames, and the CREMA-D clips.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import rtau
from benchmarks.common import show
from rtau.assets import SAMPLE_CLIP
from rtau.results import DOUBT_LEVEL

CLEAR, COVERED = np.r_[0:55, 240:472], np.r_[72:225]  # rows of the bundled clip
CHANGES = {  # FFmpeg's arguments; each copy is lossless but the compressed one
    "mirrored": "-vf hflip -c:v ffv1",
    "half the size": "-vf scale=iw/2:ih/2:flags=area -c:v ffv1",
    "half the brightness": "-vf colorchannelmixer=rr=0.5:gg=0.5:bb=0.5 -c:v ffv1",
    "lit from one side": "-vf format=gbrp,geq=r='r(X,Y)*LIGHT':g='g(X,Y)*LIGHT':b='b(X,Y)*LIGHT' -c:v ffv1",
    "compressed (H.264, CRF 38)": "-c:v libx264 -crf 38",
    "upside down": "-vf hflip,vflip -c:v ffv1",
    "rolled by 20 degrees": "-vf rotate=20*PI/180:ow=rotw(20*PI/180):oh=roth(20*PI/180) -c:v ffv1",
}
NOISE = 3  # grey levels


def altered(video: Path, arguments: str) -> np.ndarray:
    box = next(rtau.stream(video)).faces[0].box
    light = f"clip(0.4+0.6*(X-{box.x})/{box.width},0.4,1)"  # from 40% to 100% across the face
    with tempfile.TemporaryDirectory() as folder:
        change = [*arguments.replace("LIGHT", light).split(), "-an", "-vsync", "passthrough", f"{folder}/copy.mkv"]
        subprocess.run(["ffmpeg", "-v", "error", "-i", video, *change], check=True, stdin=subprocess.DEVNULL)
        return rtau.process(f"{folder}/copy.mkv").filter(regex="_r$").to_numpy()


def played(picture: Callable[[int], np.ndarray], count: int) -> np.ndarray:
    """Live intensities (frames, AUs) at 30 fps, once the tracker has settled."""
    with rtau.Estimator() as estimator:
        return np.array([list(estimator.update(picture(at), at / 30).faces[0].aus.values()) for at in range(count)])[
            10:
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    speaker = sorted((data / "cremad").glob("*.flv"))
    tables = {video: rtau.process(video) for video in (SAMPLE_CLIP, *speaker)}
    plain = {video: table.filter(regex="_r$").to_numpy() for video, table in tables.items()}
    sample = tables[SAMPLE_CLIP].set_index("frame")
    for name, first, last in (("AU04", 25, 55), ("AU45", 25, 55), ("AU12", 320, 400)):
        show(f"bundled clip: {name} over frames {first}-{last}", sample.loc[first:last, f"{name}_r"].mean())
    for name, arguments in CHANGES.items():
        first, *others = (np.abs(altered(video, arguments) - plain[video]) for video in plain)
        show(f"{name}: mean change, bundled clip", first[CLEAR].mean())
        show(f"{name}: mean change, CREMA-D", np.concatenate(others).mean())

    rng, images = np.random.default_rng(0), [frame.image for frame in rtau.frames(SAMPLE_CLIP)]
    stills = [images[39], images[239], images[339], *([*rtau.frames(video)][30].image for video in speaker)]

    def noisy(image: np.ndarray) -> Callable[[int], np.ndarray]:
        return lambda at: cv2.add(image, rng.normal(0, NOISE, image.shape), dtype=cv2.CV_8U)

    spreads = [played(noisy(image), 100).std(axis=0).max() for image in stills]
    show(f"{len(stills)} still faces, noise of {NOISE}: the largest sd of any AU", max(spreads))
    blink = played(lambda at: images[39 if 15 <= at < 19 else 239], 30)
    show("eyes shut for four frames (133 ms): peak of AU45", blink[:, -1].max())

    confidence = sample.confidence.to_numpy()
    separation = roc_auc_score(np.r_[0 * COVERED, 1 + 0 * CLEAR], confidence[np.r_[COVERED, CLEAR]])
    show("confidence, clear against covered frames: AUC", separation)
    print(f"Doubtful: {np.mean(confidence[COVERED] < DOUBT_LEVEL):.0%} of the covered frames, ", end="")
    print(f"{np.mean(confidence[CLEAR] < DOUBT_LEVEL):.0%} of the clear ones")
    trusted = np.concatenate([tables[video].confidence >= DOUBT_LEVEL for video in speaker])
    show("CREMA-D frames that are not doubtful", trusted.mean())
    people = pd.read_csv(data / "london" / "people.csv", dtype=str)
    with rtau.Estimator() as estimator:
        for name, ids in people.groupby(people.face_eth.eq("black").map({True: "Black", False: "other"})).face_id:
            dimmed = [cv2.imread(path) // 4 for each in ids for path in (data / "london").glob(f"{each}_*")]
            clear = [any(not face.doubt for face in estimator.update(image, 0).faces) for image in dimmed]
            show(f"a quarter of the brightness: clear, of {len(clear)} photographs of {name} sitters", np.mean(clear))


if __name__ == "__main__":
    main()
