"""The main face in 3D, with its gaze and its blendshapes."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from lineament.arrays import Image
from lineament.drawing.canvas import Size
from lineament.drawing.face_panel import face_panel
from lineament_app.gui import theme
from lineament_app.gui.state import State
from lineament_app.gui.widgets import Picture

_TIP = "Yellow rays are the gaze. Each bar grows from its middle, towards the side that moves."


class FaceDock(Picture):
    def __init__(self, state: State) -> None:
        super().__init__(self._render)
        self._state = state
        self.setMinimumSize(160, 110)
        self.setToolTip(_TIP)
        state.arrived.connect(self.update)
        state.look_changed.connect(self.update)
        state.subject_changed.connect(self.update)

    def remark(self) -> str:
        face = self._state.shown_face
        if face is None:
            return "No face"
        return "" if face.blendshapes else "This model reads no gaze or expression."

    def _render(self, size: Size) -> Image:
        return face_panel(self._state.shown_face, size, self._state.look.mirror)

    def paint_over(self, painter: QPainter) -> None:
        align = Qt.AlignmentFlag
        flags = align.AlignHCenter | (
            align.AlignBottom if self._state.shown_face else align.AlignVCenter
        )
        painter.setPen(theme.MUTED)
        painter.drawText(self.rect(), int(flags | Qt.TextFlag.TextWordWrap), self.remark())
