"""Every setting that a calculation used, with where it came from."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from pysub.case import units
from pysub.case.assembly import Lattice
from pysub.case.boundary import Inlet, Outlet
from pysub.case.bundle import Blockage, Bundle, Gap
from pysub.case.core import AssemblyType, Core
from pysub.case.duct import Duct, Riser, Wall
from pysub.case.fields import History, Measure, Section
from pysub.case.grids import Spacer, estimated_mixing
from pysub.case.loop import Loop
from pysub.case.power import Power
from pysub.case.rod_duct import RodDuct
from pysub.case.schema import ALTERNATIVES, Case
from pysub.case.settings import Chf, Time
from pysub.case.shapes import Shape
from pysub.case.tube import Tube
from pysub.chf.default import DEFAULT_MODEL, PLATE_MODEL
from pysub.results.text_table import TextTable, figure
from pysub.results.wording import Summary, power_unit
from pysub.water.layout import ZERO_CELSIUS

Row = tuple[str, str, str]  # a dotted key, its value and its source
GIVEN, DEFAULT, OPTION = "given", "default", "option"
_MOST_ENTRIES, _MOST_LETTERS = 12, 400  # of a list; the page also holds the whole input
_BETWEEN_CHANNELS = ("mixing", "momentum_mixing", "two_phase_mixing", "void_drift", "crossflow_loss")
_SHOWN_IN = {
    units.AREA.name: "mm2",
    units.PRESSURE.name: "MPa",
    units.PRESSURE_DIFFERENCE.name: "kPa",
    units.TEMPERATURE.name: "degC",
    units.ENTHALPY.name: "kJ/kg",
    units.LINEAR_RATE.name: "kW/m",
    units.HEAT_FLUX.name: "kW/m2",
}


def settings_table(case: Case, summary: Summary, varied: Collection[str] = ()) -> TextTable:
    """The summary holds what options chose, and what a search found. A sweep has `varied` some keys."""
    rows = {key: (value, source) for key, value, source in _rows(case, case, case.document.data, "")}
    for key, name in (("chf.model", "model"), ("chf.method", "method"), ("chf.dnbr_limit", "dnbr_limit")):
        if (used := summary.get(name)) is not None:
            _note_option(rows, key, used if isinstance(used, str) else figure(used))
    for key, source in _solved(case, summary):
        rows[key] = rows[key][0], source
    for key in varied:
        for other in ALTERNATIVES.get(key, ()):
            rows.pop(f"{key.rpartition('.')[0]}.{other}", None)
        rows[key] = "see the results", "swept or solved for"
    note = "A default is a value that the input leaves out. An option is one that the command or the call replaced."
    return TextTable("Settings", ("Setting", "Value", "Source"), [(key, *rest) for key, rest in rows.items()], note)


def uncertainty_settings(case: Case) -> list[Row]:
    """Return the distributions, which only a study of uncertainty uses."""
    given = case.document.get("uncertainty") or {}
    return [(f"uncertainty.{key}", _flow_style(spread), GIVEN) for key, spread in given.items()]


def _note_option(rows: dict[str, tuple[str, str]], key: str, used: str) -> None:
    stated, source = rows[key]
    if (stated, used) == ("none", "1"):  # a search with no limit seeks the crisis
        rows[key] = used, source
    elif used.lower() != stated.lower() and not stated.lower().endswith(f"{used.lower()}.onnx"):
        rows[key] = used, OPTION


def _solved(case: Case, summary: Summary) -> Iterator[tuple[str, str]]:
    if summary.get("critical_power"):
        ratio = summary["power_ratio"]
        yield f"power.{case.power.key}", f"given; the search {f'used {ratio:.6g} times' if ratio else 'replaced'} it"
    if summary.get("flow_ratio"):
        yield f"inlet.{case.inlet.flow_key}", f"given; the search used {summary['flow_ratio']:.6g} times it"
    if kelvin := summary.get("inlet_temperature_at_limit"):
        yield f"inlet.{case.inlet.state_key}", f"given; the search used {kelvin - ZERO_CELSIUS:.2f} degC in its place"


def _rows(case: Case, section: Section, written: Any, prefix: str) -> Iterator[Row]:
    """`written` is the section as the input has it."""
    written = written if isinstance(written, dict) else {"values": written}  # a distribution's may stand alone
    fields = type(section).model_fields
    for name in fields if section is case else dict.fromkeys([*written, *fields]):
        key, value, text = prefix + name, getattr(section, name), written.get(name)
        if key in ("title", "uncertainty") or (text is None and not _is_used(case, section, name)):
            continue
        if key == "time":
            value = case.timing
        if value is None or value == ():
            value = _implied(case, section, name)
        if isinstance(value, Section):
            yield from _rows(case, value, text or {}, f"{key}.")
        elif entries := _entries(value):
            texts = text.values() if isinstance(text, dict) else text
            for (entry, inner), inner_text in list(zip(entries.items(), texts, strict=True))[:_MOST_ENTRIES]:
                yield from _rows(case, inner, inner_text, f"{key}.{entry}.")
            if len(entries) > _MOST_ENTRIES:
                yield key, f"{len(entries) - _MOST_ENTRIES:,} more; see the input", GIVEN
        elif value is not None:
            measure = next((each for each in fields[name].metadata if isinstance(each, Measure)), None)
            used = _value_text(value, measure)
            yield (key, used or "", DEFAULT) if text is None else (key, _given_text(text, used), GIVEN)


def _entries(value: Any) -> dict[Any, Section]:
    """Return the sections of a list, numbered from 1, or of a mapping."""
    entries = value if isinstance(value, dict) else dict(enumerate(value, 1)) if isinstance(value, tuple) else {}
    return {name: entry for name, entry in entries.items() if isinstance(entry, Section)}


def _is_used(case: Case, section: Section, name: str) -> bool:
    """Return whether a key that the input leaves out has any part in this calculation."""
    match section, name:
        case Case(), "bundle":
            return False
        case (Case(), "time") | (Outlet(), "backflow"):
            return case.is_transient
        case Time(), "tolerance":
            return not section.step
        case Inlet(), "hold":
            return bool(case.is_transient and section.flow_history)
        case Chf(), "dry_at":
            return bool(section.dnbr_limit)
        case Power(), "shape":
            return not section.distribution
        case Lattice(), "corner_radius":
            return bool(section.canister_width or not (case.core or section.boundary == "symmetry"))
        case RodDuct(), _ if name in _BETWEEN_CHANNELS:
            return len(section.layout.gap_channels) > 0
    return True


def _implied(case: Case, section: Section, name: str) -> Any:
    """Return what stands in for a key that has no default of its own, or None if nothing does."""
    match section, name:
        case Chf(), "model":
            return PLATE_MODEL if case.tube and case.tube.gap else DEFAULT_MODEL
        case (Chf(), "dnbr_limit") | (Duct(), "losses") | (RodDuct(), "spacers"):
            return "none"
        case Time(), "start" | "end" | "step":
            return {"start": "steady", "end": "when steady", "step": "adaptive"}[name]
        case Outlet(), "backflow":
            return "inlet" if case.duct.direction == "down" else "outflow"
        case Power(), "decay_heat" if case.is_transient:
            return "none"
        case Loop(), "pump_speed" if section.pump:
            return 1.0
        case Duct(), "wall" if not (section.fuel_rod or (case.tube and case.tube.plate)):
            return Wall.model_construct()
        case Riser(), "diameter" | "flow_area" | "loss":
            sizes = {"diameter": section.hydraulic_diameter, "flow_area": section.area}
            return sizes.get(name, "that of a sudden change of area")
        case Tube(), _:
            return _implied_in_tube(section, name)
    return _implied_among_rods(case.bundle, section, name) if case.bundle else None


def _implied_in_tube(tube: Tube, name: str) -> Any:
    if tube.gap:
        return {"heated": "both", "heated_width": tube.width, "fuel_plate": tube.plate}.get(name)
    if tube.flow_area:
        return {"heated_perimeter": tube.wetted_perimeter}.get(name)
    return "rod" if name == "heated" and tube.diameter and tube.rod_diameter else None


def _implied_among_rods(duct: RodDuct, section: Section, name: str) -> Any:
    stands_alone = isinstance(duct, Bundle)
    match section, name:
        case Bundle(), "mixing":
            return f"{duct.mixing_coefficient:.4g}, estimated from the grids"
        case AssemblyType(), "mixing" if duct.mixing is None:
            mixing = estimated_mixing((*duct.spacers, *section.spacers), duct.heated_length)
            return f"{mixing:.4g}, estimated from the grids"
        case Spacer(), "mixing":
            return "as elsewhere"
        case (Bundle() | AssemblyType(), "radial_power") | (Core(), "assembly_power" | "radial_shape"):
            return "uniform"
        case RodDuct(), "inlet_flow":
            return "uniform, unless the drops between the plena would then differ"
        case Lattice(), "boundary" if stands_alone:
            return "canister"
        case Lattice(), "canister_width" | "assembly_pitch" if stands_alone:
            is_the_width = (name == "assembly_pitch") == (section.boundary == "symmetry")
            return float(np.ptp(duct.layout.outlines, axis=(0, 1)).min()) if is_the_width else None
        case Lattice(), "guide_tube_diameter" if section.guide_tubes:
            return section.rod_diameter
        case Gap(), "distance" if isinstance(duct, Bundle):
            return float(duct.layout.gap_distances[duct.gaps.index(section)])
        case Blockage(), "coefficient":
            return "that of a sudden expansion"
    return None


def _value_text(value: Any, measure: Measure | None) -> str | None:
    """Return a name or a single number, in metric units. A list has no such text."""
    if isinstance(value, Shape):
        return "uniform" if value == Shape() else None
    quantity = measure.quantities[0] if measure else units.NUMBER
    if isinstance(value, History) and measure and len(value.values) == 1:
        quantity, value = next(each for each in measure.quantities if each.name == value.quantity), value.values[0]
    if isinstance(value, tuple) and len(value) == 1:
        value = value[0]
    if not isinstance(value, int | float):
        return value if isinstance(value, str) else None
    spelling = "mm" if quantity is units.LENGTH and 0 < value < 0.3 else _SHOWN_IN.get(quantity.name, quantity.si)
    spelling = power_unit(value)[0] if quantity is units.POWER else spelling
    factor, offset = units.find_unit(spelling, (quantity,))[0]
    return f"{figure((value - offset) / factor)} {spelling}".strip()


def _given_text(written: Any, used: str | None) -> str:
    """Return a value as it was written, and also as it was used if that is in another unit or a product."""
    text = _flow_style(written)
    if len(text) > _MOST_LETTERS:
        return "a long list; see the input"
    if used is None or (isinstance(written, list) and len(written) == 1):
        return text
    (number, unit), (written_number, written_unit) = units.split(used), units.split(written)
    return used if number in ("", written_number) else text if unit == written_unit else f"{text} = {used}"


def _flow_style(written: Any) -> str:
    if isinstance(written, dict):
        return "{" + ", ".join(f"{key}: {_flow_style(value)}" for key, value in written.items()) + "}"
    return f"[{', '.join(map(_flow_style, written))}]" if isinstance(written, list) else str(written)
