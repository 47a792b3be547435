"""Turns a bundle case into the solver's arrays."""

import numpy as np

from pysub.arrays import Array, Records
from pysub.case.bundle import Bundle
from pysub.case.meshing import cell_at, solid_layers
from pysub.case.schema import Case
from pysub.solver.bundle.records import Coefficients, Lattice
from pysub.solver.radial_mesh import radial_mesh
from pysub.solver.records import Channels

_LEAST_GAP_SHARE = 0.02  # what is left of a gap that a blockage closes


def spacer_grids(bundle: Bundle) -> list[tuple[float, float]]:
    """Return every spacer's height and loss coefficient, lowest first."""
    return sorted((height, spacer.coefficient) for spacer in bundle.spacers for height in spacer.heights)


def lumped_spacers(bundle: Bundle, lumped: Channels, edges: Array) -> None:
    for height, coefficient in spacer_grids(bundle):
        lumped.nodes["loss"][0, cell_at(edges, height)] += coefficient


def lattice_of(case: Case, lumped: Channels, edges: Array) -> Lattice:
    """Divide the bundle, meshed as one `lumped` channel, into its subchannels."""
    bundle = case.bundle
    assert bundle is not None
    layout, surfaces = bundle.layout, bundle.heated_surfaces
    nodes: Records = np.repeat(lumped.nodes, len(layout.areas), axis=0)
    open_share = _blockages(bundle, nodes, edges)
    nodes["area"] = layout.areas[:, None] * open_share
    nodes["diameter"] = 4 * nodes["area"] / layout.wetted_perimeters[:, None]

    rods, channels, perimeters = (
        layout.surface_rods[surfaces],
        layout.surface_channels[surfaces],
        bundle.surface_perimeters[surfaces],
    )
    heat = bundle.rod_powers[rods] * layout.surface_shares[surfaces]
    relative_flux = heat / heat.sum() * perimeters.sum() / perimeters
    # A blockage is taken to coat the walls of its channel, and so to narrow its gaps.
    coating = (1 - open_share) * (layout.areas / layout.wetted_perimeters)[:, None]
    narrowed = layout.gap_widths - coating[layout.gap_channels].sum(axis=1).T
    inflow = layout.areas * np.array(bundle.inlet_flow or 1.0)
    curvatures = (-2 / layout.rod_diameters[rods]).tolist()
    return Lattice(
        setup=lumped.setup,
        nodes=nodes,
        inlet_shares=inflow / inflow.sum(),
        heated_perimeters=np.bincount(channels, perimeters, len(nodes)),
        gap_channels=np.ascontiguousarray(layout.gap_channels),
        gap_widths=np.ascontiguousarray(np.maximum(narrowed, _LEAST_GAP_SHARE * layout.gap_widths)),
        gap_distances=layout.gap_distances,
        surface_channels=channels,
        surface_perimeters=perimeters,
        surface_flux=np.outer(relative_flux, lumped.nodes["flux_per_watt"][0]),
        meshes=np.array([radial_mesh(solid_layers(bundle, curvature), curvature) for curvature in curvatures]),
        coefficients=Coefficients(*(getattr(bundle, name) for name in Coefficients._fields)),
    )


def _blockages(bundle: Bundle, nodes: Records, edges: Array) -> Array:
    """Add each blockage's loss to `nodes`, and return the share of every cell's area that is open."""
    open_share = np.ones(nodes.shape)
    for blockage in bundle.blockages:
        # A node's area is that of its top face. Even a thin plate closes one face fully.
        inside = np.minimum(edges[1:] - blockage.start, blockage.end - edges[1:])
        closure = np.clip((inside + 1e-9) / (blockage.taper + 1e-12), 0, 1)
        closure[inside.argmax()] = 1.0
        channels, throat = np.unique(blockage.channels) - 1, blockage.open_fraction
        profile = 1 - closure * (1 - throat)
        open_share[channels] = np.minimum(open_share[channels], profile)
        # By default a sudden expansion (Borda-Carnot), on the velocity in the throat.
        loss = (1 - throat) ** 2 if blockage.coefficient is None else blockage.coefficient
        # It acts in the cell after the throat, which averages the velocity heads at its two faces.
        after = min(np.flatnonzero(closure == 1)[-1] + 1, len(profile) - 1)
        nodes["loss"][channels, after] += loss * 2 / (1 + (throat / profile[after]) ** 2)
    return open_share
