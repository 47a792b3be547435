"""Which nodes of a margin matter: the limiting one, those that contend with it, and those that are left undecided."""

import math
from typing import NamedTuple

import numpy as np

from pysub.arrays import Array
from pysub.chf.margin import Margin
from pysub.kernel import entry_point

# Nodes with a heat-balance DNBR above this multiple of the least are not searched for other minima.
_CONTENDERS = 1.25
_SAME_QUALITY, _SAME_FLUX = 0.01, 1.001


class Ranking(NamedTuple):
    """A place counts the nodes of all rows together."""

    least: Array  # by row; infinite if no node has a DNBR
    places: Array  # of the contenders, in order. They include each row's limiting node
    firsts: Array  # by row, the first of its contenders
    chosen: Array  # by row, the contender that is limiting
    undecided: Array | None  # by node, if any is


def ranking(margin: Margin, least: float = math.inf) -> Ranking:
    """Rank each row's nodes. A part of a margin is given the `least` of the whole, and may have no contender."""
    shape, nodes = margin.dnbr.shape, margin.nodes
    dnbr, heated = _whole(margin.dnbr, shape), _whole(margin.heated, shape)
    flux, quality = _whole(nodes["heat_flux"], shape), _whole(nodes["quality"], shape)
    lowest, firsts, chosen = np.empty(shape[0]), np.empty(shape[0], np.intp), np.empty(shape[0], np.intp)
    places, marks = np.empty(margin.dnbr.size, np.intp), np.empty((2, *shape), np.bool_)
    count, is_open = _rank(dnbr, flux, quality, heated, float(least), lowest, places, firsts, chosen, marks)
    return Ranking(lowest, places[:count], firsts, chosen, marks[1] if is_open else None)


def undecided(margin: Margin) -> Array:
    """Return the nodes at which the model abstains and that no valid node downstream speaks for."""
    abstaining = margin.heated & np.isnan(margin.dnbr)
    open_nodes = ranking(margin).undecided if np.count_nonzero(abstaining) else None
    return np.zeros(abstaining.shape, bool) if open_nodes is None else open_nodes


def _whole(values: Array, shape: tuple[int, ...]) -> Array:
    return values if values.shape == shape and values.flags.carray else np.broadcast_to(values, shape).copy()


@entry_point
def _rank(
    dnbr: Array,
    flux: Array,
    quality: Array,
    heated: Array,
    least: float,
    lowest: Array,
    places: Array,
    firsts: Array,
    chosen: Array,
    marks: Array,
) -> tuple[int, bool]:
    """Return how many contenders there are, and whether any node is undecided. `marks` says which are either.

    CHF falls as quality rises, so a node could limit only if it has a higher flux than every node with a DNBR that
    stands for it: one that lies downstream, and has no node of higher quality upstream.
    """
    rows, surfaces, nodes = dnbr.shape
    count, is_open = 0, False
    for row in range(rows):
        lowest[row], limiting, first = math.inf, 0, row * surfaces * nodes
        for s in range(surfaces):
            highest = -math.inf
            for i in range(nodes):
                if dnbr[row, s, i] < lowest[row]:
                    lowest[row], limiting = dnbr[row, s, i], s * nodes + i
                if quality[row, s, i] > highest:
                    highest = quality[row, s, i]
                marks[0, row, s, i] = dnbr[row, s, i] < math.inf and quality[row, s, i] >= highest - _SAME_QUALITY

        firsts[row], ceiling = count, _CONTENDERS * lowest[row]
        if least < lowest[row]:
            limiting, ceiling = -1, _CONTENDERS * least
        for s in range(surfaces):
            downstream = downstream_with_liquid = 0.0
            for i in range(nodes - 1, -1, -1):
                here, stands, own = flux[row, s, i], marks[0, row, s, i], dnbr[row, s, i]
                marks[0, row, s, i] = heated[row, s, i] & (here > _SAME_FLUX * downstream) & (own <= ceiling)
                marks[1, row, s, i] = heated[row, s, i] & (here > _SAME_FLUX * downstream_with_liquid) & (own != own)
                is_open |= marks[1, row, s, i]
                if stands and here > downstream:
                    downstream = here
                # A node with no liquid is in crisis whatever the model says, which tells nothing about those upstream.
                if stands and here > downstream_with_liquid and quality[row, s, i] < 1:
                    downstream_with_liquid = here
            for i in range(nodes):
                if s * nodes + i == limiting:
                    chosen[row] = count
                if s * nodes + i == limiting or marks[0, row, s, i]:
                    places[count] = first + s * nodes + i
                    count += 1
    return count, is_open
