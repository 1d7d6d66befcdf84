"""The video with its overlays, and the plain words that stand in for it when there is none."""

from time import perf_counter

import numpy as np
from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QWheelEvent

from lineament.arrays import Floats, Image
from lineament.drawing.renderer import render
from lineament.pipeline import player
from lineament.result import Result
from lineament.sources.live import LiveSource
from lineament_app.gui import theme
from lineament_app.gui.state import State
from lineament_app.gui.widgets import Picture, Size

_MOST_ZOOM = 30.0
_FOLLOW_RATE, _FOLLOWED_HEIGHT = 0.15, 0.55  # per frame; the face's share of the stage
_CLICK_PIXELS = 4
_STALLED_SECONDS = 1.5


class Stage(Picture):
    painted = Signal(Result, float)
    """A result that is on screen for the first time, and the seconds since its capture."""
    took_over = Signal()
    """The user moved the view by hand."""

    def __init__(self, state: State) -> None:
        super().__init__(self._render)
        self._state, self.following = state, False
        self._shown: Result | None = None
        self._pressed = self._dragged = np.zeros(2)
        self._draw_seconds, self._said = 0.0, ("", "")
        self.setMinimumSize(320, 180)
        state.arrived.connect(self._show_new)
        for signal in (state.look_changed, state.changed):
            signal.connect(self.update)
        # A camera that has stopped sends nothing to prompt a repaint.
        watch = QTimer(self, interval=500)
        watch.timeout.connect(lambda: self.update() if self.message() != self._said else None)
        watch.start()

    def message(self) -> tuple[str, str]:
        """A headline and its explanation, or nothing when the picture speaks for itself."""
        session, result, source = self._state.session, self._state.result, self._state.source
        if session.player and session.player.state is player.State.FAILED:
            return (
                "Cannot open the source",
                f"{session.player.error}\nChoose another, or drop a file here.",
            )
        stalled = result and perf_counter() - result.frame.captured > _STALLED_SECONDS
        if isinstance(source, LiveSource) and (source.trouble or stalled):
            reason = source.trouble or f"{source.name} has stalled."
            return "No picture is coming", f"{reason}\nStill trying."
        if result is None:
            return "Starting", f"Opening {source.name}." if source else "Opening the source."
        if session.tracker is None and session.loading:
            return (
                "Loading the tracker",
                "A first start also compiles its kernels, which takes a few seconds.",
            )
        if session.tracker is None:
            return "No tracker", "Choose another model or device."
        return ("" if result.faces else "No face"), ""

    def _show_new(self) -> None:
        if self.following and (face := self._state.face):
            self._follow(face.points)
        if self.isVisible():
            self.repaint()  # not `update`, which would merge two frames that came close together

    def _follow(self, points: Floats) -> None:
        look, size = self._state.look, self._frame_size()
        paused = (
            self._state.session.player and self._state.session.player.state is player.State.PAUSED
        )
        rate, scale = 1 if paused else _FOLLOW_RATE, self._transform()[1, 1] / look.zoom
        zoom = np.clip(
            _FOLLOWED_HEIGHT * min(self.pixels) / scale / np.ptp(points[:, 1]), 1, _MOST_ZOOM
        )
        centre = look.centre + rate * (points.mean(axis=0) / size - look.centre)
        self._look_at(centre, look.zoom * (zoom / look.zoom) ** (rate / 2 if rate < 1 else 1))

    def _render(self, size: Size) -> Image | None:
        if (result := self._state.result) is None:
            return None
        began, timings = perf_counter(), result.timings | {"draw": self._draw_seconds}
        image = render(result.frame.image, result.faces, timings, self._state.look, size).image
        self._draw_seconds = perf_counter() - began
        return image

    def paint_over(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._said = headline, detail = self.message()
        if detail:
            painter.fillRect(self.rect(), QColor(0, 0, 0, 150))
            upper = QRectF(20, 0, self.width() - 40, self.height() / 2 - 10)
            self._write(painter, upper, headline, 22, Qt.AlignmentFlag.AlignBottom)
            self._write(
                painter,
                upper.translated(0, self.height() / 2),
                detail,
                12,
                Qt.AlignmentFlag.AlignTop,
            )
        elif headline:
            self._badge(painter, self.width() / 2 - 55, headline, QColor(0, 0, 0, 170))
        if take := self._state.session.take:
            painter.setPen(QPen(theme.RED, 8))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(self.rect())
            self._badge(painter, self.width() - 126, f"REC {clock_text(take.seconds)}", theme.RED)
        if (result := self._state.result) and result is not self._shown:
            self._shown, result.timings["draw"] = result, self._draw_seconds
            self.painted.emit(result, perf_counter() - result.frame.captured)

    def _badge(self, painter: QPainter, left: float, text: str, fill: QColor) -> None:
        box = QRectF(left, 14, 110, 30)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(fill)
        painter.drawRoundedRect(box, 6, 6)
        self._write(painter, box, text, 11, Qt.AlignmentFlag.AlignVCenter)

    def _write(
        self, painter: QPainter, box: QRectF, text: str, size: int, align: Qt.AlignmentFlag
    ) -> None:
        font = self.font()
        font.setPointSize(size)
        painter.setFont(font)
        painter.setPen(theme.TEXT)
        painter.drawText(
            box, int(align | Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap), text
        )

    def _frame_size(self) -> Size:
        result = self._state.result
        return (result.frame.image.shape[1], result.frame.image.shape[0]) if result else (1, 1)

    def _transform(self) -> Floats:
        return self._state.look.transform(self._frame_size(), self.pixels)

    def _in_frame(self, event: QMouseEvent | QWheelEvent) -> Floats:
        return to_frame(self._transform(), self.pixel_at(event.position()))

    def _look_at(self, centre: Floats, zoom: float) -> None:
        """As near to `centre` as leaves no more background showing than must be."""
        size = np.array(self._frame_size())
        half = np.minimum(
            0.5, np.array(self.pixels) / (size * zoom * (self.pixels / size).min()) / 2
        )
        x, y = np.clip(centre, half, 1 - half).tolist()
        self._state.restyle(centre=(x, y), zoom=float(zoom))

    def wheelEvent(self, event: QWheelEvent) -> None:
        look, under = self._state.look, self._in_frame(event) / self._frame_size()
        zoom = float(np.clip(look.zoom * 1.0015 ** event.angleDelta().y(), 1, _MOST_ZOOM))
        self.took_over.emit()
        self._look_at(under + (look.centre - under) * look.zoom / zoom, zoom)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._dragged = np.array(self.pixel_at(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        now, look = np.array(self.pixel_at(event.position())), self._state.look
        if np.abs(now - self._pressed).max() > _CLICK_PIXELS:
            shift, self._dragged = (now - self._dragged) / np.diag(self._transform()), now
            self.took_over.emit()
            self._look_at(look.centre - shift / self._frame_size(), look.zoom)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """A click picks the nearest landmark, and its face."""
        result = self._state.result
        if result and result.faces and self._dragged is self._pressed:
            points = np.array([face.points for face in result.faces])
            distances = np.linalg.norm(points - self._in_frame(event), axis=-1)
            face, landmark = divmod(int(distances.argmin()), points.shape[1])
            if distances.min() < np.ptp(points[face], axis=0).max() / 2:
                self._state.restyle(selected=result.faces[face].id, landmark=landmark)
            else:
                self._state.restyle(landmark=None)


def to_frame(transform: Floats, pixel: tuple[float, float]) -> Floats:
    return (np.array(pixel) - transform[:, 2]) / np.diag(transform)


def clock_text(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"
