"""Labelled rows, for training or for evaluation."""

from __future__ import annotations

import copy
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._input.classes import read_classes, spell_classes
from .._input.columns import Array
from .._input.labels import as_labels, as_shares, class_numbers, find_classes
from .._input.row_fields import KEY_NUMBERS, Numbering
from .._input.survival_labels import time_bounds
from .._input.table import Faults, as_table, convertible, field_matrix
from .._limits import MAX_OUTPUTS, MAX_ROWS
from .._parameters.peer_arguments import advises
from .._parameters.values import BINNING, CLASS_LOSSES, SURVIVAL_LOSSES, CoreParams, for_core
from .._wording import naming
from .batch_sources import Batches, Names, Roles, restartable
from .parquet import ParquetFiles, Paths


class Dataset:
    """A table with its labels, binned by the first fit and reused by later ones.

    It borrows its arrays, so leave them unchanged while it is in use. A fit that asks for other
    `max_bins` or `categorical_features` bins it again.

    Args:
        X: An array, a sparse matrix or a data frame. NaN is a missing value.
        y: A number, or for "log_loss" a class label of any type, for each row. For a survival
            loss, what `Survival` takes.
        sample_weight: Rows of weight zero are dropped, and the rest rescaled to mean 1.
        baseline: Raw scores that the model's own are added to.
        group: An id of any type for each row, in any order. A row's target statistics come from
            other groups, and validation keeps a group together.
        time: A number, date or datetime for each row. A row's target statistics come from earlier
            rows, and validation follows the order of time.
    """

    __module__ = "hornbeam"

    # The model whose way of reading columns is followed, if the rows are for only that one.
    _reader: _core.Model | None = None
    # The classes of all workers, if these are the rows of one.
    _agreed_classes: Array | None = None
    # As they were given. Batches and loaded bins keep neither.
    _y: Any = None
    _group: Any = None

    @advises
    def __init__(
        self,
        X: Any,
        y: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        group: ArrayLike | None = None,
        baseline: ArrayLike | None = None,
        time: ArrayLike | None = None,
    ) -> None:
        if y is None:
            raise ValueError("training requires y to be passed, but the target y is None")
        y, sample_weight, group, time = map(convertible, (y, sample_weight, group, time))
        if isinstance(y, np.ndarray) and y.ndim > 0 and len(y) > MAX_ROWS:
            raise ValueError(f"y has {len(y)} rows; a fit takes at most {MAX_ROWS}")
        # An evaluation set may have columns that the fit never reads, so their errors must wait.
        self._faults: Faults = {}
        self._table = as_table(
            X, weight=sample_weight, baseline=baseline, model=self._reader, faults=self._faults
        )
        if self._table.n_columns == 0:
            self._require_columns(None)
            raise ValueError(
                f"X is empty: it has 0 feature(s) (shape=({self._table.n_rows}, 0)) "
                "while a minimum of 1 is required."
            )
        self._keys = {"group": group, "time": time}
        self._renumber({})
        self._group = group
        self._y = y.toarray() if hasattr(y, "toarray") else y
        self._weights = sample_weight
        self._locks: dict[int, threading.Lock] = {}
        self._binned: tuple[object, _core.Dataset, Array | None] | None = None

    @staticmethod
    def from_batches(
        batches: Batches,
        y: Names = None,
        *,
        columns: Sequence[str] | None = None,
        sample_weight: str | None = None,
        group: str | None = None,
        baseline: Names = None,
        time: str | None = None,
        folder: str | PathLike[str] | None = None,
    ) -> Dataset:
        """Rows that are read a batch at a time. Fits give the models that one table of them would.

        Args:
            batches: An iterable that can be read several times, or a function that makes one. It
                must give the same rows in the same order each time. A batch is `(X, y)`, or
                `(X, y, fields)` with a dict of `Dataset`'s other arguments.
            y: Makes each batch a single frame instead, and names its column or columns of labels.
                `sample_weight`, `group`, `baseline` and `time` name columns likewise.
            columns: Those to learn from. By default, the time and all that are not named.
            folder: Where the bins, and what fits keep for each row, are mapped from temporary
                files. By default they are in memory.
        """
        from .batches import BatchedDataset

        roles = Roles(columns, y, sample_weight, group, baseline, time)
        return BatchedDataset(restartable(batches), roles, folder)

    @staticmethod
    def from_parquet(
        paths: Paths,
        y: str | Sequence[str],
        *,
        columns: Sequence[str] | None = None,
        sample_weight: str | None = None,
        group: str | None = None,
        baseline: Names = None,
        time: str | None = None,
        folder: str | PathLike[str] | None = None,
        batch_rows: int | None = None,
    ) -> Dataset:
        """As `from_batches`, for Parquet files, which pyarrow reads.

        Args:
            paths: A file, a folder or a pattern, or a list of them. The files of a folder or a
                pattern are read in the order of their names.
            batch_rows: How many rows are read at a time. It does not change the model.
        """
        from .batches import BatchedDataset

        roles = Roles(columns, y, sample_weight, group, baseline, time)
        files = ParquetFiles(paths, roles.needed(), batch_rows)
        return BatchedDataset(files.read, roles, folder, files.origins)

    @classmethod
    def _for_model(
        cls,
        model: _core.Model,
        classes: Array | None,
        X: Any,
        y: ArrayLike,
        loss: object = None,
        **fields: Any,
    ) -> Dataset:
        """The columns that the model reads, with labels numbered as its classes are."""
        rows = cls.__new__(cls)
        rows._reader = model
        cls.__init__(rows, X, y, **fields)
        rows._require_columns(None)
        rows._set_labels(classes, loss)
        return rows

    def __repr__(self) -> str:
        return f"<hornbeam.Dataset: {self._n_rows:,} rows, {self._columns.n_columns:,} columns>"

    @property
    def _lock(self) -> threading.Lock:
        """A forked child gets its own, since it lacks the thread that may hold its parent's."""
        return self._locks.setdefault(os.getpid(), threading.Lock())

    @property
    def _n_rows(self) -> int:
        return self._table.n_rows

    @property
    def _columns(self) -> _core.Table | _core.Model:
        """What has the columns' names and their number."""
        return self._table

    def _known_columns(self) -> _core.Table | _core.Model | None:
        """None for batches without a row, which show no columns."""
        return self._columns

    def _assume_columns(self, names: list[str], n_columns: int) -> None:
        """Gives such batches the columns that other workers have."""

    def save(self, path: str | PathLike[str], params: Mapping[str, Any] | None = None) -> None:
        """Writes the binned rows, with their labels and other fields, for `Dataset.load`.

        Args:
            params: Those of the fits to come. `max_bins`, the kinds of the columns and whether
                the loss takes classes are fixed by them. By default, the last fit's.
        """
        self._require_columns(None)
        binned = self._binned
        if params is None and binned is not None:
            return binned[1].save(path)
        core_params = for_core(params or {}, self._columns)
        loss = core_params.get("loss", "auto")
        has_classes = self._labels_are_classes() if loss == "auto" else loss in CLASS_LOSSES
        self._bins(core_params, has_classes)[0].save(path)

    def _labels_are_classes(self) -> bool:
        """They are not numbers, or are 0, 1 and so on, which then serve any loss."""
        if np.ndim(self._y) != 1:
            return False
        labels, is_used = self._labels()
        if labels.dtype.kind not in "biuf":
            return True
        distinct = np.unique(labels if is_used is None else labels[is_used])
        return len(distinct) <= MAX_OUTPUTS and np.array_equal(distinct, np.arange(len(distinct)))

    @staticmethod
    def load(path: str | PathLike[str]) -> Dataset:
        """Reads what `save` wrote. Fits on it give the models that they would have given."""
        return _LoadedDataset(_core.load_dataset(path))

    def _parts(self) -> Iterator[Dataset]:
        """Those of its batches that have rows, or else itself if it has."""
        return iter([self] if self._n_rows > 0 else [])

    def _shared(self, classes: Array | None, numberings: Mapping[str, Numbering]) -> Dataset:
        """A copy for one fit in a cluster, whose bins are of no use to any other."""
        shared = copy.copy(self)
        shared._binned, shared._agreed_classes = None, classes
        shared._renumber(numberings)
        return shared

    def _renumber(self, numberings: Mapping[str, Numbering]) -> None:
        """Groups or times that have no numbering lose any that another cluster gave them."""
        for field, keys in self._keys.items():
            numbers = numberings[field].numbers if field in numberings else KEY_NUMBERS[field]
            if keys is not None:
                self._table.set_field(field, numbers(keys, self._n_rows))

    def _require_columns(self, names: list[str] | None) -> None:
        """Raises the error of an unreadable column among these; None stands for all."""
        for name, error in self._faults.items():
            if names is None or name in names:
                raise error

    def _labels(self) -> tuple[Array, Array | None]:
        """Class labels, and which rows have weight if not all do."""
        labels = as_labels(self._y)
        if len(labels) != self._table.n_rows:
            raise ValueError(f"y has {len(labels)} labels, but X has {self._table.n_rows} rows")
        if self._weights is None:
            return labels, None
        is_used = field_matrix("weight", self._weights, len(labels))[:, 0] != 0
        return labels, None if np.all(is_used) else is_used

    def _find_classes(self) -> Array:
        shares = as_shares(self._y)
        if shares is None:
            return find_classes(*self._labels())
        return np.arange(max(2, shares.shape[1] if shares.ndim == 2 else 1))

    def _has_shares_of(self, classes: Array) -> bool:
        """Fractions are labels like any other where the classes themselves are fractions."""
        is_fractional = classes.dtype.kind == "f" and bool(np.any(classes % 1))
        return not is_fractional and as_shares(self._y) is not None

    def _set_labels(self, classes: Array | None, loss: object = None) -> None:
        values = time_bounds(self._y, self._n_rows) if loss in SURVIVAL_LOSSES else self._y
        if classes is not None and not self._has_shares_of(classes):
            labels, is_used = self._labels()
            values = class_numbers(labels, classes, is_used)
        self._table.set_field("label", field_matrix("y", values, self._table.n_rows))

    def _bins(
        self,
        params: CoreParams,
        has_classes: bool,
        earlier: _core.Model | None = None,
        classes: Array | None = None,
    ) -> tuple[_core.Dataset, Array | None]:
        """The binned rows, and their classes: those of an `earlier` model, if it has any."""
        key = (
            has_classes,
            params.get("loss") in SURVIVAL_LOSSES,
            earlier,
            *(params.get(name, "auto") for name in BINNING),
        )
        with self._lock:
            if self._binned is None or self._binned[0] != key:
                self._binned = None
                if classes is None or not has_classes:
                    classes = self._agreed_classes
                bins, classes = self._bin(params, has_classes, classes, earlier)
                if classes is not None:
                    bins.set_classes(*spell_classes(classes))
                self._binned = key, bins, classes
            return self._binned[1:]

    def _bin(
        self,
        params: CoreParams,
        has_classes: bool,
        classes: Array | None,
        earlier: _core.Model | None,
    ) -> tuple[_core.Dataset, Array | None]:
        if has_classes and classes is None:
            classes = self._find_classes()
        self._set_labels(classes, params.get("loss"))
        return _core.Dataset(params, self._table, earlier), classes

    def _add_for_evaluation(
        self, trainer: _core.Trainer, index: int, classes: Array | None, loss: object
    ) -> None:
        with self._lock, naming(f"eval_set {index}"):
            self._set_labels(classes, loss)
            trainer.add_eval_set(self._table)


def as_dataset(X: Any, y: Any, **fields: Any) -> Dataset:
    """From an estimator's arguments, whose X may be a Dataset already."""
    if not isinstance(X, Dataset):
        return Dataset(X, y, **fields)
    for name, values in ({"y": y} | fields).items():
        if values is not None:
            raise ValueError(f"X is a Dataset, so {name} must be given to that and not to fit")
    return X


class _LoadedDataset(Dataset):
    """Bins without the table that they came from."""

    def __init__(self, bins: _core.Dataset) -> None:
        self._loaded = bins
        self._n_loaded, self._outline = bins.describe()
        spelt = self._outline.classes()
        self._classes = None if spelt is None else read_classes(*spelt)
        self._faults = {}
        self._binned = None, bins, self._classes

    @property
    def _n_rows(self) -> int:
        return self._n_loaded

    @property
    def _columns(self) -> _core.Model:
        return self._outline

    def _labels_are_classes(self) -> bool:
        return self._classes is not None

    def _parts(self) -> Iterator[Dataset]:
        raise ValueError("a loaded Dataset was binned without the other workers' rows: pass X")

    def _bins(
        self,
        params: CoreParams,
        has_classes: bool,
        earlier: _core.Model | None = None,
        classes: Array | None = None,
    ) -> tuple[_core.Dataset, Array | None]:
        classes = self._classes
        if earlier is not None:
            raise ValueError("init_model scores raw rows, which a loaded Dataset lacks: pass X")
        if has_classes and classes is None:
            raise ValueError(
                "this Dataset was saved with numbers as its labels, and the loss takes classes: "
                "save it with that loss in params"
            )
        if not has_classes and classes is not None and classes.tolist() != [*range(len(classes))]:
            raise ValueError(
                "this Dataset was saved with classes as its labels, and the loss takes numbers: "
                "set loss, or save it with that loss in params"
            )
        return self._loaded, classes if has_classes else None

    def _add_for_evaluation(
        self, trainer: _core.Trainer, index: int, classes: Array | None, loss: object
    ) -> None:
        raise ValueError(
            f"eval_set {index} is a loaded Dataset, which lacks the raw rows that must be binned "
            "as the training rows are: pass (X, y)"
        )
