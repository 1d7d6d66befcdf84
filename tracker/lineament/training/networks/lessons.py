"""The two networks that a recipe may have, and what each is trained on."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from lineament.finding.scout import Scout
from lineament.responses.network import LearnedFilters, Network
from lineament.shapes.model3d import ShapeModel3D
from lineament.shapes.scheme import POINTS
from lineament.shapes.similarity import FaceSpace
from lineament.training.data.augmentation import Augmenter
from lineament.training.data.pictures import Picture
from lineament.training.networks.losses import landmark_loss, scout_loss
from lineament.training.networks.network import Lesson, train_network
from lineament.training.networks.network_samples import NetworkSamples
from lineament.training.networks.scout_samples import ScoutSamples
from lineament.training.progress import Progress
from lineament.training.recipe import NetworkRecipe, Phase

_FILTER_FACE_WIDTH, _SCOUT_FACE_WIDTH = 110, 64  # more pixels would only slow augmentation down


@dataclass(frozen=True)
class Teacher:
    pictures: list[Picture]
    face_space: FaceSpace
    shape_model: ShapeModel3D
    seed: int
    checkpoint: Path
    """The filters'. The scout's has `.scout` after that name."""
    progress: Progress

    def filters(self, recipe: NetworkRecipe) -> LearnedFilters:
        def samples(phase: Phase) -> NetworkSamples:
            augmenter = self._augmenter(_FILTER_FACE_WIDTH, phase)
            return NetworkSamples(augmenter, self.face_space, recipe.architecture)

        lesson = Lesson("Learned filters", samples, landmark_loss, POINTS)
        network = self._teach(recipe, lesson, self.checkpoint)
        return LearnedFilters(network.architecture, network.weights, network.biases)

    def scout(self, recipe: NetworkRecipe) -> Scout:
        def samples(phase: Phase) -> ScoutSamples:
            augmenter = self._augmenter(_SCOUT_FACE_WIDTH, phase)
            return ScoutSamples(
                augmenter, self.pictures, self.face_space, recipe.architecture, self.seed
            )

        checkpoint = self.checkpoint.with_name(self.checkpoint.name + ".scout")
        network = self._teach(recipe, Lesson("Scout", samples, scout_loss, 1), checkpoint)
        return Scout(network.architecture, network.weights, network.biases)

    def _augmenter(self, face_width: float, phase: Phase) -> Augmenter:
        small = [
            picture.shrunk(face_width / float(self.face_space.width(picture.points)))
            for picture in self.pictures
        ]
        return Augmenter(small, self.face_space, self.shape_model, phase.augmentation)

    def _teach(self, recipe: NetworkRecipe, lesson: Lesson, checkpoint: Path) -> Network:
        identity = hashlib.sha256(f"{self.seed} {recipe.model_dump_json()}".encode())
        for picture in self.pictures:
            identity.update(picture.points.tobytes())
        return train_network(
            recipe, lesson, self.seed, checkpoint, identity.hexdigest(), self.progress
        )
