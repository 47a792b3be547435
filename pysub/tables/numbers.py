"""Numbers as spreadsheets write them, with either decimal mark and any digit grouping."""

import math
import re
from collections.abc import Iterable

import numpy as np

from pysub.arrays import Array
from pysub.tables.cells import Cells

_PLAIN = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_FIGURE = re.compile(
    r"([+-]?[0-9.,]*(?:[ '\u2019\u00a0\u202f\u2009][0-9]{3}(?![0-9]))*[0-9.,]*(?:[eE][+-]?[0-9]+)?)\s*(.*)", re.DOTALL
)
_SPACERS = re.compile(r"[ '\u2019\u00a0\u202f\u2009]")
_EITHER = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")  # 1,234: a decimal, or a thousand and more
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]*)?")
# A minus sign, and the full-width forms that East Asian keyboards type. NFKC would also turn 10² into 102.
_TO_ASCII = {0x2212: ord("-")} | {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
# A unit holds a letter or a percent sign. Its spelling ignores punctuation, which would read "0.2-" as 0.2.
_UNIT = re.compile(r"|.*([^\W\d_]|[%\u2103\u2109]).*(?<!-)", re.DOTALL)


def split_figure(cell: str) -> tuple[str, str]:
    match = _FIGURE.fullmatch(cell[:100].translate(_TO_ASCII))
    assert match is not None  # every part of the pattern is optional
    return _SPACERS.sub("", match[1]), match[2]


def decimal_mark(cells: Iterable[str], usual: str) -> str:
    """Return the decimal mark that the unambiguous cells use, or else the `usual` one; "" if they use both."""
    marks = set()
    for cell in cells:
        commas, points = cell.count(","), cell.count(".")
        if commas + points > 1 or (commas and "," not in marks) or (points and "." not in marks):  # it may be news
            figure = split_figure(cell)[0]
            if not _EITHER.fullmatch(figure) and re.search("[0-9]", figure):
                grouped = _GROUPED.fullmatch(figure)
                marks |= {".", ","} - {grouped[1]} if grouped else set(figure) & {".", ","}
    return "" if len(marks) > 1 else marks.pop() if marks else usual


def plain_numbers(cells: Cells, mark: str) -> Array:
    """Return the cells that are finite numbers just as they stand, and NaN for those that need `read_number`."""
    if isinstance(cells, list):
        cells = np.array([float(cell) if mark == "." and _PLAIN.fullmatch(cell) else math.nan for cell in cells])
    return np.where(np.isfinite(cells), cells, np.nan)


def read_number(cell: str, mark: str) -> tuple[str, str]:
    """Return a cell's number with a decimal point, and whatever follows it, or raise a ValueError.

    >>> read_number("1.234,5 kPa", ","), read_number("6,895", ",")
    (('1234.5', 'kPa'), ('6.895', ''))
    """
    if mark == "." and _PLAIN.fullmatch(cell):
        return cell, ""
    if mark == "," and "." not in cell and _PLAIN.fullmatch(figure := cell.replace(",", ".")):
        return figure, ""
    figure, rest = split_figure(cell)
    if either := _EITHER.fullmatch(figure):
        if either[1] != mark:
            decimal, whole = figure.replace(",", "."), figure.replace(either[1], "")
            raise ValueError(
                f'"{cell}" is ambiguous: it may be {decimal} or {whole}; use one decimal mark and no digit grouping'
            )
    elif grouped := _GROUPED.fullmatch(figure):
        figure = figure.replace(grouped[1], "")
    figure = figure.replace(",", ".")
    if not (_PLAIN.fullmatch(figure) and _UNIT.fullmatch(rest)):
        raise ValueError(f'"{cell[:40]}" is not a number' if cell else "the cell is empty")
    return figure, rest
