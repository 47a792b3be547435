"""The march of one channel's films from its inlet, equation (26).

A film's flow is per m2 of the channel's cross-section. Below zero it is a deficit: the liquid that the wall lacks. The
droplets are the liquid that is in no film, so the three fields always add up to the solver's flow.
"""

import math

from pysub.arrays import Record, Records
from pysub.film.rates import Core, Rates, deposition, developed_film, shear_entrainment, thickness
from pysub.kernel import kernel, subroutine
from pysub.roots import MAX_ITERATIONS, refine, start_search

_LONGEST_QUALITY_STEP = 0.02
_PROBE = 1e-3  # of the flow: the change in a film by which its rates' slopes are found
_CHORDS = 3
_STORAGE_TOLERANCE = 1e-9  # of the flow


class Film(Record):
    """The film on one wall of one cell. A channel's walls are its heated surfaces, and then all the rest as one."""

    wall: float  # m2 for each m3 of the channel
    evaporation: float  # kg/m2/s at the real power
    boiling_entrainment: float  # likewise
    rupture_flow: float  # at the real power, equation (49)
    storage_rate: float  # 1/s: one over the time step, or 0 in a steady state
    holdup: float  # kg/m2, NaN where the flow is not annular. The march at the real power takes it a step on
    real_inflow: float
    release: float  # what the real film's flow gains in this cell from its holdup
    released: float  # likewise in the last march
    flow: float  # through the top face, in the last march
    # The multiples of the power between which this film dries, and its flow above that of rupture at each.
    is_wanted: int
    wet_ratio: float
    wet_surplus: float
    dry_ratio: float
    dry_surplus: float


@subroutine
def march(
    rates: Rates, cores: Records[Core], films: Records[Film], inlet_quality: float, ratio: float, is_real: bool
) -> None:
    """Set the flows of `films` (node, wall) at a multiple of the power. Until annular flow, all liquid is film."""
    boiling_ratio, below, was_annular = ratio ** (1 + 2 * rates.boiling_exponent), inlet_quality, False
    for i in range(len(cores)):
        core, walls = cores[i], films[i]
        quality = core.quality + (ratio - 1) * core.rise
        is_annular, length = quality > core.onset, core.length
        if not is_annular or min(below, quality) >= 1:
            _share_out(walls, core.mass_flux * (1 - max(quality, 0.0)))
        else:
            start = max(below, core.onset)
            if was_annular:
                for k in range(len(walls)):
                    walls[k].flow = films[i - 1, k].flow * cores[i - 1].area / core.area if walls[k].wall > 0 else 0.0
            else:
                length *= (quality - start) / (quality - below) if start > below else 1.0
                _share_out(walls, developed_film(rates, core, min(start, 0.999)))
            _cross_cell(rates, core, walls, start, quality, length, ratio, boiling_ratio, is_real)
        for k in range(len(walls) if is_real else 0):
            film = walls[k]
            depth = thickness(core, quality, _lining_flux(core, film, film.flow)) if is_annular else math.nan
            film.holdup = depth * core.liquid_density
        below, was_annular = quality, is_annular


@kernel
def _share_out(walls: Records[Film], flow: float) -> None:
    total = 0.0
    for k in range(len(walls)):
        total += walls[k].wall
    for k in range(len(walls)):
        walls[k].flow = flow * walls[k].wall / total


@kernel
def _lining_flux(core: Core, film: Film, flow: float) -> float:
    """Return the mass flux of a film as thick as this one that lined the whole channel."""
    return 4 * flow / (film.wall * core.diameter) if flow > 0 else 0.0


@kernel
def _cross_cell(
    rates: Rates,
    core: Core,
    walls: Records[Film],
    start: float,
    end: float,
    length: float,
    ratio: float,
    boiling_ratio: float,
    is_real: bool,
) -> None:
    """Take the films from a cell's bottom to its top.

    At any other power than the real one, a film gets the real one's release, less in proportion if it is thinner.
    """
    for k in range(len(walls)):
        film = walls[k]
        if is_real:
            film.real_inflow = film.flow
        is_thinner = film.real_inflow > 0 and film.flow < film.real_inflow
        film.released = film.release * (max(film.flow, 0.0) / film.real_inflow if is_thinner else 1.0)
    # The last step is the short one, so that the answer is continuous where a step is added.
    stride, done = _LONGEST_QUALITY_STEP / min(max(abs(end - start), _LONGEST_QUALITY_STEP), 1.0), 0.0
    while done < 1:
        share = min(stride, 1 - done)
        quality = min(start + (done + 0.5 * share) * (end - start), 1.0)
        _exchange(rates, core, walls, quality, share * length, ratio, boiling_ratio)
        done += stride
    for k in range(len(walls)):
        film = walls[k]
        if is_real and film.storage_rate > 0 and film.wall > 0 and not math.isnan(film.holdup):
            film.released = film.release = _release(core, film, end, length)
        film.flow += film.released
    _hold_to_liquid(walls, core.mass_flux * (1 - end))


@kernel
def _exchange(
    rates: Rates, core: Core, walls: Records[Film], quality: float, length: float, ratio: float, boiling_ratio: float
) -> None:
    """Evaporate for half a length, exchange with the droplets for all of it, and evaporate for the other half.

    The exchange is exact for rates that are linear in the film, and so is stable over any length.
    """
    droplets, all_walls, probe = core.mass_flux * (1 - quality), 0.0, _PROBE * core.mass_flux
    for k in range(len(walls)):
        film = walls[k]
        film.flow -= 0.5 * length * film.wall * ratio * film.evaporation
        droplets -= max(film.flow, 0.0)
        all_walls += film.wall
    droplets = max(droplets, 0.0)
    gained = deposition(rates, core, quality, droplets)
    starving = all_walls * (deposition(rates, core, quality, droplets + probe) - gained) / probe
    for k in range(len(walls)):
        film = walls[k]
        if film.wall > 0:
            lining = _lining_flux(core, film, film.flow)
            lost = shear_entrainment(rates, core, quality, lining)
            shedding = 4 * (shear_entrainment(rates, core, quality, lining + probe) - lost) / (probe * core.diameter)
            net, slope = gained - lost - boiling_ratio * film.boiling_entrainment, starving + shedding
            move = net * _damped(length, slope)
            # Hewitt and Govan's rates level off, so their tangents would carry a film far past its balance and back.
            for _ in range(_CHORDS * rates.is_hewitt_govan * (move != 0)):
                fall = gained - deposition(rates, core, quality, max(droplets - all_walls * move, 0.0))
                fall += shear_entrainment(rates, core, quality, lining + 4 * move / core.diameter) - lost
                slope = max(slope, fall / move)
                move = net * _damped(length, slope)
            film.flow += film.wall * (move - 0.5 * length * ratio * film.evaporation)


@kernel
def _damped(length: float, slope: float) -> float:
    """Return the length over which a first rate would do what it does in `length`, as it fades at a `slope` in 1/m."""
    return -math.expm1(-length * slope) / slope if length * slope > 1e-9 else length


@kernel
def _release(core: Core, film: Film, quality: float, length: float) -> float:
    """Return what a film's steady outflow gains as its holdup changes over a time step, by backward Euler."""
    weight = film.wall * length * film.storage_rate
    supply = film.flow + weight * film.holdup
    if not supply > 0:
        return weight * film.holdup
    search = start_search(film.flow if film.flow > 0 else 0.5 * supply, 0.0, supply)
    tolerance = _STORAGE_TOLERANCE * core.mass_flux
    while search.iteration < MAX_ITERATIONS and not abs(search.previous_residual) < tolerance:
        held = weight * core.liquid_density * thickness(core, quality, _lining_flux(core, film, search.guess))
        search = refine(search, search.guess + held - supply, 1 + 0.5 * held / search.guess, supply)
    return search.previous - film.flow


@kernel
def _hold_to_liquid(walls: Records[Film], liquid: float) -> None:
    """Where the droplets are used up, the films give what else the channel loses."""
    in_films = all_walls = 0.0
    for k in range(len(walls)):
        in_films += max(walls[k].flow, 0.0)
        all_walls += walls[k].wall
    for k in range(len(walls)):
        film = walls[k]
        if liquid <= 0:
            film.flow = min(film.flow, liquid * film.wall / all_walls)
        elif in_films > liquid and film.flow > 0:
            film.flow *= liquid / in_films
