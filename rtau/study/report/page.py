"""A study as one HTML page. It runs no script and loads nothing, so that it opens offline and can be mailed."""

import re
import shlex
from collections.abc import Iterable, Sequence

import jinja2
import pandas as pd

from rtau.errors import SettingError
from rtau.learn import intervals
from rtau.results import Progress, silent
from rtau.study.course import RunningTotals
from rtau.study.measures import MIN_RATE_S
from rtau.study.notes import MIN_CLEAR
from rtau.study.pairs import NO_PAIR
from rtau.study.report import methods
from rtau.study.report.cards import TrialCard, TrialDrawings, trial_cards
from rtau.study.report.charts import condition_styles
from rtau.study.report.comparisons import Comparisons
from rtau.study.report.conversation import SpeechSection, SynchronySection
from rtau.study.report.selection import TrialSelection, count_reasons
from rtau.study.report.timeline import SHADE_LEVELS
from rtau.study.study import Study
from rtau.study.synchrony import SynchronyRequest
from rtau.study.terminal import percent
from rtau.text import plural, printable
from rtau.version import __version__

MAX_LANE_CHARACTERS = 8  # that fit beside a timeline


def render(
    study: Study,
    *,
    faces_shown: bool = False,
    all_trials: bool = False,
    synchrony: Sequence[SynchronyRequest] = (),
    progress: Progress = silent,
) -> str:
    """The page. `faces_shown` adds a picture from each trial's video, and `all_trials` compares unusable trials too.

    Without any `synchrony`, a study that has pairs gets that of the smile.
    """
    # All that is needed of a table is taken at once, so that none is read twice or kept.
    drawings = {}
    totals = {}
    for position, table in study.tables(progress):
        drawings[position] = TrialDrawings.of(table, len(study.listing), faces_shown)
        if table.has_clock:
            totals[position] = RunningTotals.of(table)

    selection = TrialSelection.of(study, all_trials)
    cards = trial_cards(study, selection, drawings)
    least_clear_first = sorted(cards, key=lambda card: card.clear_share)
    page = _template().render(
        study_name=study.folder.resolve().name,
        baseline=study.baseline,
        has_markers="marker" in study.trials,
        has_pictures=any(card.drawings.pictures for card in cards),
        subject_count=len({card.subject for card in cards} - {""}),
        condition_count=len({card.condition for card in cards} - {""}),
        selection=selection,
        cards=cards,
        left_out_cards=[card for card in least_clear_first if card.is_left_out],
        noted_cards=[card for card in least_clear_first if card.notes and not card.is_left_out],
        cards_by_subject=_by_subject(cards),
        frames_command=_frames_command(study),
        lane_sets=_lane_sets(cards),
        lane_aliases=_lane_aliases(study.outputs),
        comparisons=Comparisons.of(study, selection, totals),
        speech=SpeechSection.of(selection.rows, study.outputs, condition_styles(selection.rows, study.baseline)),
        synchrony=_synchrony_sections(study, synchrony),
        methods=methods.paragraph(selection, study.baseline),
        settings=methods.recorded_settings(selection),
    )
    return re.sub(r"\n\s+", "\n", page)  # the templates' indentation, of which a large study has much


def _synchrony_sections(study: Study, requests: Sequence[SynchronyRequest]) -> list[SynchronySection]:
    all_read_smiles = all("AU12" in trial.outputs for trial in study.measured() if trial.faces)
    usual = [SynchronyRequest("AU12")] if all_read_smiles else []
    sections = [SynchronySection.of(study, request) for request in requests or usual]
    if requests and not sections[0].results:
        raise SettingError(NO_PAIR)
    return [section for section in sections if section.results]


def _frames_command(study: Study) -> str:
    """The command that draws the frames behind the first table, from within the study's folder. Empty without one."""
    for trial in study.listing:
        if trial.table:
            table = trial.table.relative_to(study.folder).as_posix()
            output = "AU12" if "AU12" in study.outputs else study.outputs[0]
            return shlex.join(["rtau", "plot", table, "--top", output, "-o", "frames.png"])
    return ""


def _by_subject(cards: Iterable[TrialCard]) -> dict[str, list[TrialCard]]:
    by_subject: dict[str, list[TrialCard]] = {}
    for card in cards:
        by_subject.setdefault(card.subject, []).append(card)
    return by_subject


def _lane_sets(cards: Iterable[TrialCard]) -> list[tuple[str, ...]]:
    """The different lists of outputs that timelines have. The page draws the lanes of each only once."""
    lane_sets = {}
    for card in cards:
        for timeline in card.drawings.timelines:
            lane_sets[timeline.outputs] = True
    return list(lane_sets)


def _lane_aliases(outputs: Iterable[str]) -> dict[str, str]:
    """A number for each output whose name is too long for its lane. Cut short, two names could look alike."""
    long_names = [name for name in outputs if len(name) > MAX_LANE_CHARACTERS]
    return {name: f"[{number}]" for number, name in enumerate(long_names, 1)}


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rtau.study.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_without_control_codes,
    )
    environment.filters |= {"plural": plural, "percent": percent, "tick": _tick_text, "reasons": count_reasons}
    environment.tests["known"] = pd.notna
    environment.globals |= {
        "interval_text": intervals.interval_text,
        "INTERVAL_LEVEL": f"{intervals.LEVEL:.0%}",
        "MIN_SUBJECTS": intervals.MIN_SUBJECTS,
        "MIN_CLEAR": MIN_CLEAR,
        "MIN_RATE_S": MIN_RATE_S,
        "SHADE_LEVELS": SHADE_LEVELS,
        "VERSION": __version__,
    }
    return environment.get_template("page.html")


def _without_control_codes(value: object) -> object:
    """Applied to all that a template prints. A macro's own markup is a subclass of `str`, and passes as it is."""
    if type(value) is str and not value.isprintable():
        return printable(value)
    return value


def _tick_text(number: float) -> str:
    return f"{number:z.6g}".replace("-", "−")
