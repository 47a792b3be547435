"""The gap network's Laplacian L, prepared so that the preconditioner can apply a function of A^-1 L, with A the areas.

A small network is diagonalised. In a large one the function f is interpolated at a few shifts s, which are spread
over the eigenvalues, by f(x) = sum over j of (sum over k of weights[j, k] f(s_k)) / (x + s_j). Each fraction is one
solve with L + s_j A, whose sparse factors are found once. That costs nearly in proportion to the channels.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pysub.arrays import Array
from pysub.kernel import subroutine
from pysub.threads import in_parallel, one_blas_thread

_MOST_MODES = 600  # about where the two ways cost the same
_INVERSE_ITERATIONS = 4


class Factors(NamedTuple):
    """Symmetric matrices of one pattern, each as (I + lower) diagonal (I + lower)^T, with `lower` stored by columns."""

    starts: Array  # (matrix, column + 1), into the next two
    rows: Array
    values: Array
    inverse_diagonals: Array  # (matrix, column)


class Network(NamedTuple):
    """The arrays of the way that is not used are empty."""

    eigenvalues: Array
    modes: Array  # (channel, mode)
    by_mode: Array  # (node, mode), scratch

    shifts: Array
    weights: Array
    factors: Factors  # of L + s A for each shift, and then of L
    order: Array  # the channel of each of the factors' rows
    areas: Array  # in that order
    responses: Array  # (shift, node, node): the fractions' numerators
    column: Array  # (node, 1), scratch
    vectors: Array  # (3, row, node), scratch


def network_of(gap_channels: Array, openness: Array, areas: Array, nodes: int) -> Network:
    import scipy.linalg  # noqa: F401 (the kernels multiply with its BLAS, which `one_blas_thread` must find)

    first, second = gap_channels.T
    places = np.concatenate([first, second, first, second]), np.concatenate([first, second, second, first])
    entries = np.concatenate([openness, openness, -openness, -openness])
    eigenvalues, shifts, modes, order = np.empty(0), np.empty(0), np.empty((0, 0)), np.empty(0, np.int64)
    factors = Factors(np.empty((0, 0), np.int64), np.empty(0, np.uint32), np.empty(0), np.empty((0, 0)))
    if len(areas) <= _MOST_MODES:
        laplacian = np.zeros((len(areas), len(areas)))
        np.add.at(laplacian, places, entries)
        with one_blas_thread:
            eigenvalues, vectors = np.linalg.eigh(laplacian / np.sqrt(np.outer(areas, areas)))
        modes = np.ascontiguousarray(vectors / np.sqrt(areas)[:, None])
    else:
        shifts, order, factors = _factorised(entries, places, areas)
    return Network(
        eigenvalues=eigenvalues,
        modes=modes,
        by_mode=np.zeros((nodes, len(eigenvalues))),
        shifts=shifts,
        weights=np.ascontiguousarray(np.linalg.inv(1 / np.add.outer(shifts, shifts))),
        factors=factors,
        order=order,
        areas=areas[order],
        responses=np.zeros((len(shifts), nodes, nodes)),
        column=np.zeros((nodes, 1)),
        vectors=np.zeros((3, len(order), nodes)),
    )


def _shifts(least: float, greatest: float) -> Array:
    """Return shifts with which the interpolation is within about 5% over two decades of eigenvalues, and 20% over five.

    They crowd towards the greatest, where momentum mixing makes the function fall faster than any one fraction.
    """
    count = math.ceil(4 + 0.35 * math.log(greatest / least))
    highest, lowest = 0.9 * greatest, min(1.3 * least, 0.03 * greatest)
    return highest * (lowest / highest) ** np.linspace(0, 1, count) ** 1.3


def _factorised(entries: Array, places: tuple[Array, Array], areas: Array) -> tuple[Array, Array, Factors]:
    """Return the shifts, an order of the channels in which the factors stay sparse, and the factors."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import splu

    def factorise(matrix: Any, ordering: str = "NATURAL") -> Any:
        return splu(matrix.tocsc(), ordering, diag_pivot_thresh=0.0, options={"SymmetricMode": True})

    laplacian = sparse.csc_array((entries, places), shape=(len(areas), len(areas)))
    diagonal, sets = laplacian.diagonal(), connected_components(laplacian, directed=False)[1]
    anchors, firsts = np.zeros(len(areas)), np.unique(sets, return_index=True)[1]
    # Tying one channel of each connected set to zero fixes that set's potential, and changes no difference.
    anchors[firsts] = np.where(diagonal[firsts] > 0, diagonal[firsts], 1.0)
    anchored = factorise(laplacian + sparse.diags_array(anchors), "MMD_AT_PLUS_A")

    mode = np.random.default_rng(0).random(len(areas))
    for _ in range(_INVERSE_ITERATIONS):
        mode = anchored.solve(areas * (mode - (np.bincount(sets, areas * mode) / np.bincount(sets, areas))[sets]))
    mode -= (np.bincount(sets, areas * mode) / np.bincount(sets, areas))[sets]
    least, greatest = mode @ (laplacian @ mode) / (mode**2 @ areas), 2 * (diagonal / areas).max()
    shifts = _shifts(least, greatest)

    order = np.argsort(anchored.perm_c)
    ordered = laplacian[order][:, order]

    def parts_of(whole: Any) -> tuple[Any, Array]:
        return sparse.tril(whole.L, -1, format="csc"), 1 / whole.U.diagonal()

    parts = in_parallel(
        lambda shift: parts_of(factorise(ordered + sparse.diags_array(shift * areas[order]))), [*shifts]
    )
    lowers, inverse_diagonals = zip(*parts, parts_of(anchored), strict=True)
    offsets = np.cumsum([0, *(lower.nnz for lower in lowers[:-1])])
    factors = Factors(
        starts=np.array([lower.indptr for lower in lowers], np.int64) + offsets[:, None],
        rows=np.concatenate([lower.indices for lower in lowers]).astype(np.uint32),
        values=np.concatenate([lower.data for lower in lowers]),
        inverse_diagonals=np.array(inverse_diagonals),
    )
    return shifts, order, factors


@subroutine
def solve_factored(factors: Factors, matrix: int, sides: Array) -> None:
    """Replace each column of `sides` by the solution of one matrix's system."""
    starts, rows, values = factors.starts[matrix], factors.rows, factors.values
    for column in range(len(sides)):
        own = sides[column]
        for entry in range(starts[column], starts[column + 1]):
            other, value = sides[rows[entry]], values[entry]
            for i in range(len(own)):
                other[i] -= value * own[i]
    for column in range(len(sides) - 1, -1, -1):
        own, scale = sides[column], factors.inverse_diagonals[matrix, column]
        for i in range(len(own)):
            own[i] *= scale
        for entry in range(starts[column], starts[column + 1]):
            other, value = sides[rows[entry]], values[entry]
            for i in range(len(own)):
                own[i] -= value * other[i]
