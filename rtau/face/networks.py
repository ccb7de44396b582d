"""Running the networks that ship in the package, on LiteRT."""

import os
import sys
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable
from typing import Any

from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from rtau.assets import NETWORKS

_GREETING = b"INFO: Created TensorFlow Lite XNNPACK delegate for CPU."
_LOCK = threading.Lock()
_SPARE: dict[str, deque[Interpreter]] = {}  # they hold no state, so the next video takes over those of the last
_greeted = False

Tensor = Callable[[], NDArray[Any]]


class Network:
    """One network on one thread. Each of `inputs` and `outputs` gives a view that must be dropped before `run`."""

    def __init__(self, name: str) -> None:
        spare = _SPARE.setdefault(name, deque(maxlen=1))
        try:
            interpreter = spare.pop()
        except IndexError:
            interpreter = Interpreter(model_content=(NETWORKS / f"{name}.tflite").read_bytes(), num_threads=1)
            _allocate(interpreter)
        weakref.finalize(self, spare.append, interpreter)
        self.inputs: list[Tensor] = [interpreter.tensor(each["index"]) for each in interpreter.get_input_details()]
        self.outputs: list[Tensor] = [interpreter.tensor(each["index"]) for each in interpreter.get_output_details()]
        self._interpreter = interpreter

    def run(self) -> None:
        self._interpreter.invoke()


def _allocate(interpreter: Interpreter) -> None:
    """LiteRT greets the first network of a process on standard error, and has no setting against that."""
    global _greeted
    with _LOCK:
        if _greeted or sys.stderr is None:  # a program without a console has nothing to redirect
            interpreter.allocate_tensors()
            return
        with tempfile.TemporaryFile() as held, os.fdopen(os.dup(2), "wb") as stderr:
            os.dup2(held.fileno(), 2)
            try:
                interpreter.allocate_tensors()
            finally:
                os.dup2(stderr.fileno(), 2)
            held.seek(0)
            stderr.writelines(line for line in held if not line.startswith(_GREETING))
        _greeted = True
