"""Python's parameter values, in the forms that C takes. C declares them and checks their ranges."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from numbers import Real
from typing import Any, SupportsFloat

import numpy as np

from .. import _core
from .class_weights import class_weights_for_core
from .column_rules import COLUMN_RULES, ColumnFinder, rule_for_core
from .user_functions import UserFunctions, part_functions

CoreParams = dict[str, float | str | list[float] | UserFunctions | _core.Cluster]


def _losses_for(task: str) -> tuple[str, ...]:
    """C writes the help of `loss` from its table, with a sentence for each task."""
    declared = filter(None, map(_core.parameter, count()))
    description = next(description for name, description in declared if name == "loss")
    sentence = description.partition(f"For {task}: ")[2].partition(".")[0]
    return tuple(sentence.split('"')[1::2])


NUMBER_LOSSES = _losses_for("numbers")
CLASS_LOSSES = _losses_for("classes")
RANKING_LOSSES = _losses_for("ranking")
SURVIVAL_LOSSES = _losses_for("survival")
_LIMITS = frozenset({"max_depth", "max_leaves", "early_stopping_rounds"})
COLUMN_LISTS = ("categorical_features", "text_features", "embedding_features")
BINNING = ("max_bins", "cut_points", "linear_leaves", *COLUMN_LISTS)
_UNSET_BY_NONE = frozenset({*COLUMN_LISTS, "eval_metric", "max_leaf_step", "n_jobs"})


def check_params(params: Mapping[str, Any]) -> None:
    if not isinstance(params, Mapping):
        raise TypeError(f"params must be a dict, not {type(params).__name__}")


def for_core(params: Mapping[str, Any], table: _core.Table | _core.Model) -> CoreParams:
    """Leaves out what Python itself handles: the progress bar and a learning-rate schedule."""
    params, functions = part_functions(params)
    converted: CoreParams = {} if functions is None else {"functions": functions}
    for name, value in params.items():
        if name == "verbose" or (name == "learning_rate" and callable(value)):
            continue
        _core.check_parameter_name(name)
        if name in COLUMN_LISTS and isinstance(value, str) and value != "auto":
            is_name = value in (table.names or ())
            converted[name] = _positions(name, [value], table) if is_name else value
        elif name in COLUMN_LISTS and not (value is None or isinstance(value, str)):
            converted[name] = _positions(name, value, table)
        elif name == "quantile" and np.ndim(value) == 1:
            converted[name] = _levels(value)
        elif name == "class_weight":
            converted[name] = class_weights_for_core(value, None)
        elif name in COLUMN_RULES:
            converted[name] = rule_for_core(name, value, table)
        else:
            converted[name] = _plain_value(name, value)
    return converted


def declared_positions(params: Mapping[str, Any], model: _core.Model) -> set[int]:
    """The columns whose kind the caller has given."""
    lists = for_core({name: params[name] for name in COLUMN_LISTS}, model).values()
    return {int(position) for listed in lists if isinstance(listed, list) for position in listed}


def scheduled_rate(schedule: Callable[[int], Any], round_: int) -> float:
    rate = schedule(round_)
    if not isinstance(rate, SupportsFloat):
        raise TypeError(f"learning_rate gave {rate!r} for round {round_}, not a number")
    return float(rate)


def _plain_value(name: str, value: Any) -> float | str:
    if isinstance(value, str):
        return value
    if isinstance(value, Real) and not isinstance(value, bool):
        return float(value)
    if name in ("linear_leaves", "vector_leaves") and isinstance(value, bool | np.bool_):
        return float(value)
    if value is None and name in _LIMITS | _UNSET_BY_NONE:
        return "none" if name in _LIMITS else "auto"
    if name == "eval_metric" and isinstance(value, list | tuple):
        return ",".join(map(str, value))
    # As in scikit-learn, these two ask for a different model each time.
    if name == "random_state" and value is None:
        return float(int.from_bytes(os.urandom(4)))
    if name == "random_state" and isinstance(value, np.random.RandomState):
        return float(value.randint(2**31 - 1))
    raise TypeError(f"the parameter {name} cannot be {value!r}")


def _levels(levels: Any) -> list[float]:
    if not all(isinstance(level, Real) for level in levels):
        raise TypeError(f"the parameter quantile cannot be {levels!r}")
    return [float(level) for level in levels]


def _positions(name: str, columns: Any, table: _core.Table | _core.Model) -> list[float]:
    """From names, positions or a mask."""
    if not isinstance(columns, Iterable):
        raise TypeError(f"{name} must be a list of names or positions, not {columns!r}")
    listed = list(columns)
    if listed and all(isinstance(column, bool | np.bool_) for column in listed):
        if len(listed) != table.n_columns:
            raise ValueError(f"{name} has {len(listed)} flags, but X has {table.n_columns} columns")
        return [float(position) for position in np.flatnonzero(listed)]
    finder = ColumnFinder(name, table)
    return sorted({float(finder.sole_position(column)) for column in listed})
