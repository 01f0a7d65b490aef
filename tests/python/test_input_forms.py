"""One column, label or time in the several forms that it takes between fit and predict."""

import datetime as dt
import enum
import runpy
import uuid
import warnings
from decimal import Decimal

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import hornbeam as hb
from hornbeam._model.builder import Column
from model_support import MISSING, mirror

STEPS = np.random.default_rng(0).integers(6, size=120)
Y = np.array([3.0, -4, 0, 6, -2, 1])[STEPS]
IDS = [2**60 + 1, 2**60, 2**60 + 2]
DECIMAL_IDS = [None, *map(Decimal, IDS)]


def fit(X, y=Y, fields=None, **params):
    model = hb.Regressor(n_estimators=10, learning_rate=0.7, n_jobs=1, **params)
    return model.fit(X, y, **fields or {})


def saved(*arguments, **params):
    return fit(*arguments, **params).model_.to_bytes()


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"id": DECIMAL_IDS, "x": 0.5}),
        pl.DataFrame({"id": DECIMAL_IDS, "x": 0.5}),
        pl.DataFrame({"id": pl.Series([None, *IDS], dtype=pl.Int128), "x": 0.5}),
        pa.table({"id": pa.array(DECIMAL_IDS, pa.decimal128(38, 0)), "x": [0.5] * 4}),
        *(
            {"id": ids, "x": [0.5] * 4}
            for ids in (
                [np.nan, *IDS],
                pd.array([None, *IDS], "Int64"),
                pl.Series([None, *IDS]),
                pa.array([None, *IDS]),
            )
        ),
        [[one, 0.5] for one in (np.nan, *IDS)],
        np.array([[one, 0.5] for one in (None, *IDS)], object),
        np.ma.masked_equal([[one, 1] for one in (0, *IDS)], 0),
        [{"id": one, "x": 0.5} for one in DECIMAL_IDS],
    ],
)
def test_long_ids_stay_exact(X):
    assert_array_equal(mirror([Column("id", IDS), "x"]).predict(X)[:, 0], [MISSING, 0, 1, 2])


def test_exported_python_keeps_decimal_ids_exact(tmp_path):
    mirror([Column("id", IDS)]).to_python(tmp_path / "model.py")
    predict_one = runpy.run_path(str(tmp_path / "model.py"))["predict_one"]
    assert [predict_one([one]) for one in DECIMAL_IDS] == [MISSING, 0, 1, 2]


@pytest.mark.parametrize("kind", [float, "category"])
def test_ids_that_a_null_made_floats_are_refused(kind):
    X = pd.DataFrame({"id": pd.Series([None, *IDS], dtype=float).astype(kind)})
    with pytest.raises(ValueError, match=r"column 'id', row 1: found the float .* more digits"):
        mirror([Column("id", IDS)]).predict(X)
    assert_array_equal(mirror([Column("id", [2.0**60])]).predict(X), [MISSING, 0, 0, 0])


@pytest.mark.parametrize(("fitted", "other"), [(np.float32, np.float64), (np.float64, np.float32)])
def test_levels_of_another_precision_do_not_pass_for_unseen(fitted, other):
    model = mirror([Column("code", np.array([0.5, 250.83], fitted))])
    codes = [0.5, np.nan, 250.83, 7.1]
    assert_array_equal(model.predict({"code": np.array(codes, fitted)}), [0, MISSING, 1, MISSING])
    with pytest.raises(ValueError, match=r"column 'code', row 2: .* had in training"):
        model.predict({"code": np.array(codes, other)})


@pytest.mark.parametrize(
    "make", [pd.Categorical, pd.CategoricalIndex, lambda steps: pa.array(steps).dictionary_encode()]
)
def test_a_dict_of_columns_keeps_their_types(make):
    X = {"x": make(STEPS)}
    model = fit(X)
    assert model.model_.to_bytes() == saved(pd.DataFrame({"x": pd.Categorical(STEPS)}))
    assert sorted(model.partial_dependence(X, "x").grid) == [0, 1, 2, 3, 4, 5]


def test_a_list_of_dicts():
    frame = pd.DataFrame({"town": [f"town {step}" for step in STEPS], "size": STEPS % 2})
    records = frame.to_dict("records")
    model = fit(records)
    assert model.model_.to_bytes() == saved(frame)
    assert_array_equal(
        model.partial_dependence(records, "town").means,
        model.partial_dependence(frame, "town").means,
    )
    records[0]["unused"] = object()
    assert_array_equal(model.predict(records), model.predict(frame))
    with pytest.raises(ValueError, match="column 'size' is missing from row 1"):
        model.predict([records[0], {"town": "town 1"}])
    with pytest.raises(TypeError, match="row 1 is a list"):
        model.predict([records[0], ["town 1", 1]])
    with pytest.raises(TypeError, match="no names"):
        mirror(2).predict(records[1:])


MONTHS = pd.Series(pd.period_range("2020-01", periods=6, freq="M")[STEPS])


@pytest.mark.parametrize(
    "column",
    [MONTHS, MONTHS.astype("category"), pd.cut(pd.Series(STEPS), 6)],
    ids=lambda s: s.dtype.name,
)
def test_periods_and_intervals_score_as_one_row_and_from_arrow(column):
    frame = pd.DataFrame({"x": column})
    model = fit(frame).model_
    wanted = model.predict(frame)
    assert np.abs(wanted - Y).max() < 0.1
    assert [model.predict_one(row) for row in frame[:9].to_dict("records")] == list(wanted[:9])
    assert_array_equal(model.predict(pa.Table.from_pandas(frame)), wanted)


def test_arrow_uuids_are_known_by_their_text():
    ids = [uuid.UUID(int=1), None, uuid.UUID(int=2)]
    X = pa.table({"x": pa.array([one and one.bytes for one in ids], pa.uuid())})
    assert_array_equal(mirror([Column("x", [str(ids[2])])]).predict(X), [MISSING, MISSING, 0])


def test_the_type_of_a_column_without_values_does_not_matter():
    views = pa.DictionaryArray.from_arrays([0], pa.array(["a"], pa.string_view()))
    assert mirror(["x"]).predict(pa.table({"x": views})[:0]).shape == (0,)
    tags = pl.DataFrame({"x": pl.Series([None], dtype=pl.List(pl.String))})
    for X in (tags, tags.to_arrow()):
        assert_array_equal(mirror(["x"]).predict(X), [MISSING])


def test_lists_of_flags_are_vectors_and_lists_of_words_are_refused():
    flags = {"x": [[step & 1 > 0, step & 2 > 0, step & 4 > 0] for step in STEPS.tolist()]}
    assert saved(pl.DataFrame(flags)) == saved(pa.table(flags)) == saved(flags)
    with pytest.raises(TypeError, match=r"column 'x' has the type List\(String\)"):
        fit(pa.table({"x": [["a"], ["a", "b"]]}), [1, 2])
    with pytest.raises(ValueError, match="the categories of column 'x'"):
        fit(pd.DataFrame({"x": pd.Series([(1, 2), (3, 4)], dtype="category")}), [1, 2])


def test_a_narwhals_frame_is_read_without_a_warning():
    with warnings.catch_warnings(action="error"):
        assert_array_equal(mirror(["x"]).predict(nw.from_native(pd.DataFrame({"x": [7]}))), [7])


def test_columns_are_declared_by_any_name_that_has_one_reading():
    frame = pd.DataFrame({1: STEPS, 2: STEPS % 2})
    wanted = saved(frame.astype({1: "category"}))
    for declared in ("1", ["1"], [0], [True, False]):
        assert saved(frame, categorical_features=declared) == wanted
    for params in ({"categorical_features": [1]}, {"monotone_constraints": {1: 1}}):
        with pytest.raises(ValueError, match="one column's position and another's name"):
            fit(frame, **params)
    nested = pd.DataFrame({("a", "b"): STEPS})
    assert saved(nested, categorical_features=[("a", "b")]) == saved(nested.astype("category"))


AMOUNTS = np.random.default_rng(1).random(120) * 9000
DAYS = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(AMOUNTS.astype(int), "h"))


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_numbers_and_dates_left_as_text_get_a_warning(make):
    columns = {
        "charges": [" ", *(f"{amount:.2f}" for amount in AMOUNTS[1:])],
        "price": [f"${amount:,.0f}" for amount in AMOUNTS],
        "day": list(DAYS.dt.strftime("%m/%d/%Y")),
        "declared": list(DAYS.dt.strftime("%m/%d/%Y")),
        "iso": list(DAYS.astype(str)),
        "postcode": [f"{amount:05.0f}" for amount in AMOUNTS],
        "version": [f"1.{step}" for step in STEPS],
    }
    with pytest.warns(UserWarning, match="is text that looks like") as found:
        fit(make(columns), categorical_features=["declared"])
    assert [str(warning.message).partition(",")[0] for warning in found] == [
        "column 'charges' is text that looks like numbers",
        "column 'price' is text that looks like numbers",
        "column 'day' is text that looks like dates",
    ]


SHOPS = pd.DataFrame({"shop": [f"shop {row % 12}" for row in range(120)], "step": STEPS})


def test_time_may_be_iso_text():
    wanted = saved(SHOPS, Y, {"time": DAYS})
    zoned = DAYS.dt.tz_localize("UTC").dt.tz_convert("Europe/Oslo").astype(str)
    for time in (DAYS.astype(str), zoned.astype("category"), pl.Series(list(zoned)), list(zoned)):
        assert saved(SHOPS, Y, {"time": time}) == wanted
    batches = [
        (SHOPS[rows], Y[rows], {"time": zoned[rows]}) for rows in (slice(50), slice(50, None))
    ]
    assert saved(hb.Dataset.from_batches(batches), None) == wanted
    with pytest.raises(TypeError, match="row 119 has 'soon'"):
        fit(SHOPS, Y, {"time": [*zoned[1:], "soon"]})


def test_a_null_in_an_arrow_dictionary_is_not_taken_for_a_label_or_a_group():
    names = pa.chunked_array([pa.array(["a", "b", None] * 40).dictionary_encode()])
    with pytest.raises(ValueError, match="label of row 2 is missing"):
        hb.Classifier(n_estimators=1).fit(SHOPS, names)
    with pytest.raises(ValueError, match="group of row 2 is missing"):
        fit(SHOPS, Y, {"group": names})


def test_labels_and_groups_that_numpy_cannot_convert():
    wide = pl.Series(STEPS).cast(pl.Int128)
    views = pa.DictionaryArray.from_arrays(STEPS, pa.array(list("abcdef"), pa.string_view()))
    assert saved(SHOPS, wide, {"group": views}) == saved(SHOPS, STEPS, {"group": STEPS})


def test_a_word_among_labels_or_weights_is_named_by_row():
    values = pd.Series([*Y[1:] ** 2, "n/a"])
    with pytest.raises(ValueError, match="y must hold numbers, but row 119 has 'n/a'"):
        fit(SHOPS, values)
    with pytest.raises(ValueError, match="weight must hold numbers, but row 119 has 'n/a'"):
        fit(SHOPS, Y, {"sample_weight": values})


@pytest.mark.parametrize(
    "classes",
    [
        list(enum.Enum("Size", "small large")),
        [0, "many"],
        [b"a", b"b"],
        [(0, 1), (1, 0)],
        [1.5, 2.5],
        [dt.date(2020, 1, 1), dt.date(2021, 1, 1)],
    ],
)
def test_score_takes_any_classes(classes):
    labels = [classes[step % 2] for step in STEPS]
    model = hb.Classifier(n_estimators=10, n_jobs=1).fit(SHOPS, labels)
    assert model.score(SHOPS, [classes[1 - STEPS[0] % 2], *labels[1:]]) == 119 / 120


def test_named_tuples_match_by_name(tmp_path):
    X = pd.DataFrame({"a": STEPS, "b": STEPS[::-1]})
    model = fit(X).model_
    model.to_python(tmp_path / "model.py")
    exported = runpy.run_path(str(tmp_path / "model.py"))["predict"]
    grid = model.partial_dependence(X[:2], "a")[0]
    for frame, has_index in ((X, False), (X[["b", "a"]], False), (X, True)):
        rows = list(frame.itertuples(index=has_index))
        assert_array_equal(model.predict(rows), model.predict(X))
        assert_array_equal(list(map(model.predict_one, rows)), model.predict(X))
        assert exported(rows) == pytest.approx(model.predict(X), abs=1e-4)
        assert_array_equal(model.partial_dependence(rows[:2], "a")[0], grid)
    with pytest.raises(ValueError, match="needs column 'a'"):
        model.predict_one(next(X.set_axis(["b", "c"], axis=1).itertuples(index=False)))


def test_fields_that_pandas_renamed_match_by_position():
    X = pd.DataFrame({"a": STEPS, "unit price": STEPS[::-1]})
    model = fit(X).model_
    assert_array_equal(model.predict(list(X.itertuples(index=False))), model.predict(X))
