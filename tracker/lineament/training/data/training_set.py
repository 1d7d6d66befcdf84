"""Everything that a model learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

from lineament.training.data.backgrounds import Backgrounds
from lineament.training.data.faces import LabelledFace
from lineament.training.recipe import Mix

_PROFILE_DEGREES = 45


@dataclass(frozen=True)
class TrainingSet:
    datasets: Sequence[Sequence[LabelledFace]]
    """With every point placed."""
    backgrounds: Backgrounds

    def faces(self, mix: Mix) -> list[LabelledFace]:
        """Each face, as many times as the mix counts it."""
        faces: list[LabelledFace] = []
        for number, dataset in enumerate(self.datasets):
            profiles = [face for face in dataset if abs(face.yaw or 0) > _PROFILE_DEGREES]
            faces += (list(dataset) + profiles * (mix.profiles - 1)) * mix.repeats_of(number)
        return faces
