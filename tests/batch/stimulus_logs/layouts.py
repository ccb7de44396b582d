"""One experiment in each program's layout: participant 1 sees something funny at 0.5 s, and something sad at 1.5 s."""

import json
from dataclasses import dataclass, field
from pathlib import Path

MARKERS = [(0.5, "funny"), (1.5, "sad")]


@dataclass(frozen=True)
class Layout:
    """A log's file, and the options that it needs."""

    name: str
    text: str
    encoding: str = "utf-8"
    options: dict = field(default_factory=dict)

    def write(self):
        Path(self.name).write_bytes(self.text.encode(self.encoding))
        return self.name


def _tabbed(text, ending="\r\n"):
    return text.replace(" ", "\t").replace("\n", ending)


BIDS = Layout(
    "sub-01_task-clips_events.tsv",
    _tabbed(
        "onset duration trial_type response_time\n-2 1 practice n/a\n.5 .8 funny .4\nn/a 0 lost n/a\n1.5 .8 sad n/a\n",
        "\n",
    ),
)

# Every line ends with the delimiter, `video` is the stimulus, and two loops have a parameter of the same name.
PSYCHOPY = Layout(
    "1_clips_2025-03-04_10h15.02.117.csv",
    """video,emotion,emotion,trials.thisN,thisRow.t,notes,hello.started,cross.started,movie.started,key.keys,participant,session,psychopyVersion,
,,,,0.01,,0.01,,,space,1,001,2024.2.4,
clips/cat.mp4,funny,funny,0,0.2,,,0.2,0.5,"['f', 'j']",1,001,2024.2.4,
clips/rain.mp4,sad,sad,1,1.3,,,1.3,1.5,None,1,001,2024.2.4,
""",
    "utf-8-sig",
    {"time_columns": ["movie.started"], "label_column": "emotion"},
)

_JSPSYCH_OPTIONS = {"label_column": "emotion", "onset_from": "previous"}
JSPSYCH = Layout(
    "data.csv",
    """"rt","stimulus","response","trial_type","trial_index","time_elapsed","internal_node_id","subject_id","emotion"\r
"480","<p class=""big"">Hello,
  press a key</p>"," ","html-keyboard-response","0","500","0.0-0.0","1",""\r
"700","cat.png","f","image-keyboard-response","1","1200","0.0-1.0-0.0","1","funny"\r
"null","+","null","html-keyboard-response","2","1500","0.0-1.0-1.0","1",""\r
"600","rain.png","j","image-keyboard-response","3","2100","0.0-1.0-0.1","1","sad"\r
""",
    options=_JSPSYCH_OPTIONS,
)
_JSPSYCH_TRIALS = [
    {"rt": 480, "response": {"age": "30"}, "trial_type": "survey-text", "trial_index": 0, "time_elapsed": 500},
    {"rt": 700, "trial_type": "image-keyboard-response", "trial_index": 1, "time_elapsed": 1200, "emotion": "funny"},
    {"rt": None, "trial_type": "html-keyboard-response", "trial_index": 2, "time_elapsed": 1500},
    {"rt": 600, "trial_type": "image-keyboard-response", "trial_index": 3, "time_elapsed": 2100, "emotion": "sad"},
]
JSPSYCH_JSON = Layout(
    "data.json", json.dumps([{**trial, "subject": 1} for trial in _JSPSYCH_TRIALS]), options=_JSPSYCH_OPTIONS
)

_EPRIME_OPTIONS = {"time_columns": ["Funny.OnsetTime", "Sad.OnsetTime"], "label_column": "Procedure[Trial]"}
_EPRIME_TABLE = """ExperimentName Subject Session Clock.Information Procedure[Block] \
Intro.OnsetTime Funny.OnsetTime Sad.OnsetTime Sad.RT Procedure[Trial]
Clips 1 1 "<Clock\N{NO-BREAK SPACE}v=""1""/>" Hello NULL NULL NULL NULL NULL
Clips 1 1 "<Clock\N{NO-BREAK SPACE}v=""1""/>" Watch 100 500 0 NULL funny
Clips 1 1 "<Clock\N{NO-BREAK SPACE}v=""1""/>" Watch 100 NULL 1500 640 sad
"""
EPRIME_EXCEL = Layout("clips.txt", "C:\\lab\\Clips-1-1.edat3\r\n" + _tabbed(_EPRIME_TABLE), "utf-16", _EPRIME_OPTIONS)
_EPRIME_FLAGS = (
    f"STRING INTEGER INTEGER{' STRING' * 7}\nEXPNAME SUBJECT SESSION{' VARIABLE' * 7}\n1 1 1 1 2 2 3 3 3 3\n"
)
EPRIME_TEXT = Layout("clips.txt", _tabbed(_EPRIME_FLAGS + _EPRIME_TABLE, "\r"), options=_EPRIME_OPTIONS)
EPRIME_RUN = Layout(
    "Clips-1-1.txt",
    """*** Header Start ***
VersionPersist: 1
LevelName: Session
LevelName: Block
LevelName: Trial
Experiment: Clips
SessionTime: 10:15:02
Subject: 1
Session: 1
*** Header End ***
\tLevel: 2
\t*** LogFrame Start ***
\tProcedure: Hello
\t*** LogFrame End ***
\t\tLevel: 3
\t\t*** LogFrame Start ***
\t\tProcedure: funny
\t\tLevel: 9
\t\tFunny.OnsetTime: 500
\t\t*** LogFrame End ***
\t\tLevel: 3
\t\t*** LogFrame Start ***
\t\tProcedure: sad
\t\tSad.OnsetTime: 1500
\t\tSad.RESP:
\t\t*** LogFrame End ***
\tLevel: 2
\t*** LogFrame Start ***
\tProcedure: Watch
\tIntro.OnsetTime: 100
\t*** LogFrame End ***
Level: 1
*** LogFrame Start ***
Experiment: Clips
Subject: 1
Session: 1
*** LogFrame End ***
""".replace("\n", "\r\n"),
    "utf-16",
    _EPRIME_OPTIONS,
)

LAYOUTS = {
    "bids": BIDS,
    "psychopy": PSYCHOPY,
    "jspsych": JSPSYCH,
    "jspsych-json": JSPSYCH_JSON,
    "eprime-excel": EPRIME_EXCEL,
    "eprime-text": EPRIME_TEXT,
    "eprime-run": EPRIME_RUN,
}
