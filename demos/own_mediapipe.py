"""Add AUs to a program that already runs MediaPipe's Face Mesh. Needs: pip install "rtau[mediapipe]"

python demos/own_mediapipe.py [CAMERA or VIDEO]
"""

import sys
from contextlib import suppress
from importlib.resources import files

import cv2
import mediapipe as mp

import rtau

try:
    source = rtau.frames(sys.argv[1] if len(sys.argv) > 1 else 0)
except rtau.InputError as error:
    print(f"{error}\nUsing the bundled clip instead.", file=sys.stderr)
    source = rtau.frames(str(files("rtau") / "assets" / "sample.mp4"))

mesh = mp.solutions.face_mesh.FaceMesh(refine_landmarks=True)  # rtau needs the irises
with suppress(KeyboardInterrupt), source, mesh, rtau.Estimator(color="rgb") as estimator:
    for frame in source:
        rgb = cv2.cvtColor(frame.image, cv2.COLOR_BGR2RGB)
        found = mesh.process(rgb)  # your own program's tracking, which rtau then does not repeat
        for face in estimator.update(rgb, frame.time, landmarks=found).faces:
            print(f"{frame.time:6.2f} s  smile {face.aus['AU12']:.1f}")
