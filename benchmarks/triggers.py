"""Whether triggers catch brow raises and survive talk. Run: python -m benchmarks.triggers DATA WORK

WORK and the folds are as for `benchmarks.teach`. A PEDFE clip is played after half a second of that person at rest,
since many begin in the middle of their expression. A fire in talk is a real brow raise if the labels show one in it.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import rtau
from benchmarks.teach import DESIGN_FOLDS, frames_of, lesson_of, samples_of, start
from models.gather import SEEN
from models.rows import FeatureTable
from models.work import Work
from rtau.estimator.frame_queue import FrameQueue
from rtau.estimator.preparation import prepare
from rtau.estimator.settings import Settings
from rtau.face.feature_sets import CURRENT_FEATURES
from rtau.face.features import ImageConditions
from rtau.results import AUS, Result
from rtau.teaching.teach import add_gesture
from rtau.tracking.observer import Observation, ObservedFrame

TALK = f"kind == {SEEN} and set == 'talk'"
BUILT_IN = "brows: AU02 > 1.5 for 100ms"
README_TRIGGER = "brows: AU02 > 2 for 300ms"
# The labels of AU02 that make a clip a brow raise.
CLEAR = 3
SLIGHT = 2
LEAD_IN_TIMES_S = np.arange(-15, 0) / 30  # of the resting frames before a clip
HOLD_S = 0.3  # how long before a fire its raise may have begun


class Fire(NamedTuple):
    """One event of a trigger, in seconds."""

    onset: float
    offset: float


class PlayedRaise(NamedTuple):
    """A clip of a brow raise, and how often it fired the trigger."""

    is_clear: bool
    is_posed: bool
    fires: int


class FireInTalk(NamedTuple):
    video: str
    second: int
    is_real: bool  # the labels show a brow raise in it


class Player:
    """Plays stored frames to a trigger, as `rtau live` would."""

    def __init__(self, model: rtau.Model, trigger: str) -> None:
        self._queue = FrameQueue(prepare(Settings.of(model, triggers=trigger)))
        self._name = trigger.partition(":")[0]

    def fires(self, rows: FeatureTable, frames: pd.DataFrame) -> list[Fire]:
        """A fire that is still held at the last frame ends there."""
        times = frames.time.tolist()
        offsets = {}  # by onset
        for result in self._play(rows, frames):
            for episode in result.episodes:
                is_of_this_clip = episode.offset is None or episode.onset.time in offsets
                if episode.name == self._name and is_of_this_clip:
                    offsets[episode.onset.time] = times[-1] if episode.offset is None else episode.offset.time
        return [Fire(onset, offset) for onset, offset in offsets.items()]

    def _play(self, rows: FeatureTable, frames: pd.DataFrame) -> Iterator[Result]:
        features = rows.features[frames.index].astype(np.float32)
        conditions = frames[list(ImageConditions._fields)].to_numpy().tolist()
        for index, time in enumerate(frames.time.tolist()):
            is_first = index == 0
            named_features = {CURRENT_FEATURES.name: features[index]}
            face = Observation(0, is_first, named_features, ImageConditions(*conditions[index]), time=time)
            yield from self._queue.feed(ObservedFrame(Result(index, time, ()), time, is_first, [face]))


class Tally:
    """What triggers did on brow raises and on talk."""

    def __init__(self) -> None:
        self._raises: list[PlayedRaise] = []
        self._fires_in_talk: list[FireInTalk] = []
        self._talk_s = 0.0

    def play_raises(self, player: Player, rows: FeatureTable, person: pd.DataFrame, labels: pd.Series) -> None:
        """`labels` holds the highest AU02 of each of the person's clips to play."""
        resting_frame = calmest(person).index[0]
        lead_in = person.loc[[resting_frame] * len(LEAD_IN_TIMES_S)].assign(time=LEAD_IN_TIMES_S)
        for video, label in labels.items():
            fires = player.fires(rows, pd.concat([lead_in, person[person.video == video]]))
            is_posed = video.split("_")[1].endswith("s")  # PEDFE's letter for "simulated"
            self._raises.append(PlayedRaise(label >= CLEAR, is_posed, len(fires)))

    def play_talk(self, player: Player, rows: FeatureTable, frames: pd.DataFrame) -> None:
        for video, clip in frames.groupby("video"):
            self._talk_s += clip.time.max()
            for fire in player.fires(rows, clip):
                around = clip[clip.time.between(fire.onset - HOLD_S, fire.offset)]
                self._fires_in_talk.append(FireInTalk(video, round(fire.onset), around.AU02.max() >= SLIGHT))

    def report(self, title: str) -> None:
        print(title)
        raises = pd.DataFrame(self._raises)
        kinds = {
            "clear, posed": raises.is_clear & raises.is_posed,
            "clear, genuine": raises.is_clear & ~raises.is_posed,
            "slight": ~raises.is_clear,
        }
        for kind, is_of_kind in kinds.items():
            caught = (raises.fires[is_of_kind] > 0).sum()
            print(f"  {kind}: {caught} of {is_of_kind.sum()} caught")

        real = sum(fire.is_real for fire in self._fires_in_talk)
        false = len(self._fires_in_talk) - real
        minutes = self._talk_s / 60
        print(
            f"  {(raises.fires > 1).sum()} fired twice. In {minutes:.1f} minutes of talk, {false} false fires"
            f" ({false / minutes:.2f} a minute) and {real} at real raises:"
        )
        for fire, count in sorted(Counter(self._fires_in_talk).items()):
            print(f"    {fire.video} at {fire.second} s: {count}, {'real' if fire.is_real else 'false'}")


def calmest(person: pd.DataFrame) -> pd.DataFrame:
    """Their labelled frames, the least expressive first."""
    labelled = person[person.labelled]
    expressiveness = labelled[list(AUS)].sum(axis=1) + 10 * labelled.AU02
    return labelled.loc[expressiveness.sort_values(kind="stable").index]


def performers(pedfe: FeatureTable, fold: int) -> Iterator[tuple[pd.DataFrame, pd.Series]]:
    """Each person's frames, and the label of each clip in which they raise their brows, highest first."""
    for _, person in frames_of(pedfe, f"fold == {fold}").groupby("subject"):
        labels = person.groupby("video").AU02.max().sort_values(ascending=False, kind="stable")
        yield person, labels[labels >= SLIGHT]


def built_in(pedfe: FeatureTable, talk: FeatureTable, models: dict[int, rtau.Model], trigger: str = BUILT_IN) -> None:
    """Each person's raises and talk are played to a trigger on the model of their fold."""
    tally = Tally()
    for fold, model in models.items():
        player = Player(model, trigger)
        tally.play_talk(player, talk, frames_of(talk, f"fold == {fold}"))
        for person, raises in performers(pedfe, fold):
            tally.play_raises(player, pedfe, person, raises)
    tally.report(f'"{trigger}", folds {list(models)}')


def teaching_pairs(raises: pd.Series) -> dict[tuple[str, ...], list[str]]:
    """For each pair of clips to teach from, the clips whose two strongest others they are."""
    pairs: dict[tuple[str, ...], list[str]] = {}
    if len(raises) > 2:
        for video in raises.index:
            pair = tuple(raises.drop(video).index[:2])
            pairs.setdefault(pair, []).append(video)
    return pairs


def taught(pedfe: FeatureTable, work: Work, models: dict[int, rtau.Model]) -> None:
    """Each raise is played to a gesture taught from that person's two strongest others, against the other talkers.

    Talk that the labels show to hold a brow raise is no counter-example.
    """
    tally = Tally()
    outcomes = Counter()
    for fold, model in models.items():
        talk = work.faces(TALK).with_features(work.patch_network(fold))
        test_talk = frames_of(talk, f"fold in {list(models)}")
        clips = frames_of(talk, f"fold not in {list(models)}").groupby("video")
        others = [samples_of(talk, clip) for _, clip in clips if clip.AU02.max() < SLIGHT]
        for person, raises in performers(pedfe, fold):
            for pair, videos in teaching_pairs(raises).items():
                peak = person.loc[[person[person.video == video].AU02.idxmax() for video in pair]]
                lesson = lesson_of(pedfe, person, calmest(person)[:2], peak).with_counter_examples(others)
                try:
                    taught_model = add_gesture(model, "raise", lesson)
                except rtau.InputError:
                    outcomes["refused"] += 1
                    continue
                text = taught_model.card["taught"][-1]["trigger"]["text"]
                player = Player(taught_model, text)
                tally.play_raises(player, pedfe, person, raises[videos])
                tally.play_talk(player, talk, test_talk)
                outcomes[text] += 1
    tally.report(f"{outcomes.total()} lessons of folds {list(models)}: {dict(outcomes)}")


def ordinary_talk(data: Path) -> None:
    """With the default model, since the head's pose does not come from it."""
    counts = Counter()
    seconds = 0.0
    for video in sorted((data / "talk").iterdir()):
        for result in rtau.stream(video):
            counts.update(event.name for event in result.events if event.kind == "onset")
        seconds += result.time
    print(f"In {seconds:.0f} s of talk: {counts['nod']} nods and {counts['shake']} shakes")


def main() -> None:
    work = start(__doc__)
    models = work.held_out_models()
    pedfe = work.held_out_rows(f"kind == {SEEN} and set == 'pedfe'")
    talk = work.held_out_rows(TALK)
    reported = {fold: model for fold, model in models.items() if fold not in DESIGN_FOLDS}
    built_in(pedfe, talk, reported)
    built_in(pedfe, talk, models)
    built_in(pedfe, talk, models, README_TRIGGER)
    built_in(pedfe, talk, models, f"{README_TRIGGER} and not speaking")
    taught(pedfe, work, reported)
    ordinary_talk(work.data)


if __name__ == "__main__":
    main()
