"""Starting in the middle gives the very frames of a full pass, and damage does not shift their numbers."""

from itertools import product

import av
import numpy as np
import pytest

from rtau.errors import SettingError
from rtau.video import decoding
from rtau.video.sources import frames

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
    "gap.mp4": (*H264, "-vf", "select='not(between(n,30,59))'", "-vsync", "vfr"),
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
    return [(frame.number, frame.time, frame.image.tobytes()) for frame in source]


def assert_starts_anywhere(path):
    whole = seen(frames(path))
    for start in (0.01, whole[20][1], 1.3, 2.65, whole[-1][1], 9):
        assert seen(frames(path, start=start)) == [frame for frame in whole if frame[1] >= start], start


@pytest.fixture
def decoded(monkeypatch):
    """The packets that are read from a file."""
    sent, packets = [], decoding.Decoder._packets

    def counting(self):
        for packet in packets(self):
            sent.append(packet)
            yield packet

    monkeypatch.setattr(decoding.Decoder, "_packets", counting)
    return sent


@pytest.mark.parametrize("name", KINDS)
def test_a_start_gives_the_frames_of_a_full_pass_without_reading_those_before(ffmpeg, tmp_path, decoded, name):
    ffmpeg(*PATTERN, *KINDS[name], path := tmp_path / name)
    assert_starts_anywhere(path)
    decoded.clear()
    assert len(seen(frames(path, start=3.49))) == 15
    assert len(decoded) < 65


@pytest.mark.parametrize("name", UNSEEKABLE)
def test_a_video_that_cannot_be_sought_in_gives_the_same_frames(ffmpeg, tmp_path, name):
    ffmpeg(*PATTERN, *UNSEEKABLE[name], path := tmp_path / name)
    assert_starts_anywhere(path)


def test_trimmed_joined_and_damaged_videos_start_anywhere(ffmpeg, tmp_path):
    ffmpeg(*PATTERN, *H264, whole := tmp_path / "whole.mp4")
    ffmpeg("-ss", 0.9, "-i", whole, "-c", "copy", tmp_path / "trimmed.mp4")
    ffmpeg("-i", whole, "-c", "copy", "-bsf:v", "noise=amount='eq(n,30)'", tmp_path / "bad.mp4")
    ffmpeg("-i", whole, "-t", 2, "-c", "copy", part := tmp_path / "part.ts")
    (tmp_path / "joined.ts").write_bytes(part.read_bytes() * 2)
    for name in ("trimmed.mp4", "joined.ts"):
        assert_starts_anywhere(tmp_path / name)
    assert seen(frames(tmp_path / "bad.mp4", start=2.5)) == seen(frames(whole, start=2.5))


def test_a_sequence_of_images_starts_at_its_time(ffmpeg, tmp_path):
    ffmpeg(*PATTERN, "-frames:v", 5, tmp_path / "%d.png")
    assert [(frame.number, frame.time) for frame in frames(tmp_path, fps=2, start=1.2)] == [(4, 1.5), (5, 2)]
    with pytest.raises(SettingError, match="start is -1"):
        frames(tmp_path, start=-1)


@pytest.mark.parametrize(("suffix", "packet"), [("mp4", 0), *product(["mp4", "mkv", "ts"], [20, 41, 42])])
def test_a_damaged_packet_does_not_shift_the_numbers_of_the_frames_after_it(ffmpeg, tmp_path, suffix, packet):
    ffmpeg(*PATTERN, *H264, whole := tmp_path / "whole.mp4")
    ffmpeg("-i", whole, "-c", "copy", "-bsf:v", f"noise=amount='eq(n,{packet})'", bad := tmp_path / "bad.mp4")
    if suffix != "mp4":
        ffmpeg("-i", whole, "-c", "copy", bad := tmp_path / f"bad.{suffix}")
        with av.open(bad) as container:
            hit = [each for each in container.demux() if each.size][packet]
            whole_packet, at = bytes(hit), hit.pos
        content = bytearray(bad.read_bytes())
        if suffix == "ts":  # a receiver misses a packet
            del content[at : at + 188]
        else:
            at = content.index(whole_packet, at)
            content[at : at + 8] = b"\xff" * 8
        bad.write_bytes(content)
    got = list(frames(bad))
    assert [frame.number for frame in got] == [round(frame.time * 30) + 1 for frame in got]
    assert got[-1].number == 120
    assert np.array_equal(got[-1].image, list(frames(whole))[-1].image)


def test_the_offset_is_how_long_the_sound_plays_before_the_picture(ffmpeg, tmp_path):
    ffmpeg(*PATTERN, *H264, early := tmp_path / "early.mp4")
    sound = ("-f", "lavfi", "-i", "sine=d=6")
    for name in ("late.mp4", "late.mkv", "late.ts"):
        ffmpeg("-itsoffset", 2, "-i", early, *sound, "-c:v", "copy", tmp_path / name)
        assert frames(tmp_path / name).offset == pytest.approx(2, abs=0.03)
        assert frames(tmp_path / name, start=3).offset == frames(tmp_path / name).offset
    assert frames(early).offset == 0
