"""A file from end to end: a ruler to scrub on, a lane for each face, and one channel's course."""

import itertools
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from lineament import open_source
from lineament.drawing import canvas
from lineament.pipeline.playthrough import Span
from lineament.pipeline.timeline import BINS, NOBODY, Survey, Timeline
from lineament_app.gui import theme
from lineament_app.gui.state import State
from lineament_app.gui.widgets import clock_text, to_qimage

BLINK_COLOUR = theme.colour(canvas.YELLOW)
CUT_COLOUR = theme.colour(canvas.VERMILION)
_PRESENCE_COLOUR = QColor("#46586a")
_MAIN_PRESENCE_COLOUR = QColor("#3b7ea6")
_CHANNEL_COLOUR = theme.colour(canvas.GREEN).lighter(130)
_RANGE_COLOUR = QColor(255, 255, 255, 50)

_RULER_HEIGHT = 20
_LANES_HEIGHT = 44
_CHANNEL_HEIGHT = 34
# By unit, so that a channel that rests is flat, and not noise drawn large.
_LEAST_RANGES = {"degrees": 10, "mm": 50, "px": 20}
_LEAST_RANGE = 0.3
_LEAST_TICK_PIXELS = 70
_TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600)
_CLICK_PIXELS = 4  # a press that moves further is a drag
_REDRAW_MS = 500
_SETTLE_MS = 300  # before a survey begins, so that the first frames have the processor
_TIP = "Click to seek. Drag on the ruler to scrub, and below it to choose a range."


class TimelineView(QWidget):
    """Without its lanes it is only the ruler, and surveys nothing."""

    surveyed = Signal()
    """There is another survey, or none any more."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self.survey: Survey | None = None
        self.channel = ""
        self._state = state
        self._wants_lanes = True
        self._surveyed_for: object = None
        self._stopped: list[Survey] = []
        self._backdrop: QPixmap | None = None
        """All but the range and the playhead."""
        self._main_lane = 0
        self._playhead = 0
        self._pressed_at = 0.0
        self._is_scrubbing = False
        self._dragged: Span | None = None
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._start_survey)
        self._progress = QTimer(self, interval=_REDRAW_MS)
        self._progress.timeout.connect(self._show_progress)
        self.setToolTip(_TIP)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFixedHeight(_RULER_HEIGHT)
        state.changed.connect(self._sync)
        state.look_changed.connect(self._note_look)
        state.arrived.connect(self._move_playhead)
        self._shows_picture = state.look.picture

    @property
    def can_have_lanes(self) -> bool:
        source = self._state.status.source
        return bool(source and source.duration and not (source.live or source.is_stills))

    def show_lanes(self, on: bool) -> None:
        self._wants_lanes = on
        self._sync()

    def show_channel(self, name: str) -> None:
        self.channel = name
        self._redraw()

    def shut_down(self) -> None:
        self._wants_lanes = False
        self._stop_survey()
        for survey in self._stopped:
            survey.wait()

    # The survey.

    def _sync(self) -> None:
        status = self._state.status
        has_lanes = self._wants_lanes and self.can_have_lanes
        self.setFixedHeight(_RULER_HEIGHT + has_lanes * (_LANES_HEIGHT + _CHANNEL_HEIGHT))
        wanted = None
        if has_lanes and status.tracker:
            settings = status.tracker.settings
            wanted = self._state.spec, settings.model, settings.max_faces
        if wanted != self._surveyed_for:
            self._surveyed_for = wanted
            self._stop_survey()
            if wanted:
                self._settle.start()
        self._redraw()

    def _start_survey(self) -> None:
        state = self._state
        source = state.status.source
        tracker = state.status.tracker
        if source and source.duration and tracker and state.spec:
            opener = partial(open_source, state.spec)
            self.survey = Survey(opener, source.duration, tracker, state.is_idle)
            self._progress.start()
            self.surveyed.emit()

    def _stop_survey(self) -> None:
        self._settle.stop()
        self._stopped = [survey for survey in self._stopped if survey.is_running]
        if self.survey:
            self.survey.stop()
            self._stopped.append(self.survey)
            self.survey = None
            self.surveyed.emit()

    def _show_progress(self) -> None:
        if not (self.survey and self.survey.is_running):
            self._progress.stop()
            self._state.changed.emit()  # so that the memory of its tracker is given back
        self._move_playhead()
        self._redraw()

    # Times and places.

    @property
    def _duration(self) -> float:
        source = self._state.status.source
        return (source and source.duration) or 1.0

    def x_of(self, time: float) -> float:
        return time / self._duration * self.width()

    def _time_at(self, x: float) -> float:
        """Never past the last frame."""
        source = self._state.status.source
        last = self._duration - (1 / source.fps if source else 0)
        return max(0.0, min(last, x / self.width() * self._duration))

    def _move_playhead(self) -> None:
        result = self._state.result
        if not (result and self.isVisible()):
            return
        playhead = round(self.x_of(result.frame.time))
        if playhead != self._playhead:
            for x in (self._playhead, playhead):
                self.update(x - 2, 0, 4, self.height())
            self._playhead = playhead
        if self.survey and (face := result.main_face):
            lane = self.survey.timeline.lane_of(face, result.frame.time)
            if lane is not None and lane != self._main_lane:
                self._main_lane = lane
                self._redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.position().x()
        self._is_scrubbing = event.position().y() < _RULER_HEIGHT
        if self._is_scrubbing:
            self._seek(self._pressed_at)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        if self._is_scrubbing:
            self._seek(x)
            return
        left, right = sorted(np.clip((self._pressed_at, x), 0, self.width()).tolist())
        self._dragged = None
        if right - left > _CLICK_PIXELS:
            self._dragged = Span(self._time_at(left), right / self.width() * self._duration)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._dragged:
            self._state.session.set_loop(True)
            self._state.session.set_span(self._dragged)
        elif not self._is_scrubbing:
            self._seek(event.position().x())
        self._dragged = None

    def _seek(self, x: float) -> None:
        """Leaving the range gives it up."""
        time = self._time_at(x)
        span = self._state.status.span
        if span and not span.start <= time < (span.end or self._duration):
            self._state.session.set_span(None)
        self._state.session.seek(time)

    # Painting.

    def _note_look(self) -> None:
        if self._state.look.picture != self._shows_picture:
            self._shows_picture = self._state.look.picture
            self._redraw()

    def _redraw(self) -> None:
        self._backdrop = None
        self.update()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._move_playhead()
        self._redraw()

    def paintEvent(self, _event: QPaintEvent) -> None:
        if self._backdrop is None:
            self._backdrop = self._draw_backdrop()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._backdrop)
            if span := self._dragged or self._state.status.span:
                left = self.x_of(span.start)
                width = self.x_of(span.end or self._duration) - left
                painter.fillRect(QRectF(left, 0, width, self.height()), _RANGE_COLOUR)
            painter.fillRect(self._playhead - 1, 0, 2, self.height(), theme.TEXT)

    def _draw_backdrop(self) -> QPixmap:
        ratio = self.devicePixelRatioF()
        backdrop = QPixmap(self.size() * ratio)
        backdrop.setDevicePixelRatio(ratio)
        backdrop.fill(theme.BACKGROUND)
        with QPainter(backdrop) as painter:
            painter.setFont(self.font())
            self._draw_ruler(painter)
            if self.survey:
                timeline = self.survey.timeline
                self._draw_lanes(painter, timeline)
                self._draw_channel(painter, timeline)
                self._draw_marks(painter, timeline.cuts, CUT_COLOUR, _RULER_HEIGHT, self.height())
                self._draw_remark(painter, self.survey)
        return backdrop

    def _draw_ruler(self, painter: QPainter) -> None:
        painter.fillRect(0, 0, self.width(), _RULER_HEIGHT, theme.RULE.darker(125))
        source = self._state.status.source
        if not (source and source.duration):
            return
        painter.setPen(theme.MUTED)
        least = _LEAST_TICK_PIXELS / self.x_of(1)
        every = next((tick for tick in _TICK_SECONDS if tick >= least), round(least))
        for time in range(0, int(source.duration) + 1, every):
            x = self.x_of(time)
            text = str(time + 1) if source.is_stills else clock_text(time)
            if x + painter.fontMetrics().horizontalAdvance(text) + 4 < self.width():
                painter.drawLine(QLineF(x, _RULER_HEIGHT / 2, x, _RULER_HEIGHT - 1))
                box = QRectF(x + 4, 0, _LEAST_TICK_PIXELS, _RULER_HEIGHT)
                painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)

    def _draw_lanes(self, painter: QPainter, timeline: Timeline) -> None:
        lanes = max(1, timeline.lanes_used)
        height = _LANES_HEIGHT / lanes - 2
        bin_width = self.width() / BINS
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for lane in range(lanes):
            top = _RULER_HEIGHT + 2 + lane * _LANES_HEIGHT / lanes
            colour = _MAIN_PRESENCE_COLOUR if lane == self._main_lane else _PRESENCE_COLOUR
            ids = timeline.ids[lane].copy()
            edges = [0, *(np.flatnonzero(np.diff(ids)) + 1).tolist(), BINS]
            for first, end in itertools.pairwise(edges):
                if ids[first] == NOBODY:
                    continue
                bar = QRectF(first * bin_width, top, max(1, (end - first) * bin_width - 1), height)
                painter.fillRect(bar, colour)
                thumbnail = timeline.thumbnails.get(int(ids[first]))
                if self._shows_picture and thumbnail is not None and bar.width() > height:
                    painter.drawImage(QRectF(bar.left(), top, height, height), to_qimage(thumbnail))
            bottom = top + height
            self._draw_marks(painter, timeline.blinks[lane], BLINK_COLOUR, top + height / 2, bottom)

    def _draw_marks(
        self, painter: QPainter, marked: np.ndarray, colour: QColor, top: float, bottom: float
    ) -> None:
        for x in np.unique(np.flatnonzero(marked) * self.width() // BINS).tolist():
            painter.fillRect(QRectF(x, top, 2, bottom - top), colour)

    def _draw_channel(self, painter: QPainter, timeline: Timeline) -> None:
        """In each column of pixels, a line from the channel's lowest value to its highest."""
        names = [channel.name for channel in timeline.channels]
        if self.channel not in names:
            return
        index = names.index(self.channel)
        firsts = np.arange(self.width()) * BINS // self.width()
        lows = np.fmin.reduceat(timeline.lowest[self._main_lane, :, index], firsts)
        highs = np.fmax.reduceat(timeline.highest[self._main_lane, :, index], firsts)
        (columns,) = np.nonzero(np.isfinite(lows + highs))
        if not columns.size:
            return
        lowest = lows[columns].min()
        highest = highs[columns].max()
        unit = timeline.channels[index].unit
        scale = (_CHANNEL_HEIGHT - 6) / max(highest - lowest, _LEAST_RANGES.get(unit, _LEAST_RANGE))
        middle = (lowest + highest) / 2
        middle_y = self.height() - _CHANNEL_HEIGHT / 2
        bottoms = middle_y + 1 - scale * (lows[columns] - middle)
        tops = middle_y - scale * (highs[columns] - middle)
        ends = np.column_stack([columns, tops, columns, bottoms]).tolist()
        painter.setPen(QPen(_CHANNEL_COLOUR, 1))
        painter.drawLines([QLineF(*line) for line in ends])
        digits = 0 if highest - lowest >= 10 else 2
        limits = f"{lowest:.{digits}f} to {highest:.{digits}f} {unit}".strip()
        self._write_at_right(painter, limits, Qt.AlignmentFlag.AlignBottom)

    def _draw_remark(self, painter: QPainter, survey: Survey) -> None:
        timeline = survey.timeline
        remark = survey.error
        if survey.is_running:
            remark = f"Reading the file: {timeline.filled / BINS:.0%}"
        elif not (remark or timeline.lanes_used):
            remark = "No face in this file"
        elif not remark and timeline.is_crowded:
            remark = f"Only {timeline.lanes_used} faces at a time are shown"
        if remark:
            self._write_at_right(painter, remark, Qt.AlignmentFlag.AlignTop)

    def _write_at_right(self, painter: QPainter, text: str, vertically: Qt.AlignmentFlag) -> None:
        room = self.rect().adjusted(4, _RULER_HEIGHT + 4, -4, 0)
        box = painter.boundingRect(room, vertically | Qt.AlignmentFlag.AlignRight, text)
        painter.fillRect(box.adjusted(-4, 0, 4, 0), QColor(0, 0, 0, 130))
        painter.setPen(theme.MUTED)
        painter.drawText(box, 0, text)
