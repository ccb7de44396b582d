"""`rtau.read`, and how its result is drawn and shown."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest

import rtau

STORED = Path(__file__).parents[1] / "data"


@pytest.fixture
def photo(pictures, tmp_path):
    cv2.imwrite(tmp_path / "smile.png", pictures["smile"])
    return tmp_path / "smile.png"


def test_a_path_an_array_and_a_pil_image_read_as_process_does(photo, pictures):
    row = rtau.process(photo).iloc[0]
    on_its_side = PIL.Image.open(photo).rotate(90, expand=True)
    on_its_side.getexif()[PIL.Image.ExifTags.Base.Orientation] = 6
    rgb = pictures["smile"][..., ::-1]
    images = [photo, str(photo), pictures["smile"], PIL.Image.open(photo), on_its_side]
    results = [*map(rtau.read, images), rtau.read(rgb, color="rgb"), rtau.read(photo, color="rgb")]
    for [face] in results:
        assert face.aus == {name: row[f"{name}_r"] for name in rtau.AU_NAMES}


def test_no_call_depends_on_the_one_before(pictures):
    alone = rtau.read(pictures["ahead"])[0]
    rtau.read(pictures["smile"], neutral=pictures["rest"], mirrored=True)
    again = rtau.read(pictures["ahead"])[0]
    assert (again.aus, again.active, again.id) == (alone.aus, alone.active, 0)


def test_every_face_is_read_unless_told_otherwise(pictures):
    pair = np.hstack([pictures["rest"], pictures["smile"]])
    assert [face.id for face in rtau.read(pair)] == [0, 1]
    assert len(rtau.read(pair, max_faces=1)) == 1
    assert [face.person for face in rtau.read(pair, people={"Ann": "left", "Ben": "right"})] == ["Ann", "Ben"]
    assert not rtau.read(np.zeros_like(pair))


def test_a_models_file_is_loaded_once_until_it_changes(photo, tmp_path, monkeypatch):
    loaded = []
    load = rtau.Model.load
    rtau.read(photo)
    monkeypatch.setattr(rtau.Model, "load", lambda path: loaded.append(path) or load(path))
    names = []
    for stored in ("default_v1.npz", "taught_v1.npz"):
        shutil.copy(STORED / stored, tmp_path / "model.npz")
        names += [tuple(rtau.read(photo, model=tmp_path / "model.npz")[0].aus) for _ in range(2)]
    assert len(loaded) == 2
    assert names[0] == names[1] != names[2] == names[3]


def test_what_is_no_picture_is_refused(photo, clip):
    for image, error in [
        (None, TypeError),
        (np.zeros((9, 9)), TypeError),
        (clip, rtau.InputError),
        ("no.jpg", rtau.InputError),
    ]:
        with pytest.raises(error):
            rtau.read(image)
    with pytest.raises(rtau.SettingError):
        rtau.read(photo, neutral="auto")


def test_draw_marks_only_the_face_on_a_copy_of_the_same_kind(photo, pictures):
    image = pictures["smile"]  # it is read-only
    faces = rtau.read(image)
    drawn = rtau.draw(image, faces)
    _, columns = np.nonzero((drawn != image).any(axis=2))
    box = faces[0].box
    assert box.x - 30 < columns.min() < columns.max() < box.x + box.width + 30
    assert np.array_equal(rtau.draw(image[..., ::-1], faces[0], color="rgb"), drawn[..., ::-1])
    assert np.array_equal(rtau.draw(photo, faces), drawn[..., ::-1])
    assert isinstance(rtau.draw(PIL.Image.open(photo), list(faces)), PIL.Image.Image)
    assert np.array_equal(rtau.draw(image, []), image)
    assert rtau.draw(image[..., 0], faces).shape == image.shape


def test_a_result_shows_itself_as_a_table_in_which_names_stay_text(pictures):
    faces = rtau.read(pictures["smile"], people={"<b>Ann": (0, 0, 640, 360)})
    for page in (faces._repr_html_(), faces[0]._repr_html_()):
        assert "<th>&lt;b&gt;Ann</th>" in page
        assert f"<td>lip corner puller</td><td>{faces[0].aus['AU12']:.1f}</td>" in page


def test_a_study_shows_its_trials():
    study = rtau.Study.load(STORED / "study_v2")
    assert study._repr_html_().count("<tr>") == len(study.listing) + 1
