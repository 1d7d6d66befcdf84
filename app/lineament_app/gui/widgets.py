"""Small parts that several panels use."""

from collections.abc import Callable
from typing import TypeVar

import cv2
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QLabel, QSizePolicy, QSlider, QStyle, QVBoxLayout, QWidget

from lineament.arrays import Image
from lineament.drawing.canvas import Size
from lineament_app.gui import theme

Widget = TypeVar("Widget", bound=QWidget)


def label(text: str = "", muted: bool = False, wrap: bool = False) -> QLabel:
    """Always plain text: file names and error messages pass through these."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setObjectName("muted" if muted else "")
    return made


def clock_text(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    return f"{minutes}:{seconds:02}"


def tipped(widget: Widget, tip: str) -> Widget:
    widget.setToolTip(tip)
    return widget


def combo(tip: str, items: tuple[str, ...] = ()) -> QComboBox:
    box = tipped(QComboBox(minimumContentsLength=8), tip)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # or it would swallow the one-key shortcuts
    box.addItems(items)
    return box


def column(*groups: QWidget) -> QWidget:
    widget = QWidget()
    layout = QVBoxLayout(widget)
    layout.setContentsMargins(4, 0, 4, 0)
    layout.setSpacing(0)
    for group in groups:
        layout.addWidget(group)
    layout.addStretch()
    return widget


class Picture(QWidget):
    """Shows what `draw` makes for its size in device pixels. Hidden, it never calls `draw`."""

    clicked = Signal(float, float)

    def __init__(self, draw: Callable[[Size], Image | None]) -> None:
        super().__init__()
        self._draw = draw
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def pixels(self) -> Size:
        ratio = self.devicePixelRatioF()
        return max(1, round(self.width() * ratio)), max(1, round(self.height() * ratio))

    def pixel_at(self, position: QPointF) -> tuple[float, float]:
        ratio = self.devicePixelRatioF()
        return position.x() * ratio - 0.5, position.y() * ratio - 0.5

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if (image := self._draw(self.pixels)) is None:
                painter.fillRect(self.rect(), theme.BACKGROUND)
            else:
                height, width = image.shape[:2]
                # Four bytes a pixel is the screen's own format, which Qt copies without converting.
                wide = cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)
                shown = QImage(wide.data, width, height, 4 * width, QImage.Format.Format_RGB32)
                shown.setDevicePixelRatio(self.devicePixelRatioF())
                painter.drawImage(0, 0, shown)
            self.paint_over(painter)

    def paint_over(self, painter: QPainter) -> None:
        """For what belongs to the window alone, and never to a recording."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit(*self.pixel_at(event.position()))


class Slider(QSlider):
    """It jumps to a click, as a player's does."""

    def __init__(self, low: int, high: int, tip: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setRange(low, high)
        self.setToolTip(tip)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at = round(event.position().x())
        self.setValue(
            QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), at, self.width())
        )
        super().mousePressEvent(event)
