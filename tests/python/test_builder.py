"""The builder's features and checks, as converters use them."""

import json
import re
from dataclasses import replace

import catboost
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import hornbeam as hb
from hornbeam._model.builder import (
    COUNTER_MULTIPLIER,
    Above,
    Code,
    Column,
    Counter,
    Hash,
    HashEquals,
    LinearLeaf,
    Lookup,
    Number,
    build_model,
    hash_lookup,
)
from model_support import MISSING, mirror, stump


def test_adjusted_numbers():
    features = [
        Number(0, float32=True),
        Number(0, missing_between=(-0.5, 0)),
        Number(0, truncate=True),
    ]
    found = mirror(1, features).predict([[2.9999999999], [-0.5]])
    assert_array_equal(found, [[3, 2.9999999999, 2], [-0.5, MISSING, 0]])


def test_unseen_and_null_levels_are_each_features_choice():
    features = [Number(0), Code(0, unseen=7, null=8), Lookup(0, [0.5, 0.25], unseen=9)]
    found = mirror([Column(levels=["b", "a"])], features).predict([["a"], ["new"], [None]])
    assert_array_equal(found, [[1, 1, 0.25], [MISSING, 7, 9], [MISSING, 8, MISSING]])


def test_hashes_are_catboosts_at_every_length(tmp_path):
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("abc 19"), size)) for size in range(270)] + ["größe", "é"]
    integers = [0, -1, 12345678, -(2**63), 2**60 + 1, 2**64 - 1]
    levels = sorted({*texts, *map(str, integers)})
    pool = catboost.Pool([[level] for level in levels * 2], np.arange(2 * len(levels)), [0])
    peer = catboost.CatBoostRegressor(1, verbose=0, thread_count=1, allow_writing_files=False)
    peer.fit(pool).save_model(tmp_path / "peer.json", format="json", pool=pool)
    listed = json.loads((tmp_path / "peer.json").read_text("utf-8"))["features_info"]
    hashes = {entry["value"]: entry["hash"] for entry in listed["cat_features_hash"]}

    model = mirror([Column("x", hashed=True)])
    assert model.predict({"x": texts}).tolist() == [hashes[text] for text in texts]
    for integer in integers:
        assert model.predict_one({"x": integer}) == hashes[str(integer)]
    assert model.predict({"x": [False, "é"]}).tolist() == [hashes["0"], hashes["é"]]
    for unreadable in (None, 0.5, np.inf):
        with pytest.raises(ValueError, match="column 'x', row 1"):
            model.predict({"x": [1, unreadable]})


def test_counters_match_the_formula():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"c": rng.integers(300, size=700), "n": rng.normal(size=700)})
    frame.loc[::9, "n"] = np.nan
    columns = [Column("c", hashed=True), Column("n")]
    hashes = mirror(columns).predict(frame)[:, 0].astype(np.uint32).view(np.int32).tolist()

    def key(hashed, number):
        folded = 0
        for element in (hashed, not number <= 0, hashed == hashes[0], number > 1):
            folded = COUNTER_MULTIPLIER * (folded + COUNTER_MULTIPLIER * element) % 2**64
        return folded

    keys = list(map(key, hashes, frame.n.tolist()))
    table = dict(zip(keys[:400], rng.random(400), strict=True))
    elements = [Hash(0), Above(1, 0, if_missing=True), HashEquals(0, hashes[0]), Above(1, 1)]
    features = [
        Counter(elements, list(table), list(table.values()), -1),
        Counter(elements, [], [], -2),
        hash_lookup(0, [hashes[1]], [1], 0),
    ]
    wanted = [[table.get(k, -1), -2, h == hashes[1]] for k, h in zip(keys, hashes, strict=True)]
    assert_array_equal(mirror(columns, features).predict(frame), wanted)


def test_sets_take_members_in_any_order():
    model = build_model([Column()], [Number(0)], [stump(sets={0: [9, 2, 9]})], base_scores=[0])
    assert_array_equal(model.predict([[2], [9.5], [3], [-2], [np.nan]]), [1, 1, 2, 2, 2])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"columns": [Column("a"), Column("a")]}, "'a' is duplicated"),
        ({"columns": [Column("a"), Column()]}, "every column"),
        ({"columns": [Column(levels=[1, 1.0])]}, "level 1 is repeated"),
        ({"columns": [Column(levels=["a", None])]}, "level 1 is a missing value"),
        ({"columns": [Column(matrix_holds_codes=True)]}, "not a category"),
        ({"features": [Number(1)]}, "feature 0 reads a column that is out of range"),
        ({"features": [Code(0)]}, "a category"),
        ({"features": [Counter([Hash(0)], [], [], 0)]}, "not hashed"),
        ({"features": [Counter([Above(0, 0)], [1, 1], [0, 0], 0)]}, "repeated"),
        ({"features": [Counter([], [], [], 0)]}, "no column"),
        ({"columns": [Column(levels=["a"])], "features": [Lookup(0, [1, 2])]}, "number of values"),
        ({"trees": [stump(), stump(round=2)]}, "tree 1: rounds"),
        ({"trees": [stump(sets={0: [-1]})]}, "negative"),
        ({"trees": [stump(linear={1: LinearLeaf(0, [1], [1])})]}, "feature is out of range"),
        ({"trees": [replace(stump(), right=[2])]}, "differ in length"),
        ({"trees": [replace(stump(), value=np.ones((3, 2)))]}, "outputs are out of range"),
        ({"base_scores": [np.nan]}, "base score"),
        ({"base_scores": []}, "outputs"),
        ({"link": "logit"}, "no link 'logit'"),
    ],
)
def test_nonsense_is_refused(change, words):
    parts = {"columns": [Column()], "features": [Number(0)], "trees": [], "base_scores": [0]}
    with pytest.raises(ValueError, match=words):
        build_model(**parts | change)


def test_alike_columns_keep_their_places_before_another_kind():
    columns = [Column(count=3), Column(bare_codes=True), Column(count=2)]
    model = build_model(columns, [Number(5)], [stump()], base_scores=[0])
    for each in (model, hb.Model.from_bytes(model.to_bytes())):
        kinds = [column["kind"] for column in json.loads(each.to_json())["columns"]]
        assert kinds == ["number"] * 3 + ["codes"] + ["number"] * 2


def test_the_summary_of_a_wide_model_starts_with_its_used_column():
    model = build_model([Column(count=10**6)], [Number(765432)], [stump()], base_scores=[0])
    listed = re.findall(r"column (\d+) ", str(model))
    assert listed == ["765432", *map(str, range(9))]
