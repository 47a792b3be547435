"""Diversion crossflow from the axial and lateral momentum balances, with the fluid's state held.

Axial flows follow from the crossflows by mass balance and pressures from those flows, so the lateral balance in each
gap is the only residual. Newton steps on it are solved by GMRES. The preconditioner is the exact solution for a bundle
that is uniform across each plane: in the eigenvectors of the gap network that is one short recurrence a mode, so the
work grows with the number of channels far more slowly than a sparse factorisation's.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, gmres

from pysub.arrays import Array, Record, Records
from pysub.closures.choices import GRAVITY
from pysub.kernel import entry_point, kernel
from pysub.solver.bundle.records import Lattice, Workspace
from pysub.solver.momentum import Forces, cell_drop

_KRYLOV_TOLERANCE = 0.01
_KRYLOV_SIZE = 60
_LEAST_SPEED = 0.01  # m/s at which lateral momentum is swept upward, so that stagnant gaps still resist


class _Planes(NamedTuple):
    """Coefficients of the laterally uniform bundle, one a plane."""

    mobility: Array  # crossflow per unit of (width / distance) and pressure difference
    carry_over: Array  # share of the crossflow below that persists
    top: Array  # pressure drop per mass flux through the top face
    bottom: Array


class CrossflowSolver:
    def __init__(self, lattice: Lattice, work: Workspace) -> None:
        self.lattice, self.work = lattice, work
        channels, gaps = len(lattice.nodes), len(lattice.gap_channels)
        signs, rows = np.tile([1.0, -1.0], gaps), np.repeat(np.arange(gaps), 2)
        self.difference = csr_array((signs, (rows, lattice.gap_channels.ravel())), shape=(gaps, channels))
        self.outflow = self.difference.T.tocsr()
        self.openness = lattice.gap_widths.max(axis=0) / lattice.gap_distances
        self.areas = lattice.nodes["area"].max(axis=1)
        network = (self.outflow @ (self.difference * self.openness[:, None])).toarray()
        self.eigenvalues, vectors = np.linalg.eigh(network / np.sqrt(np.outer(self.areas, self.areas)))
        self.modes = vectors / np.sqrt(self.areas)[:, None]

    def flow_change(self, crossflow: Array) -> float:
        """Return the largest change of axial mass flux, in kg/m2/s, that a change of crossflow makes."""
        return float(np.abs((self.outflow @ crossflow.T).cumsum(axis=1) / self.areas[:, None]).max())

    def correction(self, crossflow: Array, past: Array, rate: float, tolerance: float) -> Array | None:
        """Return a Newton step, or None if no mass flux would change by `tolerance`; faces then hold pressures."""
        residual = self._residual(crossflow, past, rate)
        if not residual.size:
            return None
        planes = self._planes(rate)
        estimate = self._precondition(planes, residual)
        if self.flow_change(estimate) < tolerance:
            return None
        probe = 1e-3 * tolerance * self.areas.mean()

        def apply(direction: Array) -> Array:
            size = probe / max(np.abs(direction).max(), 1e-300)
            moved = self._residual(crossflow + size * direction.reshape(crossflow.shape), past, rate)
            return self._precondition(planes, (residual - moved) / size).ravel()

        operator = LinearOperator((residual.size, residual.size), apply, dtype=float)
        step, _ = gmres(operator, estimate.ravel(), rtol=_KRYLOV_TOLERANCE, restart=_KRYLOV_SIZE, maxiter=1)
        return step.reshape(crossflow.shape)

    def _residual(self, crossflow: Array, past: Array, rate: float) -> Array:
        residual = np.empty_like(crossflow)
        _lateral_residual(self.lattice, self.work, crossflow, past, rate, residual)
        return residual

    def _planes(self, rate: float) -> _Planes:
        faces, nodes, weights = self.work.faces, self.lattice.nodes, self.areas / self.areas.sum()
        flow, lengths = np.abs(faces["flow"]), nodes["length"][0]
        speed = np.maximum((flow * faces["volume"] / faces["area"]) @ weights, _LEAST_SPEED)
        drag = (
            2
            * (flow * faces["area"])[1:]
            * (faces["friction"][1:] * lengths[:, None] + faces["head"][1:] * nodes["loss"].T)
        )
        mobility = lengths / (rate + speed[1:] / lengths)
        carry_over = mobility * speed[:-1] / (lengths * np.roll(lengths, 1))
        top = speed[:-1] + np.maximum(np.median(drag, axis=1) + 2 * np.diff(speed), 0) + rate * lengths
        return _Planes(mobility, carry_over, top, -speed[:-1])

    def _precondition(self, planes: _Planes, residual: Array) -> Array:
        pressures = (self.outflow @ (residual * self.openness).T).T @ self.modes
        _solve_modes(planes, self.eigenvalues, pressures, np.empty((2, len(pressures))))
        driven = (residual + (self.difference @ (self.modes @ pressures.T)).T) * self.openness
        _sweep_up(planes, driven)
        return driven


@entry_point
def _solve_modes(planes: _Planes, eigenvalues: Array, values: Array, scratch: Array) -> None:
    """Replace each mode's lateral forcing in `values` (plane, mode) by its pressure at the bottom of each plane.

    Going up, the axial flux and the crossflow that reach a plane are each kept as slope * pressure + offset.
    """
    for mode in range(len(eigenvalues)):
        flux_slope = flux_offset = cross_slope = cross_offset = 0.0
        for i in range(len(values)):
            cross_slope = planes.mobility[i] * eigenvalues[mode] + planes.carry_over[i] * cross_slope
            cross_offset = planes.mobility[i] * values[i, mode] + planes.carry_over[i] * cross_offset
            top_slope, top_offset = flux_slope - cross_slope, flux_offset - cross_offset
            gain = 1 / (1 - planes.top[i] * top_slope - planes.bottom[i] * flux_slope)
            shift = (planes.top[i] * top_offset + planes.bottom[i] * flux_offset) * gain
            scratch[0, i], scratch[1, i] = gain, shift  # this pressure is gain * the next + shift
            flux_slope, flux_offset = top_slope * gain, top_offset + top_slope * shift
            cross_slope, cross_offset = cross_slope * gain, cross_offset + cross_slope * shift
        pressure = 0.0
        for i in range(len(values) - 1, -1, -1):
            pressure = values[i, mode] = scratch[0, i] * pressure + scratch[1, i]


@entry_point
def _sweep_up(planes: _Planes, driven: Array) -> None:
    for i in range(len(driven)):
        for g in range(driven.shape[1]):
            driven[i, g] = planes.mobility[i] * driven[i, g] + (
                planes.carry_over[i] * driven[i - 1, g] if i > 0 else 0.0
            )


@kernel
def _speed(face: Record) -> float:
    return face.flow * face.volume / face.area


@kernel
def _mean_area(bottom: Record, top: Record) -> float:
    """The harmonic mean makes a change of area follow Bernoulli; its loss is in the node's coefficient."""
    return 2 * bottom.area * top.area / (bottom.area + top.area)


@kernel
def _forces(face: Record, mean_area: float) -> Forces:
    signed_square = face.flow * abs(face.flow)
    gradient = face.friction * signed_square + GRAVITY * face.density
    return Forces(gradient, face.flow * _speed(face) / mean_area, face.head * signed_square, face.density)


@kernel
def _axial_flows(lattice: Lattice, faces: Records, crossflow: Array) -> None:
    for i in range(len(faces)):
        for c in range(faces.shape[1]):
            faces[i, c].flow = faces[i, c].expansion + (faces[i - 1, c].flow if i > 0 else 0.0)
        for g in range(crossflow.shape[1] if i > 0 else 0):
            faces[i, lattice.gap_channels[g, 0]].flow -= crossflow[i - 1, g]
            faces[i, lattice.gap_channels[g, 1]].flow += crossflow[i - 1, g]


@entry_point
def _lateral_residual(
    lattice: Lattice, work: Workspace, crossflow: Array, past: Array, rate: float, residual: Array
) -> None:
    """Fill the faces' flows and pressures above the outlet's, and each gap's unbalanced pressure difference in Pa."""
    faces, k = work.faces, lattice.coefficients
    _axial_flows(lattice, faces, crossflow)
    for i in range(len(crossflow) - 1, -1, -1):
        bottom, top, length = faces[i], faces[i + 1], lattice.nodes[0, i].length
        for c in range(len(top)):
            area = _mean_area(bottom[c], top[c])
            drop = cell_drop(lattice.nodes[c, i], _forces(bottom[c], area), _forces(top[c], area))
            # Fluid that leaves through the bottom brings no momentum in: without this, a wake has no stable solution.
            drop -= min(bottom[c].flow, 0.0) * (_speed(top[c]) - _speed(bottom[c])) / area
            bottom[c].pressure = top[c].pressure + drop + (top[c].flow - top[c].past_flow) * rate * length / top[c].area
        for g in range(crossflow.shape[1]):
            a, b, w = lattice.gap_channels[g, 0], lattice.gap_channels[g, 1], crossflow[i, g]
            speed_a, speed_b = _speed(top[a]), _speed(top[b])
            momentum = w * (speed_a if w > 0 else speed_b) + k.momentum_mixing * work.turbulent[i, g] * (
                speed_a - speed_b
            )
            bottom[a].pressure += momentum / _mean_area(bottom[a], top[a])
            bottom[b].pressure -= momentum / _mean_area(bottom[b], top[b])
        for g in range(crossflow.shape[1]):
            a, b, w, width = (
                lattice.gap_channels[g, 0],
                lattice.gap_channels[g, 1],
                crossflow[i, g],
                lattice.gap_widths[i, g],
            )
            change = rate * (w - past[i, g]) + max(0.5 * (_speed(top[a]) + _speed(top[b])), _LEAST_SPEED) * w / length
            if i > 0:
                swept = max(0.5 * (_speed(bottom[a]) + _speed(bottom[b])), _LEAST_SPEED)
                change -= swept * crossflow[i - 1, g] / lattice.nodes[0, i - 1].length
            loss = k.crossflow_loss * w * abs(w) / (2 * (top[a] if w > 0 else top[b]).density * width * length)
            residual[i, g] = (
                bottom[a].pressure - bottom[b].pressure - (lattice.gap_distances[g] * change + loss) / (width * length)
            )
