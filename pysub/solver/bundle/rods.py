"""The start and the end of a bundle's step: its rods' heat, and the book-keeping once the flow is known."""

import math

from pysub.kernel import entry_point
from pysub.solver.bundle.records import Lattice, Workspace
from pysub.solver.cell import past
from pysub.solver.channel import clear_sources, keep_accounts, set_channel_pressure, start_cell
from pysub.solver.momentum import reference_flux
from pysub.solver.records import States, Stencil, Tables
from pysub.solver.superheat import update_superheat
from pysub.solver.wall import conduct, couple_wall, finish_wall, start_wall, wall_unsteadiness


@entry_point
def set_bundle_pressure(tables: Tables, lattice: Lattice, work: Workspace, pressure: float) -> None:
    for c in range(len(lattice.nodes)):
        set_channel_pressure(tables, lattice.setup[0], lattice.nodes[c], pressure, work.local[c])


@entry_point
def start_bundle(tables: Tables, lattice: Lattice, work: Workspace, frames: States) -> None:
    """Fill the first frame with unheated flow that keeps its inlet distribution."""
    now, cells = frames.clock[0], frames.cells[0]
    for i in range(cells.shape[1]):
        for c in range(cells.shape[0]):
            flow = now.flow * lattice.inlet_shares[c]
            work.local[c, i].reference_flux = reference_flux(lattice.setup[0], lattice.nodes[c, i], flow)
            start_cell(tables, work.local[c, i], now.inlet_enthalpy, flow, cells[c, i])
            cells[c, i].flow_share = lattice.inlet_shares[c]
        for s in range(len(lattice.meshes)):
            temperature = cells[lattice.surface_channels[s], i].temperature
            start_wall(tables.solids, lattice.meshes[s], temperature, frames.walls[0, s, i], frames.rings[0, s, i])


@entry_point
def couple_rods(
    tables: Tables, lattice: Lattice, work: Workspace, frames: States, order: tuple[int, int, int], stencil: Stencil
) -> None:
    """Gather every surface's heat into its channel's sources, and take the old cells as the first iterate."""
    older, old, new = order
    clock, cells, walls, rings = frames
    channels, count = lattice.nodes.shape
    for c in range(channels):
        for i in range(count):
            clear_sources(work.local[c, i])
            work.local[c, i].wall_flux = 0.0
            cells[new, c, i] = cells[old, c, i]
    for s in range(len(lattice.meshes)):
        c, perimeter = lattice.surface_channels[s], lattice.surface_perimeters[s]
        for i in range(count):
            node, local, generated = (
                lattice.nodes[c, i],
                work.local[c, i],
                clock[new].power * lattice.surface_flux[s, i],
            )
            surface = conduct(
                tables.solids,
                lattice.meshes[s],
                stencil,
                generated,
                rings[older, s, i],
                rings[old, s, i],
                rings[new, s, i],
            )
            area = perimeter * node.length
            couple_wall(
                tables.water.states,
                lattice.setup[0],
                node,
                local,
                cells[old, c, i],
                surface,
                area,
                walls[old, s, i],
                walls[new, s, i],
            )
            local.wall_flux += walls[new, s, i].flux * perimeter / lattice.heated_perimeters[c]


@entry_point
def finish_step(
    tables: Tables, lattice: Lattice, work: Workspace, frames: States, order: tuple[int, int, int], stencil: Stencil
) -> bool:
    """Complete the new frame, and return whether it is finite."""
    older, old, new = order
    clock, cells, walls, rings = frames
    setup, now, (channels, count) = lattice.setup[0], clock[new], lattice.nodes.shape
    flow = energy_flow = area = stored = wall_change = 0.0
    for c in range(channels):
        superheat = 0.0
        for i in range(count):
            node, local, before, cell = lattice.nodes[c, i], work.local[c, i], cells[old, c, i], cells[new, c, i]
            update_superheat(tables.water.states, setup, node, local, 1 / now.step, superheat, before, cell)
            superheat, cell.pressure_drop = cell.superheat, work.faces[i, c].pressure - work.faces[i + 1, c].pressure
            warming = cell.inertia * (cell.enthalpy - past(stencil, before.enthalpy, cells[older, c, i].enthalpy))
            stored += (
                abs(work.faces[i + 1, c].expansion)
                + abs(warming) * node.area * node.length * stencil.rate / local.latent_heat
            )
        flow, energy_flow, area = flow + cell.flow, energy_flow + cell.energy_flow, area + node.area
    for s in range(len(lattice.meshes)):
        c = lattice.surface_channels[s]
        for i in range(count):
            wall = walls[new, s, i]
            finish_wall(cells[new, c, i].temperature - cells[old, c, i].temperature, wall, rings[new, s, i])
            withheld = abs(wall.flux - now.power * lattice.surface_flux[s, i]) * lattice.surface_perimeters[s]
            stored += withheld * lattice.nodes[c, i].length / work.local[c, i].latent_heat
            wall_change = max(wall_change, wall_unsteadiness(rings[old, s, i], rings[new, s, i]))
    now.unsteadiness = max(stored / max(now.flow, setup.least_mass_flux * area), wall_change)
    keep_accounts(stencil, flow, energy_flow, clock[older], clock[old], now)
    return math.isfinite(now.unsteadiness + now.energy_gained)
