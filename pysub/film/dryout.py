"""The multiple of the power at which each film dries."""

import math

from pysub.arrays import Records
from pysub.film.march import Film, march
from pysub.film.rates import Core, Rates
from pysub.kernel import kernel, subroutine

# Trial powers between the one that makes a channel annular and the one that evaporates all of its flow.
_TRIALS, _WIDEST_SPAN = 20, 50.0
_LEAST_GROWTH, _GROWTH_BEYOND, _MOST_TRIALS = 1.02, 1.2, 100
_REFINEMENTS, _TOLERANCE = 8, 1e-7  # -; of the flow
_HIGHEST_RATIO = 1e9
_JUST_PAST = 1 + 1e-6  # at the onset itself, rounding would decide whether there is a film to be dry


@subroutine
def find_dryout(rates: Rates, cores: Records[Core], films: Records[Film], inlet_quality: float) -> None:
    """Bracket the ratio of each wanted film, starting from the real flows, and close in on the least.

    The real power is the first trial, so a film's ratio is below 1 exactly where it is really dry.
    """
    for i in range(len(cores)):
        for k in range(films.shape[1]):
            film = films[i, k]
            film.wet_ratio, film.wet_surplus, film.dry_ratio = 0.0, cores[i].mass_flux, math.inf
    _take_in(films, 1.0)
    ratio, evaporating = _span(cores, films, inlet_quality)
    growth = max((evaporating / ratio) ** (1 / _TRIALS), _LEAST_GROWTH)
    for trial in range(_MOST_TRIALS):
        is_inside, is_beyond = _place_of(films, ratio)
        if is_beyond:
            break
        if is_inside:
            march(rates, cores, films, inlet_quality, ratio, False)
            _take_in(films, ratio)
        ratio *= growth if trial < _TRIALS else max(growth, _GROWTH_BEYOND)
    for _ in range(_REFINEMENTS):
        ratio, miss = _least(cores, films)
        if not miss > _TOLERANCE:
            break
        march(rates, cores, films, inlet_quality, ratio, False)
        _take_in(films, ratio)


@kernel
def dryout_ratio(film: Film) -> float:
    """Interpolate in a film's bracket. For one that never dried, the highest ratio tried is a lower bound."""
    if film.dry_ratio == math.inf:
        return film.wet_ratio
    share = film.wet_surplus / (film.wet_surplus - film.dry_surplus)
    return film.wet_ratio + share * (film.dry_ratio - film.wet_ratio)


@kernel
def _span(cores: Records[Core], films: Records[Film], inlet_quality: float) -> tuple[float, float]:
    """Return the ratios at which the flow has just turned annular, and at which it has all evaporated."""
    annular, evaporating, evaporated = _HIGHEST_RATIO, _HIGHEST_RATIO, 0.0
    for i in range(len(cores)):
        core = cores[i]
        for k in range(films.shape[1]):
            evaporated += films[i, k].wall * films[i, k].evaporation * core.length / core.mass_flux
        if core.rise > 0:
            annular = min(annular, _JUST_PAST * (1 + (core.onset - core.quality) / core.rise))
            evaporating = min(evaporating, 1 + (1 - core.quality) / core.rise)
    evaporating = max(min(evaporating, (1 - inlet_quality) / max(evaporated, 1 / _HIGHEST_RATIO)), 1 / _WIDEST_SPAN)
    return min(max(annular, evaporating / _WIDEST_SPAN), evaporating), evaporating


@kernel
def _take_in(films: Records[Film], ratio: float) -> None:
    for i in range(len(films)):
        for k in range(films.shape[1]):
            film = films[i, k]
            if film.wet_ratio < ratio < film.dry_ratio:
                surplus = film.flow - ratio * film.rupture_flow
                if surplus > 0:
                    film.wet_ratio, film.wet_surplus = ratio, surplus
                else:
                    film.dry_ratio, film.dry_surplus = ratio, surplus


@kernel
def _place_of(films: Records[Film], ratio: float) -> tuple[bool, bool]:
    """Return whether a ratio is inside some wanted film's bracket, and whether it is above them all."""
    is_inside, is_beyond = False, True
    for i in range(len(films)):
        for k in range(films.shape[1]):
            film = films[i, k]
            if film.is_wanted and ratio < film.dry_ratio:
                is_inside, is_beyond = is_inside or ratio > film.wet_ratio, False
    return is_inside, is_beyond


@kernel
def _least(cores: Records[Core], films: Records[Film]) -> tuple[float, float]:
    """Return the least ratio of the wanted films that have dried, and the share of the flow by which it may miss."""
    least, miss = math.inf, 0.0
    for i in range(len(films)):
        for k in range(films.shape[1]):
            film = films[i, k]
            if film.is_wanted and film.dry_ratio < math.inf and dryout_ratio(film) < least:
                least, miss = dryout_ratio(film), min(film.wet_surplus, -film.dry_surplus) / cores[i].mass_flux
    return least, miss
