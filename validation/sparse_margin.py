"""Whether a batch, which asks its network at few nodes, finds what asking at all of them does."""

import numpy as np

import pysub
from pysub.chf.conditions import Conditions
from pysub.chf.margin import steady_margin
from pysub.chf.registry import get_model
from pysub.chf.sparse_margin import sparse_margin
from validation.markdown import RESULTS, table

_THOUSANDS = {"ml": 100, "hybrid-biasi": 25, "hybrid-bowring": 25, "cdm": 3}
_SPANS = {"diameter": (2e-3, 0.05), "heated_length": (0.05, 12), "pressure": (0.1e6, 21e6), "mass_flux": (20, 12000)}
_NODES = 60
_SAME = 1e-5  # a network's single precision


def uniform_channels(count: int, seed: int) -> Conditions:
    """Return channels from far inside a model's data to far outside. A third have cold walls, and a third a crisis."""
    rng = np.random.default_rng(seed)
    given = {name: np.exp(rng.uniform(*np.log(span), count)) for name, span in _SPANS.items()}
    given["hydraulic_diameter"] = given["diameter"] * np.where(np.arange(count) % 3, 1, rng.uniform(0.2, 1, count))
    given["inlet_subcooling"] = rng.uniform(-1e5, 4e5, count)
    flux = pysub.predict_chf(**given) * rng.uniform(0.3, 1.35, count)
    channels = Conditions(**given, heat_flux=flux).rearranged(lambda values: values[:, None, None])
    channels = channels.replace(heated_length=channels["heated_length"] * np.arange(1, _NODES + 1) / _NODES)
    return channels.replace(heat_flux=channels.full("heat_flux"), quality=channels.quality_at(channels["heat_flux"]))


def differences(name: str, channels: Conditions) -> tuple[int, int, int]:
    """Count the channels whose minimum differs, those whose dry nodes do, and those with any node left out."""
    model = get_model(name)
    whole = steady_margin(model, channels, "heat-balance").dnbr[:, 0]
    sparse = sparse_margin(model, channels, "heat-balance", 1.0).dnbr[:, 0]
    return (
        np.count_nonzero(~np.isclose(sparse.min(axis=1), whole.min(axis=1), rtol=_SAME, atol=0, equal_nan=True)),
        np.count_nonzero(((sparse < 1) != (whole < 1)).any(axis=1)),
        np.count_nonzero((np.abs(sparse / whole - 1) > 100 * _SAME).any(axis=1)),
    )


def main() -> None:
    rows = []
    for name, thousands in _THOUSANDS.items():
        counts = np.sum([differences(name, uniform_channels(1000, seed)) for seed in range(thousands)], axis=0)
        rows.append([f"`{name}`", *(f"{count:,}" for count in (1000 * thousands, *counts))])
    text = (
        "# A batch's margin against that of every node\n\nSeeded random channels of 2 to 50 mm, 0.05 to 12 m, 0.1 to "
        "21 MPa and 20 to 12,000 kg/m²/s, heated uniformly. A third have cold walls.\n\n"
    )
    header = ("Model", "Channels", "With another minimum", "With other dry nodes", "With nodes left out")
    (RESULTS / "sparse-margin.md").write_text(text + table(header, rows), encoding="utf-8")
