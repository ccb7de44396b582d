"""A menu that the face controls: shut your eyes for a moment to move on, and hold a smile to choose.

python demos/hands_free_menu.py [CAMERA or VIDEO]
"""

import sys
from collections import deque
from contextlib import suppress
from importlib.resources import files

import rtau

menu = deque(["water", "tea", "coffee", "juice"])


def show():
    selected, *others = menu
    print(f"[{selected}]", *others, flush=True)


def run(source):
    runner = rtau.Runner(source)

    @runner.when("AU45", above=2.5, for_ms=500)  # longer than a blink
    def move_on(face):
        menu.rotate(-1)
        show()

    @runner.when("AU12", above=2.5, for_ms=1000)
    def choose(face):
        print(f"You chose {menu[0]}.")
        runner.close()

    with suppress(KeyboardInterrupt), runner:
        show()
        runner.wait()  # your own program's loop would go here


print(__doc__.splitlines()[0])
try:
    run(sys.argv[1] if len(sys.argv) > 1 else 0)
except rtau.InputError as error:
    print(f"{error}\nUsing the bundled clip instead.", file=sys.stderr)
    run(str(files("rtau") / "assets" / "sample.mp4"))
