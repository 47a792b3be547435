"""Quench fronts, each carried inside a cell.

Such a cell has two solids side by side: the hot one ahead of the front, and the wet one behind it. The front moves
material, with its heat, from the first to the second, which then gives that heat to the water. Only a run with dry
walls has room for the second, whose rings follow the first's.
"""

from pysub.arrays import Records
from pysub.kernel import kernel, subroutine
from pysub.solver.boiling_curve import meet_boiling_curve
from pysub.solver.conduction import eliminate, substitute
from pysub.solver.heat import Heating, WallScratch, add_source, power_flux, wall_area
from pysub.solver.problem import Duct, Node
from pysub.solver.quench_speed import Ahead, Site, quench_speed
from pysub.solver.state import INLET, Ring, States, Stencil, Step, Wall, Workspace, past, wet_share
from pysub.water.lookup import Saturated

# A cell that only partly passed the crisis is hot all along. A front crosses it faster in proportion, up to this limit.
_LEAST_DRY_SHARE = 0.2
_MOST_EXTRAPOLATION = 0.3  # of a dry wall's superheat, from the top of a cell to its front
_LEAST_LOAD = 1e-5  # 1 / DNBR, below which a wall is unheated


@kernel
def dry_out(wall: Wall, dnbr: float, dnbr_below: float, in_steam: bool) -> None:
    """Dry a wall whose DNBR is below 1, from where 1 / DNBR crosses 1 between the nodes, or that has no liquid."""
    wall.in_crisis = dnbr < 1
    if wall.in_crisis or in_steam:
        is_crossing = wall.in_crisis and 1 < dnbr_below < 1 / _LEAST_LOAD and wet_share(wall) == 0
        share = (1 - dnbr) / (1 - dnbr / dnbr_below) if is_crossing else 1.0
        wall.dry, wall.quenched, wall.wet_above = max(wall.dry, share), 0.0, 0.0


@subroutine
def move_fronts(duct: Duct, work: Workspace, scratch: WallScratch, step: Step, frames: States, old: int) -> None:
    """Move a front from every wet wall into the dry one beside it, in the frame after `old`.

    An end of the channel counts as a wet wall while water flows in through it.
    """
    for s in range(len(duct.surfaces)):
        c, walls = duct.surfaces[s].channel, frames.walls[old + 1, s]
        count, cells = len(walls) - duct.surfaces[s].missing_nodes, step.old.cells[c]
        for direction in (1, -1):
            is_fed = step.old.ends[c, INLET].flow > 0 if direction > 0 else cells[-1].flow < 0 and count == len(walls)
            seconds = step.new.clock.step * is_fed
            for distance in range(count):
                i = distance if direction > 0 else count - 1 - distance
                wall, speed = walls[i], 0.0
                if wall.dry > 0 and seconds > 0 and not wall.in_crisis:
                    node, water, mesh = duct.nodes[c, i], work.saturated[i + 1], duct.radial_meshes[s]
                    ahead = _ahead(duct.nodes[c], water, step, frames.walls[old - 1, s, i], walls, i, direction)
                    site = Site(duct.setup, node, water, cells[i], wall, mesh, frames.rings[old, s, i])
                    speed = quench_speed(work, site, ahead)
                if wall.dry == 0:
                    seconds = step.new.clock.step
                elif speed > 0:
                    seconds = _cross(wall, speed / duct.nodes[c, i].length, seconds, direction < 0)
                else:
                    seconds = 0.0
        for i in range(count):
            if walls[i].dry == 0 and wet_share(walls[i]) > 0:  # the hot part has cooled and rewetted by itself
                walls[i].quenched = 1.0
            if wet_share(walls[i]) > 0 or wet_share(frames.walls[old, s, i]) > 0:
                _share_heat(step.stencil, frames, old, s, i, cells[i].temperature, scratch.starts[s, i])


@kernel
def _ahead(
    nodes: Records[Node], water: Saturated, step: Step, older: Wall, walls: Records[Wall], i: int, direction: int
) -> Ahead:
    """Return the dry wall that a front in cell `i` meets, at its own height and in the middle of the step.

    A cell's values are those at its top. The temperature's slope comes from the next dry cell in the front's way.
    """
    wall, last_step, beyond = walls[i], step.old.clock.step, i + direction
    below_top = wall.wet_above + wall.dry * (direction > 0)
    warming = (wall.temperature - older.temperature) / last_step if older.dry > 0 and last_step > 0 else 0.0
    temperature, slope = wall.temperature + warming * min(0.5 * step.new.clock.step, last_step), 0.0
    if 0 <= beyond < len(walls) and walls[beyond].dry > 0:
        slope = (walls[beyond].temperature - wall.temperature) / nodes[max(i, beyond)].length
        most = _MOST_EXTRAPOLATION * abs(wall.temperature - water.saturation_temperature)
        temperature -= min(max(direction * slope * below_top * nodes[i].length, -most), most)
    below = min(walls[max(i - 1, 0)].critical_flux, 2 * wall.critical_flux) or wall.critical_flux
    return Ahead(temperature, slope, warming, wall.critical_flux + below_top * (below - wall.critical_flux))


@kernel
def _cross(wall: Wall, cells_per_second: float, seconds: float, is_from_above: bool) -> float:
    """Take a front into a cell for some time, and return the time that is left if it gets through."""
    hot = 1 - wall.quenched
    needed = max(wall.dry, _LEAST_DRY_SHARE * hot) / cells_per_second
    if needed <= seconds:
        wall.dry, wall.quenched, wall.wet_above = 0.0, 1.0, 0.0
        return seconds - needed
    wetted = seconds / needed
    wall.wet_above += wetted * wall.dry * is_from_above
    wall.dry, wall.quenched = (1 - wetted) * wall.dry, wall.quenched + wetted * hot
    return 0.0


@subroutine
def _share_heat(
    stencil: Stencil, frames: States, old: int, s: int, i: int, water_temperature: float, starts: Records[Ring]
) -> None:
    """Set the heat from which each part of a cell starts a step, so that together they keep the whole: equation (41).

    The temperatures of `starts` are those at which the solid's properties are taken.
    """
    older, before, wall = frames.rings[old - 1, s, i], frames.rings[old, s, i], frames.walls[old + 1, s, i]
    earlier_share, last_share = wet_share(frames.walls[old - 1, s, i]), wet_share(frames.walls[old, s, i])
    points, share = len(before) // 2, wet_share(wall)
    for j in range(points):
        hot, wet = starts[j], starts[points + j]
        lost = last_share * (before[points + j].heat - before[j].heat)
        lost = past(stencil, lost, earlier_share * (older[points + j].heat - older[j].heat))
        hot.heat, hot.temperature = past(stencil, before[j].heat, older[j].heat), before[j].temperature
        wet.temperature = before[points + j].temperature
        if last_share == 0:
            wet.temperature = hot.temperature - before[0].temperature + water_temperature
        if share > 0:
            wet.heat = hot.heat + lost / share
        else:
            hot.heat += lost
            hot.temperature = hot.temperature if wall.dry > 0 else wet.temperature


@subroutine
def couple_quenched(
    duct: Duct, work: Workspace, scratch: WallScratch, heating: Heating, step: Step, walls: Records[Wall]
) -> None:
    """Add the heat from behind each front to its cell's source, as `couple_walls` has that from ahead of it."""
    points = duct.radial_meshes.shape[1]
    for s in range(len(duct.surfaces)):
        c = duct.surfaces[s].channel
        for i in range(duct.nodes.shape[1]):
            share = wet_share(walls[s, i])
            if share > 0:
                wall, coupling, starts = (
                    scratch.quenched[s, i],
                    scratch.couplings[1, s, i],
                    scratch.starts[s, i, points:],
                )
                law = eliminate(
                    table=work.solid_table,
                    mesh=duct.radial_meshes[s],
                    stencil=step.stencil,
                    generated=duct.setup.solid_share * power_flux(heating, step.new.clock, s, i),
                    older=starts,
                    old=starts,
                    sweep=scratch.sweeps[1, s, i],
                )
                wall.temperature, wall.flux = starts[0].temperature, walls[s, i].critical_flux
                node, water, cell = duct.nodes[c, i], work.saturated[i + 1], step.old.cells[c, i]
                coupling.response = meet_boiling_curve(work.water_table, duct.setup, node, water, cell, law, wall)
                coupling.conductance = law.conductance
                area = share * wall_area(duct, s, i)
                add_source(work.sources[c, i], duct.setup, wall, area, law.conductance * coupling.response)


@subroutine
def finish_quenched(
    duct: Duct, scratch: WallScratch, heating: Heating, step: Step, frames: States, new: int
) -> tuple[float, bool]:
    """Complete the solids behind the fronts, and make each wall's flux its cell's mean.

    Return the W that are leaving their store, and whether any cell's two parts have just become one.
    """
    points, releasing, has_joined = duct.radial_meshes.shape[1], 0.0, False
    for s in range(len(duct.surfaces)):
        c = duct.surfaces[s].channel
        for i in range(duct.nodes.shape[1]):
            wall, last, rings = frames.walls[new, s, i], frames.walls[new - 1, s, i], frames.rings[new, s, i]
            share = wet_share(wall)
            if share == 0:
                has_joined |= wet_share(last) > 0 or wall.quenched > last.quenched
                for j in range(points):
                    rings[points + j] = rings[j]
                continue
            wet, coupling = scratch.quenched[s, i], scratch.couplings[1, s, i]
            warming = coupling.response * (step.new.cells[c, i].temperature - step.old.cells[c, i].temperature)
            substitute(scratch.sweeps[1, s, i], wet.temperature + warming, rings[points:])
            flux = wet.flux - coupling.conductance * warming
            wall.flux += share * (flux - wall.flux)
            generated = duct.setup.solid_share * power_flux(heating, step.new.clock, s, i)
            releasing += share * wall_area(duct, s, i) * abs(flux - generated)
    return releasing, has_joined
