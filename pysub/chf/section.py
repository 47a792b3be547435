"""The correction from a round tube to a real cross-section, which all learned models share.

A section reaches the crisis where a *similar tube* does, less what its cold walls take. The similar tube has the
section's hydraulic diameter, and a length and flow scaled by factors that depend on neither length nor power, so the
section inherits the tube model's trends. The equations are numbered as in docs/sections.md.
"""

from typing import NamedTuple

import numpy as np

from pysub.arrays import Array, Values
from pysub.chf.conditions import TUBE, Conditions, Section
from pysub.chf.smoothing import level_off, smooth_ramp, smooth_step

# What the correction reads.
CONDITIONS = (*TUBE, "latent_heat", "hydraulic_diameter", "section", "gap_ratio", "mixing", "spacer_distance")

_REFERENCE_DIAMETER = 0.01  # m
# The scaling is held beyond the annuli that it was fitted to.
_NARROWEST, _WIDEST = np.log(np.array([0.0045, 0.023]) / _REFERENCE_DIAMETER)
_LOG_LEAST_HEATED_SHARE, _FULLY_HEATED = np.log(0.23), 1 - 1e-12
_EDGE = 0.1  # in the logarithm, over which either levels off
_ONSET_WIDTH = 0.03  # in quality
_STRANDED_DECLINE = 0.5  # per unit of quality: the cold walls hold less of the liquid as it runs out

# Judgements, which no measurement here fixes. See docs/sections.md.
_COLD_WALL_RELIEF = 2.5  # by vanes; with less, the canister's corners would limit in place of Columbia's hot rods
_OPEN_GAP_RATIO = 0.25  # rods closer than this, over their diameter, lose CHF
_BARE_MIXING, _VANED_MIXING = 0.005, 0.04
_VANE_REACH = 1.5  # m
_NO_SWIRL, _FULL_SWIRL = 800.0, 1800.0  # kg/m2/s: the credit fades below the flows at which it was measured

_BISECTIONS = 60


class Constants(NamedTuple):
    """The fitted constants. The `annulus` suite refits the first five, and `bundle-chf` the rest."""

    length_exponent: float = 0.45
    gap_exponent: float = 0.50
    flow_exponent: float = 0.25
    film_exponent: float = 1.02
    annular_quality: float = 0.11
    lattice_resistance: float = 0.092  # m2/MW
    vane_credit: float = 0.76


FITTED = Constants()


class ToSection(NamedTuple):
    """Gives a section's CHF in W/m2, when called with its similar tube's."""

    inlet_quality: Array
    tube_evaporation_flux: Array
    evaporation_flux: Array
    stranded_share: Array
    resistance: Array
    annular_quality: Values

    def __call__(self, tube_chf: Array) -> Array:
        burnt = tube_chf / self.tube_evaporation_flux
        if np.count_nonzero(self.stranded_share):
            # Equation 2. Once the flow is annular, some of the liquid runs on the cold walls and cools nothing.
            to_dry, beyond_onset = 1.0 - self.inlet_quality, self.inlet_quality - self.annular_quality
            at_inlet = smooth_ramp(beyond_onset, _ONSET_WIDTH)
            annular_rise = smooth_ramp(beyond_onset + burnt * to_dry, _ONSET_WIDTH) - at_inlet
            burnt = burnt - self.stranded_share / to_dry * annular_rise * (1.0 - 0.5 * _STRANDED_DECLINE * annular_rise)
        chf = burnt * self.evaporation_flux
        return chf / (1.0 + self.resistance * chf)  # equation 3

    def flat(self, shape: tuple[int, ...]) -> "ToSection":
        """Return the same for the points of some conditions in one dimension. A scalar stays as it is."""
        full = (each if each.shape in (shape, ()) else np.broadcast_to(each, shape) for each in self)
        return ToSection(*[each.ravel() if each.ndim else each for each in full])

    def take(self, places: Array) -> "ToSection":
        return ToSection(*[each[places] if each.ndim else each for each in self])


class Correction:
    """Carries the CHF of uniformly heated channels to and from that of their similar round `tubes`."""

    def __init__(self, channels: Conditions, constants: Constants = FITTED) -> None:
        diameter, vanes = channels["hydraulic_diameter"], vane_strength(channels)
        log_length, mass_flux = constants.vane_credit * vanes, channels["mass_flux"]
        stranded_share: Values = np.float64(0)
        if np.count_nonzero(channels["heated_share"] < _FULLY_HEATED):
            share = np.minimum(channels["heated_share"], 1.0)
            log_share = level_off(np.log(share), _LOG_LEAST_HEATED_SHARE, np.inf, _EDGE)
            log_size = level_off(np.log(diameter / _REFERENCE_DIAMETER), _NARROWEST, _WIDEST, _EDGE)
            cold_wall = log_share / (1 - _COLD_WALL_RELIEF * vanes * log_share)
            log_length = log_length + (constants.length_exponent - constants.gap_exponent * log_size) * cold_wall
            mass_flux = mass_flux * np.exp(constants.flow_exponent * cold_wall)
            stranded_share = -np.expm1(constants.film_exponent * log_share)
        length_factor = _gap_factor(channels["gap_ratio"]) * np.exp(log_length)  # equation 1
        self.tubes = Conditions(
            diameter=diameter,
            heated_length=channels["length_ratio"] * (diameter * length_factor),
            pressure=channels["pressure"],
            mass_flux=mass_flux,
            inlet_subcooling=channels["inlet_subcooling"],
            latent_heat=channels["latent_heat"],
        )
        self.to_section = ToSection(
            inlet_quality=channels["inlet_quality"],
            tube_evaporation_flux=self.tubes["evaporation_flux"],
            evaporation_flux=channels["evaporation_flux"],
            stranded_share=stranded_share,
            resistance=1e-6 * constants.lattice_resistance * is_lattice(channels),
            annular_quality=np.float64(constants.annular_quality),
        )

    def to_tube(self, section_chf: Array) -> Array:
        """Return the similar tube's CHF in W/m2, or NaN where it would have to evaporate more than all its flow."""
        high = self.tubes.full("evaporation_flux")
        low, possible = np.zeros_like(high), section_chf <= self.to_section(high)
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            short = self.to_section(middle) < section_chf
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return np.where(possible, high, np.nan)


def is_lattice(channels: Conditions) -> Array:
    return (channels["section"] == int(Section.BUNDLE)) | (channels["section"] == int(Section.LATTICE_CELL))


def vane_strength(channels: Conditions) -> Array:
    """Return 0 for bare rods, rising to 1 just behind a grid that mixes as vanes do. More mixing earns no more."""
    if "mixing" not in channels.given:
        return channels["mixing"]  # which is then 0
    return (  # equation 4
        smooth_step(channels["mixing"], _BARE_MIXING, _VANED_MIXING)
        * smooth_step(channels["mass_flux"], _NO_SWIRL, _FULL_SWIRL)
        * np.exp(-np.square(channels["spacer_distance"] / _VANE_REACH))
    )


def as_round_tubes(channels: Conditions, chf: Array) -> tuple[Conditions, Array]:
    """Return the round tubes, and their CHF in W/m2, that stand for measurements in uniformly heated sections.

    A learned model that is fitted to these tubes gives the measurements back. The CHF is NaN for a measurement above
    anything that the correction allows.

    >>> annulus = Conditions(
    ...     diameter=0.0223, hydraulic_diameter=0.0085, heated_length=2.6,
    ...     pressure=6.9e6, mass_flux=1500, inlet_subcooling=2e5,
    ... )
    >>> tubes, chf = as_round_tubes(annulus, np.array(1.8e6))
    >>> float(tubes["diameter"]), bool(tubes.quality_at(chf) > annulus.quality_at(1.8e6))
    (0.0085, True)
    """
    correction = Correction(channels)
    return correction.tubes, correction.to_tube(chf)


def _gap_factor(gap_ratio: Array) -> Array:
    """Return min(1, 0.5 + 2 gap / rod diameter), smoothed: the gap's part of Groeneveld's K2 (IAEA-TECDOC-1203)."""
    return 1 - 2 * smooth_ramp(_OPEN_GAP_RATIO - gap_ratio, 0.01)
