"""A finished calculation: steady states or a history, judged and summarised."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from pysub.analysis.design_limit import surfaces_below
from pysub.analysis.dryness import lowest_dry_height
from pysub.analysis.fields import margin_fields, profiles_of, state_fields
from pysub.analysis.films import node_figures
from pysub.analysis.rest import STEADY
from pysub.analysis.summary import CHOKED, ENDS_EARLY, Summary, flow_figures, rod_figures, summarise
from pysub.analysis.transient import Transient
from pysub.analysis.verdict import Verdict, abstention, verdicts
from pysub.arrays import Array
from pysub.chf import distribution
from pysub.chf.margin import Margin
from pysub.chf.model import ChfModel
from pysub.errors import NoResultError
from pysub.results.data import ResultData
from pysub.results.result import Result
from pysub.results.text_table import TextTable
from pysub.solver.pressure import is_choked
from pysub.solver.problem import Problem
from pysub.solver.solid_survey import survey
from pysub.solver.state import States


class Outcome(NamedTuple):
    """Each list has an entry a duct."""

    model: ChfModel
    summaries: list[Summary]
    problems: list[str | None]  # why the model gives no result
    failures: list[str | None]  # why the solver gives none
    fields: Callable[[], dict[str, Array]]  # of a single duct. Many callers read only the summary
    tables: Callable[[ResultData], list[TextTable]]  # for a report, likewise

    def result(self, title: str, input_text: Callable[[], str]) -> Result:
        if failure := self.failures[0]:
            raise NoResultError(failure)
        return Result(
            summary=self.summaries[0],
            title=title,
            problem=self.problems[0],
            models={self.model.name: {"checksum": self.model.checksum, "citation": self.model.citation}},
            contents=lambda: (input_text(), self.fields()),
            tables=self.tables,
        )


def _workings(
    problem: Problem, model: ChfModel, margin: Margin, history: Transient | None, result: ResultData
) -> list[TextTable]:
    from pysub.analysis.workings import workings

    return workings(problem, model, margin, history, result)


def steady_outcome(
    problem: Problem, model: ChfModel, method: str, states: States, margin: Margin, failures: list[str | None]
) -> Outcome:
    """Summarise complete steady states, which must not be changed afterwards."""
    with_intervals = distribution.offers_intervals(model, method)
    judged, dry = verdicts(problem.faces, model, method, margin, with_intervals), states.walls["dry"]
    heights = lowest_dry_height(problem.faces, dry).tolist() if np.count_nonzero(dry > 0.0) else [np.inf] * len(judged)
    choked, (peaks, _) = is_choked(states.planes).tolist(), survey(problem.ducts.radial_meshes, states)
    hottest, enthalpies = peaks.temperatures.tolist(), peaks.fuel_enthalpy.tolist()
    summaries = []
    for duct, (verdict, figures) in enumerate(zip(judged, flow_figures(problem, states), strict=True)):
        figures["model"], figures["method"], figures["steady"] = model.name, method, True
        figures["dryout_height"] = heights[duct] if heights[duct] < np.inf else None
        summary = summarise(problem, duct, verdict, figures, hottest[duct], enthalpies[duct])
        if problem.drawing:
            summary |= rod_figures(problem, verdict, margin, partial(surfaces_below, problem, model, margin))
        if choked[duct]:
            summary["warnings"].append(CHOKED)
        summaries.append(summary)

    def fields() -> dict[str, Array]:
        unknown = _abstained(judged[0], margin.dnbr, states.walls["flux"])
        arrays = state_fields(problem, profiles_of(problem, states, node_figures(margin)), unknown)
        return arrays | margin_fields(model, method, margin, with_intervals)

    tables = partial(_workings, problem, model, margin, None)
    return Outcome(model, summaries, [verdict.problem for verdict in judged], failures, fields, tables)


def transient_outcome(problem: Problem, model: ChfModel, method: str, history: Transient) -> Outcome:
    """Summarise a history so far, which must not be followed further afterwards."""
    margins, states, final = history.margins, history.states, history.present
    assert margins.limiting is not None
    (verdict,), (figures,) = (
        verdicts(problem.faces, model, method, margins.limiting, False),
        flow_figures(problem, final),
    )
    figures |= {"model": model.name, "method": method, "steady": bool(final.clock["unsteadiness"][0] < STEADY)}
    figures |= {"crisis_time": margins.crisis_time, "crisis_height": margins.crisis_height}
    figures |= {"dryout_height": margins.dryout_height, "rewet_time": states.rewet_time}
    for time, nodes in margins.undecided:
        if reason := abstention(model, nodes, margins.least):
            # A crisis that came while the model still answered stands; nothing after it does.
            verdict, figures["rewet_time"] = Verdict({}, [], problem=reason), None
            if not (margins.crisis_time is not None and margins.crisis_time < time):
                figures["crisis_time"] = figures["crisis_height"] = None
            break
    figures["min_dnbr_time"] = margins.least_time if verdict.summary else None
    summary = summarise(problem, 0, verdict, figures, np.asarray(states.hottest).tolist(), states.fuel_enthalpy)
    summary |= rod_figures(problem, verdict, margins.limiting, lambda: np.asarray(margins.below))
    summary["warnings"] += [CHOKED] * states.choked
    if seconds := final.clock["unbalanced_time"][0]:
        summary["warnings"].append(f"for {seconds:.2g} s the crossflows found no balance, and were taken as zero")
    if history.has_overheated and history.time == 0:
        summary["warnings"].append(f"{ENDS_EARLY} 0 s: a solid is past its limit before the transient starts")
    fields = partial(_history, problem, model, method, history, verdict)
    tables = partial(_workings, problem, model, margins.limiting, history)
    return Outcome(model, [summary], [verdict.problem], [None], fields, tables)


def _history(problem: Problem, model: ChfModel, method: str, history: Transient, verdict: Verdict) -> dict[str, Array]:
    assert history.margins.limiting is not None
    profiles = history.states.profiles(problem, history.present, history.figures)
    unknown = _abstained(verdict, profiles["dnbr"], profiles["heat_flux"])
    return state_fields(problem, profiles, unknown) | margin_fields(model, method, history.margins.limiting, False)


def _abstained(verdict: Verdict, dnbr: Array, flux: Array) -> Array | bool:
    """Without a result it is unknown whether the wall is wet wherever the model abstained."""
    return np.isnan(dnbr) & (flux > 0) if verdict.problem else False
