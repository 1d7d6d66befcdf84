"""The response maps of one face: all 68, and one of them taken apart."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from lineament import Step
from lineament.arrays import Floats, Image
from lineament.drawing import landmark
from lineament.drawing.canvas import PANEL, Size, blank
from lineament.drawing.map_sheet import map_sheet, tile_corners
from lineament.fitters.methods import METHODS
from lineament_app.gui.state import State
from lineament_app.gui.widgets import Picture, Slider, combo, label

_FIRST_LANDMARK = 36
_FINAL = "Final step"
_SHAPE_FREE = "GFRM: shape-free maps"
_RECONSTRUCTION = "GFRM: their reconstruction"
_RESIDUAL = "GFRM: residual, times 3"
_RESIDUAL_GAIN = 3
_PARTS = ("Patch", "Filter", "Map", "Rebuilt")
_expert = lru_cache(1)(landmark.expert)  # it is the same in every frame


class MapsDock(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.choice = combo("Which maps to show")
        self.sheet = Picture(self._draw_sheet)
        self.parts = Picture(self._draw_parts)
        self.sheet.setMinimumSize(240, 200)
        self.sheet.setToolTip(
            "Each tile is the chance of a landmark lying at each place near it. Click one."
        )
        self.components = Slider(0, 12, "How many components rebuild the map")
        self.components.setValue(5)
        self._title = label()
        self._count = label(muted=True)

        detail = QGridLayout()
        detail.setVerticalSpacing(3)
        detail.addWidget(self._title, 0, 0, 1, 4)
        detail.addWidget(self.parts, 1, 0, 1, 4)
        for column, name in enumerate(_PARTS):
            detail.addWidget(label(name, muted=True), 2, column, Qt.AlignmentFlag.AlignHCenter)
            detail.setColumnStretch(column, 1)
        detail.addWidget(self._count, 3, 0, 1, 2)
        detail.addWidget(self.components, 3, 2, 1, 2)
        layout = QVBoxLayout(self)
        layout.addWidget(self.choice)
        layout.addWidget(self.sheet, 1)
        layout.addLayout(detail)

        self.sheet.clicked.connect(self._pick)
        for signal in (
            state.arrived,
            state.look_changed,
            self.components.valueChanged,
            self.choice.activated,
        ):
            signal.connect(self._refresh)

    def showEvent(self, _event: QShowEvent) -> None:
        self._state.want_trace(self, True)
        self._refresh()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self.parts.setFixedHeight(min(self.width(), self.height() // 2 + 100) // len(_PARTS) - 8)

    def hideEvent(self, _event: QHideEvent) -> None:
        self._state.want_trace(self, False)

    @property
    def _landmark(self) -> int:
        return _FIRST_LANDMARK if self._state.look.landmark is None else self._state.look.landmark

    def _step(self) -> Step | None:
        face = self._state.face
        if not (face and face.fit.steps):
            return None
        # A frame that is fitted afresh has more steps, so they are counted from the last.
        steps_from_end = self.choice.currentData()
        if steps_from_end and steps_from_end <= len(face.fit.steps):
            return face.fit.steps[-steps_from_end]
        return face.fit.shown_step

    def _maps(self) -> Floats | None:
        face = self._state.face
        step = self._step()
        if not (face and step):
            return None
        if (textures := face.fit.steps[-1].textures) is not None:
            shape_free, reconstruction = textures
            choice = self.choice.currentText()
            if choice == _SHAPE_FREE:
                return shape_free
            if choice == _RECONSTRUCTION:
                return reconstruction
            if choice == _RESIDUAL:
                return _RESIDUAL_GAIN * np.abs(shape_free - reconstruction)
        return step.maps

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        self._list_choices()
        face = self._state.face
        step = self._step()
        if step and step.stage:
            self.components.setMaximum(step.stage.map_model.bases.shape[2])
        self._count.setText(f"{self.components.value()} components")
        title = f"Face {face.id}, landmark {self._landmark}" if face else "No face"
        if step:
            title += f": response {step.responses[self._landmark]:.2f}"
        self._title.setText(title)
        self.sheet.update()
        self.parts.update()

    def _list_choices(self) -> None:
        """Each choice holds how many steps from the end it is, or 0 for the final maps."""
        tracker = self._state.status.tracker
        choices = {_FINAL: 0}
        if tracker and (method := METHODS[tracker.settings.method]).shows_stages:
            stages = tracker.model.stages[tracker.model.track_from :]
            steps = len(stages) + (1 if method.refines else 0)
            for index, stage in enumerate(stages):
                choices[f"Step {index + 1}: {stage.filters}"] = steps - index
            if method.refines:
                choices |= dict.fromkeys((_SHAPE_FREE, _RECONSTRUCTION, _RESIDUAL), 0)
        listed = [self.choice.itemText(index) for index in range(self.choice.count())]
        if listed != list(choices):
            self.choice.clear()
            for name, steps_from_end in choices.items():
                self.choice.addItem(name, steps_from_end)

    def _draw_sheet(self, size: Size) -> Image:
        return map_sheet(self._maps(), size, self._state.look.mirror, self._landmark)

    def _draw_parts(self, size: Size) -> Image:
        width, height = size
        strip = blank(size, PANEL)
        side = min(height, width // len(_PARTS) - 4)
        for name, tile in self._part_tiles(side).items():
            middle = (_PARTS.index(name) + 0.5) * width / len(_PARTS)
            left = int(middle - side / 2)
            strip[:side, left : left + side] = tile[:, ::-1] if self._state.look.mirror else tile
        return strip

    def _part_tiles(self, side: int) -> dict[str, Image]:
        step = self._step()
        result = self._state.result
        if not (step and result and side > 0):
            return {}
        point = self._landmark
        tiles = {
            "Patch": landmark.patch(result.frame.image, step, point, side),
            "Map": landmark.tile(step.maps[point], side),
        }
        if step.stage:
            components = self.components.value()
            rebuilt = landmark.rebuilt(step.stage.map_model, step.maps[point], point, components)
            tiles["Filter"] = _expert(step.stage.filters, point, side)
            tiles["Rebuilt"] = landmark.tile(rebuilt, side)
        return tiles

    def _pick(self, x: float, y: float) -> None:
        corners, side = tile_corners(self.sheet.pixels, self._state.look.mirror)
        distances = np.abs(corners + side / 2 - (x, y)).max(axis=1)
        self._state.restyle(landmark=int(distances.argmin()))
