"""A `Dataset` whose rows are read a batch at a time."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import chain
from os import PathLike
from os.path import abspath
from typing import Any

import numpy as np

from .. import _core
from .._input.columns import Array
from .._input.device import on_host
from .._input.labels import as_shares
from .._input.row_fields import Numbering
from .._limits import MAX_OUTPUTS
from .._parameters.values import CoreParams
from .._wording import naming
from .batch_fields import ClassSearch, Keys
from .batch_sources import Roles
from .dataset import Dataset

# A batch's number, and its rows.
Batch = tuple[int, Dataset]


class BatchedDataset(Dataset):
    """`origins` says where batches came from, by number, for the messages that name one."""

    def __init__(
        self,
        start: Callable[[], Iterable[Any]],
        roles: Roles,
        folder: str | PathLike[str] | None,
        origins: Mapping[int, str] | None = None,
    ) -> None:
        self._start = start
        self._origins = {} if origins is None else origins
        self._roles = roles
        self._folder = None if folder is None else abspath(folder)
        _core.batched_table(lambda index: None, self._folder)  # A bad folder is refused now.
        self._locks = {}
        self._binned = None
        self._required: list[str] | None = None
        self._numberings: Mapping[str, Numbering] = {}
        self._outline: _core.Table | None = None
        self._begun: Iterator[Batch] | None = None

    def __repr__(self) -> str:
        rows = "" if self._binned is None else f": {self._n_rows:,} rows"
        return f"<hornbeam.Dataset of batches{rows}>"

    @contextmanager
    def _naming_origin(self) -> Iterator[None]:
        try:
            yield
        except (TypeError, ValueError) as error:
            batch = re.search(r"\bbatch (\d+)(?=: )", str(error))
            if batch is not None and (origin := self._origins.get(int(batch[1]))):
                error.args = (str(error).replace(batch[0], f"{batch[0]} ({origin})", 1),)
            raise

    def _read(self) -> Iterator[Batch]:
        for index, batch in enumerate(self._start()):
            with self._naming_origin(), naming(f"batch {index}"):
                arguments = self._roles.arguments(batch)
                rows = Dataset(**arguments | {"X": on_host(arguments["X"])})
            yield index, rows

    def _pass(self) -> Iterator[Batch]:
        begun, self._begun = self._begun, None
        return begun or self._read()

    def _parts(self) -> Iterator[Dataset]:
        return (rows for _, rows in self._pass() if rows._n_rows > 0)

    def _renumber(self, numberings: Mapping[str, Numbering]) -> None:
        self._numberings = numberings

    @property
    def _n_rows(self) -> int:
        if self._binned is not None:
            return self._binned[1].describe()[0]
        return sum(rows._n_rows for _, rows in self._pass())

    @property
    def _columns(self) -> _core.Table:
        if (columns := self._known_columns()) is None:
            raise ValueError("the batches have no rows")
        return columns

    def _known_columns(self) -> _core.Table | None:
        """The first batch's. The pass that is begun to see them goes on as the first."""
        if self._outline is None:
            batches = self._read()
            seen: list[Batch] = []
            while not seen or seen[-1][1]._n_rows == 0:
                if (batch := next(batches, None)) is None:
                    return None
                seen.append(batch)
            table = seen[-1][1]._table
            self._assume_columns(table.names or [], table.n_columns)
            self._begun = chain(seen, batches)
        return self._outline

    def _assume_columns(self, names: list[str], n_columns: int) -> None:
        self._outline = _core.Table(0)
        if not names:
            self._outline.add_dense(np.empty((0, n_columns), float))
        for name in names:
            self._outline.add_numbers(name, np.empty(0, float), None)

    def _require_columns(self, names: list[str] | None) -> None:
        self._required = names

    def _labels_are_classes(self) -> bool:
        search = ClassSearch()
        for index, rows in self._pass():
            if np.ndim(rows._y) != 1:
                return False
            labels, is_used = rows._labels()
            if labels.dtype.kind not in "biuf":
                return True
            used = labels if is_used is None else labels[is_used]
            if not np.all((used >= 0) & (used.astype(float) < MAX_OUTPUTS) & (used % 1 == 0)):
                return False
            with naming(f"batch {index}"):
                search.add(labels, is_used)
        classes = search.classes()
        return np.array_equal(classes, np.arange(len(classes)))

    def _bin(
        self,
        params: CoreParams,
        has_classes: bool,
        classes: Array | None,
        earlier: _core.Model | None,
    ) -> tuple[_core.Dataset, Array | None]:
        reader = _Reader(self, has_classes, classes, params.get("loss"))
        with self._naming_origin(), closing(reader):
            bins = _core.Dataset(params, _core.batched_table(reader.read, self._folder), earlier)
        return bins, reader.classes

    def _add_for_evaluation(
        self, trainer: _core.Trainer, index: int, classes: Array | None, loss: object
    ) -> None:
        reader = _Reader(self, classes is not None, classes, loss)
        with self._lock, self._naming_origin(), naming(f"eval_set {index}"), closing(reader):
            trainer.add_eval_set(_core.batched_table(reader.read, self._folder))


def _with_strings_read(y: Any) -> Any:
    """Each look at a frame's column of strings would make an object of every one again."""
    if isinstance(y, list | tuple | np.ndarray):
        return y
    labels = np.asarray(y)
    return labels if labels.dtype == object and labels.ndim == 1 else y


def _has_several_columns(y: Any) -> bool:
    shares = as_shares(y)
    return shares is not None and shares.shape[1:] not in ((), (1,))


def _other_labels(which: str) -> ValueError:
    return ValueError(
        f"the batches changed: {which} over them gave other labels. Every pass must give the same "
        "rows in the same order"
    )


class _Reader:
    """Gives C its batches. Unknown classes are found in the first pass, which has no labels."""

    def __init__(
        self, dataset: BatchedDataset, has_classes: bool, classes: Array | None, loss: object
    ) -> None:
        self.classes = classes
        self._dataset = dataset
        self._loss = loss
        self._seeks_classes = has_classes and classes is None
        self._checksum: int | None = None
        self._n_rows = 0
        self._keys = {
            field: dataset._numberings.get(field) or Keys(field) for field in ("group", "time")
        }
        self.close()

    def close(self) -> None:
        self._tables: Iterator[_core.Table] = iter(())

    def read(self, index: int) -> _core.Table | None:
        """The generator keeps the table alive until the next call."""
        if index == 0:
            self._tables = self._one_pass()
        return next(self._tables, None)

    def _one_pass(self) -> Iterator[_core.Table]:
        search = ClassSearch() if self._seeks_classes else None
        n_rows = 0
        for index, rows in self._dataset._pass():
            n_rows += rows._n_rows
            if rows._n_rows > 0:
                with naming(f"batch {index}"):
                    self._complete(rows, search)
            yield rows._table
        if search is not None:
            self._conclude(search, n_rows)

    def _complete(self, rows: Dataset, search: ClassSearch | None) -> None:
        rows._require_columns(self._dataset._required)
        for field, keys in self._keys.items():
            if rows._keys[field] is not None:
                rows._table.set_field(field, keys.numbers(rows._keys[field], rows._n_rows))
        if search is not None or self.classes is not None:
            rows._y = _with_strings_read(rows._y)
        if search is not None and _has_several_columns(rows._y):
            self.classes = rows._find_classes()
        elif search is not None:
            search.add(*rows._labels())
        if self.classes is not None or search is None:
            self._set_labels(rows)

    def _set_labels(self, rows: Dataset) -> None:
        try:
            rows._set_labels(self.classes, self._loss)
        except ValueError as error:
            if self._checksum is None:
                raise
            raise _other_labels("a later pass") from error

    def _conclude(self, search: ClassSearch, n_rows: int) -> None:
        """C compares the labels of the later passes, but not with those of the first."""
        if self._checksum is None:
            self._checksum, self._n_rows = search.checksum, n_rows
            self.classes = search.classes() if self.classes is None else self.classes
            return
        self._seeks_classes = False
        if search.checksum != self._checksum and n_rows == self._n_rows:
            raise _other_labels("pass 2")
