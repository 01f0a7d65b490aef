"""`hornbeam train` on rows that it keeps on disk."""

import os
import resource
import subprocess
import sys
import tempfile

import pytest

from cli_support import QUICK, as_csv, customers, hornbeam, refusal, write
from hornbeam._cli import examples, large

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="rows are mapped on Linux")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return write(tmp_path_factory.mktemp("large") / "rows.csv", as_csv(customers(2100)))


def test_a_large_table_gives_the_same_model_and_report(file, tmp_path, monkeypatch):
    command = ("train", file, "--target", "churned", "--time", "joined", *QUICK, "--holdout", 0.2)
    wanted = hornbeam(*command, "-o", tmp_path / "wanted.hbm")
    folders = []
    from_batches = examples.Dataset.from_batches

    def watched(batches, folder):
        folders.append(folder)
        return from_batches(batches, folder=folder)

    monkeypatch.setattr(examples.Dataset, "from_batches", watched)
    monkeypatch.setattr(examples, "_CELLS_IN_BATCH", 1)
    monkeypatch.setattr(large, "_SHARE_OF_MEMORY", 0)
    assert hornbeam(*command, "-o", tmp_path / "found.hbm") == wanted
    assert (tmp_path / "found.hbm").read_bytes() == (tmp_path / "wanted.hbm").read_bytes()
    assert [folder.is_relative_to(tmp_path) for folder in folders] == [True] * 3
    assert sorted(path.name for path in tmp_path.iterdir()) == ["found.hbm", "wanted.hbm"]


def test_a_bad_work_folder_is_named(file, tmp_path):
    command = ("train", file, "--target", "churned", "-o", tmp_path / "model.hbm")
    assert "absent" in refusal(*command, "--work-folder", tmp_path / "absent")


def test_the_usual_temporary_folder_is_left_alone(file, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    monkeypatch.setattr(large, "_SHARE_OF_MEMORY", 0)
    hornbeam("train", file, "--target", "churned", *QUICK, "-o", tmp_path / "model.hbm")


def refusal_without_room(*command):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        return refusal(*command)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_is_named_and_left_as_it_was(file, tmp_path):
    command = ("train", file, "--target", "churned", "-o", tmp_path / "model.hbm")
    message = refusal_without_room(*command, "--work-folder", tmp_path)
    assert f"no room for a copy of {file} in {tmp_path} " in message
    assert list(tmp_path.iterdir()) == []


def test_a_folder_without_room_for_results_is_named(tmp_path):
    rows = write(tmp_path / "rows.csv", "\n".join(["x,y", *["1,0.1", "2,0.7"] * 1000]))
    model, scores = tmp_path / "model.hbm", write(tmp_path / "scores.csv", "old")
    hornbeam("train", rows, "--target", "y", *QUICK, "-o", model)
    message = refusal_without_room("predict", model, rows, "-o", scores)
    assert f"results in {tempfile.gettempdir()} (File too large): TMPDIR" in message
    assert scores.read_text() == "old"


def test_a_message_counts_rows_through_the_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(examples, "_CELLS_IN_BATCH", 1)
    lines = ["x,kind", *["1,a", "2,b"] * 600]
    fitted = write(tmp_path / "fitted.csv", "\n".join(lines))
    held = write(tmp_path / "held.csv", "\n".join([*lines, "3,c"]))
    command = ("train", fitted, "--target", "kind", *QUICK, "--eval-set", held)
    message = refusal(*command, "-o", tmp_path / "model.hbm", "--work-folder", tmp_path)
    assert message.startswith("error: eval_set 0: the label of row 1201, c,")


REPORTING_MEMORY = """
import atexit, re
from hornbeam._cli import main
atexit.register(lambda: print(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1]))
main()
"""


def test_the_command_reserves_little_of_a_limit_on_data(file, tmp_path):
    arguments = ("train", file, "--target", "churned", *QUICK, "-o", tmp_path / "model.hbm")
    command = [sys.executable, "-c", REPORTING_MEMORY, *map(str, arguments)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    kibibytes = int(subprocess.check_output(command, env=environment).split()[-1])
    assert kibibytes < 1 << 20
