"""Turns a tube's case, and any columns of its variants, into a problem."""

import numpy as np

from pysub.arrays import Array, Values
from pysub.case.columns import Columns, boundaries_of, section_of, value_of
from pysub.case.duct_meshing import mesh_of, setup_of, solids_of, timing_of, vertical_nodes
from pysub.case.plenum_meshing import fit_outlet, pump_curve_of, single_ports
from pysub.case.schema import Case
from pysub.case.tube import Tube
from pysub.chf.conditions import Section
from pysub.closures.friction import rectangle_friction
from pysub.closures.wet_wall import lattice_factor, rectangle_nusselt
from pysub.solver.problem import Ducts, Problem, Surface
from pysub.solver.radial_mesh import plate_layers, radial_meshes


def tube_problem(case: Case, columns: Columns) -> Problem:
    """Return one duct a row of the columns, which must be valid; with no columns, the case itself."""
    tube = case.tube
    assert tube is not None
    count = len(next(iter(columns.values()))) if columns else 1
    section, losses = section_of(case, columns), tube.local_losses
    length = _for_each(count, value_of(case, columns, "tube.heated_length"))
    heated_area, mesh = length * section.heated_perimeter, mesh_of(case, losses)

    faces = length[:, None] * mesh.faces
    nodes = vertical_nodes(tube, (count, 1), length[:, None, None] * mesh.lengths, faces[0], losses)
    nodes["area"].T[...] = section.area
    nodes["diameter"].T[...] = 4 * section.area / section.wetted_perimeter
    fit_outlet(case, nodes, faces[0])
    ports, surfaces = single_ports(case, count), Surface.zeros(count, 1)
    surfaces["perimeter"][:, 0], surfaces["rod_share"] = section.heated_perimeter, 1.0
    convection_factor: Values = 1.0
    if tube.pitch:
        pitch_ratio = value_of(case, columns, "tube.pitch") / value_of(case, columns, "tube.rod_diameter")
        convection_factor = lattice_factor(pitch_ratio, square=True)
    setup, conditions = setup_of(case, count, convection_factor, ports), {"section": np.array(float(_kind_of(tube)))}
    if tube.gap and tube.width:
        conditions["width"] = np.array(tube.width)
        setup["laminar_friction"] = rectangle_friction(tube.gap / tube.width)
        if tube.heated != "one":
            setup["laminar_nusselt"] = rectangle_nusselt(tube.gap / tube.width)
    if plate := tube.plate:
        solids = radial_meshes(plate_layers(plate.cladding_thickness, plate.meat_thickness), np.zeros(count))
    else:
        solids = solids_of(tube, _for_each(count, section.curvature))
    return Problem(
        ducts=Ducts(
            setup=setup,
            nodes=nodes,
            ports=ports,
            surfaces=surfaces,
            radial_meshes=solids[:, None],
        ),
        faces=faces,
        flux_per_watt=mesh.power_density / heated_area[:, None, None],
        boundaries=boundaries_of(case, columns, count),
        heated_length=length,
        heated_area=heated_area,
        has_fuel=bool(tube.fuel_rod or plate),
        conditions=conditions,
        pump_curve=pump_curve_of(case),
        timing=timing_of(case) if case.is_transient else None,
    )


def _for_each(count: int, values: Values) -> Array:
    column = np.empty(count)
    column[:] = values
    return column


def _kind_of(tube: Tube) -> Section:
    if tube.diameter:
        return Section.ANNULUS if tube.rod_diameter else Section.TUBE
    return Section.LATTICE_CELL if tube.pitch else Section.PLATE if tube.gap else Section.OTHER
