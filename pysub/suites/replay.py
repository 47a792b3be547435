"""Replays tube experiments through the solver, and reads each model's CHF from the DNBR where the crisis was seen."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from pysub.analysis.stepper import Stepper
from pysub.arrays import Array
from pysub.case.columns import are_valid, reader_of
from pysub.case.meshing import problem_of
from pysub.case.schema import Case
from pysub.case.units import Reading
from pysub.chf.conditions import Conditions
from pysub.chf.distribution import INTERVAL_95, chf_quantiles, offers_intervals
from pysub.chf.equivalent_tube import equivalent_tubes
from pysub.chf.margin import node_chf
from pysub.chf.model import ChfModel
from pysub.chf.ranges import in_range
from pysub.chf.registry import distinct_models, get_model
from pysub.datasets import geometry
from pysub.datasets.measurements import Measurements
from pysub.datasets.tubes import TubeMeasurements
from pysub.downloads import MissingDataError
from pysub.errors import InputError
from pysub.solver.problem import Problem
from pysub.studies.evaluation import FAILED, INVALID, Answer, Question, answer_variants
from pysub.studies.variants import Variants
from pysub.suites.findings import Options
from pysub.tables.problems import Problems

_CASES_AT_ONCE = 1000
# Measurements take the place of all its values.
_ANY_TUBE = Case.from_document(geometry.BASE, {"tube.diameter": "10 mm", "tube.heated_length": "1 m"})


class Replay(NamedTuple):
    converged: Array
    quality: Array  # at the crisis
    predictions: dict[str, dict[str, Array]]  # by model: chf, in_range, and what else the model offers


def usable_models(options: Options, usual: Sequence[str], notices: list[str]) -> list[ChfModel]:
    """Return the models asked for, or else the usual ones less those whose data file is not to be had."""
    if options.models:
        return distinct_models(options.models)
    models = []
    probe = Conditions(
        diameter=0.01, heated_length=[2.0], pressure=7e6, mass_flux=2e3, inlet_subcooling=1e5, quality=0.1
    )
    for model in map(get_model, dict.fromkeys([*usual, *options.plugins])):
        try:
            if model.basis == "profile" and options.method == "direct":
                notices.append(f"{model.name} is skipped: it has no direct form")
                continue
            if model.name == "lut2006":
                node_chf(model, probe, "direct")
            models.append(model)
        except MissingDataError as error:
            notices.append(f"{model.name} is skipped: {error}")
    return models


def tube_problem_of(data: TubeMeasurements, changes: Mapping[str, Any] | None = None) -> Problem:
    """Return measurements as one problem, with any further `changes` to the case that each stands for."""
    case, columns = _ANY_TUBE.replace(changes or {}), _columns(data)
    for row in np.flatnonzero(~are_valid(case, columns, len(data))):
        tube_cases(data[row : row + 1], changes)
    return problem_of(case, columns)


def tube_cases(data: TubeMeasurements, changes: Mapping[str, Any] | None = None) -> list[Case]:
    """Return each measurement as the case that a user would write."""
    cases, columns = [], _columns(data)
    for row, number in enumerate(data.number.tolist()):
        try:
            cases.append(_ANY_TUBE.replace(_readings(columns, row) | dict(changes or {})))
        except InputError as error:
            raise InputError(f"row {number}: {error}") from None
    return cases


def _readings(columns: dict[str, Array], row: int) -> dict[str, Reading]:
    return {key: Reading(float(column[row]), reader_of(key).quantities[0].si) for key, column in columns.items()}


def _columns(data: TubeMeasurements) -> dict[str, Array]:
    return {
        "tube.diameter": data.diameter,
        "tube.heated_length": data.extra.get("tube_length", data.heated_length),
        "inlet.mass_flux": data.mass_flux,
        "inlet.subcooling": data.inlet_subcooling,
        "outlet.pressure": data.pressure,
        "power.heat_flux": data.chf,
    }


def settled_water(problem: Problem) -> Stepper:
    """Return a stepper at a problem's steady water, for a suite that brings its own models or needs none."""
    stepper = Stepper(problem, get_model("bowring"), "heat-balance")
    stepper.settle_water(problem.boundaries)
    return stepper


def replay(
    data: TubeMeasurements, models: Sequence[ChfModel], options: Options, changes: Mapping[str, Any] | None = None
) -> Replay:
    parts = []
    for first in range(0, len(data), _CASES_AT_ONCE):
        options.progress("Solving", first, len(data))
        parts.append(_replay_together(data[first : first + _CASES_AT_ONCE], models, options.method, changes))
    options.progress("Solving", len(data), len(data))
    predictions = {
        name: {key: np.concatenate([part.predictions[name][key] for part in parts]) for key in columns}
        for name, columns in parts[0].predictions.items()
    }
    return Replay(
        np.concatenate([part.converged for part in parts]),
        np.concatenate([part.quality for part in parts]),
        predictions,
    )


def replay_channels(measured: Measurements, models: Sequence[ChfModel], options: Options) -> Replay:
    """Run each row as `batch` would at its measured power. The CHF is the minimum DNBR times the mean flux.

    The quality is the exit's, since under shaped power the height of the measured crisis is not known.
    """
    data, problems = measured.rows, Problems()
    columns = {key: values for key, values in _columns(data).items() if not key.startswith("tube.")}
    # A question that stays in this process can hold the models themselves.
    question = Question(cast(tuple[str, ...], tuple(models)), options.method)
    answers: list[list[Answer]] = []
    for first in range(0, len(data), _CASES_AT_ONCE):
        options.progress("Solving", first, len(data))
        rows = range(first, min(first + _CASES_AT_ONCE, len(data)))
        variants = Variants.of([measured.channels[row].changes | _readings(columns, row) for row in rows])
        found = answer_variants(geometry.BASE, variants, question)
        answers += [found[row] for row in variants.rows]
    options.progress("Solving", len(data), len(data))
    for number, (answer, *_) in zip(data.number.tolist(), answers, strict=True):
        if answer.status == INVALID:
            problems.add(InputError(f"{measured.name}, row {number}: {answer.reason}"))
    problems.raise_any()
    predictions = {
        model.name: _predictions_of([answer.summary for answer in own], data.chf, model, options.method)
        for model, own in zip(models, zip(*answers, strict=True), strict=True)
    }
    converged = np.array([all(answer.status != FAILED for answer in row) for row in answers])
    return Replay(converged, data.outlet_quality(), predictions)


def _predictions_of(summaries: list[dict[str, Any]], flux: Array, model: ChfModel, method: str) -> dict[str, Array]:
    chf = flux * np.array([summary.get("min_dnbr") for summary in summaries], dtype=float)
    # As in `replay`, a model that states no range is outside none.
    inside = np.array([summary.get("in_range") is not False for summary in summaries]) & ~np.isnan(chf)
    found = {"chf": chf, "in_range": inside}
    if offers_intervals(model, method):
        quantiles = [summary.get("min_dnbr_quantiles") or {} for summary in summaries]
        for name, level in zip(("lower", "upper"), INTERVAL_95, strict=True):
            found[name] = flux * np.array([each.get(f"{level:g}") for each in quantiles], dtype=float)
    return found


def _replay_together(
    data: TubeMeasurements, models: Sequence[ChfModel], method: str, changes: Mapping[str, Any] | None
) -> Replay:
    stepper = settled_water(tube_problem_of(data, changes))
    channel, heights, converged = stepper.conditions(), stepper.problem.faces[:, 1:], stepper.has_settled
    position = (data.heated_length - heights[:, 0]) / (heights[:, 1] - heights[:, 0])
    rows, below = np.arange(len(data)), np.clip(position.astype(int), 0, heights.shape[1] - 2)

    def at_crisis(values: Array) -> Array:
        along = np.broadcast_to(values, channel.shape)[:, 0]
        return along[rows, below] + (position - below) * (along[rows, below + 1] - along[rows, below])

    node = Conditions(**{name: at_crisis(values) for name, values in equivalent_tubes(channel).given.items()})
    predictions = {}
    for model in models:
        chf = (
            1 / at_crisis(1 / node_chf(model, channel, method))
            if model.basis == "profile"
            else node_chf(model, node, method)
        )
        found = {"chf": np.where(converged, chf, np.nan), "in_range": in_range(model, node)}
        if offers_intervals(model, method):
            found["lower"], found["upper"] = chf_quantiles(model, node, INTERVAL_95)
        predictions[model.name] = found | (model.call(model.parts, node) if model.parts else {})
    return Replay(converged, node["quality"], predictions)
