"""Each style and layout against its reference picture. `LINEAMENT_NEW_REFERENCES=1` draws those anew."""

import math
import os
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lineament
import made_up
from lineament.drawing import face_panel
from lineament.drawing.arrangement import arrange
from lineament.drawing.composer import Composer
from lineament.drawing.following import Following
from lineament.drawing.layout import PANELS, Layout
from lineament.drawing.look import Look
from lineament.drawing.marks import shown_points
from lineament.drawing.renderer import render
from lineament.drawing.styles import STYLES

REFERENCES = Path(__file__).with_name("references")
ALL_PANELS = frozenset(PANELS)
LAYOUTS = {
    "follow": Layout(size=(360, 360), follow=True),
    "letterbox": Layout(size=(360, 360)),
    "side-by-side": Layout(side_by_side=True),
    "side-by-side-follow": Layout(side_by_side=True, follow=True),
    **{f"panel-{name}": Layout(panels=frozenset({name})) for name in PANELS},
    "panels": Layout(size=(960, 540), panels=ALL_PANELS),
    "panels-side-by-side": Layout(size=(960, 540), panels=ALL_PANELS, side_by_side=True),
    "panels-upright": Layout(size=(540, 960), panels=ALL_PANELS, follow=True),
}


@pytest.fixture
def block_letters(monkeypatch):
    """OpenCV's font differs from one version to the next, so each letter is drawn as a block."""

    def text_size(text, _font, scale, _weight):
        return (round(16 * scale) * len(text), round(20 * scale)), 0

    def put_text(image, text, corner, _font, scale, colour, *_):
        (width, height), _ = text_size("x", None, scale, 1)
        for index, letter in enumerate(text):
            left = corner[0] + index * width
            top = corner[1] - height + ord(letter) % 4
            if letter != " ":
                cv2.rectangle(image, (left, top), (left + width - 3, corner[1]), colour, cv2.FILLED)

    monkeypatch.setattr(cv2, "getTextSize", text_size)
    monkeypatch.setattr(cv2, "putText", put_text)
    monkeypatch.setattr(face_panel, "_cells", face_panel._cells.__wrapped__)  # it caches lettering


def moment(time):
    half_covered = np.where(np.arange(68) < 48, 1, 0.1).astype(np.float32)
    main = made_up.face(x=-90, yaw=20 * math.sin(time), pitch=8, mouth_openness=time % 1)
    other = made_up.face(x=260, roll=15, distance=800, id=1, point_confidence=half_covered)
    return made_up.result(main, other, time=time)


def assert_as_reference(name, picture):
    """Processors round differently, so an edge may be a little off, but no mark may be."""
    path = REFERENCES / f"{name}.png"
    if os.environ.get("LINEAMENT_NEW_REFERENCES"):
        cv2.imwrite(str(path), picture, [cv2.IMWRITE_PNG_COMPRESSION, 9])
    reference = cv2.imread(str(path))
    assert picture.shape == reference.shape
    difference = np.abs(cv2.blur(picture.astype(np.float32) - reference, (3, 3)))
    assert difference.max() < 24
    assert difference.mean() < 0.3


@pytest.mark.parametrize("style", STYLES)
def test_each_style(block_letters, style):
    assert_as_reference(f"style-{style}", lineament.draw(made_up.PICTURE, moment(1).faces, style))


def test_colour_width_and_labels(block_letters):
    changes = {"colour": "#ff0080", "line_width": 5, "labels": False, "background": "white"}
    assert_as_reference("changed", lineament.draw(made_up.PICTURE, moment(1).faces, **changes))


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout(block_letters, name):
    composer = Composer(LAYOUTS[name])
    for time in np.arange(0, 5, 0.2):
        result = made_up.result(time=time) if 2 < time < 3 else moment(time)
        composer.note(result, time)
    picture = composer.compose(result, Look(), LAYOUTS[name].size or made_up.SIZE)
    assert_as_reference(f"layout-{name}", picture)


@given(
    size=st.tuples(st.integers(1, 300), st.integers(1, 300)),
    source=st.tuples(st.integers(1, 4000), st.integers(1, 4000)),
    layout=st.builds(
        Layout,
        follow=st.booleans(),
        side_by_side=st.booleans(),
        panels=st.frozensets(st.sampled_from(list(PANELS))),
    ),
)
def test_any_layout_fills_exactly_its_frame(size, source, layout):
    pictures, panels = arrange(layout, source, size)
    cover = np.zeros(size[::-1], int)
    for area in (*pictures, *panels.values()):
        cover[area.pixels] += 1
    assert (cover == 1).all()
    assert panels.keys() == layout.panels
    composer = Composer(layout)
    composer.note(moment(0), 0)
    assert composer.compose(moment(0), Look(), size).shape == (*size[::-1], 3)


@pytest.mark.parametrize("style", [name for name, style in STYLES.items() if style.background])
def test_landmarks_alone_show_nothing_of_the_picture(style):
    def composed(image):
        result = replace(moment(0), frame=lineament.Frame(image, 0))
        composer = Composer(Layout(panels=ALL_PANELS, follow=True))
        return composer.compose(result, Look().styled(style), made_up.SIZE)

    assert np.array_equal(composed(made_up.PICTURE), composed(255 - made_up.PICTURE))


@pytest.mark.parametrize("skin", [(255, 255, 255), (233, 180, 86), (150, 180, 230), (20, 25, 40)])
def test_lines_show_on_any_skin(skin):
    picture = np.full_like(made_up.PICTURE, skin)
    for style in ("technical", "clean", "bold"):
        drawn = lineament.draw(picture, made_up.face(), style, overlays="contours")
        change = np.abs(drawn.mean(axis=2) - np.mean(skin))
        assert (change > 40).sum() > 400, style


@pytest.mark.parametrize("overlay", ["points", "contours", "mesh"])
@pytest.mark.parametrize(("yaw", "far_jaw"), [(70, range(8)), (-70, range(9, 17))])
def test_nothing_is_drawn_at_or_to_a_point_that_is_turned_away(overlay, yaw, far_jaw):
    confidence = np.ones(68, np.float32)
    confidence[far_jaw] = 0.1
    face = made_up.face(yaw=yaw, point_confidence=confidence)
    assert list(np.flatnonzero(~shown_points(face))) == list(far_jaw)
    before = lineament.draw(made_up.PICTURE, face, overlays=overlay, line_width=2)
    face.points[far_jaw] = face.points[30]
    assert np.array_equal(
        lineament.draw(made_up.PICTURE, face, overlays=overlay, line_width=2), before
    )
    assert shown_points(made_up.face(point_confidence=confidence)).all(), "merely covered"


@pytest.mark.parametrize("x", [-600, 600])
def test_a_face_outside_the_view_leaves_no_label_in_it(x):
    assert np.array_equal(lineament.draw(made_up.PICTURE, made_up.face(x=x)), made_up.PICTURE)


def test_follow_glides_waits_and_jumps_at_a_cut():
    following = Following()

    def nose_at(x, time, shot=0):
        face = made_up.face(x=x, distance=900)
        look = following.update(made_up.result(face, time=time, shot=shot), Look(), (200, 200))
        return (look.transform(made_up.SIZE, (200, 200)) @ (*face.points[30], 1))[0]

    assert nose_at(0, 0) == pytest.approx(100, abs=2)
    glide = [nose_at(100, frame / 30) for frame in range(1, 31)]
    assert glide == sorted(glide, reverse=True)
    assert (glide[0] > 150, glide[-1] < 103) == (True, True)
    lost = following.update(made_up.result(time=1.1), Look(), (200, 200))
    assert lost.zoom > 2
    assert nose_at(-300, 1.2, shot=1) == pytest.approx(100, abs=2)


def test_a_much_smaller_picture_is_averaged_and_stays_in_place():
    stripes = np.zeros((800, 800, 3), np.uint8)
    stripes[:, 401::2] = 200
    small = render(
        replace(moment(0), frame=lineament.Frame(stripes, 0), faces=[]), Look(), (100, 100)
    )
    assert (small[5:-5, 5:49] == 0).all()
    assert (small[5:-5, 51:-5] == 100).all()


@pytest.mark.parametrize(
    "mistake",
    [
        {"style": "gaudy"},
        {"colour": "#12"},
        {"colour": (0, 0, 300)},
        {"background": 3},
        {"line_width": math.nan},
        {"line_width": "wide"},
        {"overlays": ["hats"]},
        {"overlays": 5},
        {"image": PIL.Image.new("RGB", (0, 0))},
        {"faces": [np.zeros((68, 2))]},
        {"faces": None},
        {"image": None},
        {"image": "missing.png"},
    ],
)
def test_draw_names_a_mistake(mistake):
    with pytest.raises(lineament.LineamentError):
        lineament.draw(**{"image": made_up.PICTURE, "faces": []} | mistake)


@pytest.mark.parametrize(("typed", "names"), [("none", []), ("points, box", ["points", "box"])])
def test_draw_takes_overlays_as_the_command_line_does(typed, names):
    drawn = [
        lineament.draw(made_up.PICTURE, made_up.face(), overlays=each) for each in (typed, names)
    ]
    assert np.array_equal(*drawn)
