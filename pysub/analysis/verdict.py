"""From the DNBR at every node to the figures that a run reports about its minimum."""

import math
from typing import Any, NamedTuple

import numpy as np

from pysub.analysis.system import System
from pysub.arrays import Array
from pysub.chf import distribution
from pysub.chf.conditions import Conditions
from pysub.chf.default import DEFAULT_MODEL
from pysub.chf.margin import Margin, clears, could_limit, node_dnbr
from pysub.chf.model import ChfModel
from pysub.chf.ranges import in_range, range_warning

# Nodes with a heat-balance DNBR above this multiple of the least are not searched for other minima.
_CONTENDERS = 1.25


class Verdict(NamedTuple):
    summary: dict[str, Any]
    warnings: list[str]
    surface: int = 0
    node: int = 0
    problem: str | None = None  # why there is no result


def undecided(margin: Margin) -> Array:
    """Return the nodes at which the model abstains and that no valid node downstream speaks for."""
    abstaining = margin.heated & np.isnan(margin.dnbr)
    if not abstaining.any():
        return abstaining
    # A node with no liquid left is in crisis whatever the model says, which tells nothing about those upstream.
    return abstaining & could_limit(margin, ~np.isnan(margin.dnbr) & (margin.nodes["quality"] < 1))


def abstention(model: ChfModel, nodes: Conditions, least: float) -> str | None:
    """Return why there is no result, unless all these undecided nodes have a DNBR above the least and above 1."""
    cleared = clears(model, nodes, max(least, 1.0)) if np.isfinite(least) else np.zeros(nodes.shape, bool)
    if cleared.all():
        return None
    point = {name: nodes.full(name)[~cleared][-1] for name in ("pressure", "mass_flux", "quality")}
    where = f"{point['pressure'] / 1e6:.4g} MPa, {point['mass_flux']:.4g} kg/m2/s and quality {point['quality']:.3f}"
    other = "lut2006" if model.name == DEFAULT_MODEL else DEFAULT_MODEL
    advice = f'try a model that applies, such as "{other}"'
    return f'"{model.name}" gives no CHF at {where}, where the minimum DNBR could lie; {advice}'


def calibrated(system: System, model: ChfModel, method: str) -> Array:
    """Return for which cases the model's intervals hold: steady round tubes by heat balance, as in its calibration."""
    offered = distribution.offers_intervals(model, method)
    return np.array(
        [offered and bool(case.tube and case.tube.is_round) and not case.is_transient for case in system.cases]
    )


def verdicts(system: System, model: ChfModel, method: str, margin: Margin) -> list[Verdict]:
    """Judge each case of a system from its margin, which has one snapshot a case."""
    count, nodes = len(margin.dnbr), margin.nodes
    ranked = np.where(np.isnan(margin.dnbr), np.inf, margin.dnbr)
    surface, node = np.divmod(ranked.reshape(count, -1).argmin(axis=1), ranked.shape[-1])
    limiting = (np.arange(count), surface, node)
    least = ranked[limiting]

    contending = could_limit(margin, ranked < np.inf) & (ranked <= _CONTENDERS * least[:, None, None])
    contending[limiting] = True
    contenders, owner = nodes.select(contending), contending.nonzero()[0]
    firsts = np.searchsorted(owner, np.arange(count))
    chosen = (np.cumsum(contending) - 1).reshape(contending.shape)[limiting]

    figures = {"min_dnbr": least, "min_dnbr_height": system.edges[limiting[0], node + 1]}
    if method == "direct":
        figures["min_dnbr_direct"] = least
    elif model.basis != "profile":
        direct = np.fmin.reduceat(node_dnbr(model, contenders, "direct"), firsts)
        figures["min_dnbr_direct"] = direct if margin.ceiling is None else np.fmin(direct, margin.ceiling[limiting])
    if (with_intervals := calibrated(system, model, method) & (least < np.inf)).any():
        lowest = np.fmin.reduceat(distribution.dnbr_quantiles(model, contenders), firsts, axis=1)
        figures |= _interval_figures(np.where(with_intervals, lowest, np.nan), least)

    used = at_crisis(contenders, ranked[contending], method)
    inside, open_nodes = in_range(model, used), undecided(margin)
    parts = model.call(model.parts, contenders) if model.parts and model.basis != "profile" else {}
    found = []
    for case, row in enumerate(zip(*(values.tolist() for values in figures.values()), strict=True)):
        problem, at = None, chosen[case]
        if open_nodes[case].any():
            problem = abstention(model, nodes.select(case).select(open_nodes[case]), least[case])
        if problem or least[case] == np.inf:
            found.append(Verdict({}, [], problem=problem))
            continue
        summary = dict(zip(figures, map(_reported, row), strict=True)) | {"in_range": bool(inside[at])}
        if parts:
            summary["chf_parts"] = {name: _reported(float(values[at])) for name, values in parts.items()}
        warnings = [] if inside[at] else [range_warning(model, {name: used.full(name)[at] for name in model.valid})]
        found.append(Verdict(summary, warnings, int(surface[case]), int(node[case])))
    return found


def _interval_figures(quantiles: Array, least: Array) -> dict[str, Array]:
    """Describe the minimum DNBR's distribution, from its quantiles by (level, case)."""
    # Whatever lowered the DNBR below the model's own value, such as complete evaporation, lowers its bound too.
    quantiles = quantiles * np.minimum(1, least / quantiles[distribution.LOWER_95])
    mean, std = distribution.mean_and_std(quantiles)
    return {
        "min_dnbr_lower_95": quantiles[distribution.LOWER_95],
        "min_dnbr_mean": mean,
        "min_dnbr_std": std,
        "min_dnbr_quantiles": quantiles.T,
        "crisis_probability": distribution.crisis_probability(quantiles),
    }


def _reported(value: float | list[float]) -> Any:
    """Return a figure, or a list of quantiles by level, as the summary holds it: None unless finite."""
    if isinstance(value, list):
        return dict(zip(distribution.LEVEL_NAMES, value, strict=True)) if math.isfinite(sum(value)) else None
    return value if math.isfinite(value) else None


def at_crisis(nodes: Conditions, dnbr: Array, method: str) -> Conditions:
    """Return the conditions at which the formula was used: by heat balance, those of the critical power."""
    if method == "direct":
        return nodes
    ratio = np.where(np.isfinite(dnbr), dnbr, 1.0)
    quality = nodes["inlet_quality"] + ratio * (nodes["quality"] - nodes["inlet_quality"])
    return nodes.replace(quality=quality, heat_flux=ratio * nodes["heat_flux"])
