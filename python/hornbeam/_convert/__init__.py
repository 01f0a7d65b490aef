"""Turns the models of other libraries into hornbeam models that reach the same leaves."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import files, from_catboost, from_lightgbm, from_sklearn, from_xgboost
from .checks import blaming, inherits

if TYPE_CHECKING:
    from .._model.model import Model

__all__ = ["convert"]


def convert(source: Any) -> Model:
    """Converts an XGBoost, LightGBM, CatBoost or scikit-learn model.

    Args:
        source: A fitted model, or the path of XGBoost's JSON or UBJSON, LightGBM's text, or
            CatBoost's JSON or `.cbm`. Only `.cbm` needs its library to be installed.

    Returns:
        A model that takes the input that `source` took, and gives the same scores. A classifier's
        `predict` gives probabilities.

    Raises:
        TypeError: `source` is neither a path nor a kind of model that can be converted.
        ValueError: The model is not fitted, is malformed, or cannot be reproduced exactly.
        OSError: The file cannot be read.
    """
    with _collector_paused():
        return _convert(source)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A parsed model is many small containers in no cycle, which are slow to scan for one."""
    if not gc.isenabled():  # If another thread paused it, that thread may resume it at any time.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _convert(source: Any) -> Model:
    if isinstance(source, str | os.PathLike):
        return files.convert_file(Path(source))
    for library in (from_xgboost, from_lightgbm, from_catboost, from_sklearn):
        if inherits(source, library.PACKAGE, *library.CLASSES):
            with blaming(f"this {type(source).__name__}"):
                model: Model = library.convert_object(source)
                return model
    raise TypeError(
        f"cannot convert a {type(source).__name__}: source must be the path of a model file, an "
        "XGBoost, LightGBM or CatBoost model, or one of scikit-learn's HistGradientBoosting, "
        "GradientBoosting, RandomForest, ExtraTrees or DecisionTree estimators"
    )
