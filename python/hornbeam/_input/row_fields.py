"""Groups and times of any type, as the numbers that C takes."""

from __future__ import annotations

import sys
from datetime import datetime
from typing import Any

import numpy as np

from .columns import Array, contiguous, in_utc, readable_numbers
from .labels import class_numbers, is_absent
from .table import convertible


def group_numbers(group: Any, n_rows: int) -> Array:
    """A number for each row, equal where the ids are."""
    ids = present_values("group", group, n_rows)
    if ids.dtype.kind != "O":
        return as_field(
            ids if ids.dtype.kind in "biufmM" else np.unique(ids, return_inverse=True)[1]
        )
    return _places(ids, list(dict.fromkeys(ids)))


def time_numbers(time: Any, n_rows: int) -> Array:
    """A number for each row, in the order of the times."""
    times = present_values("time", time, n_rows)
    if times.dtype.kind in "biufmM":
        return as_field(times)
    try:
        return _places(times, sorted(set(times)))
    except TypeError as error:
        raise TypeError(f"time holds values that cannot be put in order: {error}") from None


KEY_NUMBERS = {"group": group_numbers, "time": time_numbers}


class Numbering:
    """This worker's distinct groups or times, and their numbers among those of all workers."""

    def __init__(self, field: str, distinct: Array, numbers: Array) -> None:
        self._field, self._distinct, self._numbers = field, distinct, numbers

    def numbers(self, values: object, n_rows: int) -> Array:
        keys = present_values(self._field, values, n_rows)
        return self._numbers[class_numbers(keys, self._distinct, None)]


def _instant_of(text: Any, row: int) -> Any:
    """Other text would sort, but seldom as the dates that it spells."""
    try:
        return in_utc(datetime.fromisoformat(text))
    except (TypeError, ValueError):
        raise TypeError(
            "time must hold numbers, dates or datetimes, and not text unless all is ISO 8601; "
            f"row {row} has {text!r:.80}"
        ) from None


def _without_text(times: Array) -> Array:
    if times.dtype.kind not in "OSUT" or not any(
        issubclass(of_type, str | bytes) for of_type in set(map(type, times))
    ):
        return times
    texts = times.tolist()
    return np.array(list(map(_instant_of, texts, range(len(texts)))), "M8[us]")


def _places(objects: Array, distinct: list[Any]) -> Array:
    places = dict(zip(distinct, range(len(distinct)), strict=True))
    return as_field(np.fromiter(map(places.__getitem__, objects), np.int64, len(objects)))


def as_field(values: Array) -> Array:
    numbers = values.astype(np.int64) if values.dtype.kind in "mM" else values
    return contiguous(readable_numbers(numbers, "a field")[:, np.newaxis])


def _as_array(values: Any) -> Array:
    if not isinstance(values, np.ndarray | list | tuple) and (
        {"pandas", "polars", "pyarrow"} & sys.modules.keys()
    ):
        import narwhals as nw

        # Unlike NumPy, narwhals reads a time zone's instants without making objects of them.
        series = nw.from_native(values, series_only=True, pass_through=True)
        if isinstance(series, nw.Series) and series.dtype == nw.Datetime:
            return series.to_numpy()
    array = np.asarray(values)
    # NumPy turns numbers beside text into text, and long integers beside others into floats.
    if isinstance(values, list | tuple) and array.dtype.kind in "SUf":
        return np.array(values, object)
    return array


def present_values(field: str, values: Any, n_rows: int) -> Array:
    array = _as_array(convertible(values))
    if array.shape not in ((n_rows,), (n_rows, 1)):
        advice = "; give each row's id, not each group's size" if field == "group" else ""
        raise ValueError(f"{field} has the shape {array.shape}, but X has {n_rows} rows{advice}")
    array = array.reshape(n_rows)
    row = None
    if np.ma.is_masked(values):
        row = int(np.ma.getmaskarray(values).argmax())
    elif array.dtype.kind in "mM" and np.isnat(array).any():
        row = int(np.isnat(array).argmax())
    elif array.dtype.kind == "O" and any(map(is_absent, set(array))):
        row = next(row for row, value in enumerate(array) if is_absent(value))
    if row is not None:
        raise ValueError(f"the {field} of row {row} is missing or not finite")
    return _without_text(array) if field == "time" else array
