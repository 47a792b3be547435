"""Cells as text, whatever they were read from."""

from collections.abc import Sequence
from typing import Any

from pysub.arrays import Array

UNCALCULATED = "(uncalculated formula)"
_MISSING = ("None", "nan", "<NA>", "NaT")

# Part of a column: text, or an array of floats that were never text, with NaN for an empty cell.
Cells = list[str] | Array


class Continued(str):
    """The value of a merged range, in a cell that is not the range's first."""


def as_text(value: Any) -> str:
    text = str(value).strip()
    if isinstance(value, str):
        return text
    if text in _MISSING:
        return ""
    # An extra zero keeps 1.234 from being taken for a grouped thousand.
    return f"{text}0" if text[-4:-3] == "." and text[-3:].isdigit() else text


def texts(cells: Cells) -> list[str]:
    return cells if isinstance(cells, list) else list(map(as_text, cells.tolist()))


def unmerged(cells: Sequence[str]) -> list[str]:
    """Return a row with each merged value in its first cell alone, as a title or a header means it."""
    return ["" if isinstance(cell, Continued) else cell for cell in cells]
