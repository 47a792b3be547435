"""A history in time: blocks of compiled steps, each judged in one call to the CHF model.

The margin is that of walls which stay wet, so it says how deep a crisis is. From the first crisis on, a second run
follows the real walls, which dry and rewet by the first one's DNBR and critical flux.
"""

from copy import copy
from typing import NamedTuple

import numpy as np

from pysub.analysis.conditions import SurfaceView
from pysub.analysis.fields import Profiles
from pysub.analysis.films import node_figures
from pysub.analysis.lost_flow import block_margin, branch_feeds
from pysub.analysis.recorder import MarginRecord, StateRecord, joined, rows_of
from pysub.analysis.rest import ends_at_rest, settled, unchanging
from pysub.arrays import Array, Records
from pysub.chf.conditions import Conditions
from pysub.chf.margin import Margin
from pysub.chf.model import ChfModel
from pysub.closures.decay_heat import Decay
from pysub.errors import NoResultError
from pysub.solver.heat import Heating
from pysub.solver.problem import Boundary, boundaries_at
from pysub.solver.solver import Solver
from pysub.solver.state import States
from pysub.solver.stepping import FIRST_STEP, NO_REST, SHORTEST_STEP, Control, Rest, fixed_times
from pysub.solver.transient import Crisis

MAX_STEPS = 2_000_000
_VALUES_PER_BLOCK, _USUAL_STEPS_PER_BLOCK = 15_000, 4
_MOST_VALUES_PER_BLOCK = 500_000  # beyond which a large problem takes fewer steps at once, to spare memory
_PARTING, _FEWEST_STEPS_APART = 0.05, 3  # of the first transit time; -
_FLUX_OF_A_DRIED_WALL = 1e3  # W/m2, the least at which it is judged, so that it has a critical flux by which to rewet
_NO_DNBR = 1e6  # in place of NaN, where the solver interpolates
NO_CRISIS = Crisis(times=np.empty(0), dnbr=np.empty((0, 0, 0)), critical_flux=np.empty((0, 0, 0)))


class Leg(NamedTuple):
    """A stretch of a history, and all that is needed to follow it."""

    solver: Solver
    view: SurfaceView
    model: ChfModel
    method: str
    heating: Heating
    boundaries: Records[Boundary]  # from the present time or before, to `stop` or beyond
    stop: float
    fixed_step: float  # 0 to adapt it
    tolerance: float
    settles_after: float = np.inf  # the time from which a steady state ends the leg early
    follows_dry_walls: bool = True  # if not, the margin alone is wanted

    @property
    def last_rest(self) -> Rest:
        return settled(self.settles_after)


class Transient:
    """The whole state of a history. `wet` and `real` each hold two frames, the older and the present."""

    def __init__(self, leg: Leg, wet_start: States, real_start: States | None, margin: Margin) -> None:
        """Start from steady states and their margin. The real one differs only if some wall is already dry."""
        self.wet = first_frames(wet_start, leg.fixed_step)
        self.real = real_start and first_frames(real_start, leg.fixed_step).with_quenched_rings()
        self.initial_power = float(wet_start.clock["power"][0])
        decay = leg.view.problem.decay
        self.decay_groups = decay.steady_groups(self.initial_power) if decay else np.empty(0)
        nodes = leg.view.problem.ducts.nodes
        inventory = np.vdot(wet_start.cells["density"], nodes["area"] * nodes["length"])
        self.transit_time = float(inventory / wet_start.clock["flow"][0])
        self.peak_feed = branch_feeds(leg.view.problem, wet_start)[0]
        self.has_dried: Array = margin.dnbr[0] < leg.view.problem.drying_dnbr
        self.margins, self.states = MarginRecord(), StateRecord()
        self._keep(leg, margin, wet_start.walls["flux"], slice(1))
        self.margins.add(leg.view.problem, leg.model, np.zeros(2), margin, None)
        self.states.add(leg.view.problem, self.present, self.figures)

    def _keep(self, leg: Leg, margin: Margin, flux: Array, row: slice) -> None:
        """Keep what the next block needs of the step that is now the present."""
        self.figures = {name: values[row].copy() for name, values in node_figures(margin).items()}
        self.critical_flux = _critical_flux(leg, margin, flux, row)
        self.films: Conditions | None = margin.channel.select(row) if leg.model.film_rates else None

    @property
    def present(self) -> States:
        return (self.real or self.wet).rows(1, 2)

    @property
    def time(self) -> float:
        return float((self.real or self.wet).clock["time"][1])

    @property
    def has_overheated(self) -> bool:
        return bool((self.real or self.wet).clock["overheat"][1] > 1)

    def copy(self) -> "Transient":
        twin = copy(self)
        twin.margins, twin.states = copy(self.margins), copy(self.states)
        return twin

    def follow(self, leg: Leg) -> None:
        """Go on to the end of a leg, or until a solid overheats."""
        if decay := leg.view.problem.decay:
            leg = self._with_decay_heat(leg, decay)
        size = self.has_dried.size
        steps = max(_VALUES_PER_BLOCK // size, min(_USUAL_STEPS_PER_BLOCK, _MOST_VALUES_PER_BLOCK // size), 1)
        has_ended, still = False, NO_REST
        # A film lags its water, and the power may move although its total does not.
        if not leg.model.film_rates and leg.heating.second_shape is leg.heating.shape:
            still = unchanging(leg.view.problem, leg.boundaries, leg.stop, leg.fixed_step)
        follows_pressure = leg.view.problem.follows_pressure(leg.boundaries)[-1]
        while self.time < leg.stop and not has_ended and not (leg.follows_dry_walls and self.has_overheated):
            wet_steps = min(steps, self._rejoin_real_water()) if self.real and follows_pressure else steps
            control = Control(leg.stop, wet_steps, leg.fixed_step, leg.tolerance, stops_when_overheated=False)
            if self.real is None:
                control = control._replace(stops_when_overheated=leg.follows_dry_walls, rest=min(leg.last_rest, still))
            frames, problem = _steps(leg, self.wet, NO_CRISIS, control)
            if len(frames.clock) > 2:
                has_ended = self._take_block(leg, frames, steps)
            if problem and not has_ended:
                raise NoResultError(problem)
            if not (has_ended or self.real) and ends_at_rest(self.wet, still):
                self._hold(leg)
            if self.states.steps > MAX_STEPS:
                raise NoResultError(
                    f"{self.states.steps:,} steps reached only t = {self.time:.6g} s; end the run sooner"
                )

    def _hold(self, leg: Leg) -> None:
        """Go to the end of a leg by fixed steps, none of which would change the state."""
        if self.time == leg.stop:
            return
        times = fixed_times(self.time, min(leg.stop, self.time + MAX_STEPS * leg.fixed_step), leg.fixed_step)
        self.states.repeat(leg.view.problem, self.present, self.figures, times)
        before, self.wet = times[-2] if len(times) > 1 else self.time, _twice(self.present)
        self.wet.clock["time"], self.wet.clock["step"] = (before, times[-1]), times[-1] - before

    def _rejoin_real_water(self) -> int:
        """Give the wet walls the real run's water, and return how many steps they may take before the two part.

        A flow that follows pressure answers to the heat that dry walls hold back, so the runs would drift out of phase.
        """
        assert self.real is not None
        self.wet = self.real._replace(walls=self.wet.walls, rings=self.wet.rings).copy()
        self.wet.clock["is_smooth"] = False  # the walls' older frame is from another time
        return max(int(_PARTING * self.transit_time / self.wet.clock["next_step"][1]), _FEWEST_STEPS_APART)

    def _with_decay_heat(self, leg: Leg, decay: Decay) -> Leg:
        """Return a leg with the thermal power in place of the fission power, and take the groups to its end."""
        if not leg.stop > self.time:
            return leg
        times = leg.boundaries["time"]
        times = np.concatenate([[self.time], times[(times > self.time) & (times < leg.stop)], [leg.stop]])
        fission = np.interp(times, leg.boundaries["time"], leg.boundaries["power"])
        times, powers, self.decay_groups = decay.follow(self.decay_groups, times, fission)
        boundaries = boundaries_at(leg.boundaries, times)
        boundaries["power"] = powers
        return leg._replace(boundaries=boundaries)

    def _take_block(self, leg: Leg, frames: States, steps: int) -> bool:
        """Record a block of the wet run, and the real walls beside it. Return whether the history ended within it."""
        block, times = frames.rows(2, len(frames.clock)), frames.clock["time"][1:].copy()
        margin, flux = self._judge(leg, block)
        drying = leg.view.problem.drying_dnbr
        in_crisis: Array = np.asarray((margin.dnbr < drying).any(axis=(1, 2)) & leg.follows_dry_walls)
        wet_steps = 0 if self.real else int(in_crisis.argmax()) if in_crisis.any() else len(in_crisis)
        has_ended = wet_steps == len(in_crisis) and ends_at_rest(block, leg.last_rest)
        figures = node_figures(margin)
        if wet_steps:
            self.states.add(leg.view.problem, block.rows(0, wet_steps), rows_of(figures, slice(wet_steps)))
        last, dnbr_before = wet_steps, self.figures["dnbr"]
        if wet_steps < len(in_crisis):
            self.real = self.real or frames.rows(wet_steps, wet_steps + 2).copy().with_quenched_rings()
            figures = joined((self.figures, figures))
            dnbr = figures["dnbr"]
            crisis = Crisis(
                times=times,
                dnbr=np.where(np.isnan(dnbr), _NO_DNBR, dnbr / drying),
                critical_flux=np.concatenate([self.critical_flux, _critical_flux(leg, margin, flux, slice(None))]),
            )
            has_ended = self._follow_real_walls(leg, crisis, figures, steps)
            last = int(np.searchsorted(times, self.time))
            if times[last] > self.time:  # the margin ends where the real walls did
                margin.dnbr[last - 1], times[last] = _at_times(times, dnbr, np.array([self.time]))[0], self.time
        if last:
            self.margins.add(leg.view.problem, leg.model, times, margin.select(slice(last)), dnbr_before[0])
            self._keep(leg, margin, flux, slice(last - 1, last))
        self.wet = frames.rows(last, last + 2).copy()
        return has_ended

    def _follow_real_walls(self, leg: Leg, crisis: Crisis, figures: Profiles, steps: int) -> bool:
        """Bring the real run to the end of a block of the wet one. Return whether it ended before that."""
        control = Control(
            stop=float(crisis.times[-1]),
            steps=steps,
            fixed_step=leg.fixed_step,
            tolerance=leg.tolerance,
            stops_when_overheated=True,
            rest=leg.last_rest,
        )
        while self.time < control.stop:
            assert self.real is not None
            frames, problem = _steps(leg, self.real, crisis, control)
            if problem:
                raise NoResultError(problem)
            block = frames.rows(2, len(frames.clock))
            times, is_steady = block.clock["time"], ends_at_rest(block, leg.last_rest)
            between = {name: _at_times(crisis.times, values, times) for name, values in figures.items()}
            self.states.add(leg.view.problem, block, between)
            self.real = frames.rows(len(times), len(times) + 2).copy()
            if is_steady or self.has_overheated or self.states.steps > MAX_STEPS:
                return True
        return False

    def _judge(self, leg: Leg, block: States) -> tuple[Margin, Array]:
        """Return the margin in some steps of the wet run, and the flux at which its walls were judged."""
        shape, second_shape, is_powered = leg.heating.shape, leg.heating.second_shape, leg.heating.shape > 0
        if second_shape is not shape:
            is_powered = is_powered | (second_shape > 0)
            shape = shape + block.clock["reshaped_share"][:, None, None] * (second_shape - shape)
        lasting_flux = np.minimum(self.initial_power, block.clock["power"])[:, None, None] * shape
        given = block.walls["flux"] * is_powered
        peak_feeds = np.maximum(np.maximum.accumulate(branch_feeds(leg.view.problem, block)), self.peak_feed)
        self.peak_feed = peak_feeds[-1]
        while True:
            flux = np.maximum(given, _FLUX_OF_A_DRIED_WALL * self.has_dried)
            margin = block_margin(leg.view, leg.model, leg.method, block, flux, lasting_flux, peak_feeds, self.films)
            newly_dried = (margin.dnbr < leg.view.problem.drying_dnbr).any(axis=0) & ~self.has_dried
            self.has_dried = self.has_dried | newly_dried
            if not (newly_dried.any() and (given[:, newly_dried] < _FLUX_OF_A_DRIED_WALL).any()):
                return margin, flux


def _critical_flux(leg: Leg, margin: Margin, flux: Array, rows: slice) -> Array:
    dnbr = margin.bounded_dnbr(rows)  # a wall must be able to rewet where the flow is no longer annular
    return np.fmax(dnbr / leg.view.problem.drying_dnbr * flux[rows], 0.0)


def _twice(present: States) -> States:
    return States(*[part.repeat(2, axis=0) for part in present])


def first_frames(steady: States, fixed_step: float) -> States:
    frames = _twice(steady)
    clock = frames.clock
    for name in (
        "time",
        "step",
        "is_smooth",
        "reshaped_share",
        "mass_gained",
        "energy_gained",
        "slope_ratio",
        "unbalanced_time",
    ):
        clock[name] = 0
    clock["next_step"], clock["peak_flow"] = fixed_step or FIRST_STEP, clock["flow"]
    return frames


def _steps(leg: Leg, start: States, crisis: Crisis, control: Control) -> tuple[States, str | None]:
    """Return two frames and the steps that follow them, with why there are no more if the solver failed."""
    if leg.fixed_step:  # a short leg needs little room
        needed = int((control.stop - start.clock["time"][1]) / leg.fixed_step) + len(leg.boundaries) + 1
        control = control._replace(steps=min(control.steps, needed))
    frames = start.with_room_for(control.steps + 2)
    taken = leg.solver.advance(frames, leg.heating, leg.boundaries, crisis, control)
    reached, problem = frames.clock[taken + 1], None
    if reached["next_step"] < SHORTEST_STEP:
        where = leg.solver.failure(frames.clock[taken + 2])
        problem = f"the solver failed even with the shortest step, at t = {reached['time']:.6g} s: {where}"
    return frames.rows(0, taken + 2), problem


def _at_times(times: Array, values: Array, wanted: Array) -> Array:
    """Interpolate rows in time. Where one end of a step is NaN, the other's holds only at that end."""
    after = np.searchsorted(times, wanted).clip(1, len(times) - 1)
    weight = ((wanted - times[after - 1]) / (times[after] - times[after - 1]))[:, None, None]
    return np.where(weight == 1, values[after], values[after - 1] + weight * (values[after] - values[after - 1]))
