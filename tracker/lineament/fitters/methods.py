"""From a method's name to its fitter."""

from lineament.backends.base import Backend
from lineament.choices import METHODS
from lineament.fitters.base import Fitter
from lineament.fitters.dfrm import Dfrm
from lineament.fitters.gfrm import Gfrm
from lineament.fitters.pct import Pct
from lineament.fitters.rlms import Rlms
from lineament.fitters.scored import ScoredByExperts
from lineament.fitters.sdm import Sdm
from lineament.model.model import Model


def supported_methods(model: Model) -> list[str]:
    """The methods whose weights the model holds."""
    trained = {"dfrm", "rlms", *(scorer.method for scorer in model.pct_scorers)}
    trained |= {"gfrm", "gfrm-po"} if model.holistic else set()
    trained |= {"sdm"} if model.sdm else set()
    return [method for method in METHODS if method in trained]


def build_fitter(method: str, model: Model, backend: Backend) -> Fitter:
    match method:
        case "dfrm":
            return Dfrm(model, backend)
        case "gfrm" | "gfrm-po":
            return Gfrm(model, backend, alternating=method == "gfrm")
        case "rlms":
            rlms = Rlms(model)
            return rlms if rlms.judges_itself else ScoredByExperts(rlms.search, model)
        case "sdm":
            return ScoredByExperts(Sdm(model).search, model)
        case _:
            return ScoredByExperts(Pct(model, method).search, model)
