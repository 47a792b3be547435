"""The tubes of the published compilations that the NRC database lacks, among them wide ones and high fluxes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from pysub.arrays import Array
from pysub.datasets.compilations import (
    BALANCE_TOLERANCE,
    CELATA_FILE,
    CHFCALC_FILE,
    ZHAO_FILE,
    ZHAO_ROUNDING,
    RawRow,
    celata_rows,
    chfcalc_rows,
    column,
    zhao_rows,
)
from pysub.datasets.nrc import load_nrc
from pysub.datasets.repeats import repeats
from pysub.datasets.tubes import TubeMeasurements
from pysub.water.layout import ZERO_CELSIUS
from pysub.water.tables import Saturation, liquid_enthalpy

COMPILED_FILES = (ZHAO_FILE, CHFCALC_FILE, CELATA_FILE)


class Source(NamedTuple):
    number: int  # follows on from the NRC's reference numbers
    group: str
    fold: int  # 0 to 4 are the NRC's folds


# Thompson's rows are themselves a compilation, which shares rigs with three of the NRC's folds, so they get a sixth.
# Peskov, Inasaka and Jens-Lottes join NRC sources with the same tubes. Each high-flux source has its own fold.
SOURCES = {
    "Thompson": Source(101, "zhao", 5),
    "Weatherhead": Source(102, "zhao", 2),
    "Peskov": Source(103, "zhao", 3),
    "Inasaka": Source(104, "zhao", 1),
    "Jens-Lottes": Source(105, "jens-lottes", 4),
    "Vandervort": Source(106, "high-flux", 2),
    "Mudawar-Bowers": Source(107, "high-flux", 3),
    "Celata": Source(108, "high-flux", 4),
}

_WIDEST_NRC_TUBE = 0.016  # m


@cache
def load_compiled_tubes() -> TubeMeasurements:
    """Return the tubes that repeat no NRC row. A row's `number` is its place in its own file.

    `extra` holds the `outlet_quality`, the `source_name`, its `group` and its `fold`.
    """
    nrc = load_nrc()
    zhao = _zhao_tubes()
    jens_lottes = _from_exit_state("Jens-Lottes", name="Jens-Lottes")
    vandervort = _from_exit_state("Vandervort et al.", name="Vandervort")
    others = TubeMeasurements.join([jens_lottes, vandervort, _mudawar_bowers(), _celata()])
    rows = TubeMeasurements.join([zhao[~repeats(zhao, nrc, ZHAO_ROUNDING)], others[~repeats(others, nrc)]])
    rows = rows[rows.conditions()["inlet_enthalpy"] > 0]  # an inlet below freezing is a typing error
    sources = [SOURCES[name] for name in rows.extra["source_name"]]
    labels = {
        "group": np.array([source.group for source in sources]),
        "fold": np.array([source.fold for source in sources]),
    }
    return replace(rows, source=np.array([source.number for source in sources]), extra=rows.extra | labels)


def tube_groups(rows: TubeMeasurements) -> dict[str, Array]:
    """Return masks of Zhao's tubes, the high-flux ones, those wider than any NRC tube, and each source."""
    groups = {name: rows.extra["group"] == name for name in ("zhao", "high-flux")}
    groups["wide"] = rows.diameter > _WIDEST_NRC_TUBE
    return groups | {name: rows.source == source.number for name, source in SOURCES.items()}


def _zhao_tubes() -> TubeMeasurements:
    headings = ("D_h [mm]", "length [mm]", "pressure [MPa]", "mass_flux [kg/m2-s]", "x_e_out [-]", "chf_exp [MW/m2]")
    # Of rows printed twice the last is kept, which credits Weatherhead's runs to him and not to Thompson's compilation.
    distinct = {tuple(row[name] for name in headings): row for row in zhao_rows() if row["geometry"] == "tube"}
    rows = list(distinct.values())
    millimetres, length, megapascals, mass_flux, quality, megawatts = (column(rows, name) for name in headings)
    return _from_outlet_quality(
        names=[row["author"] for row in rows],
        number=column(rows, "id").astype(int),
        diameter=1e-3 * millimetres,
        heated_length=1e-3 * length,
        pressure=1e6 * megapascals,
        mass_flux=mass_flux,
        quality=quality,
        chf=1e6 * megawatts,
    )


def _from_exit_state(authors: str, name: str) -> TubeMeasurements:
    """Read a source of chf_data.csv that gives only the exit subcooling."""
    number, rows = _chfcalc_source(authors)
    pressure = column(rows, "P_EXIT")
    water = Saturation(pressure)
    exit_enthalpy = _enthalpy(pressure, water.saturation_temperature - column(rows, "TSUB_EXIT"))
    return _from_outlet_quality(
        names=[name] * len(rows),
        number=number,
        diameter=column(rows, "SHROUD_DIM"),
        heated_length=column(rows, "Lh"),
        pressure=pressure,
        mass_flux=column(rows, "G"),
        quality=(exit_enthalpy - water.liquid_enthalpy) / water.latent_heat,
        chf=column(rows, "CHF"),
    )


def _mudawar_bowers() -> TubeMeasurements:
    """These rows give the state at both ends. Those whose heat balance does not close are dropped."""
    number, rows = _chfcalc_source("Mudawar & Bowers")
    pressure, quality = column(rows, "P_EXIT"), column(rows, "XE_EXIT")
    # Two rows give no inlet pressure. A cold liquid's enthalpy hardly depends on it, so the exit's serves.
    inlet_enthalpy = _enthalpy(np.fmax(column(rows, "P_IN"), pressure), column(rows, "T_IN"))
    tubes = TubeMeasurements(
        diameter=column(rows, "SHROUD_DIM"),
        heated_length=column(rows, "Lh"),
        pressure=pressure,
        mass_flux=column(rows, "G"),
        inlet_subcooling=Saturation(pressure).liquid_enthalpy - inlet_enthalpy,
        chf=column(rows, "CHF"),
        number=number,
        source=np.zeros(len(rows), int),
        extra={"outlet_quality": quality, "source_name": np.full(len(rows), "Mudawar-Bowers")},
    )
    return tubes[np.abs(tubes.conditions().quality_at(tubes.chf) - quality) <= BALANCE_TOLERANCE]


def _celata() -> TubeMeasurements:
    """The file gives no length, so it is the one that closes the heat balance."""
    rows = celata_rows()
    diameter, pressure = 1e-3 * column(rows, "D_mm"), 1e6 * column(rows, "P_exit_Mpa")
    mass_flux, chf = column(rows, "G_kg/m2s"), 1e6 * column(rows, "qchf_MW/m2")
    inlet_enthalpy = _enthalpy(1e6 * column(rows, "P_in_Mpa"), ZERO_CELSIUS + column(rows, "Ti_c"))
    exit_enthalpy = _enthalpy(pressure, ZERO_CELSIUS + column(rows, "To_c"))
    water = Saturation(pressure)
    return _from_outlet_quality(
        names=["Celata"] * len(rows),
        number=np.arange(1, len(rows) + 1),
        diameter=diameter,
        heated_length=mass_flux * diameter * (exit_enthalpy - inlet_enthalpy) / (4 * chf),
        pressure=pressure,
        mass_flux=mass_flux,
        quality=(exit_enthalpy - water.liquid_enthalpy) / water.latent_heat,
        chf=chf,
    )


def _from_outlet_quality(
    names: Sequence[str],
    number: Array,
    diameter: Array,
    heated_length: Array,
    pressure: Array,
    mass_flux: Array,
    quality: Array,
    chf: Array,
) -> TubeMeasurements:
    """Find the inlet subcooling from the heat balance, dh = 4 q L / (G D) - x h_fg."""
    enthalpy_rise = 4 * chf * heated_length / (mass_flux * diameter)
    return TubeMeasurements(
        diameter=diameter,
        heated_length=heated_length,
        pressure=pressure,
        mass_flux=mass_flux,
        inlet_subcooling=enthalpy_rise - quality * Saturation(pressure).latent_heat,
        chf=chf,
        number=number,
        source=np.zeros(len(chf), int),
        extra={"outlet_quality": quality, "source_name": np.array(names)},
    )


def _chfcalc_source(authors: str) -> tuple[Array, list[RawRow]]:
    numbered = {number: row for number, row in enumerate(chfcalc_rows(), start=1) if row["AUTHORS"] == authors}
    return np.array(list(numbered)), list(numbered.values())


def _enthalpy(pressure: Array, temperature: Array) -> Array:
    return np.array([liquid_enthalpy(*state) for state in zip(pressure, temperature, strict=True)])
