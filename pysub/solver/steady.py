"""Runs channels to their steady states: a start-up transient whose steps grow until nothing changes."""

import math
from typing import NamedTuple

import numpy as np

from pysub.arrays import Array, Record, Records
from pysub.closures.solids import solid_table
from pysub.kernel import entry_point, kernel, subroutine
from pysub.solver.channel import set_channel_pressure, start_channel, step_channel
from pysub.solver.momentum import face_pressures, march_pressure_back
from pysub.solver.records import LOCAL, Channels, States, Stencil, Tables, empty_states
from pysub.water.lookup import water_tables

STEADY_TOLERANCE = 1e-6
MAX_STEPS = 400
ENDLESS_STEP = 1e7  # s, so long that nothing is stored
_RAMP_STEPS = 2
_STEP_GROWTH = 2.0
_LOOSENESS = 0.1  # the way to the steady state need not be accurate
_CHANNELS_PER_CALL = 500  # so that Ctrl-C is heard


class Settled(NamedTuple):
    states: States
    choked: Array

    @property
    def converged(self) -> Array:
        return self.states.clock["unsteadiness"] < STEADY_TOLERANCE


def tables() -> Tables:
    return Tables(water_tables(), solid_table())


def settle(channels: Channels, boundaries: Records, max_steps: int = MAX_STEPS) -> Settled:
    """Start each channel from unheated flow, ramp its power up and step until steady, with every wall wet."""
    count, nodes = channels.nodes.shape
    states, choked = empty_states(count, nodes, channels.mesh.shape[1]), np.zeros(count, np.bool_)
    _in_chunks(channels, boundaries, states, choked, True, max_steps)
    return Settled(states, choked)


def settle_dry(channels: Channels, boundaries: Records, settled: Settled, dry: Array) -> None:
    """Mark the `dry` share of each cell, and take those walls straight to their new steady states."""
    settled.states.walls["dry"] = dry
    settled.states.clock["unsteadiness"][dry.any(axis=1)] = np.inf
    _in_chunks(channels, boundaries, settled.states, settled.choked, False, MAX_STEPS)


def pressures(channels: Channels, clock: Records, cells: Records) -> Array:
    """Return the pressure at every face, inlet first, in each snapshot."""
    result = np.empty((len(clock), cells.shape[1] + 1))
    face_pressures(water_tables(), channels.setup, channels.nodes, clock, cells, np.zeros(1, LOCAL), result)
    return result


def _in_chunks(
    channels: Channels, boundaries: Records, states: States, choked: Array, fresh: bool, max_steps: int
) -> None:
    count, nodes, rings = states.rings.shape
    frames, local = empty_states(2, nodes, rings), np.zeros(nodes, LOCAL)
    for first in range(0, count, _CHANNELS_PER_CALL):
        chunk = (first, min(first + _CHANNELS_PER_CALL, count))
        _settle_channels(tables(), channels, boundaries, states, choked, frames, local, chunk, fresh, max_steps)


@entry_point
def _settle_channels(
    tables: Tables,
    channels: Channels,
    boundaries: Records,
    states: States,
    choked: Array,
    frames: States,
    local: Records,
    chunk: tuple[int, int],
    fresh: bool,
    max_steps: int,
) -> None:
    for c in range(chunk[0], chunk[1]):
        if not fresh and states.clock[c].unsteadiness < STEADY_TOLERANCE:
            continue
        setup, nodes, mesh, target = channels.setup[c], channels.nodes[c], channels.mesh[c], boundaries[c]
        if fresh:
            choked[c] = march_pressure_back(tables.water, setup, nodes, target, local[0])
        set_channel_pressure(tables, setup, nodes, target.pressure, local)
        if fresh:
            _set_boundary(target, 0.0, states.clock[c])
            start_channel(tables, setup, nodes, mesh, local, states, c)
            states.clock[c].unsteadiness = math.inf
        _copy_frame(states, c, frames, 0)

        old, step = 0, _transit_time(nodes, frames.cells[0], target.flow) / _RAMP_STEPS if fresh else ENDLESS_STEP
        for _ in range(max_steps):
            before, now = frames.clock[old], frames.clock[1 - old]
            ramp = min(before.power / target.power + 1 / _RAMP_STEPS, 1.0) if target.power > 0 else 1.0
            _set_boundary(target, ramp, now)
            now.time, now.step = before.time + step * fresh, step
            stencil = Stencil(1 / step, 0.0)
            courant = step_channel(tables, setup, nodes, mesh, local, frames, (old, old, 1 - old), stencil, _LOOSENESS)
            if not courant < 1:
                step *= 0.3
                continue
            old = 1 - old
            if ramp == 1 and now.unsteadiness < STEADY_TOLERANCE:
                break
            step *= _STEP_GROWTH if ramp == 1 and step < 1e4 else 1.0
        _copy_frame(frames, old, states, c)


@kernel
def _set_boundary(target: Record, power_share: float, clock: Record) -> None:
    clock.flow, clock.inlet_enthalpy = target.flow, target.inlet_enthalpy
    clock.pressure, clock.power = target.pressure, power_share * target.power


@kernel
def _transit_time(nodes: Records, cells: Records, flow: float) -> float:
    mass = 0.0
    for i in range(len(nodes)):
        mass += cells[i].density * nodes[i].area * nodes[i].length
    return mass / flow


@subroutine
def _copy_frame(source: States, origin: int, target: States, destination: int) -> None:
    target.clock[destination] = source.clock[origin]
    for i in range(source.rings.shape[1]):
        target.cells[destination, i] = source.cells[origin, i]
        target.walls[destination, i] = source.walls[origin, i]
        for j in range(source.rings.shape[2]):
            target.rings[destination, i, j] = source.rings[origin, i, j]
