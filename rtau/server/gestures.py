"""The gestures that a model was taught."""

from dataclasses import replace

from rtau.model.frozen import Model
from rtau.teaching.gesture import is_taught


def taught_names(model: Model) -> list[str]:
    return [name for block in model.blocks if is_taught(block) for name in block.names]


def without_gesture(model: Model, name: str) -> Model:
    """A personalised AU goes back to how it was trained."""
    blocks = tuple(block for block in model.blocks if not (is_taught(block) and block.names == (name,)))
    records = [record for record in model.card.get("taught", ()) if record["name"] != name]
    return replace(model, blocks=blocks, card={**model.card, "taught": records})
