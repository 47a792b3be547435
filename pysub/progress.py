"""How long work reports its progress, without knowing who is watching."""

from collections.abc import Callable

# Called with what is being done, how much of it is finished, and how much there is.
Progress = Callable[[str, int, int], None]


def silent(task: str, done: int, total: int) -> None:
    """Report to nobody."""
