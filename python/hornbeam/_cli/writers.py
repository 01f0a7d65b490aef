"""Batches of results into a file of the format that its name suggests."""

from __future__ import annotations

import bz2
import csv
import io
import lzma
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from .files import NO_ROOM
from .sql import Connection, connect, gist, literal

_PACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": lambda path: pa.output_stream(path.open("wb"), "gzip"),
    ".zst": lambda path: pa.output_stream(path.open("wb"), "zstd"),
    ".bz2": partial(bz2.open, mode="wb"),
    ".xz": partial(lzma.open, mode="wb"),
}
_JSON_LINES = (".jsonl", ".ndjson", ".json")
_UNWRITABLE = (".xlsx", ".xls", ".zip", ".feather", ".arrow", ".npy", ".pkl", ".hbm")


def _inert(cell: str) -> str:
    """A spreadsheet runs text that starts as a formula does, unless an apostrophe comes first."""
    is_formula = rf"regexp_matches({cell}, '^(\s*[-+=@]|[\t\r])')"
    is_number = rf"regexp_full_match({cell}, '\s*[-+]?\d*[.,]?\d+([eE][-+]?\d+)?')"
    return f"CASE WHEN {is_formula} AND NOT {is_number} THEN '''' || {cell} ELSE {cell} END"


def _as_json(cell: str, kind: pa.DataType) -> str:
    """JSON has no NaN and no infinity."""
    if not pa.types.is_floating(kind):
        return cell
    return (
        f"CASE WHEN isfinite({cell}) THEN to_json({cell}) WHEN isinf({cell}) "
        f"THEN to_json(if({cell} > 0, 'Infinity', '-Infinity')) END"
    )


def _selection(batch: pa.RecordBatch, is_json: bool) -> str:
    if is_json:
        pairs = (
            f"{literal(column.name)}, {_as_json(f'c{place}', column.type)}"
            for place, column in enumerate(batch.schema)
        )
        return f"json_object({', '.join(pairs)})"
    is_number = [
        pa.types.is_floating(kind) or pa.types.is_integer(kind) for kind in batch.schema.types
    ]
    return ", ".join(
        f"c{place}" if is_number[place] else _inert(f"c{place}::VARCHAR")
        for place in range(batch.num_columns)
    )


def _header(connection: Connection, names: list[str], suffix: str) -> bytes:
    """The names go through DuckDB as one column: as a row, thousands of them take gigabytes."""
    connection.register("header", pa.table({"name": names}))
    inert = connection.execute(f"SELECT {_inert('name')} FROM header").fetchall()
    line = io.StringIO()
    csv.writer(line, delimiter="\t" if suffix == ".tsv" else ",").writerow(
        name for (name,) in inert
    )
    return line.getvalue().removesuffix("\r\n").encode() + b"\n"


def _as_text(connection: Connection, batch: pa.RecordBatch, suffix: str, part: Path) -> bytes:
    is_json = suffix in _JSON_LINES
    dialect = "DELIMITER '\t'" if suffix == ".tsv" or is_json else "DELIMITER ','"
    if is_json:
        dialect += ", QUOTE '', ESCAPE ''"
    aliases = [f"c{place}" for place in range(batch.num_columns)]
    connection.register("batch", pa.table(batch.columns, aliases))
    try:
        connection.execute(
            f"COPY (SELECT {_selection(batch, is_json)} FROM batch) TO {literal(part)} "
            f"(FORMAT csv, HEADER false, {dialect})"
        )
    except duckdb.IOException as error:
        # DuckDB wraps the system's reason in text that differs between its versions.
        known = (reason for reason in map(os.strerror, NO_ROOM) if reason in str(error))
        raise ValueError(
            f"cannot write a batch of results in {part.parents[1]} ({next(known, gist(error))}): "
            "TMPDIR names another folder"
        ) from None
    return part.read_bytes()


def _write_text(
    first: pa.RecordBatch, rest: Iterable[pa.RecordBatch], path: Path, suffix: str
) -> None:
    pack = _PACKERS.get(path.suffix.lower(), partial(open, mode="wb"))
    with (
        tempfile.TemporaryDirectory(prefix="hornbeam-") as scratch,
        closing(connect(Path(scratch), 1)) as connection,
        pack(path) as file,
    ):
        if suffix not in _JSON_LINES:
            file.write(_header(connection, first.schema.names, suffix))
        for batch in chain([first], rest):
            file.write(_as_text(connection, batch, suffix, Path(scratch, "part")))


def _write_parquet(first: pa.RecordBatch, rest: Iterable[pa.RecordBatch], path: Path) -> None:
    with path.open("wb") as file, ParquetWriter(file, first.schema) as writer:
        for batch in chain([first], rest):
            writer.write_batch(batch.cast(first.schema))


def write_batches(batches: Iterator[pa.RecordBatch], path: Path) -> None:
    """There is at least one batch."""
    suffix = path.suffix.lower()
    if suffix in _PACKERS:
        suffix = Path(path.stem).suffix.lower()
    if suffix in _UNWRITABLE:
        raise ValueError(f"--output cannot be {suffix}: use .csv, .tsv, .jsonl or .parquet")
    first = next(batches)
    if suffix in (".parquet", ".pq"):
        _write_parquet(first, batches, path)
    else:
        _write_text(first, batches, path, suffix)
