"""A peer's parameter raises an error that gives ours, as docs/switching.md says."""

import inspect
import re

import lightgbm
import pytest
import xgboost
from sklearn.ensemble import HistGradientBoostingRegressor

import hornbeam as hb
from training_support import ROOT, table


def documented_names():
    page = (ROOT / "docs/switching.md").read_text()
    for line in page[page.index("## Parameters") : page.index("## Losses")].splitlines():
        if line.startswith("| `"):
            ours, theirs = line[1:].split("|", 1)
            yield from ((ours.split("`")[1], name) for name in re.findall("`(.+?)`", theirs))


def test_each_documented_name_leads_to_ours():
    pairs = set(documented_names())
    assert len(pairs) > 70
    for ours, theirs in pairs:
        with pytest.raises(TypeError, match=rf'"{theirs}" is another .* use .*\b{ours}\b'):
            hb.Regressor(**{theirs: 1})


@pytest.mark.parametrize(
    "peer", [xgboost.XGBModel, lightgbm.LGBMModel, HistGradientBoostingRegressor]
)
def test_the_peers_estimators_have_no_parameter_without_advice(peer):
    without_a_counterpart = {"kwargs", "validate_parameters", "tol"}
    theirs = set(inspect.signature(peer).parameters) - without_a_counterpart
    for name in theirs - set(hb.Classifier().get_params()):
        with pytest.raises(ValueError, match="; use "):
            hb.Classifier().set_params(**{name: 1})


def test_train_gives_the_same_advice():
    with pytest.raises(ValueError, match="use max_leaves"):
        hb.train({"num_leaves": 31}, hb.Dataset(*table()))


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("qid", "use group"),
        ("init_score", "use baseline"),
        ("eval_sample_weight", "use a Dataset"),
        ("early_stopping_rounds", "give it to the estimator"),
        ("verbose", "give it to the estimator"),
    ],
)
def test_an_argument_of_a_peers_fit_gets_advice(name, advice):
    with pytest.raises(TypeError, match=f'fit got .*"{name}".*{advice}'):
        hb.Regressor().fit(*table(), **{name: 1})


def test_the_functions_give_advice_on_their_arguments():
    X, y = table()
    with pytest.raises(TypeError, match=r"Dataset got .* use y"):
        hb.Dataset(X, label=y)
    with pytest.raises(TypeError, match="use n_estimators"):
        hb.train({}, hb.Dataset(X, y), num_boost_round=5)
    with pytest.raises(TypeError, match="use folds"):
        hb.cv({}, hb.Dataset(X, y), nfold=5)


def test_lightgbms_silence_is_silent(capsys):
    hb.Regressor(n_estimators=2, verbose=-1).fit(*table())
    assert capsys.readouterr().err == ""


def test_a_peers_habits_get_advice():
    X, y = table()
    with pytest.raises(ValueError, match=r"no loss 'binary'; it takes 'log_loss', 'focal'"):
        hb.Classifier(loss="binary").fit(X, y > 0)
    with pytest.raises(TypeError, match="eval_set must be"):
        hb.train({}, hb.Dataset(X, y), eval_set=[(hb.Dataset(X, y), "valid")])
    with pytest.raises(ValueError, match="not each group's size"):
        hb.Ranker().fit(X, y > 0, group=[1, len(y) - 1])
    with pytest.raises(ValueError, match="read the file first"):
        hb.Dataset("train.csv", y)
