import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from fake_sources import ScriptedCamera
from helpers import distance, frames_of, model, portrait_fit, scene, write_pts
from lineament import Frame
from lineament.fitters.methods import METHODS
from lineament.pipeline.inspection import Inspector
from lineament.pipeline.player import Playback
from lineament.shapes.scheme import error_over_eye_span
from lineament.sources.demo import portrait
from lineament_app.gui.inspector import saving
from lineament_app.gui.inspector.chart import chart_title
from lineament_app.gui.inspector.narration import caption_of

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def inspect(until):
    def open_inspector(window, step=1):
        window.act["inspect"].trigger()
        until(lambda: window.inspector.is_fitted)
        window.inspector.step(forwards=False)
        window.inspector.slider.setValue(step)
        return window.inspector

    return open_inspector


@pytest.fixture
def small_files(monkeypatch):
    monkeypatch.setattr(saving, "SIZE", (480, 270))
    monkeypatch.setattr(saving, "CLIP_FPS", 1)


def skin_in(picture):
    """Pixels of the portrait's tones, which neither the marks nor the maps have."""
    blue, green, red = picture.astype(int).transpose(2, 0, 1)
    return ((red > green + 12) & (green > blue + 8) & (2 * blue > red) & (blue > 70)).mean()


def pixels_of(widget, tmp_path):
    widget.grab().save(str(tmp_path / "grab.png"))
    return cv2.imread(str(tmp_path / "grab.png"))


def test_it_converges_from_a_dragged_start(launch, until, qtbot, inspect):
    window = launch()
    page = inspect(window)
    first = page.slide
    assert first.methods == ("dfrm", "gfrm")
    middle = page.view.places.picture(0).center().toPoint()
    qtbot.mousePress(page.view, LEFT, pos=middle)
    qtbot.mouseMove(page.view, middle + QPoint(20, 8))
    qtbot.mouseRelease(page.view, LEFT, pos=middle + QPoint(20, 8))
    until(lambda: page.is_fitted)
    assert distance(page.slide.start, first.start) > 10
    assert page.slide.reference is first.reference
    for inspection in page.slide.inspections:
        errors = inspection.errors(page.slide.reference)
        assert errors[0] > 10 > errors[1]
        assert errors[-1] < 2
    assert window.state.status.playback is Playback.PAUSED
    window.act["leave"].trigger()
    assert window.state.status.playback is Playback.PLAYING
    assert window.docks["Plots"].isVisible()


def test_the_maps_dock_and_the_layers_follow_it(launch, inspect, tmp_path):
    window = launch()
    stages = window.state.look.overlays
    page = inspect(window)
    for number in (1, page.slide.steps):
        page.slider.setValue(number)
        assert window.state.subject.step is page.slide.inspections[1].fit.steps[number - 1]
        assert f"GFRM, step {number}" in window.maps.whose.text
    assert window.maps.choice.findText("GFRM: shape-free maps") > 0
    for name, switch in window.overlays.switches.items():
        before = pixels_of(page.view, tmp_path)
        switch.click()
        assert switch.isEnabled() != np.array_equal(pixels_of(page.view, tmp_path), before), name
    assert window.state.look.overlays == stages


def test_it_saves_what_it_shows_and_hides_the_face(launch, until, inspect, small_files, tmp_path):
    window = launch()
    page = inspect(window)
    for is_hidden in (False, True):
        window.act["snapshot"].trigger()
        until(lambda: window.saved)
        picture = cv2.imread(str(window.saved.pop()))
        assert np.array_equal(picture, saving.slide_picture(page.slide, saving.SIZE))
        window.act["record"].trigger()
        until(lambda: window.saved)
        frames = [frame.image for frame in frames_of(window.saved.pop())]
        assert len(frames) == round(page.slide.seconds)
        assert cv2.absdiff(frames[0], frames[-1]).mean() > 1
        for shown in (picture, frames[-1], pixels_of(page.view, tmp_path)):
            assert (skin_in(shown) < 0.02) == is_hidden
        for part in (window.maps.portrait, window.maps.parts):
            assert (skin_in(pixels_of(part, tmp_path)) < 0.02) == is_hidden
        window.act["hide"].trigger()


def test_a_cameras_recording_goes_on_behind_it_until_stopped(launch, until, inspect, monkeypatch):
    ScriptedCamera(monkeypatch, scene((320, 240, 1.8)))
    window = launch(None)
    window.act["record"].trigger()
    until(lambda: window.state.status.recording)
    inspect(window)
    seconds = window.state.status.recording.seconds
    until(lambda: window.state.status.recording.seconds > seconds)
    window.act["record"].trigger()
    until(lambda: window.saved)
    assert frames_of(window.saved[0], 1)[0].image.shape == (480, 640, 3)


def test_a_pictures_own_labels_give_the_true_error(launch, inspect, tmp_path):
    cv2.imwrite(str(tmp_path / "her.png"), portrait())
    labels = portrait_fit().points + (3, 0)
    write_pts(tmp_path / "her.png.2.pts", labels)
    write_pts(tmp_path / "her.pts", labels + 200)  # another face's
    (tmp_path / "her.png.3.pts").write_text("damaged")
    slide = inspect(launch(tmp_path / "her.png")).slide
    assert "labels" in chart_title(slide)
    dfrm = slide.inspections[0]
    assert dfrm.errors(slide.reference)[-1] == pytest.approx(
        error_over_eye_span(dfrm.fit.points, labels), abs=0.01
    )


def test_every_step_of_every_method_is_told_and_ends_near_the_reference():
    inspector = Inspector(model("default"))
    points = portrait_fit().points
    reference = inspector.reference(Frame(portrait(), 0.0), points)
    for method in METHODS:
        inspection = inspector.inspect(method, portrait(), inspector.start_for(points) + 4)
        errors = inspection.errors(reference)
        assert errors[-1] < errors[0] / 2, method
        for number in range(1, len(errors)):
            assert all(caption_of(inspection, number)), (method, number)
