"""How a converter describes a model to the C builder.

The caller's *columns* are turned into *features*, each a double with NaN for missing, and the
*trees* test features. All three are numbered by their position in the lists given to
`build_model`. The C builder checks everything, and raises ValueError with the cause.

Input is either a *matrix* (a numeric array, a sparse matrix, a sequence of numbers) or typed
columns (a data frame, a dict, an object array).
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._input.columns import ColumnKind, contiguous, one_column_table
from .model import Model

Link = Literal[
    "identity",
    "sigmoid",
    "softmax",
    "exp",
    "softplus",
    "signed_square",
    "step",  # 1 above zero, otherwise 0
    "argmax",  # one prediction: the position of the first largest score
    "sort",  # the scores in rising order
    "softplus_steps",  # the first score; then each adds its softplus and 1e-6 to the last
    "mean_variance",  # the first score; then exp(2 x) of each of the others
]


@dataclass(frozen=True)
class Column:
    """One of the caller's columns: a number, unless it has `levels` or is `hashed`.

    Attributes:
        name: Every column has a name, or none has. A frame matches by name when both sides have
            names, and by position otherwise.
        levels: Makes it a category, matched by value. Distinct values in code order: all strings,
            all numbers (1 equals 1.0 and True) or all times, and none of them null.
            With no levels at all, the column accepts anything.
        matrix_holds_codes: For a category: a matrix holds codes, as XGBoost and LightGBM expect,
            not values. `Number` and `Code` pass those on unchanged, even when negative,
            fractional or out of range. Typed columns still match by value.
        bare_codes: A category whose levels are unknown. It is read as a number, and a frame's
            category column gives its own codes.
        hashed: A CatBoost category, for `Counter` and `hash_lookup`. Its value is the low 32 bits
            of CatBoost's CityHash64 of its text, or of an integer's decimal spelling. Nulls and
            fractions are refused.
        absent_is_missing: An entry that a sparse matrix does not store is NaN, as in XGBoost.
        integers_as_float32: A matrix of integers is rounded to float32 first, as in LightGBM.
        spaces_as_underscores: The name also matches one that has spaces for its underscores.
        count: It stands for so many columns in a row, which have no name.
    """

    name: str | None = None
    levels: Sequence[Any] | NDArray[Any] | None = None
    matrix_holds_codes: bool = False
    bare_codes: bool = False
    hashed: bool = False
    absent_is_missing: bool = False
    integers_as_float32: bool = False
    spaces_as_underscores: bool = False
    count: int = 1


@dataclass(frozen=True)
class Number:
    """A numeric column's value, or a category's code (NaN if unseen), after these steps in order.

    Attributes:
        float32: Rounds to float32.
        missing_between: (low, high), both included, become NaN.
        truncate: Drops the fraction.
    """

    column: int
    float32: bool = False
    missing_between: tuple[float, float] | None = None
    truncate: bool = False


@dataclass(frozen=True)
class Code:
    """A category's position among its levels; `unseen` for any other value, `null` for a null."""

    column: int
    unseen: float = math.nan
    null: float = math.nan


@dataclass(frozen=True)
class Lookup:
    """`values[code]` for a category, with one value for each level."""

    column: int
    values: ArrayLike
    unseen: float = math.nan
    null: float = math.nan


@dataclass(frozen=True)
class Hash:
    """A counter's element: a hashed column's 32 bits, sign-extended to 64."""

    column: int


@dataclass(frozen=True)
class HashEquals:
    """A counter's element: 1 if a hashed column's value is `value` (signed or not), else 0."""

    column: int
    value: int


@dataclass(frozen=True)
class Above:
    """A counter's element: 1 if x > border in double, else 0. NaN gives `if_missing`."""

    column: int
    border: float
    if_missing: bool = False


@dataclass(frozen=True)
class Counter:
    """CatBoost's counter: a table of doubles, keyed by a hash of several elements.

    From h = 0, each element v gives h = M * (h + M * v) modulo 2**64, with M = COUNTER_MULTIPLIER.
    The feature is `values[i]` where `keys[i] == h`, or else `default`. Keys are distinct uint64
    values, in any order. Consecutive counters with equal keys share one copy of them.
    """

    elements: Sequence[Hash | HashEquals | Above]
    keys: ArrayLike
    values: ArrayLike
    default: float


COUNTER_MULTIPLIER = 0x4906BA494954CB65

Feature = Number | Code | Lookup | Counter


def hash_lookup(column: int, hashes: Sequence[int], values: ArrayLike, default: float) -> Counter:
    """`values[i]` where a hashed column equals `hashes[i]` (signed or not): for one-hot splits."""
    signed = [(int(value) + 2**31) % 2**32 - 2**31 for value in hashes]
    keys = [COUNTER_MULTIPLIER**2 * value % 2**64 for value in signed]
    return Counter([Hash(column)], np.array(keys, np.uint64), values, default)


@dataclass(frozen=True)
class LinearLeaf:
    """constant + sum of coefficient * feature; the leaf's plain value if any of them is missing."""

    constant: float
    features: ArrayLike
    coefficients: ArrayLike


@dataclass(frozen=True)
class Tree:
    """Arrays with an entry for each node, of any numeric type.

    Node 0 is the root, and the others come in any order. Nodes that the root does not reach are
    dropped unchecked. Entries that do not apply to a node, such as a leaf's threshold, are ignored.

    Attributes:
        left, right: The children. A negative `left` marks a leaf.
        feature: What the node tests.
        threshold: Left if `x <= threshold`, in double. Not NaN.
        missing_left: Whether NaN goes left.
        value: A leaf's finite value: shape (nodes,), or (nodes, width) for vector leaves, which
            feed outputs `output` to `output + width - 1`.
        round: Starts at 0, and rises by 0 or 1 from one tree to the next.
        cover, gain: Not NaN. Zero when left out.
        leaf_id: What `Model.apply` reports for a leaf. Its position in these arrays when left out.
        sets: The nodes that test a set instead of a threshold, and their members: int32, not
            negative, in any order. Left if x >= 0 and its whole part is a member.
        linear: The leaves that are linear. Needs a width of 1.
    """

    left: ArrayLike
    right: ArrayLike
    feature: ArrayLike
    threshold: ArrayLike
    missing_left: ArrayLike
    value: ArrayLike
    round: int
    output: int = 0
    cover: ArrayLike | None = None
    gain: ArrayLike | None = None
    leaf_id: ArrayLike | None = None
    sets: Mapping[int, ArrayLike] = field(default_factory=dict)
    linear: Mapping[int, LinearLeaf] = field(default_factory=dict)


def build_model(
    columns: Sequence[Column],
    features: Sequence[Feature],
    trees: Sequence[Tree],
    *,
    base_scores: ArrayLike,
    link: Link = "identity",
    link_scale: float = 1.0,
    averages_rounds: bool = False,
    classes: ArrayLike | None = None,
) -> Model:
    """Checks the parts and makes a model of them.

    A raw score is its base score (there is one for each output) plus the sum of its leaves. With
    `averages_rounds`, that sum is first divided by the number of rounds used. Predictions are
    `link(link_scale * raw)`. `classes` are a classifier's labels, in the order of its outputs.

    Wide models stay cheap when one `Column` object is repeated, and only the columns that trees
    use have features.
    """
    builder = _core.Builder(_doubles(base_scores), link, link_scale, averages_rounds)
    for _, group in itertools.groupby(columns, key=id):
        run = list(group)
        _add_columns(builder, run[0], len(run) * run[0].count)
    for feature in features:
        _add_feature(builder, feature)
    for position, tree in enumerate(trees):
        _add_tree(builder, position, tree)
    return Model._wrap(builder.finish(), classes=classes)


def _doubles(values: ArrayLike) -> NDArray[np.float64]:
    return contiguous(np.atleast_1d(values), np.float64)


def _integers(values: ArrayLike) -> NDArray[np.int64]:
    return contiguous(np.atleast_1d(values), np.int64)


def _add_columns(builder: _core.Builder, column: Column, count: int) -> None:
    kind, levels = ColumnKind.NUMBER, None
    if column.hashed:
        kind = ColumnKind.HASHED
    elif column.bare_codes:
        kind = ColumnKind.CODES
    elif column.levels is not None:
        kind = ColumnKind.CATEGORY
        values = column.levels
        if not isinstance(values, np.ndarray):
            values = np.fromiter(values, object)
        levels = one_column_table(values, f"the levels of column {column.name or ''}".rstrip())
    # In the order of hornbeam_column_flag's bits.
    flags = (
        column.matrix_holds_codes,
        column.absent_is_missing,
        column.integers_as_float32,
        column.spaces_as_underscores,
    )
    bits = sum(bool(flag) << bit for bit, flag in enumerate(flags))
    builder.add_columns(count, column.name, kind, bits, levels)


def _add_feature(builder: _core.Builder, feature: Feature) -> None:
    match feature:
        case Number(column, float32=False, missing_between=None, truncate=False):
            builder.add_value(column)
        case Number(column, float32, missing_between, truncate):
            low, high = missing_between or (math.nan, math.nan)
            builder.add_adjusted(column, float32, low, high, truncate)
        case Code(column, unseen, null):
            builder.add_category(column, None, unseen, null)
        case Lookup(column, values, unseen, null):
            builder.add_category(column, _doubles(values), unseen, null)
        case _:
            _add_counter(builder, feature)


def _element(element: Hash | HashEquals | Above) -> tuple[int, float]:
    """Its hornbeam_key_element number, and its operand."""
    if isinstance(element, Above):
        return 3 if element.if_missing else 2, element.border
    return (1, int(element.value) % 2**32) if isinstance(element, HashEquals) else (0, 0.0)


def _add_counter(builder: _core.Builder, counter: Counter) -> None:
    elements = [_element(element) for element in counter.elements]
    keys, values = np.asarray(counter.keys, np.uint64), _doubles(counter.values)
    if keys.shape != values.shape:
        raise ValueError("a counter needs as many values as keys")
    order = np.argsort(keys)
    builder.add_counter(
        _integers([element.column for element in counter.elements])
        .clip(-1, 2**31 - 1)
        .astype("i4"),
        np.array([number for number, _ in elements], np.int32),
        _doubles([operand for _, operand in elements]),
        keys[order],
        values[order],
        counter.default,
    )


def _add_tree(builder: _core.Builder, position: int, tree: Tree) -> None:
    left, value = _integers(tree.left), _doubles(tree.value)
    n_nodes = len(left)
    arrays = (
        left,
        _integers(tree.right),
        _integers(tree.feature),
        _integers(np.arange(n_nodes) if tree.leaf_id is None else tree.leaf_id),
        _doubles(tree.threshold),
        np.zeros(n_nodes) if tree.cover is None else _doubles(tree.cover),
        np.zeros(n_nodes) if tree.gain is None else _doubles(tree.gain),
        np.ascontiguousarray(tree.missing_left, bool),
        value,
    )
    if set(map(len, arrays)) != {n_nodes}:
        raise ValueError(f"tree {position}: its arrays differ in length")
    sets = {node: _integers(members) for node, members in tree.sets.items()}
    linear = {
        node: (leaf.constant, _integers(leaf.features), _doubles(leaf.coefficients))
        for node, leaf in tree.linear.items()
    }
    width = value.shape[1] if value.ndim > 1 else 1
    builder.add_tree(tree.round, tree.output, width, n_nodes, *arrays, sets, linear)
