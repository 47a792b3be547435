"""A case that the caller steps, for coupling pysub to other codes."""

import hashlib
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pysub.analysis.conditions import SurfaceView
from pysub.analysis.model_choice import ModelChoice, model_and_method
from pysub.analysis.stepper import Stepper
from pysub.analysis.transient import Transient
from pysub.analysis.warm_start import Judged
from pysub.arrays import Array, Records
from pysub.case.duct_meshing import timing_of
from pysub.case.given_values import checked_conditions, text_with_boundaries
from pysub.case.intervals import flux_per_watt, interval_edges
from pysub.case.meshing import problem_of
from pysub.case.schema import MAX_NODES, Case
from pysub.chf.margin import Margin
from pysub.errors import InputError, NoResultError
from pysub.results.result import Result
from pysub.solver.flow_survey import plenum_drops
from pysub.solver.problem import CONDITIONS, GIVEN_DROP, GIVEN_FLOW, Boundary, boundaries_at
from pysub.solver.state import States
from pysub.solver.stepping import SHORTEST_STEP

if TYPE_CHECKING:
    from pysub.analysis.feedback import Feedback, RodMeans

_LONGEST_ADVANCE = 1e6  # s


@dataclass(frozen=True, repr=False)
class Course:
    """The boundary conditions that a simulation has been through."""

    rows: tuple[Records[Boundary], ...]  # in pieces; the last row is the present
    given: frozenset[str] = frozenset()  # those that the caller has taken over from the case
    is_reshaped: bool = False


@dataclass(frozen=True, repr=False)
class Snapshot:
    """All that a simulation has come to. It can be pickled, and restored to any simulation of the same case."""

    identity: str
    states: States
    margin: Margin | None
    judged: Judged | None
    history: Transient | None
    flux_per_watt: Array
    course: Course


class Simulation:
    """A case at its steady state, with `time` 0, that goes where `advance` and `settle` take it. All values are SI.

    Both take `power`, `mass_flow` or `pressure_drop`, `inlet_enthalpy` and `outlet_pressure`. The power is the total,
    or an array of watts by (rod, interval) over any number of equal intervals of the heated length, or over those
    between `heights`. A condition follows the case, history and all, until it is first given; from then on it keeps its
    last value. Of the flow and the drop, the one given last is kept. A call that raises changes nothing.
    """

    def __init__(self, case: Case, model: ModelChoice = None, method: str | None = None) -> None:
        chosen, method = model_and_method(case, model, method)
        timing = timing_of(case)
        self.case = case
        self._prescribed = timing.boundaries
        problem = replace(problem_of(case), timing=replace(timing, end=np.inf, is_start_up=False))
        self._stepper = Stepper(problem, chosen, method)
        self._course = Course(rows=(self._prescribed[:1],))
        self.settle()
        if timing.holds_drop:
            self._prescribed["drive"], self._prescribed["pressure_drop"] = GIVEN_DROP, self._present["pressure_drop"]
            self._present["drive"] = GIVEN_DROP

    @property
    def time(self) -> float:
        """Seconds since the last steady state."""
        return float(self._course.rows[-1]["time"][-1])

    @property
    def _present(self) -> np.void:
        return self._course.rows[-1][-1]

    def _note_solved(self, rows: Records[Boundary]) -> None:
        """Complete the last row with whichever of the flow and the drop was solved for, from which either may ramp."""
        stepper = self._stepper
        present = stepper.present
        if rows["drive"][-1] != GIVEN_FLOW:
            rows["flow"][-1] = present.clock["flow"][0]
        if rows["drive"][-1] != GIVEN_DROP:
            rows["pressure_drop"][-1] = plenum_drops(stepper.problem, present)[0]

    def settle(
        self,
        *,
        power: ArrayLike | None = None,
        mass_flow: float | None = None,
        pressure_drop: float | None = None,
        inlet_enthalpy: float | None = None,
        outlet_pressure: float | None = None,
        heights: ArrayLike | None = None,
    ) -> None:
        """Find the steady state, starting from the present one, and begin a new history there."""
        target = self._course.rows[-1][-1:].copy()
        power, shape = self._total_and_shape(power, heights)
        given = self._take(target, power, mass_flow, pressure_drop, inlet_enthalpy, outlet_pressure, is_steady=True)
        # The case's histories cannot start again from the middle.
        given = frozenset(CONDITIONS) if self.time > 0 else given
        is_reshaped = self._course.is_reshaped or bool(self.time and self._stepper.problem.reshaping)
        target["time"] = 0.0
        stepper = copy(self._stepper)  # so that a failure changes nothing
        stepper.resettle(target, shape)
        if failure := stepper.failures()[0]:
            raise NoResultError(failure)
        self._stepper = stepper
        self._note_solved(target)
        self._course = Course(rows=(target,), given=given, is_reshaped=is_reshaped or shape is not None)

    def advance(
        self,
        seconds: float,
        *,
        power: ArrayLike | None = None,
        mass_flow: float | None = None,
        pressure_drop: float | None = None,
        inlet_enthalpy: float | None = None,
        outlet_pressure: float | None = None,
        heights: ArrayLike | None = None,
    ) -> None:
        """Go on in time. What is given ramps linearly to its value over those seconds.

        If a solid overheats, the history ends there and NoResultError is raised; `result` still describes it.
        """
        start = self.time
        is_number = isinstance(seconds, int | float | np.number) and not isinstance(seconds, bool)
        if not is_number or not 10 * SHORTEST_STEP <= seconds <= _LONGEST_ADVANCE:
            raise InputError(f"advance takes {10 * SHORTEST_STEP:g} to {_LONGEST_ADVANCE:g} seconds, not {seconds!r}")
        present, rows = self._present, self._prescribed_between(start, start + float(seconds))
        rows["drive"] = present["drive"]
        for name in self._course.given:
            rows[name] = present[name]
        target = rows[-1:].copy()
        power, shape = self._total_and_shape(power, heights)
        given = self._take(target, power, mass_flow, pressure_drop, inlet_enthalpy, outlet_pressure, is_steady=False)
        rows["drive"] = target["drive"]
        progress = (rows["time"] - start) / (rows["time"][-1] - start)
        for name in given:
            rows[name] = present[name] * (1 - progress) + target[name] * progress

        stepper, stop = copy(self._stepper), float(rows["time"][-1])  # so that a failure changes nothing
        if shape is None and not self._course.is_reshaped:
            stepper.advance_as_prescribed(rows, stop)
        else:
            stepper.advance(rows, stop, shape, weights=(float(present["power"]), float(target["power"][0])))
        self._stepper, history = stepper, stepper.history
        assert history is not None
        if history.has_overheated:
            rows = np.append(rows[rows["time"] < history.time], boundaries_at(rows, np.array([history.time])))
        self._note_solved(rows)
        if rows["drive"][-1] != GIVEN_DROP:
            rows["pressure_drop"] = np.interp(
                rows["time"], rows["time"][[0, -1]], [present["pressure_drop"], rows["pressure_drop"][-1]]
            )
        self._course = Course(
            rows=(*self._course.rows, rows[1:]) if len(rows) > 1 else self._course.rows,
            given=given,
            is_reshaped=self._course.is_reshaped or shape is not None,
        )
        if history.has_overheated:
            raise NoResultError(
                f"at t = {history.time:.6g} s a solid is hotter than pysub models; the result says which"
            )

    def result(self) -> Result:
        """Return the steady state, or the history since it."""
        case, course = self.case, self._course

        def input_text() -> str:
            return text_with_boundaries(case, np.concatenate(course.rows), course.given, course.is_reshaped)

        return self._stepper.outcome().result(case.title, input_text)

    def feedback(self, intervals: int | None = None, *, heights: ArrayLike | None = None) -> "Feedback":
        """Return the present fuel temperature, water density and water temperature, each a mean by (rod, interval).

        Give the number of equal intervals of the heated length, or the heights in m between which they lie.
        """
        if (intervals is None) == (heights is None):
            raise InputError("give the number of equal intervals, or their heights, and not both")
        count = np.size(np.asarray(heights, dtype=object)) - 1 if intervals is None else intervals
        if isinstance(count, bool) or not isinstance(count, int | np.integer) or not 1 <= count <= MAX_NODES:
            raise InputError(f"feedback takes a whole number of intervals from 1 to {MAX_NODES:,}, not {count!r}")
        stepper = self._stepper
        edges = interval_edges(stepper.problem.heated_length[0], count, heights)
        if reason := stepper.doubt_of_wetness():
            raise NoResultError(reason)
        return self._rod_means.feedback(stepper.present, edges)

    @cached_property
    def _rod_means(self) -> "RodMeans":
        from pysub.analysis.feedback import RodMeans  # which loads SciPy

        return RodMeans(self.case, self._stepper.problem)

    def snapshot(self) -> Snapshot:
        """Return the whole state, from which `restore` repeats what follows bit for bit."""
        stepper = self._stepper
        return Snapshot(
            identity=self._identity,
            states=stepper.states,
            margin=stepper.margin,
            judged=stepper.judged,
            history=stepper.history,
            flux_per_watt=stepper.view.flux_per_watt,
            course=self._course,
        )

    def restore(self, snapshot: Snapshot) -> None:
        """Go back, or on, to a snapshot. It can be used again."""
        if not isinstance(snapshot, Snapshot) or snapshot.identity != self._identity:
            raise InputError("this is not a snapshot of a simulation with the same case, model and method")
        stepper = self._stepper
        stepper.states, stepper.margin, stepper.history = snapshot.states, snapshot.margin, snapshot.history
        stepper.judged = snapshot.judged
        if snapshot.flux_per_watt is not stepper.view.flux_per_watt:
            stepper.view = SurfaceView(stepper.problem, snapshot.flux_per_watt)
        self._course = snapshot.course

    @cached_property
    def _identity(self) -> str:
        stepper = self._stepper
        problem, gaps = stepper.problem, stepper.problem.gaps or ()
        parts = (*problem.ducts, *gaps, problem.flux_per_watt, *problem.conditions.values(), self._prescribed)
        parts += (problem.drying_dnbr, *(problem.decay or ()), *(problem.reshaping or ()))
        digest = hashlib.sha256(
            repr((stepper.model.checksum, stepper.method, stepper.states.cells.dtype.descr)).encode()
        )
        for part in parts:
            if part is not None:
                digest.update(np.asarray(part).tobytes())
        return digest.hexdigest()

    def _prescribed_between(self, start: float, stop: float) -> Records[Boundary]:
        if not stop > start:
            raise InputError(f"at t = {start:g} s, so short an advance is lost in rounding")
        times, slack = self._prescribed["time"], 10 * SHORTEST_STEP
        inner = times[(times > start + slack) & (times < stop - slack)]
        return boundaries_at(self._prescribed, np.concatenate([[start], inner, [stop]]))

    def _total_and_shape(self, power: ArrayLike | None, heights: ArrayLike | None) -> tuple[Any, Array | None]:
        if power is not None and (isinstance(power, list | tuple) or np.ndim(power) > 0):
            return flux_per_watt(self._stepper.problem, power, heights)
        if heights is not None:
            raise InputError("heights bound the intervals of a power array, and there is none")
        return power, None

    def _take(
        self,
        target: Records[Boundary],
        power: ArrayLike | None,
        mass_flow: float | None,
        pressure_drop: float | None,
        inlet_enthalpy: float | None,
        outlet_pressure: float | None,
        is_steady: bool,
    ) -> frozenset[str]:
        """Put checked values into a row, and return all that the caller has now taken over."""
        problem = self._stepper.problem
        values = {
            "flow": mass_flow,
            "pressure_drop": pressure_drop,
            "inlet_enthalpy": inlet_enthalpy,
            "pressure": outlet_pressure,
            "power": power,
        }
        given = {name: value for name, value in values.items() if value is not None}
        target[0] = checked_conditions(problem, target[0], given, is_steady)
        return self._course.given.union(given)
