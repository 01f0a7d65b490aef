"""A gradient-boosted model, exported by hornbeam. It needs only Python's standard library.

    predict_one({"plan": "basic", "age": 41, "last_call": None})  # by name, or a list in order
    predict(rows)                                                 # a list of such rows

Each row gives a float, or a list for several outputs; `raw=True` leaves out the link. `COLUMNS` and
`CLASSES` are the columns' names and a classifier's labels, or None.
"""

from __future__ import annotations

import array
import bisect
import datetime
import itertools
import json
import math
import numbers
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

Record = dict[str, Any]


class Reading(NamedTuple):
    """What the features need to know of one cell."""

    value: float
    digit: int = 1  # of a category: 0 for an unseen level, 1 for a missing one, or its code plus 2
    content: Any = None


def split_nanoseconds(nanoseconds: int) -> tuple[int, float]:
    return nanoseconds // 10**9, nanoseconds % 10**9 / 1e9


def time_cell(given: Any) -> tuple[str, tuple[int, float]]:
    """A time without a zone is in UTC. A time of day is a duration since midnight."""
    extra = getattr(given, "nanosecond", 0) + getattr(given, "nanoseconds", 0)  # from pandas
    kind = "instant" if isinstance(given, datetime.date) else "duration"
    if isinstance(given, datetime.timedelta):
        seconds, microseconds = 86400 * given.days + given.seconds, given.microseconds
    else:
        seconds, microseconds = 0, getattr(given, "microsecond", 0)
        if isinstance(given, datetime.date):
            seconds = 86400 * (given.toordinal() - datetime.date(1970, 1, 1).toordinal())
        if isinstance(given, (datetime.datetime, datetime.time)):
            seconds += 3600 * given.hour + 60 * given.minute + given.second
        if isinstance(given, datetime.datetime):
            seconds -= int((given.utcoffset() or datetime.timedelta()).total_seconds())
    return kind, split_nanoseconds(10**9 * seconds + 1000 * microseconds + extra)


def numpy_time_cell(given: Any) -> tuple[str, Any]:
    code = given.dtype.kind
    if given != given:
        return "missing", None
    whole = given.astype(f"{code}8[s]")
    rest = (given - whole).astype("m8[ns]")
    time = split_nanoseconds(10**9 * int(whole.astype("i8")) + int(rest.astype("i8")))
    return "instant" if code == "M" else "duration", time


def cell_of(given: Any) -> tuple[str, Any]:
    """A value's kind, and the value in a plain form. Other packages' types are known by name."""
    name = type(given).__name__
    if name in ("NoneType", "NAType", "NaTType", "MaskedConstant"):
        return "missing", None
    if name in ("datetime64", "timedelta64"):
        return numpy_time_cell(given)
    if isinstance(given, bytes):
        return "text", given
    if isinstance(given, str) or name == "UUID":
        return "text", str.encode(given if isinstance(given, str) else str(given))
    if isinstance(given, numbers.Integral) or name in ("bool", "bool_"):
        return "number", int(given)
    if name == "Decimal" and given.is_finite() and given == given.to_integral_value():
        return "number", int(given)
    if isinstance(given, numbers.Real) or name == "Decimal":
        return ("missing", None) if math.isnan(given) else ("number", float(given))
    if isinstance(given, (datetime.date, datetime.time, datetime.timedelta)):
        return time_cell(given)
    return "vector" if name in ("list", "tuple", "ndarray") else name, given


def expect(wanted: str, kind: str, value: Any) -> Any:
    if kind != wanted:
        raise ValueError(f"found the {kind} {value!r:.60}, but the model needs: {wanted}")
    return value


def float32(value: float) -> float:
    return array.array("f", [value])[0]


def read_number(column: Record, kind: str, value: Any) -> Reading:
    """A long integer keeps its last digits until the origin is subtracted."""
    nearest = float(expect("number", kind, value))
    rest = value - int(nearest) if isinstance(value, int) else 0
    return Reading(nearest - column["origin"] + rest)


def read_duration(column: Record, kind: str, value: Any) -> Reading:
    seconds, fraction = expect(column["kind"], kind, value)
    return Reading(seconds - column["origin"] + fraction)


ISO_8601 = re.compile(
    rb"(\d{4})-(\d\d)-(\d\d)(?:[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d|60)(?:[.,](\d+))?)?"
    rb"(?:Z|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?(?::([0-5]\d))?)?)?"
)


def parse_instant(kind: str, value: Any) -> tuple[str, Any]:
    """Anything but ISO 8601 text stays as it is."""
    found = ISO_8601.fullmatch(value) if kind == "text" else None
    if found is None:
        return kind, value
    year, month, day, hour, minute, second = (int(part) for part in found.groups(b"0")[:6])
    # The calendar repeats every 400 years, which brings any year within the module's range.
    since = datetime.date(2000 + year % 400, month, day) - datetime.date(1970, 1, 1)
    days = since.days + 146097 * (year // 400 - 5)
    ahead = sum(unit * int(found[9 + at] or 0) for at, unit in enumerate((3600, 60, 1)))
    seconds = 86400 * days + 3600 * hour + 60 * minute + second
    fraction = int((found[7] or b"").ljust(9, b"0")[:9]) / 1e9
    return "instant", (seconds + (ahead if found[8] == b"-" else -ahead), fraction)


def read_instant(column: Record, kind: str, value: Any) -> Reading:
    if kind == "text" and not value:
        return Reading(math.nan)
    return read_duration(column, *parse_instant(kind, value))


def read_no_level(column: Record, kind: str, value: Any) -> Reading:
    return Reading(math.nan, 0)


def read_level(column: Record, kind: str, value: Any) -> Reading:
    code = column["codes"].get(expect(column["level_kind"], kind, value))
    return Reading(math.nan, 0) if code is None else Reading(code, code + 2)


read_text_level = read_level


read_number_level = read_level


read_duration_level = read_level


def read_instant_level(column: Record, kind: str, value: Any) -> Reading:
    if kind == "text" and not value:
        return Reading(math.nan)
    return read_level(column, *parse_instant(kind, value))


def read_embedding(column: Record, kind: str, value: Any) -> Reading:
    cells = [cell_of(element) for element in expect("vector", kind, value)]
    if len(cells) != column["width"]:
        raise ValueError(f"found {len(cells)} elements, but the model needs {column['width']}")
    elements = array.array(
        "f", [math.nan if cell[0] == "missing" else expect("number", *cell) for cell in cells]
    )
    return Reading(len(cells) if all(map(math.isfinite, elements)) else math.nan, 1, elements)


WORD = 2**64


CITY = (0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F, 0xC949D7C7509E6557)


def turn(word: int, bits: int) -> int:
    return (word % WORD * (WORD + 1) >> bits) % WORD


def stir(word: int) -> int:
    return word % WORD ^ word % WORD >> 47


def join_words(one: int, other: int) -> int:
    factor = 0x9DDFEA08EB382D69
    return factor * stir(factor * (stir(factor * (one ^ other)) ^ other)) % WORD


def word_at(text: bytes, first: int, size: int = 8) -> int:
    return int.from_bytes(text[first:][:size], "little")


def running_sums(text: bytes, first: int, start: int) -> list[int]:
    words = (word_at(text, first + 8 * index) for index in range(4))
    return [start + total for total in itertools.accumulate(words)]


def absorb_half(text: bytes, first: int, start: int) -> tuple[int, int]:
    one, two, three, four = running_sums(text, first, start)
    return four, turn(one + four - three, 52) + turn(one, 37) + turn(two, 7) + turn(three, 31)


def absorb(text: bytes, first: int, start: int, seed: int) -> tuple[int, int]:
    one, _, three, four = running_sums(text, first, start)
    return four % WORD, (one + turn(three, 44) + turn(seed + one + four - three, 21)) % WORD


def hash_blocks(text: bytes) -> int:
    carried = word_at(text, -16) ^ CITY[1]
    one = absorb(text, -64, len(text), carried)
    two = absorb(text, -32, CITY[1] * len(text), CITY[0])
    even = CITY[1] * stir(one[1]) + (word_at(text, -56) ^ CITY[0])
    odd, carried = CITY[1] * turn(word_at(text, 0) + even, 39), CITY[1] * turn(carried, 33)
    for first in range(0, len(text) - 64, 64):
        block = text[first : first + 64]
        mixed = CITY[1] * turn(odd + carried + one[0] + word_at(block, 16), 37)
        carried = one[0] ^ CITY[1] * turn(carried + one[1] + word_at(block, 48), 42)
        odd, even = turn(even ^ two[0], 33), mixed ^ two[1]
        one = absorb(block, 0, CITY[1] * one[1], even + two[0])
        two = absorb(block, 32, odd + two[1], carried)
    low = even + CITY[1] * stir(carried) + join_words(one[0], two[0])
    return join_words(low, odd + join_words(one[1], two[1]))


def hash_text(text: bytes) -> int:
    """CityHash64, version 1.0, which CatBoost applies to a category. Only the low bits count."""
    size, first, last = len(text), word_at(text, 0), word_at(text, -8)
    if size > 64:
        return hash_blocks(text)
    if size > 32:
        one = absorb_half(text, 0, CITY[0] * (word_at(text, -16) + size))
        two = absorb_half(text, -32, word_at(text, 16))
        crossed = stir(CITY[2] * (one[0] + two[1]) + CITY[0] * (one[1] + two[0]))
        return CITY[2] * stir(one[1] + CITY[0] * crossed)
    if size > 16:
        first, second, last = CITY[1] * first, word_at(text, 8), CITY[2] * last
        low = turn(first - second, 43) + turn(last, 30) + CITY[0] * word_at(text, -16)
        return join_words(low, first - last + turn(CITY[3] ^ second, 20) + size)
    if size > 8:
        return last ^ join_words(first, turn(size + last, size))
    if size >= 4:
        return join_words(8 * word_at(text, 0, 4) + size, word_at(text, -4))
    if size == 0:
        return CITY[2]
    ends = CITY[2] * (text[0] + 256 * text[size // 2]) ^ CITY[3] * (size + 4 * text[-1])
    return CITY[2] * stir(ends)


def read_hashed(column: Record, kind: str, value: Any) -> Reading:
    if kind == "number" and abs(value) < WORD and value == int(value):
        kind, value = "text", b"%d" % value
    return Reading(hash_text(expect("text", kind, value)) % 2**32)


def mix(key: int, other: int) -> int:
    key = (key + (other + 1) * 0x9E3779B97F4A7C15) % WORD
    key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9 % WORD
    key = (key ^ key >> 27) * 0x94D049BB133111EB % WORD
    return key ^ key >> 31


def split_tokens(text: str, characters: Record) -> Iterator[tuple[list[int], bool]]:
    """Each word or solo character, as code points, and whether it is the latter."""
    letter, solo, silent = 1, 2, 3
    word: list[int] = []
    for written in map(ord, text + " "):
        role = characters["roles"][bisect.bisect(characters["roles"], [written + 1]) - 1][1]
        code = characters["folds"].get(written, written)
        if role == letter:
            word += b"ss" if code == 0xDF else [code]
        elif role != silent and word:
            yield word, False
            word = []
        if role == solo:
            yield [code], True


def text_keys(text: str, characters: Record) -> Iterator[int]:
    last_token = last_pair = 0
    for codes, is_solo in split_tokens(text, characters):
        spelling = 0
        for code in codes:
            spelling = (spelling * 0x100000001B3 + code) % WORD
        hashes = [token := mix(spelling, 0)]
        if is_solo and last_pair:
            hashes.append(mix(last_pair, token))
        if last_token:
            hashes.append(last_pair := mix(last_token, token))
        last_token = token
        yield from (whole >> 32 & ~1 for whole in hashes)
        padded = b"".join((code % 0x8000 + 0x8000).to_bytes(2, "big") for code in (32, *codes, 32))
        for first in range(0, len(padded) - 7, 2):
            yield mix(int.from_bytes(padded[first : first + 8], "big"), 0) >> 32 | 1


def read_text(column: Record, kind: str, value: Any) -> Reading:
    text = expect("text", kind, value).decode(errors="replace")
    known = column["known"].keys() & text_keys(text, column["characters"])
    terms = sorted(column["known"][key] for key in known)
    squares = sum(column["terms"][term][1] ** 2 for term in terms)
    return Reading(len(value), 1, (terms, float32(1 / math.sqrt(squares)) if terms else 0.0))


def derive_value(feature: Record, reading: Reading) -> float:
    return reading.value


def derive_adjusted(feature: Record, reading: Reading) -> float:
    value = float32(reading.value) if feature["to_float32"] else reading.value
    if float(feature["missing_low"]) <= value <= float(feature["missing_high"]):
        return math.nan
    return math.modf(value)[1] if feature["truncates"] else value


def derive_code(feature: Record, reading: Reading) -> float:
    if math.isnan(reading.value):
        return float(feature["missing" if reading.digit else "unseen"])
    return reading.value


def derive_lookup(feature: Record, reading: Reading) -> float:
    if reading.digit < 2:
        return float(feature["missing" if reading.digit else "unseen"])
    return float(feature["values"][reading.digit - 2])


def derive_combination(feature: Record, *readings: Reading) -> float:
    key = 0
    for index, reading in enumerate(readings):
        key = key * (len(feature["sources"][index]["levels"]) + 2) + reading.digit
    return float(feature["table"].get(key, feature["otherwise"]))


def derive_counter(feature: Record, *readings: Reading) -> float:
    key, factor = 0, 0x4906BA494954CB65
    for index, (element, operand) in enumerate(feature["elements"]):
        value, operand = readings[index].value, float(operand)
        if element == "hash":
            bits = (int(value) ^ 2**31) - 2**31
        elif element == "equals":
            bits = value == operand
        else:
            bits = value > operand if element == "above" else not value <= operand
        key = factor * (key + factor * bits) % WORD
    return float(feature["table"].get(key, feature["otherwise"]))


def derive_calendar(feature: Record, reading: Reading) -> float:
    seconds = reading.value // 1 + feature["sources"][0]["origin"]
    if not abs(seconds) < 2**53:
        return math.nan
    days, time_of_day = divmod(int(seconds), 86400)
    cycles, days = divmod(days, 146097)
    date = (datetime.date(1970, 1, 1) + datetime.timedelta(days)).timetuple()
    parts = {
        "year": date.tm_year + 400 * cycles,
        "month": date.tm_mon,
        "day_of_month": date.tm_mday,
        "day_of_week": date.tm_wday,
        "day_of_year": date.tm_yday,
        "time_of_day": time_of_day,
    }
    return parts[feature["part"]]


def derive_term(feature: Record, reading: Reading) -> float:
    return math.nan if reading.content is None else float(feature["term"] in reading.content[0])


def add_in_order(terms: Iterable[float]) -> float:
    """The built-in sum compensates for rounding in some versions, and the trees expect none."""
    total = 0.0
    for term in terms:
        total += term
    return total


def derive_text_score(feature: Record, reading: Reading) -> float:
    if reading.content is None:
        return math.nan
    terms, scale = reading.content
    return add_in_order(feature["coefficients"][term] for term in terms) * float(scale)


def derive_projection(feature: Record, reading: Reading) -> float:
    if math.isnan(reading.value):
        return math.nan
    products = [by * reading.content[at] for at, by in enumerate(feature["coefficients"])]
    lanes = [add_in_order(products[lane::8]) for lane in range(8)]
    total = add_in_order([*lanes, feature["constant"]])
    return total if math.isfinite(total) else math.nan


def exponential(score: float) -> float:
    try:
        return math.exp(score)
    except OverflowError:
        return math.inf


def link_identity(scores: list[float]) -> list[float]:
    return scores


def link_sigmoid(scores: list[float]) -> list[float]:
    return [1 / (1 + exponential(-score)) for score in scores]


def link_softmax(scores: list[float]) -> list[float]:
    top = max(scores)
    shares = [1.0 if score == top else math.exp(score - top) for score in scores]
    total = sum(shares)
    return [share / total for share in shares]


def link_exp(scores: list[float]) -> list[float]:
    return [exponential(score) for score in scores]


def link_softplus(scores: list[float]) -> list[float]:
    return [max(score, 0) + math.log1p(math.exp(-abs(score))) for score in scores]


def link_signed_square(scores: list[float]) -> list[float]:
    return [score * abs(score) for score in scores]


def link_step(scores: list[float]) -> list[float]:
    return [float(score > 0) for score in scores]


def link_argmax(scores: list[float]) -> list[float]:
    return [float(scores.index(max(scores)))]


def link_sort(scores: list[float]) -> list[float]:
    return sorted(scores)


def link_softplus_steps(scores: list[float]) -> list[float]:
    steps = [step + 1e-6 for step in link_softplus(scores[1:])]
    return list(itertools.accumulate([scores[0], *steps]))


def link_mean_variance(scores: list[float]) -> list[float]:
    return [scores[0], *(exponential(2 * score) for score in scores[1:])]


def level_key(column: Record, level: Any) -> Any:
    if column["level_kind"] == "text":
        return level.encode("utf-8", "surrogateescape")
    if isinstance(level, list):
        return float(level[0]), float(level[1])
    return float(level) if isinstance(level, str) else level


def matrix_reading(column: Record, number: Any, all_integers: bool) -> Reading | None:
    """In a matrix, a time is seconds, and some libraries' categories are codes."""
    if "matrix_holds_codes" in column["flags"]:
        return Reading(number, int(number) + 2 if 0 <= number < len(column["levels"]) else 0)
    if all_integers and "integers_as_float32" in column["flags"]:
        return Reading(float32(number))
    kind = column.get("level_kind", column["kind"])
    if kind not in ("instant", "duration"):
        return None
    whole = number // 1 if math.isfinite(number) else number
    reading: Reading = column["read"](
        column, kind, (whole, 0 if whole == number else number - whole)
    )
    return reading


def leaf_values(tree: Record, features: list[float]) -> Sequence[float]:
    """A child is a split of the same tree or, if negative, leaf ~child."""
    splits, child = tree["splits"], 0 if tree["splits"] else ~0
    while child >= 0:
        feature, test, missing_left, left, right = splits[child]
        value = features[feature]
        if value != value:
            child = left if missing_left else right
        elif type(test) is float:
            child = left if value <= test else right
        else:
            child = left if value // 1 in test else right
    if "linear" in tree:
        total, terms = tree["linear"][~child]
        if not any(math.isnan(features[at]) for at, _ in terms):
            return [add_in_order([total, *(by * features[at] for at, by in terms)])]
    values: list[float] = tree["values"][~child]
    return values


class Scorer:
    """`text` has a line of JSON for the whole, then for each used column, feature and tree."""

    def __init__(self, text: str, functions: Iterable[tuple[str, Callable[..., Any]]]) -> None:
        self.whole, *records = map(json.loads, text.strip().splitlines())
        named = dict(functions)
        self.link = named[self.whole["link"]]
        self.columns = {record["position"]: record for record in records if "read" in record}
        self.features = [record for record in records if "derive" in record]
        self.trees = [record for record in records if "splits" in record]
        for column in self.columns.values():
            column["read"] = named[column["read"]]
            levels = enumerate(column.get("levels", ()))
            column["codes"] = {level_key(column, level): code for code, level in levels}
            if column["kind"] == "text":
                column["known"] = {key: term for term, (key, _) in enumerate(column["terms"])}
                column["characters"]["folds"] = dict(column["characters"]["folds"])
        for feature in self.features:
            feature["derive"] = named[feature["derive"]]
            feature["sources"] = [self.columns[column] for column in feature["columns"]]
            keys = enumerate(feature.get("keys", ()))
            feature["table"] = {int(key): feature["values"][index] for index, key in keys}
        for split in itertools.chain.from_iterable(tree["splits"] for tree in self.trees):
            split[1] = set(split[1]) if isinstance(split[1], list) else float(split[1])

    def predict(self, rows: Iterable[Any], *, raw: bool = False) -> list[Any]:
        """The prediction for each row. Lists that hold only numbers count as a matrix."""
        rows = list(map(self.named, rows))
        cells = [self.cells(row) for row in rows]
        everything = list(itertools.chain.from_iterable(row.values() for row in cells))
        is_matrix = not any(hasattr(row, "keys") for row in rows) and all(
            kind in ("number", "missing") for kind, _ in everything
        )
        all_integers = all(type(value) is int for _, value in everything)
        return [
            self.score(self.read(row, index, is_matrix, all_integers), raw)
            for index, row in enumerate(cells)
        ]

    def predict_one(self, row: Any, *, raw: bool = False) -> Any:
        """The prediction for a dict of values by name, or a list of them in order."""
        return self.predict([row], raw=raw)[0]

    def named(self, row: Any) -> Any:
        """A named tuple as a dict, where position would put a value under another column's name."""
        fields, names = getattr(row, "_fields", ()), self.whole["names"] or ()
        if len(fields) == len(names):
            fields = [field for place, field in enumerate(fields) if field != names[place]]
        return row._asdict() if fields and not set(fields).isdisjoint(names) else row

    def cells(self, row: Any) -> dict[int, tuple[str, Any]]:
        if hasattr(row, "keys") and self.whole["names"] is not None:
            given = {str(name): value for name, value in row.items()}
            return {at: cell_of(self.find(given, column)) for at, column in self.columns.items()}
        if hasattr(row, "keys") or cell_of(row)[0] == "text" or not hasattr(row, "__len__"):
            raise TypeError(
                "a row must be a list of values, or a dict if the columns have names; "
                "a pandas frame gives such rows by to_dict('records')"
            )
        if len(row) != self.whole["n_columns"]:
            raise ValueError(f"a row has {len(row)} values, not {self.whole['n_columns']}")
        return dict(enumerate(map(cell_of, row)))

    @staticmethod
    def find(row: Record, column: Record) -> Any:
        if column["name"] not in row and "spaces_as_underscores" in column["flags"]:
            row = {name.replace(" ", "_"): value for name, value in row.items()}
        if column["name"] not in row:
            raise ValueError(f"the model needs column {column['name']!r}, which is missing")
        return row[column["name"]]

    def read(
        self, cells: dict[int, tuple[str, Any]], row: int, is_matrix: bool, all_integers: bool
    ) -> dict[int, Reading]:
        readings = {}
        for position, column in self.columns.items():
            kind, value = cells[position]
            if kind == "missing" and column["kind"] != "hashed":
                readings[position] = Reading(math.nan)
                continue
            try:
                special = is_matrix and kind == "number"
                reading = matrix_reading(column, value, all_integers) if special else None
                readings[position] = reading or column["read"](column, kind, value)
            except ValueError as error:
                label = position if column["name"] is None else column["name"]
                raise ValueError(f"column {label!r}, row {row}: {error}") from None
        return readings

    def score(self, readings: dict[int, Reading], raw: bool) -> Any:
        features = [
            feature["derive"](feature, *(readings[column] for column in feature["columns"]))
            for feature in self.features
        ]
        sums = [0.0] * len(self.whole["base_scores"])
        for tree in self.trees:
            for output, value in enumerate(leaf_values(tree, features), tree["output"]):
                sums[output] += value
        bases = enumerate(self.whole["base_scores"])
        scores = [sums[output] / self.whole["divisor"] + base for output, base in bases]
        if not raw:
            scores = self.link([score * self.whole["link_scale"] for score in scores])
        return scores[0] if len(scores) == 1 else scores
