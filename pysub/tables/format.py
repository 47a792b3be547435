"""How to read the cells of a table's row."""

import math
from typing import NamedTuple

from pysub.case import columns as case_columns
from pysub.case import units
from pysub.errors import InputError
from pysub.tables.cells import UNCALCULATED, unmerged
from pysub.tables.columns import KINDS, OTHER_SECTIONS, Heading, is_unit
from pysub.tables.numbers import read_number, split_figure
from pysub.tables.sources import Row


class Column(NamedTuple):
    position: int
    title: str
    heading: Heading

    @property
    def may_be_number(self) -> bool:
        return bool(self.heading.quantities or self.heading.unit) or self.heading.name not in KINDS


class Format(NamedTuple):
    """How to read a row. It is small, so that it can go to a worker with each chunk."""

    name: str
    titles: list[str]
    columns: dict[str, Column]  # those recognised, by name
    decimal_mark: str

    def problem(self, number: int, column: Column, message: object) -> InputError:
        return InputError(f'{self.name}, row {number}, column "{column.title}": {message}')

    def too_wide(self, number: int) -> InputError:
        return InputError(
            f"{self.name}, row {number}: there are more cells than headers; is there a comma inside a number?"
        )

    def check_width(self, row: Row) -> None:
        if any(unmerged(row[1][len(self.titles) :])):
            raise self.too_wide(row[0])

    def may_omit(self, column: Column) -> bool:
        """Return whether some rows can do without a column, as a round tube does without a rod beside an annulus."""
        if column.heading.name == "diameter":
            return bool(self.columns.keys() & OTHER_SECTIONS)
        return column.heading.name == "rod_diameter"

    def read(self, row: Row, column: Column) -> tuple[str, str]:
        return self.read_cell(row[1][column.position], row[0], column)

    def read_cell(self, cell: str, number: int, column: Column) -> tuple[str, str]:
        """Return a cell as a case would spell it: its figure or text, and its unit."""
        unit = column.heading.unit
        if cell == UNCALCULATED:
            raise self.problem(number, column, "this formula has no stored value; open the workbook and save it again")
        if not (unit or column.heading.quantities or (column.may_be_number and _is_measure(cell))):
            return cell, ""
        try:
            figure, own_unit = read_number(cell, self.decimal_mark)
        except ValueError as error:
            raise self.problem(number, column, error) from None
        return figure, own_unit or unit

    def measure(self, row: Row, column: Column) -> tuple[float, units.Quantity]:
        """Return a cell's value in SI, and which quantity it is."""
        text = " ".join(self.read(row, column))
        try:
            return units.parse(text, *column.heading.quantities)
        except ValueError as error:
            raise self.problem(row[0], column, error) from None


def case_value(key: str, figure: str, unit: str) -> units.Reading | str:
    """Return a number that a column can take as such. Anything else goes into a case as text."""
    try:
        number = float(figure) if key in case_columns.KEYS else math.nan
    except ValueError:
        number = math.nan
    return units.Reading(number, unit) if math.isfinite(number) else f"{figure} {unit}".strip()


def _is_measure(cell: str) -> bool:
    """Tell a number, with any unit, from a name: a key of a case may take either."""
    figure, rest = split_figure(cell)
    return any(map(str.isdigit, figure)) and is_unit(rest, units.QUANTITIES)
