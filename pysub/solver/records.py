"""The structured arrays that the kernels work on. Everything is SI. A node's state is that at the top of its cell."""

from typing import NamedTuple

import numpy as np

from pysub.arrays import Array, Records
from pysub.closures.choices import KINDS
from pysub.water.lookup import SATURATION_FIELDS, Water


def floats(*names: str) -> np.dtype:
    return np.dtype([(name, np.float64) for name in names])


# What is fixed for a whole channel. The closures are positions in `closures.choices`.
SETUP = floats(*KINDS, "roughness", "heated_perimeter", "least_mass_flux")

# What is fixed for one cell.
NODE = floats(
    "length",
    "area",
    "diameter",  # hydraulic
    "loss",  # local loss coefficient
    "flux_per_watt",  # heat generated per unit of wetted wall, over the channel's power
    "pressure_offset",  # properties are evaluated this far above the outlet pressure
)

# One radial point of a wall, per unit of its wetted surface. Point 0 lies on that surface.
RING_MESH = floats(
    "material",
    "volume",
    "source_share",
    "reach",  # distance over relative area to the previous point: the resistance times the conductivity
    "contact",  # further resistance to the previous point: a gas gap
)

# Boundary conditions at one time.
BOUNDARY = floats("time", "flow", "inlet_enthalpy", "pressure", "power")

# The state of a whole channel at one time.
CLOCK = floats(
    *BOUNDARY.names or (),
    "step",  # the step that led here
    "next_step",
    "smooth",  # 1 if the next step may extrapolate from this one
    "unsteadiness",
    "mass_gained",  # kg that has flowed in, less what has flowed out
    "energy_gained",  # J likewise, plus the heat generated
)

CELL = floats(
    "enthalpy",  # of the flow that this cell sends up at the reference mass flux
    "entry_enthalpy",  # that this fluid had at the inlet
    "onset",  # quality of net vapour generation
    "density",
    "energy",  # internal, per volume
    "void",
    "temperature",  # of the liquid, or of the vapour once no liquid is left
    "inertia",  # kg/m3 that a change of enthalpy has to heat
    "flow",  # kg/s through the top face
    "energy_flow",  # W through the top face
    "flow_rise",  # kg/s2
    "pressure_drop",  # in a bundle alone; a tube's is worked out when it is asked for
    "flow_share",  # in a bundle alone: of the inlet flow, as the void closures see it
    "superheat",  # J per kg of flow, held in the vapour instead of evaporating droplets
    "vapour_temperature",
)

WALL = floats(
    "temperature",  # at the wetted surface
    "flux",  # reaching the water
    "dry",  # share of the cell that is beyond the crisis
    "critical_flux",  # handed in for dry nodes
    "can_wet",  # 1 if dry but cool enough for the critical flux to matter
    "in_steam",  # 1 if there is no liquid left to wet it
    "response",  # of the temperature to the fluid's
    "conductance",  # by which the flux falls as the surface warms
)

RING = floats("temperature", "heat", "gain", "capacity")

# One cell's water at its own pressure, and the sources that act on it during a step.
LOCAL = floats(
    *SATURATION_FIELDS,
    "distribution",
    "drift",
    "nucleation",
    "reference_flux",  # kg/m2/s given to the void closures
    "wall_flux",  # W/m2 given to them
    "heat",  # W from the walls at the old fluid temperature
    "heat_conductance",  # W/K by which that falls as the fluid warms
    "dry_heat",  # the part of `heat` that comes from dry walls
    "dry_conductance",
    "lateral_flow",  # kg/s in from neighbouring channels
    "lateral_energy",  # W in from them; lateral_exchange times this cell's enthalpy goes out
    "lateral_exchange",
)


class Tables(NamedTuple):
    water: Water
    solids: Array


class Channels(NamedTuple):
    """Independent channels with equal numbers of nodes and rings. The first axis of each array is the channel."""

    setup: Records
    nodes: Records
    mesh: Records


class States(NamedTuple):
    """Snapshots: the first axis is the channel in a set of steady states, or the time in a transient."""

    clock: Records
    cells: Records
    walls: Records
    rings: Records

    def between(self, first: int, last: int) -> "States":
        """Return a view of the snapshots from `first` to `last`, both included."""
        return States(*(part[first : last + 1] for part in self))


class Stencil(NamedTuple):
    """A backward-difference step: dU/dt = (U - U_old - memory (U_old - U_older)) * rate."""

    rate: float
    memory: float


def empty_states(count: int, nodes: int, rings: int) -> States:
    return States(
        np.zeros(count, CLOCK),
        np.zeros((count, nodes), CELL),
        np.zeros((count, nodes), WALL),
        np.zeros((count, nodes, rings), RING),
    )
