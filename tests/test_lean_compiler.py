"""Operations that pysub compiles in its own way must mean what they do in Python."""

import itertools
import math

import numba
import numpy as np
import pytest

from pysub.kernel import kernel, subroutine
from pysub.solver.state import Cell
from pysub.solver.transient import Crisis

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")


@kernel
def digits_of_ranges(start, stop, step):
    digits = 0
    for i in range(stop):
        for j in range(start, i):
            digits = (7 * digits + j) % 1_000_003
    for k in range(start, stop, step):
        digits = (7 * digits + k) % 1_000_003
    return digits


def test_ranges():
    for limits in itertools.product(range(-3, 5), range(-3, 5), (-2, -1, 1, 3)):
        assert digits_of_ranges(*limits) == digits_of_ranges.py_func(*limits)


@kernel
def elements(block, i, j, k):
    return block[i, j, k], block[i][j][k], block[:, j][i, k], block[-1, 0, -2], len(block[i])


@pytest.mark.parametrize("order", ["C", "F"])
def test_indices_from_either_end(order):
    block = np.arange(24.0).reshape(2, 3, 4).copy(order)
    for index in itertools.product(range(-2, 2), range(-3, 3), range(-4, 4)):
        assert elements(block, *index) == elements.py_func(block, *index)


@kernel
def shift_up(values):
    for i in range(len(values)):
        values[-1 - i] = values[max(-2 - i, -len(values))]


@pytest.mark.parametrize("kind", [np.dtype(float), Cell.dtype])
def test_numbers_and_records_are_copied_whole(kind):
    values = np.arange(4.0 * kind.itemsize // 8).view(kind)
    expected = values[[0, 0, 1, 2]]
    shift_up(values)
    assert values.tobytes() == expected.tobytes()


@kernel
def extremes(first, second):
    return min(first, second), max(first, second), max(first, 1), min(0, second), max(first, second, 2.0)


def test_extremes_treat_nan_as_python_does():
    for pair in itertools.product((-1.5, 0.5, 3.0, math.inf, math.nan), repeat=2):
        np.testing.assert_array_equal(extremes(*pair), extremes.py_func(*pair))


@subroutine
def first_dnbr(crisis):
    return crisis.dnbr[0]


@kernel
def differences(times, table):
    """Each tuple outlives the making of the next one."""
    last, total = Crisis(times, table[0], times), 0.0
    for row in range(1, len(table)):
        present = Crisis(times, table[row], times)
        total = 10 * total + first_dnbr(present) - first_dnbr(last)
        last = present
    return total + last.dnbr[0]


def test_a_tuple_of_arrays_keeps_its_value_round_a_loop():
    assert differences(np.zeros((1, 1)), np.array([[1.0], [2.0], [4.0], [9.0]])) == 134.0
