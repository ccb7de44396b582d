"""What `help`, Jedi and mypy show of the public names."""

import dataclasses
import inspect
import re
import typing
from pathlib import Path

import jedi
import mypy.api
import pytest

import rtau
from rtau.estimator.settings import Options, Settings

ROOT = Path(__file__).parents[1]
WITH_SETTINGS = ["Estimator", "Runner", "process", "read", "stream"]
CALLS = [name for name in rtau.__all__ if callable(getattr(rtau, name)) and not name.endswith(("Error", "Output"))]
CALLS += [name for name in rtau.__all__ if name.endswith("Output") and name != "Output"]


def parameters(name):
    return inspect.signature(getattr(rtau, name)).parameters


@pytest.mark.parametrize("name", CALLS)
def test_help_names_every_argument_with_its_type(name):
    for parameter in parameters(name).values():
        assert parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        assert parameter.annotation is not parameter.empty


def test_the_settings_have_the_same_types_for_every_reader():
    shown = typing.get_type_hints(Settings.of)
    assert typing.get_type_hints(Options) == {name: shown[name] for name in shown.keys() - {"model", "return"}}
    for name in WITH_SETTINGS:
        assert parameters(name).keys() >= {"model", "config", *Options.__annotations__}


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_SETTINGS)
def test_jedi_offers_just_what_help_shows(name):
    script = jedi.Script(
        f"import rtau\nrtau.{name}(", project=jedi.Project(ROOT), environment=jedi.InterpreterEnvironment()
    )
    [signature] = script.get_signatures()
    assert {parameter.name for parameter in signature.params} == set(parameters(name))
    assert "smooth_ms: float" in signature.to_string()


@pytest.mark.slow
def test_mypy_finds_each_mistake_and_passes_the_rest(tmp_path, monkeypatch):
    right = [
        "import cv2, PIL.Image, rtau",
        'runner = rtau.Runner(0, smooth_ms=5, max_faces=2, roi=(0, 0, 9, 9), people={"Ann": "left"}, config="a.toml")',
        'pose: rtau.Pose = rtau.read(PIL.Image.open("a.jpg"))[0].pose',
        'rtau.draw("a.jpg", rtau.read("a.jpg")).save("b.png")',
        'rtau.plot(rtau.process(["a.mp4"], jobs=2, neutral="auto"), events=True).savefig("a.png")',
        'rtau.Estimator("model.npz", color="rgb").update(cv2.VideoCapture(0).read()[1])',
    ]
    wrong = ["rtau.proces", 'rtau.read("a.jpg")[0].pose.yaw']
    for name in WITH_SETTINGS:
        wrong += [f'rtau.{name}("a", smoth_ms=5)', f'rtau.{name}("a", max_faces="two")']
    program = tmp_path / "program.py"
    program.write_text("\n".join(right + wrong))
    monkeypatch.chdir(ROOT)
    report, _, _ = mypy.api.run([str(program)])
    faulted = {int(line) for line in re.findall(r"program\.py:(\d+): error", report)}
    assert faulted == set(range(len(right) + 1, len(right + wrong) + 1)), report


@pytest.mark.parametrize("name", WITH_SETTINGS)
@pytest.mark.parametrize(("typed", "meant"), [("faces", "max_faces"), ("smoth_ms", "smooth_ms"), ("person", "people")])
def test_a_wrong_keyword_gets_the_right_one(name, typed, meant):
    with pytest.raises(rtau.SettingError, match=f"rtau.{name} .* did you mean `{meant}`") as caught:
        getattr(rtau, name)("talk.mp4", **{typed: 2})
    assert isinstance(caught.value, TypeError)


def test_every_type_that_a_result_holds_is_public():
    fields = [field for holder in (rtau.Result, rtau.Face) for field in dataclasses.fields(holder)]
    held = {name for field in fields for name in re.findall(r"rtau\.results\.(\w+)", str(field.type))}
    assert held >= {"Pose", "Gaze", "Pointer"}
    assert held <= set(rtau.__all__)
