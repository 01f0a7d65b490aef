"""Finds the columns to which LightGBM's lists of pandas categories belong.

LightGBM saves one list for each column of dtype `category`, in order, but not which columns those
were. They need not be its categorical features: an ordered category is split as a number, and a
column of integers may be declared categorical. So the lists are aligned with the columns whose
training values could be their codes, using as many categorical features as possible.
"""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from .._model.builder import Column
from .checks import Doubles, Integers

_UNUSED = "none"
_MOST_PAIRINGS = 1 << 22  # of a list and a column, each of which takes memory


def with_categories(
    columns: list[Column], lists: list[list[Any]] | None, ranges: list[str], declared: set[int]
) -> list[Column]:
    """`ranges` are the model's feature_infos, and `declared` its categorical_feature parameter."""
    if lists is None:  # trained on an array: LightGBM then takes a frame's own codes
        return _by_codes(columns)
    is_categorical = [
        position in declared or (text != _UNUSED and not text.startswith("["))
        for position, text in enumerate(ranges)
    ]
    if not isinstance(lists, list) or not all(isinstance(levels, list) for levels in lists):
        raise ValueError("pandas_categorical must be a list of lists")
    if not lists:
        return columns
    if len(lists) * (len(ranges) - len(lists)) > _MOST_PAIRINGS:
        _warn_of_codes(f"its {len(columns)} columns")
        return _by_codes(columns)
    columns = list(columns)
    is_unsure = np.zeros(len(columns), bool)
    guessed: list[int] = []
    needed = np.array([_levels_needed(text) for text in ranges])
    likeliest = _possible_owners(lists, needed, np.array(is_categorical, float))
    conceivable = _possible_owners(lists, needed, np.zeros(len(ranges)))
    for levels, owners, rivals in zip(lists, likeliest, conceivable, strict=True):
        if len(owners) == 1:
            owner = int(owners[0])
            columns[owner] = replace(columns[owner], levels=levels, matrix_holds_codes=True)
            has_rival = np.any((needed[rivals] == len(levels)) & (rivals != owner))
            if has_rival and _could_pass_for_codes(levels):
                guessed.append(owner)
        else:
            is_unsure[owners] = True
    unsure = np.flatnonzero(is_unsure).tolist()
    for position in unsure:
        columns[position] = replace(columns[position], bare_codes=True)
    if names := [columns[at].name or at for at in unsure if ranges[at] != _UNUSED]:
        _warn_of_codes(f"the columns {names}")
    if names := [columns[at].name or at for at in guessed if ranges[at] != _UNUSED]:
        warnings.warn(
            f"LightGBM does not record which columns were pandas categories; {names} are taken to "
            "have been. If one was a plain column of integers, give this model an array of codes",
            stacklevel=2,
        )
    return columns


def _by_codes(columns: list[Column]) -> list[Column]:
    coded = {column: replace(column, bare_codes=True) for column in set(columns)}
    return [coded[column] for column in columns]


def _warn_of_codes(candidates: str) -> None:
    warnings.warn(
        f"LightGBM does not record which of {candidates} were pandas categories, so they are read "
        "by their codes: a frame must list the same categories, in the same order, as in training",
        stacklevel=3,
    )


def _could_pass_for_codes(levels: list[Any]) -> bool:
    """Other levels, put on a column of integers, would change nothing or cause an error."""
    are_numbers = all(isinstance(level, int | float) for level in levels)
    return are_numbers and levels != list(range(len(levels)))


def _possible_owners(lists: list[list[Any]], needed: Doubles, worth: Doubles) -> list[Integers]:
    """For each list, the columns that it takes in any of the alignments that are worth most."""
    if len(lists) > len(needed):
        raise ValueError("pandas_categorical has more lists than the model has columns")
    # A list can only take the column of its own place, or one of the next `slack`. Its row of
    # scores has an entry for each of those.
    slack = len(needed) - len(lists)
    scores = np.array(
        [
            np.where(
                needed[place : place + slack + 1] <= len(levels),
                worth[place : place + slack + 1],
                -np.inf,
            )
            for place, levels in enumerate(lists)
        ]
    )
    totals = _best_before(scores) + scores + _best_before(scores[::-1, ::-1])[::-1, ::-1]
    best = totals.max()
    if best == -np.inf:
        raise ValueError("pandas_categorical does not fit the values in feature_infos")
    return [place + np.flatnonzero(row == best) for place, row in enumerate(totals)]


def _best_before(scores: Doubles) -> Doubles:
    """The best total of the earlier rows, each at or before the entry that the next one takes."""
    before = np.zeros_like(scores)
    for row in range(1, len(scores)):
        before[row] = np.maximum.accumulate(before[row - 1] + scores[row - 1])
    return before


def _levels_needed(text: str) -> float:
    """How long a list must be for a column's training values to be its codes."""
    if text == _UNUSED:
        return 0
    values = [float(value) for value in text.strip("[]").split(":")]
    if text.startswith("[") and not all(value >= 0 and value.is_integer() for value in values):
        return np.inf
    return max(values) + 1
