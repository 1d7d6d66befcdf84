"""The words over the stage. They belong to the window alone, and never to a recording."""

from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from lineament.pipeline.player import Playback
from lineament.pipeline.run import cap_message
from lineament.pipeline.status import RecordingInfo, Status
from lineament.result import Result
from lineament_app.gui import theme
from lineament_app.gui.widgets import clock_text

_SHADE = QColor(0, 0, 0, 160)
_MARGIN = 16
_BADGE_HEIGHT = 30
_PLATE_HEIGHT = 66
_HEADLINE_POINTS = 22
_DETAIL_POINTS = 12
_BADGE_POINTS = 11

Align = Qt.AlignmentFlag


class Message(NamedTuple):
    """With no detail it is a small badge, and with no headline the picture speaks for itself."""

    headline: str = ""
    detail: str = ""


def message_for(status: Status, result: Result | None) -> Message:
    source = status.source
    if status.playback is Playback.FAILED:
        advice = "Choose another, or drop a file here."
        return Message("Cannot open the source", f"{status.error}\n{advice}")
    if source and (source.trouble or source.stalled):
        reason = source.trouble or f"{source.name} has stalled."
        return Message("No picture is coming", f"{reason}\nStill trying.")
    if result is None:
        return Message("Starting", f"Opening {source.name}." if source else "Opening the source.")
    if status.tracker is None and status.compiling:
        return Message("Loading the tracker", "Compiling its kernels. Only a first run does this.")
    if status.tracker is None and status.loading:
        return Message("Loading the tracker")
    if status.tracker is None:
        return Message("No tracker", "Choose another model or device.")
    if result.capped:
        return Message(cap_message(status.tracker.settings.max_faces))
    return Message("" if result.faces else "No face")


def paint_message(painter: QPainter, stage: QRect, message: Message) -> None:
    if message.detail:
        painter.fillRect(stage, _SHADE)
        middle = stage.height() / 2
        upper = QRectF(_MARGIN, 0, stage.width() - 2 * _MARGIN, middle - 10)
        lower = upper.translated(0, middle)
        _write(painter, upper, message.headline, _HEADLINE_POINTS, Align.AlignBottom)
        _write(painter, lower, message.detail, _DETAIL_POINTS, Align.AlignTop)
    elif message.headline:
        width = _badge_width(painter, message.headline)
        box = QRectF((stage.width() - width) / 2, _MARGIN, width, _BADGE_HEIGHT)
        _badge(painter, box, message.headline, _SHADE)


def paint_plate(painter: QPainter, stage: QRect, plate: Message) -> None:
    """At the top right, as the timings' layer has the left."""
    if not plate.headline:
        return
    _set_point_size(painter, _HEADLINE_POINTS)
    headline_width = painter.fontMetrics().horizontalAdvance(plate.headline) + 2 * _MARGIN
    width = max(headline_width, _badge_width(painter, plate.detail))
    box = QRectF(stage.width() - _MARGIN - width, _MARGIN, width, _PLATE_HEIGHT)
    _badge(painter, box, "", _SHADE)
    inside = box.adjusted(0, 4, 0, -6)
    _write(painter, inside, plate.headline, _HEADLINE_POINTS, Align.AlignTop)
    _write(painter, inside, plate.detail, _BADGE_POINTS, Align.AlignBottom)


def paint_footnote(painter: QPainter, stage: QRect, text: str) -> None:
    if text:
        width = _badge_width(painter, text)
        top = stage.height() - 2 * _MARGIN - 2 * _BADGE_HEIGHT  # above a caption
        _badge(
            painter, QRectF((stage.width() - width) / 2, top, width, _BADGE_HEIGHT), text, _SHADE
        )


def paint_recording(painter: QPainter, stage: QRect, recording: RecordingInfo) -> None:
    painter.setPen(QPen(theme.RED, 8))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(stage)
    text = f"REC {clock_text(recording.seconds)}"
    if recording.dropped:
        text += f", {recording.dropped} frames dropped"
    width = _badge_width(painter, text)
    # At the bottom, as a message may take the whole top.
    top = stage.height() - _MARGIN - _BADGE_HEIGHT
    _badge(
        painter, QRectF(stage.width() - _MARGIN - width, top, width, _BADGE_HEIGHT), text, theme.RED
    )


def _badge_width(painter: QPainter, text: str) -> int:
    _set_point_size(painter, _BADGE_POINTS)
    return painter.fontMetrics().horizontalAdvance(text) + 2 * _MARGIN


def _badge(painter: QPainter, box: QRectF, text: str, fill: QColor) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(box, 6, 6)
    _write(painter, box, text, _BADGE_POINTS, Align.AlignVCenter)


def _write(painter: QPainter, box: QRectF, text: str, points: int, vertically: Align) -> None:
    _set_point_size(painter, points)
    painter.setPen(theme.TEXT)
    painter.drawText(box, int(vertically | Align.AlignHCenter | Qt.TextFlag.TextWordWrap), text)


def _set_point_size(painter: QPainter, points: int) -> None:
    font = painter.font()
    font.setPointSize(points)
    painter.setFont(font)
