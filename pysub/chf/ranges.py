"""Whether a model is used where it was fitted."""

import numpy as np

from pysub.arrays import Array
from pysub.chf.conditions import UNITS, Conditions
from pysub.chf.model import ChfModel

_ROUNDING = 1e-4  # the solver's tolerance must not push a value on a limit outside it
_READABLE = {"Pa": ("MPa", 1e-6), "J/kg": ("kJ/kg", 1e-3), "W/m2": ("kW/m2", 1e-3)}


def _within(values: Array, low: float, high: float) -> Array:
    return (values >= low - _ROUNDING * abs(low) - 1e-7) & (values <= high + _ROUNDING * abs(high) + 1e-7)


def in_range(model: ChfModel, nodes: Conditions) -> Array:
    """Return whether each point is inside the model's ranges and, for a learned model, among its training data."""
    inside = np.ones(nodes.shape, dtype=bool)
    for name, limits in model.valid.items():
        inside &= _within(nodes[name], *limits)
    if model.interpolates:
        inside &= model.evaluate(model.interpolates, nodes) > 0
    return inside


def describe_range(name: str, low: float, high: float) -> str:
    """Word a range in readable units.

    >>> describe_range("pressure", 2e5, 19e6)
    '0.2 to 19 MPa'
    """
    unit, scale = _readable(name)
    return (
        f"from {low * scale:.5g} {unit}" if high == np.inf else f"{low * scale:.5g} to {high * scale:.5g} {unit}"
    ).strip()


def range_warning(model: ChfModel, point: dict[str, float]) -> str:
    """Say, with values and limits, why a point that `in_range` rejects is outside."""
    faults = []
    for name, limits in model.valid.items():
        if not _within(np.float64(point[name]), *limits):  # type: ignore[arg-type]
            unit, scale = _readable(name)
            value = f"{point[name] * scale:.4g} {unit}".strip()
            faults.append(f"{name.replace('_', ' ')} {value} (range {describe_range(name, *limits)})")
    reason = "; ".join(faults) or "no training data lie near these conditions"
    return f'"{model.name}" is extrapolating at the limiting node: {reason}'


def _readable(name: str) -> tuple[str, float]:
    return ("mm", 1e3) if name.endswith("diameter") else _READABLE.get(UNITS[name], (UNITS[name], 1.0))
