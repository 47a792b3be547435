"""Values as cells of a CSV file that a spreadsheet will open."""

import math
import re
from typing import Any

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
