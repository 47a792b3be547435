"""Least squares over the directions tried so far: the core of both a Krylov solve and Anderson's acceleration.

Vectors are two-dimensional arrays of one shape.
"""

import math
from typing import NamedTuple

import numpy as np

from pysub.arrays import Array
from pysub.kernel import subroutine, summation

_DEPENDENT = 1e-6  # a direction of which less than this is new adds only noise


class Directions(NamedTuple):
    """Moving the unknowns by `moves[k]` takes `effects[k]` off the residual. The effects are orthonormal."""

    moves: Array
    effects: Array


def empty_directions(count: int, *shape: int) -> Directions:
    return Directions(moves=np.empty((count, *shape)), effects=np.empty((count, *shape)))


@summation
def dot(first: Array, second: Array) -> float:
    total = 0.0
    for i in range(first.shape[0]):
        for j in range(first.shape[1]):
            total += first[i, j] * second[i, j]
    return total


@subroutine
def combine(target: Array, first_factor: float, first: Array, second_factor: float, second: Array) -> None:
    """Set `target`, which may be either of them, to a sum of two vectors' multiples."""
    for i in range(target.shape[0]):
        for j in range(target.shape[1]):
            target[i, j] = first_factor * first[i, j] + second_factor * second[i, j]


@subroutine
def adopt_direction(directions: Directions, index: int) -> bool:
    """Make a direction orthonormal to those before it (Gram-Schmidt), and return whether it is of any use."""
    move, effect = directions.moves[index], directions.effects[index]
    size = math.sqrt(dot(effect, effect))
    for k in range(index):
        overlap = dot(effect, directions.effects[k])
        combine(effect, 1.0, effect, -overlap, directions.effects[k])
        combine(move, 1.0, move, -overlap, directions.moves[k])
    new_size = math.sqrt(dot(effect, effect))
    if not new_size > _DEPENDENT * size:
        return False
    combine(effect, 1 / new_size, effect, 0.0, effect)
    combine(move, 1 / new_size, move, 0.0, move)
    return True


@subroutine
def descend(directions: Directions, index: int, unknowns: Array, residual: Array) -> None:
    """Move along one direction as far as makes the residual least."""
    distance = dot(residual, directions.effects[index])
    combine(unknowns, 1.0, unknowns, distance, directions.moves[index])
    combine(residual, 1.0, residual, -distance, directions.effects[index])
