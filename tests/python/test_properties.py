"""What holds for every model, on random problems. HORNBEAM_SEEDS=FIRST:END tries other ones."""

import json
import os
import pickle
import re

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import hornbeam as hb
from property_support import LARGEST, draw_problem

SEEDS = range(*map(int, os.environ.get("HORNBEAM_SEEDS", "0:60").split(":")))
# Small random tables may have no answer, such as when their weights leave one class.
UNANSWERABLE = "only one class|needs a query that has"


def assert_same_by_other_routes(problem, dataset, model, folder):
    params, wanted = problem.params | {"n_jobs": 2}, model.to_bytes()
    assert hb.train(params, hb.Dataset(problem.X, problem.y, **problem.fields)).to_bytes() == wanted

    dataset.save(folder / "rows")
    loaded = hb.Dataset.load(folder / "rows")
    hb.train(params, loaded, checkpoint=folder / "fit", callbacks=[lambda _: True])
    assert hb.train(params, loaded, checkpoint=folder / "fit").to_bytes() == wanted

    cut = len(problem.y) // 3
    batches = [
        (problem.rows(part), problem.y[part], {k: v[part] for k, v in problem.fields.items()})
        for part in (slice(cut), slice(cut, None))
    ]
    assert hb.train(params, hb.Dataset.from_batches(batches)).to_bytes() == wanted


def assert_scores_agree(problem, model, folder):
    scores = model.predict(problem.X, raw=True, n_jobs=1)
    assert np.isfinite(scores).all() and not np.isnan(model.predict(problem.X)).any()
    model.save(folder / "model")
    for copy in (hb.load(folder / "model"), pickle.loads(pickle.dumps(model))):
        assert copy.to_bytes() == model.to_bytes()
        assert_array_equal(copy.predict(problem.X, raw=True, n_jobs=2), scores)
    few = problem.rows(slice(70))
    assert_array_equal(model.predict(few, raw=True, kernel="score_scalar"), scores[:70])
    assert_array_equal(model.predict(problem.rows(slice(1)), raw=True), scores[:1])
    *_, last_stage = model.staged_predict(few, raw=True)
    assert_array_equal(last_stage, scores[:70])


def assert_shap_adds_up(problem, model):
    few = problem.rows(slice(20))
    scores = model.predict(few, raw=True)
    for background in (None, problem.rows(slice(-3, None))):
        values = model.shap_values(few, background=background)
        slack = 1e-5 * max(np.abs(values).max(), np.ptp(model.predict(problem.X, raw=True)))
        assert_allclose(values.sum(axis=-1), scores, rtol=0, atol=slack)


def assert_monotone(problem, model):
    rows = problem.rows(np.arange(12) % len(problem.y))
    for column, sign in problem.params.get("monotone_constraints", {}).items():
        swept = rows.toarray() if scipy.sparse.issparse(rows) else rows.copy()
        scores = []
        for value in (-np.inf, -1e9, -1, -0.3, 0, 0.2, 0.6, 1, 2, 30, 2.0**62, LARGEST):
            if isinstance(swept, pd.DataFrame):
                swept[swept.columns[column]] = float(value)
            else:
                swept[:, column] = value
            scores.append(model.predict(swept, raw=True))
        assert (sign * np.diff(scores, axis=0)).min() >= 0


def paths(nodes, node=0, features=()):
    """The features that are tested on the way to each leaf."""
    if "left" not in nodes[node]:
        yield features
        return
    for side in ("left", "right"):
        yield from paths(nodes, nodes[node][side], (*features, nodes[node]["feature"]))


def assert_trees_obey(params, model):
    described = json.loads(model.to_json())
    columns = [set(feature["columns"]) for feature in described["features"]]
    banned = {k for k, weight in enumerate(params.get("column_weights", [])) if weight == 0}
    banned |= {k for k, share in enumerate(params.get("column_penalties", [])) if share == 1}
    groups = params.get("interaction_constraints", [range(model.n_columns)])
    for tree in described["trees"]:
        leaves = list(paths(tree["nodes"]))
        assert len(leaves) <= params.get("max_leaves", np.inf)
        for path in leaves:
            read = set().union(*(columns[feature] for feature in path))
            assert len(path) <= params.get("max_depth", np.inf) and not read & banned
            assert len(read) < 2 or any(read <= set(group) for group in groups)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_problem(seed, tmp_path):
    problem = draw_problem(seed)
    dataset = hb.Dataset(problem.X, problem.y, **problem.fields)
    try:
        model = hb.train(problem.params | {"n_jobs": 1}, dataset)
    except ValueError as refusal:
        if "needs a positive label" in str(refusal):
            assert not np.any(problem.y.T * problem.fields.get("sample_weight", 1), axis=-1).all()
        else:
            assert re.search(UNANSWERABLE, str(refusal)), refusal
        return
    assert_same_by_other_routes(problem, dataset, model, tmp_path)
    assert_scores_agree(problem, model, tmp_path)
    assert_shap_adds_up(problem, model)
    assert_monotone(problem, model)
    assert_trees_obey(problem.params, model)
