"""A slide at any size, for the screen and for files. Its text grows with it."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QAbstractTextDocumentLayout, QColor, QPainter, QPalette, QTextDocument

from lineament.arrays import Image
from lineament.drawing.canvas import GREEN, Size
from lineament.fitters.methods import METHODS
from lineament.shapes.names import landmark_name
from lineament_app.gui import theme
from lineament_app.gui.inspector import pictures
from lineament_app.gui.inspector.chart import chart_title, paint_chart
from lineament_app.gui.inspector.narration import START, caption_of
from lineament_app.gui.inspector.slide import COLOURS, SIDES, Slide
from lineament_app.gui.widgets import to_qimage

_WIDE_FROM = 1.6  # width over height
# In units, which are the height of ordinary text.
_GAP = 0.7
_TITLE_HEIGHT = 3.0
_CAPTION_HEIGHT = 6.4
_HEADING_HEIGHT = 2.7
_MAGNIFIER_WORDS_WIDTH = 11
_SMALLEST_TEXT = 0.5


class Places(NamedTuple):
    unit: float
    sides: tuple[QRectF, ...]
    magnifier: QRectF
    magnifier_words: QRectF
    chart: QRectF

    @staticmethod
    def within(size: QSizeF) -> "Places":
        """The magnifier and the chart lie beside the two methods or, with less width, below."""
        is_wide = size.width() > _WIDE_FROM * size.height()
        across, down = (80, 34) if is_wide else (58, 42)
        unit = min(size.width() / across, size.height() / down)
        gap = _GAP * unit
        room = QRectF(gap, gap, size.width() - 2 * gap, size.height() - 2 * gap)
        if is_wide:
            both, rest = _split_across(room, 0.7 * room.width(), 2 * gap)
            words, rest = _split_down(rest, _TITLE_HEIGHT * unit, 0)
            magnifier, chart = _split_down(rest, 0.45 * rest.height(), gap)
        else:
            both, rest = _split_down(room, 0.75 * room.height(), gap)
            magnifier, rest = _split_across(rest, rest.height(), gap)
            words, chart = _split_across(rest, _MAGNIFIER_WORDS_WIDTH * unit, gap)
        sides = _split_across(both, (both.width() - gap) / 2, gap)
        return Places(
            unit=unit, sides=sides, magnifier=magnifier, magnifier_words=words, chart=chart
        )

    def picture(self, side: int) -> QRectF:
        unit = self.unit
        return self.sides[side].adjusted(0, _TITLE_HEIGHT * unit, 0, -_CAPTION_HEIGHT * unit)


def _split_across(box: QRectF, width: float, gap: float) -> tuple[QRectF, QRectF]:
    return box.adjusted(0, 0, width - box.width(), 0), box.adjusted(width + gap, 0, 0, 0)


def _split_down(box: QRectF, height: float, gap: float) -> tuple[QRectF, QRectF]:
    return box.adjusted(0, 0, 0, height - box.height()), box.adjusted(0, height + gap, 0, 0)


def pixels_of(box: QRectF, ratio: float) -> Size:
    return max(1, round(box.width() * ratio)), max(1, round(box.height() * ratio))


def paint_slide(painter: QPainter, size: QSizeF, slide: Slide) -> None:
    places = Places.within(size)
    painter.fillRect(QRectF(0, 0, size.width(), size.height()), theme.BACKGROUND)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for side in SIDES:
        _paint_side(painter, places, slide, side)
    if slide.inspections:
        _paint_magnifier(painter, places, slide)
        heading, chart = _split_down(places.chart, _HEADING_HEIGHT * places.unit, 0)
        title = f"<b>Convergence</b><br>{_tinted(chart_title(slide), theme.MUTED)}"
        _write(painter, heading, title, places.unit)
        paint_chart(painter, chart, slide, places.unit)


def _paint_side(painter: QPainter, places: Places, slide: Slide, side: int) -> None:
    unit = places.unit
    method = METHODS[slide.methods[side]]
    box = places.picture(side)
    title, _ = _split_down(places.sides[side], _TITLE_HEIGHT * unit, 0)
    short_name, full_name = _split_down(title, 1.65 * unit, 0)
    time = f"{1e3 * slide.inspections[side].seconds:.2f} ms" if slide.inspections else "…"
    name = _tinted(f"<b>{method.name.upper()}</b>", theme.colour(COLOURS[side]))
    _write(painter, short_name, f"{name}&nbsp; {time}", 1.35 * unit)
    _write(painter, full_name, _tinted(method.label, theme.MUTED), unit)

    size = pixels_of(box, painter.device().devicePixelRatioF())
    _paint_picture(painter, box, pictures.method_picture(slide, side, size))
    gain = pictures.arrow_gain(slide, side)
    if gain > 1:
        _paint_plate(painter, box, f"arrows {gain}× their length", unit)

    words = places.sides[side].adjusted(0, box.bottom() - title.top() + 0.3 * unit, 0, 0)
    _write(painter, words, _caption_html(slide, side), 1.05 * unit)


def _caption_html(slide: Slide, side: int) -> str:
    number = slide.number(side)
    if number == 0:
        return f"<b>{START.name}</b><br>{START.sentence}"
    inspection = slide.inspections[side]
    if slide.position > number:
        name = inspection.method.upper()
        return f"<b>Finished</b><br>{name} ends after step {number}, with this shape."
    caption = caption_of(inspection, number)
    heading = f"<b>Step {number} of {len(inspection.fit.steps)}: {caption.name}</b>"
    source = _tinted(f"<small>{caption.source}</small>", theme.MUTED)
    equation = _tinted(f"<i>{caption.equation}</i>", theme.colour(COLOURS[side]).lighter(125))
    return f"{heading}<br>{caption.sentence}<br>{equation}&nbsp;&nbsp; {source}"


def _paint_magnifier(painter: QPainter, places: Places, slide: Slide) -> None:
    spot = pictures.magnified_spot(slide)
    assert spot is not None
    size = pixels_of(places.magnifier, painter.device().devicePixelRatioF())
    _paint_picture(painter, places.magnifier, pictures.magnifier_picture(slide, spot, size))
    gap = np.linalg.norm((slide.shape(0) - slide.shape(1))[spot.landmark])
    heading = "Where they differ most"
    if slide.look.landmark is not None:
        heading = "The picked point"
    elif np.array_equal(slide.shape(0), slide.shape(1)):
        heading = "They agree" if slide.position >= slide.steps else "So far they agree"
    detail = f"{landmark_name(spot.landmark, slide.look.mirror)}: {gap:.1f}&nbsp;px apart."
    words = f"<b>{heading}</b><br>{_tinted(detail, theme.MUTED)}"
    if slide.reference and slide.reference.method is None:
        words += _tinted(" Green is the label.", theme.colour(GREEN).lighter(130))
    _write(painter, places.magnifier_words, words, places.unit)


def _paint_picture(painter: QPainter, box: QRectF, picture: Image) -> None:
    image = to_qimage(picture)
    image.setDevicePixelRatio(painter.device().devicePixelRatioF())
    painter.drawImage(box.topLeft().toPoint(), image)


def _paint_plate(painter: QPainter, picture: QRectF, text: str, unit: float) -> None:
    font = painter.font()
    font.setPixelSize(round(0.9 * unit))
    painter.setFont(font)
    room = picture.adjusted(unit / 2, 0, 0, -unit / 3)
    box = painter.boundingRect(room, Qt.AlignmentFlag.AlignBottom, text)
    painter.fillRect(box.adjusted(-unit / 4, 0, unit / 4, 0), QColor(0, 0, 0, 170))
    painter.setPen(theme.TEXT)
    painter.drawText(box, 0, text)


def _tinted(html: str, colour: QColor) -> str:
    return f'<span style="color: {colour.name()}">{html}</span>'


def _write(painter: QPainter, box: QRectF, html: str, pixels: float) -> None:
    """Text that does not fit is set smaller. None of it comes from the user."""
    document = QTextDocument()
    document.setDocumentMargin(0)
    document.setHtml(html)
    document.setTextWidth(box.width())
    font = document.defaultFont()
    for size in range(max(1, round(pixels)), int(_SMALLEST_TEXT * pixels), -1):
        font.setPixelSize(size)
        document.setDefaultFont(font)
        if document.size().height() <= box.height():
            break
    context = QAbstractTextDocumentLayout.PaintContext()
    context.palette.setColor(QPalette.ColorRole.Text, theme.TEXT)
    painter.save()
    painter.translate(box.topLeft())
    document.documentLayout().draw(painter, context)
    painter.restore()
