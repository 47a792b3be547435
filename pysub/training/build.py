"""Runs any recipe."""

from collections.abc import Callable

from pysub.training.chf_model import train_chf_model
from pysub.training.data import TrainingData
from pysub.training.joint import train_joint_model
from pysub.training.network import Trainer
from pysub.training.quality import train_quality_model
from pysub.training.recipes import ChfRecipe, QualityRecipe, Recipe


def build(
    recipe: Recipe, data: TrainingData, advance: Callable[[int], None] = lambda steps: None, workers: int = 1
) -> bytes:
    """Return the ONNX file of a trained model, telling `advance` of the steps as they are done."""
    if isinstance(recipe, ChfRecipe):
        return train_chf_model(recipe, data, advance, workers)
    trainer = Trainer.seeded(recipe.seed, advance=advance)
    if isinstance(recipe, QualityRecipe):
        return train_quality_model(recipe, data, trainer)
    return train_joint_model(recipe, data, trainer)
