"""The distribution of the minimum DNBR or another figure, from uncertain inputs and the CHF model's own error."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pysub import __version__
from pysub.analysis.critical_power import LEADING_KEYS
from pysub.analysis.early_limits import EARLY_KEYS
from pysub.analysis.model_choice import model_and_method, model_reference
from pysub.analysis.summary import ENDS_EARLY, SOLID_PEAKS, Summary
from pysub.arrays import Array
from pysub.case.document import Document, normal_key
from pysub.case.meshing import problem_of
from pysub.case.schema import Case
from pysub.case.uncertainty import CHF, Spread, spreads
from pysub.chf import distribution
from pysub.chf.registry import ModelChoice, reference_to
from pysub.errors import InputError, NoResultError, unknown
from pysub.files import RECORD, StrPath, replacing
from pysub.progress import Progress, silent
from pysub.studies.evaluation import OK, Question, answer_variants, chunk_size
from pysub.studies.variants import Setting, Variants
from pysub.studies.workers import Pool, map_chunks

FORMAT, FORMAT_VERSION = "pysub uncertainty", 1
MAX_SAMPLES = 1_000_000
_WILKS_SAMPLES = (59, 1000)  # the fewest that give a 95/95 bound, and the most that are drawn
_QUANTILES = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
_LEAST_CHF_FACTOR = 1e-3
_MODEL_ERROR = "model error"
_DNBR = "min_dnbr"
# Where one of these is null it is beyond any value: the solid passes what is modelled, or the crisis never comes.
_UNBOUNDED = (*SOLID_PEAKS, "dryout_height", "crisis_time")


@dataclass(frozen=True)
class Uncertainty:
    """`samples` holds the figure, and each input's departure from its nominal value in standard deviations."""

    summary: dict[str, Any]
    samples: dict[str, Array]
    title: str
    input_text: str

    def record(self) -> dict[str, Any]:
        samples = {name: list(map(_finite, np.round(values, 6).tolist())) for name, values in self.samples.items()}
        described = {"format": FORMAT, "format_version": FORMAT_VERSION, "pysub_version": __version__}
        return described | {"title": self.title, "input": self.input_text, "summary": self.summary, "samples": samples}

    def save(self, path: StrPath) -> None:
        """Write JSON, from which `pysub report` makes a page."""
        RECORD.check(path)
        with replacing(path) as temporary:
            temporary.write_text(json.dumps(self.record(), allow_nan=False), encoding="utf-8")


class _Sampler(NamedTuple):
    """What a worker needs to turn draws into figures. A draw has a column an input, and one for the model's error."""

    base: Document
    inputs: Sequence[Spread]
    question: Question
    key: str
    model_error: Array | None = None  # the CHF's quantiles over its nominal value, if the model's own error is sampled

    def summaries(self, draws: Array) -> list[Summary | str]:
        """Return each sample's summary, or the reason that it has none."""
        settings, chf_factors = {}, None
        if self.model_error is not None and self.key != _DNBR:  # it acts through the run, by which walls it dries
            chf_factors = distribution.at_score(np.repeat(self.model_error[:, None], len(draws), 1), draws[:, -1])
        for each, column in zip(self.inputs, draws.T, strict=False):
            if each.key == CHF:
                chf_factors = np.maximum(1 + each.size * column, _LEAST_CHF_FACTOR)
            else:
                settings[each.key] = Setting.of(each.key, each.values(column))
        variants = Variants(range(len(draws)), settings)
        answers = answer_variants(self.base, variants, self.question, chf_factors)
        return [
            answer.summary
            if answer.status == OK and (answer.summary[_DNBR] or self.key != _DNBR)
            else answer.reason or "an unheated channel has no DNBR"
            for (answer,) in map(answers.__getitem__, variants.rows)
        ]

    def figures(self, draws: Array) -> Array:
        """Return each sample's figure and its minimum DNBR."""
        summaries = []
        for summary in self.summaries(draws):
            if isinstance(summary, str):  # leaving the sample out would cut off the very tail that matters
                raise NoResultError(f"a sample has no result, so neither has the study: {summary}")
            summaries.append(summary)
        if self.model_error is not None and self.key == _DNBR:
            quantiles = np.array([list(summary["min_dnbr_quantiles"].values()) for summary in summaries])
            return np.repeat(distribution.at_score(quantiles.T, draws[:, -1])[:, None], 2, axis=1)
        return np.array([(_figure(summary, self.key), summary[_DNBR] or np.inf) for summary in summaries])


def uncertainty(
    case: Case,
    samples: int = 1000,
    *,
    key: str = _DNBR,
    seed: int = 0,
    model: ModelChoice = None,
    method: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Uncertainty:
    """Sample the case's `uncertainty` section with the model's own error. The answer depends on the seed alone.

    `key` names the figure: any number in the summary of `run` or of `critical_power`.
    """
    if not _WILKS_SAMPLES[0] <= samples <= MAX_SAMPLES or seed < 0:
        raise InputError(f"use {_WILKS_SAMPLES[0]} to {MAX_SAMPLES:,} samples, and a seed that is not negative")
    (chosen, method), key = model_and_method(case, model, method), normal_key(str(key))
    inputs, limit = spreads(case.uncertainty, case.document), case.chf.dnbr_limit
    reference, searches = reference_to(model or model_reference(case.chf.model, case.document)), key in LEADING_KEYS
    question = Question((reference,), method, (limit or 1.0) if searches else None, margin_only=key == _DNBR)
    nominal = _Sampler(case.document, [], question, key).summaries(np.empty((1, 0)))[0]
    if isinstance(nominal, str):
        raise NoResultError(nominal)
    _check_key(key, nominal, case)
    quantiles = None if CHF in case.uncertainty else nominal["min_dnbr_quantiles"]
    model_error = np.array(list(quantiles.values())) / nominal[_DNBR] if quantiles else None
    if not inputs and not quantiles:
        raise InputError('nothing is uncertain; add e.g. uncertainty: {inlet.mass_flux: {normal: "3 %"}} to the case')

    draws, size, results = _draws(inputs, samples, seed), chunk_size(case, question), []
    chunks = [draws[first : first + size] for first in range(0, len(draws), size)]
    sampler = _Sampler(case.document, inputs, question._replace(early_limits=key in EARLY_KEYS), key, model_error)
    for found in map_chunks(sampler.figures, chunks, len(chunks), Pool(workers, scheduler), [reference]):
        results.append(found)
        progress("Sampling", min(len(results) * size, len(draws)), len(draws))
    figures, dnbr = np.concatenate(results).T

    scores = {each.key: draws[:samples, k] / each.standard_deviation for k, each in enumerate(inputs)}
    scores |= {_MODEL_ERROR: draws[:samples, -1]} if quantiles else {}
    warnings = nominal["warnings"]
    if not quantiles and CHF not in case.uncertainty:
        warnings.append(
            f'"{chosen.name}" is not calibrated here, so its error is left out; give one as uncertainty.{CHF}'
        )
    summary: Summary = {"model": chosen.name, "model_checksum": chosen.checksum, "method": method, "key": key}
    summary |= {"samples": samples, "seed": seed, "nominal": _finite(_figure(nominal, key))}
    summary |= _statistics(figures[:samples], scores) | _wilks_bounds(figures[samples:])
    summary |= {
        "min_dnbr_95_95": summary["lower_95_95"] if key == _DNBR else None,
        "crisis_probability": None if searches else float(np.mean(dnbr[:samples] < 1)),
        "dnbr_limit": limit,
        "below_limit_probability": float(np.mean(dnbr[:samples] < limit)) if limit and not searches else None,
        "warnings": warnings,
    }
    return Uncertainty(summary, {key: figures[:samples]} | scores, case.title, case.document.text)


def _draws(inputs: Sequence[Spread], samples: int, seed: int) -> Array:
    """Return Sobol samples, and after them the independent ones that Wilks' bound needs."""
    from scipy.special import ndtri
    from scipy.stats import qmc

    rng, width, plain = np.random.default_rng(seed), len(inputs) + 1, min(samples, _WILKS_SAMPLES[1])
    sobol = qmc.Sobol(width, seed=rng).random_base2(int(np.ceil(np.log2(samples))))[:samples]
    levels = np.clip(np.vstack([sobol, rng.random((plain, width))]), 1e-9, 1 - 1e-9)
    return np.column_stack([*(each.draw(levels[:, k]) for k, each in enumerate(inputs)), ndtri(levels[:, -1])])


def _flattened(summary: Summary) -> Summary:
    """Return a summary with its nested figures under dotted keys too."""
    nested = {key: parts for key, parts in summary.items() if isinstance(parts, dict)}
    return summary | {f"{key}.{name}": value for key, parts in nested.items() for name, value in parts.items()}


def _check_key(key: str, nominal: Summary, case: Case) -> None:
    figures = _flattened(nominal)
    numbers = [name for name, value in figures.items() if value is None or isinstance(value, int | float)]
    if key not in numbers:
        raise InputError(unknown("number in the summary", key, [*numbers, *LEADING_KEYS]))
    never_applies = (key == "crisis_time" and not case.is_transient) or (
        key.startswith("peak_fuel") and not problem_of(case).has_fuel
    )
    if never_applies or (figures[key] is None and key not in _UNBOUNDED):
        raise InputError(f"this case has no {key}; choose a figure that its run reports")


def _figure(summary: Summary, key: str) -> float:
    """A peak is also unbounded where a transient was cut short by an overheated solid."""
    value = summary[key] if key in summary else _flattened(summary).get(key)
    if key in SOLID_PEAKS and any(warning.startswith(ENDS_EARLY) for warning in summary["warnings"]):
        return math.inf
    if value is None and key not in _UNBOUNDED:
        raise NoResultError(f"a sample has no {key}, so the study has no result")
    return math.inf if value is None else float(value)


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _statistics(figures: Array, scores: dict[str, Array]) -> Summary:
    """Whatever depends on the value of an unbounded sample is None."""
    is_bounded = bool(np.isfinite(figures).all())
    levels = np.quantile(figures, _QUANTILES, method="linear" if is_bounded else "higher")
    return {
        "mean": float(figures.mean()) if is_bounded else None,
        "std": float(figures.std(ddof=1)) if is_bounded else None,
        "quantiles": dict(zip(map(str, _QUANTILES), map(_finite, levels), strict=True)),
        "unbounded_share": float(np.isinf(figures).mean()),
        "sensitivity": _sensitivity(scores, figures) if is_bounded else {},
    }


def _wilks_bounds(independent: Array) -> Summary:
    """Take from each end the furthest rank that lies beyond the true 5% tail with 95% confidence."""
    from scipy.special import bdtr

    count, ranked = len(independent), np.sort(independent)
    rank = int((bdtr(np.arange(count), count, 0.05) <= 0.05).sum())
    bounds = {"lower_95_95": _finite(ranked[rank - 1]), "upper_95_95": _finite(ranked[-rank])}
    return bounds | {"wilks_samples": count, "wilks_rank": rank}


def _sensitivity(scores: dict[str, Array], figures: Array) -> dict[str, dict[str, float]]:
    """Regress on the inputs: the change for one standard deviation of each, and its share of the variance."""
    design, departures = np.column_stack([*scores.values(), np.ones(len(figures))]), figures - figures[0]
    slopes, variance = np.linalg.lstsq(design, departures, rcond=None)[0], max(departures.var(), 1e-300)
    found = {
        name: {"effect": float(slope), "variance_share": float(slope**2 * values.var() / variance)}
        for (name, values), slope in zip(scores.items(), slopes, strict=False)
    }
    return dict(sorted(found.items(), key=lambda item: -item[1]["variance_share"]))
