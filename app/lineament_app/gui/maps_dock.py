"""The response maps of one face: all 68, and one of them taken apart."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from lineament import Step
from lineament.arrays import Floats, Image
from lineament.drawing import landmark
from lineament.drawing.canvas import PANEL, blank
from lineament.drawing.map_sheet import map_sheet, tile_corners
from lineament.fitters.methods import METHODS
from lineament_app.gui.state import State
from lineament_app.gui.widgets import Picture, Size, Slider, combo, label

_FIRST_LANDMARK = 36
_FINAL = "Final step"
_GFRM = ("GFRM: shape-free maps", "GFRM: their reconstruction", "GFRM: residual, times 3")
_PARTS = ("Patch", "Filter", "Map", "Rebuilt")
_expert = lru_cache(1)(landmark.expert)  # it is the same in every frame


class MapsDock(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.choice = combo("Which maps to show")
        self.sheet, self.parts = Picture(self._draw_sheet), Picture(self._draw_parts)
        self.sheet.setMinimumSize(240, 200)
        self.sheet.setToolTip(
            "Each tile is the chance of a landmark lying at each place near it. Click one."
        )
        self.components = Slider(0, 12, "How many components rebuild the map")
        self.components.setValue(5)
        self._title, self._count = label(), label(muted=True)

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
        back = self.choice.currentData()
        return (
            face.fit.steps[-back] if back and back <= len(face.fit.steps) else face.fit.shown_step
        )

    def _maps(self) -> Floats | None:
        face, step, name = self._state.face, self._step(), self.choice.currentText()
        textures = face.fit.steps[-1].textures if face and step else None
        if name in _GFRM and textures is not None:
            return [*textures, 3 * np.abs(textures[0] - textures[1])][_GFRM.index(name)]
        return step.maps if step else None

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        face, step = self._state.face, self._step()
        self._list_choices()
        if step and step.stage:
            self.components.setMaximum(step.stage.map_model.bases.shape[2])
        self._count.setText(f"{self.components.value()} components")
        title = f"Face {face.id}, landmark {self._landmark}" if face else "No face"
        self._title.setText(
            f"{title}: response {step.responses[self._landmark]:.2f}" if step else title
        )
        self.sheet.update()
        self.parts.update()

    def _list_choices(self) -> None:
        tracker = self._state.session.tracker
        choices: list[tuple[str, int]] = [(_FINAL, 0)]
        if tracker and METHODS[tracker.aligner.method].shows_stages:
            model, refined = tracker.aligner.model, METHODS[tracker.aligner.method].refines
            stages = model.stages[model.track_from :]
            for index, stage in enumerate(stages):
                choices.append(
                    (f"Step {index + 1}: {stage.filters}", len(stages) - index + refined)
                )
            choices += [(name, 0) for name in _GFRM if refined]
        listed = [self.choice.itemText(index) for index in range(self.choice.count())]
        if listed != [name for name, _ in choices]:
            self.choice.clear()
            for name, back in choices:
                self.choice.addItem(name, back)

    def _draw_sheet(self, size: Size) -> Image:
        return map_sheet(self._maps(), size, self._state.look.mirror, self._landmark)

    def _draw_parts(self, size: Size) -> Image:
        strip, step = blank(size, PANEL), self._step()
        result, point = self._state.result, self._landmark
        side = min(size[1], size[0] // len(_PARTS) - 4)
        if step and result and side > 0:
            tiles = {
                0: landmark.patch(result.frame.image, step, point, side),
                2: landmark.tile(step.maps[point], side),
            }
            if stage := step.stage:
                rebuilt = landmark.rebuilt(
                    stage.map_model, step.maps[point], point, self.components.value()
                )
                tiles |= {1: _expert(stage.filters, point, side), 3: landmark.tile(rebuilt, side)}
            for index, tile in tiles.items():
                left = int((index + 0.5) * size[0] / len(_PARTS) - side / 2)
                strip[:side, left : left + side] = (
                    tile[:, ::-1] if self._state.look.mirror else tile
                )
        return strip

    def _pick(self, x: float, y: float) -> None:
        corners, side = tile_corners(self.sheet.pixels, self._state.look.mirror)
        self._state.restyle(landmark=int(np.abs(corners + side / 2 - (x, y)).max(axis=1).argmin()))
