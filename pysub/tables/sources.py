"""Rows of text cells from a CSV file, a workbook, or columns in memory."""

import csv
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from pysub.arrays import Array
from pysub.errors import InputError, unknown
from pysub.files import StrPath, not_utf8
from pysub.tables.cells import as_text
from pysub.tables.columns import recognise

MAX_BYTES, MAX_ROWS, MAX_COLUMNS = 500_000_000, 5_000_000, 1000
_MAX_LINE = 1_000_000  # characters
_SEPARATORS = ",;\t|"
_WORKBOOKS = (".xlsx", ".xlsm")

Row = tuple[int, list[str]]  # with its number as the user sees it


@dataclass(frozen=True)
class Worksheet:
    """One sheet of a workbook. It serves wherever a table's path does."""

    workbook: Path
    title: str

    @property
    def name(self) -> str:
        return f'{self.workbook.name}, sheet "{self.title}"'

    def __fspath__(self) -> str:
        return str(self.workbook)

    def __str__(self) -> str:
        return f'{self.workbook}, sheet "{self.title}"'


class Source(NamedTuple):
    rows: Callable[[], Iterator[Row]]
    usual_mark: str = "."  # the decimal mark to assume if no number shows it; none after semicolons, a hint of commas
    sheet: str = ""
    other_sheets: tuple[str, ...] = ()  # those that the user may have meant too
    arrays: tuple[Array, ...] = ()  # the columns below row 0, of a table in memory


def with_sheet(table: Any, sheet: str | None) -> Any:
    """Return a table, or the sheet of it that the user chose."""
    if sheet is None:
        return table
    if not isinstance(table, str | os.PathLike) or Path(table).suffix.lower() not in _WORKBOOKS:
        raise InputError(f'the sheet "{sheet}" is chosen, but no table is given as an Excel workbook')
    return Worksheet(Path(table), sheet)


def readings(file: StrPath) -> list[Source]:
    """Return the ways in which a file might be a table: one a separator, or one a worksheet."""
    path = Path(file)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES / 1e6:g} MB")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if not path.is_file():
        raise InputError(f"{path} is not a file")
    if path.suffix.lower() in (".xls", ".ods"):
        raise InputError(f"{path}: save the sheet as .xlsx or .csv")
    if path.suffix.lower() in _WORKBOOKS:
        return _worksheets(path, file.title if isinstance(file, Worksheet) else None)
    return [Source(partial(_text_rows, path, separator), "" if separator == ";" else ".") for separator in _SEPARATORS]


def _text_rows(path: Path, separator: str) -> Iterator[Row]:
    with open(path, newline="", encoding="utf-8-sig") as file:
        reader = csv.reader(_lines(path, file), delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                yield reader.line_num, [cell.strip() for cell in cells]
        except UnicodeDecodeError:
            raise not_utf8(path) from None
        except csv.Error as error:
            raise InputError(f"{path}, row {reader.line_num}: {error}; is a quotation mark left open?") from None


def _lines(path: Path, file: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, _MAX_LINE), ""), 1):
        if "\0" in line:  # what a failed disk or copy leaves in place of whole rows
            raise InputError(f"{path}, row {number}: there are zero bytes, so the file is damaged or is not UTF-8 text")
        yield line


def _worksheets(path: Path, chosen: str | None) -> list[Source]:
    from pysub.tables.workbook import open_sheets

    sheets = {sheet.title: sheet for sheet in open_sheets(path, MAX_BYTES)}
    if chosen is not None:
        for title, sheet in sheets.items():
            if title.lower() == chosen.lower():  # as in Excel
                return [Source(sheet.rows, sheet=title)]
        raise InputError(f"{path}: {unknown('sheet', chosen, sheets)}")
    filled = [title for title, sheet in sheets.items() if any(any(cells) for _, cells in sheet.rows())]
    return [
        Source(sheet.rows, sheet=title, other_sheets=tuple(other for other in filled if other != title))
        for title, sheet in sheets.items()
        if sheet.is_visible
    ]


def in_memory(columns: Any) -> Source:
    """Return the rows of a DataFrame, or of a mapping from headers to arrays or single values."""
    if hasattr(columns, "columns") and hasattr(columns, "reset_index"):  # an index such as "P [MPa]" is an input too
        inputs = [name for name in columns.index.names if recognise(str(name)) and name not in columns]
        columns = columns.reset_index(inputs) if inputs else columns
    try:
        with_units = getattr(columns, "attrs", {}).get("headers", {})  # as `load_dataset` leaves them
        headers = [str(with_units.get(header, header)) for header, _ in columns.items()]
        arrays = tuple(each.ravel() for each in np.broadcast_arrays(*(_array(values) for _, values in columns.items())))
    except (AttributeError, ValueError):
        raise InputError("a table is a file, a DataFrame, or a dict of equally long columns") from None

    def rows() -> Iterator[Row]:
        yield 0, headers
        for number, cells in enumerate(zip(*arrays, strict=True), 1):
            yield number, [as_text(cell) for cell in cells]

    return Source(rows, arrays=arrays)


def _array(values: Any) -> Array:
    """Only what is stored as floats becomes floats: a list may mix them with whole numbers and names."""
    kind = getattr(values, "dtype", None)
    return np.asarray(values, dtype=float if isinstance(kind, np.dtype) and kind.kind == "f" else object)
