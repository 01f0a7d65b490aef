"""Results, which appear whole or not at all."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .._export.files import inherit_permissions


def _copy_out(draft: Path, target: Path | None) -> None:
    with draft.open("rb") as finished:
        if target is None:
            shutil.copyfileobj(finished, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        else:
            with target.open("ab") as device:
                shutil.copyfileobj(finished, device)


def _replace(draft: Path, target: Path) -> None:
    with draft.open("rb") as finished:
        os.fsync(finished.fileno())
    if target.exists():
        inherit_permissions(draft, target)
    draft.replace(target)


def _check(target: Path, inputs: Iterable[str | Path]) -> None:
    if target.is_dir():
        raise ValueError(f"{target} is a folder: --output takes the name of a file")
    if not target.resolve().parent.is_dir():
        raise ValueError(f"cannot write {target}: there is no folder {target.parent}")
    if target.is_file() and any(os.path.exists(name) and target.samefile(name) for name in inputs):
        raise ValueError(f"{target} is also an input: give --output another name")


@contextmanager
def staged(target: Path | None, inputs: Iterable[str | Path] = ()) -> Iterator[Path]:
    """Gives a path to write to. On success it becomes `target`, or goes to standard output.

    Enter it before the work, so that a target that cannot be written fails early.
    """
    if target == Path("-") or target == Path("/dev/stdout"):
        target = None
    if target is not None:
        _check(target, inputs)
    is_stream = target is None or (target.exists() and not target.is_file())
    file = None if target is None or is_stream else target.resolve()
    try:
        folder = tempfile.TemporaryDirectory(prefix=".hornbeam-", dir=file and file.parent)
    except OSError as error:
        raise ValueError(f"cannot write {target or 'a temporary file'}: {error.strerror}") from None
    with folder:
        draft = Path(folder.name, "output" if target is None else target.name)
        yield draft
        if file is None:
            _copy_out(draft, target)
        else:
            _replace(draft, file)
