"""Input past a limit of docs/limits.md is refused by name, under a cap on memory and CPU time."""

import json
import re
import sys

import pytest

from training_support import ROOT, run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

SCRIPT = """
import itertools, json, re, resource, sys, tempfile
from pathlib import Path
import numpy as np, scipy.sparse
import hornbeam as hb

def same(*shape, value=np.float32(1)):
    return np.broadcast_to(value, shape)

def fit(X=np.eye(4), y=np.arange(4), fields={}, **params):
    return hb.train({"n_estimators": 1, "n_jobs": 1} | params, hb.Dataset(X, y, **fields))

def endless_classes():
    X, y = same(40_000, 1), np.arange(40_000)
    return hb.Dataset.from_batches(lambda: ((X, y + at) for at in itertools.count(0, len(y))))

def widest_xgboost():
    document = json.loads(Path(sys.argv[1]).read_text())
    document["learner"]["learner_model_param"]["num_feature"] = str(2**25)
    document["learner"]["gradient_booster"]["model"]["trees"][0]["split_indices"][0] = 2**25 - 1
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(document, file)
        file.flush()
        return hb.convert(file.name)

model = fit()
used = int(re.findall(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[0]) << 10
resource.setrlimit(resource.RLIMIT_AS, (used + (200 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
outcomes = {}
for case in sys.argv[2:]:
    try:
        outcomes[case] = repr(eval(case))
    except Exception as error:
        outcomes[case] = f"{type(error).__name__}: {error}"
print(json.dumps(outcomes))
"""
XGBOOST_FILE = str(ROOT / "tests/fixtures/convert/xgboost-3.4.1/vectors.json")
ROWS, COLUMNS, OUTPUTS, ROUNDS = "1073741823", "33554432", "65536", "16777216"
REFUSED = {
    "fit(same(2**30, 1), same(2**30))": ROWS,
    "fit(same(2**30, 1), same(2**30), loss='log_loss')": ROWS,
    "fit(same(2**30, 1), same(2**30), {'sample_weight': same(2**30)})": ROWS,
    "fit(same(4, 2**25 + 1))": COLUMNS,
    "fit(scipy.sparse.csr_matrix((4, 2**40)))": COLUMNS,
    "fit(scipy.sparse.coo_matrix((4, 2**31 - 1)))": COLUMNS,
    "model.predict(same(4, 2**25 + 1))": COLUMNS,
    "fit(same(2**16 + 1, 1), np.arange(2**16 + 1), loss='log_loss')": "65537 classes.*" + OUTPUTS,
    "hb.train({'loss': 'log_loss', 'n_jobs': 1}, endless_classes())": "or more.*" + OUTPUTS,
    "fit(y=same(4, 2**16 + 1))": OUTPUTS,
    "fit(loss='quantile', quantile=np.linspace(0.1, 0.9, 2**16 + 1))": OUTPUTS,
    "widest_xgboost().predict({'x': [1.0]})": "needs " + COLUMNS,
    "fit(n_estimators=2**24 + 1)": "n_estimators.*" + ROUNDS,
    "fit(max_depth=2**29 + 1)": "max_depth",
    "fit(max_leaves=2**29 + 1)": "max_leaves",
    "fit(max_bins=256)": "max_bins.*255",
    "fit(cut_points={0: range(255)})": "cut_points.*254",
    "hb.cv({}, hb.Dataset(np.eye(4), np.arange(4)), 2**40)": "folds",
}
# Nothing is set aside for a size that the data does not reach.
ALLOWED = [
    "fit(max_depth=2**29, max_leaves=2**29, n_jobs=10**6)",
    "fit(max_depth=2**29, grow_policy='symmetric')",
    "fit(max_leaves=2**29, grow_policy='leafwise')",
    "hb.train({'n_estimators': 2**24}, hb.Dataset(np.eye(4), range(4)), callbacks=[bool])",
    "fit({'text': np.array(['a b ' * 10**6, 'a c', 'b', 'c'], object)}, text_features=['text'])",
    "widest_xgboost()",
]
TOO_LARGE = [
    "fit(same(2**30 - 1, 1), same(2**30 - 1))",
    "fit(same(2**16, 1), np.arange(2**16), loss='log_loss')",
    "model.predict(same(2**40, 4))",
    "model.shap_interactions(same(2**30, 4))",
]


@pytest.fixture(scope="module")
def outcomes():
    return json.loads(run_python("-c", SCRIPT, XGBOOST_FILE, *REFUSED, *ALLOWED, *TOO_LARGE))


@pytest.mark.parametrize("case", REFUSED)
def test_past_a_limit_is_refused(outcomes, case):
    assert re.match(f"ValueError: .*{REFUSED[case]}", outcomes[case]), outcomes[case]


@pytest.mark.parametrize("case", ALLOWED)
def test_a_limit_that_is_not_reached_costs_nothing(outcomes, case):
    assert outcomes[case].startswith("<hornbeam.Model")


@pytest.mark.parametrize("case", TOO_LARGE)
def test_too_little_memory_is_an_error(outcomes, case):
    assert outcomes[case].startswith("MemoryError")


@pytest.mark.parametrize("limit", [ROWS, COLUMNS, OUTPUTS, ROUNDS])
def test_the_page_states_the_limit(limit):
    assert f"{int(limit):,}" in (ROOT / "docs/limits.md").read_text()
