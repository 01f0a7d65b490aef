"""The caller's data as a table that C can read, without a copy wherever C can read it as it is."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np

from .. import _core
from .columns import (
    Array,
    ColumnKind,
    Slot,
    add_array,
    add_value,
    contiguous,
    holds_only_numbers,
    is_long,
    readable_numbers,
    rounds_integers,
)
from .device import device_table, is_on_gpu, on_host

_AddColumn = Callable[[Slot, Any], None]
Faults = dict[str, Exception]


def as_table(
    X: Any,
    *,
    label: Any = None,
    weight: Any = None,
    baseline: Any = None,
    model: _core.Model | None = None,
    faults: Faults | None = None,
) -> _core.Table:
    """A table that keeps alive the arrays it borrows.

    `X` is an array, a list of rows or of dicts, a sparse matrix, a data frame, or a dict of
    columns. Given the model that will read it, columns that the model does not use are not even
    looked at. Given `faults`, a named column that cannot be read is left out, and its error is
    put there.
    """
    table = _read(X, model, faults)
    for field, values in (("label", label), ("weight", weight), ("baseline", baseline)):
        if values is not None:
            table.set_field(field, field_matrix(field, values, table.n_rows))
    return table


def row_table(row: Any, model: _core.Model) -> _core.Table:
    """A table of one row, from a mapping (such as a pandas Series) or a sequence of values."""
    [row] = named_rows([row], model)
    if isinstance(row, Mapping) and model.names is None:
        raise TypeError("the model's columns have no names, so row must be a sequence, not a dict")
    if hasattr(row, "items"):
        return _from_columns(1, row.items(), add_value, model)
    if isinstance(row, str | bytes) or not isinstance(row, Iterable):
        raise TypeError(f"row must be a dict or a sequence of values, not {type(row).__name__}")
    values = row if isinstance(row, np.ndarray) else np.fromiter(row, object)
    if values.ndim != 1:
        raise ValueError(f"row must have one dimension, but has the shape {values.shape}")
    return _from_array(values[np.newaxis], model)


def _read(X: Any, model: _core.Model | None, faults: Faults | None) -> _core.Table:
    if isinstance(X, np.ndarray):
        return _from_array(X, model)
    X = named_rows(X, model)
    if are_records(X):
        return _from_records(X, model, faults)
    if isinstance(X, list | tuple):
        return _from_array(as_array(X, "X"), model)
    if is_sparse(X):
        return _from_sparse(X)
    if isinstance(X, Mapping):
        return _from_mapping(X, model, faults)
    if is_on_gpu(X):
        return device_table(X)
    if isinstance(X, str | PathLike):
        raise ValueError("X must be a 2D table, not a path or a text: read the file first")
    from .frames import add_series, collected, frame_columns

    X = collected(X)
    if (columns := frame_columns(X)) is not None:
        return _from_columns(len(X), columns, add_series, model, faults)
    return _from_array(as_array(X, "X"), model)


def is_sparse(X: Any) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X)


def is_of_frames(values: Any) -> bool:
    """Whether it is a frame library's object, told without importing narwhals."""
    return type(values).__module__.partition(".")[0] in ("narwhals", "pandas", "polars", "pyarrow")


def convertible(values: Any) -> Any:
    """Labels, weights and the like, in a form that NumPy converts rightly."""
    if not is_of_frames(values):
        return on_host(values)
    from .frames import for_numpy

    return for_numpy(values)


def as_array(values: Any, label: str) -> Array:
    try:
        array: Array = np.asanyarray(convertible(values))
    except ValueError as error:
        raise ValueError(f"{label} is not a rectangular array: {error}") from None
    # NumPy turns numbers beside text into text.
    if array.dtype.kind in "SU" and not isinstance(values, np.ndarray):
        return np.array(values, object)
    # And long integers beside floats into floats.
    if array.dtype.kind == "f" and isinstance(values, list | tuple) and is_long(array).any():
        objects = np.array(values, object)
        return objects if rounds_integers(objects, array) else array
    return array


def is_numeric_matrix(X: Array) -> bool:
    return X.dtype.kind in "biufcV" or (X.dtype.kind == "O" and holds_only_numbers(X))


def _from_array(X: Array, model: _core.Model | None) -> _core.Table:
    if X.dtype.names is not None and X.ndim == 1:
        return _from_mapping({name: X[name] for name in X.dtype.names}, model)
    if X.ndim != 2:
        advice = " Reshape your data with reshape(-1, 1) for one column, or (1, -1) for one row."
        raise ValueError(
            f"X must be a 2D table of rows and columns, but has the shape {X.shape}."
            + (advice if X.ndim == 1 else "")
        )
    table = _core.Table(len(X))
    if is_numeric_matrix(X) and not rounds_integers(X, numbers := readable_numbers(X, "X")):
        table.add_dense(numbers)
        return table
    for position in range(X.shape[1]):
        expected = ColumnKind.NONE if model is None else model.column_kind(position)
        add_array(Slot(table, None, f"column {position}", expected), X[:, position])
    return table


def as_column(values: Any) -> Array:
    try:
        return as_array(values, "a column")
    except ValueError:  # vectors beside nulls, or of several lengths
        return np.fromiter(values, object)


def as_series(values: Any) -> Any:
    """A frame's column, whose type may say more than NumPy's can; otherwise None."""
    if not is_of_frames(values):
        return None
    from . import frames

    return frames.as_series(values)


def _add_array_or_series(slot: Slot, column: Any) -> None:
    if isinstance(column, np.ndarray):
        add_array(slot, column)
    else:
        from .frames import add_series

        add_series(slot, column)


def are_records(X: Any) -> bool:
    return isinstance(X, list | tuple) and len(X) > 0 and isinstance(X[0], Mapping)


def named_rows(X: Any, model: _core.Model | None) -> Any:
    """Named tuples as dicts, where position would put a value under another column's name.

    Otherwise they stay sequences, since pandas renames the fields that are not identifiers.
    """
    if not (isinstance(X, list | tuple) and len(X) > 0 and hasattr(X[0], "_fields")):
        return X
    fields, names = X[0]._fields, () if model is None else model.names or ()
    if len(fields) == len(names):
        fields = [field for field, name in zip(fields, names, strict=True) if field != name]
    if set(fields).isdisjoint(names):
        return X
    return [row._asdict() if hasattr(row, "_asdict") else row for row in X]


def column_of_records(records: Sequence[Any], key: Any) -> Array:
    for row, record in enumerate(records):
        if key not in record:
            raise ValueError(f"column '{key}' is missing from row {row}; a null is None")
    return np.fromiter((record[key] for record in records), object, len(records))


def _keys_of_records(records: Sequence[Any]) -> list[Any]:
    for row, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise TypeError(f"row 0 of X is a dict, but row {row} is a {type(record).__name__}")
    return list(dict.fromkeys(chain.from_iterable(records)))


def _from_records(
    records: Sequence[Any], model: _core.Model | None, faults: Faults | None
) -> _core.Table:
    def add(slot: Slot, key: Any) -> None:
        add_array(slot, column_of_records(records, key))

    if model is not None and model.names is None:
        raise TypeError("the model's columns have no names, so rows must be sequences, not dicts")
    columns = ((key, key) for key in _keys_of_records(records))
    return _from_columns(len(records), columns, add, model, faults)


def _from_mapping(
    X: Mapping[Any, Any], model: _core.Model | None, faults: Faults | None = None
) -> _core.Table:
    columns = {
        name: as_column(values) if (series := as_series(values)) is None else series
        for name, values in X.items()
    }
    shapes = {
        column.shape[:1] if isinstance(column, np.ndarray) else (len(column),)
        for column in columns.values()
    }
    if len(shapes) != 1 or shapes == {()}:
        raise ValueError(
            "a dict as X must hold columns of one length; for a single row, use Model.predict_one"
        )
    return _from_columns(shapes.pop()[0], columns.items(), _add_array_or_series, model, faults)


def place_of_column(model: _core.Model, key: Any, position: int) -> tuple[str, int]:
    """The name that the model knows a frame's column by, and its place there or else -1."""
    name = str(key)
    if not model.names:
        return name, position
    if isinstance(key, tuple) and model.find_column(name) < 0:
        name = " ".join(map(str, key))  # as XGBoost names the columns of a MultiIndex
    return name, model.find_column(name)


def pick_column(columns: Iterable[tuple[Any, Any]], model: _core.Model, place: int) -> Any:
    """Of a frame's names and columns, the column that the model has at this place."""
    return next(
        column
        for position, (key, column) in enumerate(columns)
        if place_of_column(model, key, position)[1] == place
    )


def _from_columns(
    n_rows: int,
    columns: Iterable[tuple[Any, Any]],
    add: _AddColumn,
    model: _core.Model | None,
    faults: Faults | None = None,
) -> _core.Table:
    table = _core.Table(n_rows)
    needed = None if model is None else model.names
    for position, (key, column) in enumerate(columns):
        name = str(key)
        if "\0" in name:
            raise ValueError(f"the column name {name!r} holds a NUL character")
        expected: int = ColumnKind.NONE
        if model is not None:
            name, place = place_of_column(model, key, position)
            if place < 0:
                continue
            expected = model.column_kind(place)
        try:
            add(Slot(table, name, f"column '{name}'", expected), column)
        except (TypeError, ValueError) as error:
            if faults is None:
                raise
            faults.setdefault(name, error)
    # Without any column a table has no names, so C could only report its width.
    if needed and table.n_columns == 0:
        raise ValueError(f"the model needs column '{needed[0]}', which is missing")
    return table


def _add_compressed(table: _core.Table, X: Any) -> None:
    index_type = np.int32 if X.indptr.dtype == X.indices.dtype == np.int32 else np.int64
    n_stored = min(len(X.indices), len(X.data))
    table.add_sparse(
        X.format == "csr",
        X.shape[1],
        contiguous(X.indptr, index_type),
        contiguous(X.indices[:n_stored], index_type),
        contiguous(readable_numbers(X.data[:n_stored], "X")),
    )


def _from_sparse(X: Any) -> _core.Table:
    if X.ndim != 2:
        raise ValueError(f"X must be a 2D table of rows and columns, but has the shape {X.shape}")
    if X.format not in ("csr", "csc"):
        X = X.tocsr()
    table = _core.Table(X.shape[0])
    try:
        _add_compressed(table, X)
    except ValueError as error:
        # C's check is trusted over SciPy's flag, which goes stale when arrays are edited.
        if "out of order" not in str(error):
            raise
        X = X.copy()
        X.check_format(full_check=True)
        X.sum_duplicates()
        _add_compressed(table, X)
    return table


def field_matrix(field: str, values: Any, n_rows: int) -> Array:
    array = readable_numbers(as_array(values, field), field)
    if array.ndim not in (1, 2) or len(array) != n_rows:
        raise ValueError(f"{field} has the shape {array.shape}, but X has {n_rows} rows")
    return contiguous(array[:, np.newaxis] if array.ndim == 1 else array)
