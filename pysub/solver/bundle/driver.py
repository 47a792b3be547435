"""Steps a bundle: the march and the crossflow solve take turns until they agree."""

import math

import numpy as np

from pysub.arrays import Array, Records
from pysub.kernel import entry_point
from pysub.solver.bundle.crossflow import CrossflowSolver
from pysub.solver.bundle.march import march
from pysub.solver.bundle.records import FACE, MIXED, Lattice, Workspace
from pysub.solver.bundle.rods import couple_rods, finish_step, set_bundle_pressure, start_bundle
from pysub.solver.records import BOUNDARY, CELL, CLOCK, LOCAL, RING, WALL, States, Stencil
from pysub.solver.steady import ENDLESS_STEP, STEADY_TOLERANCE, tables
from pysub.solver.stepping import SHORTEST_STEP, Control, accept_step, plan_step, step_error

_MAX_STEADY_STEPS = 400
_MAX_FAILED_STEADY_STEPS = 60
# Mass flux left unresolved, as a share of the mean; mass and energy balance whatever it is.
_STEADY_FLOW_TOLERANCE, _TRANSIENT_FLOW_TOLERANCE = 1e-5, 3e-4
_STEADY_ITERATIONS, _TRANSIENT_ITERATIONS = 40, 15
_STRICT_ITERATIONS = 6
_MAX_FLOW_CHANGE = 0.5
_REMEMBERED_ITERATES = 8


class BundleSolver:
    def __init__(self, lattice: Lattice) -> None:
        self.lattice = lattice
        (channels, nodes), gaps = lattice.nodes.shape, len(lattice.gap_channels)
        self.work = Workspace(
            np.zeros((channels, nodes), LOCAL),
            np.zeros((nodes + 1, channels), FACE),
            np.zeros((nodes, gaps)),
            np.zeros(channels, MIXED),
        )
        self.hydraulics = CrossflowSolver(lattice, self.work)
        self.crossflow = np.zeros((nodes, gaps))  # of the last steady state, and the first guess for the next

    def unheated(self, boundary: Records) -> States:
        (channels, nodes), (surfaces, rings) = self.lattice.nodes.shape, self.lattice.meshes.shape
        states = States(
            np.zeros(1, CLOCK),
            np.zeros((1, channels, nodes), CELL),
            np.zeros((1, surfaces, nodes), WALL),
            np.zeros((1, surfaces, nodes, rings), RING),
        )
        states.clock[list(BOUNDARY.names or ())] = boundary
        set_bundle_pressure(tables(), self.lattice, self.work, states.clock["pressure"][0])
        start_bundle(tables(), self.lattice, self.work, states)
        return states

    def settle(self, states: States) -> None:
        """Take a snapshot to the steady state of the conditions in its clock. Its unsteadiness says if that worked.

        One very long step usually does it. Where that fails, shorter ones follow the flow there.
        """
        frames = States(*(np.repeat(part, 2, axis=0) for part in states))
        frames.clock["unsteadiness"] = np.inf
        nodes = self.lattice.nodes
        transit = (states.cells["density"] * nodes["area"] * nodes["length"]).sum() / states.clock["flow"][0]
        step, failures, old = ENDLESS_STEP, 0, 0
        for _ in range(_MAX_STEADY_STEPS):
            frames.clock["step"], crossflow, endless = step, self.crossflow.copy(), step == ENDLESS_STEP
            stencil = Stencil(1 / step, 0.0)
            if math.isnan(self._step(frames, (old, old, 1 - old), stencil, crossflow, self.crossflow, endless)):
                step, failures = min(step, transit) / 4, failures + 1
                if failures > _MAX_FAILED_STEADY_STEPS:
                    break
                continue
            self.crossflow, old = crossflow, 1 - old
            if endless and frames.clock["unsteadiness"][old] < STEADY_TOLERANCE:
                break
            step = ENDLESS_STEP if step > 10 * transit else 1.5 * step
        for part, frame in zip(states, frames, strict=True):
            part[0] = frame[old]
        if step < ENDLESS_STEP:
            states.clock["unsteadiness"] = np.inf

    def advance(self, boundaries: Records, control: Control, frames: States, crossflows: Array, steps: int) -> int:
        """The bundle's `transient.advance`. `crossflows` has one entry a frame."""
        clock, old, pressure = frames.clock, 1, 0.0
        while old <= steps and clock["time"][old] < control.stop and clock["next_step"][old] >= SHORTEST_STEP:
            stencil = _plan(boundaries, control, clock, old)
            if clock["pressure"][old + 1] != pressure:
                pressure = clock["pressure"][old + 1]
                set_bundle_pressure(tables(), self.lattice, self.work, pressure)
            past = crossflows[old] + stencil.memory * (crossflows[old] - crossflows[old - 1])
            crossflows[old + 1] = past
            courant = self._step(frames, (old - 1, old, old + 1), stencil, crossflows[old + 1], past, False)
            old += _judge(
                control, courant, clock, frames.cells.reshape(len(clock), -1), frames.walls.reshape(len(clock), -1), old
            )
        return old - 1

    def _step(
        self, frames: States, order: tuple[int, int, int], stencil: Stencil, crossflow: Array, past: Array, steady: bool
    ) -> float:
        """Fill the new frame and update `crossflow` in place. Return the Courant number of any downflow, or NaN."""
        lattice, work, hydraulics = self.lattice, self.work, self.hydraulics
        mean_flux = max(frames.clock["flow"][order[2]] / hydraulics.areas.sum(), lattice.setup["least_mass_flux"][0])
        couple_rods(tables(), lattice, work, frames, order, stencil)
        iterates: list[tuple[Array, Array]] = []
        for iteration in range(_STEADY_ITERATIONS if steady else _TRANSIENT_ITERATIONS):
            courant = march(tables().water.states, lattice, work, frames, order, stencil, crossflow, steady)
            if math.isnan(courant):
                break
            scale = mean_flux
            if not steady:  # expansion can far outrun a failing inlet flow
                scale = max(scale, np.abs(frames.cells["flow"][order[2]]).mean() / hydraulics.areas.mean())
            step = hydraulics.correction(crossflow, past, stencil.rate, scale * _tolerance(steady, iteration))
            if step is None:
                return courant if finish_step(tables(), lattice, work, frames, order, stencil) else math.nan
            if not np.isfinite(step).all():
                break
            iterates = [*iterates[-_REMEMBERED_ITERATES:], (crossflow.ravel().copy(), step.ravel())]
            step = _anderson_step(iterates).reshape(step.shape)
            if (excess := hydraulics.flow_change(step) / (_MAX_FLOW_CHANGE * scale)) > 1:
                step, iterates = step / excess, []
            crossflow += step
        return math.nan


def _tolerance(steady: bool, iteration: int) -> float:
    if steady:  # flows that have converged stay put while the walls settle, or their noise would never let them
        return _STEADY_FLOW_TOLERANCE * (3 if iteration == 0 else 1)
    # Reversing flow has kinks at which iterations stall. A transient makes up the momentum in its next step.
    return _TRANSIENT_FLOW_TOLERANCE * 2 ** max(iteration - _STRICT_ITERATIONS, 0)


def _anderson_step(iterates: list[tuple[Array, Array]]) -> Array:
    """Combine past (iterate, proposed step) pairs into the step that they suggest, which tames the void's feedback."""
    step = iterates[-1][1]
    if len(iterates) == 1:
        return step
    moves, changes = (np.diff(np.array(each), axis=0) for each in zip(*iterates, strict=True))
    sizes = np.linalg.norm(changes, axis=1) + 1e-300
    weights = (
        np.linalg.lstsq(changes @ changes.T / np.outer(sizes, sizes), changes @ step / sizes, rcond=1e-8)[0] / sizes
    )
    return step - weights @ (moves + changes)


@entry_point
def _plan(boundaries: Records, control: Control, clock: Records, old: int) -> Stencil:
    return plan_step(boundaries, control, clock[old], clock[old + 1])


@entry_point
def _judge(control: Control, courant: float, clock: Records, cells: Records, walls: Records, old: int) -> bool:
    return accept_step(control, step_error(control, clock, cells, walls, old), courant, clock[old], clock[old + 1])
