"""Turns changes to a base case into problems, by columns wherever the changes allow it."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pysub.arrays import Array
from pysub.case import columns
from pysub.case.document import Document
from pysub.case.meshing import problem_of
from pysub.case.schema import Case
from pysub.case.units import Reading, find_unit
from pysub.errors import InputError
from pysub.solver.problem import Problem

Changes = Mapping[str, Any]  # by dotted key


class Setting(NamedTuple):
    """One key's value in each of many variants."""

    numbers: Array  # NaN where the value is not one that a column can take
    words: list[Any]  # the number's unit, or else the whole value; None leaves the key as it is

    @classmethod
    def of(cls, key: str, values: Sequence[Any]) -> "Setting":
        setting = cls(np.full(len(values), np.nan), [None] * len(values))
        for row, value in enumerate(values):
            setting.put(key, row, value)
        return setting

    def put(self, key: str, row: int, value: Any) -> None:
        is_number = type(value) is Reading and key in columns.KEYS
        self.numbers[row], self.words[row] = value if is_number else (math.nan, value)

    def at(self, row: int) -> Any:
        number = float(self.numbers[row])
        return self.words[row] if math.isnan(number) else Reading(number, self.words[row])


class Variants(NamedTuple):
    rows: Sequence[int]  # those of the settings that are to be run
    settings: Mapping[str, Setting]  # by dotted key, in the order in which they are made

    @classmethod
    def of(cls, changes: Sequence[Changes]) -> "Variants":
        # A key such as power.shape.cosine refines power.shape, so it must be set after it.
        keys = sorted(dict.fromkeys(key for each in changes for key in each), key=lambda key: key.count(".") > 1)
        return cls(range(len(changes)), {key: Setting.of(key, [each.get(key) for each in changes]) for key in keys})

    def changes(self, row: int) -> Changes:
        return {key: each.at(row) for key, each in self.settings.items() if each.words[row] is not None}


class Meshed(NamedTuple):
    rows: list[int]  # among the variants, one for each of the problem's ducts
    case: Case  # one of them, which names the model and method of all
    problem: Problem


class Refused(NamedTuple):
    row: int
    error: InputError


def mesh_variants(base: Document, variants: Variants) -> Iterator[Meshed | Refused]:
    """Yield every variant once, by its row. Those that differ only in what columns can give share one `Case`."""
    traits = [np.isnan(each.numbers).tolist() for each in variants.settings.values()]
    traits += [
        [word if type(word) is str else repr(word) for word in each.words] for each in variants.settings.values()
    ]
    signatures = list(zip(*traits, strict=True))
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for row in variants.rows:
        alike[signatures[row] if traits else ()].append(row)
    for rows in alike.values():
        yield from _mesh_alike(base, rows, variants)


def _mesh_alike(base: Document, rows: list[int], variants: Variants) -> Iterator[Meshed | Refused]:
    """The first valid row becomes the case that the others vary. A row that fails the checks is made a case too."""
    keys = [key for key, each in variants.settings.items() if not math.isnan(each.numbers[rows[0]])]
    for position, row in enumerate(rows):
        alone = _mesh_alone(base, row, variants.changes(row))
        is_last = position == len(rows) - 1
        if isinstance(alone, Refused) or is_last or not (keys and columns.takes_columns(alone.case, keys)):
            yield alone
            continue
        together = np.array(rows[position:])
        values = {key: _in_si(key, variants.settings[key], together) for key in keys}
        valid = columns.are_valid(alone.case, values, len(together))
        if valid.any():
            problem = problem_of(alone.case, {key: column[valid] for key, column in values.items()})
            yield Meshed(together[valid].tolist(), alone.case, problem)
        yield from (_mesh_alone(base, each, variants.changes(each)) for each in together[~valid].tolist())
        return


def _mesh_alone(base: Document, row: int, changes: Changes) -> Meshed | Refused:
    try:
        case = Case.from_document(base, changes)
        return Meshed([row], case, problem_of(case))
    except InputError as error:
        return Refused(row, error)


def _in_si(key: str, setting: Setting, rows: Array) -> Array:
    (factor, offset), _ = find_unit(setting.words[rows[0]], columns.reader_of(key).quantities)
    return setting.numbers[rows] * factor + offset
