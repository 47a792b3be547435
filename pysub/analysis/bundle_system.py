"""One rod bundle as a `System`."""

import numpy as np

from pysub.analysis.system import System
from pysub.arrays import Array, Records
from pysub.case.bundle_meshing import lattice_of, lumped_spacers, spacer_grids
from pysub.case.meshing import tube_channels
from pysub.case.schema import Case
from pysub.solver import steady
from pysub.solver.bundle.driver import BundleSolver
from pysub.solver.records import States
from pysub.solver.steady import Settled
from pysub.solver.stepping import Control


class BundleSystem(System):
    def __init__(self, case: Case) -> None:
        super().__init__([case])
        assert case.bundle is not None
        # The bundle as one channel gives the mesh, and the pressure profile at which properties are evaluated.
        self.lumped, self.edges = tube_channels([case])
        lumped_spacers(case.bundle, self.lumped, self.edges[0])
        lattice = lattice_of(case, self.lumped, self.edges[0])
        self.solver = BundleSolver(lattice)
        self.nodes, self.flux_per_watt = lattice.nodes[None], lattice.surface_flux[None]
        self.surface_channels, self.perimeters = lattice.surface_channels, lattice.surface_perimeters[None, :, None]
        areas = self.nodes["area"][:, lattice.surface_channels]
        self.heated_diameters = 4 * areas / lattice.heated_perimeters[lattice.surface_channels, None]

        if grid := case.bundle.square or case.bundle.hexagonal:
            self.fixed_conditions["gap_ratio"] = np.array(grid.pitch / grid.rod_diameter - 1)
        heights, losses = np.array([(-np.inf, 0.0), *spacer_grids(case.bundle)]).T
        # A cell's CHF is least at its top, except just below a grid: the grid that counts is the one below the cell.
        upstream = np.searchsorted(heights, self.edges[0, :-1] + 1e-9) - 1
        self.fixed_conditions |= {
            "spacer_distance": self.edges[0, 1:] - heights[upstream],
            "spacer_loss": losses[upstream],
        }

    def settle(self, heated: bool = True) -> Settled:
        choked = steady.settle(self.lumped, self.boundaries, max_steps=0).choked
        self.nodes["pressure_offset"] = self.lumped.nodes["pressure_offset"]
        states = self.solver.unheated(self.boundaries)
        states.clock["power"] *= heated
        self.solver.settle(states)
        return Settled(states, choked)

    def settle_dry(self, settled: Settled, dry: Array) -> None:
        settled.states.walls["dry"] = dry
        self.solver.settle(settled.states)

    def pressures(self, states: States) -> Array:
        drops = np.pad(states.cells["pressure_drop"], ((0, 0), (0, 0), (0, 1)))
        return states.clock["pressure"][:, None, None] + drops[..., ::-1].cumsum(axis=-1)[..., ::-1]

    def begin(self, start: States, steps: int) -> None:
        super().begin(start, steps)
        self.crossflows = np.repeat(self.solver.crossflow[None], steps + 2, axis=0)

    def resume_from(self, frame: int) -> None:
        super().resume_from(frame)
        self.crossflows[:2] = self.crossflows[frame - 1 : frame + 1]

    def advance(self, boundaries: Records, control: Control, steps: int) -> int:
        return self.solver.advance(boundaries, control, self.frames, self.crossflows, steps)
