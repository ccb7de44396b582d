"""A menu for the head: point at a drink, point at an edge to scroll, and hold a smile to click. C centres; Q quits.

python demos/hands_free_menu.py [CAMERA or VIDEO]
"""

import os
import sys
from collections import deque
from contextlib import suppress
from importlib.resources import files

import cv2
import numpy as np

import rtau

# Only the first person who is seen can work the menu, and talking does nothing.
TRIGGERS = [
    "click: AU12 > 2.5 and not speaking for 500ms by face 0",
    "up: pointer_y < -0.8 release -0.7 and not speaking for 400ms repeat 400ms by face 0",
    "down: pointer_y > 0.8 release 0.7 and not speaking for 400ms repeat 400ms by face 0",
]
HAS_SCREEN = sys.platform != "linux" or "DISPLAY" in os.environ
ROWS = 5
ROW_HEIGHT = 90
WIDTH = 520
HEIGHT = ROWS * ROW_HEIGHT
INK = (60, 40, 30)

menu = deque(["water", "tea", "coffee", "juice", "milk", "cocoa", "lemonade", "cola"])
state = {"pointer": rtau.Pointer(0, 0), "chosen": None}


def to_pixels(pointer):
    """The pointer runs from -1 to 1, rightwards and downwards."""
    return round((pointer.x + 1) / 2 * (WIDTH - 1)), round((pointer.y + 1) / 2 * (HEIGHT - 1))


def drink_under(pointer):
    _, y = to_pixels(pointer)
    return menu[y // ROW_HEIGHT]


def scroll(rows):
    menu.rotate(-rows)
    print(*list(menu)[:ROWS], flush=True)


def draw():
    """The menu as it is now, in BGR."""
    canvas = np.full((HEIGHT, WIDTH, 3), 250, np.uint8)
    for row, drink in enumerate(list(menu)[:ROWS]):
        top = row * ROW_HEIGHT
        if drink == drink_under(state["pointer"]):
            canvas[top : top + ROW_HEIGHT] = (250, 230, 205)
        words = f"{drink} (chosen)" if drink == state["chosen"] else drink
        cv2.putText(canvas, words, (30, top + 56), cv2.FONT_HERSHEY_SIMPLEX, 1.1, INK, 2, cv2.LINE_AA)
    return cv2.circle(canvas, to_pixels(state["pointer"]), 10, (40, 90, 240), -1, cv2.LINE_AA)


def run(source):
    runner = rtau.Runner(source, include="pointer", pointer_gain=1.5, triggers=TRIGGERS)
    runner.when("up")(lambda face: scroll(-1))
    runner.when("down")(lambda face: scroll(1))

    @runner.on_result
    def follow(result):
        for face in result.faces:
            if face.id == 0 and face.pointer:
                state["pointer"] = face.pointer

    @runner.when("click")
    def choose(face):
        state["chosen"] = drink_under(state["pointer"])
        print(f"You chose {state['chosen']}.", flush=True)

    with suppress(KeyboardInterrupt), runner:
        while HAS_SCREEN and runner.running:  # the callbacks run on rtau's thread, so this one is free to draw
            cv2.imshow("menu", draw())
            key = cv2.waitKey(15)
            if key == ord("c"):
                runner.calibrate(1)
            elif key == ord("q"):
                return
        runner.wait()


print(__doc__.splitlines()[0])
if HAS_SCREEN:  # before any video is opened, or some Linux builds freeze
    cv2.namedWindow("menu", cv2.WINDOW_GUI_NORMAL | cv2.WINDOW_AUTOSIZE)
    cv2.imshow("menu", draw())
try:
    run(sys.argv[1] if len(sys.argv) > 1 else 0)
except rtau.InputError as error:
    print(f"{error}\nUsing the bundled clip instead.", file=sys.stderr)
    run(str(files("rtau") / "assets" / "sample.mp4"))
