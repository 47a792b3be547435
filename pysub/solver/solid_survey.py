"""The temperatures inside walls and rods, and the heat that their fuel holds.

A steady state stores none of them, as they follow from its surfaces in closed form and would be most of a core's
memory. A transient needs them, and begins by `with_rings`.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from pysub.arrays import Array, Record, Records
from pysub.closures.solids import CONDUCTIVITY, DENSITY, FIRST_TEMPERATURE, HEAT_CAPACITY, TEMPERATURE_STEP, solid_table
from pysub.kernel import entry_point, kernel
from pysub.solver.conduction import conduct_steadily, overheat
from pysub.solver.problem import RadialPoint
from pysub.solver.state import Ring, States, Wall
from pysub.solver.steady_walls import surface_spans
from pysub.threads import in_parallel

_ROW_AT_600_K = int((600 - FIRST_TEMPERATURE) / TEMPERATURE_STEP)


class Interior(Record):
    """The solid behind one surface at one height. In a plain wall, the fuel is the whole wall."""

    inner_temperature: float  # at the far side, or the pellet's centre
    cladding_inner_temperature: float
    fuel_temperature: float  # the mean by mass
    fuel_enthalpy: float  # J/kg
    is_overheated: int


class Peaks(NamedTuple):
    """The highest values in each row of some states."""

    temperatures: Array  # (row, point)
    fuel_enthalpy: Array
    surface: Array  # behind which that enthalpy lies


def survey(
    meshes: Records[RadialPoint], states: States, with_interiors: bool = False
) -> tuple[Peaks, Records[Interior]]:
    """Return the peaks of some states, and, if asked, their interiors by (row, surface, node)."""
    rows, surfaces, nodes = states.walls.shape
    interiors, points = Interior.zeros(rows * with_interiors, surfaces, nodes), meshes.shape[-1]

    def peaks_of(span: tuple[int, int]) -> Peaks:
        peaks = Peaks(np.zeros((rows, points)), np.full(rows, -np.inf), np.zeros(rows, np.int64))
        _survey(solid_table(), meshes, states.walls, states.rings, Ring.zeros(points), *span, peaks, interiors)
        return peaks

    return reduce(_higher, in_parallel(peaks_of, surface_spans(states.walls))), interiors


def _higher(first: Peaks, second: Peaks) -> Peaks:
    surface = np.where(second.fuel_enthalpy > first.fuel_enthalpy, second.surface, first.surface)
    temperatures, enthalpy = map(np.maximum, first[:2], second[:2])
    return Peaks(temperatures, enthalpy, surface)


def with_rings(meshes: Records[RadialPoint], states: States) -> States:
    """Return steady states with their solids' temperatures."""
    if states.rings.size:
        return states
    rings, clock = Ring.zeros(*states.walls.shape, meshes.shape[-1]), states.clock.copy()
    clock["overheat"] = _fill_steadily(solid_table(), meshes, states.walls, rings)
    return states._replace(clock=clock, rings=rings)


def conduction_time(mesh: Records[RadialPoint]) -> float:
    """Return about the seconds that heat takes to cross a solid: its capacity times its resistance, at 600 K."""
    properties = solid_table()[mesh["material"], _ROW_AT_600_K]
    return float(mesh["volume"] @ properties[:, HEAT_CAPACITY] * (mesh["path"] / properties[:, CONDUCTIVITY]).sum())


def radial_temperatures(meshes: Records[RadialPoint], states: States, surfaces: Array) -> Array:
    """Return the temperatures by (row, node, point) behind one surface of each row of a single duct."""
    rows = np.arange(len(surfaces))
    if states.rings.size:
        return states.rings["temperature"][rows, surfaces, :, : meshes.shape[-1]]
    walls = states.walls[rows, surfaces][:, None]
    rings = Ring.zeros(*walls.shape, meshes.shape[-1])
    _fill_steadily(solid_table(), meshes[:, surfaces], walls, rings)
    return rings["temperature"][:, 0].copy()


@entry_point
def _fill_steadily(table: Array, meshes: Records[RadialPoint], walls: Records[Wall], rings: Records[Ring]) -> float:
    """Fill in the rings of one duct, and return their highest temperature over its limit."""
    highest = 0.0
    for s in range(walls.shape[1]):
        for i in range(walls.shape[2]):
            conduct_steadily(table, meshes[0, s], walls[0, s, i], rings[0, s, i])
            highest = overheat(meshes[0, s], rings[0, s, i], highest)
    return highest


@entry_point
def _survey(
    table: Array,
    meshes: Records[RadialPoint],
    walls: Records[Wall],
    rings: Records[Ring],
    steady_rings: Records[Ring],
    first: int,
    stop: int,
    peaks: Peaks,
    interiors: Records[Interior],
) -> None:
    for row in range(len(walls)):
        hottest = peaks.temperatures[row]
        for s in range(first, stop):
            mesh = meshes[min(row, len(meshes) - 1), s]  # all the times of a transient have one duct
            first_fuel, fuel_mass = _fuel_of(table, mesh)
            warmest, busiest = (0, 0) if rings.shape[3] else _leading_nodes(walls[row, s])
            for i in range(walls.shape[2]):
                if rings.shape[3]:
                    solid = rings[row, s, i]
                elif not len(interiors) and _is_outdone(walls[row, s], i, warmest, busiest):
                    continue
                else:
                    solid = steady_rings
                    conduct_steadily(table, mesh, walls[row, s, i], solid)
                mean = heat = 0.0
                for j in range(len(mesh)):
                    hottest[j] = max(hottest[j], solid[j].temperature)
                    mean += mesh[j].source_share * solid[j].temperature
                    heat += solid[j].heat * (j >= first_fuel)
                enthalpy = heat / fuel_mass
                if enthalpy > peaks.fuel_enthalpy[row]:
                    peaks.fuel_enthalpy[row], peaks.surface[row] = enthalpy, s
                if len(interiors):
                    interior = interiors[row, s, i]
                    interior.inner_temperature = solid[len(mesh) - 1].temperature
                    interior.cladding_inner_temperature = solid[max(first_fuel - 1, 0)].temperature
                    interior.fuel_temperature, interior.fuel_enthalpy = mean, enthalpy
                    interior.is_overheated = overheat(mesh, solid, 1.0) > 1


@kernel
def _leading_nodes(walls: Records[Wall]) -> tuple[int, int]:
    """Return the nodes of a surface that have its highest temperature and its highest flux."""
    warmest = busiest = 0
    for i in range(len(walls)):
        warmest = i if walls[i].temperature > walls[warmest].temperature else warmest
        busiest = i if walls[i].flux > walls[busiest].flux else busiest
    return warmest, busiest


@kernel
def _is_outdone(walls: Records[Wall], i: int, warmest: int, busiest: int) -> bool:
    """A steady solid is hotter throughout than another if both its surface's temperature and its flux are higher."""
    is_cooler = walls[i].temperature <= walls[busiest].temperature or walls[i].flux <= walls[warmest].flux
    return is_cooler and i != warmest and i != busiest


@kernel
def _fuel_of(table: Array, mesh: Records[RadialPoint]) -> tuple[int, float]:
    """Return the first point that generates heat, and the mass from there on in kg for each m2 of the surface."""
    first, mass = 0, 0.0
    for j in range(len(mesh) - 1, -1, -1):
        if mesh[j].source_share > 0:
            first, mass = j, mass + mesh[j].volume * table[mesh[j].material, 0, DENSITY]
    return first, mass
