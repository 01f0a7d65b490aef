"""The commands, against what the Python interface gives for the same rows."""

import csv
import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hornbeam as hb
from cli_support import QUICK, as_csv, columns_of, customers, hornbeam, refusal, write
from hornbeam._cli.writers import write_batches
from training_support import ROOT, run_python

ROWS = customers()
X = columns_of(ROWS)
Y = X.pop("churned")
PARAMS = {"n_estimators": 4, "max_depth": 3, "n_jobs": 1}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write(tmp_path_factory.mktemp("cli") / "customers.csv", as_csv(ROWS))


@pytest.fixture(scope="module")
def model(data):
    hornbeam("train", data, "--target", "churned", "-o", data.with_name("churn.hbm"), *QUICK)
    return data.with_name("churn.hbm")


def trained(tmp_path, columns, *flags):
    """The estimator, and what was printed."""
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    path = write(tmp_path / "rows.csv", as_csv(rows))
    done = hornbeam("train", path, "-o", tmp_path / "m.hbm", *flags)
    return hb.load(tmp_path / "m.hbm"), done


def test_train_and_predict_agree_with_python(data, model):
    expected = hb.Classifier(**PARAMS).fit(X, Y)
    assert expected.feature_importances_[1] > 0
    assert np.array_equal(hb.load(model).predict_proba(X), expected.predict_proba(X))
    done = hornbeam("predict", model, "-", "--keep", "code,age", stdin=data.read_bytes())
    assert list(done.rows[0]) == ["code", "age", "prediction", "probability_no", "probability_yes"]
    assert [row["code"] for row in done.rows] == X["code"]
    assert [row["prediction"] for row in done.rows] == expected.predict(X).tolist()
    assert done.numbers("probability_yes") == expected.predict_proba(X)[:, 1].tolist()
    raw = hornbeam("predict", model, data, "--raw").numbers("score")
    assert raw == expected.decision_function(X).tolist()


def test_predict_reads_with_the_models_types(tmp_path):
    levels = ["007", "7", "NA", " x ", None]
    columns = {"code": levels * 8, "Store Id": [7] * 20 + [8] * 20}
    fitted = hb.Regressor(**PARAMS, categorical_features=["Store Id"]).fit(
        columns, [0, 1, 2, 3, 4] * 8
    )
    fitted.save(tmp_path / "m.hbm")
    for cells, meant in (
        (["007"], ["007"]),
        (["7", "NA", " x ", "null", "Z"], ["7", "NA", " x ", None, "Z"]),
    ):
        path = write(
            tmp_path / "new.csv", "store_id,CODE\n" + "".join(f"007,{cell}\n" for cell in cells)
        )
        done = hornbeam("predict", tmp_path / "m.hbm", path)
        expected = fitted.predict({"code": meant, "Store Id": [7] * len(meant)})
        assert done.numbers("prediction") == expected.tolist()
    assert "1 value that the model does not know, such as 'Z'" in done.errors
    pq.write_table(pa.table({"code": [7], "Store Id": ["7"]}), tmp_path / "new.parquet")
    typed = hornbeam("predict", tmp_path / "m.hbm", tmp_path / "new.parquet")
    assert typed.numbers("prediction") == [expected[0]]


def test_predict_keeps_order_across_batches_and_leaves_no_partial_output(tmp_path, monkeypatch):
    monkeypatch.setattr("hornbeam._cli.table._MOST_ROWS_AT_ONCE", 2048)
    x = np.arange(5000.0) % 97
    fitted = hb.Regressor(**PARAMS).fit(x[:, None], x)
    fitted.save(tmp_path / "m.hbm")
    text = "id,x\n" + "".join(f"{row},{value}\n" for row, value in enumerate(x))
    path = write(tmp_path / "new.csv", text)
    done = hornbeam("predict", tmp_path / "m.hbm", path, "--keep", "id")
    assert done.numbers("id") == list(range(5000))
    assert done.numbers("prediction") == fitted.predict(x[:, None]).tolist()
    assert "takes 1 column in order" in refusal("predict", tmp_path / "m.hbm", path)
    bad, old = write(tmp_path / "bad.csv", text + "5000,oops\n"), write(tmp_path / "old.csv", "old")
    for output in ((), ("-o", old)):
        line = refusal("predict", tmp_path / "m.hbm", path, bad, "--keep", "id", *output)
        assert "bad.csv, column 'x', row 5,001: 'oops'" in line
    assert old.read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["bad.csv", "m.hbm", "new.csv", "old.csv"]


def test_empty_rows_are_counted_or_kept(tmp_path, model):
    path = write(tmp_path / "new.csv", as_csv(ROWS[:2]) + ",,,,,,\n")
    done = hornbeam("predict", model, path)
    assert len(done.rows) == 2 and "skipped 1 empty row" in done.errors
    assert len(hornbeam("predict", model, path, "--keep-empty-rows").rows) == 3
    header = write(tmp_path / "header.csv", ",".join(X))
    assert (
        hornbeam("predict", model, header).output == "prediction,probability_no,probability_yes\n"
    )


def test_output_formats_and_formulas(tmp_path):
    notes = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\tx", " =1", "-1.5", 'a "b",\nc'] * 4
    columns = {"=note": notes, "x": [0, 1] * 16, "y": ["=a", "b"] * 16}
    trained(tmp_path, columns, "--target", "y", "--ignore", "=note", *QUICK)
    command = ("predict", tmp_path / "m.hbm", tmp_path / "rows.csv", "--keep", "=note")
    rows = hornbeam(*command).rows
    assert [row["'=note"] for row in rows[:8]] == [f"'{note}" for note in notes[:6]] + notes[6:8]
    assert [row["prediction"] for row in rows[:2]] == ["'=a", "b"]
    for name in ("out.parquet", "out.jsonl.gz", "out.tsv"):
        hornbeam(*command, "-o", tmp_path / name)
    exact = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert [row["=note"] for row in exact] == notes
    assert (
        list(
            map(json.loads, gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).splitlines())
        )
        == exact
    )
    assert (tmp_path / "out.tsv").read_text().startswith("'=note\tprediction\t")


def test_json_lines_are_strict_json(tmp_path, model):
    odd = [0.5, np.nan, -np.inf]
    pq.write_table(pa.table(X).slice(0, 3).append_column("odd", [odd]), tmp_path / "new.parquet")
    hornbeam(
        "predict", model, tmp_path / "new.parquet", "--keep", "odd", "-o", tmp_path / "o.jsonl"
    )
    lines = (tmp_path / "o.jsonl").read_text().splitlines()
    assert [json.loads(line)["odd"] for line in lines] == [0.5, None, "-Infinity"]


def test_a_class_too_rare_to_hold_out_leaves_the_other_figures(tmp_path):
    rows = {"x": range(31), "y": [0] * 30 + [1]}
    fitted, done = trained(tmp_path, rows, "-t", "y", "--cut-points", "x=17", *QUICK[:-2])
    assert "On 6 held-out rows: log_loss" in done.output
    assert fitted.cut_points == {"x": [17]}


@pytest.mark.parametrize(
    ("labels", "flags", "classes"),
    [
        ([0, 1, 2], [], [0, 1, 2]),
        ([0, 1, 2], ["--task", "regression"], None),
        ([0, 1, 2], ["--loss", "squared_error"], None),
        ([0.5, 1.5, 2.5], [], None),
        (["01", "1", "001"], [], ["001", "01", "1"]),
        (["true", "FALSE", "True"], [], [False, True]),
    ],
)
def test_the_task_is_inferred(tmp_path, labels, flags, classes):
    fitted, _ = trained(tmp_path, {"x": range(30), "y": labels * 10}, "-t", "y", *QUICK, *flags)
    found = fitted.model_.classes
    assert (None if found is None else found.tolist()) == classes


def test_every_parameter_is_a_flag():
    text = hornbeam("train", "--help").output
    assert all(f"--{name.replace('_', '-')} " in text for name in hb.Classifier().get_params())


def test_parameters_and_fields_reach_the_fit(tmp_path):
    random = np.random.default_rng(0)
    features = {
        "a, b": random.normal(size=80),
        "c": random.integers(0, 4, 80),
        "day": np.arange(80),
    }
    fields = {"w": random.random(80), "offset": random.normal(size=80), "shop": list("pqrs") * 20}
    y = features["a, b"] + features["c"] % 2 + fields["offset"]
    flags = (
        *("-t", "y", "--weight", "w", "--baseline", "offset", "--group", "shop", "--time", "day"),
        *("--categorical-features", "c", "--monotone-constraints", "day=-1", "--subsample", 0.8),
        *("--interaction-constraints", "a, b", "--interaction-constraints", "c,day"),
        *("--max-leaves", "none", "--missing", 3, *QUICK),
    )
    trained(tmp_path, features | fields | {"day": features["day"] + 10, "y": y}, *flags)
    features |= {"day": features["day"] + 10, "c": [None if c == 3 else c for c in features["c"]]}
    expected = hb.Regressor(
        **PARAMS,
        categorical_features=["c"],
        monotone_constraints={"day": -1},
        interaction_constraints=[["a, b"], ["c", "day"]],
        subsample=0.8,
        max_leaves=None,
    ).fit(
        features,
        y,
        fields["w"],
        baseline=fields["offset"],
        group=fields["shop"],
        time=features["day"],
    )
    found = hornbeam("predict", tmp_path / "m.hbm", tmp_path / "rows.csv").numbers("prediction")
    assert found == expected.predict(features, baseline=fields["offset"]).tolist()


def test_the_held_out_figure_is_of_rows_that_its_fit_did_not_see(tmp_path):
    x = np.arange(50.0)
    y = np.sqrt(x)
    fitted, done = trained(tmp_path, {"x": x, "y": y}, "-t", "y", "--time", "x", *QUICK[:-2])
    twin = hb.Regressor(**PARAMS).fit({"x": x[:40]}, y[:40])
    error = np.sqrt(np.mean((twin.predict({"x": x[40:]}) - y[40:]) ** 2))
    assert f"On 10 held-out rows: rmse {error:.5g}, mae" in done.output
    whole = hb.Regressor(**PARAMS).fit({"x": x}, y)
    assert np.array_equal(fitted.predict({"x": x}), whole.predict({"x": x}))
    shops = {"x": x, "y": y, "shop": np.repeat(list("abcde"), [7, 7, 7, 7, 22])}
    _, done = trained(tmp_path, shops, "-t", "y", "--group", "shop", *QUICK[:-2])
    assert int(done.output.split("\nOn ")[1].split()[0]) in (7, 14, 22)


def test_an_evaluation_set_progress_and_more_rounds(tmp_path, data, model):
    others = customers(20, seed=1)
    held = write(tmp_path / "held.csv", as_csv(others))
    command = ("train", data, "-t", "churned", "-o", tmp_path / "m.hbm", "--eval-set", held)
    done = hornbeam(*command, "--init-model", model, "--verbose", *QUICK)
    fitted, columns = hb.load(tmp_path / "m.hbm"), columns_of(others)
    assert fitted.n_estimators_ == 8
    assert f"accuracy {fitted.score(columns, columns['churned']):.5g}, auc" in done.output
    assert "100%" in done.errors


def test_the_default_fit_gives_intervals(tmp_path):
    x = np.random.default_rng(0).normal(size=200)
    fitted, done = trained(
        tmp_path, {"x": x, "y": x + np.sin(99 * x)}, "-t", "y", "--effort", "fast", "--n-jobs", 1
    )
    assert "On 40 held-out rows" in done.output
    done = hornbeam("predict", tmp_path / "m.hbm", tmp_path / "rows.csv", "--coverage", 0.8)
    assert [done.numbers("lower"), done.numbers("upper")] == fitted.predict_interval(
        {"x": x}, 0.8
    ).T.tolist()


def test_errors_are_one_line_and_leave_nothing(tmp_path, data, model):
    output = tmp_path / "out" / "m.hbm"
    output.parent.mkdir()
    train = ("train", data, "-o", output, "-t")
    totals = write(tmp_path / "totals.csv", "x,y\n" + "a,1.5\n" * 20 + "Total,30\n")
    units = write(tmp_path / "units.csv", "a, m;b, kg;y\n1,5;2,5;1\n")
    cases = {
        "--delimiter says": ("train", units, "-t", "y", "-o", output),
        "has no column 'nope': its columns are 'city'": (*train, "nope"),
        "row 1: the target, 'age', is missing, as it is in 6 other rows": (*train, "age"),
        "max_depth must be a whole number": (*train, "churned", "--max-depth", "deep"),
        "--holdout must be": (*train, "churned", "--holdout", 1),
        "No such option": (*train, "churned", "--depth", 3),
        "Missing option": ("train", data),
        "row 21: its target is the sum": ("train", totals, "-t", "y", "-o", output),
        "there is no folder": ("train", data, "-t", "churned", "-o", tmp_path / "no" / "m.hbm"),
        "is also an input": ("predict", model, data, "-o", data),
        "no such file": ("predict", model, tmp_path / "*.parquet"),
        "No such file": ("inspect", output),
        f"{data}: not a hornbeam model": ("predict", data, model),
        "--loss must be one of squared_error": (*train, "churned", "--loss", "binary"),
        "must end in one of .onnx": ("export", model, "-o", output),
        "not a model in a known format": ("convert", data, "-o", output),
    }
    for message, command in cases.items():
        assert message in refusal(*command)
    assert os.listdir(output.parent) == []


def test_inspect(model):
    lines = hornbeam("inspect", model).output.splitlines()
    kinds = dict(line.split()[:2] for line in lines[3:])
    assert lines[1] == "Classes: no, yes"
    assert [kinds[name] for name in ("code", "spend", "joined")] == ["category", "number", "date"]


def test_explain(tmp_path, data, model):
    done = hornbeam("explain", model, data, "--keep", "code")
    names = [*(f"shap_{name}" for name in X), "baseline"]
    assert list(done.rows[0]) == ["code", *names]
    assert [done.numbers(name) for name in names] == hb.load(model).shap_values(X).T.tolist()
    hornbeam("explain", model, data, "-o", tmp_path / "summary.svg")
    assert "spend" in (tmp_path / "summary.svg").read_text()


def test_explain_by_pair_and_against_a_background(tmp_path, data, model):
    loaded = hb.Model.load(model)
    pairs = hornbeam("explain", model, data, "--interactions")
    assert pairs.numbers("shap_code:spend") == loaded.shap_interactions(X)[:, 1, 3].tolist()
    totals = [sum(map(float, row.values())) for row in pairs.rows]
    assert totals == pytest.approx(loaded.predict(X, raw=True), abs=1e-6)
    typical = write(tmp_path / "typical.csv", as_csv(ROWS[:9]))
    found = hornbeam("explain", model, data, "--background", typical).numbers("shap_spend")
    assert found == loaded.shap_values(X, background=columns_of(ROWS[:9]))[:, 3].tolist()


def test_explain_importance_and_dependence(data, model):
    loaded = hb.Model.load(model)
    for kind, files, rows in (("gain", [], ()), ("permutation", [data], (X, Y))):
        done = hornbeam("explain", model, *files, "--importance", kind)
        expected = dict(zip(X, loaded.importance(kind, *rows), strict=True))
        assert {row["column"]: float(row[kind]) for row in done.rows} == expected
        assert done.numbers(kind) == sorted(expected.values(), reverse=True)
    rows = hornbeam("explain", model, data, "--dependence", "CODE,active").rows
    assert len(rows) == 6
    for row in rows:
        fixed = {"code": [row["code"]] * len(Y), "active": [row["active"] == "true"] * len(Y)}
        assert float(row["mean"]) == pytest.approx(loaded.predict(X | fixed).mean())


def test_ranking_and_survival(tmp_path):
    x = np.arange(60.0) % 13
    rows = {"x": x, "y": x // 4 + 1, "other": np.arange(60) // 6 % 2}
    predict = ("predict", tmp_path / "m.hbm", tmp_path / "rows.csv")
    queries = rows | {"other": np.arange(60) // 6}
    flags = ("-t", "y", *QUICK[:-2])
    _, done = trained(tmp_path, queries, *flags, "--loss", "pairwise", "--group", "other")
    ranker = hb.Ranker(**PARAMS, loss="pairwise").fit({"x": x}, rows["y"], group=queries["other"])
    assert hornbeam(*predict).numbers("prediction") == ranker.predict({"x": x}).tolist()
    assert "On 12 held-out rows" in done.output
    _, done = trained(tmp_path, rows, *flags, "--event", "other")
    cox = hb.Survival(**PARAMS).fit({"x": x}, np.column_stack([rows["y"], rows["other"]]))
    found = hornbeam(*predict, "--survival-at", "1,2.5").numbers("survival_2.5")
    assert found == cox.predict_survival({"x": x}, [2.5])[:, 0].tolist()
    assert "concordance" in done.output
    shuffled = hornbeam("explain", *predict[1:], "--importance", "permutation")
    labels = np.column_stack([rows["y"], rows["other"]])
    assert shuffled.numbers("permutation") == list(cox.importance("permutation", {"x": x}, labels))
    upper = [
        y + 1 if is_seen else None for y, is_seen in zip(rows["y"], rows["other"], strict=True)
    ]
    fitted, _ = trained(tmp_path, rows | {"other": upper}, "-t", "y", "--upper", "other", *QUICK)
    bounds = {"lower": rows["y"], "upper": [end or np.inf for end in upper]}
    expected = hb.Survival(**PARAMS, loss="aft_normal").fit({"x": x}, bounds)
    assert np.array_equal(fitted.predict({"x": x}), expected.predict({"x": x}))


def test_outputs_are_named_by_quantile_or_target(tmp_path):
    x = np.arange(40.0)
    rows, predict = {"x": x, "a": x / 3, "b": -x}, (tmp_path / "m.hbm", tmp_path / "rows.csv")
    flags = ("-t", "a", "--ignore", "b", "--loss", "quantile", "--quantile", "0.1,0.9")
    trained(tmp_path, rows, *flags, *QUICK)
    expected = hb.Regressor(**PARAMS, loss="quantile", quantile=[0.1, 0.9]).fit({"x": x}, x / 3)
    found = hornbeam("predict", *predict).numbers("prediction_0.9")
    assert found == expected.predict({"x": x})[:, 1].tolist()
    trained(tmp_path, rows, "-t", "a,b", *QUICK)
    assert max(hornbeam("predict", *predict).numbers("prediction_b")) < 0


def test_several_labels_and_soft_ones(tmp_path):
    x, predict = np.arange(60.0), ("predict", tmp_path / "m.hbm", tmp_path / "rows.csv")
    flags = np.column_stack([x > 20, x % 10 > 4])
    _, done = trained(
        tmp_path, {"x": x, "a": flags[:, 0], "b": 1 * flags[:, 1]}, "-t", "a,b", *QUICK[:-2]
    )
    expected, found = hb.Classifier(**PARAMS).fit({"x": x}, flags), hornbeam(*predict)
    assert "auc" in done.output
    assert found.numbers("probability_b") == expected.predict_proba({"x": x})[:, 1].tolist()
    assert found.numbers("prediction_a") == expected.predict({"x": x})[:, 0].tolist()
    _, done = trained(tmp_path, {"x": x, "y": x / 64}, "-t", "y", "--loss", "log_loss", *QUICK[:-2])
    expected = hb.Classifier(**PARAMS).fit({"x": x}, x / 64).predict_proba({"x": x})
    assert hornbeam(*predict).numbers("probability_1") == expected[:, 1].tolist()
    assert "On 12 held-out rows" in done.output
    shares = {"x": x, "up": x / 64, "down": 1 - x / 64}
    trained(tmp_path, shares, "-t", "up,down", "--task", "classification", *QUICK)
    last = hornbeam(*predict).rows[-1]
    assert last["prediction"] == "up" and float(last["probability_up"]) > 0.5


@pytest.mark.parametrize("objective", ["multi:softmax", "binary:hinge", "binary:logitraw"])
def test_a_classifier_that_gives_no_chances(tmp_path, objective):
    xgboost = pytest.importorskip("xgboost")
    x = np.arange(60.0)[:, None]
    y, settings = (x // 20, {"num_class": 3}) if "multi" in objective else (x > 29, {})
    settings |= {"objective": objective, "nthread": 1, "eta": 0.1 if "raw" in objective else 1}
    booster = xgboost.train(settings | {"base_score": 0.1}, xgboost.DMatrix(x, y), 2)
    hb.convert(booster).save(tmp_path / "m.hbm")
    path = write(tmp_path / "new.csv", as_csv([{"x": value} for value in x.ravel()]))
    done = hornbeam("predict", tmp_path / "m.hbm", path)
    assert done.numbers("prediction") == y.ravel().tolist()
    assert list(done.rows[0]) == ["prediction", *["score"] * ("raw" in objective)]


def test_permutation_of_a_ranker_from_python(tmp_path):
    x, queries = {"x": np.arange(60.0) % 13}, np.arange(60) // 6
    ranker = hb.Ranker(**PARAMS).fit(x, x["x"] // 4, group=queries)
    ranker.save(tmp_path / "m.hbm")
    pq.write_table(pa.table(x | {"y": x["x"] // 4, "q": queries}), tmp_path / "rows.parquet")
    flags = ("--importance", "permutation", "-t", "y", "--group", "q")
    done = hornbeam("explain", tmp_path / "m.hbm", tmp_path / "rows.parquet", *flags)
    wanted = ranker.importance("permutation", x, x["x"] // 4, group=queries)
    assert done.numbers("permutation") == wanted.tolist()


def test_convert(tmp_path):
    lightgbm = pytest.importorskip("lightgbm")
    matrix = np.random.default_rng(0).normal(size=(100, 2))
    rows = lightgbm.Dataset(matrix, matrix.sum(1), feature_name=["a", "b"])
    booster = lightgbm.train({"verbose": -1, "num_threads": 1}, rows, 3)
    booster.save_model(tmp_path / "m.txt")
    hornbeam("convert", tmp_path / "m.txt", "-o", tmp_path / "m.hbm")
    path = write(tmp_path / "new.csv", as_csv([{"b": b, "a": a} for a, b in matrix]))
    found = hornbeam("predict", tmp_path / "m.hbm", path).numbers("prediction")
    assert found == pytest.approx(booster.predict(matrix), abs=1e-6)


@pytest.mark.parametrize("ending", ["onnx", "c", "py", "json"])
def test_export(tmp_path, model, ending):
    path, loaded = tmp_path / f"churn.{ending}", hb.Model.load(model)
    hornbeam("export", model, "-o", path)
    written = path.read_bytes()
    if ending == "json":
        assert written.decode() == loaded.to_json()
    else:
        getattr(loaded, f"to_{ending.replace('py', 'python')}")(path)
        assert written == path.read_bytes()


def test_tune(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(hb, "tune", lambda device: asked.append(device) or tmp_path / "cache")
    assert str(tmp_path / "cache") in hornbeam("tune", "--device", "cpu").output
    assert asked == ["cpu"]
    monkeypatch.setattr(hb, "tune", lambda device: None)
    assert "could not be saved" in refusal("tune")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    assert refusal("--help").endswith("needs duckdb: pip install 'hornbeam[cli]'")


def test_help_imports_nothing_slow():
    calls = "run(['--help']); run(['train', '--help'])"
    script = f"import sys; from hornbeam._cli import run; {calls}; print(*sys.modules)"
    modules = set(run_python("-c", script).splitlines()[-1].split())
    assert not modules & {"numpy", "duckdb", "pyarrow", "rich", "pydantic", "narwhals"}


def test_the_example(tmp_path):
    command = write(tmp_path / "hornbeam", f'#!/bin/sh\nexec "{sys.executable}" -m hornbeam "$@"\n')
    command.chmod(0o755)
    paths = {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "PYTHONPATH": str(Path(hb.__file__).parents[1]),
    }
    done = subprocess.run(
        ["sh", ROOT / "examples/command_line.sh"],
        cwd=tmp_path,
        env=os.environ | paths,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert float(done.stdout.split("auc ")[1].split()[0]) > 0.8
    assert "customer,prediction,probability_no,probability_yes\n0001," in done.stdout


def test_a_wide_header_keeps_its_order_and_its_quotes(tmp_path):
    names = [f'={place},"\n' if place % 2 else f"c{place}" for place in range(2500)]
    write_batches(iter([pa.record_batch([[7]] * len(names), names)]), tmp_path / "out.csv")
    with open(tmp_path / "out.csv", newline="") as file:
        header, row = csv.reader(file)
    assert header == ["'" * name.startswith("=") + name for name in names]
    assert row == ["7"] * len(names)


STOPPED_QUERY = """
import signal, sys, duckdb, hornbeam, hornbeam._cli

def endless_query(path):
    connection = duckdb.connect(config={"threads": 1})
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    connection.execute("SELECT sum(hash(range)) FROM range(1000000000000)").fetchall()

number = int(sys.argv[1])
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGVTALRM, lambda *_: signal.raise_signal(number))
hornbeam.Model.load, sys.argv[1:] = endless_query, ["inspect", "model"]
try:
    hornbeam._cli.main()
except SystemExit as ending:
    print(ending.code)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a timer that sends signals")
@pytest.mark.parametrize(("number", "status"), [("2", "130"), ("15", "143")])
def test_a_signal_during_a_query_gives_the_signals_status(number, status):
    assert run_python("-c", STOPPED_QUERY, number).split() == [status]
