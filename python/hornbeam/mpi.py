"""Fitting over MPI. docs/clusters.md describes it.

Every rank makes the same call with its own rows, and gets the model that one process fits to all
of them in the order of the ranks. `comm` is an mpi4py communicator, by default `COMM_WORLD`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._dataset.dataset import Dataset
from ._estimators import kinds as plain
from ._estimators.booster import Booster
from ._model.model import Model
from ._parameters.peer_arguments import advises
from ._training.checkpoints import FilePath, Saving
from ._training.cluster import joined
from ._training.cv import validate
from ._training.fitting import check_arguments, fit
from ._training.folds import Folds
from ._training.rounds import Callback

__all__ = ["Classifier", "Ranker", "Regressor", "Survival", "cv", "train"]


class _Transport:
    def __init__(self, comm: Any) -> None:
        # Importing it starts MPI, which a process that only unpickles an estimator must not do.
        try:
            from mpi4py import MPI
        except ModuleNotFoundError as error:
            raise ImportError("hornbeam.mpi needs mpi4py: pip install 'hornbeam[mpi]'") from error
        self._comm = MPI.COMM_WORLD if comm is None else comm
        self._in_place = MPI.IN_PLACE
        self.rank: int = self._comm.Get_rank()
        self.size: int = self._comm.Get_size()

    def all_reduce(self, values: NDArray[np.int64]) -> None:
        self._comm.Allreduce(self._in_place, values)


@advises
def train(
    params: Mapping[str, Any],
    dataset: Dataset,
    *,
    eval_set: Any = None,
    init_model: Any = None,
    callbacks: Iterable[Callback] | None = None,
    checkpoint: FilePath | None = None,
    checkpoint_seconds: float = 60,
    comm: Any = None,
) -> Model:
    """As `hornbeam.train`, with this rank's rows in `dataset` and in `eval_set`."""
    with joined(_Transport(comm)) as cluster:
        check_arguments(params, dataset)
        saving = Saving(checkpoint, checkpoint_seconds)
        return fit(params, dataset, eval_set, callbacks, init_model, saving, cluster).model


@advises
def cv(
    params: Mapping[str, Any],
    dataset: Dataset,
    folds: Folds = 5,
    *,
    init_model: Any = None,
    callbacks: Iterable[Callback] | None = None,
    comm: Any = None,
) -> dict[str, Any]:
    """As `hornbeam.cv`. Given folds, and the result's folds and predictions, are this rank's."""
    with joined(_Transport(comm)) as cluster:
        return validate(params, dataset, folds, init_model, callbacks, cluster)


class _OverMpi(Booster):
    def fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        comm: Any = None,
        **arguments: Any,
    ) -> Self:
        """Takes what the plain estimator's `fit` does, for this rank's rows, and `comm`."""
        with self._joining(_Transport(comm)):
            return super().fit(X, y, sample_weight, **arguments)


class Classifier(_OverMpi, plain.Classifier):
    """A `hornbeam.Classifier` that all ranks fit together."""


class Regressor(_OverMpi, plain.Regressor):
    """A `hornbeam.Regressor` that all ranks fit together."""


class Ranker(_OverMpi, plain.Ranker):
    """A `hornbeam.Ranker` that all ranks fit together. Each query lies whole on one rank."""


class Survival(_OverMpi, plain.Survival):
    """A `hornbeam.Survival` that all ranks fit together."""
