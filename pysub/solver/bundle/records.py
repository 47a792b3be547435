"""The arrays that describe a bundle and its flow between channels."""

from typing import NamedTuple

from pysub.arrays import Array, Records
from pysub.solver.records import floats

# The top face of a cell, or the inlet. Its forces are per squared mass flow, so that the crossflow solve can vary the
# flows while it holds the fluid's state.
FACE = floats(
    "area",
    "density",
    "friction",
    "volume",  # specific volume that carries momentum
    "head",
    "expansion",  # kg/s that the cell below gives up from its store; at the inlet, the inflow
    "past_flow",
    "drifting_energy",  # W carried beyond flow times enthalpy, in a transient
    "flow",  # these two are results of the crossflow solve
    "pressure",
)

# Scratch for one channel in the plane being marched.
MIXED = floats("enthalpy", "diagonal", "right_side", "flow", "received")


class Coefficients(NamedTuple):
    mixing: float
    momentum_mixing: float
    two_phase_mixing: float
    void_drift: float
    crossflow_loss: float


class Lattice(NamedTuple):
    setup: Records  # one record
    nodes: Records  # (channel, node)
    inlet_shares: Array  # of the total flow, by channel
    heated_perimeters: Array  # by channel
    gap_channels: Array  # (gap, 2); positive crossflow goes from the first to the second
    gap_widths: Array  # (node, gap)
    gap_distances: Array
    surface_channels: Array
    surface_perimeters: Array
    surface_flux: Array  # (surface, node): heat generated per unit of wall, over the bundle's power
    meshes: Records  # (surface, ring)
    coefficients: Coefficients


class Workspace(NamedTuple):
    local: Records  # (channel, node)
    faces: Records  # (face, channel)
    turbulent: Array  # (node, gap): kg/s exchanged each way
    mixed: Records  # (channel,)
