"""What fits where, and for how long a message stays."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QTabBar

from lineament.drawing.map_sheet import tile_corners
from lineament.errors import DeviceError
from lineament_app.gui.window import Window


def clipped_in(window):
    """Words that are narrower than they need, or whose widget is not all in view."""
    for kind in (QLabel, QAbstractButton, QComboBox, QTabBar):
        for widget in window.findChildren(kind):
            if not widget.isVisible() or widget.window() is not window:
                continue
            wraps = isinstance(widget, QLabel) and widget.wordWrap()
            is_squeezed = widget.width() < widget.minimumSizeHint().width() or (
                wraps and widget.height() < widget.heightForWidth(widget.width())
            )
            if is_squeezed or widget.visibleRegion().boundingRect() != widget.rect():
                yield type(widget).__name__, getattr(widget, "text", str)()


# A task bar takes 40 px. 4K at 200% is 1920 x 1080 to a window.
@pytest.mark.parametrize(("width", "height", "tile"), [(1366, 728, 24), (1920, 1040, 40)])
def test_all_of_the_first_window_is_on_the_screen(
    launch, until, qtbot, monkeypatch, width, height, tile
):
    room = QRect(0, 0, width, height)
    screen = SimpleNamespace(availableGeometry=lambda: room)
    monkeypatch.setattr(Window, "screen", lambda _: screen)
    window = launch(timeline=True, size=None)
    until(window.transport.channel.isVisible)

    def nothing_is_clipped():
        assert list(clipped_in(window)) == []

    qtbot.waitUntil(nothing_is_clipped, timeout=60000)  # the layout follows a change of text
    assert room.contains(QRect(window.mapToGlobal(QPoint()), window.size()))
    assert window.status_line.isVisible() and window.hint.isVisible()
    assert tile_corners(window.maps.sheet.pixels, False)[1] >= tile


def test_presenting_names_the_method_and_gives_the_layout_back(launch, until):
    window = launch()
    window.docks["Plots"].show()
    window.act["inspect"].trigger()
    window.act["present"].trigger()
    window.act["leave"].trigger()
    assert [title for title, dock in window.docks.items() if dock.isVisible()] == ["Response maps"]
    assert not (window.menuBar().isVisible() or window.transport.isVisible())
    until(lambda: window.stage.method_plate().headline.endswith(" ms"))
    assert window.stage.method_plate().detail == "Discriminative Fitting of Response Maps"
    window.act["leave"].trigger()
    assert all(dock.isVisible() and not dock.titleBarWidget() for dock in window.docks.values())
    assert window.stage.method_plate().headline == ""


def test_no_message_outlives_its_cause(launch, until, still, tmp_path, monkeypatch):
    window = launch()
    notice = window.notice
    folder = window.recording.folder
    window.recording.folder = still  # a file, so nothing can be saved in it
    window.act["snapshot"].trigger()
    window.state.configure(model="missing.npz")
    until(lambda: "missing.npz" in notice.text.text() and "Cannot write" in notice.text.text())
    window.state.configure(smoothing=2)
    assert "missing.npz" not in notice.text.text() and notice.isVisible()
    window.recording.folder = folder
    window.act["snapshot"].trigger()
    until(lambda: not notice.isVisible())

    def fail(*_):
        raise DeviceError("The GPU failed.")

    with monkeypatch.context() as patch:
        patch.setattr("lineament.pipeline.session.track_frame", fail)
        until(notice.isVisible)
        window.state.changed.emit()
    until(lambda: not notice.isVisible())

    window.act["layer difference"].trigger()
    assert "only under GFRM" in window.overlays.reason.text()
    window.act["refine"].trigger()
    assert not window.overlays.reason.isVisible()
    window.act["layer gaze"].trigger()
    window.state.configure(model="hog")
    until(lambda: "reads no gaze" in window.overlays.reason.text())


def test_the_hint_is_for_the_first_run_alone(launch):
    first = launch(face=False)
    assert first.hint.isVisible()
    first.close()
    assert not launch(face=False).hint.isVisible()


def test_a_window_that_falls_behind_counts_its_losses_and_builds_no_backlog(launch, until, still):
    state = launch(still).state
    until(lambda: state.face.fit.steps and state.is_idle.is_set())
    signals = []
    state._result_queued.connect(lambda: signals.append(None))
    results = [replace(state.result) for _ in range(50)]
    for result in results:
        state._queue_result(result)
    assert len(signals) <= 2
    assert state.dropped >= 48
    until(lambda: state.result is results[-1])
