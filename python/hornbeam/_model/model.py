"""A forest with all that it needs to read raw input."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Integral, Real
from os import PathLike, fsdecode
from typing import Any, NoReturn, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _export
from .._core import Model as CoreModel
from .._core import (
    Stages,
    calibrate,
    load_model,
    model_from_bytes,
    predict_bounds,
    predict_survival,
)
from .._dataset.dataset import Dataset
from .._input.classes import as_classes, loses_types, read_classes, spell_classes
from .._input.device import beside, deliver, on_host
from .._input.table import as_table, row_table
from .._parameters.values import for_core
from .._wording import naming, printable
from . import summary
from .dependence import PartialDependence, partial_dependence
from .importance import importance
from .shap import explain

Scores = NDArray[np.float64]
Rounds = int | tuple[int, int] | None

_ALL_ROUNDS = (0, -1)


def _round_range(rounds: Rounds) -> tuple[int, int]:
    if rounds is None:
        return _ALL_ROUNDS
    pair = tuple(rounds) if isinstance(rounds, tuple | list) else (0, rounds)
    if len(pair) != 2 or not all(isinstance(end, Integral) for end in pair):
        raise TypeError(f"rounds must be a count or a (first, end) pair, not {rounds!r}")
    if min(pair) < 0:
        raise ValueError(f"rounds must not be negative, but is {rounds!r}")
    return pair[0], pair[1]


class Model:
    """What training, `convert` or `Model.load` returns. Immutable, and safe to share by threads.

    Input may be an array, a list of rows or of dicts, a sparse matrix, a data frame or a dict of
    columns. When both the model and the input have names, columns match by name and extra ones are
    ignored; otherwise they match by position. Categories match by value. Results for a CuPy,
    PyTorch or JAX array on a GPU stay there, as the same kind of array.
    """

    __module__ = "hornbeam"
    __slots__ = ("__weakref__", "_classes", "_core")
    _core: CoreModel
    _classes: NDArray[Any] | None

    def __init__(self) -> None:
        raise TypeError("a Model comes from training, hornbeam.convert or Model.load")

    @classmethod
    def _wrap(cls, core: CoreModel, *, classes: ArrayLike | None = None) -> Model:
        """The model around a handle, with the given labels in place of any that it has."""
        if classes is None:
            spelt = core.classes()
            return cls._assemble(core, None if spelt is None else read_classes(*spelt))
        labels = as_classes(classes)
        if labels.ndim != 1:
            raise ValueError(f"classes must have one dimension, not the shape {labels.shape}")
        return cls._assemble(core.with_classes(*spell_classes(labels)), labels)

    @classmethod
    def _assemble(cls, core: CoreModel, classes: NDArray[Any] | None) -> Model:
        model = object.__new__(cls)
        if classes is not None:
            classes.flags.writeable = False
        object.__setattr__(model, "_core", core)
        object.__setattr__(model, "_classes", classes)
        return model

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Model is immutable")

    def predict(
        self,
        X: Any,
        *,
        raw: bool = False,
        baseline: ArrayLike | None = None,
        rounds: Rounds = None,
        device: str = "auto",
        n_jobs: int | None = None,
        kernel: str | None = None,
    ) -> Scores:
        """Scores of shape (rows,), or (rows, outputs).

        Args:
            raw: Leave out the link. With it, a binary model gives the second class's probability.
            baseline: Added to the raw scores, and of their shape.
            rounds: Use the first so many rounds, or those from `first` up to but not including
                `end`, given as a pair. The base score is always added.
            device: "auto" (where the data lies), or a name from `hornbeam.devices()`.
            n_jobs: At most this many threads. By default, the cores that the process may use.
            kernel: Force one of `hornbeam.kernels()`. All give the same bits.
        """
        first, end = _ALL_ROUNDS if rounds is None else _round_range(rounds)
        core = self._core
        # The binding takes a single row of floats as it is.
        scores = core.predict(
            X if baseline is None else None, raw, first, end, device, n_jobs, kernel
        )
        if scores is not None:
            return scores
        table = as_table(X, baseline=baseline, model=core)
        scores = core.predict(table, raw, first, end, device, n_jobs, kernel)
        return cast(Scores, deliver(X, scores, np.float64))

    def staged_predict(
        self,
        X: Any,
        *,
        raw: bool = False,
        baseline: ArrayLike | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> Iterator[Scores]:
        """What `predict` gives after each round, in time that is linear in the rounds.

        It borrows `X` until the last stage.
        """
        table = as_table(X, baseline=baseline, model=self._core)
        stages = Stages(self._core, (table, raw, *_ALL_ROUNDS, device, n_jobs, None))
        return (beside(X, stages.next()) for _ in range(self.n_rounds))

    def predict_interval(
        self,
        X: Any,
        coverage: float = 0.9,
        *,
        baseline: ArrayLike | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> Scores:
        """Low and high ends that hold the label in that share of new rows.

        The shape is (rows, 2), or (rows, outputs, 2). An automatic fit calibrates its model for
        this; for others, see `calibrate`.
        """
        bounds = self._bounds(X, False, coverage, baseline, device, n_jobs)
        shape = (len(bounds), 2) if self.n_outputs == 1 else (len(bounds), self.n_outputs, 2)
        return cast(Scores, beside(X, bounds.reshape(shape)))

    def predict_set(
        self,
        X: Any,
        coverage: float = 0.9,
        *,
        baseline: ArrayLike | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> NDArray[np.bool_]:
        """Flags of shape (rows, classes) that hold the true class in that share of new rows.

        The likeliest class is always flagged. See `predict_interval`.
        """
        return cast(
            NDArray[np.bool_], beside(X, self._bounds(X, True, coverage, baseline, device, n_jobs))
        )

    def _bounds(
        self,
        X: Any,
        wants_sets: bool,
        coverage: float,
        baseline: ArrayLike | None,
        device: str,
        n_jobs: int | None,
    ) -> NDArray[Any]:
        if not isinstance(coverage, Real):
            raise TypeError(f"coverage must be a number, not {coverage!r}")
        table = as_table(X, baseline=baseline, model=self._core)
        call = table, False, *_ALL_ROUNDS, device, n_jobs, None
        return predict_bounds(self._core, wants_sets, coverage, call)

    def predict_survival(
        self,
        X: Any,
        times: ArrayLike,
        *,
        baseline: ArrayLike | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> Scores:
        """The chance that each row has had no event by each time, of shape (rows, times)."""
        moments = np.atleast_1d(on_host(times))
        if moments.ndim != 1 or moments.dtype.kind not in "iuf":
            raise ValueError("times must be a list of numbers, in the units of the labels")
        table = as_table(X, baseline=baseline, model=self._core)
        call = table, False, *_ALL_ROUNDS, device, n_jobs, None
        curves = predict_survival(self._core, np.array(moments, np.float64), call)
        return cast(Scores, beside(X, curves))

    def calibrate(
        self, X: Any, y: ArrayLike, *, baseline: ArrayLike | None = None, n_jobs: int | None = None
    ) -> Model:
        """A copy that gives intervals or sets, from rows that the model was not fitted to."""
        rows = Dataset._for_model(self._core, self._classes, X, y, baseline=baseline)
        params = for_core({"n_jobs": n_jobs}, rows._table)
        return self._assemble(calibrate(self._core, params, rows._table), self._classes)

    def refit(
        self,
        X: Any,
        y: ArrayLike,
        params: Mapping[str, Any],
        *,
        keep: float = 0,
        sample_weight: ArrayLike | None = None,
        baseline: ArrayLike | None = None,
        group: ArrayLike | None = None,
    ) -> Model:
        """A copy with the same splits, and the leaves that boosting on these rows gives them.

        Args:
            params: As for `train`. A model does not record its loss or learning rate.
            keep: The share of its old value that each leaf keeps.
        """
        from .refit import refit

        fields = {"sample_weight": sample_weight, "baseline": baseline, "group": group}
        return self._assemble(refit(self, X, y, params, keep, fields), self._classes)

    def predict_one(
        self, row: Mapping[str, Any] | Sequence[Any] | NDArray[Any], *, raw: bool = False
    ) -> float | Scores:
        """The score of one row, given by name or in order: a float, or an array of outputs."""
        score = self._core.predict_one(row, raw)
        if score is not None:
            return score
        is_array = type(row) is np.ndarray and row.ndim == 1
        source = cast(Scores, row)[np.newaxis] if is_array else row_table(row, self._core)
        scores = self.predict(source, raw=raw)
        return float(scores[0]) if scores.ndim == 1 else cast(Scores, scores[0])

    def apply(
        self,
        X: Any,
        *,
        rounds: Rounds = None,
        device: str = "auto",
        n_jobs: int | None = None,
        kernel: str | None = None,
    ) -> NDArray[np.int32]:
        """The leaf that each row reaches in each tree, of shape (rows, trees).

        A converted model numbers its leaves as its source does.
        """
        table = as_table(X, model=self._core)
        leaves = self._core.apply(table, True, *_round_range(rounds), device, n_jobs, kernel)
        return cast(NDArray[np.int32], deliver(X, leaves, np.int32))

    def shap_values(
        self,
        X: Any,
        *,
        background: Any = None,
        rounds: Rounds = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> Scores:
        """Exact SHAP values, of shape (rows, columns + 1) or (rows, outputs, columns + 1).

        They are in the order of the model's columns, and the last is the baseline. Each row sums to
        its raw score. The arguments not described here are those of `predict`.

        Args:
            background: A table of typical rows, from which unknown columns take their values.
                Without one, a split on an unknown column is averaged by its training weights.
        """
        span = _round_range(rounds)
        return cast(Scores, explain(self._core, X, span, device, n_jobs, background=background))

    def shap_interactions(
        self, X: Any, *, rounds: Rounds = None, device: str = "auto", n_jobs: int | None = None
    ) -> Scores:
        """`shap_values` with one more axis of columns + 1, along which they are split by pair."""
        span = _round_range(rounds)
        return cast(Scores, explain(self._core, X, span, device, n_jobs, pairs=True))

    def importance(
        self, kind: str = "gain", X: Any = None, y: ArrayLike | None = None, **settings: Any
    ) -> Scores:
        """A value for each column. docs/explain.md compares the kinds.

        Args:
            kind: The total "gain" of the splits on it, or their "count"; or by "permutation", how
                much worse a metric of `X` and `y` gets when the column is shuffled.
            settings: For "permutation": `n_repeats` (5); `sample_weight`, `group` and `baseline`
                as in `fit`; and the parameters `eval_metric`, `loss` and the loss's own,
                `random_state` and `n_jobs`.
        """
        return importance(self._core, self._classes, kind, X, y, settings)

    def partial_dependence(
        self,
        X: Any,
        columns: str | int | Sequence[str | int],
        *,
        grid: Any = None,
        n_points: int = 30,
        raw: bool = False,
        sample_weight: ArrayLike | None = None,
        baseline: ArrayLike | None = None,
        rounds: Rounds = None,
        n_jobs: int | None = None,
    ) -> PartialDependence:
        """`(grid, means)`: the mean prediction for `X`, if all its rows had each value of a column.

        For a list of columns, `grid` has an entry and `means` an axis for each. Several outputs add
        a last axis. The arguments not described here are those of `predict`.

        Args:
            columns: A name or a position among the model's columns, or a list of them.
            grid: The values to try. By default they come from `X`: all if it has at most
                `n_points`, and otherwise so many quantiles, or the commonest levels.
        """
        fields = {"weight": sample_weight, "baseline": baseline}
        settings = raw, *_round_range(rounds), "cpu", n_jobs, None
        return partial_dependence(self._core, X, columns, grid, n_points, fields, settings)

    @property
    def classes(self) -> NDArray[Any] | None:
        """A classifier's labels, in the order of its outputs; otherwise None."""
        return self._classes

    @property
    def feature_names(self) -> list[str] | None:
        """The columns' names, or None for a model fitted on an array."""
        names = self._core.names
        return None if names is None else list(names)

    @property
    def recipe(self) -> list[dict[str, Any]] | None:
        """What an automatic fit chose: each averaged member's parameters, and its "weight"."""
        import json

        text = self._attribute("recipe")
        return None if text is None else list(json.loads(text))

    @property
    def n_columns(self) -> int:
        """The columns that the model takes, used or not."""
        return self._core.n_columns

    @property
    def n_outputs(self) -> int:
        """Raw scores for each row."""
        return self._core.n_outputs

    @property
    def n_rounds(self) -> int:
        """Rounds of boosting, each of one or more trees."""
        return self._core.n_rounds

    @property
    def n_trees(self) -> int:
        """Trees in all rounds together."""
        return self._core.n_trees

    @property
    def n_leaves(self) -> int:
        """Leaves in all trees together."""
        return self._core.n_leaves

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model's file. After a failure, a file that was there is still whole."""
        self._warn_of_labels()
        self._core.save(path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Model:
        """Reads a model's file. It holds no code, and is checked in full."""
        with naming(printable(fsdecode(path))):
            return cls._wrap(load_model(path))

    def to_bytes(self) -> bytes:
        """What `save` writes. Equal models give equal bytes."""
        self._warn_of_labels()
        return self._core.to_bytes()

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Model:
        """Reads what `to_bytes` gave, or a model file's content."""
        return cls._wrap(model_from_bytes(data))

    def to_json(self) -> str:
        """The whole model, for other programs to read. docs/json.md describes it."""
        return self._core.to_json()

    def to_onnx(self, path: str | PathLike[str], *, custom_op: bool = False) -> None:
        """Writes an ONNX model whose output equals `predict`. docs/export.md describes its inputs.

        Args:
            custom_op: Use hornbeam's own operator in place of the standard ones. It is faster and
                takes any model, but ONNX Runtime must load `hornbeam.onnx_library_path()`.
        """
        _export.write(self._core, ".onnx", path, custom_op=custom_op)

    def to_c(self, path: str | PathLike[str]) -> None:
        """Writes one C file that scores raw values. Its public names start with the file's own."""
        _export.write(self._core, ".c", path)

    def to_python(self, path: str | PathLike[str]) -> None:
        """Writes one Python module that scores raw values with the standard library alone."""
        _export.write(self._core, ".py", path)

    def _warn_of_labels(self) -> None:
        spelt = self._core.classes()
        if spelt is not None and loses_types(spelt[0]):
            message = "a model file cannot hold these class labels' type: they will load as strings"
            warnings.warn(message, stacklevel=3)

    def _attribute(self, key: str) -> str | None:
        return self._core.attribute(key)

    def _with_attribute(self, key: str, text: str | None) -> Model:
        """A copy that saves this named text with it; None removes the text."""
        return self._assemble(self._core.with_attribute(key, text), self._classes)

    @classmethod
    def _unpickle(cls, data: bytes, classes: NDArray[Any] | None) -> Model:
        return cls._assemble(model_from_bytes(data), classes)

    def __reduce__(self) -> tuple[Callable[..., Model], tuple[Any, ...]]:
        return self._unpickle, (self._core.to_bytes(), self._classes)

    def __repr__(self) -> str:
        return f"<hornbeam.Model: {summary.counts(self)}>"

    def __str__(self) -> str:
        return summary.as_text(self)

    def _repr_html_(self) -> str:
        return summary.as_html(self)
