"""The mixture's axial momentum balance, equation (4), which gives the pressure once the flows are known."""

from pysub.closures.friction import single_phase_gradient, two_phase_gradient
from pysub.kernel import kernel, subroutine
from pysub.solver.problem import Duct, Node, Setup
from pysub.solver.state import INLET, Cell, Face, Water, Workspace
from pysub.water.layout import VISCOSITY
from pysub.water.lookup import Saturated, liquid_at, read, vapour_at

_STILL = 0.01  # of the reference mass flux; in slower flow the friction keeps the coefficient that it has there


@subroutine
def set_forces(duct: Duct, work: Workspace, new: Water) -> None:
    """Give each face the terms of the momentum balance of the water that crosses it, per squared mass flow.

    The viscosities have a loop of their own, which is short enough for the processor to overlap their look-ups.
    """
    for k in range(len(work.faces)):
        for c in range(len(duct.nodes)):
            water, cell = work.saturated[k], new.cells[c, k - 1] if k > 0 else new.ends[c, INLET]
            is_wet = cell.flow_quality < 1
            place = liquid_at(water, cell.liquid_enthalpy) if is_wet else vapour_at(water, cell.vapour_enthalpy)
            work.faces[k, c].viscosity = read(work.water_table, water, place, VISCOSITY)
    for k in range(len(work.faces)):
        for c in range(len(duct.nodes)):
            cell = new.cells[c, k - 1] if k > 0 else new.ends[c, INLET]
            _set_face(duct.setup, duct.nodes[c, max(k - 1, 0)], work.saturated[k], cell, work.faces[k, c])
    for c in range(len(duct.nodes)):
        new.ends[c, INLET].pressure_drop = duct.ports[c].loss * velocity_head(work.faces[0, c])


@kernel
def _set_face(setup: Setup, node: Node, water: Saturated, cell: Cell, face: Face) -> None:
    quality, mass_flux = cell.flow_quality, max(abs(cell.flow) / node.area, _STILL * face.reference_flux)
    density, viscosity = cell.liquid_density if quality < 1 else cell.vapour_density, face.viscosity
    if 0 < quality < 1:
        friction = two_phase_gradient(
            choice=setup.friction,
            quality=quality,
            mass_flux=mass_flux,
            diameter=node.diameter,
            roughness=setup.roughness,
            laminar=setup.laminar_friction,
            liquid=(density, viscosity),
            vapour=(water.vapour_density, water.vapour_viscosity),
            surface_tension=water.surface_tension,
        )
        face.volume = quality**2 / (cell.void * cell.vapour_density) + (1 - quality) ** 2 / ((1 - cell.void) * density)
    else:
        friction = single_phase_gradient(
            mass_flux, node.diameter, setup.roughness, setup.laminar_friction, density, viscosity
        )
        face.volume = 1 / density
    face.area, face.density = node.area, cell.density
    face.friction = friction / (mass_flux * node.area) ** 2
    face.flow_volume = quality / cell.vapour_density + (1 - quality) / cell.liquid_density
    face.head = 0.5 * face.flow_volume / node.area**2


@kernel
def speed(face: Face) -> float:
    """Return the velocity in m/s at which momentum crosses a face."""
    return face.flow * face.volume / face.area


@kernel
def mean_area(bottom: Face, top: Face) -> float:
    """The harmonic mean makes a change of area follow Bernoulli; its loss is in the node's coefficient."""
    return 2 * bottom.area * top.area / (bottom.area + top.area)


@kernel
def irreversible_drop(node: Node, bottom: Face, top: Face) -> float:
    return friction_drop(node, bottom, top) + loss_drop(node, bottom, top)


@kernel
def friction_drop(node: Node, bottom: Face, top: Face) -> float:
    """Return the pressure lost to a cell's walls, by the trapezoid rule."""
    return (
        0.5 * node.length * (bottom.friction * bottom.flow * abs(bottom.flow) + top.friction * top.flow * abs(top.flow))
    )


@kernel
def velocity_head(face: Face) -> float:
    """Return G |G| / (2 rho), with the homogeneous density."""
    return face.head * face.flow * abs(face.flow)


@kernel
def loss_drop(node: Node, bottom: Face, top: Face) -> float:
    return 0.5 * node.loss * (velocity_head(bottom) + velocity_head(top)) + node.top_loss * velocity_head(top)


@kernel
def gravity_drop(node: Node, bottom: Face, top: Face) -> float:
    return 0.5 * (bottom.density + top.density) * node.gravity * node.length


@kernel
def inertial_drop(node: Node, top: Face, rate: float) -> float:
    """Return the pressure that speeds up a cell's flow: length / area times dW/dt."""
    return (top.flow - top.past_flow) * rate * node.length / top.area


@kernel
def cell_drop(node: Node, bottom: Face, top: Face, rate: float) -> float:
    """Return p_bottom - p_top = friction + loss + weight + the rise in momentum flux + inertia."""
    weight = gravity_drop(node, bottom, top)
    acceleration = (top.flow * speed(top) - bottom.flow * speed(bottom)) / mean_area(bottom, top)
    return irreversible_drop(node, bottom, top) + weight + acceleration + inertial_drop(node, top, rate)
