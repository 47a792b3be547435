"""A safeguarded secant search for the root of an increasing function, which the caller evaluates in its own loop."""

import math
from typing import NamedTuple

from pysub.kernel import kernel

MAX_ITERATIONS = 120
_ITERATIONS_BEFORE_BISECTING = 6


class Search(NamedTuple):
    guess: float
    low: float
    high: float
    previous: float
    previous_residual: float
    iteration: int


@kernel
def start_search(guess: float, low: float, high: float) -> Search:
    return Search(guess, low, high, math.nan, math.nan, 0)


@kernel
def refine(search: Search, residual: float, slope: float, reach: float) -> Search:
    """Take in the residual at the guess and make the next, at most `reach` away. `slope` is a positive estimate."""
    here = search.guess
    low, high = (search.low, here) if residual > 0 else (here, search.high)
    secant = (residual - search.previous_residual) / (here - search.previous)
    if secant > 0:
        change = -residual / secant
    elif search.iteration == 0:
        change = -residual / slope
    else:  # the function dips here: stride across
        change = math.copysign(max(abs(residual) / slope, 3 * abs(here - search.previous)), -residual)
    guess = here + min(max(change, -reach), reach)
    stalling = search.iteration > _ITERATIONS_BEFORE_BISECTING and search.iteration % 2 == 0
    if high - low < math.inf and (stalling or not low < guess < high):
        guess = 0.5 * (low + high)
    return Search(guess, low, high, here, residual, search.iteration + 1)
