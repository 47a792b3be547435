"""From the DNBR at every node to the figures that a run reports about its minimum."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pysub.arrays import Array
from pysub.chf import distribution
from pysub.chf.blocks import goes_in_blocks
from pysub.chf.conditions import Conditions
from pysub.chf.default import DEFAULT_MODEL
from pysub.chf.heat_balance import critical_tube
from pysub.chf.margin import Margin, by_surfaces, clears, node_dnbr
from pysub.chf.model import ChfModel
from pysub.chf.ranges import in_range, range_depends_on_power, range_warnings, states_a_range
from pysub.chf.ranking import ranking

_DIRECT_IS_OUTSIDE = "the DNBR by heat balance is in range, but not that by direct substitution"


class Verdict(NamedTuple):
    summary: dict[str, Any]
    warnings: list[str]
    surface: int = 0
    node: int = 0
    problem: str | None = None  # why there is no result


def abstention(model: ChfModel, nodes: Conditions, least: float) -> str | None:
    """Return why there is no result, unless all these undecided nodes have a DNBR above the least and above 1."""
    cleared = clears(model, nodes, max(least, 1.0)) if np.isfinite(least) else np.zeros(nodes.shape, bool)
    if cleared.all():
        return None
    point = {name: nodes.full(name)[~cleared][-1] for name in ("pressure", "mass_flux", "quality")}
    where = f"{point['pressure'] / 1e6:.4g} MPa, {point['mass_flux']:.4g} kg/m2/s and quality {point['quality']:.3f}"
    other = "lut2006" if model.name == DEFAULT_MODEL else DEFAULT_MODEL
    advice = f'try a model that applies, such as "{other}"'
    cause = ": the crisis would come there before annular flow" if model.film_rates else ""
    return f'"{model.name}" gives no CHF at {where}, where the minimum DNBR could lie{cause}; {advice}'


def verdicts(faces: Array, model: ChfModel, method: str, margin: Margin, with_intervals: bool) -> list[Verdict]:
    """Judge each row of a margin: one a duct, or the limiting step of a transient."""
    least, places, firsts, chosen, open_nodes = ranking(margin)
    limiting, (count, surfaces, length) = places[chosen], margin.dnbr.shape
    if count == 1 and goes_in_blocks(margin.dnbr.shape):
        deciding = partial(_deciding, model, method, with_intervals, least[0])
        contending = by_surfaces(deciding, margin, model, "Judging the margin")["contending"]
        places = np.union1d(np.flatnonzero(contending), limiting)
        chosen = places.searchsorted(limiting)
    contenders = margin.nodes.take(places)
    used = as_used(model, contenders, margin.dnbr.take(places), method)
    inside = in_range(model, used)
    doubts = _range_doubts(model, used, inside, chosen)

    figures = {"min_dnbr": least}
    if method == "direct":
        figures["min_dnbr_direct"] = least
    elif model.basis != "profile":
        direct, direct_doubts = _direct_minima(model, contenders, firsts, inside)
        if margin.ceiling is not None:
            direct = np.fmin(direct, margin.ceiling.take(limiting))
        for row in direct_doubts.keys() - doubts.keys():
            if not model.form("local"):  # the direct form is only inferred, from another tube, and so is withheld
                direct[row] = np.nan
            else:
                doubts[row] = f"{_DIRECT_IS_OUTSIDE}: {direct_doubts[row]}"
        figures["min_dnbr_direct"] = direct
    summaries = _by_row(figures)
    if with_intervals and np.count_nonzero(least < np.inf):
        _add_intervals(summaries, _least_by_row(distribution.dnbr_quantiles(model, contenders), firsts), least)
    if model.parts and model.basis != "profile":
        parts = {name: np.asarray(each, float)[chosen] for name, each in model.call(model.parts, contenders).items()}
        for summary, own in zip(summaries, _by_row(parts), strict=False):
            summary["chf_parts"] = own

    problems = {} if open_nodes is None else _abstentions(model, margin, open_nodes, least)
    found, has_range, caveat = [], states_a_range(model), model.record.get("caveat")
    for row, (summary, place) in enumerate(zip(summaries, limiting.tolist(), strict=True)):
        if problems.get(row) or summary["min_dnbr"] is None:
            found.append(Verdict({}, [], problem=problems.get(row)))
            continue
        surface, node = divmod(place % (surfaces * length), length)
        warnings = [doubts[row]] if has_range and row in doubts else []
        summary["min_dnbr_height"] = faces.item(row, node + 1)
        summary["in_range"] = not warnings if has_range else None
        if caveat:
            warnings.append(f'"{model.name}" is unvalidated: {caveat}')
        found.append(Verdict(summary, warnings, surface, node))
    return found


def _abstentions(model: ChfModel, margin: Margin, open_nodes: Array, least: Array) -> dict[int, str | None]:
    """Return for each row with undecided nodes why it has no result, unless it has one."""
    return {
        row: abstention(model, margin.nodes.select(row).select(open_nodes[row]), float(least[row]))
        for row in np.flatnonzero(open_nodes.any(axis=(1, 2))).tolist()
    }


def _range_doubts(model: ChfModel, points: Conditions, inside: Array, chosen: Array) -> dict[int, str]:
    """Return by row why the point that is chosen for it is outside the model's range, where it is."""
    if np.count_nonzero(inside) == len(inside):
        return {}
    (rows,) = (~inside[chosen]).nonzero()
    return dict(zip(rows.tolist(), range_warnings(model, points.take(chosen[rows])), strict=True))


def _deciding(model: ChfModel, method: str, with_intervals: bool, least: float, block: Margin) -> dict[str, Array]:
    """Return only those contenders in a block of surfaces that have its least of some figure."""
    deciding = np.full(block.dnbr.shape, False)
    if least < np.inf and len(places := ranking(block, least).places):
        contenders, figures = block.nodes.take(places), [block.dnbr.take(places)]
        if method != "direct" and model.basis != "profile":
            figures.append(node_dnbr(model, contenders, "direct"))
        if with_intervals:
            figures += [*distribution.dnbr_quantiles(model, contenders)]
        deciding.flat[places[np.fmin(figures, np.inf).argmin(axis=1)]] = True
    return {"contending": deciding}


def _direct_minima(
    model: ChfModel, contenders: Conditions, firsts: Array, inside: Array
) -> tuple[Array, dict[int, str]]:
    """Return the least DNBR by direct substitution in each row, and by row why that is out of range, where it is.

    `inside` says which contenders are in range by heat balance.
    """
    tubes = None if model.form("local") else critical_tube(model, contenders)
    dnbr = node_dnbr(model, contenders, "direct", tubes)
    least = _least_by_row(dnbr, firsts)
    if not np.count_nonzero(inside):
        return least, {}
    if tubes or range_depends_on_power(model):
        inside = in_range(model, tubes or contenders)
    if np.count_nonzero(inside) == len(inside):
        return least, {}
    places = np.arange(len(dnbr))
    is_least = dnbr == least[firsts.searchsorted(places, side="right") - 1]
    at = np.maximum(np.maximum.reduceat(places * is_least, firsts), firsts)
    doubts = _range_doubts(model, tubes or contenders, inside, at)
    return least, {row: doubt for row, doubt in doubts.items() if math.isfinite(least[row])}


def _least_by_row(values: Array, firsts: Array) -> Array:
    """The last axis of `values` is that of the contenders. A uniformly heated tube has only one."""
    return values if values.shape[-1] == len(firsts) else np.fmin.reduceat(values, firsts, axis=-1)


def _add_intervals(summaries: list[dict[str, Any]], quantiles: Array, least: Array) -> None:
    """Describe the minimum DNBR's distribution, from its quantiles by (level, row)."""
    # Whatever lowered the DNBR below the model's own value, such as complete evaporation, lowers its bound too.
    quantiles = quantiles * np.minimum(1.0, least / quantiles[distribution.LOWER_95])
    means, stds = distribution.mean_and_std(quantiles)
    for summary, own, mean, std in zip(summaries, quantiles.T.tolist(), means.tolist(), stds.tolist(), strict=True):
        if math.isfinite(bound := own[distribution.LOWER_95]):
            summary["min_dnbr_lower_95"] = bound
        if math.isfinite(mean):
            summary["min_dnbr_mean"], summary["min_dnbr_std"] = mean, std
            summary["min_dnbr_quantiles"] = dict(zip(distribution.LEVEL_NAMES, own, strict=True))
            summary["crisis_probability"] = distribution.crisis_probability(own)


def _by_row(figures: dict[str, Array]) -> list[dict[str, Any]]:
    """Return each row's figures as a summary holds them: None unless finite."""
    summaries: list[dict[str, Any]] = [{} for _ in range(len(next(iter(figures.values()), ())))]
    for name, values in figures.items():
        for summary, value in zip(summaries, values.tolist(), strict=True):
            summary[name] = value if math.isfinite(value) else None
    return summaries


def as_used(model: ChfModel, nodes: Conditions, dnbr: Array, method: str) -> Conditions:
    """Return the conditions at which the formula was used, and so those that its range must hold.

    By heat balance they are those of the critical power. Directly, an inlet model answers for another length of tube.
    """
    if method == "direct":
        return nodes if model.form("local") else critical_tube(model, nodes)
    if not range_depends_on_power(model):
        return nodes
    ratio = np.where(np.isfinite(dnbr), dnbr, 1.0)
    quality = nodes["inlet_quality"] + ratio * (nodes["quality"] - nodes["inlet_quality"])
    return nodes.replace(quality=quality, heat_flux=ratio * nodes["heat_flux"])
