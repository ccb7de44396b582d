import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from rtau.errors import InputError
from rtau.limits import MAX_FRAME_PIXELS
from rtau.notices import MAX_KEPT_PER_CODE
from rtau.video.sources import frames
from tests.video.notices import notice_codes

PICTURE = np.kron(np.arange(18, dtype=np.uint8).reshape(2, 3, 3) * 14, np.ones((16, 16, 1), np.uint8))


def save(path, image=PICTURE):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), image)[1].tobytes())
    return path


def read(path):
    [frame] = frames(path)
    return frame.image


def test_a_folder_is_read_in_depth_in_natural_order_without_hidden_files(tmp_path):
    names = ["b/顔 1.png", "img1.JPG", "img2.png", "IMG3.bmp", "img10.png"]
    for name in (*names, "._img1.png", ".cache/a.png"):
        save(tmp_path / name)
    (tmp_path / "notes.txt").write_text("not an image")
    source = frames(tmp_path)
    assert (source.count, source.fps) == (5, None)
    assert [frame.source for frame in source] == names


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_as_opencv_applies_it(tmp_path, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(PICTURE).save(tmp_path / "a.jpg", exif=exif)
    assert np.abs(read(tmp_path / "a.jpg") - cv2.imread(str(tmp_path / "a.jpg")).astype(int)).max() <= 2


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_sixteen_bits_are_scaled_not_clipped(tmp_path, suffix):
    deep = PICTURE.astype(np.uint16) * 257
    assert np.array_equal(read(save(tmp_path / f"colour.{suffix}", deep)), PICTURE)
    assert np.array_equal(read(save(tmp_path / f"grey.{suffix}", deep[..., 0])), PICTURE[..., [0, 0, 0]])


def test_what_is_transparent_is_black(tmp_path):
    alpha = np.full(PICTURE.shape[:2], 255, np.uint8)
    alpha[16:] = 0
    image = read(save(tmp_path / "a.png", np.dstack([PICTURE, alpha])))
    assert np.array_equal(image[:16], PICTURE[:16])
    assert not image[16:].any()


@pytest.mark.parametrize(("mode", "name"), [("P", "a.png"), ("CMYK", "a.jpg"), ("RGB", "a.webp")])
def test_other_ways_to_store_colour_give_the_same_picture(tmp_path, mode, name):
    picture = Image.fromarray(PICTURE[..., ::-1])
    picture.convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name, quality=95)
    assert np.abs(read(tmp_path / name) - PICTURE.astype(int)).mean() < 3


def test_only_the_first_page_is_read_and_a_warning_says_so(tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / "stack.tif", save_all=True, append_images=[Image.fromarray(PICTURE)])
    source = frames(tmp_path / "stack.tif")
    assert len(list(source)) == 1
    assert notice_codes(source) == ["image-animated"]


@pytest.fixture
def third_is_cut(tmp_path):
    """A folder of four images, of which the third cannot be read."""
    for number in range(1, 5):
        save(tmp_path / f"{number}.png")
    (tmp_path / "3.png").write_bytes((tmp_path / "3.png").read_bytes()[:80])
    return tmp_path


def test_a_bad_image_keeps_its_place_in_a_sequence(third_is_cut):
    assert [(frame.number, frame.time) for frame in frames(third_is_cut, fps=10)] == [(1, 0), (2, 0.1), (4, 0.3)]


def test_a_bad_image_is_named_once(third_is_cut, caplog):
    source = frames(third_is_cut)
    list(source)
    assert notice_codes(source) == ["image-unreadable"]
    assert "3.png" in source.problems[0]
    assert caplog.messages == source.problems


@pytest.fixture(scope="module")
def mostly_unreadable(tmp_path_factory):
    """1,500 photographs that are cut short, with one whole one among them."""
    folder = tmp_path_factory.mktemp("unreadable")
    whole = save(folder / "1200 whole.jpg").read_bytes()
    for number in range(1500):
        (folder / f"{number}.jpg").write_bytes(whole[:-20])
    return folder


@pytest.mark.slow
def test_many_unreadable_photographs_are_all_counted_and_few_are_listed(mostly_unreadable):
    source = frames(mostly_unreadable, warn=False)
    assert len(list(source)) == 1
    assert source.notice_log.counts() == {"image-unreadable": 1500}
    assert len(source.problems) == MAX_KEPT_PER_CODE


@pytest.mark.slow
def test_an_unreadable_photograph_leaves_only_a_line_of_text_in_memory(mostly_unreadable):
    read(mostly_unreadable / "1200 whole.jpg")  # so that Pillow's imports are not measured
    tracemalloc.start()
    try:
        with frames(mostly_unreadable, warn=False):
            held_bytes, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    bytes_per_file = held_bytes / 1500
    assert bytes_per_file < 3000  # its path and its message take about 1,500; an error with its traceback, over 6,000


@pytest.mark.parametrize(
    ("names", "named"),
    [
        pytest.param([], "", id="empty"),
        pytest.param(["a.mp4"], "rtau process", id="only videos"),
        pytest.param(["a.png", "b.heic"], "a.png", id="only unreadable images"),
    ],
)
def test_a_folder_without_a_readable_image_fails_at_the_call(tmp_path, names, named):
    for name in names:
        (tmp_path / name).write_text("nothing")
    with pytest.raises(InputError, match=f"{tmp_path.name}.*{named}"):
        frames(tmp_path)


@pytest.mark.parametrize("side", [8200, 10_000, 60_000])
def test_an_image_past_the_limit_is_refused_from_its_header(tmp_path, recwarn, side):
    content = bytearray(save(tmp_path / "huge.png").read_bytes())
    struct.pack_into(">2I", content, 16, side, side)
    struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    with pytest.raises(InputError, match=rf"huge\.png .*{MAX_FRAME_PIXELS:,}"):
        frames(tmp_path / "huge.png")
    assert not recwarn


@given(st.sampled_from(["png", "jpg", "bmp", "tif", "webp"]), st.data())
def test_an_image_with_any_bytes_changed_gives_a_picture_or_one_line(tmp_path_factory, suffix, data):
    path = save(tmp_path_factory.getbasetemp() / f"changed.{suffix}")
    content = bytearray(path.read_bytes())
    for position in data.draw(st.lists(st.integers(0, len(content) - 1), min_size=1, max_size=4)):
        content[position] = data.draw(st.integers(0, 255))
    path.write_bytes(content)
    try:
        image = read(path)
    except InputError as error:
        assert path.name in str(error)
        assert "\n" not in str(error)
    else:
        assert (image.dtype, image.shape[2:]) == (np.uint8, (3,))
