"""Python and the manual follow the C table of parameters. Run this file to rewrite the manual."""

import inspect
import re
from itertools import count, takewhile

import numpy as np
import pandas as pd
import pytest

import hornbeam as hb
from hornbeam import _core
from hornbeam._parameters.values import CLASS_LOSSES, NUMBER_LOSSES, RANKING_LOSSES, SURVIVAL_LOSSES
from training_support import ROOT, estimator, fitted_bytes, table

DECLARED = dict(takewhile(bool, map(_core.parameter, count())))
PAGE = ROOT / "docs/parameters.md"
TABLE_HEAD = "| Parameter | Meaning | Automatic value |\n|---|---|---|\n"


def current_page():
    """The page, with its first table rewritten."""
    before, _, rest = PAGE.read_text().partition(TABLE_HEAD)
    rows = []
    for name, description in DECLARED.items():
        meaning, _, automatic = description.partition(" Auto: ")
        rows.append(f"| `{name}` | {meaning} | {automatic.removesuffix('.')} |\n")
    return before + TABLE_HEAD + "".join(rows) + rest[rest.index("\n#") :]


def test_the_manual_is_current():
    assert PAGE.read_text() == current_page(), f"run: python {__file__}"


@pytest.mark.parametrize("kind", [hb.Classifier, hb.Regressor])
def test_estimators_take_the_parameters_that_c_declares(kind):
    parameters = inspect.signature(kind).parameters
    assert set(parameters) - set(DECLARED) <= {"verbose", "class_weight"}
    assert set(DECLARED) <= set(parameters)
    assert all(parameter.kind == parameter.KEYWORD_ONLY for parameter in parameters.values())
    assert set(kind().get_params().values()) <= {"auto", None, 0}


@pytest.mark.parametrize("name", ["loss", "eval_metric"])
def test_the_help_and_the_error_list_the_same_choices(name):
    with pytest.raises(ValueError, match="nonsense") as refusal:
        hb.train({name: "nonsense"}, hb.Dataset(*table(20)))
    listed = re.findall(r'"(\w+)"', DECLARED[name])
    assert re.findall(r'"(\w+)"', str(refusal.value)) == [
        "auto",
        *dict.fromkeys(listed),
        "nonsense",
    ]


def test_python_learns_each_tasks_losses_from_c():
    assert {"squared_error", "tweedie"} <= set(NUMBER_LOSSES)
    assert {"log_loss", "focal"} <= set(CLASS_LOSSES)
    assert {"ndcg", "softmax"} <= set(RANKING_LOSSES)
    assert {"cox", "aft_extreme"} <= set(SURVIVAL_LOSSES)
    listed = [*NUMBER_LOSSES, *CLASS_LOSSES, *RANKING_LOSSES, *SURVIVAL_LOSSES]
    assert len(set(listed)) == len(listed)


def test_pythons_defaults_are_those_of_c():
    X, y = table()
    wanted = hb.train({"n_estimators": 5}, hb.Dataset(X, y)).to_bytes()
    assert hb.Regressor(n_estimators=5).fit(X, y).model_.to_bytes() == wanted


@pytest.mark.parametrize("name", DECLARED)
@pytest.mark.parametrize("value", ["nonsense", -1e300, np.nan, object()], ids=type)
def test_a_bad_value_names_its_parameter(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        estimator(**{name: value}).fit(*table(20))


@pytest.mark.parametrize(
    "params",
    [
        {"num_leaves": 31},
        {"n_estimators": 0},
        {"n_estimators": None},
        {"n_estimators": 10**30},
        {"max_depth": True},
        {"max_depth": 2.5},
        {"max_depth": -1},
        {"max_bins": 256},
        {"subsample": 0},
        {"early_stopping_rounds": 3},
        {"eval_metric": "auc"},
        {"categorical_features": [5]},
        {"categorical_features": ["plan"]},
        {"categorical_features": [True, False]},
        {"verbose": "yes"},
    ],
    ids=lambda params: str(params)[:40],
)
def test_what_cannot_work_is_refused(params):
    with pytest.raises((ValueError, TypeError), match=next(iter(params))):
        fitted_bytes(*table(20), **params)


def test_columns_are_named_by_name_position_or_mask():
    X, y = table()
    frame = pd.DataFrame(np.abs(X).astype(int), columns=list("abcde"))
    forms = [["c", "a"], [0, 2], np.array([2, 0]), frame.columns.isin(["a", "c"])]
    forms += [frame.columns[[0, 2]], range(0, 3, 2)]
    models = {
        estimator(categorical_features=form).fit(frame, y).model_.to_bytes() for form in forms
    }
    assert len(models) == 1
    assert fitted_bytes(frame, y) not in models


@pytest.mark.parametrize(
    ("params", "n_leaves"),
    [
        ({"max_depth": 3}, 8),
        ({"max_depth": 3, "max_bins": 2, "grow_policy": "symmetric"}, 8),
        ({"max_depth": None, "max_leaves": 21, "grow_policy": "leafwise"}, 21),
        ({"max_depth": 2, "max_leaves": 21, "grow_policy": "leafwise"}, 4),
        ({"max_depth": None, "max_bins": 2}, 32),
        ({"min_samples_leaf": 2001}, 1),
        ({"min_child_weight": 2001}, 1),
        ({"min_split_gain": 1e6}, 1),
        ({"l1_regularization": 1e6}, 1),
    ],
    ids=str,
)
def test_limits_are_obeyed(params, n_leaves):
    regressor = estimator(n_estimators=1, l2_regularization=0, **params)
    assert regressor.fit(*table(4000)).model_.n_leaves == n_leaves


if __name__ == "__main__":
    PAGE.write_text(current_page())
