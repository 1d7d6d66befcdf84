"""From taught faces and a recipe to a model's `Expressions`. It imports PyTorch."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lineament.backends.network import Network
from lineament.model.model import Model
from lineament.responses.expressions import Expressions
from lineament.training.data.augmentation import Augmenter
from lineament.training.data.pictures import read_picture
from lineament.training.expressions.crops import CropCutter, EyeCrops, MouthCrops
from lineament.training.expressions.eye_patches import EyePatches
from lineament.training.expressions.labels import TaughtFace, resting_shapes
from lineament.training.networks.loop import Checkpoint, Task, train_network
from lineament.training.networks.losses import eye_loss, values_loss
from lineament.training.progress import Progress
from lineament.training.recipe import ExpressionsRecipe, NetworkRecipe

_TEXTURE_PICTURES = 100  # from which occluders take their surfaces


def train_expressions(
    model: Model,
    faces: Sequence[TaughtFace],
    eye_patches: EyePatches | None,
    recipe: ExpressionsRecipe,
    seed: int,
    checkpoint: Path,
    progress: Progress,
) -> Expressions:
    """Of `model`, only the shape models are used. Each network's checkpoint adds to that name."""
    textures = faces[:: 1 + len(faces) // _TEXTURE_PICTURES]
    pictures = [read_picture(each.face, model.face_space) for each in textures]
    cutter = CropCutter(
        recipe=recipe,
        face_space=model.face_space,
        augmenter=Augmenter(pictures, model.face_space, model.shape_model, recipe.augmentation),
        eye_patches=eye_patches,
        resting=resting_shapes(faces),
    )
    eyes, mouths = cutter.cut(faces, np.random.default_rng(seed), progress)

    def trained(
        name: str, settings: NetworkRecipe, crops: EyeCrops | MouthCrops, task: Task
    ) -> Network:
        digest = hashlib.sha256(f"{seed} {settings.model_dump_json()}".encode())
        digest.update(crops.crops.data)
        digest.update(crops.values.data)
        saved = Checkpoint(checkpoint.with_name(f"{checkpoint.name}.{name}"), digest.hexdigest())
        return train_network(settings, task, None, seed, saved, progress)

    eye_task = Task(title="Eyes", samples=lambda _: eyes, loss=eye_loss, maps=0)
    mouth_task = Task(title="Mouth", samples=lambda _: mouths, loss=values_loss, maps=0)
    return Expressions(
        face_space=model.face_space,
        eye=trained("eye", recipe.eye, eyes, eye_task),
        mouth=trained("mouth", recipe.mouth, mouths, mouth_task),
        resting=cutter.resting,
        recipe=recipe.model_dump_json(),
    )
