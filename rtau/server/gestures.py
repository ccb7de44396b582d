"""The gestures that a model was taught."""

from dataclasses import replace

from rtau.errors import SettingError
from rtau.estimator.settings import Settings
from rtau.model.frozen import Model
from rtau.teaching.gesture import is_taught
from rtau.teaching.gesture_names import check_name


def check_gesture_name(typed: str, settings: Settings) -> str:
    """The name that a lesson will have. One that a trigger has is refused now, and not once the lesson is over."""
    name = check_name(typed, settings.model)
    for trigger in settings.parsed_triggers():
        if trigger.name.casefold() == name.casefold():
            raise SettingError(f"a trigger is called {trigger.name}; choose another name, or rename that trigger")
    return name


def taught_names(model: Model) -> list[str]:
    """The outputs that come from a lesson: new gestures, and AUs that were personalised."""
    names: list[str] = []
    for head_group in model.head_groups:
        if is_taught(head_group):
            names += head_group.names
    return names


def without_gesture(model: Model, name: str) -> Model:
    """`model` without the lesson of this name. A personalised AU goes back to how it was trained."""
    head_groups = []
    for head_group in model.head_groups:
        is_that_lesson = is_taught(head_group) and head_group.names == (name,)
        if not is_that_lesson:
            head_groups.append(head_group)
    records = [record for record in model.card.get("taught", ()) if record["name"] != name]
    return replace(model, head_groups=tuple(head_groups), card={**model.card, "taught": records})
