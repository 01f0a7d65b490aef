"""The `hornbeam` command. docs/command-line.md describes it."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from typing import NoReturn

from .messages import say

_EXTRA = ("typer", "duckdb", "pyarrow")


def main() -> NoReturn:
    # DuckDB replaces what a handler raises with an error of its own, so the status is kept here.
    stopped_statuses: list[int] = []

    def stop(number: int, _: object) -> NoReturn:
        """An exception, unlike the default, removes temporary files on its way out."""
        stopped_statuses.append(128 + number)
        sys.exit(128 + number)

    signal.signal(signal.SIGTERM, stop)
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # as it is in a background job
        signal.signal(signal.SIGINT, stop)
    # Arrow's own allocator starts by reserving a gigabyte, which counts towards `ulimit -d`.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    status = run(sys.argv[1:])
    sys.exit(stopped_statuses[0] if stopped_statuses else status)


def run(arguments: Sequence[str]) -> int:
    """Runs one command, and returns its exit status."""
    if absent := [name for name in _EXTRA if find_spec(name) is None]:
        say("error", f"the command line needs {', '.join(absent)}: pip install 'hornbeam[cli]'")
        return 1
    from .dispatch import dispatch

    return dispatch(arguments)
