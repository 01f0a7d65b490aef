"""Classes, groups and times of rows that come in batches, numbered as one table's would be."""

from __future__ import annotations

import zlib
from datetime import date, timedelta
from numbers import Integral
from typing import Any

import numpy as np

from .._input.columns import Array, in_utc
from .._input.labels import as_shares, find_classes, is_absent, sorted_distinct
from .._input.row_fields import as_field, present_values
from .._limits import MAX_OUTPUTS

# Past this many, labels with fractions cannot be classes, so no more need be kept.
_MOST_FRACTIONS = 128


class ClassSearch:
    """The distinct labels so far, and a checksum of all of them in their order."""

    def __init__(self) -> None:
        self._distinct: Array | None = None
        self._n_labels = 0
        self.checksum = 0

    def add(self, labels: Array, is_used: Array | None) -> None:
        used = labels if is_used is None else labels[is_used]
        if len(used) == 0:
            return
        self._n_labels += len(used)
        is_numeric = used.dtype.kind in "biuf"
        words = used.astype(np.float64) if is_numeric else np.fromiter(map(hash, used), np.int64)
        self.checksum = zlib.crc32(words.tobytes(), self.checksum)
        distinct = sorted_distinct(used)
        if any(map(is_absent, distinct[[0, -1]] if is_numeric else distinct)):
            find_classes(labels, is_used)  # which names the row
        self._include(distinct)

    def merge(self, other: ClassSearch) -> None:
        self._n_labels += other._n_labels
        if other._distinct is not None:
            self._include(other._distinct)

    def _include(self, distinct: Array) -> None:
        if self._distinct is not None:
            distinct = sorted_distinct(_joined(self._distinct, distinct))
        if distinct.dtype.kind == "f" and len(distinct) > _MOST_FRACTIONS:
            fractions = distinct[distinct % 1 != 0][:_MOST_FRACTIONS]
            if len(fractions) == _MOST_FRACTIONS:
                distinct = np.union1d(fractions, distinct[[0, -1]])
        # Every batch sorts them again, so the refusal cannot wait for the last.
        if len(distinct) > MAX_OUTPUTS:
            raise ValueError(
                f"y has {len(distinct)} classes or more; a model has at most {MAX_OUTPUTS}"
            )
        self._distinct = distinct

    def classes(self) -> Array:
        if self._distinct is None:
            return np.arange(0)
        if as_shares(self._distinct) is not None:
            return np.arange(2)
        # Whether fractions are classes depends on the number of rows, up to a few hundred.
        n_rows = max(len(self._distinct), min(self._n_labels, 4 * _MOST_FRACTIONS))
        return find_classes(np.resize(self._distinct, n_rows), None)


def _joined(first: Array, second: Array) -> Array:
    """NumPy would turn numbers beside text into text."""
    is_mixed = (first.dtype.kind in "SU") != (second.dtype.kind in "SU")
    return np.concatenate([first, second], dtype=object if is_mixed else None)


class Keys:
    """Groups or times as numbers that mean the same in every batch."""

    def __init__(self, field: str) -> None:
        self._field = field
        self._form: str | None = None
        self._places: dict[Any, int] = {}

    def numbers(self, values: Any, n_rows: int) -> Array:
        keys = present_values(self._field, values, n_rows)
        if self._field == "time" and keys.dtype.kind == "O":
            keys = _typed_times(keys)
        self._form = self._form or _form_of(keys)
        if self._form == "ids":
            places = self._places
            numbers = (places.setdefault(key, len(places)) for key in keys.tolist())
            return as_field(np.fromiter(numbers, np.int64, n_rows))
        if _form_of(keys)[:2] == self._form[:2]:
            converted = keys if self._form == "numbers" else keys.astype(self._form)
            if np.array_equal(converted.astype(keys.dtype), keys):
                return as_field(converted)
        raise TypeError(
            f"{self._field} has the type {keys.dtype}, unlike in the first batch; give it one type"
        )


def _form_of(keys: Array) -> str:
    kind = keys.dtype.kind
    if kind in "mM":
        return f"{kind}8[{'ns' if np.datetime_data(keys.dtype)[0] == 'ns' else 'us'}]"
    return "numbers" if kind in "biuf" else "ids"


def _typed_times(times: Array) -> Array:
    if all(isinstance(time, date) for time in times):
        return np.array([in_utc(time) for time in times], "M8[us]")
    if all(isinstance(time, timedelta) for time in times):
        return times.astype("m8[us]")
    return times.astype(np.int64 if all(isinstance(time, Integral) for time in times) else float)
