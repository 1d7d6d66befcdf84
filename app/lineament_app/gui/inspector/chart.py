"""The curve of convergence: every step of both methods, measured against one shape."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from lineament_app.gui import theme
from lineament_app.gui.inspector.slide import COLOURS, SIDES, Slide

Align = Qt.AlignmentFlag

_TICKS = (0, 1, 5, 20, 50, 100, 200, 500, 1000)
_UNREACHED_OPACITY = 0.25


def chart_title(slide: Slide) -> str:
    reference = slide.reference
    if reference and reference.method:
        return f"Distance from {reference.method.upper()}'s own fit, % of the eye span"
    return "Error against the picture's labels, % of the eye span"


def paint_chart(painter: QPainter, box: QRectF, slide: Slide, unit: float) -> None:
    """The axis goes by the square root, so that the small late steps still show."""
    if slide.reference is None or not slide.inspections:
        return
    errors = [np.nan_to_num(each.errors(slide.reference)) for each in slide.inspections]
    highest = max(float(_TICKS[1]), *(float(curve.max()) for curve in errors))
    plot = box.adjusted(2.2 * unit, 0.6 * unit, -1.5 * unit, -1.7 * unit)

    def place(step: float, error: float) -> QPointF:
        x = plot.left() + plot.width() * step / slide.steps
        return QPointF(x, plot.bottom() - plot.height() * math.sqrt(error / highest))

    def write(text: str, middle: QPointF) -> None:
        around = QRectF(middle, middle).adjusted(-3 * unit, -unit, 3 * unit, unit)
        painter.drawText(around, Align.AlignCenter, text)

    font = painter.font()
    font.setPixelSize(round(0.85 * unit))
    painter.setFont(font)
    last_y = math.inf
    for tick in _TICKS:
        left = place(0, tick)
        if tick <= highest and last_y - left.y() > unit:
            last_y = left.y()
            painter.setPen(QPen(theme.RULE, 1))
            painter.drawLine(left, place(slide.steps, tick))
            painter.setPen(theme.MUTED)
            write(str(tick), left - QPointF(1.4 * unit, 0))
    for step in range(slide.steps + 1):
        painter.setPen(theme.TEXT if step == math.ceil(slide.position) else theme.MUTED)
        write(str(step) if step else "start", place(step, 0) + QPointF(0, 1.1 * unit))

    for side in SIDES:
        curve = errors[side].tolist()
        points = [place(step, error) for step, error in enumerate(curve)]
        reached = points[: math.floor(slide.position) + 1]
        if len(reached) < len(points):
            ahead = points[len(reached)] - reached[-1]
            reached.append(reached[-1] + ahead * (slide.position % 1))
        colour = theme.colour(COLOURS[side])
        width = unit / 3 if side == 0 else unit / 7  # so that both show where they coincide
        painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
        painter.setOpacity(_UNREACHED_OPACITY)
        painter.drawPolyline(points)
        painter.setOpacity(1)
        painter.drawPolyline(reached)
        painter.setBrush(colour)
        painter.drawEllipse(reached[-1], unit / 4, unit / 4)

        font.setPixelSize(round(1.1 * unit))
        font.setBold(True)
        painter.setFont(font)
        readout = f"{slide.methods[side].upper()}  {curve[slide.number(side)]:.2f}"
        corner = plot.translated(0, 1.4 * unit * side)
        painter.drawText(corner, Align.AlignRight | Align.AlignTop, readout)
