"""The timeline, the player's controls, and plots that keep to the video's time."""

import json

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from lineament.pipeline.player import Playback
from lineament.pipeline.timeline import BINS

LEFT = Qt.MouseButton.LeftButton


def rest_at(window, until, time):
    state = window.state
    state.session.set_paused(True)
    state.session.seek(time)
    until(lambda: state.result.frame.time == pytest.approx(time) and state.face)


def test_it_fills_by_itself_and_a_click_seeks(launch, until, qtbot, clip):
    window = launch(clip, timeline=True)
    view = window.transport.timeline
    window.act["play"].trigger()
    until(lambda: view.survey and not view.survey.is_running)
    assert (view.survey.timeline.filled, view.survey.timeline.lanes_used) == (BINS, 1)
    qtbot.mouseClick(view, LEFT, pos=QPoint(round(view.x_of(1.015)), view.height() - 5))
    until(lambda: window.state.result.frame.index == 30 and window.state.face)
    assert window.transport.time.text == "0:01.00 / 0:02   frame 31"
    assert view.survey.timeline.lane_of(window.state.face, 1.0) == 0
    window.act["timeline"].trigger()
    assert view.survey is None


def test_a_dragged_range_loops_and_is_what_export_gets(launch, until, qtbot, clip, monkeypatch):
    window = launch(clip, timeline=True)
    view = window.transport.timeline
    until(lambda: view.height() > 50)
    left, right = (QPoint(round(view.x_of(time)), view.height() - 5) for time in (1.015, 1.215))
    qtbot.mousePress(view, LEFT, pos=right)
    qtbot.mouseMove(view, left)
    qtbot.mouseRelease(view, LEFT, pos=left)
    span = window.state.status.span
    assert (span.start, span.end) == pytest.approx((1.015, 1.215), abs=0.005)
    until(lambda: 30 <= window.state.result.frame.index <= 36)
    shown = []
    window.state.arrived.connect(lambda: shown.append(window.state.result.frame.index))
    until(lambda: (np.diff(shown) < 0).sum() >= 3)
    assert set(shown[-7:]) <= set(range(30, 37))
    asked = []
    monkeypatch.setattr(window.exporter, "choose", lambda span, _following: asked.append(span))
    window.act["export"].trigger()
    assert asked == [span]
    qtbot.mouseClick(view, LEFT, pos=QPoint(5, 5))
    assert window.state.status.span is None


def test_plots_and_readouts_are_those_of_the_frame_that_shows(launch, until):
    window = launch()
    plots = window.plots
    plots.setCurrentIndex(
        [plots.tabText(tab) for tab in range(plots.count())].index("Pose, degrees")
    )
    (roll,) = (line for line in plots.currentWidget().lines if line.series.key == "roll")

    def settled_times():
        until(lambda: roll.readout.text == f"roll  {window.state.face.pose.roll:.2f}")
        return [row["time"] for row in plots.rows if "roll" in row]

    rest_at(window, until, 0)
    for frame in range(1, 4):
        window.act["next"].trigger()
        until(lambda frame=frame: window.state.result.frame.index == frame)
    assert settled_times() == pytest.approx(np.arange(4) / 30)
    window.act["previous"].trigger()
    until(lambda: window.state.result.frame.index == 2)
    assert settled_times() == pytest.approx(np.arange(3) / 30)
    rest_at(window, until, 4)
    assert settled_times()[-2:] == pytest.approx([2 / 30, 4])
    assert np.isnan(roll.curve.yData[-2]), "no line joins frames across a seek"
    rest_at(window, until, 9)
    assert settled_times() == [4, 9]
    assert window.state.status.playback is Playback.PAUSED


def test_only_files_are_remembered_as_recent(launch, until, clip, still, tmp_path):
    window = launch(clip)
    for source in ("demo", str(still), str(clip)):
        window.state.open(source)
        until(lambda: window.state.face)
    window.close()
    assert json.loads((tmp_path / "settings.json").read_text())["recent"] == [str(clip), str(still)]
    again = launch(face=False)
    menu = again.sources.recent_menu
    menu.aboutToShow.emit()
    menu.actions()[1].trigger()
    until(lambda: again.windowTitle().startswith("two.png"))
    menu.aboutToShow.emit()
    menu.actions()[-1].trigger()
    assert again.sources.recent == []
