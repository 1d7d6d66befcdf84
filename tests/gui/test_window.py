import csv
import json
import socket
import weakref
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QWheelEvent
from PySide6.QtWidgets import QDialog, QLabel

from fake_sources import ScriptedCamera, flash_and_beep, make_video
from helpers import distance, frames_of, scene
from lineament.drawing.map_sheet import tile_corners
from lineament.pipeline.player import State
from lineament.sources import cameras
from lineament_app.gui import theme
from lineament_app.gui.preferences import Preferences
from lineament_app.gui.window import Window

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
HEAD = scene((200, 240, 1.8))


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=60000)


@pytest.fixture
def launch(qapp, until, tmp_path, monkeypatch):
    monkeypatch.setattr(cameras, "enumerate_cameras", lambda _: [])
    theme.apply(qapp)
    windows = []

    def open_window(source="demo", face=True, **given):
        window = Window(Preferences(tmp_path / "settings.json"), given)
        windows.append(window)
        window.recording.folder, window.saved = tmp_path / "out", []
        window.state.saved.connect(window.saved.append)
        window.resize(1280, 720)
        window.show()
        window.state.open(source and str(source))
        if face:
            until(lambda: window.state.face)
        return window

    yield open_window
    for window in windows:
        window.close()
        window.deleteLater()


@pytest.fixture
def clip(tmp_path):
    return make_video(tmp_path / "clip.mp4", np.arange(60) / 30, beep_at=1.5)


@pytest.fixture
def still(tmp_path):
    cv2.imwrite(str(tmp_path / "two.png"), scene((170, 240, 1.8), (470, 240, 1.4)))
    return tmp_path / "two.png"


def on_stage(window, point):
    return QPoint(
        *(window.state.look.transform((640, 480), window.stage.pixels) @ [*point, 1])
        .round()
        .astype(int)
    )


def test_with_no_camera_the_demo_plays_and_says_so(launch, until):
    window = launch(None)
    until(lambda: len(window.plots.rows) > 5)
    assert window.state.look.caption.startswith("No camera found. Built-in demo")
    assert window.status.device.text().startswith("dfrm on ")
    assert window.plots.rows[-1]["fit"] > 0
    assert not window.state.look.mirror
    assert not window.recording.folder.exists(), "nothing is recorded unasked"


def test_pause_scrub_step_and_loop(launch, until, clip):
    window = launch(clip)
    state = window.state
    window.act["play"].trigger()
    window.transport.scrubber.setValue(1010)
    until(lambda: state.result.frame.time == pytest.approx(1) and state.face)
    for action, frame in (("next", 31), ("next", 32), ("previous", 31), ("previous", 30)):
        window.act[action].trigger()
        until(lambda frame=frame: state.result.frame.time == pytest.approx(frame / 30))
    window.transport.scrubber.setValue(1900)
    window.act["play"].trigger()
    until(lambda: state.result.frame.time < 0.9)
    window.act["loop"].trigger()
    window.transport.scrubber.setValue(1900)
    until(lambda: state.session.player.state is State.PAUSED and state.result.frame.index == 59)


def test_clicks_pick_a_face_and_a_landmark(launch, until, qtbot, still):
    window = launch(still)
    until(lambda: window.state.face.fit.steps)
    qtbot.mouseClick(
        window.stage, LEFT, pos=on_stage(window, window.state.result.faces[1].points[8])
    )
    assert (window.state.face.id, window.state.look.landmark) == (1, 8)
    corners, side = tile_corners(window.maps.sheet.pixels, False)
    qtbot.mouseClick(window.maps.sheet, LEFT, pos=QPoint(*corners[54] + side // 2))
    assert window.state.look.landmark == 54
    before = window.maps.parts.grab().toImage()
    window.maps.components.setValue(0)
    assert window.maps.parts.grab().toImage() != before


def test_zoom_keeps_its_place_and_following_frames_the_face(launch, until, still):
    window = launch(still)
    nose = window.state.face.points[30]
    at = QPointF(*window.state.look.transform((640, 480), window.stage.pixels) @ [*nose, 1] + 0.5)
    window.stage.wheelEvent(
        QWheelEvent(
            at,
            at,
            QPoint(),
            QPoint(0, 720),
            Qt.MouseButton.NoButton,
            PLAIN,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        )
    )
    assert window.state.look.zoom > 2
    assert (on_stage(window, nose) - at.toPoint()).manhattanLength() < 3
    window.act["follow"].trigger()

    def share_of_stage():
        top, bottom = (on_stage(window, (0, y(window.state.face.points[:, 1]))) for y in (min, max))
        return (bottom - top).y() / window.stage.height()

    until(lambda: share_of_stage() == pytest.approx(0.55, abs=0.01))
    assert abs((on_stage(window, nose) - window.stage.rect().center()).y()) < 20


def test_settings_act_live_and_a_bad_one_changes_nothing(launch, until, still):
    window = launch(still)
    session = window.state.session
    window.act["refine"].trigger()
    until(
        lambda: (
            window.state.face.fit.refining_seconds
            and window.maps.choice.findText("GFRM: shape-free maps") > 0
        )
    )
    window.tracking.faces.setValue(1)
    until(lambda: len(window.state.result.faces) == 1)
    window.state.configure(model="<b>missing</b>")
    until(window.notice.isVisible)
    assert window.notice.text.textFormat() == Qt.TextFormat.PlainText
    assert (session.settings.model, session.tracker.aligner.method) == ("default", "gfrm")


def test_hidden_docks_ask_for_nothing(launch, until):
    window = launch()
    for dock in window.docks.values():
        dock.hide()
    rows = list(window.plots.rows)
    until(lambda: window.state.face and not window.state.face.fit.steps)
    assert list(window.plots.rows) == rows


def test_the_inspector_converges_from_a_dragged_start(launch, until, qtbot):
    window = launch()
    window.act["inspect"].trigger()
    page, (pane, other) = window.inspector, window.inspector.panes
    until(lambda: pane.inspection and other.inspection)
    first, middle = pane.inspection.fit, pane.rect().center()
    qtbot.mousePress(pane, LEFT, pos=middle)
    qtbot.mouseMove(pane, middle + QPoint(25, 10))
    qtbot.mouseRelease(pane, LEFT, pos=middle + QPoint(25, 10))
    until(lambda: pane.inspection)
    assert distance(pane.inspection.fit.start, first.start) > 15
    assert distance(pane.inspection.fit.points, first.points) < 2
    page.slider.setValue(0)
    window.act["next"].trigger()
    assert pane.caption.text().startswith("Step 1 of")
    assert window.state.session.player.state is State.PAUSED
    window.act["leave"].trigger()
    assert window.state.session.player.state is State.PLAYING


@pytest.mark.parametrize("ending", ["button", "new source", "closing"])
def test_a_camera_records_as_shown_with_an_unmirrored_table(launch, until, monkeypatch, ending):
    ScriptedCamera(monkeypatch, HEAD)
    window = launch(None)
    assert window.state.look.mirror
    window.recording.options["table"].setChecked(True)
    window.act["record"].trigger()
    until(lambda: (take := window.state.session.take) and take.seconds > 0.4)
    assert window.act["record"].text().startswith("Stop")
    {
        "button": window.act["record"].trigger,
        "new source": lambda: window.state.open("demo"),
        "closing": window.close,
    }[ending]()
    until(lambda: window.saved)
    frames = frames_of(window.saved[0])
    rows = list(csv.DictReader(window.saved[0].with_suffix(".csv").read_text().splitlines()))
    assert [frame.time for frame in frames] == pytest.approx(
        [float(row["timestamp"]) for row in rows], abs=1e-3
    )
    assert frames[0].image[:, 340:].std() > 20 > frames[0].image[:, :300].std()
    assert float(rows[0]["x_30"]) < 320


def test_a_recording_of_a_file_keeps_its_sound_through_a_seek(launch, until, clip):
    window = launch(clip)
    window.act["play"].trigger()
    window.transport.scrubber.setValue(1)
    until(lambda: window.state.result.frame.time == 0)
    window.act["record"].trigger()
    until(lambda: window.state.session.take)
    window.act["play"].trigger()
    until(lambda: window.state.result.frame.time > 0.2)
    window.transport.scrubber.setValue(1200)
    until(lambda: window.state.result.frame.time > 1.75)
    window.act["record"].trigger()
    until(lambda: window.saved)
    flash, beep = flash_and_beep(window.saved[0])
    assert flash < 1.4
    assert beep == pytest.approx(flash, abs=1 / 30)


def test_snapshots_and_export(launch, until, clip, tmp_path):
    window = launch(clip)
    window.act["snapshot"].trigger()
    until(lambda: window.saved)
    assert cv2.imread(str(window.saved.pop())).shape == (240, 320, 3)
    assert window.status.reveal.isVisible()
    out, before = tmp_path / "exported.mp4", clip.read_bytes()
    window.recording.export(out)
    window.recording.progress.canceled.emit()
    until(lambda: not window.recording.progress)
    assert not list(tmp_path.glob("exported*"))
    window.recording.export(clip, overwrite=True)
    until(window.notice.isVisible)
    window.recording.export(out)
    until(lambda: window.saved)
    assert (len(frames_of(out)), clip.read_bytes()) == (60, before)


def test_troubles_are_said_on_the_stage(launch, until, monkeypatch):
    script = ScriptedCamera(monkeypatch, scene())
    script.busy = True
    window = launch(None, face=False)
    until(lambda: "another program" in window.stage.message()[1])
    script.busy = False
    window.state.open(None)
    until(lambda: window.stage.message()[0] == "No face")
    script.plugged = False
    until(lambda: "unplugged" in window.stage.message()[1])
    script.image, script.plugged = HEAD, True
    until(lambda: window.stage.message() == ("", ""))


def test_old_sources_and_fitters_are_let_go(launch, until, still):
    window = launch()
    session = window.state.session
    old = [
        weakref.ref(part) for part in (session.player, window.state.source, session.tracker.aligner)
    ]
    window.state.configure(method="gfrm")
    window.state.open(str(still))
    until(lambda: window.state.face and not session.loading)
    window.state.open("demo")
    until(lambda: not any(part() for part in old))


def test_dropping_a_file_opens_it(launch, until, still):
    window, dropped = launch(), QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(still))])
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, PLAIN))
    until(lambda: window.windowTitle().startswith("two.png"))


def test_a_live_output_is_switched_on(launch, until):
    window = launch()
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(20)
        window.senders.ports["opentrack"].setValue(receiver.getsockname()[1])
        window.senders.switches["opentrack"].setChecked(True)
        assert len(receiver.recv(100)) == 48


def test_presenting_and_the_list_of_shortcuts(launch):
    window = launch()
    window.act["present"].trigger()
    assert (window.isFullScreen(), window.docks["Controls"].isVisible()) == (True, False)
    window.act["leave"].trigger()
    assert (window.isFullScreen(), window.docks["Controls"].isVisible()) == (False, True)
    window.act["shortcuts"].trigger()
    assert "Record" in [text.text() for text in window.findChild(QDialog).findChildren(QLabel)]


def test_settings_are_remembered_until_reset(launch, until):
    window = launch(max_faces=2)
    window.tracking.smoothing.setValue(20)
    window.layers.boxes["mesh"].click()
    window.docks["Plots"].hide()
    window.close()
    again = launch()
    settings = again.state.session.settings
    assert (settings.smoothing, settings.max_faces) == (2, 4), "the command line's hold for one run"
    assert ("mesh" in again.state.look.layers, again.docks["Plots"].isVisible()) == (True, False)
    again.act["reset"].trigger()
    assert (again.state.session.settings.smoothing, again.docks["Plots"].isVisible()) == (1, True)


JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2),
)


@given(
    st.dictionaries(st.sampled_from(["method", "max_faces", "smoothing", "layers", "future"]), JSON)
)
def test_odd_settings_are_ignored_and_unknown_ones_kept(tmp_path_factory, stored):
    path = tmp_path_factory.getbasetemp() / "odd.json"
    path.write_text(json.dumps(stored))
    preferences = Preferences(path)
    assert 1 <= preferences.values.get("max_faces", 1) <= 64
    assert "method" not in preferences.values
    assert ("method" in stored) <= ("method" in preferences.problem)
    preferences.save({})
    assert json.loads(path.read_text()).keys() >= stored.keys()


@pytest.mark.parametrize(
    ("text", "cause"), [('{"method": "gfrm",}', "line 1"), ('{"method": "GFRM"}', "method")]
)
def test_settings_that_cannot_be_used_are_named(tmp_path, launch, text, cause):
    (tmp_path / "settings.json").write_text(text)
    window = launch()
    assert window.notice.isVisible()
    assert cause in window.notice.text.text()


def test_unreadable_settings_are_set_aside(tmp_path: Path):
    (tmp_path / "settings.json").write_text('{"method": "gfrm",')
    Preferences(tmp_path / "settings.json").save({})
    assert (tmp_path / "settings-unreadable.json").read_text() == '{"method": "gfrm",'
