"""The dryout experiments of Bennett, Hewitt, Kearsey and Keeys (AERE-R5373, 1967)."""

import numpy as np

from pysub.arrays import Array
from pysub.datasets.tubes import SHIPPED, TubeMeasurements, read_columns

WALL = {"material": "nimonic-80a", "thickness": "1.6255 mm"}


def load_bennett() -> TubeMeasurements:
    """Return the 224 runs, each cut at its dryout height, or at the exit in the 18 that have none.

    `extra` holds the whole `tube_length` and whether the run `has_dryout_height`.
    """
    runs = read_columns(SHIPPED / "bennett" / "runs.csv")
    measured = ~np.isnan(runs["dryout_height_m"])
    return TubeMeasurements(
        diameter=runs["diameter_m"],
        heated_length=np.where(measured, runs["dryout_height_m"], runs["heated_length_m"]),
        pressure=runs["pressure_Pa"].astype(float),
        mass_flux=runs["mass_flux_kg_m2s"],
        inlet_subcooling=runs["inlet_subcooling_J_kg"].astype(float),
        chf=runs["heat_flux_W_m2"].astype(float),
        number=runs["run"],
        source=np.zeros(len(runs), dtype=int),
        extra={"tube_length": runs["heated_length_m"], "has_dryout_height": measured},
    )


def load_wall_temperatures() -> Array:
    """Return the readings as a structured array of `run`, `height_m` and `wall_temperature_K`."""
    return read_columns(SHIPPED / "bennett" / "wall_temperatures.csv")
