"""From labelled faces and a recipe to a model."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from lineament.backends.network import Network
from lineament.errors import InputError
from lineament.finding.scout import Scout
from lineament.model.confidence import Confidence
from lineament.model.model import Model
from lineament.responses.network import LearnedFilters
from lineament.training.cascade.confidence import calibrated
from lineament.training.cascade.holistic import train_holistic
from lineament.training.cascade.pct import train_pct
from lineament.training.cascade.pose import train_pose_correction
from lineament.training.cascade.shape_models import learn_face_space, learn_shape_model
from lineament.training.cascade.stages import CascadeTrainer
from lineament.training.data.augmentation import Augmenter
from lineament.training.data.backgrounds import Backgrounds
from lineament.training.data.completion import complete_shapes
from lineament.training.data.faces import LabelledFace
from lineament.training.data.pictures import Picture, PictureFiles
from lineament.training.data.training_set import TrainingSet
from lineament.training.progress import Progress, silent
from lineament.training.recipe import Augmentation, Mix, NetworkRecipe, Recipe

FEWEST_FACES = 10

_log = logging.getLogger(__name__)


class _Stream(IntEnum):
    """Each part has its own random numbers, so that changing one leaves the others as they were."""

    AUGMENTATION = 0
    CASCADE = 1
    CONFIDENCE = 2
    GFRM = 3
    PCT = 4
    POSE = 5


def train(
    datasets: Sequence[Sequence[LabelledFace]],
    recipe: Recipe,
    checkpoint: Path,
    progress: Progress = silent,
    *,
    backgrounds: Backgrounds | None = None,
    start_from: Model | None = None,
) -> Model:
    """Train every part of a recipe.

    Networks are saved at `checkpoint` as they train, and resumed from there. They begin as those
    of `start_from`, if it is given.
    """
    if recipe.network or recipe.scout:
        require_torch()
    for number in range(len(datasets)):
        if recipe.mix.repeats_of(number) == 0:
            message = "This recipe's cascade does not train on dataset %d: see its `mix`."
            _log.warning(message, number + 1)
    all_faces = [face for dataset in datasets for face in dataset]
    training_set = TrainingSet(
        datasets=[complete_shapes(dataset, all_faces) for dataset in datasets],
        backgrounds=backgrounds or Backgrounds(),
    )
    trainer = ModelTrainer(training_set, recipe, progress)
    scout, filters = trainer.networks(checkpoint, start_from)
    model = trainer.calibrated(trainer.cascade(filters), scout)
    model = trainer.with_pose_correction(model)
    return replace(trainer.with_other_methods(model), scout=scout)


def require_torch() -> None:
    if find_spec("torch") is None:
        raise InputError(
            "This recipe has networks, which need PyTorch: run it with "
            "`uv run --extra train lineament train`, or choose `--recipe hog`."
        )


class ModelTrainer:
    """The steps of `train`, and the shape models that they share."""

    def __init__(self, training_set: TrainingSet, recipe: Recipe, progress: Progress) -> None:
        self._training_set = training_set
        self._recipe = recipe
        self._progress = progress
        faces = training_set.faces(recipe.shape_mix)
        if len(faces) < FEWEST_FACES:
            raise InputError(f"Training needs at least {FEWEST_FACES} faces, and has {len(faces)}.")
        shapes = np.array([face.points for face in faces])
        self._face_space = learn_face_space(shapes)
        self._check_images()
        self._shape_model = learn_shape_model(shapes, self._face_space, recipe.shape_modes)
        self._augmented: dict[Mix, list[Picture]] = {}
        self._lookalikes: list[Picture] | None = None

    def networks(
        self, checkpoint: Path, start_from: Model | None
    ) -> tuple[Scout | None, LearnedFilters | None]:
        """The scout comes first: the filters learn to refuse what it takes for faces."""
        recipe = self._recipe
        if not (recipe.network or recipe.scout):
            if start_from:
                raise InputError("This recipe has no network that could start from a model's.")
            return None, None
        first_scout = None
        first_filters = None
        if start_from and recipe.scout:
            first_scout = _matching(recipe.scout, [start_from.scout], "scout")
        if start_from and recipe.network:
            candidates = [stage.filters for stage in start_from.stages]
            first_filters = _matching(recipe.network, candidates, "learned filters")

        from lineament.training.networks.trainer import NetworkTrainer  # it imports PyTorch

        trainer = NetworkTrainer(
            training_set=self._training_set,
            face_space=self._face_space,
            shape_model=self._shape_model,
            seed=recipe.seed,
            int8=recipe.int8,
            checkpoint=checkpoint,
            progress=self._progress,
        )
        scout = trainer.scout(recipe.scout, first_scout) if recipe.scout else None
        if not recipe.network:
            return scout, None
        return scout, trainer.filters(recipe.network, first_filters, self._lookalikes_of(scout))

    def cascade(self, filters: LearnedFilters | None) -> Model:
        """The model's own DFRM, with no confidence yet."""
        return self._cascade(self._recipe, self._pictures(self._recipe.mix), filters)

    def calibrated(self, model: Model, scout: Scout | None) -> Model:
        recipe = self._recipe
        return calibrated(
            model,
            augmenter=self._augmenter(recipe.confidence.mix, recipe.confidence.augmentation),
            lookalikes=self._lookalikes_of(scout),
            count=min(recipe.pictures, recipe.confidence.pictures),
            recipe=recipe.confidence,
            rng=self._rng(_Stream.CONFIDENCE),
            progress=self._progress,
        )

    def with_pose_correction(self, model: Model) -> Model:
        faces = self._training_set.faces(Mix())
        correction = train_pose_correction(model, faces, self._rng(_Stream.POSE), self._progress)
        return replace(model, pose_correction=correction)

    def with_other_methods(self, model: Model) -> Model:
        """The model with those of GFRM, SDM and the PCT methods that the recipe names."""
        recipe = self._recipe
        if not (recipe.gfrm or recipe.sdm or recipe.pct):
            return model
        pictures = self._pictures(recipe.shape_mix)
        face_space = self._face_space
        if recipe.gfrm:
            rng = self._rng(_Stream.GFRM)
            holistic = train_holistic(
                recipe.gfrm, pictures, face_space, self._shape_model, rng, self._progress
            )
            model = replace(model, holistic=holistic)
        if recipe.sdm:
            model = replace(model, sdm=self._cascade(recipe.with_cascade(recipe.sdm), pictures))
        if recipe.pct:
            scorers = []
            for method in recipe.pct.methods:
                rng = self._rng(_Stream.PCT)
                scorer = train_pct(recipe.pct, method, pictures, face_space, rng, self._progress)
                scorers.append(scorer)
            start = self._cascade(recipe.with_cascade(recipe.pct.start), pictures)
            model = replace(model, pct_scorers=tuple(scorers), pct_start=start)
        return model

    def _cascade(
        self, recipe: Recipe, pictures: list[Picture], filters: LearnedFilters | None = None
    ) -> Model:
        stages = CascadeTrainer(
            recipe=recipe,
            pictures=pictures[: recipe.pictures],
            face_space=self._face_space,
            shape_model=self._shape_model,
            network=filters,
            rng=self._rng(_Stream.CASCADE),
            progress=self._progress,
        ).train()
        return Model(
            face_space=self._face_space,
            shape_model=self._shape_model,
            stages=stages,
            track_from=recipe.track_from,
            keep_best=recipe.keep_best,
            confidence=Confidence.unsure(len(stages) - recipe.track_from),
            recipe=recipe.model_dump_json(exclude={"expressions"}),  # they keep their own
        )

    def _check_images(self) -> None:
        """Read every face once, so that a bad one stops training now and not hours in."""
        pictures = self._originals(Mix())
        for index in self._progress(range(len(pictures)), "Reading images"):
            pictures[index]

    def _originals(self, mix: Mix) -> PictureFiles:
        return PictureFiles(self._training_set.faces(mix), self._face_space)

    def _augmenter(self, mix: Mix, shares: Augmentation) -> Augmenter:
        return Augmenter(self._originals(mix), self._face_space, self._shape_model, shares)

    def _pictures(self, mix: Mix) -> list[Picture]:
        """The recipe's augmented pictures. Only those of the last `mix` stay in memory."""
        if mix not in self._augmented:
            self._augmented.clear()
            augmenter = self._augmenter(mix, self._recipe.augmentation)
            originals = augmenter.pictures
            rng = self._rng(_Stream.AUGMENTATION)
            count = self._recipe.pictures
            order = rng.permutation(max(count, len(originals)))[:count] % len(originals)
            self._augmented[mix] = [
                augmenter.draw(index, rng) for index in self._progress(order.tolist(), "Augmenting")
            ]
        return self._augmented[mix]

    def _lookalikes_of(self, scout: Scout | None) -> list[Picture]:
        if self._lookalikes is None:
            backgrounds = self._training_set.backgrounds
            self._lookalikes = []
            if scout and backgrounds:
                self._lookalikes = backgrounds.lookalikes(scout, self._face_space, self._progress)
        return self._lookalikes

    def _rng(self, stream: _Stream) -> np.random.Generator:
        return np.random.default_rng([self._recipe.seed, int(stream)])


def _matching(recipe: NetworkRecipe, candidates: Sequence[object], name: str) -> Network:
    """The first of a model's parts that is a network with the recipe's layers.

    If its last layer has fewer channels than the recipe's, the others start at zero.
    """
    wanted = recipe.architecture
    for candidate in candidates:
        if not isinstance(candidate, Network):
            continue
        *inner, last = candidate.architecture.layers
        missing = wanted.layers[-1].channels - last.channels
        layers = (*inner, replace(last, channels=wanted.layers[-1].channels))
        if missing >= 0 and replace(candidate.architecture, layers=layers) == wanted:
            weights = np.pad(candidate.weights[-1], ((0, missing), (0, 0), (0, 0), (0, 0)))
            biases = np.pad(candidate.biases[-1], (0, missing))
            return Network(
                wanted, (*candidate.weights[:-1], weights), (*candidate.biases[:-1], biases)
            )
    raise InputError(f"The model to start from has no {name} with this recipe's layers.")
