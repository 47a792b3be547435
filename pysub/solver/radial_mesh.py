"""Radial meshes of heated walls and fuel rods, per unit of wetted surface."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pysub.arrays import Records
from pysub.closures.solids import SOLIDS
from pysub.solver.records import RING_MESH


class Layer(NamedTuple):
    material: str
    depth: float  # m from the wetted surface to the layer's near side
    thickness: float
    points: int
    heated: bool
    contact_conductance: float = np.inf  # W/m2/K across the gap to the layer before, on this layer's surface


def wall_layers(material: str, thickness: float) -> tuple[Layer, ...]:
    """A wall heated through its volume and insulated behind."""
    return (Layer(material, 0.0, thickness, 3, True),)


def rod_layers(radius: float, cladding: str, thickness: float, gap: float, gap_conductance: float) -> tuple[Layer, ...]:
    """Cladding, a gas gap and a solid pellet that generates all the heat."""
    depth = thickness + gap
    return Layer(cladding, 0.0, thickness, 2, False), Layer("uo2", depth, radius - depth, 9, True, gap_conductance)


@lru_cache(maxsize=1024)
def radial_mesh(layers: tuple[Layer, ...], curvature: float) -> Records:
    """Mesh layers behind a surface whose curvature is 1/r in a tube, -1/r on a rod and 0 if flat.

    Points lie on the layers' faces, which makes the steady temperatures exact for a constant conductivity.
    """
    rows = []
    for layer in layers:
        spacing, far_side = layer.thickness / (layer.points - 1), layer.depth + layer.thickness
        for point in range(layer.points):
            depth = layer.depth + point * spacing
            near, far = max(depth - spacing / 2, layer.depth), min(depth + spacing / 2, far_side)
            volume = (far - near) * (1 + curvature * (near + far) / 2)
            area = 1 + curvature * near
            link = (spacing / area, 0.0) if point else (0.0, 1 / (area * layer.contact_conductance))
            rows.append((list(SOLIDS).index(layer.material), volume, volume * layer.heated, *link))
    mesh = np.array(rows, RING_MESH)
    mesh["source_share"] /= mesh["source_share"].sum()
    return mesh
