"""Files made by hand. None may ask for huge memory, as each could by the square of its size."""

import json
import tracemalloc
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import hornbeam as hb
from hornbeam._convert import lightgbm_categories
from hornbeam._model.builder import Above, Column, Counter, LinearLeaf, Number, Tree, build_model
from model_support import stump

FIXTURES = Path(__file__).parents[1] / "fixtures" / "convert" / "xgboost-3.4.1"
MANY = 6000
UNEVEN_TEXTS = ["x" * 4 * MANY, *map(str, range(MANY))]


@pytest.fixture(autouse=True)
def little_memory():
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6


@pytest.fixture
def convert(tmp_path):
    def convert(content):
        (tmp_path / "model").write_text(
            content if isinstance(content, str) else json.dumps(content)
        )
        return hb.convert(tmp_path / "model")

    return convert


def xgboost_with(**fields):
    """Its first tree is a leaf and many splits."""
    document = json.loads((FIXTURES / "vectors.json").read_text())
    tree = document["learner"]["gradient_booster"]["model"]["trees"][0]
    for name in ("right_children", "split_indices", "split_conditions", "default_left"):
        tree[name] = [0] * MANY
    del tree["sum_hessian"], tree["loss_changes"], tree["split_type"]
    tree.update({"left_children": [-1] + [0] * (MANY - 1), **fields})
    return document


def xgboost_with_levels(offsets):
    document = json.loads((FIXTURES / "vectors.json").read_text())
    document["learner"]["feature_types"] = ["c"] * 3
    encodings = [{"values": [97] * 4 * MANY, "offsets": offsets}, {"values": []}, {"values": []}]
    document["learner"]["gradient_booster"]["model"]["cats"]["enc"] = encodings
    return document


def lightgbm_with(n_columns=1, tree="", lists=None):
    names = " ".join(f"Column_{column}" for column in range(n_columns))
    return (
        f"tree\nversion=v4\nmax_feature_idx={n_columns - 1}\nnum_tree_per_iteration=1\n"
        f"feature_names={names}\nfeature_infos={'none ' * n_columns}{tree}\nend of trees\n"
        f"pandas_categorical:{json.dumps(lists)}\n"
    )


def lightgbm_with_one_set():
    ones = "1 " * MANY
    zeros = "0 " * MANY
    return lightgbm_with(
        tree=f"\nTree=0\nnum_leaves={MANY + 1}\nleaf_value=0 {zeros}\nsplit_feature={zeros}\n"
        f"decision_type={ones}\nthreshold={zeros}\nleft_child={zeros}\nright_child={zeros}\n"
        f"split_gain={zeros}\ncat_boundaries=0 {MANY}\ncat_threshold={ones}"
    )


def catboost_with(place=0, depth=1, **fields):
    number = {"feature_index": 0, "flat_feature_index": place, "has_nans": False}
    split = {"split_type": "FloatFeature", "float_feature_index": 0, "border": 0}
    return {
        "features_info": {"float_features": [number]},
        "oblivious_trees": [{"splits": [split] * depth, "leaf_values": [0] * 2 ** (depth + 1)}],
        **fields,
    }


def catboost_with_classes(depth=1, **labels):
    info = {"loss_function": {"type": "MultiClass"}, "class_params": labels}
    return catboost_with(depth=depth, model_info=info)


def catboost_with_one_table(n_counters):
    document = catboost_with()
    element = {"combination_element": "float_feature", "float_feature_index": 0, "border": 0}
    counter = {"identifier": "a", "ctr_type": "Counter", "elements": [element], "borders": [0]}
    counter |= {"prior_numerator": 0, "prior_denomerator": 1, "shift": 0, "scale": 1}
    document["features_info"]["ctrs"] = [counter] * n_counters
    records = [number for key in range(MANY) for number in (key, 1)]
    document["ctr_data"] = {"a": {"hash_stride": 2, "hash_map": records, "counter_denominator": 1}}
    splits = [
        {"split_type": "OnlineCtr", "split_index": at, "border": 0} for at in range(n_counters)
    ]
    document["oblivious_trees"] = [{"splits": [split], "leaf_values": [0, 1]} for split in splits]
    return document


OVERLAPPING_SETS = {
    "split_type": [1] * MANY,
    "categories": [*range(MANY)],
    "categories_nodes": [*range(MANY)],
    "categories_segments": [0] * MANY,
    "categories_sizes": [MANY] * MANY,
}
ONE_WIDE_LEAF = {"tree_param": {"size_leaf_vector": MANY}, "leaf_weights": [0] * MANY}
REFUSED = {
    "whole numbers": lambda: xgboost_with(left_children=UNEVEN_TEXTS),
    "overlap": lambda: xgboost_with(**OVERLAPPING_SETS),
    "too few leaves": lambda: xgboost_with(**ONE_WIDE_LEAF),
    "category length": lambda: xgboost_with_levels([0, 4 * MANY] * MANY),
    "same category set": lightgbm_with_one_set,
    "leaves out": lambda: catboost_with(place=2**25 - 1),
    "could not convert": lambda: catboost_with(scale_and_bias=[1, UNEVEN_TEXTS]),
    "trained on only 2": lambda: catboost_with_classes(depth=9, classes_count=65536),
    "priors": lambda: catboost_with_one_table(33),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_foreign_files_are_refused(cause, convert):
    with pytest.raises(ValueError, match=cause):
        convert(REFUSED[cause]())


def test_their_modest_forms_are_accepted(convert):
    assert convert(catboost_with(place=1000)).n_columns == 1001
    assert convert(catboost_with_classes(depth=3, classes_count=5000)).n_outputs == 5000
    assert convert(catboost_with_one_table(32)).n_trees == 32


def test_too_many_ways_to_place_lightgbms_categories(convert):
    with pytest.warns(UserWarning, match="read by their codes"):
        assert convert(lightgbm_with(MANY, lists=[[]] * (MANY // 2))).n_columns == MANY


def test_placing_lightgbms_categories_reads_each_range_once(convert):
    """Every other column is a category, and each list could take many of them."""
    ranges = "0:1:2 [0:1] " * 100
    text = lightgbm_with(200, lists=[["a", "b", "c"]] * 100).replace("none " * 200, ranges)
    reader = lightgbm_categories._levels_needed
    with mock.patch.object(lightgbm_categories, "_levels_needed", wraps=reader) as spy:
        columns = json.loads(convert(text).to_json())["columns"]
    assert [column.get("levels") for column in columns] == [["a", "b", "c"], None] * 100
    assert spy.call_count == 200


def test_uneven_class_labels_are_not_padded(convert):
    model = convert(catboost_with_classes(class_names=UNEVEN_TEXTS))
    assert model.classes.tolist() == UNEVEN_TEXTS
    for kind, spell in (("str", str), ("bytes", lambda text: repr(text.encode()))):
        saved = model._core.with_classes(kind, tuple(map(spell, UNEVEN_TEXTS))).to_bytes()
        assert len(hb.Model.from_bytes(saved).classes[0]) == len(UNEVEN_TEXTS[0])


@pytest.mark.parametrize(
    ("kind", "labels", "cause"),
    [
        ("str", ("a",), "a class for each output"),
        ("str", ("a", "b", "c"), "a class for each output"),
        ("float16", ("0", "1e39"), "not valid as float16"),
        ("bytes", ("b'a'", "9"), "not valid as bytes"),
        ("object:literal", ("0", "-" * 9000 + "1"), "not valid as object"),
    ],
)
def test_labels_that_do_not_suit_their_classifier(kind, labels, cause, tmp_path):
    model = build_model([Column()], [Number(0)], [stump()], base_scores=[0], link="sigmoid")
    record = json.dumps({"kind": "Classifier", "params": {}, "history": {}})
    core = model._with_attribute("estimator", record)._core.with_classes(kind, labels)
    (tmp_path / "model").write_bytes(core.to_bytes())
    with pytest.raises(ValueError, match=cause):
        hb.load(tmp_path / "model")


def test_a_feature_reads_few_columns():
    def build(n_columns):
        counter = Counter([Above(column, 0) for column in range(n_columns)], [], [], 0)
        return build_model([Column()] * n_columns, [counter], [stump()], base_scores=[0])

    assert build(64).n_trees == 1
    with pytest.raises(ValueError, match="more than 64 columns"):
        build(65)


def test_shap_values_of_a_very_long_path_need_a_background():
    line = LinearLeaf(0, np.arange(MANY), np.ones(MANY))
    tree = Tree([-1], [-1], [0], [0], [0], [0], 0, linear={0: line})
    features = [Number(column) for column in range(MANY)]
    model = build_model([Column()] * MANY, features, [tree], base_scores=[0])
    row = np.ones((1, MANY))
    with pytest.raises(ValueError, match="background"):
        model.shap_values(row)
    np.testing.assert_allclose(model.shap_values(row, background=0 * row)[0, :-1], 1)
