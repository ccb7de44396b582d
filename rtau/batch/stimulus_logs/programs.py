"""The headers that logs have: those of a plain or BIDS log, and those of each experiment program."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

# The headers that each column of a plain log may have. The first that a log has is taken.
TIME_HEADERS = ("time", "onset", "timestamp", "seconds", "time_s", "time (s)")
LABEL_HEADERS = ("condition", "label", "trial_type", "stimulus", "marker", "event", "name")

JSPSYCH_TIME = "time_elapsed"  # milliseconds at the trial's end
# Headers that say that their column is in milliseconds: jsPsych's, E-Prime's, and such as "onset_ms" and "time (ms)".
MILLISECOND_HEADER = re.compile(r"(?i)time_elapsed|.+\.(onset|offset|start|finish|rt)time(\[\w+\])?|.*[\W_]ms\W?")


@dataclass(frozen=True)
class Program:
    """An experiment program, as its data files show it.

    Attributes:
        name: for messages.
        signature: matches a header that only this program writes.
        onsets: matches the headers of the columns that may hold a stimulus's time.
        bookkeeping: matches the headers of the program's own columns, none of which is a condition.
        blanks: what it writes in a cell that has no value.
    """

    name: str
    signature: re.Pattern[str]
    onsets: re.Pattern[str]
    bookkeeping: re.Pattern[str]
    blanks: frozenset[str] = frozenset()


PSYCHOPY = Program(
    name="PsychoPy",
    signature=re.compile(r"(?i)psychopyVersion|.+\.(started|thisN)"),
    onsets=re.compile(r"(?i).+\.started"),
    bookkeeping=re.compile(r"(?i).+\..+|this[A-Z]*N|date|exp(Name|Start|Version)|psychopyVersion|frameRate|OS|notes"),
)
JSPSYCH = Program(
    name="jsPsych",
    signature=re.compile(f"(?i){JSPSYCH_TIME}"),
    onsets=re.compile(f"(?i){JSPSYCH_TIME}|.*(onset|start).*"),
    bookkeeping=re.compile(r"(?i)trial_(type|index)|time_elapsed|internal_node_id|plugin_version|rt|view_history"),
    blanks=frozenset({"null"}),
)
EPRIME = Program(
    name="E-Prime",
    signature=re.compile(r"(?i)ExperimentName|Clock\.Information|.+\.OnsetTime(\[\w+\])?"),
    onsets=re.compile(r"(?i).+\.OnsetTime(\[\w+\])?"),
    bookkeeping=re.compile(r"(?i).+\..+|Experiment\w*|Session\w*|RandomSeed|Runtime\w+|\w+Version|VersionPersist"),
    blanks=frozenset({"NULL", "."}),
)


def program_of(headers: Iterable[str]) -> Program | None:
    """The program that wrote a log with these headers. None for a plain or a BIDS log."""
    for header in headers:
        for program in (PSYCHOPY, JSPSYCH, EPRIME):
            if program.signature.fullmatch(header):
                return program
    return None
