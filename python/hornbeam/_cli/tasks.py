"""What is to be learned: as flags say, or else as the target suggests."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from .._parameters.values import CLASS_LOSSES, NUMBER_LOSSES, RANKING_LOSSES, SURVIVAL_LOSSES
from .examples import Examples, as_numpy
from .forms import ABSENT_SPELLINGS
from .messages import note, quoted
from .options import Roles, Task

_MOST_INFERRED_CLASSES = 20
_MOST_CLASSES_OF_UNIQUE_ROWS = 100


def _task_of(loss: Any) -> Task | None:
    families = {
        Task.REGRESSION: NUMBER_LOSSES,
        Task.CLASSIFICATION: CLASS_LOSSES,
        Task.RANKING: RANKING_LOSSES,
        Task.SURVIVAL: SURVIVAL_LOSSES,
    }
    tasks = {name: task for task, losses in families.items() for name in losses}
    if loss not in (None, "auto", *tasks):
        raise ValueError(f"--loss must be one of {', '.join(tasks)}, not {loss!r}")
    return tasks.get(loss)


def declared_task(roles: Roles, loss: Any) -> Task | None:
    """The task that flags settle."""
    if roles.event or roles.upper:
        if roles.task not in (None, Task.SURVIVAL) or (roles.event and roles.upper):
            raise ValueError("--event and --upper are for --task survival, which takes one of them")
        return Task.SURVIVAL
    task = roles.task or _task_of(loss)
    if task is Task.SURVIVAL:
        raise ValueError("survival needs --event, or --upper")
    if task is Task.RANKING and not roles.group:
        raise ValueError("ranking needs --group, the column of each row's query")
    return task


def infer_task(examples: Examples) -> Task:
    """Words are classes. So are a few whole numbers that each occur often, and several flags."""
    [name, *others] = examples.layout.fields["target"]
    target = examples.values[name]
    if others:
        return Task.CLASSIFICATION if np.isin(examples.labels, (0, 1)).all() else Task.REGRESSION
    if pa.types.is_temporal(target.type):
        return Task.REGRESSION
    distinct = as_numpy(pa.chunked_array([target.unique()]))
    if distinct.dtype.kind == "O":
        if len(distinct) > max(_MOST_CLASSES_OF_UNIQUE_ROWS, len(target) // 2):
            raise ValueError(
                f"the target, {quoted(name)}, is text with {len(distinct):,} different values, "
                f"such as {quoted(distinct[0])}: --task says if they are classes or numbers"
            )
        if absent := [label for label in distinct if str(label).lower() in ABSENT_SPELLINGS]:
            note(f"the target's {quoted(absent[0])} is taken as a class, not as a missing label")
        return Task.CLASSIFICATION
    is_whole = distinct.dtype.kind != "f" or bool(np.all(distinct == np.round(distinct)))
    if is_whole and len(distinct) <= max(2, min(_MOST_INFERRED_CLASSES, len(target) // 5)):
        if len(distinct) > 2:
            note(
                f"the target's {len(distinct)} whole numbers are taken as classes; "
                "--task regression would take them as amounts"
            )
        return Task.CLASSIFICATION
    return Task.REGRESSION
