"""Trains the regression network of an inlet model.

A small, heavily regularised teacher generalises to new test series. A larger student fits the measurements closely,
and is held to the teacher wherever there are none. Both are penalised for unphysical trends on invented tubes.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, relu, smooth_l1_loss

from pysub.arrays import Array
from pysub.chf.learned.coordinates import DIAMETER, EDGE, FEATURE_SCALES, LENGTH, SUBCOOLING, Tubes
from pysub.chf.learned.density import Density
from pysub.chf.learned.encoder import Encoder, base_logit
from pysub.chf.registry import get_model
from pysub.training.network import Network, Trainer, as_rows
from pysub.training.recipes import ChfRecipe, Fit
from pysub.water.tables import Saturation

PRIOR = "katto-ohno"  # what a model without a base falls back on, far from any measurement
_INVENTED_PER_STEP = 6
_NEIGHBOURHOOD = np.array([0.2, 0.3, 0.35, 0.25, 0.07])[:, None]  # the spread of invented tubes about real ones
_TREND_STEP = np.array([0.1, 0.03])  # in the length and subcooling coordinates
_TREND_MARGIN = 0.05
# Columns after the features, in the tables of real and of invented tubes.
_START, _TARGET, _WEIGHT = range(len(FEATURE_SCALES), len(FEATURE_SCALES) + 3)


def fit_centre(
    recipe: ChfRecipe, tubes: Tubes, chf: Array, series: Array, encoder: Encoder, density: Density, trainer: Trainer
) -> Network:
    real = as_rows(*encoder(tubes), np.log(chf / tubes.evaporation_flux()), np.ones(len(chf)))
    count = _INVENTED_PER_STEP * (recipe.student or recipe.teacher).steps
    coordinates = _invent(tubes.coordinates(), series, encoder, max(count, 10_000), trainer.rng)
    invented = _with_neighbours(coordinates, encoder)
    centres = invented[:, 0]

    prior = base_logit(encoder.base or get_model(PRIOR), Tubes.at(coordinates))
    remoteness = np.clip(density.novelty(coordinates) / density.limit - 1, 0, 1)
    centres[:, _TARGET] = logsigmoid(torch.tensor(prior))
    centres[:, _WEIGHT] = torch.tensor(recipe.prior_weight * remoteness)
    teacher = _fit(recipe, recipe.teacher, real, invented, recipe.diameter_noise, trainer)
    if not recipe.student:
        return teacher

    taught = torch.from_numpy(teacher.predict(centres[:, :_START].T.numpy())[0])
    centres[:, _TARGET] = logsigmoid(centres[:, _START] + taught)
    centres[:, _WEIGHT] = recipe.anchor_weight
    return _fit(recipe, recipe.student, real, invented, 0.0, trainer)


def _invent(real: Array, series: Array, encoder: Encoder, count: int, rng: np.random.Generator) -> Array:
    """Return coordinates: 70% scattered about the measurements, favouring small series, and the rest anywhere."""
    _, member_of, sizes = np.unique(series, return_inverse=True, return_counts=True)
    odds = sizes[member_of] ** -0.5
    spread = _NEIGHBOURHOOD * rng.uniform(0.3, 1.7, count)
    near = real[:, rng.choice(len(odds), count, p=odds / odds.sum())] + spread * rng.standard_normal((5, count))
    shortest = encoder.box.low - 2 * EDGE
    shortest[LENGTH] -= 2.5  # nodes near an inlet are far shorter than any experiment
    anywhere = rng.uniform(shortest, encoder.box.high + 2 * EDGE, (5, count))
    coordinates = np.where(rng.random(count) < 0.7, near, anywhere)
    # An inlet colder than ice is folded back into the liquid range.
    water = Saturation(Tubes.at(coordinates).pressure)
    coldest = np.log1p(water.liquid_enthalpy / water.latent_heat)
    too_cold = coordinates[SUBCOOLING] > coldest + _TREND_STEP[1]
    coordinates[SUBCOOLING, too_cold] = (coldest * rng.random(count))[too_cold]
    return coordinates


def _with_neighbours(coordinates: Array, encoder: Encoder) -> Tensor:
    """Return a table shaped (tubes, 3, columns): each tube, a longer one, and one with a colder inlet."""
    shifts = np.zeros((3, 5, 1))
    shifts[1, LENGTH], shifts[2, SUBCOOLING] = _TREND_STEP
    unset = np.zeros((2, coordinates.shape[1]))
    return torch.stack([as_rows(*encoder(Tubes.at(coordinates + shift)), unset) for shift in shifts], dim=1)


def _fit(
    recipe: ChfRecipe, fit: Fit, real: Tensor, invented: Tensor, diameter_noise: float, trainer: Trainer
) -> Network:
    network = Network(fit, real[:, :_START].mean(dim=0).numpy(), FEATURE_SCALES, trainer)
    members, batch, extra = fit.members, fit.batch, max(fit.batch // 8, 24)
    # Slopes of the log burnt fraction. Its rise with length means a rising critical quality, and a slope below 1 a
    # falling CHF; above -1 in subcooling, the CHF rises.
    steps = torch.tensor(_TREND_STEP, dtype=torch.float32)
    lowest = steps * torch.tensor([0.0, _TREND_MARGIN - 1])
    highest = steps * torch.tensor([1 - _TREND_MARGIN, torch.inf])

    def loss() -> Tensor:
        rows, triples = trainer.draw(real, members, batch), trainer.draw(invented, members, extra)
        if diameter_noise:
            rows[..., DIAMETER] += diameter_noise * trainer.normal(members, batch)
        table = torch.cat([rows, triples.flatten(1, 2)], dim=1)
        predicted = logsigmoid(table[..., _START] + network(table[..., :_START])[..., 0])
        misfits = (
            smooth_l1_loss(predicted, table[..., _TARGET], beta=recipe.huber, reduction="none") * table[..., _WEIGHT]
        )
        on_triples = predicted[:, batch:].view(members, extra, 3)
        rises = on_triples[..., 1:] - on_triples[..., :1]
        broken = relu(lowest - rises) + relu(rises - highest)
        return (
            misfits[:, :batch].sum() / batch + (misfits[:, batch:].sum() + recipe.trend_weight * broken.sum()) / extra
        )

    return network.optimise(loss, trainer)
