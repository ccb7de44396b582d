"""Whether triggers catch brow raises and survive talk. Run: python -m benchmarks.triggers DATA WORK

WORK and the folds are as for `benchmarks.teach`. A PEDFE clip is played after half a second of that person at rest,
since many begin in the middle of their expression. A fire in talk is a real brow raise if the labels show one in it.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import rtau
from benchmarks.teach import DESIGN_FOLDS, frames_of, lesson_of, shots, start
from models.rows import Rows, load_rows
from models.work import shard_files
from rtau.estimator.preparation import prepare
from rtau.estimator.settings import Settings
from rtau.estimator.stages import Stages
from rtau.face.features import ImageConditions
from rtau.results import AUS, Result
from rtau.teaching.teach import add_gesture
from rtau.tracking.observer import Observation, ObservedFrame

BUILT_IN = "brows: AU02 > 1.5 for 100ms"
CLEAR, SLIGHT = 3, 2  # the labels of AU02 that make a clip a brow raise
LEAD_IN = np.arange(-15, 0) / 30
HOLD_S = 0.3  # how long before a fire its raise may have begun


class Player:
    """Plays stored frames to a trigger, as `rtau live` would."""

    def __init__(self, model: rtau.Model, trigger: str) -> None:
        self._stages, self._feature_set = (
            Stages(prepare(Settings.of(model, triggers=trigger))),
            model.feature_set,
        )
        self._name = trigger.partition(":")[0]

    def fires(self, rows: Rows, frames: pd.DataFrame) -> list[tuple[float, float]]:
        """The onset and the offset of each."""
        times, conditions, found = frames.time.tolist(), frames[list(ImageConditions._fields)].to_numpy().tolist(), []
        for at, features in enumerate(rows.features[frames.index].astype(np.float32)):
            face = Observation(0, at == 0, {self._feature_set: features}, ImageConditions(*conditions[at]))
            [result] = self._stages.feed(ObservedFrame(Result(at, times[at], ()), times[at], at == 0, [face]))
            found += [each.time for each in result.faces[0].events if each.name == self._name and each.kind != "apex"]
        return list(zip(found[::2], [*found[1::2], times[-1]], strict=False))


class Tally:
    def __init__(self) -> None:
        self.raises: list[tuple[bool, bool, int]] = []  # whether it is clear and posed, and its fires
        self.talk: list[tuple[str, float, bool]] = []  # the video, the time, and whether it is real
        self.seconds = 0.0

    def play_raises(self, player: Player, rows: Rows, person: pd.DataFrame, videos: pd.Series) -> None:
        rest = person.loc[[calmest(person).index[0]] * len(LEAD_IN)].assign(time=LEAD_IN)
        for video, label in videos.items():
            fires = player.fires(rows, pd.concat([rest, person[person.video == video]]))
            self.raises.append((label >= CLEAR, video.split("_")[1].endswith("s"), len(fires)))

    def play_talk(self, player: Player, rows: Rows, frames: pd.DataFrame) -> None:
        for video, clip in frames.groupby("video"):
            self.seconds += clip.time.max()
            for onset, offset in player.fires(rows, clip):
                self.talk.append((video, onset, clip[clip.time.between(onset - HOLD_S, offset)].AU02.max() >= SLIGHT))

    def report(self, title: str) -> None:
        clear, posed, fires = map(np.array, zip(*self.raises, strict=True))
        print(title)
        for name, chosen in (("clear, posed", clear & posed), ("clear, genuine", clear & ~posed), ("slight", ~clear)):
            print(f"  {name}: {np.sum(fires[chosen] > 0)} of {chosen.sum()} caught")
        false, minutes = sum(not real for _, _, real in self.talk), self.seconds / 60
        print(f"  {np.sum(fires > 1)} fired twice. In {minutes:.1f} minutes of talk, {false} false fires", end="")
        print(f" ({false / minutes:.2f} a minute) and {len(self.talk) - false} at real raises:")
        for (video, second, real), count in sorted(Counter((a, round(b), c) for a, b, c in self.talk).items()):
            print(f"    {video} at {second} s: {count}, {'real' if real else 'false'}")


def calmest(person: pd.DataFrame) -> pd.DataFrame:
    """Their labelled frames, the least expressive first."""
    labelled = person[person.labelled]
    return labelled.loc[(labelled[list(AUS)].sum(axis=1) + 10 * labelled.AU02).sort_values(kind="stable").index]


def performers(pedfe: Rows, fold: int) -> Iterator[tuple[pd.DataFrame, pd.Series]]:
    """Each person's frames, and the label of each clip in which they raise their brows, highest first."""
    for _, person in frames_of(pedfe, f"fold == {fold}").groupby("subject"):
        labels = person.groupby("video").AU02.max().sort_values(ascending=False, kind="stable")
        yield person, labels[labels >= SLIGHT]


def built_in(pedfe: Rows, talk: Rows, models: dict[int, rtau.Model], trigger: str = BUILT_IN) -> None:
    tally = Tally()
    for fold, model in models.items():
        player = Player(model, trigger)
        tally.play_talk(player, talk, frames_of(talk, f"fold == {fold}"))
        for person, raises in performers(pedfe, fold):
            tally.play_raises(player, pedfe, person, raises)
    tally.report(f'"{trigger}", folds {list(models)}')


def taught(pedfe: Rows, talk: Rows, models: dict[int, rtau.Model]) -> None:
    """Each raise is played to a gesture taught from that person's two strongest others, against the other talkers.

    Talk that the labels show to hold a brow raise is no counter-example.
    """
    tally, outcomes = Tally(), Counter()
    for fold, model in models.items():
        own = frames_of(talk, f"fold in {list(models)}")
        clips = frames_of(talk, f"fold not in {list(models)}").groupby("video")
        others = [shots(talk, clip) for _, clip in clips if clip.AU02.max() < SLIGHT]
        for person, raises in performers(pedfe, fold):
            sources = {video: tuple(raises.drop(video).index[:2]) for video in raises.index if len(raises) > 2}
            for pair in dict.fromkeys(sources.values()):
                peak = person.loc[[person[person.video == video].AU02.idxmax() for video in pair]]
                lesson = lesson_of(pedfe, person, calmest(person)[:2], peak).with_others(others)
                try:
                    learnt = add_gesture(model, "raise", lesson)
                except rtau.InputError:
                    outcomes["refused"] += 1
                    continue
                player = Player(learnt, text := learnt.card["taught"][-1]["trigger"]["text"])
                tally.play_raises(player, pedfe, person, raises[[each for each in sources if sources[each] == pair]])
                tally.play_talk(player, talk, own)
                outcomes[text] += 1
    tally.report(f"{outcomes.total()} lessons of folds {list(models)}: {dict(outcomes)}")


def ordinary_talk(data: Path) -> None:
    """With the default model, since the head's pose does not come from it."""
    counts, seconds = Counter(), 0.0
    for video in sorted((data / "talk").iterdir()):
        results = list(rtau.stream(video))
        counts.update(event.name for result in results for event in result.events if event.kind == "onset")
        seconds += results[-1].time
    print(f"In {seconds:.0f} s of talk: {counts['nod']} nods and {counts['shake']} shakes")


def main() -> None:
    data, work, models = start(__doc__)
    pedfe, talk = (load_rows(data, shard_files(work, source)) for source in ("pedfe", "talk"))
    reported = {fold: model for fold, model in models.items() if fold not in DESIGN_FOLDS}
    built_in(pedfe, talk, reported)
    built_in(pedfe, talk, models)
    taught(pedfe, talk, reported)
    ordinary_talk(data)


if __name__ == "__main__":
    main()
