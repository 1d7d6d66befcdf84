"""The Supervised Descent Method (Xiong and De la Torre, 2013), the paper's second baseline."""

from lineament.arrays import Floats, Image
from lineament.backends.base import Backend
from lineament.backends.cpu.backend import CpuBackend
from lineament.fitters.base import Fitter
from lineament.fitters.dfrm import Dfrm
from lineament.fitters.scored import ScoredByDfrm
from lineament.model.model import Model


class Sdm:
    """DFRM's cascade without the experts: it regresses on the PCA of the HOG patches themselves."""

    def __init__(self, model: Model) -> None:
        assert model.sdm is not None
        self._cascade = Dfrm(model.sdm, CpuBackend())

    def find_steps(self, image: Image, start: Floats, tracking: bool) -> list[Floats]:
        (fit,) = self._cascade.fit(image, start[None], tracking=tracking, trace=True)
        return [step.points for step in fit.steps]


def build_sdm(model: Model, backend: Backend) -> Fitter:
    return ScoredByDfrm(Sdm(model).find_steps, model)
