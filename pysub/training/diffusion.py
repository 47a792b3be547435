"""Trains denoisers, and the conditional diffusion model of the scatter about a regression network."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from pysub.arrays import Array
from pysub.chf.learned.diffusion import Scatter
from pysub.training.network import Network, Trainer, as_rows, evaluator
from pysub.training.recipes import Fit

_NOMINAL = np.array([0.5, 0.9, 0.95])


def fit_denoiser(fit: Fit, draw: Callable[[], Tensor], context: Array, variables: int, trainer: Trainer) -> Network:
    """Learn the velocity of the forward process. `draw` gives a batch of rows: the context, then the variables."""
    centre, scale = standardisation(context)
    unit = np.ones(variables)
    network = Network(fit, np.r_[centre, 0 * unit, 0.6, 0.6], np.r_[scale, unit, 0.3, 0.3], trainer, variables)

    def loss() -> Tensor:
        given, data = draw().split([len(context), variables], dim=-1)
        noise = trainer.normal(*data.shape)
        # More of the small angles, where the detail is.
        angle = 0.5 * torch.pi * trainer.uniform(*data.shape[:-1], 1) ** 1.5
        cos, sin = angle.cos(), angle.sin()
        velocity = network(torch.cat([given, cos * data + sin * noise, cos, sin], dim=-1))
        return (velocity - (cos * noise - sin * data)).square().mean()

    return network.optimise(loss, trainer)


def fit_scatter(fit: Fit, context: Array, residuals: Array, trainer: Trainer) -> dict[str, Network]:
    """Return the "scale" and "denoiser" networks for differences in log CHF."""
    typical = np.abs(residuals).mean() + 1e-4
    rows = as_rows(context, np.abs(residuals) + 0.01 * typical)
    scale = Network(replace(fit, decay=0.1), *standardisation(context), trainer)
    scale.biases[-1] += float(np.log(typical))

    def laplace_loss() -> Tensor:
        batch = trainer.draw(rows, 1, fit.batch)
        log_scale = scale(batch[..., :-1])[..., 0]
        return (log_scale + 2**0.5 * batch[..., -1] * (-log_scale).exp()).mean()

    scale.optimise(laplace_loss, replace(trainer, advance=lambda steps: None))
    scaled = as_rows(context, residuals / np.exp(scale.predict(context)))
    return {
        "scale": scale,
        "denoiser": fit_denoiser(fit, lambda: trainer.draw(scaled, 1, fit.batch), context, 1, trainer),
    }


def fit_spread(networks: dict[str, Network], context: Array, residuals: Array) -> float:
    """Return the factor on the scatter with which its 50, 90 and 95% intervals best cover held-out residuals."""
    scatter = Scatter(evaluator(networks))
    levels = 0.5 + 0.5 * np.r_[-_NOMINAL, _NOMINAL]
    lower, upper = np.split(scatter.median(context) + scatter.about_median(context, levels), 2)
    factors = np.geomspace(0.5, 4, 300)
    coverage = np.array([((k * lower <= residuals) & (residuals <= k * upper)).mean(axis=1) for k in factors])
    return float(factors[np.square(coverage - _NOMINAL).sum(axis=1).argmin()])


def standardisation(context: Array) -> tuple[Array, Array]:
    return context.mean(axis=1), np.maximum(context.std(axis=1), 0.1)
