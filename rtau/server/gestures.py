"""The gestures that a model was taught."""

from dataclasses import replace

from rtau.model.frozen import Model
from rtau.teaching.gesture import is_taught


def taught_names(model: Model) -> list[str]:
    return [name for head_group in model.head_groups if is_taught(head_group) for name in head_group.names]


def without_gesture(model: Model, name: str) -> Model:
    """A personalised AU goes back to how it was trained."""
    head_groups = tuple(
        head_group for head_group in model.head_groups if not (is_taught(head_group) and head_group.names == (name,))
    )
    records = [record for record in model.card.get("taught", ()) if record["name"] != name]
    return replace(model, head_groups=head_groups, card={**model.card, "taught": records})
