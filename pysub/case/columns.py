"""Many steady tubes as one case and columns of SI values that take the place of some of its own, by dotted key."""

from collections.abc import Iterable, Mapping
from functools import cache

import numpy as np

from pysub.arrays import Array, Records
from pysub.case.boundary import MAX_MASS_FLUX, Inlet, Outlet
from pysub.case.duct_meshing import boundary_rows
from pysub.case.fields import History, Measure, Section
from pysub.case.power import MAX_HEAT_FLUX, PEAKING_FACTOR, Power
from pysub.case.schema import LEAST_INITIAL_MASS_FLUX, Case
from pysub.case.tube import HYDRAULIC_DIAMETERS, CrossSection, Tube
from pysub.solver.problem import GIVEN_DROP, Boundary

Columns = Mapping[str, Array]

_SIZES = ("diameter", "rod_diameter", "pitch")
_SECTIONS: dict[str, type[Section]] = {"tube": Tube, "inlet": Inlet, "outlet": Outlet, "power": Power}
# The keys that a column may give. The case must use the same key, in the same kind of unit.
KEYS = frozenset(
    [f"tube.{name}" for name in (*_SIZES, "heated_length")]
    + [f"inlet.{name}" for group in Inlet.one_of for name in group if name != "loop"]
    + [f"power.{name}" for name in (*Power.one_of[0], "peaking")]
    + ["outlet.pressure"]
)


@cache
def reader_of(key: str) -> Measure:
    """Return what gives a key its kinds of unit and its limits."""
    section, name = key.split(".")
    return PEAKING_FACTOR if name == "peaking" else _SECTIONS[section].model_fields[name].metadata[0]


def takes_columns(case: Case, keys: Iterable[str]) -> bool:
    """Return whether a case's variants share its mesh, and so can be given as columns."""
    tube = case.tube
    if tube is None or case.is_transient or case.inlet.loop:
        return False
    has_fixed_heights = (
        tube.unheated_inlet or tube.unheated_outlet or tube.riser or tube.losses or case.power.shape.in_metres
    )
    return not (has_fixed_heights and "tube.heated_length" in keys)


def value_of(case: Case, columns: Columns, key: str) -> Array | float:
    """Return a column, or else the case's own value at t = 0."""
    if key in columns:
        return columns[key]
    section, name = key.split(".")
    value = getattr(getattr(case, section), name)
    return value.values[0] if isinstance(value, History) else value


def section_of(case: Case, columns: Columns) -> CrossSection:
    assert case.tube is not None
    sizes = {name: columns[f"tube.{name}"] for name in _SIZES if f"tube.{name}" in columns}
    return case.tube.section_with(**sizes) if sizes else case.tube.section


def boundaries_of(case: Case, columns: Columns, count: int) -> Records[Boundary]:
    if not columns:
        return boundary_rows(case)[:1].repeat(count)
    rows, inlet, power = Boundary.zeros(count), case.inlet, case.power
    section, length = section_of(case, columns), value_of(case, columns, "tube.heated_length")
    rows["pressure"] = value_of(case, columns, "outlet.pressure")
    if inlet.pressure_drop:
        rows["drive"], rows["pressure_drop"] = GIVEN_DROP, value_of(case, columns, "inlet.pressure_drop")
    else:
        rows["flow"] = value_of(case, columns, f"inlet.{inlet.flow_key}") * inlet.flow_per_value(section.area)
    rows["inlet_enthalpy"] = inlet.enthalpy_at(value_of(case, columns, f"inlet.{inlet.state_key}"), rows["pressure"])
    watts = power.watts_per_value(heated_area=section.heated_perimeter * length, rod_length=length)
    rows["power"] = value_of(case, columns, f"power.{power.key}") * value_of(case, columns, "power.peaking") * watts
    return rows


def are_valid(case: Case, columns: Columns, count: int) -> Array:
    """Return which rows would pass a case's checks. To word another row's fault, make a case of it."""
    assert case.tube is not None
    valid = np.full(count, True)
    for key, values in columns.items():
        valid &= (values >= reader_of(key).low) & (values <= reader_of(key).high)
    with np.errstate(all="ignore"):
        section, rows = section_of(case, columns), boundaries_of(case, columns, count)
        hydraulic_diameter, mass_flux = 4 * section.area / section.wetted_perimeter, rows["flow"] / section.area
    valid &= (hydraulic_diameter >= HYDRAULIC_DIAMETERS[0]) & (hydraulic_diameter <= HYDRAULIC_DIAMETERS[1])
    if case.inlet.flow_history:
        valid &= (mass_flux >= LEAST_INITIAL_MASS_FLUX) & (mass_flux <= MAX_MASS_FLUX)
    valid &= rows["power"] <= MAX_HEAT_FLUX * section.heated_perimeter * value_of(case, columns, "tube.heated_length")
    state = value_of(case, columns, f"inlet.{case.inlet.state_key}")
    for is_faulty in case.inlet.faults(state, rows["pressure"], rows["inlet_enthalpy"]):
        valid &= ~is_faulty
    if case.tube.rod_diameter:
        rod = value_of(case, columns, "tube.rod_diameter")
        valid &= case.tube.fits_in_rod(rod) | (np.asarray(section.curvature) >= 0)
        if not case.tube.flow_area:
            valid &= rod < value_of(case, columns, "tube.diameter" if case.tube.diameter else "tube.pitch")
    return valid
