"""A face that wakes when you look at it, takes a nod for yes, and returns your smile. Q quits.

python demos/attentive.py [CAMERA or VIDEO]
"""

import os
import sys
from contextlib import suppress
from importlib.resources import files

import cv2
import numpy as np

import rtau

HAS_SCREEN = sys.platform != "linux" or "DISPLAY" in os.environ
INK = (60, 40, 30)
state = {"awake": False, "smiling": False, "words": "Look into the camera to wake me."}


def say(words, **changes):
    """Show these words under the face, and change its state."""
    state.update(changes, words=words)
    print(words, flush=True)


def draw():
    """The face as it is now, in BGR."""
    colour = (90, 210, 250) if state["awake"] else (215, 210, 205)
    eye_height = 20 if state["awake"] else 2
    mouth_depth = 45 if state["smiling"] else 4
    canvas = np.full((400, 520, 3), 250, np.uint8)
    cv2.circle(canvas, (260, 170), 130, colour, -1, cv2.LINE_AA)
    for x in (210, 310):
        cv2.ellipse(canvas, (x, 140), (16, eye_height), 0, 0, 360, INK, -1, cv2.LINE_AA)
    cv2.ellipse(canvas, (260, 210), (60, mouth_depth), 0, 0, 180, INK, 6, cv2.LINE_AA)
    return cv2.putText(canvas, state["words"], (30, 360), cv2.FONT_HERSHEY_SIMPLEX, 0.8, INK, 2, cv2.LINE_AA)


def run(source):
    runner = rtau.Runner(source, include="gaze")

    @runner.when("eye_contact", on_release=lambda face: say("You looked away.", awake=False))
    def wake(face):
        say("Hello! Nod if you want some tea.", awake=True)

    @runner.when("nod")
    def agree(face):
        say("One tea, coming up.")

    @runner.when("AU12", above=2, for_ms=300, on_release=lambda face: state.update(smiling=False))
    def smile_back(face):
        say("Nice smile.", smiling=True)

    with suppress(KeyboardInterrupt), runner:
        while HAS_SCREEN and runner.running:  # the callbacks run on rtau's thread, so this one is free to draw
            cv2.imshow("attentive", draw())
            if cv2.waitKey(30) == ord("q"):
                return
        runner.wait()


print(__doc__.splitlines()[0])
if HAS_SCREEN:  # before any video is opened, or some Linux builds freeze
    cv2.namedWindow("attentive", cv2.WINDOW_GUI_NORMAL | cv2.WINDOW_AUTOSIZE)
    cv2.imshow("attentive", draw())
try:
    run(sys.argv[1] if len(sys.argv) > 1 else 0)
except rtau.InputError as error:
    print(f"{error}\nUsing the bundled clip instead.", file=sys.stderr)
    run(str(files("rtau") / "assets" / "sample.mp4"))
