"""Mass and energy in a bundle for given crossflows, marched plane by plane from the inlet."""

import math

from pysub.arrays import Array, Record, Records
from pysub.closures.choices import GRAVITY
from pysub.closures.mixing import developed_skew, equilibrium_difference, two_phase_mixing
from pysub.kernel import entry_point, kernel, subroutine
from pysub.solver.bundle.records import Lattice, Workspace
from pysub.solver.cell import Inflow, inlet_flow, outflow, past, relaxed_onset, update_cell
from pysub.solver.mixture import equilibrium_quality
from pysub.solver.momentum import forces, reference_flux
from pysub.solver.records import States, Stencil

_MIXING_TOLERANCE = 1e-3  # J/kg
_MAX_SWEEPS = 500
# s over which the reference flow's shares follow a transient. Were they to follow at once, each change would move
# the void, and the flow that this displaces would grow without limit as the step shrinks.
_SHARE_RELAXATION_TIME = 1.0
_LEAST_SHARE = 0.05  # of the mean mass flux, when the reference flow is shared among channels


@entry_point
def march(
    states: Array,
    lattice: Lattice,
    work: Workspace,
    frames: States,
    order: tuple[int, int, int],
    stencil: Stencil,
    crossflow: Array,
    steady: bool,
) -> float:
    """Update the new frame's cells, and the faces' forces. Return the Courant number of any downflow, or NaN."""
    setup, nodes, now = lattice.setup[0], lattice.nodes, frames.clock[order[2]]
    older, old, new = frames.cells[order[0]], frames.cells[order[1]], frames.cells[order[2]]
    channels, count = nodes.shape
    courant = 0.0
    for i in range(count):
        _share_out_flow(lattice, work, now, stencil, older, old, new, crossflow[i], i, steady)
        _exchange(lattice, work, new, crossflow[i], i)
        _predict_enthalpies(lattice, work, now, stencil, older, old, new, crossflow[i], i)
        for c in range(channels):
            node, local, cell, face = nodes[c, i], work.local[c, i], new[c, i], work.faces[i + 1, c]
            inflow, upper = _inflow(lattice, now, new, c, i), min(i + 1, count - 1)
            onset = relaxed_onset(setup, node, local, 1 / now.step, old[c, i].onset, inflow.onset, now.inlet_enthalpy)
            above = (work.local[c, upper], (new if steady else old)[c, upper], i == upper)
            downflow = update_cell(
                states, node, local, stencil, 0.0, inflow, onset, older[c, i], old[c, i], cell, above
            )
            if math.isnan(downflow):
                return math.nan
            courant = max(courant, downflow * now.step / node.length)
            face.drifting_energy = cell.energy_flow - cell.flow * cell.enthalpy
            # The neighbours took this cell's predicted enthalpy. Passing the difference on keeps energy exact.
            cell.energy_flow += local.lateral_exchange * (cell.enthalpy - work.mixed[c].enthalpy)
            face.expansion = cell.flow - inflow.flow - local.lateral_flow
            face.past_flow = past(stencil, old[c, i].flow, older[c, i].flow)
            _freeze_forces(states, setup, node, local, cell.enthalpy, onset, cell.flow, face)
            if i == 0:
                work.faces[0, c].expansion = inflow.flow
                _freeze_forces(states, setup, node, local, now.inlet_enthalpy, 0.0, inflow.flow, work.faces[0, c])
    return courant


@kernel
def _inflow(lattice: Lattice, now: Record, cells: Records, c: int, i: int) -> Inflow:
    return outflow(cells[c, i - 1]) if i > 0 else inlet_flow(now.flow * lattice.inlet_shares[c], now.inlet_enthalpy)


@subroutine
def _freeze_forces(
    states: Array, setup: Record, node: Record, local: Record, enthalpy: float, onset: float, flow: float, face: Record
) -> None:
    flow = max(abs(flow), 0.01 * local.reference_flux * node.area)
    force = forces(states, setup, node, local, enthalpy, onset, flow)
    face.area, face.density = node.area, force.density
    face.friction, face.head = (force.gradient - GRAVITY * force.density) / flow**2, force.head / flow**2
    face.volume = force.momentum_flux * (node.area / flow) ** 2


@subroutine
def _share_out_flow(
    lattice: Lattice,
    work: Workspace,
    now: Record,
    stencil: Stencil,
    older: Records,
    old: Records,
    new: Records,
    crossflow: Array,
    i: int,
    steady: bool,
) -> None:
    """Estimate each cell's outflow, and give its void closures their share of the inlet flow, as in a tube."""
    setup, nodes, local, mixed = lattice.setup[0], lattice.nodes[:, i], work.local[:, i], work.mixed
    area = total = 0.0
    for c in range(len(nodes)):
        local[c].lateral_flow = 0.0
        area += nodes[c].area
    for g in range(len(crossflow)):
        local[lattice.gap_channels[g, 0]].lateral_flow -= crossflow[g]
        local[lattice.gap_channels[g, 1]].lateral_flow += crossflow[g]
    least = _LEAST_SHARE * max(now.flow / area, setup.least_mass_flux)
    for c in range(len(nodes)):
        released = past(stencil, old[c, i].density, older[c, i].density) - new[c, i].density
        mixed[c].flow = _inflow(lattice, now, new, c, i).flow + local[c].lateral_flow
        mixed[c].flow += nodes[c].area * nodes[c].length * stencil.rate * released
        local[c].reference_flux = max(mixed[c].flow if steady else old[c, i].flow, least * nodes[c].area)
        total += local[c].reference_flux
    for c in range(len(nodes)):
        kept = 0.0 if steady else 1 / (1 + now.step / _SHARE_RELAXATION_TIME)
        new[c, i].flow_share = kept * old[c, i].flow_share + (1 - kept) * local[c].reference_flux / total
        local[c].reference_flux = reference_flux(setup, nodes[c], now.flow * new[c, i].flow_share)


@subroutine
def _exchange(lattice: Lattice, work: Workspace, cells: Records, crossflow: Array, i: int) -> None:
    """Set the plane's turbulent exchange and void drift, from the fluid in the plane below."""
    nodes, local, below, k = lattice.nodes[:, i], work.local[:, i], cells[:, max(i - 1, 0)], lattice.coefficients
    for c in range(len(nodes)):
        local[c].lateral_energy = local[c].lateral_exchange = 0.0
    for g in range(len(crossflow)):
        a, b = lattice.gap_channels[g, 0], lattice.gap_channels[g, 1]
        mass_flux, water = 0.5 * (local[a].reference_flux + local[b].reference_flux), local[a]
        turbulent = k.mixing * lattice.gap_widths[i, g] * nodes[a].length * mass_flux
        void = 0.5 * (below[a].void + below[b].void)
        if void > 0:
            quality = equilibrium_quality(water, 0.5 * (below[a].enthalpy + below[b].enthalpy))
            turbulent *= two_phase_mixing(
                water, quality, mass_flux, 0.5 * (nodes[a].diameter + nodes[b].diameter), k.two_phase_mixing
            )
            skew = developed_skew(nodes[a].diameter, nodes[b].diameter)
            density = 0.5 * (below[a].density + below[b].density)
            drift = turbulent * equilibrium_difference(water, quality, void, density, skew, k.void_drift)
            local[a].lateral_energy += drift
            local[b].lateral_energy -= drift
        work.turbulent[i, g] = turbulent
        local[a].lateral_exchange += turbulent + max(crossflow[g], 0.0)
        local[b].lateral_exchange += turbulent + max(-crossflow[g], 0.0)


@subroutine
def _predict_enthalpies(
    lattice: Lattice,
    work: Workspace,
    now: Record,
    stencil: Stencil,
    older: Records,
    old: Records,
    new: Records,
    crossflow: Array,
    i: int,
) -> None:
    """Solve the plane's energy balances together, linearised about the last iterate, and set each lateral inflow."""
    nodes, local, mixed = lattice.nodes[:, i], work.local[:, i], work.mixed
    for c in range(len(nodes)):
        cell, holdup = new[c, i], nodes[c].area * nodes[c].length * stencil.rate
        released = past(stencil, old[c, i].energy, older[c, i].energy) - cell.energy + cell.inertia * cell.enthalpy
        heat = local[c].heat - local[c].heat_conductance * (cell.temperature - old[c, i].temperature)
        supply = _inflow(lattice, now, new, c, i).energy_flow + heat + holdup * released + local[c].lateral_energy
        mixed[c].right_side = supply - work.faces[i + 1, c].drifting_energy - min(mixed[c].flow, 0.0) * cell.enthalpy
        mixed[c].diagonal = holdup * cell.inertia + max(mixed[c].flow, 0.0) + local[c].lateral_exchange
        mixed[c].enthalpy = cell.enthalpy
    for _ in range(_MAX_SWEEPS):  # Jacobi sweeps, which keep a symmetric bundle symmetric to the last digit
        _gather(lattice, work, crossflow, i)
        change = 0.0
        for c in range(len(nodes)):
            enthalpy = (mixed[c].right_side + mixed[c].received) / mixed[c].diagonal
            change, mixed[c].enthalpy = max(change, abs(enthalpy - mixed[c].enthalpy)), enthalpy
        if change < _MIXING_TOLERANCE:
            break
    _gather(lattice, work, crossflow, i)
    for c in range(len(nodes)):
        local[c].lateral_energy += mixed[c].received


@kernel
def _gather(lattice: Lattice, work: Workspace, crossflow: Array, i: int) -> None:
    """Set `mixed.received` to the energy that each channel receives from its neighbours' predicted enthalpies."""
    mixed = work.mixed
    for c in range(len(mixed)):
        mixed[c].received = 0.0
    for g in range(len(crossflow)):
        a, b = mixed[lattice.gap_channels[g, 0]], mixed[lattice.gap_channels[g, 1]]
        a.received += (work.turbulent[i, g] + max(-crossflow[g], 0.0)) * b.enthalpy
        b.received += (work.turbulent[i, g] + max(crossflow[g], 0.0)) * a.enthalpy
