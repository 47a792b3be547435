"""The state of a duct, and the scratch space in which a step works. Everything is SI."""

import math
from typing import NamedTuple

import numpy as np

from pysub.arrays import Array, Record, Records, copy_of
from pysub.kernel import kernel, macro
from pysub.solver.problem import Boundary, Duct, Ducts
from pysub.water.lookup import Saturated

# What failed to balance, in `Clock.failure`.
NO_FAILURE, ENERGY_BALANCE, CROSSFLOW_BALANCE, PRESSURE_BALANCE, WALL_BALANCE, COURANT_LIMIT, PLENUM_BALANCE = range(7)
# The second axis of `States.ends`.
INLET, OUTLET = range(2)


class Clock(Boundary):
    """What a whole duct has at one time."""

    applied_power: float  # with which the step that led here was taken; see `heat.apply_power`
    flow_tolerance: float  # of a bundle's steady solve, over its mean mass flux, if that is looser than usual
    pressure_tolerance: float  # likewise, on the pressures at which properties are taken; infinite for one march
    reshaped_share: float  # of the power, that has the second of `Heating`'s two shapes
    step: float  # that led here
    next_step: float
    is_smooth: int  # whether the next step may extrapolate from this one
    unsteadiness: float  # what is going into or out of storage, over the flow
    peak_flow: float  # the highest inlet flow so far
    mass_gained: float  # kg that has flowed in, less what has flowed out
    energy_gained: float  # J likewise, plus the heat generated
    overheat: float  # the highest temperature of any solid, over that solid's limit
    slope_ratio: float  # d(drop)/d(flow) in the last step, over what friction and inertia alone would make it
    imbalance: float  # of the drop between the plena
    diversion_scale: float  # on each `Feed.diversion`
    unbalanced_time: float  # s so far in which the crossflows found no balance, and were set to zero
    loop_drop: float  # what a loop would supply at a steady state's flow
    # The parts of that drop, averaged over the channels. The rest is acceleration.
    friction_drop: float
    loss_drop: float
    gravity_drop: float
    inertia_drop: float
    failure: int
    failed_channel: int
    failed_node: int
    residual: float  # relative


class Plane(Record):
    """One height of a duct: the pressure at which its water's properties are taken, and how the flow answers to it."""

    pressure: float
    pressure_rate: float  # Pa/s
    drop: float  # Pa over the cell below, without the flow's inertia
    resistance: float  # that cell's friction and losses, over the volume flow
    momentum_per_flow: float  # the momentum flux, over the volume flow
    capacity: float  # m3 by which that cell's contents shrink for each Pa
    contraction: float  # m3/s by which the volume flow shrinks for each Pa


class Cell(Record):
    """The water that a cell holds, and what flows through its top face."""

    void: float
    vapour_share: float  # `Slip.share` at that void
    liquid_density: float
    vapour_density: float
    liquid_enthalpy: float
    vapour_enthalpy: float
    density: float
    energy: float  # internal, per volume
    temperature: float  # of the liquid, or of the vapour once no liquid is left
    flow: float  # kg/s
    vapour_flow: float
    energy_flow: float  # W
    slip_energy_flow: float  # W that the phases carry beyond flow times `side_enthalpy`
    # What `waves` holds back from the three flows before they reach the cell above.
    held_flow: float
    held_vapour_flow: float
    held_energy_flow: float
    boundary_density: float  # the part of `density` that `waves.boundary_density` adds
    evaporation: float  # kg/s, net of condensation
    flow_quality: float
    enthalpy: float  # of the flow
    # What leaves sideways is the flow that this void would make at its plane's mean mass flux. Mixing then evens out
    # the void, where the channel's own flux would drain a slow one of its vapour and so slow it further.
    side_quality: float
    side_enthalpy: float
    entry_enthalpy: float  # that this water had at the inlet
    pressure_drop: float  # at the inlet, that of its loss
    superheat: float  # J per kg of flow, held in the vapour instead of evaporating droplets
    vapour_temperature: float
    convection: float  # W/m2/K, from a wet wall to all of the flow as liquid


class Wall(Record):
    """One surface at one height."""

    temperature: float  # ahead of any quench front in the cell
    flux: float  # reaching the water
    dry: float  # the share of the cell's length that is past the crisis
    quenched: float  # the share of its solid that fronts have passed since it last dried
    wet_above: float  # the share of its length that a front has wetted from the top
    critical_flux: float  # by which a dry wall rewets
    in_crisis: int  # whether the DNBR is below 1


class Ring(Record):
    """One radial point of a solid."""

    temperature: float
    heat: float  # J stored behind each m2 of the surface


class States(NamedTuple):
    """The first axis of every array is the duct in a set of steady states, or the time in a transient."""

    clock: Records[Clock]
    planes: Records[Plane]  # (.., face), the inlet first
    cells: Records[Cell]  # (.., channel, node)
    ends: Records[Cell]  # (.., channel, 2): the water at the inlet, and what last left through the outlet
    walls: Records[Wall]  # (.., surface, node)
    rings: Records[Ring]  # (.., surface, node, point); a steady state needs no points, see `solid_survey`
    crossflow: Array  # (.., node, gap), kg/s

    def rows(self, first: int, stop: int) -> "States":
        """Return a view."""
        return States(*[part[first:stop] for part in self])

    def copy(self) -> "States":
        return States(*map(copy_of, self))

    def without_rings(self) -> "States":
        return self._replace(rings=Ring.zeros(*self.walls.shape, 0))

    def with_quenched_rings(self) -> "States":
        """Return the states with a second set of rings after the first, for the solid behind a quench front."""
        return self._replace(rings=np.concatenate([self.rings, self.rings], axis=-1, dtype=Ring.dtype))

    def solid_heat(self, points: int) -> Array:
        """Return the J behind each m2 of every wall, on both sides of any quench front. A solid has `points` rings."""
        heat = self.rings["heat"]
        ahead, behind = heat[..., :points].sum(axis=-1), heat[..., -points:].sum(axis=-1)
        return ahead + self.walls["quenched"] * (behind - ahead)

    def with_room_for(self, count: int) -> "States":
        """Return `count` rows, of which the first are these and the rest are not yet set."""
        # One allocation, which the allocator keeps for the next run; separate ones cost a third more in page faults.
        sizes = [count * part[0].nbytes for part in self]
        memory, start, parts = np.empty(sum(sizes), np.uint8), 0, []
        for part, size in zip(self, sizes, strict=True):
            memory[start : start + part.nbytes] = part.reshape(-1).view(np.uint8)
            parts.append(memory[start : start + size].view(part.dtype).reshape(count, *part.shape[1:]))
            start += size
        return States(*parts)


def empty_states(count: int, ducts: Ducts, gaps: int) -> States:
    _, channels, nodes = ducts.nodes.shape
    _, surfaces = ducts.surfaces.shape
    return States(
        clock=Clock.zeros(count),
        planes=Plane.zeros(count, nodes + 1),
        cells=Cell.zeros(count, channels, nodes),
        ends=Cell.zeros(count, channels, 2),
        walls=Wall.zeros(count, surfaces, nodes),
        rings=Ring.zeros(count, surfaces, nodes, 0),
        crossflow=np.zeros((count, nodes, gaps)),
    )


class Water(NamedTuple):
    """The water's part of one row of `States`, as kernels take it."""

    clock: Clock
    planes: Records[Plane]
    cells: Records[Cell]
    ends: Records[Cell]
    crossflow: Array


class Stencil(NamedTuple):
    """A backward difference, equation (11): dU/dt = rate (U - U_old - memory (U_old - U_older)). Steady at rate 0."""

    rate: float
    memory: float


class Step(NamedTuple):
    """The three times that a step joins. It fills in `new`."""

    older: Water
    old: Water
    new: Water
    stencil: Stencil
    inertia_rate: float  # the stencil's rate in the momentum balances. In a steady solve it only damps each iteration


class Source(Record):
    """The heat that a cell is given during a step."""

    heat: float  # W at the water's old temperature
    conductance: float  # W/K by which that falls as the water warms
    direct_heat: float  # the part of `heat` that arises in the water itself
    heat_times_flux: float  # summed over the walls; over `heat`, it is the flux at which they boil
    dry_heat: float  # the part of `heat` that comes from dry walls
    dry_conductance: float


class Face(Record):
    """The inlet or the top of a cell. Its forces are per squared mass flow, so that crossflow can vary the flows."""

    area: float
    density: float
    viscosity: float  # of the liquid, or of the vapour once no liquid flows
    reference_flux: float  # see `cell.flow_quality`
    friction: float  # Pa/m
    head: float  # Pa for each unit of loss coefficient
    volume: float  # the specific volume that carries momentum
    flow_volume: float  # that of the cell's own outflow
    storage_share: float  # of a change in what enters the cell, the part that displaces its contents
    expansion: float  # kg/s that the cell below gives up from its store
    past_flow: float
    marched_flow: float
    flow: float  # as the crossflow solve varies it
    pressure: float  # above the outlet's


class Feed(Record):
    """One channel's inlet flow, as `plenum` searches for it."""

    flow: float
    move: float
    diversion: float  # kg/s that would bring its drop to its neighbours'
    surge: float  # Pa of its inertial drop that the search leaves out
    admittance: float  # kg/s that it would take from its neighbours for each Pa


class Branch(Record):
    """Channels that gaps join, between the plena."""

    area: float
    share: float
    flow: float
    drop: float
    last_flow: float
    last_drop: float
    estimate: float  # of d(drop)/d(flow), from friction and inertia
    slope: float
    move: float
    reach: float  # the longest move allowed
    admittance: float  # the sum of its channels'
    weighted_drop: float  # the sum of their drops times that


class Workspace(NamedTuple):
    """Nothing here outlives a step."""

    water_table: Array  # `water.layout`'s states
    saturation_table: Array
    solid_table: Array
    saturated: Records[Saturated]  # (face,)
    sources: Records[Source]  # (channel, node)
    faces: Records[Face]  # (face, channel)
    recurrence: Array  # (face, 2), for the pressure's two sweeps
    pump_curve: Array
    feeds: Records[Feed]  # (channel,)
    branches: Records[Branch]


@macro
def duct_at(ducts: Ducts, index: int) -> Duct:
    return Duct(
        setup=ducts.setup[index],
        nodes=ducts.nodes[index],
        ports=ducts.ports[index],
        surfaces=ducts.surfaces[index],
        radial_meshes=ducts.radial_meshes[index],
    )


@macro
def water_at(states: States, row: int) -> Water:
    return Water(
        clock=states.clock[row],
        planes=states.planes[row],
        cells=states.cells[row],
        ends=states.ends[row],
        crossflow=states.crossflow[row],
    )


@kernel
def set_boundary(now: Clock, first: Boundary, second: Boundary, weight: float) -> None:
    """Give a clock the conditions that lie a share `weight` of the way from one row to another."""
    now.flow = first.flow + weight * (second.flow - first.flow)
    now.inlet_enthalpy = first.inlet_enthalpy + weight * (second.inlet_enthalpy - first.inlet_enthalpy)
    now.pressure = first.pressure + weight * (second.pressure - first.pressure)
    now.power = first.power + weight * (second.power - first.power)
    now.drive = second.drive
    now.pressure_drop = first.pressure_drop + weight * (second.pressure_drop - first.pressure_drop)
    now.pump_speed = first.pump_speed + weight * (second.pump_speed - first.pump_speed)
    now.head = first.head + weight * (second.head - first.head)


@kernel
def past(stencil: Stencil, old: float, older: float) -> float:
    """Return the value from which a step measures its change."""
    return old + stencil.memory * (old - older)


@kernel
def wet_share(wall: Wall) -> float:
    """Return the share of a cell's solid that has rings of its own, because a quench front is within the cell."""
    return wall.quenched * (wall.quenched < 1)


@kernel
def note_failure(clock: Clock, balance: int, channel: int, node: int, residual: float) -> None:
    clock.failure, clock.failed_channel, clock.failed_node, clock.residual = balance, channel, node, residual
    clock.unsteadiness = math.inf
