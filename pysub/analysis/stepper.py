"""The one owner of a problem's state. `Simulation` is its public face; runs, searches and studies are its clients."""

from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from pysub.analysis.conditions import SurfaceView
from pysub.analysis.dryness import dry_shares
from pysub.analysis.early_limits import early_limits
from pysub.analysis.films import carried, with_walls
from pysub.analysis.outcome import Outcome, steady_outcome, transient_outcome
from pysub.analysis.reshaping import ReshapingView
from pysub.analysis.summary import Summary
from pysub.analysis.transient import Leg, Transient
from pysub.analysis.verdict import abstention
from pysub.analysis.warm_start import Judged, OperatingPoint
from pysub.arrays import Array, Records
from pysub.chf.conditions import Conditions
from pysub.chf.margin import Margin, steady_margin
from pysub.chf.model import ChfModel
from pysub.chf.ranking import undecided
from pysub.chf.sparse_margin import sparse_margin
from pysub.errors import NoResultError
from pysub.solver.flow_survey import plenum_drops
from pysub.solver.heat import Heating
from pysub.solver.problem import GIVEN_DROP, GIVEN_FLOW, Boundary, Problem
from pysub.solver.solid_survey import conduction_time, with_rings
from pysub.solver.solver import Solver
from pysub.solver.state import NO_FAILURE, States
from pysub.solver.stepping import SHORTEST_STEP

_DEFAULT_TOLERANCE = 1e-3
_LONGEST_SETTLING = 1000.0  # s after the last change, for a run with no end time
_FAINT_SHARE = 1e-13  # of the highest flux
_SAME_TIME = 10 * SHORTEST_STEP


class Stepper:
    """Takes a problem's ducts to steady states, and a single duct on through time.

    `states` holds the last steady states. They are replaced and never changed, so whoever was given them may keep them.
    """

    def __init__(self, problem: Problem, model: ChfModel, method: str, chf_factor: Array | None = None) -> None:
        """`chf_factor` multiplies the model's CHF in each duct."""
        if chf_factor is not None:
            problem = replace(problem, conditions=problem.conditions | {"chf_factor": chf_factor[:, None, None]})
        self.problem, self.model, self.method = problem, model, method
        self.solver, self.view = Solver(problem), SurfaceView(problem, problem.flux_per_watt)
        self._states: States | None = None
        self.margin: Margin | None = None  # of `states`, once they are complete and it has been needed
        self.judged: Judged | None = None  # the last steady state whose margin `resettle` found
        self.history: Transient | None = None

    @property
    def states(self) -> States:
        """They are empty before the first solve."""
        return self._states or self.solver.empty_states(len(self.problem))

    @states.setter
    def states(self, states: States) -> None:
        self._states = states

    def judged_by(self, model: ChfModel, method: str) -> "Stepper":
        """Return a twin with another model. A wet wall does not depend on CHF, so it keeps the settled water."""
        twin = copy(self)
        twin.model, twin.method = model, method
        return twin

    def settle_water(
        self, boundaries: Records[Boundary], which: Array | None = None, flow_tolerance: float = 0.0
    ) -> None:
        """Bring the water of all ducts, or of those at the indices `which`, from its present state to a steady one."""
        if self._states is None:  # copying a core's zeros would take up memory for nothing
            states = self.solver.empty_states(len(boundaries))
        else:
            states = self.present.without_rings().copy()
        states.clock["flow_tolerance"], states.clock["pressure_tolerance"] = flow_tolerance, 0.0
        self.solver.settle_water(states, boundaries, self.view.flux_per_watt, which)
        self.states, self.margin, self.history = states, None, None

    @property
    def time(self) -> float:
        return self.history.time if self.history else 0.0

    @property
    def present(self) -> States:
        return self.history.present if self.history else self.states

    @property
    def has_settled(self) -> Array:
        return self.states.clock["failure"] == NO_FAILURE

    def conditions(self) -> Conditions:
        return self.view.conditions(self.states)

    def wet_margin(self, method: str | None = None) -> Margin:
        channel = self.conditions()
        if self.model.film_rates:
            channel = carried(self.view, self.model, with_walls(self.view, channel))
        return steady_margin(self.model, channel, method or self.method)

    def summary_margin(self) -> Margin:
        """Return a wet margin that gives the same summaries, and may cost less. Its DNBR is not known at every node."""
        if self.model.film_rates:
            return self.wet_margin()
        return sparse_margin(self.model, self.conditions(), self.method, self.problem.drying_dnbr)

    def settle_solids(self, margin: Margin | None = None, dry: Array | None = None) -> None:
        """Complete the steady states. The `dry` share of each cell's wall is by default what is past the crisis."""
        self.states = self.states.without_rings().copy()
        self._complete(margin, dry)

    def _complete(self, margin: Margin | None = None, dry: Array | None = None) -> None:
        self.margin = margin or self.wet_margin()
        if dry is None and np.count_nonzero(self.margin.dnbr < self.problem.drying_dnbr):
            is_unheated_steam = ~self.margin.heated & (self.view.of(self.states, "void") == 1)
            dry = dry_shares(self.margin.dnbr / self.problem.drying_dnbr) + is_unheated_steam
        self.states.walls["dry"] = 0.0 if dry is None else dry
        self.solver.settle_solids(self.states, self.has_settled.nonzero()[0])

    def settle(self, boundaries: Records[Boundary]) -> None:
        self.settle_water(boundaries)
        self._complete()  # nobody else has these states yet

    def resettle(self, boundaries: Records[Boundary], flux_per_watt: Array | None = None) -> None:
        """Settle a single duct, under any new shape. Near a known steady state, the margin waits until it is needed."""
        last, clock = self.view.flux_per_watt, self.states.clock[0]
        if flux_per_watt is not None:
            self.view = SurfaceView(self.problem, flux_per_watt)
        if boundaries["drive"][0] != GIVEN_FLOW or self.problem.ducts.setup["shares_plena"][0]:
            self.settle(boundaries)  # a small change may then move the flows far
            return
        point = OperatingPoint.of(boundaries[0], self.view.flux_per_watt)
        tolerance = 0.0 if self.history else OperatingPoint.of(clock, last).flow_tolerance(point)
        self.settle_water(boundaries, flow_tolerance=tolerance)
        if self.judged and self.judged.vouches_for(point):
            self.solver.settle_solids(self.states, np.flatnonzero(self.has_settled))
            return
        self._complete()
        if self.margin and self.method == "heat-balance":  # the direct DNBR can be as steep as it likes
            self.judged = Judged.of(point, self.margin, self.problem.drying_dnbr)

    def _needed_margin(self) -> Margin:
        """Return the steady margin. If that has waited, it also checks that the walls were rightly left wet."""
        if self.margin is None:
            self.margin = self.wet_margin()
            if (self.margin.dnbr < self.problem.drying_dnbr).any():
                self.settle_solids(self.margin)
        return self.margin

    def doubt_of_wetness(self) -> str | None:
        """Return why it is unknown whether a single duct's walls are wet, if it is."""
        if self.history:
            abstaining = [nodes for _, nodes in self.history.margins.undecided[-1:]]
        elif self.margin and (open_nodes := undecided(self.margin)).any():
            abstaining = [self.margin.nodes.select(open_nodes)]
        else:
            abstaining = []
        return abstention(self.model, abstaining[0], self.problem.drying_dnbr) if abstaining else None

    def failures(self) -> list[str | None]:
        """Return for each duct why it has no steady state, or None."""
        failures: list[str | None] = [None] * len(self.problem)
        for duct in (~self.has_settled).nonzero()[0].tolist():
            failures[duct] = f"the solver found no steady state: {self.solver.failure(self.states.clock[duct], duct)}"
        return failures

    def advance(
        self,
        boundaries: Records[Boundary],
        stop: float,
        flux_per_watt: Array | None = None,
        settles_after: float = np.inf,
        follows_dry_walls: bool = True,
        weights: tuple[float, float] = (1.0, 1.0),
    ) -> None:
        """Go on in time, from the steady state at first, and to any new `flux_per_watt` with `Heating`'s `weights`."""
        timing, shape = self.problem.timing, self.view.flux_per_watt[0]
        view, heating = self.view, Heating(shape, shape, self._conduction_time)
        if flux_per_watt is not None:
            # Only walls with some power are judged, and one whose power is cut still gives up its stored heat.
            flux_per_watt = np.maximum(flux_per_watt, _FAINT_SHARE * flux_per_watt.max() * (shape > 0))
            view = SurfaceView(self.problem, flux_per_watt)
            heating = Heating(shape, flux_per_watt[0], self._conduction_time, self.time, stop, *weights)
        leg = Leg(
            solver=self.solver,
            view=view if view is self.view else ReshapingView(self.view, view),
            model=self.model,
            method=self.method,
            heating=heating,
            boundaries=boundaries,
            stop=stop,
            fixed_step=(timing and timing.step) or 0.0,
            tolerance=timing.tolerance if timing else _DEFAULT_TOLERANCE,
            settles_after=settles_after,
            follows_dry_walls=follows_dry_walls,
        )
        history = self.history.copy() if self.history else self._begin(leg)
        history.follow(leg)
        self.history, self.view = history, view

    def advance_as_prescribed(
        self, boundaries: Records[Boundary], stop: float, settles_after: float = np.inf, follows_dry_walls: bool = True
    ) -> None:
        """Go on in time, with the power's shape following the problem's `reshaping`."""
        reshaping = self.problem.reshaping
        times = reshaping.times.tolist() if reshaping else []
        for end in [*(time for time in times if self.time + _SAME_TIME < time < stop - _SAME_TIME), stop]:
            shape = reshaping.at(end) if reshaping and self.time < times[-1] and end > times[0] else None
            self.advance(boundaries, end, shape, settles_after, follows_dry_walls)
            if self.time < end:
                return

    @cached_property
    def _conduction_time(self) -> float:
        return conduction_time(self.problem.ducts.radial_meshes[0, 0])

    def _begin(self, leg: Leg) -> Transient:
        if failure := self.failures()[0]:
            raise NoResultError(f"{failure}, at t = 0")
        meshes, margin = self.problem.ducts.radial_meshes, self._needed_margin()
        self.states = with_rings(meshes, self.states)
        if not self.states.walls["dry"].any():
            return Transient(leg, self.states, None, margin)
        wet = copy(self)
        wet.settle_solids(margin, dry=np.zeros(1))
        return Transient(leg, with_rings(meshes, wet.states), self.states if leg.follows_dry_walls else None, margin)

    def run(self, follows_dry_walls: bool = True) -> None:
        """Do what the problem asks: find its steady states, or follow its transient."""
        timing = self.problem.timing
        boundaries = timing.boundaries.copy() if timing else self.problem.boundaries
        if self.problem.reshaping:  # an earlier run has left its last shape
            self.view = SurfaceView(self.problem, self.problem.flux_per_watt)
        self.settle(boundaries[:1] if timing else boundaries)
        if timing:
            if timing.holds_drop:
                boundaries["drive"], boundaries["pressure_drop"] = GIVEN_DROP, plenum_drops(self.problem, self.states)
            last_change = float(boundaries["time"][-1])
            stop = timing.end or last_change + _LONGEST_SETTLING
            self.advance_as_prescribed(
                boundaries=held_until(boundaries, stop),
                stop=stop,
                settles_after=np.inf if timing.end else last_change,
                follows_dry_walls=follows_dry_walls,
            )

    def early_limits(self) -> list[Summary]:
        return early_limits(self.solver, self.states, self.view.flux_per_watt)

    def outcome(self, early: list[Summary] | None = None) -> Outcome:
        """A caller may give the `early_limits`, if several models share them or it has no use for them."""
        if self.history is None:
            margin = self._needed_margin()
            outcome = steady_outcome(self.problem, self.model, self.method, self.states, margin, self.failures())
            for summary, limits in zip(outcome.summaries, early or self.early_limits(), strict=True):
                summary.update(limits, warnings=summary["warnings"] + limits["warnings"])
            return outcome
        outcome = transient_outcome(self.problem, self.model, self.method, self.history)
        summary, timing = outcome.summaries[0], self.problem.timing
        is_cut_short = timing and (not timing.end or timing.is_start_up) and not self.history.has_overheated
        if is_cut_short and not summary["steady"] and not outcome.problems[0]:
            summary["warnings"].append(
                f"the run ended at {summary['end_time']:g} s, before it was steady: the steady margin may be lower"
            )
        return outcome


def held_until(boundaries: Records[Boundary], time: float) -> Records[Boundary]:
    """Return boundary conditions with their last row held until a time."""
    if boundaries["time"][-1] >= time:
        return boundaries
    held = boundaries[np.minimum(np.arange(len(boundaries) + 1), len(boundaries) - 1)]
    held["time"][-1] = time
    return held
