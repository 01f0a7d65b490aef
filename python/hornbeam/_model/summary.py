"""A model in a few lines, as text and as HTML."""

from __future__ import annotations

import unicodedata
from html import escape
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._input.columns import ColumnKind
from .._wording import counted, printable
from .description import column_name

if TYPE_CHECKING:
    from .model import Model

_MOST_COLUMNS = 10
_MOST_CLASSES = 10
_LONGEST_NAME = 40
_KIND_NAMES = {
    ColumnKind.INSTANT: "date",
    ColumnKind.CODES: "category",
    ColumnKind.HASHED: "category",
}


class _Row(NamedTuple):
    name: str
    kind: str
    share: float


def counts(model: Model) -> str:
    parts = [counted(model.n_trees, "tree"), counted(model.n_leaves, "leaf", "leaves")]
    parts.append(counted(model.n_columns, "column"))
    if model.classes is not None:
        parts.append(counted(len(model.classes), "class", "classes"))
    elif model.n_outputs > 1:
        parts.append(counted(model.n_outputs, "output"))
    return ", ".join(parts)


def _facts(model: Model) -> list[str]:
    facts = []
    if model.classes is not None:
        labels = [printable(label, _LONGEST_NAME) for label in model.classes[:_MOST_CLASSES]]
        n_more = len(model.classes) - len(labels)
        facts.append(f"Classes: {', '.join(labels)}" + (f" and {n_more:,} more" if n_more else ""))
    if len(recipe := model.recipe or ()) > 1:
        facts.append(
            f"An average of {len(recipe)} kinds of tree, in {counted(model.n_rounds, 'round')}"
        )
    return facts


def _largest(values: NDArray[np.float64], most: int | None) -> list[int]:
    """Their places, in falling order. Of a wide model's columns, nearly all have a zero."""
    places = np.flatnonzero(values)
    places = np.union1d(places, np.arange(min(len(places) + (most or len(values)), len(values))))
    return list(places[np.argsort(-values[places], kind="stable")][:most].tolist())


def _rows(model: Model, most: int | None) -> tuple[str, list[_Row]]:
    """What the columns are ranked by, and the first of them. A converted model may lack gains."""
    measure, values = "gain", model.importance("gain")
    if not (values.any() and np.isfinite(values.sum())):
        measure, values = "splits", model.importance("count")
    total = np.abs(values[np.flatnonzero(values)]).sum() or 1
    names = model.feature_names
    rows = []
    for place in _largest(values, most):
        kind = ColumnKind(model._core.column_kind(place))
        name = printable(column_name(names, place), most and _LONGEST_NAME)
        share = float(values[place] / total)
        rows.append(_Row(name, _KIND_NAMES.get(kind, kind.name.lower()), share))
    return measure, rows


def _remainder(model: Model, rows: list[_Row]) -> list[str]:
    n_more = model.n_columns - len(rows)
    return [f"and {counted(n_more, 'more column')}"] if n_more else []


def _width(text: str) -> int:
    """On a terminal."""
    letters = (letter for letter in text if not unicodedata.combining(letter))
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in letters)


def as_text(model: Model, most_columns: int | None = _MOST_COLUMNS) -> str:
    measure, rows = _rows(model, most_columns)
    cells = [
        ("column", "kind", measure),
        *((row.name, row.kind, f"{row.share:.1%}") for row in rows),
    ]
    width = min(_LONGEST_NAME, max(_width(name) for name, _, _ in cells))
    table = [
        f"{name}{' ' * (width - _width(name))}  {kind:<9}  {share:>6}"
        for name, kind, share in cells
    ]
    indented = [f"  {line}" for line in (*table, *_remainder(model, rows))]
    return "\n".join([f"hornbeam.Model: {counts(model)}", *_facts(model), *indented])


def _html_row(row: _Row, largest: float) -> str:
    width = 120 * max(row.share, 0) / largest
    bar = f'<div style="background:#2a7ab0;height:0.8em;width:{width:.0f}px"></div>'
    return (
        f'<tr><td style="text-align:left">{_html_text(row.name)}</td>'
        f'<td style="text-align:left">{row.kind}</td><td>{row.share:.1%}</td><td>{bar}</td></tr>'
    )


def _html_text(text: str) -> str:
    """Notebooks look for formulas anywhere but in code."""
    return f'<code style="background:none">{escape(text)}</code>'


def as_html(model: Model) -> str:
    measure, rows = _rows(model, _MOST_COLUMNS)
    largest = max((row.share for row in rows), default=0) or 1
    facts = "".join(f"<br>{_html_text(fact)}" for fact in _facts(model))
    return (
        f"<div><p><strong>hornbeam.Model</strong>: {counts(model)}{facts}</p><table><thead><tr>"
        '<th style="text-align:left">column</th><th style="text-align:left">kind</th>'
        f"<th>{measure}</th><th></th></tr></thead>"
        f"<tbody>{''.join(_html_row(row, largest) for row in rows)}</tbody></table>"
        f"{''.join(f'<p>{line}</p>' for line in _remainder(model, rows))}</div>"
    )
