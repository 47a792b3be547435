"""Keeps a transient's extremes and events from every step, and its fields from as many as memory allows."""

from typing import Any

import numpy as np

from pysub.analysis.steady import dry_shares, lowest_dry_height
from pysub.analysis.summary import hottest_solid
from pysub.analysis.system import System
from pysub.analysis.verdict import undecided
from pysub.arrays import Array
from pysub.chf.conditions import Conditions
from pysub.chf.margin import Margin
from pysub.solver.records import States

_STORED_VALUES = 300_000  # nodes times stored steps, beyond which the history is thinned
_FEWEST_STORED_STEPS = 40
_PLATEAU = 1e-6  # a DNBR this near the minimum has reached it


class Recorder:
    def __init__(self, system: System) -> None:
        self.system = system
        self.steps = 0
        self.choked = False
        self.least, self.least_time = np.inf, 0.0
        self.limiting: Margin | None = None
        self.hottest: Array | float = 0.0
        self.undecided: list[tuple[float, Conditions]] = []  # each with the time of its first step
        self.events: dict[str, Any] = {}
        self._last: tuple[float, Array] | None = None  # the time and DNBR of the step before a block
        self._stride, self._capacity = 1, max(_STORED_VALUES // system.flux_per_watt.size, _FEWEST_STORED_STEPS)
        self._stored: list[tuple[Array, ...]] = []

    def add(self, block: States, margin: Margin) -> None:
        """Take in consecutive steps. The last one's walls already show any new crisis."""
        times, dnbr = block.clock["time"], margin.dnbr
        lowest = np.fmin.reduce(dnbr.reshape(len(dnbr), -1), axis=1, initial=np.inf)
        step = int((lowest <= lowest.min() * (1 + _PLATEAU)).argmax())
        if lowest[step] < self.least * (1 - _PLATEAU) or self.limiting is None:
            self.least, self.least_time = lowest[step], float(times[step])
            self.limiting = margin.select(slice(step, step + 1))
        self.hottest = np.maximum(self.hottest, hottest_solid(block.rings).max(axis=0))
        # The mixture's isothermal speed of sound is sqrt(p / (void density)).
        exits, pressure = block.cells[..., -1], block.clock["pressure"][:, None]
        mass_flux = exits["flow"] / self.system.nodes["area"][..., -1]
        self.choked |= bool((mass_flux**2 * exits["void"] > pressure * exits["density"]).any())
        if (open_nodes := undecided(margin)).any():
            self.undecided.append((times[open_nodes.any(axis=(1, 2)).argmax()], margin.nodes.select(open_nodes)))
        if "crisis_time" in self.events or lowest[-1] < 1:
            self._note_crisis(block, dnbr)
        self._last = times[-1], dnbr[-1]
        self._stored.append(_kept(block, dnbr, slice(-self.steps % self._stride, None, self._stride)))
        self.steps += len(times)

    def release_frames(self) -> None:
        """Copy the last block out of the solver's frames before they are reused, and thin a full history."""
        if self.steps // self._stride > self._capacity:
            self._stored, self._stride = [tuple(_join([part[::2]]) for part in self._joined())], 2 * self._stride
        else:
            self._stored[-1] = tuple(_join([part]) for part in self._stored[-1])

    def history(self, final: States) -> tuple[States, Array]:
        """Return the stored states, of whose rings only the innermost is kept, and their DNBR."""
        assert self._last is not None
        if not len(times := self._stored[-1][0]["time"]) or times[-1] != self._last[0]:
            self._stored.append(_kept(final, self._last[1][None], slice(None)))
        *states, dnbr = self._joined()
        return States(*states), dnbr

    def _note_crisis(self, block: States, dnbr: Array) -> None:
        times, dry = block.clock["time"], block.walls["dry"]
        if "crisis_time" not in self.events:
            time, now = float(times[-1]), dnbr[-1]
            surface, node = np.unravel_index(np.nanargmin(now), now.shape)
            height = float(self.system.edges[0, node + 1])
            earlier = (times[-2], dnbr[-2]) if len(times) > 1 else self._last
            if earlier is None:  # dry from the start
                height = float(lowest_dry_height(self.system, dry)[-1])
            elif (before := earlier[1][surface, node]) >= 1:
                time = float(earlier[0] + (time - earlier[0]) * (before - 1) / (before - now[surface, node]))
            self.events = {"crisis_time": time, "crisis_height": height, "dryout_height": np.inf}
        fronts = np.where(dnbr < 1, dry_shares(dnbr), 0.0)
        self.events["dryout_height"] = min(
            self.events["dryout_height"], float(lowest_dry_height(self.system, fronts).min())
        )
        any_dry = dry.any(axis=(1, 2))
        if any_dry[-1]:
            self.events["rewet_time"] = None
        elif any_dry.any() or self.events["rewet_time"] is None:
            self.events["rewet_time"] = float(times[len(times) - any_dry[::-1].argmax() if any_dry.any() else 0])

    def _joined(self) -> list[Array]:
        return [_join(parts) for parts in zip(*self._stored, strict=True)]


def _kept(states: States, dnbr: Array, rows: slice) -> tuple[Array, ...]:
    return tuple(part[rows] for part in (*states[:3], states.rings[..., -1:], dnbr))


def _join(parts: Any) -> Array:
    """Concatenate arrays of records as raw bytes, which NumPy copies many times faster than field by field."""
    kind = parts[0].dtype
    return np.concatenate([part.view(f"V{kind.itemsize}") for part in parts]).view(kind)
