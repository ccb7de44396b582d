"""Draw docs/images/live.jpg and docs/images/plot.png from the bundled clip, with the default model."""

from pathlib import Path

import cv2

from rtau.assets import SAMPLE_CLIP, SAMPLE_CREDIT
from rtau.estimator.settings import Settings
from rtau.pipeline.session import Session
from rtau.tables.memory import MemoryOutput
from rtau.view.displays import KEYS
from rtau.view.plot import save_plot
from rtau.view.scene import Scene, list_keys

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SMILE = 346  # the frame to show

IMAGES.mkdir(exist_ok=True)
table, scene = MemoryOutput(), None
with Session(SAMPLE_CLIP, Settings.of(), [table]) as session:
    for result in session:
        scene = scene or Scene(session.run.names, session.frame.image.shape)
        scene.add(result)
        if result.frame == SMILE:
            canvas = scene.draw(session.frame.image, SAMPLE_CREDIT)
            list_keys(canvas, KEYS)
            cv2.imwrite(str(IMAGES / "live.jpg"), canvas, [cv2.IMWRITE_JPEG_QUALITY, 85])
save_plot(table.dataframe(), SAMPLE_CLIP, IMAGES / "plot.png", overwrite=True)
