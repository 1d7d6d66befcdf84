"""The window's icons: lines on a grid of 24, as SVG."""

import functools

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from lineament_app.gui import theme

_PIXELS = 72
_SOLID = 'fill="currentColor"'
_SHAPES = {
    "open": '<path d="M3 19V5h6l2 3h8v3M3 19l3-8h16l-3 8z"/>',
    "record": f'<circle cx="12" cy="12" r="7" stroke="none" fill="{theme.RED.name()}"/>',
    "stop": f'<path d="M7 7h10v10H7z" {_SOLID}/>',
    "snapshot": '<path d="M3 8h4l2-3h6l2 3h4v11H3z"/><circle cx="12" cy="13" r="3.2"/>',
    "export": '<path d="M12 15V4M8 8l4-4 4 4M4 14v6h16v-6"/>',
    "play": f'<path d="M8 5l11 7-11 7z" {_SOLID}/>',
    "pause": f'<path d="M7 6h2v12H7zM15 6h2v12h-2z" {_SOLID}/>',
    "next": f'<path d="M6 7l8 5-8 5zM18 7v10" {_SOLID}/>',
    "previous": f'<path d="M18 7l-8 5 8 5zM6 7v10" {_SOLID}/>',
    "loop": '<path d="M4 12V7h15M16 4l3 3-3 3M20 12v5H5M8 14l-3 3 3 3"/>',
    "refine": '<circle cx="12" cy="12" r="6"/><path d="M12 2v7M12 15v7M2 12h7M15 12h7"/>',
    "inspect": '<circle cx="10" cy="10" r="6.5"/><path d="M15 15l6 6"/>',
    "mirror": '<path d="M12 3v18M8 7v10H2zM16 7v10h6z"/>',
    "follow": '<path d="M3 8V3h5M16 3h5v5M21 16v5h-5M8 21H3v-5"/><circle cx="12" cy="12" r="4"/>',
    "hide": '<path d="M2 12q10-13 20 0q-10 13-20 0zM4 20L20 4"/><circle cx="12" cy="12" r="2.5"/>',
    "present": '<path d="M3 4h18v12H3zM12 16v2M8 21l4-3 4 3"/>',
    "folded": '<path d="M9 6l6 6-6 6"/>',
    "unfolded": '<path d="M6 9l6 6 6-6"/>',
    "close": '<path d="M6 6l12 12M18 6L6 18"/>',
}
NAMES = frozenset(_SHAPES)


@functools.cache
def icon(name: str) -> QIcon:
    drawing = (
        f'<svg viewBox="0 0 24 24"><g color="{theme.TEXT.name()}" fill="none" stroke="currentColor"'
        f' stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round">{_SHAPES[name]}'
        "</g></svg>"
    )
    pixmap = QPixmap(_PIXELS, _PIXELS)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(drawing.encode()).render(painter)
    return QIcon(pixmap)
