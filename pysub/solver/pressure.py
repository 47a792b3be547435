"""The pressure at which water's properties are taken, one value a plane, and how it follows the momentum balance.

Taking it from the step before diverges at low pressure, where a little more of it collapses the void that makes the
drop. So each step solves equation (12), the momentum balance linearised in the planes' changes of pressure d:

    (1 + tau / dt) (d_below - d) = unbalanced drop + change of friction + change of momentum flux

A plane's volume flow changes by -contraction d, and by what the cells upstream store: the sum of capacity d / dt,
less what they were storing already. The flow's inertia is left out, which filters out sound waves.
"""

from pysub.arrays import Array, Records
from pysub.kernel import kernel, subroutine
from pysub.solver.momentum import friction_drop, gravity_drop, inertial_drop, irreversible_drop, loss_drop, speed
from pysub.solver.problem import Duct
from pysub.solver.state import INLET, Cell, Plane, Step, Water, Workspace
from pysub.water.layout import MAX_PRESSURE, MIN_PRESSURE
from pysub.water.lookup import Saturated, saturate

RELAXATION_TIME = 0.1  # s: tau, about the time that sound takes to cross a boiling channel
_LARGEST_CHANGE = 0.5  # of a plane's pressure in a step or in tau, beyond the outlet's own change
# At the speed of sound a plane's pressure stops mattering to its own balance. Stopping short keeps each solve stable.
_LEAST_DIAGONAL = 0.6
_LEAST_VOLUME_FLOW = 1e-12  # m3/s
# Columns of `Workspace.recurrence`.
_GAIN, _SHIFT = range(2)


@subroutine
def follow_pressure(
    old: Records[Plane], new: Records[Plane], outlet: float, rate: float, damping: float, recurrence: Array
) -> int:
    """Set the new planes' pressures, 1 / `rate` seconds on. Return the plane that moves most for its pressure.

    `damping` is the share of the unbalanced drop to make up.
    """
    weight, last = 1 / (1 + RELAXATION_TIME * rate), len(old) - 1
    # Going up, the change in the volume flow that storage makes is kept as slope * d + offset.
    slope = offset = 0.0
    for k in range(1, last + 1):
        below, plane = old[k - 1], old[k]
        on_below = weight * (0.5 * plane.resistance - below.momentum_per_flow)
        on_top = weight * (0.5 * plane.resistance + plane.momentum_per_flow)
        # A cell's storage is put down to the plane below it, which is upwind for a change that comes from the outlet.
        slope -= plane.capacity * rate
        offset += plane.capacity * below.pressure_rate * (rate > 0)
        # Friction and momentum go as the square of a flow that storage changes.
        on_storage = 2 * weight * plane.resistance
        on_own_storage = 2 * weight * abs(plane.momentum_per_flow) * plane.capacity
        diagonal = max(1 + on_below * below.contraction, _LEAST_DIAGONAL) - on_storage * slope + on_own_storage * rate
        unbalanced = damping * weight * (plane.drop - below.pressure + plane.pressure)
        gain = max(1 - on_top * plane.contraction, 0.0) / diagonal
        shift = (unbalanced + on_storage * offset + on_own_storage * below.pressure_rate * (rate > 0)) / diagonal
        recurrence[k, _GAIN], recurrence[k, _SHIFT] = gain, shift  # d_below = gain d + shift
        slope, offset = slope * gain, offset + slope * shift

    outlet_change = change = outlet - old[last].pressure
    most_moved, largest = last, 0.0
    for k in range(last, -1, -1):
        before, limit = old[k].pressure, _LARGEST_CHANGE * weight * old[k].pressure
        change = min(max(change, outlet_change - limit), outlet_change + limit)
        new[k].pressure = min(max(before + change, MIN_PRESSURE), MAX_PRESSURE) if k < last else outlet
        change = new[k].pressure - before
        new[k].pressure_rate = change * rate
        if abs(change) > largest * before:
            most_moved, largest = k, abs(change) / before
        change = recurrence[k, _GAIN] * change + recurrence[k, _SHIFT]
    return most_moved


@kernel
def has_pressures(water: Water) -> bool:
    """Return whether any march has yet given the planes their drops."""
    return water.planes[1].drop != 0


@subroutine
def set_water(work: Workspace, planes: Records[Plane]) -> None:
    for k in range(len(planes)):
        saturate(work.saturation_table, planes[k].pressure, work.saturated[k])


@subroutine
def describe_planes(duct: Duct, work: Workspace, step: Step) -> None:
    """Give the new cells their pressure drops, and the planes the coefficients with which the next step starts."""
    new, rate = step.new, step.stencil.rate
    for k in range(len(new.planes)):
        water, i = work.saturated[k], max(k - 1, 0)
        # Clausius-Clapeyron gives dT_sat/dp, and `expansion` is the volume of vapour that a joule makes.
        expansion = water.expansion / water.latent_heat
        warming = water.saturation_temperature * expansion
        area = drop = friction = momentum = volume_flow = capacity = contraction = 0.0
        for c in range(len(duct.nodes)):
            node, top = duct.nodes[c, i], work.faces[k, c]
            cell = new.cells[c, i] if k > 0 else new.ends[c, INLET]
            area += node.area
            momentum += top.flow * speed(top)
            vapour_flow, liquid_flow = cell.flow_quality * abs(cell.flow), (1 - cell.flow_quality) * abs(cell.flow)
            volume_flow += vapour_flow / cell.vapour_density + liquid_flow / cell.liquid_density
            # m3/kg/Pa that the liquid flashes. Subcooled liquid does not, though its bubbles answer to the pressure.
            flashing = water.liquid_heat_capacity * warming * expansion * _nearness_to_flashing(cell, water)
            contraction += vapour_flow / (cell.vapour_density * water.pressure) + liquid_flow * flashing
            if k > 0:
                bottom = work.faces[k - 1, c]
                cell.pressure_drop = bottom.pressure - top.pressure
                drop += node.area * (cell.pressure_drop - inertial_drop(node, top, rate))
                friction += node.area * abs(irreversible_drop(node, bottom, top))
                per_volume = cell.void / water.pressure + (1 - cell.void) * cell.liquid_density * flashing
                capacity += node.area * node.length * per_volume
                if cell.void > 0:  # the wall follows the boiling point, and gives up its heat
                    capacity += work.sources[c, i].conductance * new.clock.step * warming * expansion
        plane, per_flow = new.planes[k], 1 / (area * (volume_flow + _LEAST_VOLUME_FLOW))
        plane.drop, plane.resistance, plane.momentum_per_flow = drop / area, friction * per_flow, momentum * per_flow
        plane.capacity, plane.contraction = capacity, contraction


@subroutine
def split_drop(duct: Duct, work: Workspace, step: Step) -> None:
    """Give the clock the parts of the drop between the plena, with each channel weighted by its inlet's area."""
    now, total_area = step.new.clock, 0.0
    for c in range(len(duct.nodes)):
        total_area += duct.nodes[c, 0].area
    friction = loss = gravity = inertia = 0.0
    for c in range(len(duct.nodes)):
        weight = duct.nodes[c, 0].area / total_area
        for i in range(duct.nodes.shape[1]):
            node, bottom, top = duct.nodes[c, i], work.faces[i, c], work.faces[i + 1, c]
            friction += weight * friction_drop(node, bottom, top)
            loss += weight * loss_drop(node, bottom, top)
            gravity += weight * gravity_drop(node, bottom, top)
            inertia += weight * inertial_drop(node, top, step.stencil.rate)
        loss += weight * step.new.ends[c, INLET].pressure_drop
    now.friction_drop, now.loss_drop, now.gravity_drop, now.inertia_drop = friction, loss, gravity, inertia


@subroutine
def smooth_backflow(new: Water) -> None:
    """Average neighbouring planes' drops, keeping their sum, wherever a channel flows backwards.

    Equation (12) is upwind for a forward flow. Against it, alternate planes would flash and collapse.
    """
    passed_up = 0.0
    for k in range(1, len(new.planes)):
        passed_on = 0.0
        for c in range(len(new.cells) * (k < len(new.planes) - 1)):
            if new.cells[c, k - 1].flow < 0:
                passed_on = 0.25 * (new.planes[k].drop - new.planes[k + 1].drop)
        new.planes[k].drop += passed_up - passed_on
        passed_up = passed_on


@kernel
def _nearness_to_flashing(cell: Cell, water: Saturated) -> float:
    """Return 1 for saturated liquid, 0 for liquid with no vapour in it, and between these in subcooled boiling."""
    latent = cell.flow_quality * water.latent_heat
    return latent / (latent + water.liquid_enthalpy - cell.liquid_enthalpy) if latent > 0 else 0.0


def is_choked(planes: Records[Plane]) -> Array:
    """Return for each row of planes whether the outlet's momentum flux falls faster than its pressure rises."""
    outlet = planes[:, -1]
    return outlet["momentum_per_flow"] * outlet["contraction"] > 1
