"""Trains the conditional diffusion model on outlet quality."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import smooth_l1_loss

from pysub.arrays import Array
from pysub.chf.conditions import Conditions
from pysub.chf.learned.coordinates import Box, Tubes
from pysub.chf.learned.diffusion import Scatter
from pysub.chf.learned.model import LearnedModel
from pysub.chf.learned.quality import OUTLET, QualityModel, outlet_coordinates, outlet_features
from pysub.datasets.tubes import TubeMeasurements
from pysub.training.chf_model import fit_model
from pysub.training.data import TrainingData
from pysub.training.density import fit_density
from pysub.training.diffusion import fit_scatter, fit_spread
from pysub.training.export import provenance, to_onnx
from pysub.training.network import Network, Trainer, as_rows, evaluator
from pysub.training.recipes import Fit, QualityRecipe

_NEIGHBOURS_PER_STEP = 80
# How far a measurement is moved: in log G, in J/kg of subcooling, and in log CHF as fresh scatter.
_FLOW_NOISE, _SUBCOOLING_NOISE, _CHF_NOISE = 0.025, 25e3, 0.005


def train_quality_model(recipe: QualityRecipe, data: TrainingData, trainer: Trainer) -> bytes:
    rows, members = data.training, recipe.centre.members
    coordinates = outlet_coordinates(_outlets(rows))
    features = outlet_features(coordinates)
    helper = fit_model(recipe.helper, rows, trainer).model
    # Each member never sees one bag of rows, and its errors there are what the diffusion model learns.
    bag = trainer.rng.permutation(len(rows)) % members
    size = _NEIGHBOURS_PER_STEP * recipe.centre.steps // members + 1
    picks = [trainer.rng.choice(np.flatnonzero(bag == index), size) for index in range(members)]
    neighbours = torch.cat([_neighbours(rows[each], helper, trainer.rng) for each in picks])
    centre = _fit_centre(recipe.centre, features, neighbours, trainer)
    out_of_bag = centre.each(features)[bag, 0, np.arange(len(rows))]
    networks = {"centre": centre}
    networks |= fit_scatter(recipe.denoiser, np.vstack([features, out_of_bag]), np.log(rows.chf) - out_of_bag, trainer)

    box, density = Box.around(coordinates), fit_density(coordinates, trainer.rng)
    spread = 1.0
    if len(validation := data.validation):
        chf, context = QualityModel(evaluator(networks), box, density, Scatter(evaluator(networks))).centre(
            _outlets(validation)
        )
        spread = fit_spread(networks, context, np.log(validation.chf / chf))
    description = {"kind": "quality", "box": [box.low, box.high], "density": vars(density), "spread": spread}
    return to_onnx(networks, description | {"record": provenance(recipe, data.name, len(rows))})


def _quality(rows: TubeMeasurements) -> Array:
    """Return the tabulated outlet quality, or else the heat balance's."""
    return rows.extra.get("outlet_quality", rows.conditions().quality_at(rows.chf))


def _outlets(rows: TubeMeasurements) -> Conditions:
    return Conditions(**{name: getattr(rows, name) for name in OUTLET[:-1]}, quality=_quality(rows))


def _neighbours(rows: TubeMeasurements, helper: LearnedModel, rng: np.random.Generator) -> Tensor:
    """Move each row a little in flow and subcooling along the helper's slopes, keeping its own departure from it.

    The CHF is far smoother in the inlet state than in the outlet quality, so this teaches the steep local slopes.
    """
    before = rows.conditions()
    flow, subcooling, scatter = rng.standard_normal((3, len(rows)))
    after = before.replace(
        mass_flux=rows.mass_flux * np.exp(_FLOW_NOISE * flow),
        inlet_subcooling=np.clip(
            rows.inlet_subcooling + _SUBCOOLING_NOISE * subcooling,
            -0.99 * before["latent_heat"],
            before["liquid_enthalpy"],
        ),
    )
    chf = rows.chf * helper.chf(Tubes.of(after)) / helper.chf(Tubes.of(before)) * np.exp(_CHF_NOISE * scatter)
    quality = _quality(rows) + after.quality_at(chf) - before.quality_at(rows.chf)
    return as_rows(outlet_features(outlet_coordinates(after.replace(quality=quality))), np.log(chf))


def _fit_centre(fit: Fit, features: Array, bags: Tensor, trainer: Trainer) -> Network:
    network = Network(fit, features.mean(axis=1), np.maximum(features.std(axis=1), 0.1), trainer)
    network.biases[-1] += bags[:, -1].mean()
    size = len(bags) // fit.members
    past_own_bag = size * torch.arange(1, fit.members + 1)[:, None]

    def loss() -> Tensor:
        picks = past_own_bag + torch.randint(len(bags) - size, (fit.members, fit.batch), generator=trainer.generator)
        batch = bags[picks % len(bags)]
        return fit.members * smooth_l1_loss(network(batch[..., :-1])[..., 0], batch[..., -1], beta=0.02)

    return network.optimise(loss, trainer)
