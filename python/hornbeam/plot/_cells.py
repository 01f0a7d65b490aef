"""The caller's own values, from any kind of table, as they are drawn and written."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from typing import Any

import narwhals as nw
import numpy as np

from .._input.columns import ORDERED_KINDS, Array, ColumnKind, in_seconds
from .._input.device import on_host
from .._input.frames import collected, frame_columns
from .._input.labels import is_absent
from .._input.table import are_records, column_of_records, is_sparse, named_rows, pick_column
from .._model.model import Model
from .._wording import brief_number, printable

MISSING = "missing"


class Rows:
    """A table that the model can score."""

    def __init__(self, model: Model, X: Any) -> None:
        self._model = model
        X = named_rows(X, model._core)
        if are_records(X):
            X = {key: column_of_records(X, key) for key in X[0] if all(key in row for row in X)}
        elif isinstance(X, list | tuple):
            X = np.array(X, object)
        elif is_sparse(X):
            X = X.tocsr()
        elif not isinstance(X, Mapping):
            X = collected(X)
            X = on_host(X) if frame_columns(X) is None else X
        self.X = X

    def __len__(self) -> int:
        if not isinstance(self.X, Mapping):
            return int(self.X.shape[0]) if is_sparse(self.X) else len(self.X)
        first = next(iter(self.X.values()), ())
        if isinstance(first, str) or not hasattr(first, "__len__"):
            raise ValueError("a dict as X must hold columns: put each value of a row in a list")
        return len(first)

    def take(self, rows: Array) -> Rows:
        X = self.X
        if isinstance(X, Mapping):
            return Rows(self._model, {name: _as_array(X[name])[rows] for name in X})
        is_by_method = hasattr(X, "take") and not isinstance(X, np.ndarray)
        return Rows(self._model, X.take(rows) if is_by_method else X[rows])

    def sample(self, most: int) -> Rows:
        if len(self) == 0:
            raise ValueError("X has no rows")
        if len(self) <= most:
            return self
        return self.take(np.sort(np.random.default_rng(0).choice(len(self), most, replace=False)))

    def _column(self, place: int) -> Array:
        X, core = self.X, self._model._core
        if isinstance(X, np.ndarray) and X.dtype.names:
            X = {name: X[name] for name in X.dtype.names}
        columns = X.items() if isinstance(X, Mapping) else frame_columns(X)
        if columns is None:
            return np.asarray(X[:, [place]].toarray()[:, 0] if is_sparse(X) else X[:, place])
        return _as_array(pick_column(columns, core, place))

    def kind(self, place: int) -> ColumnKind:
        return ColumnKind(self._model._core.column_kind(place))

    def numbers(self, place: int) -> Array | None:
        return as_numbers(self._column(place), self.kind(place))

    def texts(self, place: int) -> list[str]:
        return as_texts(self._column(place), self.kind(place))


def as_numbers(values: Array, kind: ColumnKind) -> Array | None:
    """With NaN for what is missing, and times in seconds. None if the column has no order."""
    if kind not in ORDERED_KINDS:
        return None
    if values.dtype.kind in "mM":
        return _seconds(values)
    is_numeric = values.dtype.kind in "biuf"
    return values.astype(float) if is_numeric else np.array(list(map(_number, values)))


def as_texts(values: Array, kind: ColumnKind) -> list[str]:
    if kind is ColumnKind.EMBEDDING:
        return ["a vector"] * len(values)
    return [_text(value, kind is ColumnKind.NUMBER) for value in values]


def _as_array(values: Any) -> Array:
    series = nw.from_native(values, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        if series.dtype.is_temporal() or series.dtype.is_float():
            return series.to_numpy()
        values = series.to_list()
    return values if isinstance(values, np.ndarray) else np.fromiter(values, object)


def _seconds(times: Any) -> Array:
    since = times - np.datetime64(0, "s") if times.dtype.kind == "M" else times
    return np.asarray(since / np.timedelta64(1, "s"))


def _number(value: Any) -> float:
    if _is_missing(value) or value == "":
        return np.nan
    if isinstance(value, str):
        value = datetime.datetime.fromisoformat(value)
    if isinstance(value, datetime.time):
        return 3600 * value.hour + 60 * value.minute + value.second
    return float(in_seconds(value))


def _is_missing(value: Any) -> bool:
    return is_absent(value) and not (isinstance(value, float | np.floating) and np.isinf(value))


def _text(value: Any, is_measure: bool) -> str:
    if _is_missing(value):
        return MISSING
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value.astype("M8[s]"), "auto")).replace("T", " ")
    if isinstance(value, np.timedelta64):
        return str(value.astype("m8[s]").item())
    if isinstance(value, float | np.floating):
        if float(value).is_integer() and abs(float(value)) < 1e16:
            return str(int(value))
        return brief_number(float(value)) if is_measure else str(value)
    return printable(value)
