"""What each step of each method does, in words and in an equation.

Equation numbers are those of Asthana et al. (2015) unless another paper is named. The notation
is simplified: A is a response map, and p the shape's parameters.
"""

from typing import NamedTuple

import numpy as np

from lineament import Step
from lineament.fitters.methods import METHODS
from lineament.pipeline.inspection import Inspection
from lineament.responses.experts import HogExperts


class Caption(NamedTuple):
    name: str
    sentence: str
    equation: str = ""
    """In HTML."""
    source: str = ""


START = Caption(
    name="The start",
    sentence="The average face, in a detector's box. Drag it away, or turn it with the wheel.",
)
_REGRESSION = "h = V<sup>T</sup>(A − Ā),&nbsp; Δp = F(h)"
_REGRESSION_SOURCE = "Eqs. 7, 8"
_GFRM_STEPS = {
    "gfrm": Caption(
        name="Align all the maps at once",
        sentence="The shape moves until all 68 maps look like those of a well-fitted face.",
        equation="min<sub>p,c</sub> ‖A(p) − Ā − Σ c<sub>i</sub>A<sub>i</sub>‖²",
        source="Eq. 17",
    ),
    "gfrm-po": Caption(
        name="Align the maps with their mean",
        sentence="The shape moves until its maps match the mean, ignoring how faces differ.",
        equation="min<sub>p</sub> ‖(I − UU<sup>T</sup>)(A(p) − Ā)‖²",
        source="Eq. 16",
    ),
}
_NOTHING_BETTER = "Here that found no shape that DFRM's maps score higher, so DFRM's own stays."
_MEAN_SHIFT = Caption(
    name="Mean-shift",
    sentence="Each point climbs its own map, and the 3D model keeps them in the form of a face.",
    equation="v = Σ<sub>y</sub> w(y) y − x",
    source="Saragih et al.",
)
_DESCENT = Caption(
    name="A learned step",
    sentence="A regressor turns the HOG patches at the points straight into a move, with no maps.",
    equation="Δx = R φ(x) + b",
    source="Xiong, De la Torre",
)
_COARSE = Caption(
    name="Get close first",
    sentence="The score guides only from nearby, so a few coarse DFRM stages run before it.",
    equation=_REGRESSION,
    source=_REGRESSION_SOURCE,
)
_CLIMB = Caption(
    name="Climb the score",
    sentence="The shape moves uphill on a boosted score of the whole face's census features.",
    equation="max<sub>p</sub> Σ<sub>m</sub> f<sub>m</sub>(p)",
    source="Gao et al., Eq. 7",
)


def caption_of(inspection: Inspection, number: int) -> Caption:
    """Steps are numbered from 1, and 0 is the start. An unknown method tells its summary."""
    if number == 0:
        return START
    method = METHODS[inspection.method]
    steps = inspection.fit.steps
    step = steps[number - 1]
    if step.textures is not None and method.name in _GFRM_STEPS:
        caption = _GFRM_STEPS[method.name]
        is_kept = np.array_equal(step.points, steps[inspection.fit.chosen].points)
        return caption._replace(sentence=_NOTHING_BETTER) if is_kept else caption
    if method.name == "rlms":
        return _MEAN_SHIFT._replace(name=f"Mean-shift on {_maps_of(step)}")
    if method.name == "sdm":
        return _DESCENT
    if "pct" in method.name:
        return _CLIMB if number == len(steps) else _COARSE
    if method.shows_stages and step.stage:
        before = steps[number - 2].stage if number > 1 else None
        return _regression(step, is_repeat=bool(before and before.filters is step.stage.filters))
    return Caption(name=method.name.upper(), sentence=method.summary)


def _maps_of(step: Step) -> str:
    filters = step.stage.filters if step.stage else None
    if isinstance(filters, HogExperts):
        return f"HOG maps, {filters.face_width} px"
    return "the network's maps"


def _regression(step: Step, is_repeat: bool) -> Caption:
    assert step.stage is not None
    filters = step.stage.filters
    if is_repeat:
        name = "Look again"
        sentence = "The same filters run on a better crop, so their maps are surer than before."
    elif isinstance(filters, HogExperts):
        name = f"Search nearby, at {filters.face_width} px"
        sentence = "An expert scores the places near each point. A regressor reads all 68 maps."
    else:
        name = "See the whole face"
        sentence = "A network maps where each point may be. A regressor makes a shape of the maps."
    return Caption(name=name, sentence=sentence, equation=_REGRESSION, source=_REGRESSION_SOURCE)
