"""The water's part of a step: the march, and in a bundle the crossflows that agree with it."""

from pysub.kernel import kernel, shared_subroutine, subroutine
from pysub.solver.crossflow import estimate_correction, largest_flux_change, refine_correction
from pysub.solver.krylov import adopt_direction, combine, descend
from pysub.solver.lateral import CORRECTION, LAST_CORRECTION, LAST_CROSSFLOW, REMAINDER, Lateral
from pysub.solver.march import march
from pysub.solver.momentum import cell_drop
from pysub.solver.pressure import describe_planes
from pysub.solver.problem import Duct
from pysub.solver.state import CROSSFLOW_BALANCE, ENERGY_BALANCE, Step, Water, Workspace, note_failure

_STEADY_ITERATIONS, _TRANSIENT_ITERATIONS = 40, 15
_STRICT_ITERATIONS = 6
_SWEEP_TIME = 0.1  # s, about that in which a disturbance is swept away: a false inertia hides so much of a correction
_SINGLE_MARCHES = 4
_LARGEST_FLUX_CHANGE = 0.4  # of the mean, in one iteration
_LEAST_MASS_FLUX = 5.0  # kg/m2/s: the tolerance shrinks no further as the flow stops


@shared_subroutine
def solve_flow(
    duct: Duct, work: Workspace, lateral: Lateral | None, step: Step, tolerance: float, is_cautious: bool
) -> float:
    """Fill in the new water, whose planes' properties are in `work`, and return `march`'s Courant number.

    A bundle's new cells and crossflows hold the first iterate. `tolerance` is the mass flux that may be left
    unresolved, over the mean; mass and energy balance whatever it is. A cautious solve takes half steps, unaccelerated.
    """
    courant, remembered = 0.0, -1
    for iteration in range(_STEADY_ITERATIONS if step.stencil.rate == 0 else _TRANSIENT_ITERATIONS):
        # A march takes some exchanges from the one before. Where that slows the iteration, two are worth their cost.
        for _ in range(2 if step.stencil.rate == 0 and iteration >= _SINGLE_MARCHES else 1):
            courant = march(duct, work, lateral, step)
        if step.new.clock.failure == ENERGY_BALANCE:
            return courant
        if lateral is None:
            _set_pressures(duct, work, step.stencil.rate)
            describe_planes(duct, work, step)
            return courant
        estimate_correction(duct, work.faces, lateral, step)
        change, channel, node = largest_flux_change(lateral, lateral.by_gap[CORRECTION])
        mass_flux = _mean_mass_flux(duct, step)
        if step.stencil.rate > 0 and iteration > _STRICT_ITERATIONS:
            # Reversing flow has kinks at which iterations stall. A transient makes up the momentum in its next step.
            tolerance *= 2
        if step.stencil.rate == 0:
            change *= 1 + step.inertia_rate * _SWEEP_TIME
        lateral.watch[0].change = change / mass_flux
        if change < tolerance * mass_flux or lateral.watch[0].is_cancelled:
            describe_planes(duct, work, step)
            return courant
        note_failure(step.new.clock, CROSSFLOW_BALANCE, channel, node, change / mass_flux)  # until the next march
        refine_correction(duct, work.faces, lateral, step, tolerance * mass_flux)
        if is_cautious:
            _move(lateral, step, 0.5, mass_flux)
        else:
            remembered = _accelerate(lateral, step, remembered, mass_flux)
    return courant


@subroutine
def copy_water(source: Water, target: Water) -> None:
    """Copy all but the clock."""
    for k in range(len(source.planes)):
        target.planes[k] = source.planes[k]
    for c in range(source.cells.shape[0]):
        for i in range(source.cells.shape[1]):
            target.cells[c, i] = source.cells[c, i]
        for end in range(source.ends.shape[1]):
            target.ends[c, end] = source.ends[c, end]
    for i in range(source.crossflow.shape[0]):
        for g in range(source.crossflow.shape[1]):
            target.crossflow[i, g] = source.crossflow[i, g]


@kernel
def _set_pressures(duct: Duct, work: Workspace, rate: float) -> None:
    """Sum the drops of channels that no gap joins."""
    for c in range(len(duct.nodes)):
        for i in range(duct.nodes.shape[1] - 1, -1, -1):
            bottom, top = work.faces[i, c], work.faces[i + 1, c]
            bottom.pressure = top.pressure + cell_drop(duct.nodes[c, i], bottom, top, rate)


@kernel
def _mean_mass_flux(duct: Duct, step: Step) -> float:
    """Expansion can far outrun a failing inlet flow, so the mean is over all cells."""
    flow = area = 0.0
    for c in range(len(duct.nodes)):
        for i in range(duct.nodes.shape[1]):
            flow += abs(step.new.cells[c, i].flow)
            area += duct.nodes[c, i].area
    return max(flow / area, _LEAST_MASS_FLUX * (step.stencil.rate > 0))


@subroutine
def _accelerate(lateral: Lateral, step: Step, remembered: int, mass_flux: float) -> int:
    """Move the crossflows by Anderson's blend of the Newton steps so far, which allows for the void's feedback.

    Take and return how many directions are remembered, or -1 if not even the last iterate is.
    """
    vectors, directions, crossflow = lateral.by_gap, lateral.anderson, step.new.crossflow
    correction, remainder = vectors[CORRECTION], vectors[REMAINDER]
    if remembered == len(directions.moves):
        remembered = 0
    if remembered >= 0:
        combine(directions.moves[remembered], 1.0, crossflow, -1.0, vectors[LAST_CROSSFLOW])
        combine(directions.effects[remembered], 1.0, vectors[LAST_CORRECTION], -1.0, correction)
        remembered = remembered + 1 if adopt_direction(directions, remembered) else 0
    remembered = max(remembered, 0)
    combine(vectors[LAST_CROSSFLOW], 1.0, crossflow, 0.0, crossflow)
    combine(vectors[LAST_CORRECTION], 1.0, correction, 0.0, correction)

    combine(remainder, 1.0, correction, 0.0, correction)
    combine(correction, 0.0, remainder, 0.0, remainder)
    for k in range(remembered):
        descend(directions, k, correction, remainder)
    combine(correction, 1.0, correction, 1.0, remainder)
    return remembered if _move(lateral, step, 1.0, mass_flux) else 0


@subroutine
def _move(lateral: Lateral, step: Step, share: float, mass_flux: float) -> bool:
    """Add a share of the correction to the crossflows, less if it is too large. Return whether it was not."""
    crossflow, correction = step.new.crossflow, lateral.by_gap[CORRECTION]
    excess = largest_flux_change(lateral, correction)[0] / (_LARGEST_FLUX_CHANGE * mass_flux)
    combine(crossflow, 1.0, crossflow, share / max(excess, 1.0), correction)
    return excess <= 1
