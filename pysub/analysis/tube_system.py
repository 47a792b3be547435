"""Independent tubes as a `System`."""

from collections.abc import Sequence

import numpy as np

from pysub.analysis.system import System
from pysub.arrays import Array, Records
from pysub.case.meshing import tube_channels
from pysub.case.schema import Case
from pysub.solver import steady, transient
from pysub.solver.records import LOCAL, States
from pysub.solver.steady import Settled
from pysub.solver.stepping import Control


class TubeSystem(System):
    def __init__(self, cases: Sequence[Case]) -> None:
        super().__init__(cases)
        self.channels, self.edges = tube_channels(cases)
        self.nodes = self.channels.nodes[:, None]
        self.flux_per_watt = self.nodes["flux_per_watt"]
        self.perimeters = self.channels.setup["heated_perimeter"][:, None, None]
        self.heated_diameters = 4 * self.nodes["area"] / self.perimeters

    def settle(self, heated: bool = True) -> Settled:
        (clock, *by_node), choked = steady.settle(self.channels, self.boundaries, steady.MAX_STEPS if heated else 0)
        return Settled(States(clock, *(part[:, None] for part in by_node)), choked)

    def settle_dry(self, settled: Settled, dry: Array) -> None:
        steady.settle_dry(
            self.channels, self.boundaries, Settled(_one_channel(settled.states), settled.choked), dry[:, 0]
        )

    def pressures(self, states: States) -> Array:
        return steady.pressures(self.channels, states.clock, states.cells[:, 0])[:, None]

    def advance(self, boundaries: Records, control: Control, steps: int) -> int:
        local = np.zeros(self.nodes.shape[-1], LOCAL)
        return transient.advance(
            steady.tables(), self.channels, boundaries, control, _one_channel(self.frames), local, steps
        )


def _one_channel(states: States) -> States:
    return States(states.clock, states.cells[:, 0], states.walls[:, 0], states.rings[:, 0])
