"""A user's table: finds its header and units, and reads its rows as often as asked without holding them."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import Any

import numpy as np

from pysub.case import units
from pysub.errors import InputError
from pysub.tables import sources
from pysub.tables.block import Block
from pysub.tables.cells import UNCALCULATED, Cells, texts, unmerged
from pysub.tables.columns import KINDS, RIVALS, Heading, is_unit, is_water, recognise
from pysub.tables.format import Column, Format
from pysub.tables.header import find_header
from pysub.tables.numbers import decimal_mark
from pysub.tables.problems import Problems
from pysub.tables.sources import MAX_ROWS, Row

__all__ = ["CASE_KEYS", "Format", "Table"]

CASE_KEYS = "any key of a case"

_ROWS_PER_SCAN = 1000
_STARTS_AS_NUMBER = re.compile(r"[+\u2212-]?[.,]?[0-9]")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#{2,})")  # such as #DIV/0!


class Table:
    """`source` is a CSV or Excel file, a `Worksheet`, a DataFrame, or a dict of columns.

    Only `wanted` columns must make sense; without that list, those that go into a case. `CASE_KEYS` in the list
    stands for every dotted key. Of each group of `rivals`, the first is used. Whatever is left unread is named in the
    log, and its columns are in `unused`.
    """

    def __init__(
        self, source: Any, wanted: Iterable[str] | None = None, rivals: Sequence[Sequence[str]] = RIVALS
    ) -> None:
        self._is_file = isinstance(source, str | os.PathLike)
        name = str(source) if self._is_file else "the table"
        readings = sources.readings(source) if self._is_file else [sources.in_memory(source)]
        self._source, self._header, headings = find_header(name, readings)
        self._first, self._unit_row, self._width = self._header[0] + 1, list[str](), len(headings)
        titles = unmerged(self._header[1])[: self._width]
        first = next(self.rows(), None)
        if first and _is_unit_row(unmerged(first[1]), headings):
            self._first, self._unit_row = first[0] + 1, first[1]
            _add_units(titles, headings, unmerged(first[1]))
            first = next(self.rows(), None)
        if first is None:
            raise InputError(f"{name} has a header but no rows")
        columns = _usable_columns(name, titles, headings, None if wanted is None else set(wanted), rivals)
        self.size = 0
        self._fluids = [
            Column(position, titles[position], heading)
            for position, heading in enumerate(headings)
            if heading and heading.name == "fluid"
        ]
        self._untitled: set[int] = set()  # the positions that have values but no title
        self.format = Format(name, titles, columns, decimal_mark="")
        mark = decimal_mark(chain.from_iterable(self._scan()), self._source.usual_mark)
        self.format = self.format._replace(decimal_mark=mark)
        problems = Problems()
        for column in columns.values():
            with problems.collecting():
                self._check_unit(column)
        problems.raise_any()
        self._name_what_is_unread()

    @property
    def unused(self) -> list[str]:
        used = {column.position for column in (*self.format.columns.values(), *self._fluids)}
        return [
            title or f"column {position + 1}"
            for position, title in enumerate(self.format.titles)
            if position not in used and (title or position in self._untitled)
        ]

    def rows(self) -> Iterator[Row]:
        """Yield the rows that hold data, padded to the header's width. In memory, every row does."""
        for number, cells in self._source.rows():
            if number >= self._first and not (self._is_file and self._is_layout(cells)):
                yield number, cells + [""] * (self._width - len(cells))

    def blocks(self, size: int) -> Iterator[Block]:
        """Yield the same rows by columns, `size` at a time."""
        if arrays := self._source.arrays:
            for start in range(self._first - 1, len(arrays[0]), size):
                yield Block.of_arrays(arrays, slice(start, start + size), self._width)
            return
        rows = self.rows()
        while some := list(islice(rows, size)):
            yield Block.of_rows(some, self._width)

    def require(self, *groups: Sequence[str]) -> None:
        """Insist on a column from each group of names."""
        if missing := [group[0] for group in groups if not self.format.columns.keys() & set(group)]:
            wanted = ", ".join(f'"{name} [{KINDS[name].quantities[0].example.split()[-1]}]"' for name in missing)
            found = ", ".join(filter(None, self.format.titles))[:300]
            raise InputError(f"{self.format.name}: no column such as {wanted}; row {self._header[0]} has {found}")

    def _is_layout(self, cells: list[str]) -> bool:
        return not any(cells) or _is_comment(cells) or cells in (self._header[1], self._unit_row)

    def _scan(self) -> Iterator[list[str]]:
        """Count the rows, refuse other fluids, and yield the cells that may hold numbers."""
        form, problems = self.format, Problems()
        numeric = [column.position for column in form.columns.values() if column.may_be_number]
        untitled = [position for position, title in enumerate(form.titles) if not title]
        for block in self.blocks(_ROWS_PER_SCAN):
            self.size += len(block.numbers)
            if self.size > MAX_ROWS:
                raise InputError(f"{form.name} has more than the limit of {MAX_ROWS:,} rows")
            for column in self._fluids:
                for number, fluid in zip(block.numbers, texts(block.columns[column.position]), strict=True):
                    if not is_water(fluid):
                        message = f'pysub models light water alone, not "{fluid[:40]}"'
                        problems.add(form.problem(number, column, message))
            self._untitled.update(position for position in untitled if any(unmerged(texts(block.columns[position]))))
            yield from (_showing_mark(block.columns[position]) for position in numeric)
        problems.raise_any()

    def _check_unit(self, column: Column) -> None:
        """A header needs no unit if the cells have their own, which the first number shows."""
        quantities, unit = column.heading.quantities, column.heading.unit
        if not quantities:
            return
        if not unit:
            cells = (cells[column.position] for _, cells in self.rows())
            first = next((cell for cell in cells if cell not in ("", UNCALCULATED)), "")
            if any(map(str.isalpha, first.lower().replace("e", ""))):
                return
        try:
            units.find_unit(unit, quantities)
        except ValueError as error:
            advice = f'the unit is missing; head it e.g. "{column.title} [{quantities[0].example.split()[-1]}]"'
            raise self.format.problem(self._header[0], column, error if unit else advice) from None

    def _name_what_is_unread(self) -> None:
        log, name = logging.getLogger("pysub"), self.format.name
        if self.unused:
            log.warning(f"{name}: these columns are not used: {', '.join(self.unused)}")
        if others := self._source.other_sheets:
            log.warning(f'{name}: read the sheet "{self._source.sheet}", and not: {", ".join(others)}')
        above = takewhile(lambda row: row[0] < self._header[0], self._source.rows())
        if numbers := [str(number) for number, cells in above if _has_number(cells[1:])]:
            log.warning(f"{name}: these rows lie above the header, and are not read: {', '.join(numbers)}")


def _showing_mark(cells: Cells) -> list[str]:
    """Floats count as numbers written with a point."""
    return cells if isinstance(cells, list) else ["0.5"] * bool(np.isfinite(cells).any())


def _has_number(cells: list[str]) -> bool:
    return any(map(_STARTS_AS_NUMBER.match, cells))


def _is_comment(cells: list[str]) -> bool:
    """A row that merely starts with a label such as "#12", or with "#N/A", is data."""
    return cells[0].startswith("#") and not _SPREADSHEET_ERROR.fullmatch(cells[0]) and not _has_number(cells[1:])


def _is_unit_row(cells: list[str], headings: list[Heading | None]) -> bool:
    under = [
        (cell.strip("[]()"), heading)
        for cell, heading in zip(cells, headings, strict=False)
        if heading and cell.strip("-")
    ]
    numeric = [(cell, heading) for cell, heading in under if heading.quantities or heading.name not in KINDS]
    has_unit = any(
        is_unit(cell, heading.quantities or units.QUANTITIES) for cell, heading in numeric if not cell[:1].isdigit()
    )
    return has_unit and not any(cell[:1].isdigit() and cell != "1" for cell, _ in numeric)


def _add_units(titles: list[str], headings: list[Heading | None], unit_row: list[str]) -> None:
    for position, cell in enumerate(unit_row[: len(titles)]):
        unit, heading = cell.strip("[]"), headings[position]
        unit = unit[1:-1] if unit.startswith("(") and unit.endswith(")") else unit
        if unit in ("", "-") or (heading and heading.unit):
            continue
        titles[position] += f" [{unit}]"
        if heading is None:
            headings[position] = recognise(titles[position])
        elif heading.quantities or heading.name not in KINDS:
            headings[position] = heading._replace(unit=unit)


def _is_wanted(heading: Heading, wanted: set[str] | None) -> bool:
    if wanted is None:
        return bool(heading.key)
    return (heading.name if heading.name in KINDS else CASE_KEYS) in wanted


def _usable_columns(
    name: str,
    titles: list[str],
    headings: list[Heading | None],
    wanted: set[str] | None,
    rivals: Sequence[Sequence[str]],
) -> dict[str, Column]:
    found = [
        Column(position, titles[position], heading)
        for position, heading in enumerate(headings)
        if heading and _is_wanted(heading, wanted)
    ]
    names = {column.heading.name for column in found}
    outranked = {rival for group in rivals for rival in [each for each in group if each in names][1:]}
    columns: dict[str, Column] = {}
    # A key such as power.shape.cosine refines the `shape` column, so it must be set after it.
    for column in sorted(found, key=lambda each: each.heading.key.count(".") > 1):
        kind = column.heading.name
        if kind in columns:
            raise InputError(f'{name}: the columns "{columns[kind].title}" and "{column.title}" both give {kind}')
        if kind not in outranked:
            columns[kind] = column
    return columns
