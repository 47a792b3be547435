"""Mass, vapour and energy in a whole duct for given crossflows, marched plane by plane from the inlet."""

from pysub.arrays import Records
from pysub.closures.choices import EQUILIBRIUM, GRAVITY
from pysub.closures.void import condensation_coefficient, condensation_rate, drift_parameters, onset_quality, slip
from pysub.kernel import kernel, macro, subroutine
from pysub.solver.cell import Outlet, Supply, WallHeat, downflow_speed, solve_cell
from pysub.solver.lateral import Lateral
from pysub.solver.mixing import exchange_in_plane
from pysub.solver.momentum import set_forces
from pysub.solver.plenum import follows_pressure
from pysub.solver.pressure import has_pressures
from pysub.solver.problem import Duct, Node, Setup
from pysub.solver.state import (
    COURANT_LIMIT,
    ENERGY_BALANCE,
    INLET,
    NO_FAILURE,
    OUTLET,
    Cell,
    Source,
    Step,
    Water,
    Workspace,
    note_failure,
    past,
)
from pysub.solver.waves import Holding, boundary_density, holding_of
from pysub.water.layout import DENSITY
from pysub.water.lookup import Saturated, liquid_at, read

_STAGNANT_REFERENCE_FLUX = 300.0  # kg/m2/s, where the flow owes nothing to the feed
_FASTEST_SUCTION = 3000.0  # kg/m2/s of downflow, beyond which vapour condenses more slowly
_EQUILIBRIUM_RATE, _EQUILIBRIUM_HASTE, _SLIGHT_SUBCOOLING = 0.4, 300.0, 1e3  # H of equation (9); a factor on it; J/kg
_LEAST_FLOW = 1e-12  # kg/s
_LEAST_FLUX_SHARE = 0.25  # of a plane's mean mass flux, in a subchannel's wake
# Of a cell's first residual, where that will do. A single channel's step needs its roots only as well as it resolves
# time, a steady bundle marches again from them until nothing changes, and some steady solves ask for less.
_REDUCTION = 1e-3
_FIRST_REDUCTION = 0.1  # in a tube's first march, which only finds the pressures at which to march again


@subroutine
def march(duct: Duct, work: Workspace, lateral: Lateral | None, step: Step) -> float:
    """Fill in the new cells and the faces' forces, and return the Courant number of any downflow.

    What flows down is taken from the old state, so that number must stay below 1. A failure is noted in the clock.
    """
    older, old, new, stencil, _ = step
    channels, count = duct.nodes.shape
    has_waves = stencil.rate > 0 and (follows_pressure(duct, new.clock) or duct.setup.probes_waves != 0)
    is_rough = lateral is None and not has_waves
    if stencil.rate == 0:
        is_rough = lateral is not None or new.clock.pressure_tolerance > 0
    reduction = _REDUCTION if is_rough else 0.0
    if not is_rough and stencil.rate == 0 and not has_pressures(old):
        reduction = _FIRST_REDUCTION
    has_kink = duct.setup.subcooled_void == EQUILIBRIUM
    new.clock.failure = NO_FAILURE
    courant = _enter(duct, work, step)
    for i in range(count):
        water, reference_flux, is_last = work.saturated[i + 1], _reference_flux(duct, step, i), i == count - 1
        plane_flux = 0.0
        if lateral is not None:
            plane_flux = exchange_in_plane(duct, work, lateral, step, i)
        for c in range(channels):
            node, cell, before, earlier = duct.nodes[c, i], new.cells[c, i], old.cells[c, i], older.cells[c, i]
            below = new.cells[c, i - 1] if i > 0 else new.ends[c, INLET]
            holding = Holding(0.0, 0.0)
            if has_waves and not is_last:
                holding = holding_of(node, before, below, old.cells[c, i + 1], step)
            whole = node.area * node.length * stencil.rate
            holdup, held = whole * (1 - holding.share), whole * holding.share
            old_mass = past(stencil, before.density, earlier.density)
            old_energy = past(stencil, before.energy, earlier.energy)
            old_added = old_added_energy = 0.0
            if has_kink:
                old_added = past(stencil, before.boundary_density, earlier.boundary_density)
                old_added_energy = past(stencil, _added_energy(before), _added_energy(earlier))
                old_mass, old_energy = old_mass - old_added, old_energy - old_added_energy
            old_vapour = past(stencil, before.void * before.vapour_density, earlier.void * earlier.vapour_density)
            mass = below.flow + holdup * old_mass
            vapour = below.vapour_flow + holdup * old_vapour
            energy = below.energy_flow + holdup * old_energy + work.sources[c, i].direct_heat
            if has_waves:
                mass += holding.kept * before.held_flow - below.held_flow
                vapour += holding.kept * before.held_vapour_flow - below.held_vapour_flow
                energy += holding.kept * before.held_energy_flow - below.held_energy_flow
            inflow, side_outflow, guess = below.flow, 0.0, before
            if lateral is not None:
                side = lateral.exchanges[c]
                mass, vapour, energy = mass + side.inflow, vapour + side.vapour_inflow, energy + side.energy_inflow
                inflow, side_outflow, guess = inflow + side.inflow - side.outflow, side.outflow, cell
            elif stencil.rate == 0 and i > 0:
                guess = _carry_change_up(old.cells[c], new.cells[c], i)
            supply = Supply(mass=mass, vapour=vapour, energy=energy, holdup=holdup, side_outflow=side_outflow)
            heating = _heating(duct.setup, node, water, work.sources[c, i], before, inflow, has_waves)
            # A steady state has no old cell above, and takes that of the last iterate.
            donors = old if stencil.rate > 0 else new
            above = donors.ends[c, OUTLET] if is_last else donors.cells[c, i + 1]
            outlet = _outlet(duct.setup, node, water, reference_flux, plane_flux, above, is_last)

            solved = solve_cell(work.water_table, water, supply, heating, outlet, reduction, guess, cell)
            if solved.residual != 0:
                note_failure(new.clock, ENERGY_BALANCE, c, i, solved.residual)
                return courant
            cell.held_flow = holding.kept * before.held_flow + held * (cell.density - old_mass)
            cell.held_energy_flow = holding.kept * before.held_energy_flow + held * (cell.energy - old_energy)
            cell.held_vapour_flow = holding.kept * before.held_vapour_flow
            cell.held_vapour_flow += held * (cell.void * cell.vapour_density - old_vapour)
            cell.boundary_density = 0.0
            if has_kink:  # what the boiling boundary adds to the store is liquid, and comes out of the outflow
                cell.boundary_density = boundary_density(water, work.saturated[i], cell, below, outlet.distribution)
                cell.density, cell.energy = cell.density + cell.boundary_density, cell.energy + _added_energy(cell)
                cell.flow -= whole * (cell.boundary_density - old_added)
                cell.energy_flow -= whole * (_added_energy(cell) - old_added_energy)
            if lateral is not None:
                # The neighbours took this cell's predicted enthalpy. Passing the difference on keeps energy exact.
                cell.energy_flow += side_outflow * (cell.side_enthalpy - lateral.exchanges[c].enthalpy)
            if is_last and stencil.rate == 0 and cell.flow > reference_flux * node.area:
                # No cell above takes up what the tolerances leave over, so the exit enthalpy does.
                cell.enthalpy += (cell.energy_flow - cell.slip_energy_flow) / cell.flow - cell.side_enthalpy
            if solved.downflow_speed > 0 and stencil.rate > 0:
                drained = duct.nodes[c, min(i + 1, count - 1)]
                courant = _note_courant(step, courant, solved.downflow_speed * new.clock.step / drained.length, c, i)
            _carry_entry_enthalpy(below, before, cell, holdup)

            face = work.faces[i + 1, c]
            face.flow, face.expansion, face.reference_flux = cell.flow, cell.flow - inflow, reference_flux
            face.past_flow = past(stencil, before.flow, earlier.flow) if stencil.rate > 0 else cell.flow
            if lateral is not None:
                face.marched_flow, stored = cell.flow, holdup * cell.density
                face.storage_share = stored / (stored + abs(cell.flow)) if stored > 0 else 0.0
    set_forces(duct, work, new)
    _fill_plenum(old, new)
    if duct.setup.returns_inlet_water:
        _flood_plenum(work, new)
    return courant


@kernel
def _carry_change_up(old: Records[Cell], new: Records[Cell], i: int) -> Cell:
    """Guess that a steady cell has changed since the last march as the two below it have."""
    cell, near, far = new[i], i - 1, max(i - 2, 0)
    void = old[i].void + 2 * (new[near].void - old[near].void) - (new[far].void - old[far].void)
    share = old[i].vapour_share + 2 * (new[near].vapour_share - old[near].vapour_share)
    share -= new[far].vapour_share - old[far].vapour_share
    warming = new[near].liquid_enthalpy - old[near].liquid_enthalpy
    cell.void, cell.vapour_share = min(max(void, 0.0), 1.0), min(max(share, 0.0), 1.0)
    cell.liquid_enthalpy += 2 * warming - (new[far].liquid_enthalpy - old[far].liquid_enthalpy)
    return cell


@kernel
def _added_energy(cell: Cell) -> float:
    return cell.boundary_density * cell.liquid_enthalpy


@kernel
def _fill_plenum(old: Water, new: Water) -> None:
    """What flows back in through the outlet is the mixture of what last left through it."""
    plenum, exits = new.ends[0, OUTLET], new.cells[:, -1]
    new.ends[0, OUTLET], outflow = old.ends[0, OUTLET], 0.0
    for c in range(len(exits)):
        if exits[c].flow > 0:
            outflow += exits[c].flow
            cell, weight = exits[c], exits[c].flow / outflow
            plenum.void += weight * (cell.void - plenum.void)
            plenum.liquid_density += weight * (cell.liquid_density - plenum.liquid_density)
            plenum.vapour_density += weight * (cell.vapour_density - plenum.vapour_density)
            plenum.liquid_enthalpy += weight * (cell.liquid_enthalpy - plenum.liquid_enthalpy)
            plenum.vapour_enthalpy += weight * (cell.vapour_enthalpy - plenum.vapour_enthalpy)
    for c in range(1, len(exits)):
        new.ends[c, OUTLET] = plenum


@kernel
def _flood_plenum(work: Workspace, new: Water) -> None:
    """In a pool, what flows back in through the outlet is the inlet's liquid."""
    water = work.saturated[-1]
    enthalpy = min(new.clock.inlet_enthalpy, water.liquid_enthalpy)
    density = read(work.water_table, water, liquid_at(water, enthalpy), DENSITY)
    for c in range(len(new.ends)):
        plenum = new.ends[c, OUTLET]
        plenum.void, plenum.liquid_enthalpy, plenum.liquid_density = 0.0, enthalpy, density


@kernel
def _note_courant(step: Step, highest: float, courant: float, channel: int, node: int) -> float:
    """Return the higher Courant number. Its place is kept in case no step is short enough for it."""
    if courant > max(highest, 1.0):
        clock = step.new.clock
        clock.failed_channel, clock.failed_node, clock.residual = channel, node, courant
        clock.failure = COURANT_LIMIT
    return max(highest, courant)


@kernel
def _reference_flux(duct: Duct, step: Step, i: int) -> float:
    """Return the mass flux G_ref of equation (10), which in a steady single channel is always below the real one.

    Where boiling outruns the feed, or a collapse swallows it, vapour alone may cross the face of a cell full of water.
    """
    area = flow = 0.0
    for c in range(len(duct.nodes)):
        area += duct.nodes[c, i].area
        flow += step.old.cells[c, i].flow
    feed = min(abs(step.new.clock.flow), abs(step.old.clock.flow))
    if step.stencil.rate == 0:
        feed = flow = step.new.clock.flow
    mismatch = 1.0 if feed == 0 else 1 - min(feed, abs(flow)) / max(feed, abs(flow))
    return max(
        min(_STAGNANT_REFERENCE_FLUX * mismatch, step.old.clock.peak_flow / area), _LEAST_FLUX_SHARE * feed / area
    )


@macro
def _outlet(
    setup: Setup, node: Node, water: Saturated, reference_flux: float, plane_flux: float, above: Cell, is_last: bool
) -> Outlet:
    distribution, rise_velocity = drift_parameters(setup.void, water, node.diameter)
    return Outlet(
        area=node.area,
        distribution=distribution,
        drift_velocity=rise_velocity * node.gravity / GRAVITY,
        reference_flux=reference_flux,
        plane_flux=plane_flux,
        above=above,
        is_last=is_last,
    )


@kernel
def _heating(
    setup: Setup, node: Node, water: Saturated, source: Source, old: Cell, inflow: float, has_waves: bool
) -> WallHeat:
    in_equilibrium, onset = setup.subcooled_void == EQUILIBRIUM, 0.0
    heat = source.heat - source.direct_heat  # what arises in the water makes no vapour at the wall
    mass_flux, heat_flux = abs(inflow) / node.area, 0.0
    if heat > 0 and not in_equilibrium:
        heat_flux = source.heat_times_flux / heat
        onset = onset_quality(water, heat_flux, mass_flux, node.diameter)
    rate = condensation_rate(water.pressure, mass_flux, heat_flux)
    # Condensation draws water down, which speeds it up. Nothing else here stops that short of the speed of sound.
    volume = node.area * node.length / max(-old.flow / (_FASTEST_SUCTION * node.area), 1.0)
    if in_equilibrium and has_waves:
        # Cold water would collapse vapour in no time, which a driven flow cannot follow: it takes a short time instead.
        subcooling = max(water.liquid_enthalpy - old.liquid_enthalpy, 0.0)
        in_equilibrium, rate = (
            False,
            _EQUILIBRIUM_RATE * (1 + _EQUILIBRIUM_HASTE / (1 + subcooling / _SLIGHT_SUBCOOLING)),
        )
    onset_subcooling, rise = -onset * water.latent_heat, max(heat, 0.0) / max(abs(inflow), _LEAST_FLOW)
    return WallHeat(
        heat=heat,
        conductance=source.conductance,
        old_temperature=old.temperature,
        onset_subcooling=onset_subcooling,
        onset_blur=0.5 * min(rise, onset_subcooling),
        condensation=volume * condensation_coefficient(water, rate),
        in_equilibrium=in_equilibrium,
    )


@kernel
def _carry_entry_enthalpy(below: Cell, old: Cell, new: Cell, holdup: float) -> None:
    """Upwind transport of the enthalpy with which the water entered, by which CHF models know its inlet state."""
    inflow = max(below.flow, 0.0)
    fresh = inflow / (inflow + holdup * old.density) if holdup > 0 else 1.0
    new.entry_enthalpy = old.entry_enthalpy + fresh * (below.entry_enthalpy - old.entry_enthalpy)


@subroutine
def _enter(duct: Duct, work: Workspace, step: Step) -> float:
    """Set what crosses the inlet, and return the Courant number of any flow out of it."""
    now, water, courant = step.new.clock, work.saturated[0], 0.0
    reference_flux = _reference_flux(duct, step, 0)
    for c in range(len(duct.nodes)):
        node, inlet, face = duct.nodes[c, 0], step.new.ends[c, INLET], work.faces[0, c]
        flow, first = work.feeds[c].flow, step.old.cells[c, 0]
        outlet = _outlet(duct.setup, node, water, reference_flux, flow / node.area, first, True)
        if flow >= 0:
            # The inlet's water is that of a cell which holds nothing and is in equilibrium.
            passing = max(flow, reference_flux * node.area)
            supply = Supply(mass=passing, vapour=0.0, energy=passing * now.inlet_enthalpy, holdup=0.0, side_outflow=0.0)
            unheated = WallHeat(
                heat=0.0,
                conductance=0.0,
                old_temperature=0.0,
                onset_subcooling=0.0,
                onset_blur=0.0,
                condensation=0.0,
                in_equilibrium=True,
            )
            solve_cell(work.water_table, water, supply, unheated, outlet, 0.0, step.old.ends[c, INLET], inlet)
            inlet.vapour_flow, inlet.energy_flow = flow * inlet.flow_quality, flow * now.inlet_enthalpy
        else:
            step.new.ends[c, INLET] = first
            slipping = slip(
                first.void, first.liquid_density, first.vapour_density, outlet.distribution, outlet.drift_velocity
            )
            vapour = min(max(slipping.share * flow + slipping.drift * node.area, flow), 0.0)
            inlet.vapour_flow = vapour
            inlet.energy_flow = vapour * first.vapour_enthalpy + (flow - vapour) * first.liquid_enthalpy
            speed = downflow_speed(first, vapour / node.area, (flow - vapour) / node.area)
            courant = _note_courant(step, courant, speed * now.step / node.length, c, 0)
        inlet.flow, inlet.entry_enthalpy = flow, now.inlet_enthalpy
        inlet.held_flow = inlet.held_vapour_flow = inlet.held_energy_flow = 0.0
        face.flow = face.marched_flow = flow
        face.reference_flux = reference_flux
    return courant
