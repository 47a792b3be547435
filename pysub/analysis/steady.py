"""Steady runs: one wet solve, the margin, and then the wall beyond any crisis."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pysub.analysis.summary import flow_figures, hottest_solid, summarise
from pysub.analysis.system import System
from pysub.analysis.verdict import Verdict, verdicts
from pysub.arrays import Array
from pysub.chf.margin import Margin, steady_margin
from pysub.chf.model import ChfModel
from pysub.solver.records import States
from pysub.solver.steady import Settled

NOT_SETTLED = "the solver found no steady state"


class Outcome(NamedTuple):
    """A finished calculation, with one entry or snapshot a case."""

    summaries: list[dict[str, Any]]
    verdicts: list[Verdict]
    converged: Array
    margin: Margin  # at the time of the minimum
    history: Callable[[], tuple[States, Array]]  # states and their DNBR: the steady ones, or a transient's stored steps


def dry_shares(dnbr: Array) -> Array:
    """Return the share of each cell that is past the crisis, with the front where 1 / DNBR crosses 1 between nodes."""
    load = np.nan_to_num(1 / dnbr)
    below = np.concatenate([np.zeros_like(load[..., :1]), load[..., :-1]], axis=-1)
    entering = (load > 1) & (below > 0) & (below <= 1)
    return np.where(entering, (load - 1) / np.where(entering, load - below, 1), load > 1)


def lowest_dry_height(system: System, dry: Array) -> Array:
    """Return, by snapshot, the lowest height that is dry; infinite if none is."""
    edges = system.edges[:, None]
    return np.where(dry > 0, edges[..., 1:] - dry * np.diff(edges), np.inf).min(axis=(1, 2))


def judge_steady(system: System, settled: Settled, model: ChfModel, method: str, wet: bool = False) -> Outcome:
    """Judge wet steady states with a model and, unless told to leave them `wet`, dry their walls in place."""
    states = settled.states
    margin = steady_margin(model, system.conditions(states), method)
    judged = verdicts(system, model, method, margin)
    heights = [np.inf] * len(judged)
    if not wet and (margin.dnbr < 1).any():
        dry = dry_shares(margin.dnbr)
        system.settle_dry(settled, dry)
        heights = lowest_dry_height(system, dry).tolist()
    summaries = []
    cases = zip(system.cases, judged, flow_figures(system, states), hottest_solid(states.rings).tolist(), strict=True)
    for index, (case, verdict, figures, hottest) in enumerate(cases):
        figures |= {"steady": True, "dryout_height": heights[index] if heights[index] < np.inf else None}
        if case.bundle:  # it goes straight to its steady state
            figures["end_time"] = None
        summaries.append(summarise(case, model.name, method, verdict, figures, hottest, settled.choked[index]))
    return Outcome(summaries, judged, settled.converged, margin, lambda: (states, margin.dnbr))
