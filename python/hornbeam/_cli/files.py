"""Local files and standard input, opened and unpacked."""

from __future__ import annotations

import bz2
import errno
import glob
import lzma
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

STANDARD_INPUT = "-"

# By content, since standard input has no name.
_UNPACKERS: dict[bytes | tuple[bytes, ...], Callable[[Path], Any]] = {
    b"\x1f\x8b": lambda path: pa.input_stream(path.open("rb"), "gzip"),
    b"\x28\xb5\x2f\xfd": lambda path: pa.input_stream(path.open("rb"), "zstd"),
    tuple(b"BZh%d1AY" % level for level in range(1, 10)): bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
}
_REFUSED = {
    b"PK\x03\x04": "a workbook or a zip archive: save the table as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "a workbook: save the table as CSV",
    b"ARROW1": "an Arrow file: save the table as Parquet",
    b"\x89HBM": "a model, where a table is expected",
}
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def expand(patterns: Sequence[str]) -> list[str]:
    """The files in the order given, and each glob's matches by name."""
    names = []
    for pattern in patterns:
        if os.path.isdir(pattern):
            example = os.path.join(pattern, "*.parquet")
            raise ValueError(f"{pattern} is a folder: name its files, as in '{example}'")
        if pattern == STANDARD_INPUT or os.path.exists(pattern):
            names.append(pattern)
            continue
        matches = glob.glob(os.path.expanduser(pattern), recursive=True)
        if not any(map(os.path.isfile, matches)):
            advice = "; only local files are read" if "://" in pattern else ""
            raise ValueError(f"{pattern}: there is no such file{advice}")
        names += sorted(filter(os.path.isfile, matches))
    return names


def refuse_if_full(error: Exception, label: str, copy: Path) -> None:
    """The copy lies in a temporary folder, within the one that the user can choose."""
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        raise ValueError(
            f"there is no room for a copy of {label} in {copy.parents[1]} ({error.strerror}): "
            "TMPDIR, or --work-folder in training, names another folder"
        ) from None


def _save(stream: IO[bytes], path: Path) -> Path:
    try:
        with path.open("wb") as file:
            shutil.copyfileobj(stream, file)
    except OSError as error:
        refuse_if_full(error, "the piped input", path)
        raise
    return path


def rereadable(name: str, spare: Path) -> Path:
    """The file itself or, for a pipe, its copy at `spare`."""
    if name == STANDARD_INPUT:
        return _save(sys.stdin.buffer, spare)
    if os.path.isfile(name):
        return Path(name).absolute()
    with open(name, "rb") as pipe:
        return _save(pipe, spare)


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    head = first_bytes(path)
    for signature, what in _REFUSED.items():
        if head.startswith(signature):
            raise ValueError(f"it is {what}")
    unpack = next((call for start, call in _UNPACKERS.items() if head.startswith(start)), None)
    try:
        with path.open("rb") if unpack is None else unpack(path) as stream:
            yield stream
    except (EOFError, lzma.LZMAError) as error:
        raise ValueError(f"it is cut short or damaged ({error})") from None
