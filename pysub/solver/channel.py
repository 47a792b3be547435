"""One time step of a single channel, marched from its inlet."""

import math

from pysub.arrays import Record, Records
from pysub.kernel import kernel, subroutine
from pysub.solver.cell import inlet_flow, outflow, past, relaxed_onset, update_cell
from pysub.solver.mixture import mixture, set_pressure, store
from pysub.solver.momentum import reference_flux
from pysub.solver.records import States, Stencil, Tables
from pysub.solver.superheat import update_superheat
from pysub.solver.wall import conduct, couple_wall, finish_wall, start_wall, wall_unsteadiness


@kernel
def clear_sources(local: Record) -> None:
    local.heat = local.heat_conductance = local.dry_heat = local.dry_conductance = 0.0


@kernel
def start_cell(tables: Tables, local: Record, enthalpy: float, flow: float, cell: Record) -> None:
    """Fill a cell with unheated flow."""
    store(mixture(tables.water.states, local, enthalpy, 0.0), enthalpy, 0.0, cell)
    cell.flow, cell.energy_flow, cell.flow_rise, cell.superheat = flow, flow * enthalpy, 0.0, 0.0
    cell.entry_enthalpy, cell.vapour_temperature = enthalpy, max(cell.temperature, local.saturation_temperature)


@kernel
def keep_accounts(
    stencil: Stencil, outflow: float, energy_outflow: float, older: Record, old: Record, now: Record
) -> None:
    """Integrate what crosses the boundaries, by the same rule as the balances themselves."""
    net_power = now.flow * now.inlet_enthalpy + now.power - energy_outflow
    now.mass_gained = past(stencil, old.mass_gained, older.mass_gained) + (now.flow - outflow) / stencil.rate
    now.energy_gained = past(stencil, old.energy_gained, older.energy_gained) + net_power / stencil.rate


@subroutine
def set_channel_pressure(tables: Tables, setup: Record, nodes: Records, pressure: float, local: Records) -> None:
    for i in range(len(nodes)):
        set_pressure(tables.water.saturation, setup, nodes[i], pressure + nodes[i].pressure_offset, local[i])


@subroutine
def start_channel(
    tables: Tables, setup: Record, nodes: Records, mesh: Records, local: Records, frames: States, frame: int
) -> None:
    """Fill a frame with unheated flow at the boundary conditions in its clock."""
    now = frames.clock[frame]
    for i in range(len(nodes)):
        local[i].reference_flux = reference_flux(setup, nodes[i], now.flow)
        cell = frames.cells[frame, i]
        start_cell(tables, local[i], now.inlet_enthalpy, now.flow, cell)
        start_wall(tables.solids, mesh, cell.temperature, frames.walls[frame, i], frames.rings[frame, i])


@subroutine
def step_channel(
    tables: Tables,
    setup: Record,
    nodes: Records,
    mesh: Records,
    local: Records,
    frames: States,
    order: tuple[int, int, int],
    stencil: Stencil,
    looseness: float,
) -> float:
    """Fill the new frame, whose clock holds its boundary conditions, from the older and old ones in `order`.

    Return the Courant number of any downflow, which is explicit and must stay below 1, or NaN on failure.
    """
    older, old, new = order
    states, last = tables.water.states, len(nodes) - 1
    clock, cells, walls, rings = frames
    now = clock[new]
    for i in range(last + 1):
        clear_sources(local[i])
        generated, area = now.power * nodes[i].flux_per_watt, setup.heated_perimeter * nodes[i].length
        surface = conduct(tables.solids, mesh, stencil, generated, rings[older, i], rings[old, i], rings[new, i])
        couple_wall(states, setup, nodes[i], local[i], cells[old, i], surface, area, walls[old, i], walls[new, i])
        local[i].wall_flux = walls[new, i].flux
        local[i].reference_flux = reference_flux(setup, nodes[i], now.flow)

    inflow = inlet_flow(now.flow, now.inlet_enthalpy)
    courant = superheat = heat = unsteadiness = 0.0
    for i in range(last + 1):
        node, before, cell = nodes[i], cells[old, i], cells[new, i]
        onset = relaxed_onset(setup, node, local[i], 1 / now.step, before.onset, inflow.onset, now.inlet_enthalpy)
        above = (local[min(i + 1, last)], cells[old, min(i + 1, last)], i == last)
        downflow = update_cell(
            states, node, local[i], stencil, looseness, inflow, onset, cells[older, i], before, cell, above
        )
        if math.isnan(downflow):
            return math.nan
        courant = max(courant, downflow * now.step / node.length)
        update_superheat(states, setup, node, local[i], 1 / now.step, superheat, before, cell)
        finish_wall(cell.temperature - before.temperature, walls[new, i], rings[new, i])
        inflow, superheat = outflow(cell), cell.superheat

        heat += now.power * node.flux_per_watt * setup.heated_perimeter * node.length
        stored = abs(cell.energy_flow - cell.flow * now.inlet_enthalpy - heat) / local[i].latent_heat
        wall_change = wall_unsteadiness(rings[old, i], rings[new, i])
        unbalanced = (stored + abs(cell.flow - now.flow)) / (local[i].reference_flux * node.area)
        unsteadiness = max(unsteadiness, unbalanced, wall_change)

    now.unsteadiness = unsteadiness
    keep_accounts(stencil, inflow.flow, inflow.energy_flow, clock[older], clock[old], now)
    return courant if math.isfinite(unsteadiness + now.energy_gained) else math.nan
