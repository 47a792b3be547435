"""The heat that walls give the water: its generation, and a time step's coupling of solids and cells.

`couple_walls` reduces every solid to a heat source that is linear in the water's temperature. Once that temperature is
known, `finish_walls` recovers the solids' own.
"""

import math
from typing import NamedTuple

from pysub.arrays import Array, Record, Records
from pysub.kernel import kernel, subroutine
from pysub.solver.boiling_curve import meet_boiling_curve
from pysub.solver.conduction import Elimination, eliminate, overheat, substitute
from pysub.solver.problem import Duct, Setup
from pysub.solver.state import Clock, Ring, Source, States, Step, Wall, Workspace, wet_share

_SHORT_STEP = 0.05  # of the time that heat takes to cross a solid


class Heating(NamedTuple):
    """W/m2 for each watt, by (surface, node). From `start` to `stop` the power goes from one shape to the other."""

    shape: Array
    second_shape: Array
    conduction_time: float  # s that heat takes to cross a solid
    start: float = 0.0
    stop: float = math.inf
    # The weights of the two shapes. If they are the powers at the two times, each place's own power is linear.
    weight: float = 1.0
    second_weight: float = 1.0


class Coupling(Record):
    """How a surface answers as the water warms during a step."""

    response: float  # of its temperature
    conductance: float  # W/m2/K by which its flux falls with its own temperature


class WallScratch(NamedTuple):
    """A cell that holds a quench front has a second part, behind that front."""

    couplings: Records[Coupling]  # (part, surface, node)
    sweeps: Records[Elimination]  # (part, surface, node, point)
    starts: Records[Ring]  # (surface, node, both parts' points), from which such a cell's step begins
    quenched: Records[Wall]  # (surface, node): the second part's surface


def wall_scratch(surfaces: int, nodes: int, points: int) -> WallScratch:
    return WallScratch(
        couplings=Coupling.zeros(2, surfaces, nodes),
        sweeps=Elimination.zeros(2, surfaces, nodes, points),
        starts=Ring.zeros(surfaces, nodes, 2 * points),
        quenched=Wall.zeros(surfaces, nodes),
    )


@kernel
def power_flux(heating: Heating, clock: Clock, surface: int, node: int) -> float:
    """Return the power for each m2 of a surface, before it is shared between the solid and the water."""
    share = clock.reshaped_share
    return clock.applied_power * (
        (1 - share) * heating.shape[surface, node] + share * heating.second_shape[surface, node]
    )


@kernel
def apply_power(heating: Heating, step: Step) -> None:
    """Set the power with which a step is taken, and its share that has the second shape.

    A step that is short for the solids takes the power that makes its backward difference add exactly the history's
    energy, however that history bends. In a long one they keep up with the power, which must then be the present one.
    """
    older, old, now, stencil = step.older.clock, step.old.clock, step.new.clock, step.stencil
    energy, last_energy = 0.5 * now.step * (now.power + old.power), 0.5 * old.step * (old.power + older.power)
    conserving = stencil.rate * (energy - stencil.memory * last_energy)
    shortness = 1 / (1 + (now.step / (_SHORT_STEP * heating.conduction_time)) ** 4)
    now.applied_power = now.power + shortness * (conserving - now.power)
    progress = (now.time - heating.start) / (heating.stop - heating.start)
    second = heating.second_weight * progress
    now.reshaped_share = second / (second + heating.weight * (1 - progress))


@kernel
def wall_area(duct: Duct, surface: int, node: int) -> float:
    own = duct.surfaces[surface]
    return own.perimeter * duct.nodes[own.channel, node].length * (node < duct.nodes.shape[1] - own.missing_nodes)


@kernel
def clear_sources(sources: Records[Source]) -> None:
    for c in range(sources.shape[0]):
        for i in range(sources.shape[1]):
            source = sources[c, i]
            source.heat = source.direct_heat = source.heat_times_flux = source.dry_heat = 0.0
            source.conductance = source.dry_conductance = 0.0


@kernel
def add_source(source: Source, setup: Setup, wall: Wall, area: float, conductance: float) -> None:
    """Add `area` m2 of a wall, less any behind a quench front. Its flux falls by `conductance` as the water warms."""
    flux, conductance = setup.delivery * wall.flux, setup.delivery * conductance
    area, dry_area = area * (1 - wet_share(wall)), area * wall.dry
    source.heat += area * flux
    source.conductance += area * conductance
    source.heat_times_flux += area * max(flux, 0.0) ** 2
    source.dry_heat += dry_area * flux
    source.dry_conductance += dry_area * conductance


@kernel
def add_direct_heat(source: Source, setup: Setup, power: float) -> None:
    source.heat += setup.direct_share * power
    source.direct_heat += setup.direct_share * power


@subroutine
def couple_walls(
    duct: Duct, work: Workspace, scratch: WallScratch, heating: Heating, step: Step, frames: States, old: int
) -> None:
    """Gather every surface's heat into its cell's source. The walls of the frame after `old` start as its copies."""
    clear_sources(work.sources)
    apply_power(heating, step)
    rings = frames.rings
    for s in range(len(duct.surfaces)):
        c, mesh = duct.surfaces[s].channel, duct.radial_meshes[s]
        for i in range(duct.nodes.shape[1]):
            node, wall, coupling = duct.nodes[c, i], frames.walls[old + 1, s, i], scratch.couplings[0, s, i]
            area, flux = wall_area(duct, s, i), power_flux(heating, step.new.clock, s, i)
            earlier, before = rings[old - 1, s, i], rings[old, s, i]
            if wet_share(wall) > 0 or wet_share(frames.walls[old, s, i]) > 0:
                earlier = before = scratch.starts[s, i]
            law = eliminate(
                table=work.solid_table,
                mesh=mesh,
                stencil=step.stencil,
                generated=duct.setup.solid_share * flux,
                older=earlier,
                old=before,
                sweep=scratch.sweeps[0, s, i],
            )
            water, cell = work.saturated[i + 1], step.old.cells[c, i]
            coupling.response = meet_boiling_curve(work.water_table, duct.setup, node, water, cell, law, wall)
            coupling.conductance = law.conductance
            add_source(work.sources[c, i], duct.setup, wall, area, law.conductance * coupling.response)
            add_direct_heat(work.sources[c, i], duct.setup, area * flux)


@subroutine
def finish_walls(duct: Duct, scratch: WallScratch, heating: Heating, step: Step, frames: States, new: int) -> float:
    """Complete the solids of a frame, and return the W that are going into or out of their store."""
    storing, now = 0.0, step.new.clock
    now.overheat = 0.0
    for s in range(len(duct.surfaces)):
        c, mesh = duct.surfaces[s].channel, duct.radial_meshes[s]
        for i in range(duct.nodes.shape[1]):
            wall, rings, coupling = frames.walls[new, s, i], frames.rings[new, s, i], scratch.couplings[0, s, i]
            warming = coupling.response * (step.new.cells[c, i].temperature - step.old.cells[c, i].temperature)
            wall.temperature += warming
            wall.flux -= coupling.conductance * warming
            substitute(scratch.sweeps[0, s, i], wall.temperature, rings)
            storing += wall_area(duct, s, i) * abs(wall.flux - duct.setup.solid_share * power_flux(heating, now, s, i))
            now.overheat = overheat(mesh, rings, now.overheat)
    return storing
