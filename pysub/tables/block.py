"""Some rows of a table, by columns."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pysub.arrays import Array
from pysub.tables.cells import Cells, as_text, texts, unmerged
from pysub.tables.sources import Row


class Block(NamedTuple):
    numbers: list[int]  # of the rows, as the user sees them
    columns: list[Cells]  # under the header
    is_too_wide: list[bool]  # whether a row has cells beyond the header

    @classmethod
    def of_rows(cls, rows: Sequence[Row], width: int) -> "Block":
        numbers, cells = zip(*rows, strict=True)
        columns: list[Cells] = list(map(list, zip(*cells, strict=False)))
        return cls(list(numbers), columns[:width], [len(row) > width and any(unmerged(row[width:])) for row in cells])

    @classmethod
    def of_arrays(cls, arrays: Sequence[Array], rows: slice, width: int) -> "Block":
        numbers = list(range(1, len(arrays[0]) + 1)[rows])
        columns = [each[rows] if each.dtype == float else list(map(as_text, each[rows])) for each in arrays]
        beyond = zip([""] * len(numbers), *map(texts, columns[width:]), strict=True)
        return cls(numbers, columns[:width], list(map(any, beyond)))

    def take(self, rows: list[int]) -> "Block":
        def taken(values: Any) -> Any:
            return [values[row] for row in rows] if isinstance(values, list) else values[rows]

        return Block(taken(self.numbers), list(map(taken, self.columns)), taken(self.is_too_wide))
