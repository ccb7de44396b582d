"""The scrolling trace: the last seconds of the outputs that moved most, with a lane for each."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rtau.results import MAX_INTENSITY, ON_LEVEL, Doubt, Face, Floats, Image, Result
from rtau.view.paint import SUBPIXEL_BITS, fill, paste, render_text, subpixels
from rtau.view.style import AMBER, FAINT, PAPER, RULE, WELL, bgr, face_colour, face_name, label, mix

SHOWN_SECONDS = 10.0
GAP_SECONDS = 1.0  # frames further apart are not joined
MAX_SAMPLES = 1200  # in a segment, and of segments: it bounds the memory where the clock stands still
LANE_COUNT = 4
FIRST_LANES = ("AU01", "AU04", "AU12", "AU45")
LEAD_INTENSITY = 0.5  # by which an output must outdo a lane's to take its place, so that lanes do not flicker

NAME_WIDTH_PX = 170
PADDING_ABOVE_PX = 3  # in a lane, over the highest intensity
PADDING_BELOW_PX = 4  # in a lane, under intensity 0; this includes the divider
DIVIDER_PX = 2
STRAIGHT_WITHIN_SUBPIXELS = 2**SUBPIXEL_BITS / 4  # a quarter of a pixel
DOUBT_SHADE = mix(AMBER, WELL, 0.16)
DOUBTFUL_LINE = mix(AMBER, RULE, 0.45)


@dataclass
class _Segment:
    """Frames in a row in which one face was clear, or doubtful for one reason and in the same parts."""

    face_id: int
    face_name: str
    doubt: Doubt | None
    is_trusted: list[bool]  # for each output
    samples: Floats  # (frames, 1 + outputs): the time, then the intensities

    @property
    def times(self) -> Floats:
        return self.samples[:, 0]

    @property
    def intensities(self) -> Floats:
        return self.samples[:, 1:]

    def append(self, sample: Floats, now: float) -> None:
        """Add a (1, 1 + outputs) sample, and forget those that have scrolled out."""
        visible = self.samples[np.searchsorted(self.times, now - SHOWN_SECONDS) :]
        self.samples = np.vstack([visible[-MAX_SAMPLES:], sample])


class ScrollingTrace:
    """The recent intensities of a few of the outputs `names`. Every result goes to `add`, and `draw` shows them."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        preferred_first = sorted(range(len(names)), key=lambda output: names[output] not in FIRST_LANES)
        self._lane_outputs = sorted(preferred_first[:LANE_COUNT])  # indices into `names`, from the top lane down
        self._segments: list[_Segment] = []
        self._open_segments: dict[int, _Segment] = {}  # by face id: those that reach the latest frame
        self._now = 0.0

    @property
    def shown(self) -> list[str]:
        """The outputs that have a lane, from the top down."""
        return [self._names[output] for output in self._lane_outputs]

    def add(self, result: Result) -> None:
        """Scroll on to the time of `result`, and take its intensities."""
        is_independent_image = bool(result.source)
        if is_independent_image:  # it has no past
            self._segments = []
        if is_independent_image or result.time - self._now > GAP_SECONDS:
            self._open_segments = {}
        self._now = result.time
        self._open_segments = {face.id: self._extend(face) for face in result.faces}
        left_edge = self._now - SHOWN_SECONDS
        self._segments = [segment for segment in self._segments[-MAX_SAMPLES:] if segment.times[-1] > left_edge]
        self._choose_lanes()

    def draw(self, canvas: Image) -> None:
        """Fill `canvas`, (h, w, 3) BGR: the lanes' names on the left, and the latest frame at the right edge."""
        lane_height = canvas.shape[0] // len(self._lane_outputs)
        chart = canvas[:, NAME_WIDTH_PX:]
        height, width = chart.shape[:2]
        placed = [(segment, self._x_of(segment.times, width)) for segment in self._segments]
        doubtful = [(segment, max(int(x[0]), 0), int(x[-1]) + 1) for segment, x in placed if segment.doubt]

        fill(chart, 0, 0, width, height, WELL)
        for lane, output in enumerate(self._lane_outputs):
            lane_bottom = (lane + 1) * lane_height
            zero_y = lane_bottom - PADDING_BELOW_PX
            full_scale = lane_height - PADDING_BELOW_PX - PADDING_ABOVE_PX
            name = render_text(label(self._names[output]), FAINT, size=12, max_width=NAME_WIDTH_PX - 6)
            paste(canvas, name, 0, lane_bottom - DIVIDER_PX - lane_height // 2)
            for segment, left, right in doubtful:
                if not segment.is_trusted[output]:
                    fill(chart, left, lane_bottom - lane_height, right - left, lane_height, DOUBT_SHADE)
            fill(chart, 0, lane_bottom - DIVIDER_PX, width, DIVIDER_PX, PAPER)
            for segment, x in placed:
                y = zero_y - segment.intensities[:, output] * full_scale / MAX_INTENSITY
                self._draw_curve(chart, segment, output, x, y, zero_y)
        for segment, left, right in doubtful:
            self._name_doubt(chart, segment, left, right, lane_height)

    @property
    def _has_several_faces(self) -> bool:
        return len(self._open_segments) > 1

    def _extend(self, face: Face) -> _Segment:
        """Add the latest frame to a face's open segment, or else to a new one. Gives that segment."""
        sample = np.array([[self._now, *face.aus.values()]])
        is_trusted = [face.is_trusted(name) for name in self._names]
        previous = self._open_segments.get(face.id)
        if previous and (previous.doubt, previous.is_trusted) == (face.doubt, is_trusted):
            previous.append(sample, self._now)
            return previous
        if previous:  # begin where it ended, so that the line is unbroken
            sample = np.vstack([previous.samples[-1:], sample])
        segment = _Segment(face.id, face_name(face), face.doubt, is_trusted, sample)
        self._segments.append(segment)
        return segment

    def _choose_lanes(self) -> None:
        """Give the lane whose output has moved least to an output that has clearly moved more, if there is one."""
        clear_peaks = [segment.intensities.max(axis=0) * segment.is_trusted for segment in self._segments]
        if not clear_peaks:
            return
        peaks = np.max(clear_peaks, axis=0)
        weakest = min(self._lane_outputs, key=lambda output: peaks[output])
        needed_peak = max(peaks[weakest] + LEAD_INTENSITY, ON_LEVEL)
        peaks[self._lane_outputs] = 0  # only the outputs without a lane compete
        if peaks.max() >= needed_peak:
            self._lane_outputs[self._lane_outputs.index(weakest)] = int(peaks.argmax())

    def _x_of(self, times: Floats, width: int) -> Floats:
        return (times - self._now) / SHOWN_SECONDS * width + width - 1

    def _draw_curve(self, chart: Image, segment: _Segment, output: int, x: Floats, y: Floats, zero_y: int) -> None:
        """A line through these pixels. For a trusted output of a lone face, it is filled down to `zero_y`."""
        # Most points lie on a straight stretch, and drawing them all is 3% of an annotated run.
        points = cv2.approxPolyDP(subpixels(np.column_stack([x, y])), STRAIGHT_WITHIN_SUBPIXELS, closed=False)[:, 0]
        is_trusted = segment.is_trusted[output]
        colour = bgr(face_colour(segment.face_id)) if is_trusted else DOUBTFUL_LINE
        if is_trusted and not self._has_several_faces:
            base = subpixels(np.array([[x[-1], zero_y], [x[0], zero_y]]))
            cv2.fillPoly(chart, [np.vstack([points, base])], mix(colour, WELL, 0.3), shift=SUBPIXEL_BITS)
        cv2.polylines(chart, [points], False, colour, 1, cv2.LINE_AA, SUBPIXEL_BITS)

    def _name_doubt(self, chart: Image, segment: _Segment, left: int, right: int, lane_height: int) -> None:
        """Write the reason in the first lane that a doubtful segment shades, if it fits."""
        shaded_lanes = [lane for lane, output in enumerate(self._lane_outputs) if not segment.is_trusted[output]]
        if not shaded_lanes:
            return
        whose = f"{segment.face_name} " if self._has_several_faces else ""
        reason = render_text(f"{whose}{segment.doubt}", AMBER, DOUBT_SHADE, size=12)
        padding = 4
        if reason.shape[1] + 2 * padding < right - left:
            paste(chart, reason, left + padding, middle_y=shaded_lanes[0] * lane_height + 10)
