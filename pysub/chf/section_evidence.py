"""Where the correction for real cross-sections was tested, and how far it missed there."""

import numpy as np

from pysub.arrays import Array
from pysub.chf.conditions import Conditions, Section
from pysub.chf.model import Ranges
from pysub.chf.section import is_lattice, vane_strength
from pysub.chf.smoothing import held

# The ranges of the runs that it predicts well, rounded outwards. A bundle's are those of its subchannels.
TESTED: dict[Section, Ranges] = {
    Section.ANNULUS: {
        "heated_share": (0.22, 0.42),
        "hydraulic_diameter": (4.5e-3, 23e-3),
        "length_ratio": (18, 165),
        "pressure": (4e6, 15.6e6),
        "mass_flux": (350, 6000),
        "inlet_quality": (-1.1, 0),
    },
    Section.BUNDLE: {
        "heated_share": (0.33, 1),
        "hydraulic_diameter": (6e-3, 14e-3),
        "gap_ratio": (0.3, 0.35),
        "mixing": (0.03, 0.08),
        "spacer_distance": (0, 0.67),
        "pressure": (10e6, 17e6),
        "mass_flux": (1600, 5000),
        "inlet_quality": (-1.0, 0),
    },
}

# Standard deviations of log CHF, which add in quadrature to the tube model's own.
_COLD_WALL_SCATTER = 0.06  # in the annuli
_COLD_SHARE_OF_ANNULI = 2 / 3
_LATTICE_SCATTER = 0.05
_UNTESTED_SCATTER = 0.12  # a judgement: no measurement calibrates it
_LOW_FLOW_SCATTER = 0.17  # in a lattice: set so that the bound covers the 2x2, whatever its unknown grids were
_LOW_FLOW, _FULL_FLOW = 1600.0, 2000.0  # kg/m2/s: about where the 2x2's runs end, and where Columbia's begin

_UNFAMILIAR_DISTANCE = 0.3  # in the logarithm, beyond the tested ranges


def scatter(channels: Conditions) -> Array:
    """Return the standard deviation that the cross-section adds to the logarithm of the CHF. It is 0 in a tube."""
    section, lattice, vanes = channels["section"], is_lattice(channels), vane_strength(channels)
    cold_wall = np.maximum(1 - channels["heated_share"], 0.0) / _COLD_SHARE_OF_ANNULI
    low_flow = lattice * held((_FULL_FLOW - channels["mass_flux"]) / (_FULL_FLOW - _LOW_FLOW), 0.0, 1.0)
    unfamiliar, is_annulus = 1.0 - (section == int(Section.TUBE)), section == int(Section.ANNULUS)
    for kind, is_kind, credit in ((Section.ANNULUS, is_annulus, 1.0), (Section.BUNDLE, lattice, vanes)):
        if np.count_nonzero(is_kind * credit):
            unfamiliar = np.where(is_kind, 1 - credit * _familiarity(channels, kind), unfamiliar)
    return np.sqrt(
        (_COLD_WALL_SCATTER * cold_wall) ** 2
        + (_LATTICE_SCATTER * lattice) ** 2
        + (_UNTESTED_SCATTER * unfamiliar) ** 2
        + (_LOW_FLOW_SCATTER * low_flow) ** 2
    )


def _familiarity(channels: Conditions, section: Section) -> Array:
    """Return 1 inside a section's tested ranges, falling continuously to 0 far outside them."""
    squares = sum(
        np.log(channels[name] / held(channels[name], *TESTED[section][name])) ** 2
        for name in ("heated_share", "hydraulic_diameter", "pressure", "mass_flux")
    )
    return np.exp(-np.sqrt(squares) / _UNFAMILIAR_DISTANCE)
