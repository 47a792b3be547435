"""Steady walls and rods: the heat that they give the water, and their surfaces' temperatures once it has settled."""

import math

from pysub.arrays import Array, Records
from pysub.closures.choices import CHEN
from pysub.kernel import entry_point, subroutine
from pysub.solver.boiling_curve import meet_boiling_curve, set_convection
from pysub.solver.conduction import SurfaceLaw
from pysub.solver.heat import add_direct_heat, add_source, clear_sources, wall_area
from pysub.solver.pressure import set_water
from pysub.solver.problem import Duct, Ducts
from pysub.solver.state import (
    WALL_BALANCE,
    States,
    Stencil,
    Step,
    Wall,
    Workspace,
    duct_at,
    note_failure,
    water_at,
)
from pysub.solver.superheat import carry_superheat
from pysub.threads import in_parallel

_TEMPERATURE_TOLERANCE = 1e-4  # K
_MAX_WALL_ITERATIONS = 200
_NODES_A_THREAD = 200_000


@subroutine
def heat_steadily(duct: Duct, work: Workspace, power: float, flux_per_watt: Array, walls: Records[Wall]) -> None:
    """Make the walls wet, and give the water all that they generate."""
    for s in range(walls.shape[0]):
        for i in range(walls.shape[1]):
            wall = walls[s, i]
            wall.flux = duct.setup.solid_share * power * flux_per_watt[s, i]
            wall.dry = wall.quenched = wall.wet_above = wall.critical_flux = 0.0
            wall.in_crisis = False
    _gather_sources(duct, work, walls)


@subroutine
def _gather_sources(duct: Duct, work: Workspace, walls: Records[Wall]) -> None:
    clear_sources(work.sources)
    for s in range(walls.shape[0]):
        c = duct.surfaces[s].channel
        for i in range(walls.shape[1]):
            source, wall, area = work.sources[c, i], walls[s, i], wall_area(duct, s, i)
            add_source(source, duct.setup, wall, area, 0.0)
            add_direct_heat(source, duct.setup, area * wall.flux / duct.setup.solid_share)


def surface_spans(walls: Records[Wall]) -> list[tuple[int, int]]:
    """Return the first and the end of each run of surfaces that is worth a thread's while."""
    _, surfaces, nodes = walls.shape
    count = max(_NODES_A_THREAD // nodes, 1)
    return [(first, min(first + count, surfaces)) for first in range(0, surfaces, count)]


def settle_solids(ducts: Ducts, work: Workspace, states: States, which: Array) -> None:
    """Give steady water its superheat and its walls' temperatures, with the walls dry where they say so."""
    spans = surface_spans(states.walls)
    _settle_surfaces(ducts, work, states, which, *spans[0])
    if len(spans) > 1:  # which only one duct has, so the first span has left its water in `work`
        in_parallel(lambda span: _settle_surfaces(ducts, work, states, which, *span), spans[1:])


@entry_point
def _settle_surfaces(ducts: Ducts, work: Workspace, states: States, which: Array, first: int, stop: int) -> None:
    """The span that starts at surface 0 prepares the water for all."""
    steady = Stencil(rate=0.0, memory=0.0)
    for index in which:
        duct, water, walls = duct_at(ducts, index), water_at(states, index), states.walls[index]
        if first == 0:
            set_water(work, water.planes)
            set_convection(duct, work, water.cells)
            _gather_sources(duct, work, walls)
            carry_superheat(duct, work, Step(older=water, old=water, new=water, stencil=steady, inertia_rate=0.0))
        for s in range(first, stop):
            c = duct.surfaces[s].channel
            for i in range(walls.shape[1]):
                wall, cell, saturated = walls[s, i], water.cells[c, i], work.saturated[i + 1]
                law, change = SurfaceLaw(intercept=wall.flux, conductance=0.0), math.inf
                wall.temperature = walls[s, i - 1].temperature if i > 0 else cell.temperature
                for _ in range(_MAX_WALL_ITERATIONS):
                    before = wall.temperature
                    meet_boiling_curve(work.water_table, duct.setup, duct.nodes[c, i], saturated, cell, law, wall)
                    # Of wet walls at a given flux, only Chen's depends on its own temperature.
                    change = abs(wall.temperature - before) * (wall.dry > 0 or duct.setup.boiling == CHEN)
                    if change < _TEMPERATURE_TOLERANCE:
                        break
                if not change < _TEMPERATURE_TOLERANCE:
                    note_failure(water.clock, WALL_BALANCE, c, i, change / wall.temperature)
