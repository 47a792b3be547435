"""Values as cells of a CSV or Excel file, in which text stays text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

EXCEL_ROWS = 1_048_576
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?")  # not an ID such as 007
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[+-]?[0-9.,]+([eE][+-]?[0-9]+)?")


def cell_text(value: Any) -> str:
    """Return a value's cell: empty for what is missing, and text that a spreadsheet would run as a formula quoted.

    >>> cell_text("=1+1"), cell_text("-12.5"), cell_text(float("nan")), cell_text(True)
    ("'=1+1", '-12.5', '', 'true')
    """
    if isinstance(value, float):
        return f"{value:.10g}" if math.isfinite(value) else ""
    if isinstance(value, str):
        return (
            f"'{value}"
            if value.lstrip(" ").startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(value.strip())
            else value
        )
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def write_workbook(path: Path, header: Sequence[str], csv_pieces: Iterable[str]) -> None:
    """Write CSV rows from `cell_text` as an Excel sheet, with plain numbers as numbers and all else as text."""
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("results")

    def cell(text: str) -> Any:
        if not text or _PLAIN_NUMBER.fullmatch(text):
            return float(text) if text else None
        unquoted = text[1:] if text[0] == "'" and cell_text(text[1:]) == text else text
        written = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", unquoted))
        written.data_type = "s"
        return written

    sheet.append([cell(title) for title in header])
    for piece in csv_pieces:
        for row in csv.reader(io.StringIO(piece, newline="")):
            sheet.append([cell(text) for text in row])
    book.save(path)
