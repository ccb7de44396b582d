"""Each feature through its command and through Python, on a short video and on one that is ten times as long.

    python -m benchmarks.features [--video FILE] [--frames 300] [FEATURE]...

Each figure is of a fresh process. The growth of the time leaves start-up out, so it is 10 where time is linear.
"""

import argparse
import shlex
import subprocess
import tempfile
from contextlib import chdir
from itertools import islice
from pathlib import Path

import cv2

import rtau
from benchmarks.common import machine
from benchmarks.processes import Cost, looped, python
from rtau.assets import SAMPLE_CLIP

TIMES_LONGER = 10
LEAST_FRAMES = 30  # in the run that stands for start-up
FRAMES_PER_PHOTOGRAPH = 5
FRAMES_PER_LABEL = 10
FRAMES_PER_TRIAL = 15
TWO_PEOPLE = "--person Ann=left --person Ben=right"

# A command of rtau, or a program that follows `import rtau`. Each runs in a folder that `make_inputs` has filled.
FEATURES = {
    "plain": "rtau process video.mp4 -o plain.csv",
    "process": "rtau.process('video.mp4')",
    "channels": "rtau process video.mp4 -o channels.csv --include speech,pointer,box --events",
    "people": f"rtau process call.mp4 -o people {TWO_PEOPLE} --include speech",
    "hide-face": "rtau process video.mp4 -o hidden.csv --hide-face",
    "refit": "rtau.process('video.mp4', refit=True)",
    "folder": "rtau process photographs -o photographs.csv",
    "list": "import glob; rtau.process(sorted(glob.glob('photographs/*')))",
    "read": "import glob\nfor path in glob.glob('photographs/*'): rtau.read(path)",
    "read-one": "import glob\nfor path in glob.glob('photographs/*'): rtau.read(path, max_faces=1)",
    "draw": "import glob\nfor path in glob.glob('photographs/*'): rtau.draw(path, rtau.read(path, max_faces=1))",
    "study": "rtau process --manifest study.csv -o study",
    "report": "rtau report study -o report.html",
    "synchrony": "rtau.Study.load('people').synchrony()",
    "plot": "rtau plot plain.csv -o plot.png",
    "figure": "rtau.plot('channels.csv', events=True).savefig('figure.png')",
    "top": "rtau plot plain.csv --top AU12 -o top.png",
    "evaluate": "rtau evaluate labels.csv",
    "adapt": "rtau adapt labels.csv -o adapted.npz",
}


def make_inputs(folder: Path, video: Path, frames: int) -> None:
    """A video, a call, some frames as photographs, trials that fill the video, and labels that are made up."""
    looped(folder / "video.mp4", frames, video)
    side_by_side = ["-v", "error", "-i", video, "-filter_complex", "split,hstack,scale=iw/2:ih/2", folder / "two.mp4"]
    subprocess.run(["ffmpeg", *map(str, side_by_side)], check=True, stdin=subprocess.DEVNULL)
    looped(folder / "call.mp4", frames, folder / "two.mp4")
    (folder / "photographs").mkdir()
    with rtau.frames(folder / "video.mp4") as source:
        for frame in islice(source, 0, None, FRAMES_PER_PHOTOGRAPH):
            cv2.imwrite(str(folder / "photographs" / f"{frame.number}.jpg"), frame.image)
    trial_s = FRAMES_PER_TRIAL / source.fps
    starts_s = [trial * trial_s for trial in range(frames // FRAMES_PER_TRIAL)]
    trials = [f"video.mp4,{start_s:.3f},{start_s + trial_s:.3f}" for start_s in starts_s]
    (folder / "study.csv").write_text("\n".join(["video,start,end", *trials]))
    labels = [f"video.mp4,{frame},ann,{frame % 3}" for frame in range(1, frames - 2, FRAMES_PER_LABEL)]
    (folder / "labels.csv").write_text("\n".join(["video,frame,subject,AU12", *labels]))


def run(feature: str, folder: Path) -> Cost:
    with chdir(folder):
        if feature.startswith("rtau "):
            return python("-m", *shlex.split(feature))
        return python("-c", f"import rtau\n{feature}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help="by default all. Some read what others wrote")
    parser.add_argument("--video", type=Path, default=SAMPLE_CLIP, help="an MP4 of one person, to play in a loop")
    parser.add_argument("--frames", type=int, default=300, help="in the short video")
    options = parser.parse_args()
    names = [name for name in FEATURES if name in {"plain", *(options.features or FEATURES)}]
    lengths = [LEAST_FRAMES, LEAST_FRAMES + options.frames, LEAST_FRAMES + TIMES_LONGER * options.frames]

    print(machine())
    print(f"{'':12}short, s  long, s  long / plain  growth of time  long, MB  growth of memory")
    with tempfile.TemporaryDirectory() as work:
        folders = [Path(work, str(frames)) for frames in lengths]
        for folder, frames in zip(folders, lengths, strict=True):
            make_inputs(folder, options.video.absolute(), frames)
        for name in names:
            least, short, long = (run(FEATURES[name], folder) for folder in folders)
            if name == "plain":
                plain_s = long.cpu_s
            added_s = short.cpu_s - least.cpu_s
            is_measurable = added_s > least.cpu_s / 4  # or the noise of start-up would swamp it
            growth = f"{(long.cpu_s - least.cpu_s) / added_s:.1f}" if is_measurable else "-"
            times = f"{short.cpu_s:8.1f}{long.cpu_s:9.1f}{long.cpu_s / plain_s:14.2f}{growth:>16}"
            print(f"{name:12}{times}{long.megabytes:10.0f}{long.megabytes / short.megabytes:18.2f}", flush=True)


if __name__ == "__main__":
    main()
