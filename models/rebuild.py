"""Rebuild the default model and its card: python models/rebuild.py DATA"""

import argparse
import re
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from rtau import Model
from rtau.cli import main as rtau
from rtau.cli.card import card_text
from rtau.cli.console import progress_bar
from rtau.datasets.labels import Labels, read_labels
from rtau.files import atomic
from rtau.training.evaluate import evaluate_plan, subject_folds
from rtau.training.scores import scores
from rtau.training.train import TrainingPlan

HERE = Path(__file__).parent
FOLDS, DESIGN_FOLDS = 5, 3
WEAK_ICC = 0.7
NOTES = [
    "The labels are model-labelled: a vision-language model rated the frames. They are not FACS codes from certified "
    "coders, and agreement with such coders has not been measured.",
    "AUs are movements of facial muscles. This model does not read emotion, intent, honesty or identity.",
    "The training faces are adults, mostly young and light-skinned, and all of the video is cut out on black. Only "
    "still photographs, at rest or smiling, show a range of skin tones.",
    "Video: the Padova Emotional Dataset of Facial Expressions (PEDFE; Miolla, Cardaioli and Scarpazza), from the "
    "authors' OSF page. It is marked CC0 there; their article also mentions a licence agreement.",
    "Photographs: the Face Research Lab London Set (DeBruine and Jones, 2017), CC BY 4.0, from "
    "doi:10.6084/m9.figshare.5047666.v5.",
]


def accuracy(labels: Labels, predicted: np.ndarray) -> dict:
    unseen = np.isin(labels.subjects, list(frozenset().union(*subject_folds(labels, FOLDS)[DESIGN_FOLDS:])))
    rest = scores(labels.take(unseen), predicted[unseen])
    method = (
        f"Accuracy on unseen people against model-labelled frames: {FOLDS} folds by subject, frames pooled. The design "
        f"was chosen on {DESIGN_FOLDS} of the folds; the other {rest['subjects']} people alone give a mean ICC of "
        f"{rest['mean']['icc']:.3f} and an MAE of {rest['mean']['mae']:.3f}."
    )
    return {"method": method, **scores(labels, predicted)}


def by_group(labels: Labels, predicted: np.ndarray, people: pd.DataFrame) -> dict:
    subjects, errors = np.array(labels.subjects), np.nanmean(np.abs(predicted - labels.values), axis=1)
    members = {"all": people.face_id}
    for column in ("face_eth", "face_gender"):
        members |= {name.replace("_", " "): ids for name, ids in people.groupby(column).face_id}
    maes = {name: errors[np.isin(subjects, "L" + ids)].mean() for name, ids in members.items()}
    resting = predicted[[video.stem.endswith("_neutral") for video in labels.videos]].max(axis=1)
    method = (
        "By group, on the London photographs (model-labelled, out of fold). The groups are small, so these are rough. "
        f"Of {len(resting)} resting faces, {np.sum(resting > 1)} show an AU above 1."
    )
    groups = {
        name: {"sitters": len(members[name]), "mae": mae, "ratio": mae / maes["all"]} for name, mae in maes.items()
    }
    return {"method": method, "groups": groups}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds pedfe/ and london/")
    data, label_file = parser.parse_args().data, HERE / "labels.csv"
    people = pd.read_csv(data / "london" / "people.csv", dtype={"face_id": str})
    with tempfile.TemporaryDirectory() as scratch:
        rtau(["train", str(label_file), "--root", str(data), "-o", f"{scratch}/model.npz"], standalone_mode=False)
        model = Model.load(f"{scratch}/model.npz")
    with progress_bar() as progress:
        labels, predicted = evaluate_plan(TrainingPlan(), read_labels(label_file, data), FOLDS, progress=progress)
    figures = accuracy(labels, predicted)
    weak = ", ".join(name for name, each in figures["aus"].items() if each["icc"] < WEAK_ICC)
    notes = [f"Weak AUs, with an ICC below {WEAK_ICC}: {weak or 'none'}.", *NOTES]
    card = {**model.card, "accuracy": figures, "by_group": by_group(labels, predicted, people), "notes": notes}
    model = replace(model, card=card)
    model.save(HERE.parent / "rtau" / "assets" / "default.npz")
    page, text = (HERE / "README.md").read_text(encoding="utf-8"), card_text(model)
    with atomic(HERE / "README.md") as draft:
        draft.write_text(re.sub(r"(?s)(?<=```text\n).*?(?=\n```)", lambda _: text, page), encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
