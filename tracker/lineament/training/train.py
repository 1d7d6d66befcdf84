"""From labelled faces and a recipe to a model."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from lineament.errors import InputError
from lineament.model.confidence import Confidence
from lineament.model.model import Model
from lineament.training.cascade.confidence import calibrated
from lineament.training.cascade.holistic import train_holistic
from lineament.training.cascade.pct import train_pct
from lineament.training.cascade.shape_models import learn_face_space, learn_shape_model
from lineament.training.cascade.stages import CascadeTrainer
from lineament.training.data.augmentation import Augmenter
from lineament.training.data.datasets import LabelledFace
from lineament.training.data.pictures import load_pictures
from lineament.training.progress import Progress, silent
from lineament.training.recipe import Recipe

FEWEST_FACES = 10
_CONFIDENCE_PICTURES = 5000


def train(
    faces: list[LabelledFace], recipe: Recipe, checkpoint: Path, progress: Progress = silent
) -> Model:
    """`checkpoint` is where networks are saved as they train, and resumed from."""
    if len(faces) < FEWEST_FACES:
        raise InputError(f"Training needs at least {FEWEST_FACES} faces, and has {len(faces)}.")
    if (recipe.network or recipe.scout) and find_spec("torch") is None:
        raise InputError(
            "This recipe has learned filters or a scout, which need PyTorch: run it with "
            "`uv run --extra train lineament train`, or choose `--recipe hog`."
        )
    shapes = np.array([face.points for face in faces])
    face_space = learn_face_space(shapes)
    originals = load_pictures(progress(faces, "Reading images"), face_space)
    shape_model = learn_shape_model(shapes, face_space, recipe.shape_modes)
    network, scout = None, None
    if recipe.network or recipe.scout:
        from lineament.training.networks.lessons import Teacher  # it imports PyTorch

        teacher = Teacher(originals, face_space, shape_model, recipe.seed, checkpoint, progress)
        network = teacher.filters(recipe.network) if recipe.network else None
        scout = teacher.scout(recipe.scout) if recipe.scout else None

    def chance(part: int) -> np.random.Generator:
        """A stream for each part, so that changing one part of a recipe leaves the others be."""
        return np.random.default_rng([recipe.seed, part])

    augmenter, rng = Augmenter(originals, face_space, shape_model, recipe.augmentation), chance(0)
    order = (rng.permutation(recipe.pictures) % len(originals)).tolist()
    pictures = [augmenter.draw(index, rng) for index in progress(order, "Augmenting")]

    def cascade(recipe: Recipe) -> Model:
        chosen = pictures[: recipe.pictures]
        stages = CascadeTrainer(recipe, chosen, face_space, shape_model, network, progress).train()
        unsure = Confidence.unsure(len(stages) - recipe.track_from)
        settings = recipe.model_dump_json()
        return Model(
            face_space, shape_model, stages, recipe.track_from, recipe.keep_best, unsure, settings
        )

    model = calibrated(
        cascade(recipe), originals, min(recipe.pictures, _CONFIDENCE_PICTURES), chance(2), progress
    )
    if recipe.gfrm:
        holistic = train_holistic(
            recipe.gfrm, pictures, face_space, shape_model, chance(3), progress
        )
        model = replace(model, holistic=holistic)
    if recipe.sdm:
        model = replace(model, sdm=cascade(recipe.with_cascade(recipe.sdm)))
    if pct := recipe.pct:
        scorers = [
            train_pct(pct, name, pictures, face_space, chance(4), progress) for name in pct.methods
        ]
        start = cascade(recipe.with_cascade(pct.start))
        model = replace(model, pct_scorers=tuple(scorers), pct_start=start)
    return replace(model, scout=scout)
