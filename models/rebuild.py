"""Rebuild the default model and its card: python -m models.rebuild DATA WORK

Each finished step stays in the folder WORK, so the same command goes on from where it stopped.
"""

import argparse
import multiprocessing
import os
import re
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from models.figures import WEAK_ICC, Figures
from models.freeze import freeze
from models.gather import SEEN, gather, shards
from models.rows import FOLDS, TRAINING_FILES, FeatureTable, load_rows, read_labels
from models.work import held_out, model_file, shard_files
from rtau import Model, __version__
from rtau.assets import DEFAULT_MODEL
from rtau.cli.card import card_text
from rtau.files.atomic import atomic
from rtau.model.backbone import Backbone
from rtau.training.overlap import training_marks

PAGE = Path(__file__).with_name("README.md")
NOTES = [
    "The labels are model-labelled: a vision-language model rated the frames. They are not FACS codes from certified "
    "coders, and agreement with such coders has not been measured.",
    "AUs are movements of facial muscles. This model does not read emotion, intent, honesty or identity.",
    "Everyday photographs: FairFace (Kärkkäinen and Joo, 2021), CC BY 4.0, from github.com/joojs/fairface.",
    "Expressive video: the Padova Emotional Dataset of Facial Expressions (PEDFE; Miolla, Cardaioli and Scarpazza), "
    "from the authors' OSF page. It is marked CC0 there; their article also mentions a licence agreement.",
    "Talkers: the GRID corpus (Cooke, Barker, Cunningham and Shao, 2006), from Zenodo, and HDTF (Zhang, Li, Ding and "
    "Fan, 2021), from github.com/MRzzm/HDTF; both CC BY 4.0.",
    "Sitters: the Face Research Lab London Set (DeBruine and Jones, 2017), CC BY 4.0, from "
    "doi:10.6084/m9.figshare.5047666.v5.",
    "Turned heads, only scored on: Pointing'04 (Gourier, Hall and Crowley, 2004), from the authors' page at Inria.",
]


def train_without(data: Path, work: Path, fold: int | None) -> None:
    """Write the model that leaves out `fold`, or for None the one on all folds, unless it is there."""
    path = model_file(work, fold)
    if path.exists():
        return
    rows = load_rows(data, shard_files(work))
    trained = "fold >= 0" if fold is None else f"fold >= 0 and fold != {fold}"
    network_file = path.with_suffix(".network.npz")
    if not network_file.exists():
        from models.network import train_backbone

        backbone, weights, bias = train_backbone(rows, rows.where(f"labelled and {trained}"))
        with atomic(network_file) as temporary:
            np.savez(temporary, head_weights=weights, head_bias=bias, **backbone.arrays())
    arrays = dict(np.load(network_file))
    weights = arrays.pop("head_weights")
    bias = arrays.pop("head_bias")
    freeze(Backbone(**arrays), weights, bias, rows, trained).save(path)
    print(f"Wrote {path}", flush=True)


def gather_and_train(data: Path, work: Path) -> None:
    """Fill WORK with the features and the models, on two processes."""
    labels = read_labels(data, TRAINING_FILES)
    labelled = set(zip(labels.video, labels.frame, strict=True))
    videos_by_shard = shards(data)
    paths = [work / "features" / f"{name}.npz" for name in videos_by_shard]
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # for the workers, which have a core each
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(partial(gather, data, labelled), videos_by_shard.values(), paths))
        list(pool.map(partial(train_without, data, work), [None, *range(FOLDS)]))


def training_record(data: Path, rows: FeatureTable) -> dict:
    """The card's entry on what the model was trained on."""
    frames = rows.table.query(f"fold >= 0 and kind == {SEEN}")
    return {
        "rtau_version": __version__,
        "method": "kjre",
        "labelled_frames": int(frames.labelled.sum()),
        "video_frames": int((~frames.labelled).sum()),
        "subjects": frames.subject.nunique(),
        **training_marks(frames.subject, [data / video for video in frames.video.unique()]),
    }


def model_with_card(data: Path, work: Path) -> Model:
    """The model that was trained on all folds, with the figures of those that each left one out."""
    rows = load_rows(data, shard_files(work))
    model = Model.load(model_file(work, None))
    figures = Figures(data, rows, model, held_out(work))
    weak_aus = ", ".join(figures.weak()) or "none"
    notes = [f"Weak AUs, with an ICC below {WEAK_ICC} on the photographs: {weak_aus}.", *NOTES]
    return replace(model, card={"training": training_record(data, rows), "tables": figures.tables(), "notes": notes})


def write_card_to_page(card: str) -> None:
    """Replace the block of plain text in the README."""
    page = re.sub(r"(?s)(?<=```text\n).*?(?=\n```)", lambda _: card, PAGE.read_text(encoding="utf-8"))
    with atomic(PAGE) as temporary:
        temporary.write_text(page, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets and label files")
    parser.add_argument("work", type=Path, help="a folder for the steps, which take 2.5 GB")
    arguments = parser.parse_args()
    gather_and_train(arguments.data, arguments.work)
    model = model_with_card(arguments.data, arguments.work)
    model.save(DEFAULT_MODEL, overwrite=True)
    card = card_text(model)
    write_card_to_page(card)
    print(card)


if __name__ == "__main__":
    main()
