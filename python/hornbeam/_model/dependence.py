"""The grid on which partial dependence is measured."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._input.columns import (
    ORDERED_KINDS,
    Array,
    ColumnKind,
    Slot,
    add_array,
    find_missing,
    readable_numbers,
    rounds_integers,
)
from .._input.device import on_host
from .._input.table import (
    are_records,
    as_array,
    as_column,
    as_series,
    as_table,
    column_of_records,
    is_numeric_matrix,
    is_sparse,
    named_rows,
    pick_column,
)
from .._parameters.column_rules import ColumnFinder


class PartialDependence(NamedTuple):
    """A column's values, or a tuple of them for each column, and the mean prediction at each."""

    grid: Any
    means: Array


@dataclass(frozen=True)
class _Cells:
    """Some values of one column, and the way to put those at given positions into a table."""

    values: Array
    add: Callable[[Slot, Array], None]
    is_in_matrix: bool = False  # where a number may stand for a category's code, or for a time

    def at(self, rows: Array) -> _Cells:
        return _Cells(self.values[rows], lambda slot, some: self.add(slot, rows[some]))


def _cells_of_array(values: Array, is_in_matrix: bool = False) -> _Cells:
    def add(slot: Slot, rows: Array) -> None:
        if is_in_matrix:
            slot.table.add_dense(readable_numbers(values[rows, np.newaxis], slot.label))
        else:
            add_array(slot, values[rows])

    return _Cells(values, add, is_in_matrix)


def _cells_of_series(series: Any) -> _Cells:
    """They stay in their own library's form, which may hold more than NumPy's does."""
    from .._input.frames import add_series, present_cells, take_cells

    series = present_cells(series)
    return _Cells(np.asarray(series), lambda slot, rows: add_series(slot, take_cells(series, rows)))


def _cells_of_column(X: Any, core: _core.Model, place: int) -> _Cells:
    if is_sparse(X):
        return _cells_of_array(X.tocsc()[:, [place]].toarray()[:, 0], is_in_matrix=True)
    if isinstance(X, np.ndarray) and X.dtype.names is not None:
        X = {name: X[name] for name in X.dtype.names}
    X = named_rows(X, core)
    if are_records(X):
        key = pick_column(((key, key) for key in X[0]), core, place)
        return _cells_of_array(column_of_records(X, key))
    if isinstance(X, Mapping):
        column = pick_column(X.items(), core, place)
        series = as_series(column)
        return _cells_of_array(as_column(column)) if series is None else _cells_of_series(series)
    if not isinstance(X, np.ndarray | list | tuple):
        from .._input.frames import collected, frame_columns

        if (columns := frame_columns(collected(X))) is not None:
            return _cells_of_series(pick_column(columns, core, place))
    X = as_array(X, "X")
    if is_numeric_matrix(X) and not rounds_integers(X, readable_numbers(X, "X")):
        return _cells_of_array(readable_numbers(X[:, place], "X"), is_in_matrix=True)
    return _cells_of_array(X[:, place])


def _typical_cells(cells: _Cells, slot: Slot, n_points: int) -> _Cells:
    """All distinct values if they are few; otherwise quantiles, or the commonest."""
    if slot.expected == ColumnKind.EMBEDDING:
        raise ValueError(f"{slot.label} holds vectors, which have no order: give some as grid")
    rows = np.flatnonzero(~find_missing(cells.values))
    if len(rows) == 0:
        raise ValueError(f"{slot.label} has no values in X: give some as grid")
    keys = cells.values[rows]
    if keys.dtype.kind == "O" and slot.expected == ColumnKind.HASHED:
        keys = keys.astype(str)  # text and integers may be mixed
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    if len(first) <= n_points:
        return cells.at(rows[first])
    if slot.expected in ORDERED_KINDS:
        ranks = (np.arange(n_points) + 0.5) * len(rows) / n_points
        chosen = np.searchsorted(np.cumsum(counts), ranks)
    else:
        chosen = np.argsort(-counts, kind="stable")[:n_points]
    return cells.at(rows[first[np.unique(chosen)]])


def _given_cells(given: Any, own: _Cells, slot: Slot) -> _Cells:
    values = as_column(given)
    if values.ndim != 1 + (values.ndim > 1 and slot.expected == ColumnKind.EMBEDDING):
        raise ValueError(f"grid needs a list of values for {slot.label}, not {given!r:.80}")
    if slot.expected != ColumnKind.CODES or own.is_in_matrix:
        return _cells_of_array(values, own.is_in_matrix and is_numeric_matrix(values))
    # The model has no levels, so only X can tell which code a value has.
    row_of = {value: row for row, value in enumerate(own.values.tolist())}
    if unknown := [value for value in values.tolist() if value not in row_of]:
        raise ValueError(f"grid holds {unknown[0]!r}, which {slot.label} of X does not")
    return own.at(np.array([row_of[value] for value in values.tolist()], np.int64))


def _grids(grid: Any, n_columns: int) -> list[Any]:
    grids = [None] * n_columns if grid is None else list(grid)
    if n_columns == 0 or len(grids) != n_columns:
        raise ValueError(
            "columns must list one or more, and grid a list of values or None for each"
        )
    return grids


def partial_dependence(
    core: _core.Model,
    X: Any,
    columns: Any,
    grid: Any,
    n_points: int,
    fields: dict[str, Any],
    settings: tuple[Any, ...],
) -> PartialDependence:
    if not isinstance(n_points, Integral) or n_points < 1:
        raise ValueError(f"n_points must be a whole number above 0, not {n_points!r}")
    is_one = isinstance(columns, str) or not isinstance(columns, Iterable)
    places = list(map(ColumnFinder("columns", core).position, [columns] if is_one else columns))
    grids = [grid] if is_one else _grids(grid, len(places))
    X = on_host(X)
    table = as_table(X, model=core, **fields)
    # Scoring no rounds reports the faults of X, before anything here stumbles on them.
    core.predict(table, True, 0, 0, "cpu", 1, None)
    slots, axes = [], []
    for place, given in zip(places, grids, strict=True):
        label = f"column {core.names[place] if core.names else place!r}"
        slot = Slot(table, None, label, core.column_kind(place))
        own = _cells_of_column(X, core, place)
        axes.append(
            _typical_cells(own, slot, n_points) if given is None else _given_cells(given, own, slot)
        )
        slots.append(slot)
    shape = tuple(len(axis.values) for axis in axes)
    means = core.partial_dependence(
        table, *settings, _combinations(slots, axes, shape), np.array(places, np.int64)
    )
    values = tuple(axis.values for axis in axes)
    outputs = () if core.n_outputs == 1 else (core.n_outputs,)
    return PartialDependence(values[0] if is_one else values, means.reshape(*shape, *outputs))


def _combinations(slots: list[Slot], axes: list[_Cells], shape: tuple[int, ...]) -> _core.Table:
    points = _core.Table(math.prod(shape))
    for slot, axis, positions in zip(slots, axes, np.indices(shape), strict=True):
        axis.add(replace(slot, table=points, label=f"grid: {slot.label}"), positions.ravel())
    return points
