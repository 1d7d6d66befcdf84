"""A video's frame as it will be, made of the frame that is on the stage."""

import cv2
from PySide6.QtGui import QHideEvent, QShowEvent

from lineament.arrays import Image
from lineament.drawing.canvas import PANEL, Size, blank, size_of
from lineament.drawing.composer import Composer
from lineament.drawing.layout import Layout
from lineament.drawing.look import Look
from lineament.drawing.renderer import fitted
from lineament.outputs.recorder import video_size
from lineament_app.gui.state import State
from lineament_app.gui.widgets import Picture

_LARGEST = (1280, 1280)  # a larger frame looks the same here, and takes longer


class Preview(Picture):
    def __init__(self, state: State) -> None:
        super().__init__(self._render)
        self._state = state
        self._look: Look | None = None
        self._layout = Layout()
        self._is_gif = False
        self._composer = Composer(self._layout)
        self.setMinimumSize(560, 315)
        state.arrived.connect(self._note_result)

    def choose(self, layout: Layout, look: Look | None = None, is_gif: bool = False) -> None:
        """Without a look, it takes the stage's."""
        self._look = look
        self._is_gif = is_gif
        if layout != self._layout:
            self._layout = layout
            self._composer = Composer(layout)
            self._note_result()
        self._ask_for_trace(self.isVisible())
        self.update()

    def frame(self) -> Image | None:
        result = self._state.result
        if result is None:
            return None
        size = video_size(result.frame.image, self._layout, self._is_gif)
        if max(size) > max(_LARGEST):
            size = fitted(size, _LARGEST)
        return self._composer.compose(result, self._look or self._state.look, size)

    def _render(self, size: Size) -> Image | None:
        frame = self.frame()
        if frame is None:
            return None
        width, height = fitted(size_of(frame), size)
        left = (size[0] - width) // 2
        top = (size[1] - height) // 2
        image = blank(size, PANEL)
        shown = cv2.resize(frame, (width, height), interpolation=cv2.INTER_AREA)
        image[top : top + height, left : left + width] = shown
        return image

    def _note_result(self) -> None:
        if self.isVisible() and (result := self._state.result):
            self._composer.note(result, result.frame.time)
            self.update()

    def _ask_for_trace(self, is_shown: bool) -> None:
        is_needed = self._layout.needs_trace or bool(self._look and self._look.needs_trace)
        self._state.want_trace(self, is_shown and is_needed)

    def showEvent(self, _event: QShowEvent) -> None:
        self._ask_for_trace(True)

    def hideEvent(self, _event: QHideEvent) -> None:
        self._ask_for_trace(False)
