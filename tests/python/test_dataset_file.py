"""A dataset that is saved and loaded gives the same models."""

import numpy as np
import pytest
import scipy.sparse

import hornbeam as hb
from training_support import PLAIN, table
from workflow_support import mixed, same

CLASSES = PLAIN | {"loss": "log_loss"}


def reloaded(rows, path, params=None):
    rows.save(path, params)
    return hb.Dataset.load(path)


@pytest.mark.parametrize("field", ["sample_weight", "baseline", "group", "time"])
def test_every_kind_of_column_and_field_comes_back(field, tmp_path):
    frame, y = mixed(300)
    frame.loc[::9, ["note", "vector", "town"]] = None
    frame["id"] = [f"i{min(row, 250)}" for row in range(len(y))]
    rows = hb.Dataset(frame, y, **{field: (len(y) - 1 - np.arange(len(y))) % 17 / 3})
    loaded = reloaded(rows, tmp_path / "rows")
    assert repr(loaded) == repr(rows)
    params = {"effort": "fast" if field != "group" else "balanced", "learning_rate": 0.5}
    assert same(hb.train(params, loaded), hb.train(params, rows))
    first, second = (hb.cv(PLAIN, dataset, 2)["predictions"] for dataset in (loaded, rows))
    np.testing.assert_array_equal(first, second)
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "rows").read_bytes()


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csc_array])
def test_the_file_does_not_depend_on_the_threads(form, tmp_path):
    X, y = table(20_000)
    X = form(X * (X > 1))
    for n_jobs in (1, 3):
        hb.Dataset(X, y).save(tmp_path / f"{n_jobs}", {"n_jobs": n_jobs, "max_bins": 40})
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()
    wanted = hb.train(PLAIN | {"max_bins": 40}, hb.Dataset(X, y))
    assert same(hb.train(PLAIN, hb.load(tmp_path / "3")), wanted)


def test_labels_serve_the_losses_that_they_can(tmp_path):
    X, y = table(classes=3)
    for labels, serves, refused in (
        (np.array(["a", "b", "c"])[y], [CLASSES], [PLAIN]),
        (y, [CLASSES, PLAIN], []),
        (y + 1, [PLAIN], [CLASSES]),
    ):
        loaded = reloaded(hb.Dataset(X, labels), tmp_path / "rows")
        for params in serves:
            assert same(hb.train(params, loaded), hb.train(params, hb.Dataset(X, labels)))
        for params in refused:
            with pytest.raises(ValueError, match="save it with that loss"):
                hb.train(params, loaded)
    loaded = reloaded(hb.Dataset(X, y + 1), tmp_path / "rows", CLASSES)
    assert list(hb.train(CLASSES, loaded).classes) == [1, 2, 3]


def test_what_needs_raw_rows_is_refused(tmp_path):
    rows = hb.Dataset(*table())
    loaded = reloaded(rows, tmp_path / "rows")
    with pytest.raises(ValueError, match="max_bins"):
        hb.train(PLAIN | {"max_bins": 7}, loaded)
    with pytest.raises(ValueError, match="eval_set 0"):
        hb.train(PLAIN, rows, eval_set=loaded)
    with pytest.raises(ValueError, match="init_model"):
        hb.train(PLAIN, loaded, init_model=hb.train(PLAIN, rows))
    (tmp_path / "rows").write_bytes((tmp_path / "rows").read_bytes()[:-1])
    with pytest.raises(ValueError, match="dataset file is truncated"):
        hb.Dataset.load(tmp_path / "rows")


@pytest.mark.parametrize("first", [0, 1000])
@pytest.mark.parametrize("in_batches", [False, True])
def test_more_whole_labels_than_there_can_be_classes_are_numbers(first, in_batches, tmp_path):
    y = first + np.arange(70_000)
    X = y[:, np.newaxis] // 1000
    rows = hb.Dataset.from_batches(lambda: [(X, y)]) if in_batches else hb.Dataset(X, y)
    rows.save(tmp_path / "rows")
    params = {"n_estimators": 1, "n_jobs": 1}
    wanted = hb.train(params, hb.Dataset(X, y)).to_bytes()
    assert hb.train(params, hb.load(tmp_path / "rows")).to_bytes() == wanted
