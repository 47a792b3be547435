"""What a CHF model is: a function of NumPy arrays, plus data about it."""

import hashlib
import inspect
import math
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from pysub.arrays import Array
from pysub.chf.conditions import UNITS, WITH_THE_POWER, Conditions, Section
from pysub.errors import ModelError, PysubError, unknown

if TYPE_CHECKING:
    from pysub.film.rates import Rates

Basis = Literal["local", "inlet", "profile"]
Formula = Callable[..., Any]
Ranges = Mapping[str, tuple[float, float]]  # the lowest and highest value, by condition

# W/m2, above the highest CHF ever measured in water (276 MW/m2): a larger value is a formula breaking down.
IMPLAUSIBLE_CHF = 5e8
_ALL_CONDITIONS = "conditions"


@dataclass(frozen=True, eq=False, repr=False)
class ChfModel:
    """A critical-heat-flux model. Each of its functions names the conditions it needs as its parameters.

    `function` returns the CHF in W/m2, or NaN where it has no answer. Its `basis` is "local" (it takes the quality),
    "inlet" (it takes the length and inlet state of a uniform tube) or "profile" (it takes whole channels, as arrays of
    shape (channels, nodes), and handles the axial shape itself). The first two get one-dimensional arrays.

    A function with the parameter `conditions` is given the whole `Conditions`, and flattens those that it needs. That
    spares a learned model the copying of a bundle's geometry for every round tube.
    """

    name: str
    function: Formula
    basis: Basis
    valid: Ranges = field(default_factory=dict)
    citation: str = ""
    checksum: str = ""
    # The same model on the other of the local and inlet bases, where a closed form saves solving for it.
    other_form: Formula | None = None
    # quantiles(levels, **conditions), shaped (levels, points): the CHF's distribution for a tube never seen.
    quantiles: Formula | None = None
    # interpolates(**conditions): whether each point lies among the training data.
    interpolates: Formula | None = None
    # parts(**conditions): named arrays that explain the CHF, such as a hybrid's base and correction.
    parts: Formula | None = None
    # Whether `function` and `other_form` accept arrays that merely broadcast, which saves repeating a transient's
    # pressure at every node.
    broadcasts: bool = False
    # What training recorded: provenance, `unseen_source_mean`, ...
    record: Mapping[str, Any] = field(default_factory=dict)
    # The kinds of cross-section that it was tested on, by `Section.key`.
    sections: Collection[str] = ("tube",)
    # Ranges that take the place of `valid` in some of them.
    section_ranges: Mapping[Section, Ranges] = field(default_factory=dict)
    # With these a run carries liquid films, and adds them to the conditions: see `chf.films`.
    film_rates: "Rates | None" = None

    def __post_init__(self) -> None:
        if self.basis not in get_args(Basis):
            raise self.error(f"has an {unknown('basis', self.basis, get_args(Basis))}")
        named = [name for name in parameters(self.function) if name != _ALL_CONDITIONS]
        for name in (*named, *self.valid):
            if name not in UNITS:
                raise self.error(f"names an {unknown('condition', name, UNITS)}")
        if isinstance(self.sections, str):
            object.__setattr__(self, "sections", (self.sections,))
        if not self.sections:
            raise self.error("names no cross-section; leave `sections` out for a model of round tubes")
        for key in self.sections:
            if key not in (keys := [section.key for section in Section]):
                raise self.error(f"names an {unknown('cross-section', str(key), keys)}")
        if self.basis == "inlet" and {"quality", "heat_flux"} & set(parameters(self.function)):
            raise self.error('takes the quality or heat flux, which the "inlet" basis solves for; use basis="local"')
        if not self.checksum:
            object.__setattr__(self, "checksum", _source_checksum(self.function))

    def __repr__(self) -> str:
        coefficients = "".join(f", {name}={value:.6g}" for name, value in self.coefficients.items())
        return f'<CHF model "{self.name}": {self.basis} basis{coefficients}>'

    @property
    def coefficients(self) -> dict[str, float]:
        """The function's own constants: its parameters that default to a number."""
        declared = inspect.signature(self.function).parameters.values()
        return {
            each.name: float(each.default)
            for each in declared
            if isinstance(each.default, Real) and not isinstance(each.default, bool) and each.name not in UNITS
        }

    def error(self, problem: str) -> ModelError:
        return ModelError(f'CHF model "{self.name}" {problem}')

    def form(self, basis: Basis) -> Formula | None:
        """Return the function on a basis, if the model has one."""
        return self.function if basis == self.basis else self.other_form

    @np.errstate(all="ignore")
    def call(self, formula: Formula, conditions: Conditions, *leading: Array) -> Any:
        """Call one of the model's functions, and name the model in whatever it raises."""
        shape = (-1, conditions.shape[-1]) if self.basis == "profile" else -1
        arguments = {}
        for name in parameters(formula)[len(leading) :]:
            arguments[name] = conditions if name == _ALL_CONDITIONS else conditions.full(name).reshape(shape)
        try:
            return formula(*leading, **arguments)
        except PysubError:
            raise
        except (Exception, SystemExit) as problem:
            raise self.error(f"raised {type(problem).__name__}: {problem}") from problem

    def evaluate(self, formula: Formula, conditions: Conditions, *leading: Array) -> Array:
        """Return a function's numbers in the conditions' shape, after any leading axis."""
        before, own = tuple(map(len, leading)), conditions.shape
        shape, points = before + own, math.prod(own)
        if 0 in shape:
            return np.empty(shape)
        if self.broadcasts and formula in (self.function, self.other_form):
            values = _broadcasting(formula, conditions)
            return values if np.shape(values) == shape else np.broadcast_to(values, shape)
        returned = self.call(formula, conditions, *leading)
        values = returned if type(returned) is np.ndarray else as_array(returned)
        if values is None or values.dtype.kind not in "fiub":
            raise self.error(f"returned {type(returned).__name__}, not an array of real numbers")
        expected = before + ((points // shape[-1], shape[-1]) if self.basis == "profile" else (points,))
        if values.shape != expected and (_without_ones(values.shape) != _without_ones(expected) or not values.ndim):
            raise self.error(f"returned shape {values.shape}; it must return one value a point, shape {expected}")
        return values.astype(float, copy=False).reshape(shape)


@np.errstate(all="ignore")
def _broadcasting(formula: Formula, conditions: Conditions) -> Any:
    return formula(*map(conditions.__getitem__, parameters(formula)))


def as_array(returned: Any) -> Array | None:
    """Return a list, a table or any library's tensor as a NumPy array; None if it is nothing of the kind."""
    with suppress(TypeError, ValueError, RuntimeError):
        # PyTorch converts no tensor that tracks gradients or lies on an accelerator.
        return np.asarray(returned.detach().cpu() if hasattr(returned, "detach") else returned)
    return None


def _without_ones(shape: tuple[int, ...]) -> list[int]:
    """A network returns a column, and onnxruntime a list of one column."""
    return [length for length in shape if length != 1]


def basis_for(names: Collection[str]) -> Basis:
    """Return the basis of a formula that takes these conditions and states none."""
    return "local" if WITH_THE_POWER.intersection(names) else "inlet"


def plausible(chf: Array) -> Array:
    """Replace every zero, negative or huge CHF by NaN."""
    is_plausible = (chf > 0.0) & (chf < IMPLAUSIBLE_CHF)
    return np.array(chf) if np.count_nonzero(is_plausible) == chf.size else np.where(is_plausible, chf, np.nan)


@lru_cache(maxsize=256)
def parameters(formula: Formula) -> tuple[str, ...]:
    declared = inspect.signature(formula).parameters.values()
    # A parameter with a default is the author's own constant, unless it names a condition.
    return tuple(each.name for each in declared if each.default is each.empty or each.name in UNITS)


def _source_checksum(function: Formula) -> str:
    """Hash the file that defines a function, or its code where it was typed at a prompt."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code and Path(code.co_filename).is_file():
        return hashlib.sha256(Path(code.co_filename).read_bytes()).hexdigest()
    return hashlib.sha256(repr((code.co_code, code.co_consts) if code else function).encode()).hexdigest()
