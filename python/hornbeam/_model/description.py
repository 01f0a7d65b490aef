"""A model's parts, as its JSON gives them, and the names that they are shown under."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .model import Model


def _described_until(model: Model, mark: str, ending: str) -> Any:
    """The text is cut short, for all the trees may take seconds to write and to parse."""
    return json.JSONDecoder().raw_decode(model._core.to_json(mark) + ending)[0]


def describe_columns(model: Model) -> list[dict[str, Any]]:
    return list(_described_until(model, ',"features":[', "}")["columns"])


def describe_rounds(model: Model, n_rounds: int) -> dict[str, Any]:
    """The whole model, with the trees of at least so many rounds."""
    return dict(_described_until(model, f',{{"round":{n_rounds},', "]}"))


def gives_chances(model: Model) -> bool:
    """Another library's classifier may predict margins, or the numbers of its classes."""
    if model._core.link == "identity":  # A forest of votes needs no link.
        return bool(_described_until(model, ',"trees":[', "}")["averages_rounds"])
    return model._core.link in ("sigmoid", "softmax")


def column_name(names: list[str] | None, place: int) -> str:
    """`names` are a model's `feature_names`."""
    return names[place] if names else f"column {place}"


def column_names(model: Model) -> list[str]:
    names = model.feature_names
    return [column_name(names, place) for place in range(model.n_columns)]


def has_class_outputs(model: Model) -> bool:
    return model.classes is not None and len(model.classes) == model.n_outputs


def output_names(model: Model) -> list[str]:
    """For each raw score, its class if it has one of its own, or else its position."""
    classes = model.classes if has_class_outputs(model) else None
    return list(map(str, range(model.n_outputs) if classes is None else classes))
