"""When a fit saves itself, and how it starts from what was saved."""

from __future__ import annotations

import os
import time
from numbers import Real
from typing import NamedTuple

from .. import _core
from .cluster import Cluster

FilePath = str | os.PathLike[str]


class Checkpoints:
    """Resumes the trainer from `path` if there is a file, and otherwise proves it can be saved."""

    def __init__(
        self, trainer: _core.Trainer, path: FilePath, seconds: float, cluster: Cluster
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"checkpoint must be a path, not {path!r}")
        if not (isinstance(seconds, float | Real) and seconds >= 0):
            raise ValueError(f"checkpoint_seconds must be a number from 0, not {seconds!r}")
        self._trainer = trainer
        self._path = path
        self._cluster = cluster
        self.seconds = seconds
        if cluster.any(cluster.rank == 0 and os.path.exists(path)):
            trainer.load_checkpoint(path)
        else:
            trainer.save_checkpoint(path)
        self._due = time.monotonic() + seconds

    def save(self, is_last: bool) -> None:
        if is_last or self._cluster.any(time.monotonic() >= self._due):
            self._trainer.save_checkpoint(self._path)
            self._due = time.monotonic() + self.seconds


class Saving(NamedTuple):
    """A fit's `checkpoint` and `checkpoint_seconds`."""

    path: FilePath | None
    seconds: float

    def start(self, trainer: _core.Trainer, cluster: Cluster) -> Checkpoints | None:
        return None if self.path is None else Checkpoints(trainer, self.path, self.seconds, cluster)


UNSAVED = Saving(None, 0)
