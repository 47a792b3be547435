"""The errors that pysub raises on purpose, and the wording they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class PysubError(Exception):
    """A failure whose message is meant for the user."""


class InputError(PysubError, ValueError):
    """A case, table, file or argument that cannot be used as given."""


class ModelError(PysubError):
    """A CHF model that failed to load, raised, or returned something unusable."""


class NoResultError(PysubError):
    """Valid input for which there is no trustworthy answer."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """Say that a name is not known, with the nearest match or else all the choices.

    >>> unknown("CHF model", "bowrng", ["biasi", "bowring"])
    'unknown CHF model "bowrng"; did you mean "bowring"?'
    """
    by_lower_case = {choice.lower(): choice for choice in choices}
    text = str(name)[:80]
    near = get_close_matches(text.lower(), by_lower_case, n=1)
    hint = f'did you mean "{by_lower_case[near[0]]}"?' if near else f"choose from {', '.join(by_lower_case.values())}"
    return f'unknown {kind} "{text}"; {hint}'
