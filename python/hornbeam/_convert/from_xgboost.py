"""XGBoost's model document, as versions 1.0 to 3.4 write it."""

from __future__ import annotations

import json
import math
import warnings
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from .._limits import MAX_COLUMNS, MAX_OUTPUTS
from .._model.builder import Column, Number, Tree, build_model
from . import ubjson
from .checks import (
    Doubles,
    Fields,
    Integers,
    check_range,
    count,
    doubles,
    inherits,
    integers,
)
from .rounding import last_below, to_float32
from .trees import LEAF, number_features, read_each
from .xgboost_objectives import base_scores, link_of

if TYPE_CHECKING:
    from .._model.model import Model

PACKAGE = "xgboost"
CLASSES = ("Booster", "XGBModel")


@dataclass(frozen=True)
class _Wrapper:
    """What a scikit-learn wrapper adds to its booster. It also stops at the best iteration."""

    is_classifier: bool
    missing: float | None
    classes: Any


def convert_object(source: Any) -> Model:
    if inherits(source, PACKAGE, "Booster"):
        return _convert(_document_of(source), None)
    if not source.__sklearn_is_fitted__():
        raise ValueError("it is not fitted")
    is_classifier = inherits(source, PACKAGE, "XGBClassifier")
    wrapper = _Wrapper(is_classifier, source.missing, source.classes_ if is_classifier else None)
    return _convert(_document_of(source.get_booster()), wrapper)


def _document_of(booster: Any) -> Any:
    return ubjson.loads(bytes(booster.save_raw("ubj")))


def convert_saved(document: Fields) -> Model:
    """A file scores as the object that saved it: a wrapper leaves a note among the attributes."""
    attributes = document["learner"].get("attributes", {})
    if "scikit_learn" not in attributes:
        return _convert(document, None)
    saved = json.loads(attributes["scikit_learn"])
    attributes.setdefault("best_ntree_limit", saved.get("best_ntree_limit", 1))  # before 1.4
    is_classifier = saved.get("_estimator_type") == "classifier" or "classes_" in saved
    return _convert(document, _Wrapper(is_classifier, saved.get("missing"), saved.get("classes_")))


def _convert(document: Fields, wrapper: _Wrapper | None) -> Model:
    version = tuple(integers(document, "version", 3).tolist())
    if not 1 <= version[0] <= 3:
        raise ValueError(f"XGBoost version {'.'.join(map(str, version))} is not known")
    learner = document["learner"]
    sizes = {"num_target": 1, **learner["learner_model_param"]}
    n_columns = count(sizes, "num_feature", 1, MAX_COLUMNS)
    n_classes = count(sizes, "num_class", 0, MAX_OUTPUTS)
    n_outputs = max(n_classes, count(sizes, "num_target", 1, MAX_OUTPUTS))
    model, weights = _model_and_weights(learner["gradient_booster"])
    objective = learner["objective"]["name"]
    link = link_of(objective, version)
    if link == "argmax" and wrapper and wrapper.is_classifier:
        link = "softmax"  # as its predict_proba does

    trees = _read_trees(model, weights, learner.get("attributes", {}), n_columns, n_outputs)
    if wrapper and "best_iteration" in learner.get("attributes", {}):
        best = count(learner["attributes"], "best_iteration", 0, len(trees))
        trees = [tree for tree in trees if tree.round <= best]
    missing = _missing_range(wrapper)

    def describe(key: int) -> Number:
        is_code, column = divmod(key, n_columns)
        return Number(column, float32=bool(is_code or missing), missing_between=missing)

    return build_model(
        _columns(learner, model, n_columns, version),
        *number_features(trees, describe),
        base_scores=base_scores(objective, sizes["base_score"], n_outputs, version),
        link=link,
        classes=_classes(objective, n_outputs, wrapper),
    )


def _model_and_weights(booster: Fields) -> tuple[Fields, Doubles]:
    """Before 3.3, DART wraps an ordinary booster and keeps its weights beside it."""
    name = booster["name"]
    if name not in ("gbtree", "dart"):
        raise ValueError(f"the booster {name!r} is not made of trees")
    model = booster["gbtree"]["model"] if "gbtree" in booster else booster["model"]
    n_trees = len(model["trees"])
    count(model["gbtree_model_param"], "num_trees", n_trees, n_trees)
    for owner in (booster, model):
        if len(owner.get("weight_drop", ())):
            return model, _float32_values(owner, "weight_drop", n_trees)
    return model, np.ones(n_trees)


def _float32_values(fields: Fields, name: str, size: int | None) -> Doubles:
    """JSON spells a float32 with just enough digits to tell it from its neighbours."""
    return to_float32(doubles(fields, name, size)).astype(np.float64)


def _missing_range(wrapper: _Wrapper | None) -> tuple[float, float] | None:
    if wrapper is None or wrapper.missing is None or math.isnan(wrapper.missing):
        return None
    value = float(to_float32(wrapper.missing))
    return value, value


def _classes(objective: str, n_outputs: int, wrapper: _Wrapper | None) -> Any:
    is_multiclass = objective.startswith("multi:")
    if n_outputs > 1 and not is_multiclass:
        return None  # several labels, each with a probability of its own
    if wrapper and wrapper.classes is not None and len(wrapper.classes) == max(n_outputs, 2):
        return wrapper.classes
    return np.arange(max(n_outputs, 2)) if is_multiclass or "binary:" in objective else None


def _columns(
    learner: Fields, model: Fields, n_columns: int, version: tuple[int, ...]
) -> list[Column]:
    plain = Column(absent_is_missing=True, integers_as_float32=True)
    names, kinds = learner.get("feature_names", []), learner.get("feature_types", [])
    encodings = model.get("cats", {}).get("enc", [])
    for field, entries in (("feature_names", names), ("feature_types", kinds), ("enc", encodings)):
        if not isinstance(entries, list) or len(entries) not in (0, n_columns):
            raise ValueError(f"{field} must have an entry for each of the {n_columns} columns")
    coded = replace(plain, bare_codes=True)  # trained on an array, it takes a frame's own codes
    if not names and not kinds:  # The file only states their number, which may be huge.
        return [replace(coded, count=n_columns)]
    columns = [replace(plain, name=name) for name in names] or [coded] * n_columns
    for position, kind in enumerate(kinds):
        if kind == "c":
            label = names[position] if names else position
            levels = _levels(encodings[position], label, version) if encodings else []
            columns[position] = replace(
                columns[position],
                levels=levels or None,
                matrix_holds_codes=bool(levels),
                bare_codes=not levels,
            )
    return columns


def _levels(encoding: Fields, label: str | int, version: tuple[int, ...]) -> list[Any]:
    """A column's categories in code order, or none if the model has lost them."""
    values = integers(encoding, "values")
    if "offsets" not in encoding:
        return list(values.tolist())
    text, offsets = values.astype(np.uint8).tobytes(), integers(encoding, "offsets")
    check_range(offsets, 0, len(text) + 1, "category offset")
    check_range(np.diff(offsets), 0, len(text) + 1, "category length")
    if version < (3, 4) and not text.isascii():
        # These versions count characters but cut bytes, so the last categories are not stored.
        warnings.warn(
            f"XGBoost before 3.4 does not save non-ASCII categories whole, so column {label!r} is "
            "read by its codes: a frame must list the same categories, in the same order, as in "
            "training",
            stacklevel=2,
        )
        return []
    return [text[start:end].decode() for start, end in pairwise(offsets.tolist())]


def _read_trees(
    model: Fields, weights: Doubles, attributes: Fields, n_columns: int, n_outputs: int
) -> list[Tree]:
    outputs = integers(model, "tree_info", len(weights))
    check_range(outputs, 0, n_outputs, "output")
    rounds = _rounds(model, outputs, attributes, n_outputs)

    def read(position: int, source: Fields) -> Tree:
        tree = _read_tree(source, weights[position], n_columns)
        return replace(tree, round=int(rounds[position]), output=int(outputs[position]))

    return read_each(model["trees"], read)


def _rounds(model: Fields, outputs: Integers, attributes: Fields, n_outputs: int) -> Integers:
    positions = np.arange(len(outputs))
    if "iteration_indptr" in model:
        ends = integers(model, "iteration_indptr")[1:]
        if (np.diff(ends, prepend=0) <= 0).any() or ends.max(initial=0) != len(outputs):
            raise ValueError("iteration_indptr does not divide the trees into rounds")
        return np.searchsorted(ends, positions, side="right")
    if n_outputs > 1:
        return np.cumsum(np.diff(outputs, prepend=0) < 0)
    parameters = model["gbtree_model_param"]
    if "num_parallel_tree" in parameters:
        return positions // count(parameters, "num_parallel_tree", 1, 2**31)
    # Before 1.6 the size of a forest shows only in the number of trees up to the best round.
    n_best_rounds = int(attributes.get("best_iteration", 0)) + 1
    return positions // max(int(attributes.get("best_ntree_limit", 1)) // max(n_best_rounds, 1), 1)


def _read_tree(source: Fields, weight: float, n_columns: int) -> Tree:
    left = integers(source, "left_children")
    n_nodes = len(left)
    right = integers(source, "right_children", n_nodes)
    column = integers(source, "split_indices", n_nodes)
    condition = to_float32(doubles(source, "split_conditions", n_nodes))
    is_split = left != LEAF
    check_range(np.concatenate([left[is_split], right[is_split]]), 0, n_nodes, "child")
    check_range(column[is_split], 0, n_columns, "column")
    is_set, sets = _sets(source, is_split)

    # XGBoost sends a set's members right. Below -inf lie no numbers, so all of them go right too.
    sends_all_right = condition == -np.inf
    swapped = is_split & (is_set | sends_all_right)
    return Tree(
        left=np.where(swapped, right, left),
        right=np.where(swapped, left, right),
        feature=np.where(is_split, column + is_set * n_columns, LEAF),
        threshold=np.where(sends_all_right, np.inf, last_below(condition)),
        missing_left=(integers(source, "default_left", n_nodes) != 0) ^ swapped,
        value=_leaf_values(source, condition.astype(np.float64), right, is_split) * weight,
        round=0,
        cover=_statistic(source, "sum_hessian", n_nodes),
        gain=_statistic(source, "loss_changes", n_nodes),
        sets=sets,
    )


def _statistic(source: Fields, name: str, n_nodes: int) -> Doubles | None:
    """Trees with vector leaves have none before 3.2."""
    if name not in source:
        return None
    values = _float32_values(source, name, n_nodes)
    return np.where(np.isnan(values), 0, values)


def _sets(source: Fields, is_split: Any) -> tuple[Any, dict[int, Integers]]:
    is_set = np.zeros_like(is_split)
    if "split_type" in source:
        is_set = is_split & (integers(source, "split_type", len(is_split)) != 0)
    if not is_set.any():
        return is_set, {}
    nodes, members = integers(source, "categories_nodes"), integers(source, "categories")
    starts = integers(source, "categories_segments", len(nodes))
    ends = starts + integers(source, "categories_sizes", len(nodes))
    check_range(np.concatenate([starts, ends - starts, ends]), 0, len(members) + 1, "category list")
    if (ends - starts).sum() > len(members):
        raise ValueError("its lists of categories overlap")
    spans = dict(zip(nodes.tolist(), map(slice, starts.tolist(), ends.tolist()), strict=True))
    tests = np.flatnonzero(is_set).tolist()
    if unlisted := set(tests) - spans.keys():
        raise ValueError(f"node {min(unlisted)} is categorical but lists no categories")
    return is_set, {node: members[spans[node]] for node in tests}


def _leaf_values(source: Fields, condition: Doubles, right: Integers, is_split: Any) -> Doubles:
    width = count(source["tree_param"], "size_leaf_vector", 0, MAX_OUTPUTS)
    if width <= 1:
        return condition
    if "leaf_weights" not in source:  # before 3.2 every node has a row
        return _float32_values(source, "base_weights", len(right) * width).reshape(-1, width)
    n_leaves = int(np.count_nonzero(~is_split))
    if 2 * n_leaves <= len(is_split):
        raise ValueError("it has too few leaves for its splits")
    rows = _float32_values(source, "leaf_weights", n_leaves * width).reshape(-1, width)
    check_range(right[~is_split], 0, n_leaves, "leaf")
    return rows[np.where(is_split, 0, right)]
