"""The Python face of the two loops: it owns their scratch space, and words their failures."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial

import numpy as np

from pysub.arrays import Array, Records
from pysub.closures.solids import solid_table
from pysub.progress import report
from pysub.solver import onset, state, steady, steady_walls, transient
from pysub.solver.heat import Heating, WallScratch, wall_scratch
from pysub.solver.lateral import Watch, lateral_for
from pysub.solver.problem import GIVEN_FLOW, Boundary, Problem
from pysub.solver.state import Branch, Face, Feed, Source, States, Workspace, empty_states
from pysub.solver.stepping import Control
from pysub.solver.transient import Crisis
from pysub.threads import one_blas_thread
from pysub.water.lookup import Saturated
from pysub.water.tables import table

_DUCTS_PER_CALL = 500  # so that Ctrl-C is heard
_CELLS_WORTH_WATCHING = 100_000  # whose steady state takes about a second
_WATCH_INTERVAL = 0.1  # s
_DIGITS = 5  # that a steady solve gains
_BALANCES = {
    state.ENERGY_BALANCE: "the energy balance is out by {:.2g} of the flow's latent heat",
    state.CROSSFLOW_BALANCE: "the crossflow is out by {:.2g} of the mean flow",
    state.PRESSURE_BALANCE: "the pressure is out by {:.2g} of itself",
    state.WALL_BALANCE: "the wall's temperature is out by {:.2g} of itself",
    state.COURANT_LIMIT: "the downflow has a Courant number of {:.2g}",
}
_NO_FORWARD_FLOW = (
    "no forward flow meets the pressure drop. Either that cannot lift the water, or the channel is past flow "
    "excursion, and its flow collapses"
)


class Solver:
    """Solves one problem. It keeps nothing between calls: all that a solution depends on is in its `States`."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        _, channels, nodes = problem.ducts.nodes.shape
        self._work = Workspace(
            water_table=table("states"),
            saturation_table=table("saturation"),
            solid_table=solid_table(),
            saturated=Saturated.zeros(nodes + 1),
            sources=Source.zeros(channels, nodes),
            faces=Face.zeros(nodes + 1, channels),
            recurrence=np.zeros((nodes + 1, 2)),
            pump_curve=problem.pump_curve,
            feeds=Feed.zeros(channels),
            branches=Branch.zeros(problem.branch_count),
        )
        self._lateral = lateral_for(problem.ducts, problem.gaps) if problem.gaps else None
        self._is_large = channels * nodes >= _CELLS_WORTH_WATCHING
        self._backup = self.empty_states(1)
        self._wall_scratch: WallScratch | None = None

    def empty_states(self, count: int) -> States:
        gaps = self.problem.gaps
        return empty_states(count, self.problem.ducts, len(gaps.channels) if gaps else 0)

    def settle_water(
        self, states: States, boundaries: Records[Boundary], flux_per_watt: Array, which: Array | None = None
    ) -> None:
        """Bring the water of all ducts, or of those at the indices `which`, to the steady state of their boundaries."""
        which = np.arange(len(boundaries)) if which is None else which
        for first in range(0, len(which), _DUCTS_PER_CALL):
            some = which[first : first + _DUCTS_PER_CALL]
            arguments = (
                self.problem.ducts,
                boundaries,
                flux_per_watt,
                self._work,
                self._lateral,
                states,
                self._backup,
                some,
            )
            with self._blas_limit():
                if self._lateral and self._is_large:
                    _watch(partial(steady.settle_water, *arguments), self._lateral.watch)
                else:
                    steady.settle_water(*arguments)

    def settle_solids(self, states: States, which: Array) -> None:
        """Complete steady states whose water has settled."""
        for first in range(0, len(which), _DUCTS_PER_CALL):
            steady_walls.settle_solids(self.problem.ducts, self._work, states, which[first : first + _DUCTS_PER_CALL])

    def onset_ratios(self, states: States) -> Array:
        """Return the multiple of each steady duct's power at which nucleate boiling starts."""
        ratios = np.empty(len(states.clock))
        onset.onset_ratios(self.problem.ducts, self._work, states, np.empty(states.cells.shape[1:]), ratios)
        return ratios

    def advance(
        self, frames: States, heating: Heating, boundaries: Records[Boundary], crisis: Crisis, control: Control
    ) -> int:
        """Step on from the first two frames into the rest, and return how many steps were taken."""
        if self._wall_scratch is None:
            _, surfaces, nodes = frames.walls.shape
            self._wall_scratch = wall_scratch(surfaces, nodes, self.problem.ducts.radial_meshes.shape[-1])
        if self._is_large:
            report("Stepping in time", round(100 * frames.clock["time"][1] / boundaries["time"][-1]), 100)
        with self._blas_limit():
            return transient.advance(
                self.problem.ducts,
                heating,
                boundaries,
                crisis,
                control,
                self._work,
                self._wall_scratch,
                self._lateral,
                frames,
            )

    def _blas_limit(self) -> AbstractContextManager[None]:
        return one_blas_thread if self._lateral else nullcontext()

    def failure(self, clock: np.void, duct: int = 0) -> str:
        """Say where, and with what residual, the solve that left this clock failed."""
        if clock["failure"] == state.PLENUM_BALANCE:
            if clock["drive"] == GIVEN_FLOW:
                return "no split of the flow gives the channels equal pressure drops with all of them flowing forward"
            return _NO_FORWARD_FLOW if clock["time"] == 0 else "no inlet flow meets the pressure drop"
        height = self.problem.faces[duct, clock["failed_node"] + 1]
        channel = f" in channel {clock['failed_channel'] + 1}" if self.problem.ducts.nodes.shape[1] > 1 else ""
        return f"at z = {height:.3f} m{channel}, {_BALANCES[clock['failure']].format(abs(clock['residual']))}"


def _watch(solve: Callable[[], None], watch: Records[Watch]) -> None:
    """Run a long solve in another thread, so that this one can report its progress and hear Ctrl-C."""
    from concurrent.futures import ThreadPoolExecutor, wait

    watch["change"], done = 1.0, 0.0
    pool = ThreadPoolExecutor(1)
    solving = pool.submit(solve)
    try:
        while wait([solving], _WATCH_INTERVAL).not_done:
            done = max(done, -math.log10(watch["change"][0] + 1e-300) / _DIGITS)
            report("Solving the flow", int(100 * min(done, 0.99)), 100)
    finally:
        watch["is_cancelled"] = True
        pool.shutdown()
        watch["is_cancelled"] = False
    solving.result()
    report("Solving the flow", 100, 100)
