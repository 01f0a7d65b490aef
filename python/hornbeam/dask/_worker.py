"""The tasks that a fit runs on each worker."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from distributed import get_worker, secede

from .._dataset.dataset import Dataset
from .._info import devices
from .._model.model import Model
from .._training.checkpoints import Saving
from .._training.cluster import joined
from .._training.fitting import Fitted, fit
from .._training.rounds import Callback
from ._links import Links, answer_calls
from ._partitions import count_rows
from ._ranks import LostWorkerError, Seat, Team

# `Dataset`'s arguments, for some adjacent rows.
Batch = dict[str, Any]

_ECHO = re.compile(r"\bworker \d+ failed: ")


@dataclass(frozen=True)
class Job:
    """What every worker is told."""

    name: str
    params: Mapping[str, Any]
    callbacks: list[Callback]
    init_model: Model | None
    saving: Saving
    addresses: list[str]
    # Workers that are equal in this see the same GPUs.
    machines: list[object]
    n_ranks: int


@dataclass(frozen=True)
class Share:
    """One rank, and its rows of the training set and then of each evaluation set."""

    rank: int
    rows: list[range]


def survey(partitions: list[Any]) -> tuple[object, list[int]]:
    """Prepares the worker for a fit. Gives its machine, and the partitions' lengths."""
    answer_calls(get_worker())
    machine = platform.node(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return machine, list(map(count_rows, partitions))


def task_name(job: Job, place: int) -> str:
    return f"hornbeam-fit-{job.name}-{place}"


def fit_shares(
    job: Job, place: int, shares: list[Share], batches: list[list[list[Batch]]]
) -> Fitted | BaseException | None:
    """The worker of rank 0 gives the model. An error that another rank began is not raised."""
    worker = get_worker()
    # Two fits that each filled some workers' threads would wait for each other for ever.
    secede()
    links = Links(worker, job.name, job.addresses, place) if len(job.addresses) > 1 else None
    team = Team(worker, task_name(job, place), links, len(shares))
    n_rows = max(1, sum(len(share.rows[0]) for share in shares))

    def fit_share(index: int) -> Fitted | None:
        share = shares[index]
        with joined(Seat(team, share.rank, job.n_ranks)) as cluster:
            params = _own_params(job, place, worker.state.nthreads, len(share.rows[0]) / n_rows)
            rows, *eval_sets = map(_as_dataset, batches[index])
            callbacks = job.callbacks if share.rank == 0 else []
            if job.n_ranks == 1:  # It never sums, which is when others see that they should end.
                callbacks = [*callbacks, team.require_wanted]
            fitted = fit(params, rows, eval_sets, callbacks, job.init_model, job.saving, cluster)
        return fitted if share.rank == 0 else None

    return _conclude(team.run(fit_share), shares)


def _own_params(job: Job, place: int, n_threads: int, fraction: float) -> dict[str, Any]:
    """A rank has its fraction of the worker's threads, and the worker's GPU."""
    params = dict(job.params)
    asked = -1 if params["n_jobs"] in (None, "auto") else params["n_jobs"]
    if isinstance(asked, Integral) and asked != 0:
        n_jobs = int(asked) if int(asked) > 0 else n_threads + 1 + int(asked)
        params["n_jobs"] = max(1, round(n_jobs * fraction))
    if params["device"] == "cuda" and (gpus := devices()[1:]):
        params["device"] = gpus[job.machines[:place].count(job.machines[place]) % len(gpus)]
    return params


def _as_dataset(batches: Sequence[Batch]) -> Dataset:
    """Several are read where they lie, and never joined."""
    if len(batches) == 1:
        return Dataset(**batches[0])
    fields = [name for name in batches[0] if name not in ("X", "y")]
    return Dataset.from_batches(
        [(batch["X"], batch["y"], {name: batch[name] for name in fields}) for batch in batches]
    )


def _conclude(
    outcomes: list[Fitted | BaseException | None], shares: list[Share]
) -> Fitted | BaseException | None:
    errors = [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
    for outcome, share in zip(outcomes, shares, strict=True):
        if isinstance(outcome, BaseException) and not _is_second_hand(outcome):
            rows = share.rows[0]
            outcome.add_note(
                f"Raised for the {len(rows):,} rows of X from row {rows.start:,}. Rows and batches "
                "are counted within them."
            )
            raise outcome
    if errors and not any(_ECHO.search(str(error)) for error in errors):
        raise min(errors, key=lambda error: error.__cause__ is None)
    return errors[0] if errors else outcomes[0]


def _is_second_hand(error: BaseException) -> bool:
    return isinstance(error, LostWorkerError) or _ECHO.search(str(error)) is not None
