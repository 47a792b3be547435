"""The unconditional diffusion model: whole synthetic measurements.

It diffuses the normal scores of five conditions and the burnt fraction. The CHF and the outlet quality follow by the
heat balance, so every row has a possible inlet and a quality of at most 1.
"""

from dataclasses import dataclass

import numpy as np

from pysub.arrays import Array
from pysub.chf.conditions import Conditions
from pysub.chf.learned.diffusion import Networks, denoiser_of, sample_ancestral, sample_deterministic
from pysub.chf.learned.onnx_file import OnnxFile
from pysub.errors import NoResultError

VARIABLES = ("diameter", "heated_length", "pressure", "mass_flux", "quality", "chf")
_MOST_ATTEMPTS = 50
_SEQUENCE_STEPS = np.sqrt([2, 3, 5, 7, 11, 13])


def to_latent(tubes: Conditions, chf: Array) -> Array:
    """Return the six diffused quantities. The subcooling is a share of the most there can be."""
    sizes = [tubes[name] for name in VARIABLES[:4]]
    return np.array(
        [
            *sizes,
            np.minimum(tubes["inlet_subcooling"] / tubes["liquid_enthalpy"], 1),
            np.minimum(chf / tubes["evaporation_flux"], 1),
        ]
    )


def from_latent(latent: Array) -> dict[str, Array]:
    sizes = dict(zip(VARIABLES[:4], latent, strict=False))
    subcooling = latent[4] * Conditions(**sizes)["liquid_enthalpy"]
    tubes = Conditions(**sizes, inlet_subcooling=subcooling)
    chf = latent[5] * tubes["evaporation_flux"]
    return sizes | {"inlet_subcooling": subcooling, "quality": np.minimum(tubes.quality_at(chf), 1), "chf": chf}


@dataclass(frozen=True)
class JointModel:
    networks: Networks
    scores: Array  # normal scores, evenly spaced
    marginals: Array  # (6, scores): each quantity's quantiles, which restore the bores and pressures that rigs favour
    limits: Array  # (3, 2): the data's range of L/D, quality and CHF; a row beyond them is drawn again
    steps: int

    @classmethod
    def read(cls, file: OnnxFile) -> "JointModel":
        with file.reading("joint"):
            stored = file.description
            scores, marginals, limits = (np.array(stored[key]) for key in ("scores", "marginals", "limits"))
            return cls(file.run, scores, marginals, limits, int(stored["steps"]))

    def sample(self, count: int, rng: np.random.Generator, ancestral: bool = False) -> dict[str, Array]:
        """Return `VARIABLES` and `inlet_subcooling` in SI units."""
        latent = np.empty((len(VARIABLES), count))
        missing = np.arange(count)
        for _ in range(_MOST_ATTEMPTS):
            latent[:, missing] = self._draw(len(missing), rng, ancestral)
            values = limited(from_latent(latent[:, missing]))
            missing = missing[~((values >= self.limits[:, :1]) & (values <= self.limits[:, 1:])).all(axis=0)]
            if not len(missing):
                return from_latent(latent)
        raise NoResultError("the generator's rows keep falling outside the range of its data; train it for longer")

    def _draw(self, count: int, rng: np.random.Generator, ancestral: bool) -> Array:
        noise = _even_noise(count, rng)
        denoiser = denoiser_of(self.networks, np.empty((0, count)), len(VARIABLES))
        scores = (
            sample_ancestral(denoiser, noise, rng) if ancestral else sample_deterministic(denoiser, noise, self.steps)
        )
        return np.array(
            [np.interp(row, self.scores, values) for row, values in zip(scores, self.marginals, strict=True)]
        )


def _even_noise(count: int, rng: np.random.Generator) -> Array:
    """Return standard normal noise that fills its space evenly, so that a table's statistics scatter less.

    It is a randomly shifted and shuffled Kronecker sequence, through the Box-Muller transform.
    """
    uniform = (rng.random((6, 1)) + _SEQUENCE_STEPS[:, None] * rng.permutation(count)) % 1
    radius, angle = np.sqrt(-2 * np.log1p(-uniform[:3])), 2 * np.pi * uniform[3:]
    return np.vstack([radius * np.cos(angle), radius * np.sin(angle)], dtype="f4")


def limited(rows: dict[str, Array]) -> Array:
    """Return the derived quantities that `JointModel.limits` bound."""
    return np.array([rows["heated_length"] / rows["diameter"], rows["quality"], rows["chf"]])
