"""What the meshing of tubes and of bundles shares."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from pysub.arrays import Array, Records, copy_of
from pysub.case.axial_mesh import AxialMesh, Refinement, axial_mesh, cell_above
from pysub.case.duct import Duct, FuelRod, Wall
from pysub.case.plenum_meshing import set_circuit, set_drive
from pysub.case.power_meshing import guiding_shape
from pysub.case.schema import MAX_CELLS, Case
from pysub.closures.choices import GRAVITY, KINDS
from pysub.closures.wet_wall import TUBE_NUSSELT
from pysub.errors import InputError
from pysub.solver.problem import Boundary, Node, Port, RadialPoint, Setup, Timing, boundaries_at
from pysub.solver.radial_mesh import radial_meshes, rod_layers, wall_layers

POWER_RAMP = 1.0  # s over which a cold start brings its power up
_RISER_FOOT = 0.1  # of a usual cell
_DEFAULT_WALL = Wall.model_construct()

Loss = tuple[float, float]  # a height in m, and a loss coefficient


def mesh_of(case: Case, losses: Sequence[Loss], refinements: Sequence[Refinement] = (), channels: int = 1) -> AxialMesh:
    """Return a case's mesh, in shares of its heated length. `refinements` are in metres."""
    duct = case.duct
    length, riser = duct.heated_length, duct.riser.length if duct.riser else 0.0
    if riser:  # the area changes over one cell, which must be short
        refinements = [*refinements, Refinement(duct.top, duct.top, _RISER_FOOT * length / case.nodes)]
    shape, power_breaks = guiding_shape(case)
    mesh = axial_mesh(
        case.nodes,
        shape,
        (duct.unheated_inlet / length, (duct.unheated_outlet + riser) / length),
        tuple(height / length for height in (*(height for height, _ in losses), *power_breaks)),
        tuple(Refinement(start / length, end / length, size / length) for start, end, size in refinements),
    )
    if (cells := channels * len(mesh.lengths)) > 3 * MAX_CELLS:
        problem = f"with the faces that its features need, this makes {cells:,} cells; the limit is {3 * MAX_CELLS:,}"
        raise InputError(case.document.message("nodes", problem))
    if case.power.distribution:  # `completed` shapes a uniform power
        return mesh._replace(power_density=np.diff(mesh.faces.clip(0, 1)) / mesh.lengths)
    return mesh


def vertical_nodes(
    duct: Duct, shape: tuple[int, int], lengths: Array, faces: Array, losses: Sequence[Loss]
) -> Records[Node]:
    """Return nodes by (duct, channel, node), without their cross-sections. The losses are placed by `faces`."""
    nodes = Node.zeros(*shape, lengths.shape[-1])
    nodes["length"], nodes["gravity"] = lengths, GRAVITY * duct.upwardness
    for height, coefficient in losses:
        nodes["loss"][..., cell_above(faces, height)] += coefficient
    return nodes


def setup_of(case: Case, count: int, convection_factor: Array | float, ports: Records[Port]) -> Records[Setup]:
    setup = Setup.zeros(count)
    for kind, names in KINDS.items():
        setup[kind] = names.index(getattr(case.closures, kind))
    setup["roughness"], setup["convection_factor"] = case.duct.roughness, convection_factor
    direct, factors = case.power.direct_heating, case.power.hot_channel_factors
    setup["solid_share"], setup["direct_share"] = (1 - direct) * factors.heat_flux, direct * factors.enthalpy_rise
    setup["delivery"] = factors.enthalpy_rise / factors.heat_flux
    setup["laminar_friction"], setup["laminar_nusselt"] = 1.0, TUBE_NUSSELT
    set_circuit(case, setup, ports)
    return setup


def solids_of(duct: Duct, curvature: Array) -> Records[RadialPoint]:
    """Return the radial mesh behind each of some surfaces."""
    if len(curvature) == 1:
        return copy_of(_single_solid(duct.fuel_rod, duct.wall, float(curvature[0])))
    return _solids(duct.fuel_rod, duct.wall, curvature)


@lru_cache(maxsize=64)
def _single_solid(rod: FuelRod | None, wall: Wall | None, curvature: float) -> Records[RadialPoint]:
    return _solids(rod, wall, np.array([curvature]))


def _solids(rod: FuelRod | None, wall: Wall | None, curvature: Array) -> Records[RadialPoint]:
    radius = -1 / np.minimum(curvature, -1e-9)[:, None]  # of a rod; as good as infinite otherwise
    if rod:
        layers = rod_layers(radius, rod.cladding, rod.cladding_thickness, rod.gap, rod.gap_conductance)
    else:
        wall = wall or _DEFAULT_WALL
        layers = wall_layers(wall.material, np.minimum(wall.thickness, radius))
    return radial_meshes(layers, curvature)


def boundary_rows(case: Case) -> Records[Boundary]:
    """Return a case's boundary conditions at each time that it names."""
    unset = (0,) * (len(Boundary.dtype.names or ()) - len(case.boundaries[0]))
    rows = np.array([(*row, *unset) for row in case.boundaries], Boundary.dtype)
    set_drive(case, rows)
    return rows


def timing_of(case: Case) -> Timing:
    boundaries, time = boundary_rows(case), case.timing
    if time.start == "cold":
        times = np.array(sorted({*boundaries["time"].tolist(), POWER_RAMP}))
        boundaries = boundaries_at(boundaries, times)
        boundaries["power"] *= np.minimum(times / POWER_RAMP, 1.0)
    is_start_up = time.start == "cold" and not case.has_history
    return Timing(
        boundaries=boundaries,
        end=time.end,
        step=time.step,
        tolerance=time.tolerance,
        is_start_up=is_start_up,
        holds_drop=case.inlet.hold != "flow",
    )
