"""Whether a model is used where it was fitted."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from pysub.arrays import Array
from pysub.chf.conditions import UNITS, WITH_THE_POWER, Conditions, Section
from pysub.chf.model import ChfModel, Ranges, parameters

_ROUNDING = 1e-4  # the solver's tolerance must not push a value on a limit outside it
# In a slower downflow, bubbles linger against the stream and the CHF falls below that of upflow.
_BUOYANT_FROUDE = 5.0
_NEARLY_UNIFORM = 0.5  # the `shaping` of heat that falls 5% short of its peak flux over its span
_READABLE = {"Pa": ("MPa", 1e-6), "J/kg": ("kJ/kg", 1e-3), "W/m2": ("kW/m2", 1e-3)}
_SECTION_WORDS = {
    Section.TUBE: "round tubes",
    Section.ANNULUS: "annuli",
    Section.LATTICE_CELL: "single lattice cells",
    Section.OTHER: "other sections",
    Section.PLATE: "plate channels",
    Section.BUNDLE: "rod bundles",
}


@lru_cache(maxsize=32)
def tested_ranges(model: ChfModel) -> Mapping[Section, Ranges]:
    """Return a model's ranges in each kind of cross-section that it was tested on."""
    return {each: model.section_ranges.get(each, model.valid) for each in Section if each.key in model.sections}


@lru_cache(maxsize=32)
def _tolerant_ranges(model: ChfModel) -> dict[float, list[tuple[str, float, float]]]:
    """Return the names and limits of the tested ranges, with room for rounding, by the value of `section`."""
    return {
        float(section): [
            (name, low - _ROUNDING * abs(low) - 1e-7, high + _ROUNDING * abs(high) + 1e-7)
            for name, (low, high) in ranges.items()
        ]
        for section, ranges in tested_ranges(model).items()
    }


def states_a_range(model: ChfModel) -> bool:
    return bool(model.valid or model.interpolates)


@lru_cache(maxsize=32)
def range_depends_on_power(model: ChfModel) -> bool:
    """Return whether one and the same tube can be in a model's range at one power, and outside it at another."""
    if model.interpolates and (model.basis != "inlet" or WITH_THE_POWER.intersection(parameters(model.interpolates))):
        return True
    return any(WITH_THE_POWER.intersection(ranges) for ranges in tested_ranges(model).values())


def in_range(model: ChfModel, nodes: Conditions) -> Array:
    """Return whether each point lies in a geometry that the model was tested on, inside its ranges there and, for a
    learned model, among its training data."""
    inside, sections = np.zeros(nodes.shape, dtype=bool), nodes["section"]
    for section, ranges in _tolerant_ranges(model).items():
        covered = sections == section
        if covered.any() if covered.ndim else covered:
            for name, low, high in ranges:
                values = nodes[name]
                covered = covered & (values >= low) & (values <= high)
            inside |= covered
    if _ignores_downflow(model, nodes):
        inside &= ~_is_buoyant_downflow(nodes)
    if _needs_uniform_heating(model, nodes):
        inside &= nodes["shaping"] <= _NEARLY_UNIFORM
    if model.interpolates and np.count_nonzero(inside):
        inside &= model.evaluate(model.interpolates, nodes) > 0.0
    return inside


def _ignores_downflow(model: ChfModel, nodes: Conditions) -> bool:
    return "direction" in nodes.given and not (model.record.get("knows_direction") or "direction" in model.valid)


def _needs_uniform_heating(model: ChfModel, nodes: Conditions) -> bool:
    return model.film_rates is not None and "shaping" in nodes.given


def _is_buoyant_downflow(nodes: Conditions) -> Array:
    return (nodes["direction"] < 0) & (nodes["froude"] < _BUOYANT_FROUDE)


@lru_cache(maxsize=256)
def describe_range(name: str, low: float, high: float) -> str:
    """Word a range in readable units.

    >>> describe_range("pressure", 2e5, 19e6)
    '0.2 to 19 MPa'
    """
    unit, scale = _readable(name)
    return (
        f"from {low * scale:.5g} {unit}" if high == np.inf else f"{low * scale:.5g} to {high * scale:.5g} {unit}"
    ).strip()


def range_warnings(model: ChfModel, points: Conditions) -> list[str]:
    """Say, with values and limits, why each of some points that `in_range` rejects is outside."""
    tested, tolerant, columns = tested_ranges(model), _tolerant_ranges(model), dict[str, list[float]]()

    def value_of(name: str, point: int) -> float:
        if name not in columns:
            columns[name] = points.full(name).ravel().tolist()
        return columns[name][point]

    def warning(point: int, is_buoyant: bool) -> str:
        section = Section(round(value_of("section", point)))
        if section not in tested:
            *others, last = (_SECTION_WORDS[each] for each in tested)
            known = f"{', '.join(others)} and {last}" if others else last
            return f'"{model.name}" is extrapolating: it was tested on {known}, not on {_SECTION_WORDS[section]}'
        faults = []
        if is_buoyant:
            froude = f"Froude number {value_of('froude', point):.3g}, below {_BUOYANT_FROUDE:g}"
            faults.append(f"it was fitted to upflow, and in this slow downflow buoyancy lowers the CHF ({froude})")
        if _needs_uniform_heating(model, points) and value_of("shaping", point) > _NEARLY_UNIFORM:
            faults.append("its dryout was fitted to uniform heating, and under shaped power it can be far too high")
        for name, low, high in tolerant[section]:
            if not low <= (value := value_of(name, point)) <= high:
                (unit, scale), limits = _readable(name), describe_range(name, *tested[section][name])
                where = f" in {_SECTION_WORDS[section]}" if section in model.section_ranges else ""
                faults.append(
                    f"{name.replace('_', ' ')} {f'{value * scale:.4g} {unit}'.strip()} (range {limits}{where})"
                )
        reason = "; ".join(faults) or "no training data lie near these conditions"
        return f'"{model.name}" is extrapolating at the limiting node: {reason}'

    buoyant = np.zeros(points.shape, bool)
    if _ignores_downflow(model, points):
        buoyant |= _is_buoyant_downflow(points)
    return [warning(point, is_buoyant) for point, is_buoyant in enumerate(buoyant.ravel().tolist())]


def _readable(name: str) -> tuple[str, float]:
    return ("mm", 1e3) if name.endswith("diameter") else _READABLE.get(UNITS[name], (UNITS[name], 1.0))
