"""The named conditions that a CHF model can ask for."""

from collections.abc import Callable, Hashable, Iterable
from enum import IntEnum
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from pysub.arrays import Array, Values
from pysub.closures.choices import GRAVITY
from pysub.errors import InputError
from pysub.water.tables import Saturation

_SATURATION_UNITS = {
    "saturation_temperature": "K",
    "liquid_enthalpy": "J/kg",
    "latent_heat": "J/kg",
    "liquid_density": "kg/m3",
    "vapour_density": "kg/m3",
    "surface_tension": "N/m",
    "liquid_viscosity": "Pa s",
    "vapour_viscosity": "Pa s",
    "liquid_conductivity": "W/m/K",
    "liquid_heat_capacity": "J/kg/K",
}

UNITS = {
    "pressure": "Pa",
    "mass_flux": "kg/m2/s",
    "diameter": "m",  # 4 x flow area / heated perimeter
    "hydraulic_diameter": "m",
    "heated_share": "",  # of the wetted perimeter
    "heated_length": "m",
    "inlet_subcooling": "J/kg",
    "inlet_quality": "",
    "inlet_enthalpy": "J/kg",
    "quality": "",
    "homogeneous_void": "",
    "density_ratio": "",  # vapour over liquid
    "heat_flux": "W/m2",
    "length_ratio": "",
    "evaporation_flux": "W/m2",  # the uniform flux that evaporates all the flow
    "gap_ratio": "",  # rod gap over rod diameter; infinite outside a bundle
    "spacer_distance": "m",  # from the nearest spacer upstream; infinite without one
    "spacer_loss": "",  # that spacer's loss coefficient
    "mixing": "",  # a bundle's turbulent mixing coefficient; 0 in a single channel
    "section": "",  # a `Section`
    "width": "m",  # of a plate channel; of another, the side of the square that has its hydraulic diameter
    "direction": "",  # of the flow: 1 up, -1 down
    "froude": "",  # the liquid's speed if it flowed alone, over (g D drho / rho)^0.5
    "node_length": "m",  # for profile models
    **_SATURATION_UNITS,
}

# A uniformly heated round tube is described by these.
TUBE = ("diameter", "heated_length", "pressure", "mass_flux", "inlet_subcooling")
_AT_THE_EXIT = {"quality", "heat_flux"}
WITH_THE_POWER = {*_AT_THE_EXIT, "homogeneous_void"}  # the conditions that change with it, in one and the same tube
_ZERO, _ONE, _INFINITY = np.array([0, 1, np.inf])

Found = TypeVar("Found")


class Section(IntEnum):
    """The kinds of cross-section, as the condition `section` numbers them."""

    TUBE = 0
    ANNULUS = 1
    LATTICE_CELL = 2
    OTHER = 3  # any other single channel
    BUNDLE = 4
    PLATE = 5

    @property
    def key(self) -> str:
        """The name by which a model states it."""
        return self.name.lower().replace("_", "-")


class Conditions:
    """SI arrays that broadcast together, by name. Those not given are derived when first read.

    >>> tube = Conditions(diameter=0.01, heated_length=2.0)
    >>> float(tube["length_ratio"])
    200.0
    """

    def __init__(self, **given: ArrayLike) -> None:
        self._hold(_as_floats(given))

    def _hold(self, given: dict[str, Array]) -> None:
        self.given, self._known = given, given.copy()
        self._shape: tuple[int, ...] | None = None
        self._saturation: Saturation | None = None
        self._of_tubes: dict[tuple[Hashable, tuple[int, ...]], Any] = {}  # by key and shape

    def _successor(self, given: dict[str, Array]) -> "Conditions":
        """Return other conditions, whose values are already arrays of floats."""
        other = Conditions.__new__(Conditions)
        other._hold(given)
        if "pressure" in given and given["pressure"] is self.given.get("pressure"):
            other._saturation = self._water()
        return other

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_of_tubes": {}}  # which holds networks

    @property
    def shape(self) -> tuple[int, ...]:
        if self._shape is None:
            self._shape = _common_shape(*{values.shape for values in self.given.values()})
        return self._shape

    def _water(self) -> Saturation:
        if self._saturation is None:
            self._saturation = Saturation(self["pressure"])
        return self._saturation

    def __getitem__(self, name: str) -> Array:
        if name not in self._known:
            if name in _SATURATION_UNITS:
                self._known[name] = getattr(self._water(), name)
            elif name in _DERIVED:
                self._known[name] = _DERIVED[name](self)
            else:
                raise InputError(f"the CHF model needs {name}, which was not given")
        return self._known[name]

    def full(self, name: str) -> Array:
        """Return a condition as a new array of the common shape, which a model is free to alter."""
        values = np.empty(self.shape)
        values[...] = self[name]
        return values

    def flat(self, names: Iterable[str]) -> dict[str, Array]:
        """Return conditions as one-dimensional arrays of equal length."""
        return {name: self.full(name).ravel() for name in names}

    def of_tubes(self, key: Hashable, find: Callable[["Conditions"], Found]) -> Found:
        """Return something costly that depends on neither the quality nor the heat flux, and find it only once.

        It is kept when those two are replaced, and must have a method `take`, by which it follows that of conditions.
        An array, which has the common shape, is also `rearranged` with the rest.
        """
        place = key, self.shape
        if place not in self._of_tubes:
            self._of_tubes[place] = find(self)
        return self._of_tubes[place]

    def arrays_of_tubes(self) -> dict[Hashable, Array]:
        """Return the arrays that `of_tubes` has found, by key."""
        return {
            key: found
            for (key, shape), found in self._of_tubes.items()
            if shape == self.shape and isinstance(found, np.ndarray)
        }

    def keep_of_tubes(self, arrays: dict[Hashable, Array]) -> None:
        """Take over the `arrays_of_tubes` that were found for these points in some other arrangement."""
        for key, found in arrays.items():
            self._of_tubes[key, self.shape] = found

    def replace(self, **changes: ArrayLike) -> "Conditions":
        changed = self._successor(self.given | _as_floats(changes))
        if changes.keys() <= _AT_THE_EXIT:
            changed._of_tubes, changed._known = self._of_tubes, self._known.copy()
            for name in WITH_THE_POWER:
                changed._known.pop(name, None)
            changed._known |= changed.given
        return changed

    def take(self, places: Array) -> "Conditions":
        """Return the points at some places in the flattened arrays, in one dimension."""
        shape, given, is_single = self.shape, self.given.copy(), len(places) == 1
        for name, values in self.given.items():
            if values.ndim:
                whole = values if values.shape == shape else np.broadcast_to(values, shape)
                if is_single and name not in _AT_THE_EXIT:  # which keep the shape
                    given[name] = whole.flat[places[0]]
                else:
                    given[name] = whole.take(places) if whole is values else whole.flat[places]
        taken = self._successor(given)
        taken._shape = places.shape
        for (key, its_shape), found in self._of_tubes.items():
            if its_shape == shape:
                taken._of_tubes[key, places.shape] = found.take(places)
        return taken

    def select(self, where: Array | slice | int) -> "Conditions":
        """Return the points that a mask picks, or the rows that a slice or an index of the first axis does."""
        shape, by_row = self.shape, isinstance(where, slice)

        def picked(values: Array) -> Array:
            if not values.ndim or (by_row and (values.ndim < len(shape) or len(values) < shape[0])):
                return values
            return (values if by_row or values.shape == shape else np.broadcast_to(values, shape))[where]

        return self.rearranged(picked)

    def rearranged(self, arrange: Callable[[Array], Array]) -> "Conditions":
        """Return the same points, or some of them, as a function picks or reorders those of each array."""
        arranged = self._successor({name: arrange(values) for name, values in self.given.items()})
        if self._of_tubes:
            arranged.keep_of_tubes({key: arrange(found) for key, found in self.arrays_of_tubes().items()})
        return arranged

    def flux_for(self, quality: ArrayLike) -> Array:
        """Return the uniform heat flux that brings this tube's exit to a quality: the heat balance."""
        rise = quality * self["latent_heat"] + self["inlet_subcooling"]
        return self["mass_flux"] * rise / (4.0 * self["length_ratio"])

    def quality_at(self, heat_flux: Values) -> Array:
        """Return this tube's exit quality under a uniform heat flux."""
        rise = 4.0 * self["length_ratio"] * heat_flux / self["mass_flux"]
        return (rise - self["inlet_subcooling"]) / self["latent_heat"]


_common_shape = lru_cache(maxsize=64)(np.broadcast_shapes)


def _as_floats(given: dict[str, ArrayLike]) -> dict[str, Array]:
    """A single number becomes a NumPy scalar, whose arithmetic is several times as fast as an array's."""
    floats: dict[str, Any] = {}
    for name, value in given.items():
        values = np.asarray(value, dtype=float)
        floats[name] = values if values.ndim else np.float64(value)  # type: ignore[arg-type]
    return floats


def simplest(values: Array) -> Values:
    """Return values that are all equal as one scalar, with which arithmetic is several times as fast."""
    first = values.flat[0]
    return values if values.size > 1 and np.count_nonzero(values != first) else first


def _homogeneous_void(conditions: Conditions) -> Array:
    vapour = np.clip(conditions["quality"], 0, 1)
    return vapour / (vapour + (1 - vapour) * conditions["density_ratio"])


def _froude(conditions: Conditions) -> Array:
    buoyancy = GRAVITY * conditions["hydraulic_diameter"] * (1 - conditions["density_ratio"])
    return conditions["mass_flux"] / (conditions["liquid_density"] * np.sqrt(buoyancy))


def _section(conditions: Conditions) -> Values:
    """A channel that does not say what it is counts as a round tube, unless its geometry denies it."""
    given = conditions.given
    if "gap_ratio" not in given and "hydraulic_diameter" not in given:
        return np.float64(Section.TUBE)
    single = np.where(np.isclose(conditions["heated_share"], 1), Section.TUBE, Section.OTHER)
    return np.where(np.isfinite(conditions["gap_ratio"]), Section.BUNDLE, single).astype(float)


_DERIVED: dict[str, Callable[[Conditions], Values]] = {
    "hydraulic_diameter": lambda c: c["diameter"],
    "heated_share": lambda c: c["hydraulic_diameter"] / c["diameter"],
    "inlet_quality": lambda c: -c["inlet_subcooling"] / c["latent_heat"],
    "inlet_enthalpy": lambda c: c["liquid_enthalpy"] - c["inlet_subcooling"],
    "density_ratio": lambda c: c["vapour_density"] / c["liquid_density"],
    "homogeneous_void": _homogeneous_void,
    "length_ratio": lambda c: c["heated_length"] / c["diameter"],
    "evaporation_flux": lambda c: c.flux_for(1.0),
    "gap_ratio": lambda c: _INFINITY,
    "spacer_distance": lambda c: _INFINITY,
    "spacer_loss": lambda c: _ZERO,
    "mixing": lambda c: _ZERO,
    "section": _section,
    "width": lambda c: c["hydraulic_diameter"],
    "direction": lambda c: _ONE,
    "froude": _froude,
}
