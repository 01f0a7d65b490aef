"""An export's file appears whole, or not at all."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path


def inherit_permissions(new: Path, old: Path) -> None:
    """As a model's file does. Who may read a file depends on its owner as much as on its mode."""
    facts = old.stat()
    if sys.platform != "win32":
        for owner in (-1, facts.st_uid):  # The group may be ours to give when the owner is not.
            with suppress(OSError):
                os.chown(new, owner, facts.st_gid)
    # Another group gets no more than everyone had.
    most = 0o777 if new.stat().st_gid == facts.st_gid else 0o707 | (facts.st_mode & 0o7) << 3
    with suppress(OSError):
        new.chmod(facts.st_mode & most)


def replace_file(path: Path, content: bytes) -> None:
    """As with a model's file, a link is followed, and a pipe or a device is simply written to."""
    if path.exists() and not path.is_file():
        path.write_bytes(content)
        return
    target = path.resolve()
    temporary = target.with_name(f".hornbeam-{os.urandom(8).hex()}")
    opener = partial(os.open, mode=0o600 if target.exists() else 0o666)
    try:
        with open(temporary, "xb", opener=opener) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            inherit_permissions(temporary, target)
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        temporary.unlink(missing_ok=True)
