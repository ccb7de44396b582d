"""The outputs of one session, taken together."""

from collections import deque
from collections.abc import Iterable, Iterator

from rtau.pipeline.handover import Handover, TakenOverError
from rtau.results import Frame, Output, Result
from rtau.tables.storage import STANDARD_OUTPUT


class OutputGroup:
    """Writes each result to every output, and can go on without one that blocks.

    A file is always waited for, however slow its disk. Any other output is called through `handover`.
    """

    def __init__(self, outputs: Iterable[Output], handover: Handover) -> None:
        self._outputs = list(outputs)
        self._handover = handover
        self._unwritten: deque[tuple[Output, Result]] = deque()  # the newest result, for each output that lacks it

    def __iter__(self) -> Iterator[Output]:
        return iter(self._outputs)

    @property
    def needs(self) -> tuple[str, ...]:
        """The optional channels that the outputs ask for, in an attribute `needs` that they may have."""
        needs: list[str] = []
        for output in self._outputs:
            needs += getattr(output, "needs", ())
        return tuple(needs)

    def see_frame(self, frame: Frame) -> None:
        """Show a frame, ahead of its result, to the outputs that draw on it."""
        for output in self._outputs:
            if hasattr(output, "see_frame"):
                output.see_frame(frame)

    def write(self, result: Result) -> None:
        self._unwritten = deque((output, result) for output in self._outputs)
        while self._unwritten:
            output, _ = self._unwritten.popleft()
            if _is_file(output):
                output.write(result)
            else:
                self._write_through_handover(output, result)

    def finish_without(self, stuck: object, results: Iterable[Result]) -> None:
        """Leave `stuck` behind, and give the files what they lack. The others get no more, as they might block too."""
        self._outputs = [output for output in self._outputs if output is not stuck]
        for output, result in self._unwritten:
            if _is_file(output):
                output.write(result)
        for result in results:
            for file in filter(_is_file, self._outputs):
                file.write(result)

    def close(self, output: Output, finished: bool) -> None:
        """Close one of them, unless it was left behind."""
        if any(output is kept for kept in self._outputs):
            output.close(finished)

    def _write_through_handover(self, output: Output, result: Result) -> None:
        try:
            with self._handover.calling(output):
                output.write(result)
        except TakenOverError:  # it has come free, and the others are closed already
            output.close(False)
            raise


def _is_file(output: Output) -> bool:
    path = getattr(output, "path", None)
    return path is not None and str(path) != STANDARD_OUTPUT
