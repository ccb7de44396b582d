"""Draw docs/images/live.jpg and docs/images/plot.png from the bundled clip, with the default model."""

from pathlib import Path

import cv2
import numpy as np

from rtau.assets import SAMPLE_CLIP, SAMPLE_CREDIT
from rtau.estimator.settings import Settings
from rtau.pipeline.session import Session
from rtau.tables.memory import MemoryOutput, one_table
from rtau.view.plot import save_plot
from rtau.view.scene import Scene, list_keys
from rtau.view.window_display import KEYS

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SMILE_FRAME = 346  # the one that the live window shows
JPEG_QUALITY = 85


def save_live_window(scene: Scene, image: np.ndarray, path: Path) -> None:
    canvas = scene.draw(image, SAMPLE_CREDIT)
    list_keys(canvas, KEYS)
    cv2.imwrite(str(path), canvas, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    table = MemoryOutput()
    scene = None
    with Session(SAMPLE_CLIP, Settings.of(), [table]) as session:
        for result in session:
            assert session.frame  # the one that gave the result
            image = session.frame.image
            if scene is None:
                scene = Scene(session.run.names, image.shape)
            scene.add(result)
            if result.frame == SMILE_FRAME:
                save_live_window(scene, image, IMAGES / "live.jpg")
    save_plot(one_table([table]), SAMPLE_CLIP, IMAGES / "plot.png", overwrite=True)


if __name__ == "__main__":
    main()
