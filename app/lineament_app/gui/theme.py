"""The dark theme and its icons."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPen, QPixmap
from PySide6.QtWidgets import QApplication

from lineament.drawing import canvas
from lineament.drawing.map_sheet import FACE_LAYOUT
from lineament.shapes.scheme import LEFT_EYE, RIGHT_EYE


def colour(bgr: canvas.Colour) -> QColor:
    return QColor(*bgr[::-1])


TEXT = colour(canvas.WHITE)
MUTED = colour(canvas.GREY)
PANEL = colour(canvas.PANEL)
BACKGROUND = colour(canvas.BACKGROUND)
ACCENT = colour(canvas.SKY)
RED = QColor("#e5383b")

_SHEET = f"""
QToolBar {{ border: none; padding: 4px; spacing: 4px; }}
QToolButton {{ border: none; border-radius: 5px; padding: 5px 8px; }}
QToolButton:hover {{ background: #343941; }}
QToolButton:checked {{ background: #2c5068; }}
QToolButton#record:checked {{ background: {RED.name()}; color: white; font-weight: bold; }}
QDockWidget::title {{ background: #272b31; padding: 5px 8px; }}
QGroupBox {{ border: none; margin-top: 20px; font-weight: bold; }}
QGroupBox::title {{ subcontrol-origin: margin; left: 4px; top: 4px; color: {MUTED.name()}; }}
QCheckBox::indicator:unchecked {{ border: 1px solid #5a616b; width: 12px; height: 12px; }}
QTabWidget::pane {{ border: none; }}
QTabBar::tab {{ padding: 5px 10px; color: {MUTED.name()}; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {TEXT.name()}; border-bottom-color: {ACCENT.name()}; }}
QStatusBar::item {{ border: none; }}
QStatusBar QLabel {{ padding: 0 6px; }}
QLabel#muted {{ color: {MUTED.name()}; }}
QFrame#notice {{ background: #5c3a12; }}
"""

# Polygons on a 24 px grid.
_GLYPHS = {
    "play": [[(7, 4), (20, 12), (7, 20)]],
    "pause": [[(6, 5), (10, 5), (10, 19), (6, 19)], [(14, 5), (18, 5), (18, 19), (14, 19)]],
    "next": [[(5, 6), (15, 12), (5, 18)], [(16, 6), (19, 6), (19, 18), (16, 18)]],
    "previous": [[(19, 6), (9, 12), (19, 18)], [(5, 6), (8, 6), (8, 18), (5, 18)]],
    "stop": [[(6, 6), (18, 6), (18, 18), (6, 18)]],
}


def apply(application: QApplication) -> None:
    application.setStyle("Fusion")
    palette = QPalette(QColor("#30353c"), PANEL)
    role = QPalette.ColorRole
    for text in (role.WindowText, role.Text, role.ButtonText, role.ToolTipText):
        palette.setColor(text, TEXT)
        palette.setColor(QPalette.ColorGroup.Disabled, text, QColor("#6b727b"))
    for base in (role.Base, role.ToolTipBase):
        palette.setColor(base, BACKGROUND)
    palette.setColor(role.Highlight, QColor("#2f7fb0"))
    palette.setColor(role.HighlightedText, TEXT)
    application.setPalette(palette)
    application.setStyleSheet(_SHEET)
    application.setWindowIcon(QIcon(logo()))


def _painter(pixmap: QPixmap, units: float) -> QPainter:
    pixmap.fill(Qt.GlobalColor.transparent)
    painter = QPainter(pixmap)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.scale(pixmap.width() / units, pixmap.height() / units)
    painter.setPen(QPen(Qt.PenStyle.NoPen))
    return painter


def icon(name: str) -> QIcon:
    pixmap = QPixmap(72, 72)
    with _painter(pixmap, 24) as painter:
        painter.setBrush(RED if name == "record" else TEXT)
        if name == "record":
            painter.drawEllipse(QPointF(12, 12), 7, 7)
        for polygon in _GLYPHS.get(name, ()):
            painter.drawPolygon([QPointF(*corner) for corner in polygon])
    return QIcon(pixmap)


def logo(side: int = 256) -> QPixmap:
    pixmap = QPixmap(side, side)
    with _painter(pixmap, 18) as painter:
        painter.setBrush(BACKGROUND)
        painter.drawRoundedRect(QRectF(0, 0, 18, 18), 3.5, 3.5)
        for point, (x, y) in enumerate(FACE_LAYOUT.tolist()):
            is_eye = point in LEFT_EYE or point in RIGHT_EYE
            painter.setBrush(colour(canvas.YELLOW) if is_eye else ACCENT)
            painter.drawEllipse(QPointF(x + 2, y + 3), 0.42, 0.42)
    return pixmap
