"""Starting in the middle gives the very frames of a full pass, and damage does not shift their numbers."""

import shutil
from fractions import Fraction
from functools import partial
from itertools import islice, product
from pathlib import Path

import av
import numpy as np
import pytest

from rtau.errors import SettingError
from rtau.results import TIME_DIGITS
from rtau.spans import Span
from rtau.video import decoding
from rtau.video.sources import frames
from rtau.video.stretches import StretchReader
from tests.video.notices import notice_codes

TS_PACKET_BYTES = 188
PATTERN = ("-f", "lavfi", "-i", "testsrc=s=96x64:r=30:d=4")
H264 = ("-pix_fmt", "yuv420p", "-g", 20)
KINDS = {
    "b-frames.mp4": H264,
    "open-gop.mkv": (*H264, "-x264-params", "open-gop=1"),
    "hevc.mov": ("-c:v", "libx265", "-x265-params", "log-level=none:keyint=20:pools=none", "-preset", "ultrafast"),
    "broadcast.ts": H264,
    "flash.flv": H264,
    "browser.webm": ("-c:v", "libvpx", "-g", 20, "-deadline", "realtime", "-live", 1),
    "mjpeg.avi": ("-c:v", "mjpeg"),
    "mpeg4.avi": ("-c:v", "mpeg4", "-g", 20),
    "gap.mp4": (*H264, "-vf", "select='not(between(n,30,59))'", "-fps_mode", "vfr"),
    "late.mp4": (*H264, "-output_ts_offset", 2),
}
UNSEEKABLE = {
    "b-frames.avi": H264,
    "raw.h264": H264,
    "refresh.mp4": (*H264, "-x264-params", "intra-refresh=1"),
    "dvd.mpg": ("-c:v", "mpeg2video", "-g", 15, "-bf", 2),
    "loop.gif": (),
}


def seen(source):
    """The number, time and pixels of each frame."""
    return [(frame.number, frame.time, frame.image.tobytes()) for frame in source]


def assert_starts_anywhere(path):
    whole = seen(frames(path))
    for start in (0.01, whole[20][1], 1.3, 2.65, whole[-1][1], 9):
        assert seen(frames(path, start=start)) == [frame for frame in whole if frame[1] >= start], start
    assert seen(frames(path, start_frame=50)) == whole[49:]


@pytest.fixture
def decoded(monkeypatch):
    """The packets that are read from a file."""
    sent = []
    packets = decoding.Decoder._packets

    def counting(self):
        for packet in packets(self):
            sent.append(packet)
            yield packet

    monkeypatch.setattr(decoding.Decoder, "_packets", counting)
    return sent


@pytest.mark.slow
@pytest.mark.parametrize("name", KINDS)
def test_a_start_gives_the_frames_of_a_full_pass_without_reading_those_before(ffmpeg, tmp_path, decoded, name):
    path = tmp_path / name
    ffmpeg(*PATTERN, *KINDS[name], path)
    assert_starts_anywhere(path)
    decoded.clear()
    assert len(seen(frames(path, start=3.49))) == 15
    assert len(decoded) < 65


@pytest.mark.parametrize("name", UNSEEKABLE)
def test_a_video_that_cannot_be_sought_in_gives_the_same_frames(ffmpeg, tmp_path, name):
    path = tmp_path / name
    ffmpeg(*PATTERN, *UNSEEKABLE[name], path)
    assert_starts_anywhere(path)


@pytest.fixture(scope="module")
def whole(ffmpeg, tmp_path_factory):
    """120 frames of H.264, with a key frame in every 20."""
    path = tmp_path_factory.mktemp("seeking") / "whole.mp4"
    ffmpeg(*PATTERN, *H264, path)
    return path


def test_a_trimmed_video_starts_anywhere(whole, ffmpeg, tmp_path):
    ffmpeg("-ss", 0.9, "-i", whole, "-c", "copy", tmp_path / "trimmed.mp4")
    assert_starts_anywhere(tmp_path / "trimmed.mp4")


def test_joined_recordings_start_anywhere(whole, ffmpeg, tmp_path):
    ffmpeg("-i", whole, "-t", 2, "-c", "copy", tmp_path / "part.ts")
    (tmp_path / "joined.ts").write_bytes((tmp_path / "part.ts").read_bytes() * 2)
    assert_starts_anywhere(tmp_path / "joined.ts")


def test_damage_before_the_start_changes_no_frame(whole, ffmpeg, tmp_path):
    ffmpeg("-i", whole, "-c", "copy", "-bsf:v", "noise=amount='eq(n,30)'", tmp_path / "bad.mp4")
    assert seen(frames(tmp_path / "bad.mp4", start=2.5)) == seen(frames(whole, start=2.5))


def test_a_video_that_was_recorded_over_is_indexed_again(ffmpeg, tmp_path):
    path = tmp_path / "take.mp4"
    ffmpeg(*PATTERN, *H264, path)
    assert seen(frames(path, start=3))[0][0] == 91
    path.unlink()
    ffmpeg(*PATTERN, *KINDS["gap.mp4"], path)
    assert seen(frames(path, start=3))[0][0] == 61


def test_a_sequence_of_images_starts_at_its_time(ffmpeg, tmp_path):
    ffmpeg(*PATTERN, "-frames:v", 5, tmp_path / "%d.png")
    assert [(frame.number, frame.time) for frame in frames(tmp_path, fps=2, start=1.2)] == [(4, 1.5), (5, 2)]


@pytest.mark.parametrize(
    "arguments", [{"start": -1}, {"start_frame": 0}, {"start_frame": 1.5}, {"start": 1, "start_frame": 2}], ids=str
)
def test_a_start_that_means_nothing_is_refused(whole, arguments):
    with pytest.raises(SettingError, match="start"):
        frames(whole, **arguments)


def test_separate_images_have_no_frame_to_start_at(ffmpeg, tmp_path):
    ffmpeg(*PATTERN, "-frames:v", 2, tmp_path / "%d.png")
    with pytest.raises(SettingError, match="frame 2"):
        frames(tmp_path, start_frame=2)


def first_seen(source):
    with source:
        return seen(islice(source, 1))[0]


@pytest.mark.parametrize("rate", ["30", "24000/1001", "7", "2997"])
@pytest.mark.parametrize("name", ["a.mp4", "raw.h264", "images/%d.png"])
def test_each_rows_timestamp_and_number_give_its_frame(ffmpeg, tmp_path, name, rate):
    (tmp_path / "images").mkdir()
    ffmpeg("-f", "lavfi", "-i", f"testsrc=s=96x64:r={rate}", "-frames:v", 9, "-g", 4, tmp_path / name)
    open_at = partial(frames, tmp_path / Path(name).parts[0], fps=float(Fraction(rate)))
    for frame in seen(open_at()):
        number, time, _ = frame
        assert first_seen(open_at(start=round(time, TIME_DIGITS))) == frame
        assert first_seen(open_at(start_frame=number)) == frame


def test_a_start_at_a_frame_that_damage_destroyed_gives_the_next(whole, ffmpeg, tmp_path):
    bad = tmp_path / "bad.mp4"
    ffmpeg("-i", whole, "-c", "copy", "-bsf:v", "noise=amount='eq(n,41)'", bad)
    full_pass = seen(frames(bad))
    for number in range(41, 47):
        expected = next(frame for frame in full_pass if frame[0] >= number)
        assert first_seen(frames(bad, start_frame=number))[:2] == expected[:2]


def damage_in_place(path, packet_number):
    """Spoil one packet of a Matroska file, or drop the start of one from a broadcast, as a receiver might."""
    with av.open(path) as container:
        packet = [packet for packet in container.demux() if packet.size][packet_number]
        payload = bytes(packet)
        position = packet.pos
    content = bytearray(path.read_bytes())
    if path.suffix == ".ts":
        del content[position : position + TS_PACKET_BYTES]
    else:
        position = content.index(payload, position)
        content[position : position + 8] = b"\xff" * 8
    path.write_bytes(content)


@pytest.mark.parametrize(("suffix", "packet"), [("mp4", 0), *product(["mp4", "mkv", "ts"], [20, 41, 42])])
def test_a_damaged_packet_does_not_shift_the_numbers_of_the_frames_after_it(whole, ffmpeg, tmp_path, suffix, packet):
    bad = tmp_path / f"bad.{suffix}"
    if suffix == "mp4":
        ffmpeg("-i", whole, "-c", "copy", "-bsf:v", f"noise=amount='eq(n,{packet})'", bad)
    else:
        ffmpeg("-i", whole, "-c", "copy", bad)
        damage_in_place(bad, packet)
    got = list(frames(bad))
    assert [frame.number for frame in got] == [round(frame.time * 30) + 1 for frame in got]
    assert got[-1].number == 120
    assert np.array_equal(got[-1].image, list(frames(whole))[-1].image)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_the_offset_is_how_long_the_sound_plays_before_the_picture(whole, ffmpeg, tmp_path, suffix):
    late = tmp_path / f"late.{suffix}"
    ffmpeg("-itsoffset", 2, "-i", whole, "-f", "lavfi", "-i", "sine=d=6", "-c:v", "copy", late)
    assert frames(late).offset == pytest.approx(2, abs=0.03)
    assert frames(late, start=3).offset == frames(late).offset


def test_a_video_without_sound_has_no_offset(whole):
    assert frames(whole).offset == 0


# Seconds: apart, back to back, overlapping, across a key frame, far ahead, backwards, one frame, and past the end.
STRETCHES = [(0.1, 0.2), (0.3, 0.4), (0.4, 0.5), (0.43, 0.9), (0.7, 0.8), (2.5, 2.6), (1, 1.1), (1.2, 1.21), (3.9, 9)]


@pytest.mark.parametrize("name", ["b-frames.mp4", "open-gop.mkv", "gap.mp4", "raw.h264"])
def test_stretches_that_share_a_decoder_have_the_frames_of_a_full_pass(ffmpeg, tmp_path, name):
    path = tmp_path / name
    ffmpeg(*PATTERN, *(KINDS | UNSEEKABLE)[name], path)
    everything = seen(frames(path))
    with StretchReader() as stretches:
        for span in map(Span._make, STRETCHES):
            read = [frame for frame in seen(stretches.open(path, span)) if not span.ends_before(frame[1])]
            assert read == [frame for frame in everything if span.holds(frame[1])], span


@pytest.mark.parametrize(("name", "coding"), [("long.mp4", ("-g", 999)), ("raw.h264", ())])
def test_many_stretches_decode_a_video_about_once(ffmpeg, tmp_path, decoded, name, coding):
    path = tmp_path / name
    ffmpeg(*PATTERN, "-pix_fmt", "yuv420p", *coding, path)
    with StretchReader() as stretches:
        for tenth in range(1, 35):
            assert seen(stretches.open(path, Span(tenth / 10, (tenth + 1) / 10)))
    assert len(decoded) < 2 * 120 + 10  # the index reads the packets too


def test_a_video_that_is_replaced_between_two_stretches_is_opened_again(whole, ffmpeg, tmp_path):
    path = shutil.copy(whole, tmp_path / "take.mp4")
    ffmpeg("-i", whole, "-vf", "negate", tmp_path / "other.mp4")
    with StretchReader() as stretches:
        seen(stretches.open(path, Span(0.1, 0.2)))
        shutil.copy(tmp_path / "other.mp4", path)
        assert seen(stretches.open(path, Span(0.3, 0.4)))[0] == seen(frames(path, start=0.3))[0]


def test_only_the_stretches_that_damage_reaches_are_called_damaged(ffmpeg, tmp_path):
    path = tmp_path / "bad.mp4"
    ffmpeg(*PATTERN, *H264, "-bf", 0, "-sc_threshold", 0, tmp_path / "good.mp4")
    ffmpeg("-i", tmp_path / "good.mp4", "-c", "copy", "-bsf:v", "noise=amount='if(eq(n,45),1,0)'", path)
    codes = []
    with StretchReader() as stretches:
        for span in (Span(0.7, 1.2), Span(1.3, 1.7), Span(1.8, 1.9), Span(2.1, 2.5)):  # a key frame is at 2 s
            source = stretches.open(path, span)
            seen(source)
            codes.append(notice_codes(source))
    assert codes == [[], ["video-damaged"], ["video-damaged"], []]
