"""Our networks against MediaPipe's own graph, which is the oracle."""

import math
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from rtau.assets import NETWORKS
from rtau.face.detector import Detector
from rtau.face.mesh import Mesh
from rtau.face.picture import as_picture
from rtau.face.region import Region

GRAPH = """
input_stream: "image" input_stream: "roi" output_stream: "face" input_side_packet: "refine"
node { calculator: "FaceLandmarkCpu" input_stream: "ROI:roi"
       input_stream: "IMAGE:image" input_side_packet: "WITH_ATTENTION:refine" output_stream: "LANDMARKS:face" }
"""


@pytest.fixture(scope="module")
def solutions():
    if sys.version_info >= (3, 13):
        pytest.skip("MediaPipe has no Face Mesh for this Python")
    return pytest.importorskip("mediapipe").solutions


@pytest.mark.slow
@pytest.mark.parametrize("name", ["frown", "rest", "smile"])
def test_the_landmarks_are_those_of_face_mesh(solutions, pictures, name):
    """Face Mesh's own landmark graph is given the whole of a crop, so that both read the very same pixels."""
    from mediapipe.framework.formats.rect_pb2 import NormalizedRect
    from mediapipe.python.solution_base import SolutionBase

    picture = as_picture(pictures[name])
    (found,) = Detector(near=True).detect(picture, Region(450, 180, 600))
    crop = found.region.cut(picture.pixels, 192, picture.to_rgb)
    whole_crop = NormalizedRect(x_center=0.5, y_center=0.5, width=1, height=1)
    with SolutionBase(graph_config=GRAPH, side_inputs={"refine": True}) as oracle:
        face = oracle.process({"image": crop, "roi": whole_crop}).face
    expected = 192 * np.array([(point.x, point.y, point.z) for point in face.landmark])
    landmarks = Mesh().fit(as_picture(crop, "rgb"), Region(96, 96, 192)).landmarks
    np.testing.assert_allclose(landmarks, expected, atol=0.001)


@pytest.mark.slow
@pytest.mark.parametrize(("near", "size"), [(True, 128), (False, 192)])
def test_the_detectors_find_what_mediapipes_do(solutions, pictures, near, size):
    image = cv2.resize(pictures["smile"][:, 270:630], (size, size), interpolation=cv2.INTER_AREA)
    with solutions.face_detection.FaceDetection(0.5 if near else 0.6, model_selection=int(not near)) as oracle:
        (face,) = oracle.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)).detections
    box = face.location_data.relative_bounding_box
    right, left, *_ = face.location_data.relative_keypoints
    x, y = box.xmin + box.width / 2, box.ymin + box.height / 2
    side = 1.5 * max(box.width, box.height)
    (found,) = Detector(near).detect(as_picture(image), Region(size / 2, size / 2, size))
    expected = size * x, size * y, size * side, math.atan2(left.y - right.y, left.x - right.x)
    assert found.region == pytest.approx(expected, abs=0.01)
    assert found.score == pytest.approx(face.score[0], abs=1e-3)


def test_a_crop_without_a_face_has_no_landmarks(pictures):
    assert Mesh().fit(as_picture(pictures["smile"]), Region(60, 60, 100)) is None


@pytest.mark.slow
def test_the_shipped_networks_are_what_the_script_makes_of_googles_files(solutions, tmp_path):
    script = Path(__file__).parents[2] / "scripts" / "networks.py"
    subprocess.run([sys.executable, script, tmp_path], check=True, capture_output=True)
    made = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert len(made) >= 5
    assert all(content == (NETWORKS / name).read_bytes() for name, content in made.items())
