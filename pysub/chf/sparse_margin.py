"""The margin of many uniformly heated tubes from a few of their nodes, for callers that report only summaries.

A summary needs the least DNBR, and where the wall is dry. Along such a tube the DNBR nearly always falls, so a network
is first asked at a few probes. Unless the DNBR clearly falls from each to the next, it is then asked at every node, and
otherwise only between those probes where the wall may start to dry.
"""

import numpy as np

from pysub.chf.conditions import Conditions
from pysub.chf.equivalent_tube import is_uniformly_heated
from pysub.chf.margin import Margin, as_seen_by, node_dnbr, steady_margin
from pysub.chf.model import ChfModel
from pysub.chf.registration import REGISTERED

# The shipped models that are smooth enough. After retraining one, regenerate validation/results/sparse-margin.md.
_SMOOTH_MODELS = ("ml", "hybrid-biasi", "hybrid-bowring", "cdm")
_PROBES = 6  # evenly spaced, besides the exit
_LEAST_DECLINE = 0.15  # -d log(DNBR) / d log(length). It is usually 0.4 to 0.9
_NEAR_DRYING = 1.02
_FEWEST_TUBES, _FEWEST_NODES = 4, 20  # for which asking twice pays


def sparse_margin(model: ChfModel, channel: Conditions, method: str, drying_dnbr: float) -> Margin:
    """Return a margin that gives the summaries of `steady_margin`. A node that is not asked repeats one upstream."""
    tubes, surfaces, count = channel.shape
    is_smooth = model.name in _SMOOTH_MODELS and model is REGISTERED.get(model.name) and method == "heat-balance"
    is_worthwhile = tubes >= _FEWEST_TUBES and surfaces == 1 and count >= _FEWEST_NODES
    if not (is_smooth and is_worthwhile and is_uniformly_heated(channel)):
        return steady_margin(model, channel, method)

    # The last two probes are neighbours, which shows whether the DNBR still falls at the exit.
    nodes, probes = as_seen_by(model, channel), np.append(np.linspace(0, count - 2, _PROBES, dtype=int), count - 1)
    probed = nodes.rearranged(lambda values: values[..., probes] if values.shape[-1:] == (count,) else values)
    at_probes, lengths = node_dnbr(model, probed, method), probed["heated_length"]
    upstream, downstream = at_probes[..., :-1], at_probes[..., 1:]
    falls = upstream > downstream * (lengths[..., 1:] / lengths[..., :-1]) ** _LEAST_DECLINE
    is_wet_or_dry = (downstream > _NEAR_DRYING * drying_dnbr) | (_NEAR_DRYING * upstream < drying_dnbr)
    is_plain = falls.all(axis=-1, keepdims=True) & is_wet_or_dry

    stretches = probes.searchsorted(np.arange(count), side="right") - 1
    dnbr, is_open = at_probes.take(stretches, axis=-1), ~is_plain.take(stretches, axis=-1, mode="clip")
    is_open[..., probes] = False
    places = np.flatnonzero(is_open)
    if len(places):
        dnbr.put(places, node_dnbr(model, nodes.take(places), method))
    return Margin(channel, nodes, np.full(channel.shape, True), dnbr)
