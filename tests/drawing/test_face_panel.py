from dataclasses import replace

import numpy as np
import pytest

from helpers import scene, tracker
from lineament.drawing.canvas import PANEL
from lineament.drawing.face_panel import bar_rows, face_panel
from lineament.measures.blendshapes import BLENDSHAPES
from lineament.shapes.gaze import Gaze

SIZE = (320, 520)


@pytest.fixture(scope="module")
def face():
    (found,) = tracker().update(scene((320, 240, 1.8)))
    return with_values(
        found,
        blendshapes=dict.fromkeys(BLENDSHAPES, 0.0),
        gaze=None,
        eye_states=("open",) * 2,
    )


def with_values(face, **values):
    return replace(face, values={**face.values, **values})


def where_they_differ(one, other, mirror=False):
    rows, columns = np.nonzero(
        (face_panel(one, SIZE, mirror) != face_panel(other, SIZE, mirror)).any(axis=2)
    )
    return np.array([columns.mean(), rows.mean()])


def test_every_blendshape_has_a_bar_on_its_own_side(face):
    assert {name for names in bar_rows().values() for name in names} == set(BLENDSHAPES)
    places = {
        name: where_they_differ(face, with_values(face, blendshapes=face.blendshapes | {name: 1}))
        for name in BLENDSHAPES
    }
    assert len({tuple(place.round()) for place in places.values()}) == len(BLENDSHAPES)
    # The person's left is the image's right.
    assert places["eyeBlinkLeft"][0] > places["eyeBlinkRight"][0]
    winking = with_values(face, blendshapes=face.blendshapes | {"eyeBlinkLeft": 1})
    assert where_they_differ(face, winking, mirror=True) == pytest.approx(
        places["eyeBlinkRight"], abs=1
    )


def test_the_rays_go_where_the_eyes_look(face):
    left, right, down = (
        where_they_differ(face, with_values(face, gaze=Gaze(*angles)))
        for angles in ((30, 0), (-30, 0), (0, 30))
    )
    assert left[0] + 10 < down[0] < right[0] - 10
    assert down[1] > left[1] + 10


@pytest.mark.parametrize("size", [(1, 1), (2, 40), (90, 30), (600, 200), (200, 400)])
def test_it_fills_any_size(face, size):
    for shown in (face, with_values(face, blendshapes={})):
        assert face_panel(shown, size).shape == (size[1], size[0], 3)
    assert (face_panel(None, size) == PANEL).all()
