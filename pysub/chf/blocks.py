"""Evaluates a large bundle a few surfaces at a time, which bounds the memory, suits the cache and uses every core."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from threading import Lock
from typing import Any

import numpy as np

from pysub.arrays import Array
from pysub.chf.conditions import Conditions
from pysub.chf.model import ChfModel
from pysub.chf.twins import first_twins
from pysub.threads import in_parallel, one_blas_thread

_POINTS_PER_BLOCK, _POINTS_WORTH_SORTING = 20_000, 3_000
_BLOCKS_WORTH_REPORTING = 50


def goes_in_blocks(shape: tuple[int, ...]) -> bool:
    """The second-last axis is that of the surfaces."""
    return len(shape) > 1 and shape[-2] > 1 and math.prod(shape) > _POINTS_WORTH_SORTING


def blocks_of(surfaces: Array, shape: tuple[int, ...]) -> list[Array]:
    """Split some of the surfaces of conditions that have a `shape`."""
    points = math.prod(shape) * len(surfaces) / shape[-2]
    return np.array_split(surfaces, min(math.ceil(points / _POINTS_PER_BLOCK), len(surfaces)))


def part_of(values: Array, surfaces: slice | Array) -> Array:
    return values[..., surfaces, :] if values.ndim > 1 and values.shape[-2] > 1 else values


def conditions_of(conditions: Conditions, surfaces: slice | Array) -> Conditions:
    return conditions.rearranged(lambda values: part_of(values, surfaces))


def joined(
    function: Callable[[Array], list[dict[Any, Array]]], channel: Conditions, model: ChfModel, task: str
) -> list[dict[Any, Array]]:
    """Return the groups of arrays that a function gives for each block of surfaces, joined along them.

    It must depend on `channel` alone, because twins share one answer. A one-dimensional array is the same for all.
    """
    firsts, groups, lock = first_twins(channel), dict[int, dict[Any, Array]](), Lock()
    is_first = firsts == np.arange(len(firsts))
    distinct, twins = np.flatnonzero(is_first), np.flatnonzero(~is_first)
    blocks = blocks_of(distinct, channel.shape)

    def fill(surfaces: Array) -> None:
        for place, group in enumerate(function(surfaces)):
            whole = groups.setdefault(place, {})
            for name, values in group.items():
                with lock:
                    if name not in whole:
                        size = (*values.shape[:-2], len(firsts), values.shape[-1])
                        whole[name] = np.empty(size, values.dtype) if values.ndim > 1 else values
                if values.ndim > 1:
                    whole[name][..., surfaces, :] = values

    # A plugin's author has not promised that two threads may call it at once.
    is_reentrant = getattr(model.function, "__module__", "").startswith("pysub.chf.")
    with one_blas_thread if is_reentrant else nullcontext():
        in_parallel(fill, blocks, task * (len(blocks) >= _BLOCKS_WORTH_REPORTING), None if is_reentrant else 1)
    for whole in groups.values():
        for values in whole.values():
            if values.ndim > 1:
                values[..., twins, :] = values[..., firsts[twins], :]
    return list(groups.values())
