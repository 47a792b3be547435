"""Where the results go, and their tables."""

from collections.abc import Sequence
from pathlib import Path

RESULTS = Path(__file__).resolve().with_name("results")


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "".join(
        f"| {' | '.join(cell.strip() for cell in row)} |\n" for row in (header, ["---"] * len(header), *rows)
    )
