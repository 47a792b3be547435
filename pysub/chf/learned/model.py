"""A learned CHF model on the inlet basis: prediction, intervals and the interpolation check."""

import base64
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pysub.arrays import Array
from pysub.chf import section_evidence
from pysub.chf.conditions import Conditions, Section
from pysub.chf.distribution import TWO_PHASE_INLET, with_median
from pysub.chf.formulas import get_formula, model_names
from pysub.chf.heat_balance import tube_chf, with_inlet_for
from pysub.chf.learned.calibration import Calibration, error_predictors, widen
from pysub.chf.learned.coordinates import Box, Tubes
from pysub.chf.learned.density import Density
from pysub.chf.learned.diffusion import Networks, Scatter
from pysub.chf.learned.encoder import Encoder
from pysub.chf.learned.local_curve import LocalCurve, curve_inputs
from pysub.chf.learned.onnx_file import OnnxFile
from pysub.chf.model import ChfModel, Ranges
from pysub.chf.registration import CORRELATIONS
from pysub.chf.section import FITTED, Constants, Correction, ToSection
from pysub.errors import InputError, ModelError

_BLOCK = 8192  # tubes at a time, which bounds memory
_ONE_CHANNEL = 100  # tubes, for which the local curve costs less in the same call than in a second for one of them
_SIMILAR_TUBE_TOLERANCE = 0.1  # a section is in range if its similar tube is within 10% of the training ranges
# Once a correction has faded, the error is a correlation's, about 10%: the same as this far beyond the data.
_BARE_BASE_DISTANCE = 1.5
# The NRC training rows with a two-phase inlet, rounded outwards. They are too few for the density to trace their edge.
_TWO_PHASE_RANGES: Ranges = {
    "diameter": (3.9e-3, 15.3e-3),
    "length_ratio": (106, 810),
    "pressure": (0.13e6, 10.4e6),
    "mass_flux": (48, 6800),
}
# Tubes on which a hybrid's file remembers its base, to notice if the base is later changed.
_PROBES = np.log(np.array([[0.005, 0.008, 0.012], [60, 150, 300], [0.1, 0.5, 2], [1e3, 2e3, 3e3], [1.1, 1.2, 1.5]]))


@dataclass(frozen=True, eq=False)
class LearnedModel:
    networks: Networks
    encoder: Encoder
    density: Density
    calibration: Calibration | None = None
    scatter: Scatter | None = None
    file: OnnxFile | None = field(default=None, repr=False)
    section_constants: Constants = FITTED
    has_local_curve: bool = False  # without one, the direct form is inferred by a search

    @classmethod
    def read(cls, file: OnnxFile) -> "LearnedModel":
        with file.reading("chf"):
            stored = file.description
            base = _read_base(file, stored["base"]) if stored["base"] else None
            return cls(
                file.run,
                Encoder(Box(*np.array(stored["box"], "f4")), base, bool(stored["fades"])),
                Density.read(stored["density"]),
                stored["calibration"] and Calibration(**{k: np.array(v) for k, v in stored["calibration"].items()}),
                stored["spread"] and Scatter(file.run, stored["spread"]),
                file,
                has_local_curve=stored.get("has_local_curve", False),
            )

    def describe(self) -> dict[str, Any]:
        """Return all that `read` needs besides the networks."""
        return {
            "kind": "chf",
            "box": [self.encoder.box.low, self.encoder.box.high],
            "base": self.encoder.base and _describe_base(self.encoder.base),
            "fades": self.encoder.fades,
            "density": vars(self.density),
            "calibration": self.calibration and vars(self.calibration),
            "spread": self.scatter and self.scatter.spread,
            "has_local_curve": self.has_local_curve,
        }

    def as_chf_model(self) -> ChfModel:
        assert self.file
        with self.file.reading():
            stored = self.file.description
            tested = _tested_sections(stored)
            return ChfModel(
                self.file.name,
                self.function,
                "inlet",
                valid=_ranges(stored["valid"]),
                citation=stored["citation"],
                checksum=self.file.checksum,
                other_form=self.local_form if self.has_local_curve else None,
                quantiles=self._section_quantiles if self.calibration else None,
                interpolates=self._section_interpolates,
                parts=self.parts if self.encoder.base else None,
                record=stored["record"],
                sections=[each.key for each in tested],
                section_ranges={each: ranges for each, ranges in tested.items() if ranges},
            )

    def function(self, conditions: Conditions) -> Array:
        """Return the CHF in W/m2 of uniformly heated channels of any cross-section."""
        return self._similar(conditions).to_section(self._similar_chf(conditions).copy())

    def local_form(self, conditions: Conditions) -> Array:
        """Return the CHF in W/m2 at the local quality. Where the inlet is known, it agrees with the heat balance at
        the crisis; where it is not, it is the curve's own. A section follows its similar tube's curve, from its own
        critical point."""
        has_inlet, quality = "inlet_subcooling" in conditions.given, conditions.full("quality").ravel()
        if not has_inlet:
            conditions = conditions.replace(inlet_subcooling=0.0)
            flux = np.exp(_in_blocks(lambda tubes, at: self._curve(tubes)(at), Tubes.of(conditions), quality))
            if not conditions["section"].any():
                return flux
            # The correction for a section depends weakly on the inlet, for which a round tube's will do.
            conditions = with_inlet_for(conditions, flux.reshape(conditions.shape))
        similar, in_tubes = self._similar(conditions), self._similar_chf(conditions)
        chf = similar.to_section(in_tubes)
        critical_quality = similar.tubes.quality_at(in_tubes)
        if similar.correction:  # the similar tube is taken as far beyond its critical quality as the section is
            quality += critical_quality - conditions.quality_at(chf.reshape(conditions.shape)).ravel()

        def over_critical(tubes: Tubes, critical: Array, in_tube: Array, quality: Array) -> Array:
            return self._curve(tubes).over_critical(critical, in_tube, quality, is_bent=has_inlet)

        return chf * _in_blocks(over_critical, similar.tubes, critical_quality, in_tubes, quality)

    def _curve(self, tubes: Tubes) -> LocalCurve:
        return LocalCurve.of(tubes, self.encoder.box, self.networks)

    def _similar(self, conditions: Conditions) -> "_SimilarTubes":
        return conditions.of_tubes((self, "similar"), self._find_similar)

    def _find_similar(self, channels: Conditions) -> "_SimilarTubes":
        if not np.count_nonzero(channels["section"]):
            return _SimilarTubes(Tubes.of(channels), None)
        correction = Correction(channels, self.section_constants)
        return _SimilarTubes(Tubes.of(correction.tubes, channels.shape), correction.to_section.flat(channels.shape))

    def _similar_chf(self, conditions: Conditions) -> Array:
        """A margin and its verdict ask several things about the same points, for which the network runs only once."""
        return conditions.of_tubes((self, "chf"), self._find_similar_chf).ravel()

    def _find_similar_chf(self, conditions: Conditions) -> Array:
        return _in_blocks(self.chf, self._similar(conditions).tubes).reshape(conditions.shape)

    def _section_quantiles(self, levels: Array, conditions: Conditions) -> Array:
        similar, chf = self._similar(conditions), self._similar_chf(conditions)
        if not similar.correction:
            return _in_blocks(partial(self._quantiles_about, levels), similar.tubes, chf)
        in_tubes = _in_blocks(partial(self._quantiles_about, with_median(levels)), similar.tubes, chf)
        quantiles, scatter = similar.to_section(in_tubes), np.empty(conditions.shape)
        scatter[...] = section_evidence.scatter(conditions)
        widened = widen(quantiles[:-1], quantiles[-1], levels, scatter.ravel())
        return np.minimum(widened, similar.correction.evaporation_flux)

    def _section_interpolates(self, conditions: Conditions) -> Array:
        """A section has tested ranges of its own, so its similar tube need only lie within the training data's."""
        similar = self._similar(conditions)
        if not similar.correction:
            return _in_blocks(self.interpolates, similar.tubes)
        inside = similar.tubes.placed_in(self.encoder.box).distance() <= _SIMILAR_TUBE_TOLERANCE
        if np.count_nonzero(is_round := conditions.full("section").ravel() == Section.TUBE.value):
            inside[is_round] = _in_blocks(self.interpolates, similar.tubes.select(is_round))
        return inside

    def centre(self, tubes: Tubes) -> tuple[Array, Array]:
        """Return the regression network's burnt fraction, and the context that a diffusion model is given."""
        features, start = self.encoder(tubes)
        if self.has_local_curve and len(start) <= _ONE_CHANNEL and self.file and self.networks == self.file.run:
            place = tubes.placed_in(self.encoder.box)
            both = {"centre": features, "local": curve_inputs(place)}
            outputs, place.curve_outputs = self.file.run_together(both)
        else:
            outputs = self.networks("centre", features)
        output = outputs[0]
        fraction = _logistic(start + (self.encoder.weight(tubes) * output if self.encoder.fades else output))
        return fraction, np.vstack([features, _logistic(output)], dtype="f4") if self.scatter else features

    def chf(self, tubes: Tubes) -> Array:
        """Return the median CHF in W/m2."""
        if self.scatter:
            return self.draw(tubes, np.zeros((1, 1)))[0]
        return self.centre(tubes)[0] * tubes.evaporation_flux()

    def interpolates(self, tubes: Tubes) -> Array:
        inside = self.density.covers(tubes.placed_in(self.encoder.box))
        is_two_phase = tubes.inlet_subcooling < -TWO_PHASE_INLET * tubes.latent_heat
        if np.count_nonzero(is_two_phase) and self._has_published_rows:
            conditions = tubes.conditions()
            for name, (low, high) in _TWO_PHASE_RANGES.items():
                inside &= ~is_two_phase | ((low <= conditions[name]) & (conditions[name] <= high))
        return inside

    @property
    def _has_published_rows(self) -> bool:
        """Only a model of a user's own table remembers its rows."""
        return self.file is not None and "row_digests" not in self.file.description["record"]

    def draw(self, tubes: Tubes, noise: Array, rng: np.random.Generator | None = None) -> Array:
        """Carry noise, shaped (draws, points or 1), to the diffusion model's own distribution of the CHF in W/m2."""
        assert self.scatter
        fraction, context = self.centre(tubes)
        return np.minimum(fraction * np.exp(self.scatter(context, noise, rng)), 1) * tubes.evaporation_flux()

    def error_terms(self, tubes: Tubes, chf: Array, levels: Array) -> tuple[Array, Array, Array]:
        """Return what a calibration works from: error predictors, distance beyond the data, and own quantiles."""
        place = tubes.placed_in(self.encoder.box)
        predictors = error_predictors(place.held, self.density.novelty_at(place), chf / tubes.evaporation_flux())
        own = self.scatter.about_median(self.centre(tubes)[1], levels) if self.scatter else np.zeros((1, len(chf)))
        distance = place.distance()
        if self.encoder.fades:
            distance += _BARE_BASE_DISTANCE * (1 - self.encoder.weight(tubes))
        return predictors, distance, own

    def quantiles(self, levels: Array, tubes: Tubes) -> Array:
        """Return quantiles of the CHF in W/m2 for a test series that training never saw, shaped (levels, points)."""
        return self._quantiles_about(levels, tubes, self.chf(tubes))

    def _quantiles_about(self, levels: Array, tubes: Tubes, chf: Array) -> Array:
        assert self.calibration
        predictors, distance, own = self.error_terms(tubes, chf, levels)
        scale = self.calibration.scale(predictors, distance)
        offsets = self.calibration.offsets(levels, scale, own if self.scatter else None)
        return np.minimum(chf * np.exp(offsets), tubes.evaporation_flux())

    def parts(self, conditions: Conditions) -> dict[str, Array]:
        """Split the CHF into the base model's and the rest. Where the base has no answer, all of it is the rest."""
        assert self.encoder.base
        base = tube_chf(self.encoder.base, conditions).ravel()
        return {"base": base, "correction": self.function(conditions) - np.nan_to_num(base)}


class _SimilarTubes(NamedTuple):
    """The round tubes that stand for some channels."""

    tubes: Tubes
    correction: ToSection | None

    def take(self, places: Array) -> "_SimilarTubes":
        return _SimilarTubes(self.tubes.take(places), self.correction and self.correction.take(places))

    def to_section(self, chf: Array) -> Array:
        return self.correction(chf) if self.correction else chf


def learned_part(model: ChfModel) -> LearnedModel | None:
    """Return the learned model behind a registry entry, if there is one."""
    owner = getattr(model.function, "__self__", None)
    return owner if isinstance(owner, LearnedModel) else None


def _ranges(stored: dict[str, list[float]]) -> Ranges:
    return {name: (float(low), float(high)) for name, (low, high) in stored.items()}


def _tested_sections(stored: dict[str, Any]) -> dict[Section, Ranges]:
    """A model of round tubes reaches as far as the correction was tested. One of other sections knows only those."""
    if "sections" not in stored:
        return {Section.TUBE: {}, **section_evidence.TESTED}
    return {each: _ranges(stored["sections"][each.key]) for each in Section if each.key in stored["sections"]}


def _logistic(logit: Array) -> Array:
    return 1.0 / (1.0 + np.exp(-logit, dtype=float))


def _in_blocks(method: Callable[..., Array], tubes: Tubes, *by_tube: Array) -> Array:
    count = len(tubes.diameter)
    if count <= _BLOCK:
        return method(tubes, *by_tube)
    blocks = [slice(first, first + _BLOCK) for first in range(0, count, _BLOCK)]
    return np.concatenate([method(tubes.select(rows), *(each[rows] for each in by_tube)) for rows in blocks], axis=-1)


def _probe(base: ChfModel) -> Array:
    return np.nan_to_num(tube_chf(base, Tubes.at(_PROBES).conditions()))


def _describe_base(base: ChfModel) -> dict[str, Any]:
    """A learned base travels inside the file, since the next release may retrain the one of that name."""
    if (learned := learned_part(base)) and learned.file:
        return {"name": base.name, "file": base64.b64encode(learned.file.content).decode()}
    return {"name": base.name, "probes": _probe(base)}


def _read_base(file: OnnxFile, stored: dict[str, Any]) -> ChfModel:
    name = stored["name"]
    if "file" in stored:
        return LearnedModel.read(OnnxFile(name, base64.b64decode(stored["file"]))).as_chf_model()
    if name not in CORRELATIONS and name not in model_names():
        raise InputError(f'the model "{file.name}" corrects "{name}"; load the plugin that defines it')
    base = get_formula(name)
    if not np.allclose(_probe(base), stored["probes"], rtol=5e-3):
        raise ModelError(f'"{name}" has changed since the model "{file.name}" learned to correct it; train it again')
    return base
