"""pysub's quench fronts beside two-dimensional conduction: `python -m validation.regenerate quench`.

A random channel either starts with its upper half dry and hot, or is overpowered until it is hot and then tripped. The
reference follows the same wall in two dimensions, under the boiling curves that the water of a finely meshed run
gives at each height and time. It takes about a quarter of an hour.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

import pysub
from pysub.analysis.dryness import dry_span
from pysub.analysis.stepper import Stepper, held_until
from pysub.arrays import Array
from pysub.closures.solids import SOLIDS
from pysub.kernel import entry_point
from pysub.solver.boiling_curve import contact_flux, film_coefficient_at, transition_of, wet_curve, wet_flux
from pysub.solver.problem import Problem
from pysub.water.lookup import Saturated, saturate
from pysub.water.tables import table as water_table
from validation.accidents import unbreakable
from validation.conduction_2d import Front, Layer, NoBalanceError
from validation.markdown import RESULTS, table

SHAPES = ("tube", "annulus", "plate", "fuel rod", "fuel plate")
SEEDS = range(1000, 1050)  # the method was chosen on seeds below 100
# The number of nodes, and the fixed step in seconds from the trip on.
VARIANTS = ((20, None), (60, None), (300, None), (60, 0.05), (60, 0.5))
MODEL = "biasi"
_FINE_NODES, _FREE_NODES = 600, 18  # in all; ahead of a front, that must be hot for it to count as free
_KELVINS = np.r_[np.arange(280.0, 380.0, 20), np.arange(380.0, 680.0), np.arange(680.0, 1700.0, 10)]
_LONGEST_WATCH, _STEPS, _SETTLING_STEPS = 400.0, 80, 8  # s; -; -
_SLOWEST = 2e-4  # m/s, below which a front is about to stall, so that a relative error means little
_CLEAR_OF_LEIDENFROST = 30.0  # K, within which the wall ahead soon rewets by itself


class Quench(NamedTuple):
    shape: str
    case: pysub.Case
    layers: list[Layer]
    curvature: float
    start: float  # s from which the wall is left to cool
    hot_wall: float | None  # K at which the upper half starts dry


class Snapshot(NamedTuple):
    """A run at one time. Arrays are by node."""

    time: float
    front: float
    node: int  # that holds the front
    fluxes: Array  # (node, _KELVINS)
    transition: Array  # the temperatures at the two ends of transition boiling
    rings: Array
    generated: float
    is_free: bool  # whether nothing but conduction holds the front back, or hurries it


def _properties(material, kelvins):
    solid = SOLIDS[material]
    conductivity, specific_heat = solid.properties(np.minimum(kelvins, solid.data_limit))
    return conductivity, solid.density * specific_heat


def _solid(shape: str, rng: np.random.Generator) -> tuple[dict, list[Layer], float]:
    """Return a channel's keys, and for the reference its layers and curvature."""

    def layer(material, depth, thickness, **others):
        return Layer(depth, thickness, partial(_properties, material), **others)

    diameter, thickness = rng.uniform(8e-3, 14e-3), np.exp(rng.uniform(np.log(0.3e-3), np.log(4e-3)))
    material = str(rng.choice(["inconel-600", "nimonic-80a", "zircaloy"]))
    wall, layers = {"wall": {"material": material, "thickness": f"{thickness} m"}}, [layer(material, 0, thickness)]
    plate = {"gap": f"{diameter / 3} m", "width": "60 mm"}
    if shape == "tube":
        return wall | {"diameter": f"{diameter} m"}, layers, 2 / diameter
    if shape == "annulus":
        return wall | {"rod_diameter": f"{diameter} m", "diameter": f"{diameter + 8e-3} m"}, layers, -2 / diameter
    if shape == "plate":
        return wall | plate, layers, 0.0
    if shape == "fuel plate":
        layers = [layer("aluminium", 0, 0.38e-3, is_heated=False), layer("silicide-meat", 0.38e-3, 0.255e-3)]
        return plate | {"fuel_plate": {}}, layers, 0.0
    cladding, conductance = rng.uniform(0.5e-3, 0.9e-3), np.exp(rng.uniform(np.log(1e3), np.log(1e4)))
    rod = {"cladding_thickness": f"{cladding} m", "gap_conductance": f"{conductance} W/m2/K"}
    pellet = layer("uo2", cladding + 0.08e-3, diameter / 2 - cladding - 0.08e-3, gap_conductance=conductance)
    keys = {"rod_diameter": f"{diameter} m", "pitch": f"{1.3 * diameter} m", "fuel_rod": rod}
    return keys, [layer("zircaloy", 0, cladding, is_heated=False), pellet], -2 / diameter


def random_quench(seed: int, is_overpowered: bool) -> Quench:
    rng, shape = np.random.default_rng(seed), SHAPES[seed % len(SHAPES)]
    keys, layers, curvature = _solid(shape, rng)
    highest_pressure, hottest = (1.5e6, 830.0) if shape == "fuel plate" else (16e6, 1250.0)
    data = {
        "tube": keys | {"heated_length": "2 m"},
        "inlet": {
            "mass_flux": f"{np.exp(rng.uniform(np.log(100), np.log(1500)))} kg/m2/s",
            "subcooling": f"{rng.uniform(20, 250)} kJ/kg",
        },
        "outlet": {"pressure": f"{np.exp(rng.uniform(np.log(0.3e6), np.log(highest_pressure)))} Pa"},
        "power": {"total": "10 kW"},
    }
    case = pysub.Case.from_dict(data)
    critical = pysub.critical_power(case, MODEL).summary["critical_power"]
    left, target = f"{rng.uniform(0.02, 0.2) * critical} W", rng.uniform(0.7, 1) * hottest
    if not is_overpowered:
        return Quench(shape, case.replace({"power.total": left, "time.end": "1 s"}), layers, curvature, 0.01, target)
    rising = [["0 s", f"{0.8 * critical} W"], ["0.5 s", f"{rng.uniform(1.5, 2.2) * critical} W"]]
    heating = pysub.run(case.replace({"power.total": rising, "time.end": "60 s"}), MODEL)
    peaks = np.maximum.accumulate(heating.fields["wall_temperature"].max(axis=(1, 2)))
    trip = max(float(np.interp(min(target, 0.98 * peaks[-1]), peaks, heating.time)), 0.6)
    history = [*rising, [f"{trip} s", rising[1][1]], [f"{trip + 0.1} s", left]]
    return Quench(shape, case.replace({"power.total": history}), layers, curvature, trip + 0.1, None)


def at_start(quench: Quench, nodes: int, step: float | None = None) -> Stepper:
    """Return a run as its wall is left to cool, set to go on with any fixed step."""
    stepper = unbreakable(quench.case.replace({"nodes": nodes}), MODEL)
    stepper.settle(stepper.problem.timing.boundaries[:1])
    if quench.hot_wall:
        stepper.states.walls["dry"][..., nodes // 2 :] = 1
        stepper.states.walls["temperature"][..., nodes // 2 :] = quench.hot_wall
    go_on(stepper, quench.start)
    stepper.problem = replace(stepper.problem, timing=replace(stepper.problem.timing, step=step))
    return stepper


def go_on(stepper: Stepper, time: float) -> None:
    stepper.advance(held_until(stepper.problem.timing.boundaries, time), time)


@entry_point
def _tabulate(states, saturation, setup, nodes, planes, cells, walls, waters, kelvins, fluxes, transitions):
    """Fill in the flux at which each node's wall would be at each temperature: wet below the crisis, and dry above."""
    for i in range(len(nodes)):
        node, cell, wall, water = nodes[i], cells[i], walls[i], waters[0]
        saturate(saturation, planes[i + 1].pressure, water)
        curve = wet_curve(setup, node, water, cell, wall)
        transition = transition_of(curve, water, cell, wall.critical_flux)
        transitions[i, 0], transitions[i, 1] = transition.crisis_temperature, transition.leidenfrost
        peak = wall.critical_flux * transition.contact
        for k, kelvin in enumerate(kelvins):
            film = film_coefficient_at(states, setup, node, water, cell, kelvin) * (kelvin - cell.vapour_temperature)
            dry = film + contact_flux(transition, peak, film, kelvin)
            fluxes[i, k] = dry if kelvin > transition.crisis_temperature else min(wet_flux(curve, kelvin), dry)


def _snapshot(stepper: Stepper, kelvins: Array) -> Snapshot:
    problem, state = stepper.problem, stepper.history.present
    walls, cells, faces = state.walls[0, 0], state.cells[0, 0], problem.faces[0]
    fluxes, transitions = np.empty((len(walls), len(kelvins))), np.empty((len(walls), 2))
    tables, ducts = (water_table("states"), water_table("saturation")), problem.ducts
    nodes = ducts.setup[0], ducts.nodes[0, 0], state.planes[0], cells, walls
    _tabulate(*tables, *nodes, Saturated.zeros(1), kelvins, fluxes, transitions)
    i = int((walls["dry"] > 0).argmax())
    near = slice(i, i + _FREE_NODES)
    is_free = 0 < i < len(walls) - _FREE_NODES and (walls["dry"][near] > 0).all() and not walls["in_crisis"][near].any()
    is_free = is_free and (walls["temperature"][near] > transitions[near, 1] + _CLEAR_OF_LEIDENFROST).all()
    is_whole = walls["temperature"][i] < 1400
    return Snapshot(
        time=stepper.time,
        front=faces[i + 1] - walls["dry"][i] * (faces[i + 1] - faces[i]),
        node=i,
        fluxes=fluxes,
        transition=transitions[i],
        rings=state.rings["temperature"][0, 0, :, : ducts.radial_meshes.shape[-1]],
        generated=state.clock["power"][0] * problem.flux_per_watt[0, 0, i] * ducts.setup["solid_share"][0],
        is_free=bool(is_free and cells["void"][i] < 1 and is_whole),
    )


def _watch(quench: Quench, times: Array, kelvins: Array = _KELVINS) -> tuple[list[Snapshot], Problem]:
    stepper, snapshots = at_start(quench, _FINE_NODES), []
    for time in times:
        go_on(stepper, time)
        snapshots.append(_snapshot(stepper, kelvins))
    return snapshots, stepper.problem


def free_span(quench: Quench) -> Array | None:
    """Return equal steps through the longest time for which the lower front travels freely, if it ever does."""
    times = quench.start + np.geomspace(0.2, _LONGEST_WATCH, 80)
    edges = np.flatnonzero(np.diff([0, *(each.is_free for each in _watch(quench, times, _KELVINS[:0])[0]), 0]))
    spans = [(times[first], times[stop - 1]) for first, stop in edges.reshape(-1, 2) if stop - first > 5]
    return np.linspace(*max(spans, key=np.ptp), _STEPS + 1) if spans else None


def reference_travel(quench: Quench, times: Array, fineness: int = 1) -> tuple[Array, list[Snapshot]]:
    """Return how far the two-dimensional front has gone at each time. It has the water that pysub's front has."""
    snapshots, problem = _watch(quench, times)
    first, tops = snapshots[0], problem.faces[0, 1:]
    pinned = np.mean([each.transition for each in snapshots], axis=0) @ (0.7, 0.3)
    front = Front(quench.layers, quench.curvature, pinned, fineness)

    def nodes_of(snapshot: Snapshot) -> Array:
        """The water beside the front stands for that behind it, and the last free node for the wall far ahead."""
        nodes = np.interp(snapshot.front + front.ahead, tops, np.arange(len(tops))).round().astype(int)
        return np.clip(nodes, snapshot.node, None)

    def cooling(snapshot: Snapshot, nodes: Array, kelvins: Array) -> Array:
        below, beyond = np.divmod(np.interp(kelvins, _KELVINS[:-1], np.arange(len(_KELVINS) - 1)), 1)
        low, high = (snapshot.fluxes[nodes, below.astype(int) + step] for step in (0, 1))
        return low + beyond * (high - low)

    nodes, depths = nodes_of(first), problem.ducts.radial_meshes["depth"][0, 0]
    dry = np.array([np.interp(front.depths, depths, rings) for rings in first.rings[nodes]])
    local = np.tile(dry[front.pin], (len(dry), 1))
    at_front = partial(cooling, first, np.full(len(dry), first.node))
    wet_temperature = _KELVINS[(first.fluxes[first.node] > at_front(local[:, 0])[0]).argmax()]
    front.settle(local, wet_temperature, at_front, -front.radial_gain(local, at_front))
    front.temperatures += (dry - local) * (front.ahead > 0.01)[:, None]
    speeds, older = [front.speed], None
    for snapshot in snapshots[1:]:
        before, sources = front.temperatures, snapshot.generated * front.heat_shares
        front.step(times[1] - times[0], partial(cooling, snapshot, nodes_of(snapshot)), sources, older)
        speeds, older = [*speeds, front.speed], before
    return np.cumsum([0, *(np.add(speeds[1:], speeds[:-1]) / 2)]) * (times[1] - times[0]), snapshots


def speed_of(quench: Quench, times: Array, nodes: int, step: float | None = None) -> float:
    """Return the mean speed of pysub's lower front between two times."""
    stepper, fronts = at_start(quench, nodes, step), []
    for time in times:
        go_on(stepper, time)
        fronts.append(dry_span(stepper.problem.faces[0], stepper.history.present.walls)[0].item())
    return float(np.diff(fronts)[0] / np.ptp(times))


def speeds(quench: Quench, variants=VARIANTS) -> Array | None:
    """Return the reference's mean speed and then pysub's in each variant, if the front ever travels freely."""
    times = free_span(quench)
    if times is None:
        return None
    travel, ends = reference_travel(quench, times)[0], [_SETTLING_STEPS, -1]
    reference = np.diff(travel[ends])[0] / np.ptp(times[ends])
    return np.array([reference, *(speed_of(quench, times[ends], *variant) for variant in variants)])


def _family(is_overpowered: bool) -> str:
    found, unsolved = [], 0
    for seed in SEEDS:
        try:
            found.append(speeds(random_quench(seed, is_overpowered)))
        except NoBalanceError:
            unsolved += 1
    free = np.array([each for each in found if each is not None])
    moving, slow = free[free[:, 0] >= _SLOWEST], free[free[:, 0] < _SLOWEST]
    errors, misses = np.abs(moving[:, 1:] / moving[:, :1] - 1).T, np.abs(slow[:, 1:] - slow[:, :1]).T
    rows = [
        [
            f"{nodes}",
            f"{step} s" if step else "adaptive",
            f"{np.median(error):.1%}",
            f"{(error <= 0.1).sum()} of {len(error)}",
            f"{error.max():.0%}",
            f"{1e3 * miss.max(initial=0):.2f}",
        ]
        for (nodes, step), error, miss in zip(VARIANTS, errors, misses, strict=True)
    ]
    return (
        f"Of {len(SEEDS)} channels, {len(moving)} have a front that travels at {1e3 * moving[:, 0].min():.1f} to "
        f"{1e3 * moving[:, 0].max():.1f} mm/s, and {len(slow)} one that is slower than {1e3 * _SLOWEST} mm/s or "
        f"retreats. In {len(found) - len(free)} no front travels freely, and in {unsolved} the reference did not "
        "converge.\n\n"
        + table(("Nodes", "Step", "Median error", "Within 10%", "Worst", "Worst of the slow, mm/s"), rows)
    )


def main() -> None:
    parts = (
        "# Quench fronts\n",
        "The lower front's mean speed, against two-dimensional conduction under the same boiling curve. The channels "
        "are random tubes, annuli and plates with walls of 0.3 to 4 mm in three alloys, fuel rods and fuel plates, at "
        "0.3 to 16 MPa and 100 to 1,500 kg/m²/s. A front travels freely while the wall ahead is well above the minimum "
        "film-boiling temperature, has liquid beside it, and is short of the crisis.\n",
        "**The upper half starts dry and hot.** " + _family(is_overpowered=False),
        "**The channel is overpowered and tripped.** The mesh then also decides, to within a cell, where the hot wall "
        "begins. " + _family(is_overpowered=True),
    )
    (RESULTS / "quench.md").write_text("\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main()
