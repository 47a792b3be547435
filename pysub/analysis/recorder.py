"""What a transient leaves behind: its extremes and events from every step, and as many profiles as memory allows.

Nothing recorded is ever changed in place, so a shallow copy of a record is a snapshot of it.
"""

from dataclasses import dataclass

import numpy as np

from pysub.analysis.design_limit import surfaces_below
from pysub.analysis.dryness import dry_shares, lowest_dry_height
from pysub.analysis.fields import Profiles, profiles_of
from pysub.arrays import Array
from pysub.chf.conditions import Conditions
from pysub.chf.margin import Margin
from pysub.chf.model import ChfModel
from pysub.chf.ranking import undecided
from pysub.solver.pressure import is_choked
from pysub.solver.problem import Problem
from pysub.solver.solid_survey import Peaks, survey
from pysub.solver.state import States

_STORED_VALUES = 300_000  # nodes times stored steps, beyond which the history is thinned
# A large problem still keeps the usual number of steps while they hold at most so many values, or else the fewest.
_USUAL_STORED_STEPS, _MOST_STORED_VALUES, _FEWEST_STORED_STEPS = 40, 10_000_000, 3
_PLATEAU = 1e-6  # a DNBR this near the minimum has reached it


@dataclass
class MarginRecord:
    """The margin of the wet walls."""

    least: float = np.inf
    least_time: float = 0.0
    limiting: Margin | None = None  # at that time
    undecided: tuple[tuple[float, Conditions], ...] = ()  # each with the time of its first step
    crisis_time: float | None = None
    crisis_height: float | None = None
    dryout_height: float | None = None
    below: Array | bool = False  # which of a bundle's surfaces have been below the DNBR limit

    def add(self, problem: Problem, model: ChfModel, times: Array, margin: Margin, dnbr_before: Array | None) -> None:
        """Take in the steps at `times[1:]`. `dnbr_before` is that at `times[0]`, unless these are the first."""
        dnbr, faces, drying = margin.dnbr, problem.faces, problem.drying_dnbr
        lowest = np.fmin.reduce(dnbr.reshape(len(dnbr), -1), axis=1, initial=np.inf)
        step = int((lowest <= lowest.min() * (1 + _PLATEAU)).argmax())
        if lowest[step] < self.least * (1 - _PLATEAU) or self.limiting is None:
            self.least, self.least_time = float(lowest[step]), float(times[step + 1])
            self.limiting = margin.select(slice(step, step + 1))
        if (open_nodes := undecided(margin)).any():
            first_time = float(times[1 + open_nodes.any(axis=(1, 2)).argmax()])
            self.undecided += ((first_time, margin.nodes.select(open_nodes)),)
        if problem.drawing:
            self.below = self.below | surfaces_below(problem, model, margin)
        if not lowest[step] < drying:
            return
        heights = lowest_dry_height(faces, dry_shares(dnbr / drying))
        self.dryout_height = min(float(heights.min()), np.inf if self.dryout_height is None else self.dryout_height)
        if self.crisis_time is None:
            step = int((lowest < drying).argmax())
            before = dnbr[step - 1] if step else dnbr_before
            if before is None:  # dry from the start
                self.crisis_time, self.crisis_height = float(times[1]), float(heights[0])
            else:
                self._note_crisis(faces, times[step : step + 2], before / drying, dnbr[step] / drying)

    def _note_crisis(self, faces: Array, times: Array, before: Array, after: Array) -> None:
        """Find the node whose DNBR, linear over a step, is first to reach 1."""
        with np.errstate(all="ignore"):
            shares = np.where(after < 1, np.nan_to_num((before - 1) / (before - after), nan=1.0), np.inf)
        surface, node = np.unravel_index(shares.argmin(), shares.shape)
        self.crisis_time = float(times[0] + shares[surface, node] * (times[1] - times[0]))
        self.crisis_height = float(faces[0, node + 1])


@dataclass
class StateRecord:
    """The water and the real walls."""

    steps: int = 0
    choked: bool = False
    hottest: Array | float = 0.0  # at each radial point
    fuel_enthalpy: float = -np.inf  # the highest
    was_dry: bool = False
    rewet_time: float | None = None
    stride: int = 1
    stored: tuple[Profiles, ...] = ()  # steps that repeat a state have its one row for all their times

    def add(self, problem: Problem, block: States, figures: Profiles) -> None:
        """Take in consecutive steps, with the `node_figures` of each."""
        times = block.clock["time"]
        rows = self._rows_to_store(len(times), figures["dnbr"][0].size)
        peaks, interiors = survey(problem.ducts.radial_meshes, block, with_interiors=bool(len(times[rows])))
        self.hottest = np.maximum(self.hottest, peaks.temperatures.max(axis=0))
        self.fuel_enthalpy = max(self.fuel_enthalpy, float(peaks.fuel_enthalpy.max()))
        self.choked |= bool(is_choked(block.planes).any())
        is_dry = (block.walls["dry"] > 0).any(axis=(1, 2))
        if is_dry[-1]:
            self.rewet_time = None
        elif is_dry.any():
            self.rewet_time = float(times[np.flatnonzero(is_dry)[-1] + 1])
        elif self.was_dry:
            self.rewet_time = float(times[0])
        self.was_dry = bool(is_dry[-1])

        if len(times[rows]):
            solids = Peaks(*[part[rows] for part in peaks]), interiors[rows]
            self.stored += (
                profiles_of(problem, States(*[part[rows] for part in block]), rows_of(figures, rows), solids),
            )

    def repeat(self, problem: Problem, present: States, figures: Profiles, times: Array) -> None:
        """Take in steps that leave the last state as it is."""
        last = rows_of(self.stored[-1], slice(-1, None)) if self._has_last else profiles_of(problem, present, figures)
        times = times[self._rows_to_store(len(times), figures["dnbr"].size)]
        if len(times):
            self.stored += (last | {"time": times},)

    @property
    def _has_last(self) -> bool:
        return (self.steps - 1) % self.stride == 0

    def _rows_to_store(self, count: int, size: int) -> slice:
        """Count some more steps of `size` values, thin the history to make room, and return which of them to store."""
        room = max(_STORED_VALUES // size, min(_USUAL_STORED_STEPS, _MOST_STORED_VALUES // size), _FEWEST_STORED_STEPS)
        while (self.steps + count) // self.stride > room:
            self.stored = ({name: values[::2].copy() for name, values in _in_full(self.stored).items()},)
            self.stride *= 2
        rows = slice(-self.steps % self.stride, None, self.stride)
        self.steps += count
        return rows

    def profiles(self, problem: Problem, final: States, final_figures: Profiles) -> Profiles:
        """Return the stored steps, ending with the last."""
        return _in_full(self.stored if self._has_last else (*self.stored, profiles_of(problem, final, final_figures)))


def _in_full(parts: tuple[Profiles, ...]) -> Profiles:
    def at_each_time(part: Profiles) -> Profiles:
        count = len(part["time"])
        return {name: values if len(values) == count else values.repeat(count, axis=0) for name, values in part.items()}

    return joined(tuple(map(at_each_time, parts)))


def rows_of(profiles: Profiles, rows: slice) -> Profiles:
    return {name: values[rows] for name, values in profiles.items()}


def joined(parts: tuple[Profiles, ...]) -> Profiles:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
