"""The client's part in a fit: it finds the rows, gives each worker its ranks, and waits."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from distributed import Client, get_client, get_worker, worker_client

from .. import _core
from .._dataset.batch_sources import FIELDS
from .._parameters.values import RANKING_LOSSES, for_core
from .._training.checkpoints import FilePath, Saving
from .._training.fitting import Fitted, as_model, listed_eval_sets
from .._training.rounds import Callback, as_callbacks
from ._layout import Rank, seat_runs
from ._placed import PlacedRows, place_sets
from ._watch import gather_watching
from ._worker import Job, Share, fit_shares, task_name


def thread_freed() -> AbstractContextManager[object]:
    """A fit within a task must not hold the thread that its own tasks are waiting for."""
    try:
        get_worker()
    except ValueError:
        return nullcontext()
    scope: AbstractContextManager[object] = worker_client()
    return scope


def fit_on_workers(
    params: Mapping[str, Any],
    rows: Mapping[str, Any],
    *,
    client: Client | None,
    eval_set: Any,
    init_model: Any,
    callbacks: Iterable[Callback] | None,
    checkpoint: FilePath | None,
    checkpoint_seconds: float,
) -> Fitted:
    """`rows` holds `Dataset`'s arguments."""
    client = _usable(client)
    # A worker's working folder is seldom the client's.
    path = os.path.abspath(checkpoint) if isinstance(checkpoint, str | os.PathLike) else checkpoint
    saving = Saving(path, checkpoint_seconds)
    settings = _with_seed(params), as_callbacks(callbacks), as_model(init_model), saving
    given = [rows, *map(_eval_arguments, listed_eval_sets(eval_set))]
    sets, machines = place_sets(client, list(map(_given, given)))
    if sets[0].n_rows == 0:
        raise ValueError("X is empty: none of its partitions has a row")
    is_ranking = getattr(params["loss"], "replaces", params["loss"]) in RANKING_LOSSES
    ranks = seat_runs([placed.runs(next(iter(machines)), is_ranking) for placed in sets])
    addresses = list(dict.fromkeys(rank.worker for rank in ranks))
    job = Job(
        uuid.uuid4().hex, *settings, addresses, [machines[one] for one in addresses], len(ranks)
    )
    tasks = {one: _submit(client, job, place, ranks, sets) for place, one in enumerate(addresses)}
    outcome: Fitted | BaseException = gather_watching(client, tasks)[addresses[0]]
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def _submit(client: Client, job: Job, place: int, ranks: list[Rank], sets: list[PlacedRows]) -> Any:
    worker = job.addresses[place]
    shares = [
        Share(number, rank.rows) for number, rank in enumerate(ranks) if rank.worker == worker
    ]
    batches = [
        [placed.batches(rows, worker) for placed, rows in zip(sets, share.rows, strict=True)]
        for share in shares
    ]
    key = task_name(job, place)
    return client.submit(fit_shares, job, place, shares, batches, key=key, workers=[worker])


def _usable(client: Client | None) -> Client:
    if client is None:
        try:
            client = get_client()
        except ValueError:
            raise ValueError(
                "fitting a Dask collection needs a client: start a distributed.Client, or pass one"
            ) from None
    if not isinstance(client, Client):
        raise TypeError(f"client must be a distributed.Client, not {type(client).__name__}")
    if client.asynchronous:
        raise ValueError("fit waits for its workers, so client must not be asynchronous")
    return client


def _with_seed(params: Mapping[str, Any]) -> dict[str, Any]:
    """Drawn here, so that the user's generator moves on as in one process."""
    seed = params["random_state"]
    if isinstance(seed, np.random.RandomState | None):
        seed = for_core({"random_state": seed}, _core.Table(0))["random_state"]
    return {**params, "random_state": seed}


def _given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    if arguments["y"] is None:
        raise ValueError("training requires y to be passed, but the target y is None")
    return {name: value for name, value in arguments.items() if value is not None}


def _eval_arguments(item: Any) -> dict[str, Any]:
    match item:
        case (X, y):
            return {"X": X, "y": y}
        case (X, y, Mapping() as fields) if fields.keys() <= set(FIELDS):
            return {"X": X, "y": y, **fields}
    raise TypeError(
        "on Dask, eval_set must be (X, y), or (X, y, fields) with a dict of sample_weight, group, "
        "baseline or time, or a list of them"
    )
