"""The stage: the video with its overlays, which can be zoomed, panned and clicked."""

from dataclasses import replace
from time import perf_counter

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QWheelEvent

from lineament.arrays import Floats, Image
from lineament.drawing.canvas import Size, size_of
from lineament.drawing.renderer import render
from lineament.pipeline.player import Playback
from lineament.result import Result
from lineament_app.gui import stage_messages
from lineament_app.gui.stage_messages import Message
from lineament_app.gui.state import State
from lineament_app.gui.widgets import Picture

_MOST_ZOOM = 30.0
_ZOOM_PER_WHEEL_UNIT = 1.0015
_FOLLOW_RATE = 0.15  # the share of the way to the face that the view goes in each frame
_FOLLOWED_HEIGHT = 0.55  # the face's share of the stage
_CLICK_PIXELS = 4  # a press that moves further is a drag
_MESSAGE_CHECK_MS = 500


class StageView(Picture):
    painted = Signal(Result, float)
    """A result that is on screen for the first time, and the seconds since its capture."""
    took_over = Signal()
    """The user moved the view by hand."""

    def __init__(self, state: State) -> None:
        super().__init__(self._render)
        self.following = False
        self._state = state
        self._shown: Result | None = None
        self._said = Message()
        self._draw_seconds = 0.0
        self._pointer: Floats = np.zeros(2)
        self._is_dragging = False
        self.setMinimumSize(320, 180)
        state.arrived.connect(self._show_new)
        state.look_changed.connect(self.update)
        state.changed.connect(self.update)
        # A camera that has stopped sends nothing to prompt a repaint.
        watch = QTimer(self, interval=_MESSAGE_CHECK_MS)
        watch.timeout.connect(self._update_if_message_changed)
        watch.start()

    def message(self) -> Message:
        return stage_messages.message_for(self._state.status, self._state.result)

    def _update_if_message_changed(self) -> None:
        if self.message() != self._said:
            self.update()

    def _show_new(self) -> None:
        if self.following and (face := self._state.face):
            self._follow(face.points)
        if self.isVisible():
            self.repaint()  # not `update`, which would merge two frames that came close together

    def _follow(self, points: Floats) -> None:
        look = self._state.look
        face_pixels = self._scale_unzoomed() * np.ptp(points[:, 1])
        zoom = float(np.clip(_FOLLOWED_HEIGHT * min(self.pixels) / face_pixels, 1, _MOST_ZOOM))
        centre = points.mean(axis=0) / self._frame_size()
        if self._state.status.playback is not Playback.PAUSED:
            centre = look.centre + _FOLLOW_RATE * (centre - look.centre)
            zoom = look.zoom * (zoom / look.zoom) ** (_FOLLOW_RATE / 2)
        self._look_at(centre, zoom)

    def _render(self, size: Size) -> Image | None:
        result = self._state.result
        if result is None:
            return None
        began = perf_counter()
        timed = replace(result, timings=result.timings | {"draw": self._draw_seconds})
        image = render(timed, self._state.look, size)
        self._draw_seconds = perf_counter() - began
        return image

    def paint_over(self, painter: QPainter) -> None:
        status = self._state.status
        result = self._state.result
        self._said = stage_messages.message_for(status, result)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        stage_messages.paint_message(painter, self.rect(), self._said)
        if status.recording:
            stage_messages.paint_recording(painter, self.rect(), status.recording)
        if result and result is not self._shown:
            self._shown = result
            result.timings["draw"] = self._draw_seconds
            self.painted.emit(result, perf_counter() - result.frame.captured)

    def _frame_size(self) -> Size:
        result = self._state.result
        return size_of(result.frame.image) if result else (1, 1)

    def _scale_unzoomed(self) -> float:
        """The stage's pixels across one of the frame's, when the whole frame shows."""
        return float(np.divide(self.pixels, self._frame_size()).min())

    def _in_frame(self, event: QMouseEvent | QWheelEvent) -> Floats:
        pixel = self.pixel_at(event.position())
        return self._state.look.to_frame(pixel, self._frame_size(), self.pixels)

    def _look_at(self, centre: Floats, zoom: float) -> None:
        """As near to `centre` as leaves no more background showing than must be."""
        frame_pixels = zoom * self._scale_unzoomed() * np.array(self._frame_size())
        half_view = np.minimum(0.5, self.pixels / frame_pixels / 2)
        x, y = np.clip(centre, half_view, 1 - half_view).tolist()
        self._state.restyle(centre=(x, y), zoom=float(zoom))

    def wheelEvent(self, event: QWheelEvent) -> None:
        """The point under the pointer stays there."""
        look = self._state.look
        anchor = self._in_frame(event) / self._frame_size()
        zoom = look.zoom * _ZOOM_PER_WHEEL_UNIT ** event.angleDelta().y()
        zoom = min(max(zoom, 1), _MOST_ZOOM)
        self.took_over.emit()
        self._look_at(anchor + (look.centre - anchor) * look.zoom / zoom, zoom)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pointer = np.array(self.pixel_at(event.position()))
        self._is_dragging = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pointer = np.array(self.pixel_at(event.position()))
        moved = pointer - self._pointer
        if not self._is_dragging and np.abs(moved).max() <= _CLICK_PIXELS:
            return
        self._is_dragging = True
        self._pointer = pointer
        look = self._state.look
        scales = np.diag(look.transform(self._frame_size(), self.pixels))
        self.took_over.emit()
        self._look_at(look.centre - moved / scales / self._frame_size(), look.zoom)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """A click picks the nearest landmark, and makes its face the main one."""
        result = self._state.result
        if self._is_dragging or not (result and result.faces):
            return
        points = np.array([face.points for face in result.faces])
        distances = np.linalg.norm(points - self._in_frame(event), axis=-1)
        face, landmark = divmod(int(distances.argmin()), points.shape[1])
        if distances.min() < np.ptp(points[face], axis=0).max() / 2:
            self._state.pick_face(result.faces[face].id)
            self._state.restyle(landmark=landmark)
        else:
            self._state.pick_face(None)
            self._state.restyle(landmark=None)
