"""The response maps of one face: all 68, and one of them taken apart."""

from functools import lru_cache

import cv2
import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHelpEvent, QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QToolTip, QVBoxLayout, QWidget

from lineament.arrays import Floats, Image
from lineament.drawing import landmark
from lineament.drawing.canvas import PANEL, Size, blank, face_colour, heat
from lineament.drawing.map_sheet import map_sheet, map_tiles, tile_corners
from lineament.fitters.methods import METHODS
from lineament.shapes.names import landmark_name
from lineament_app.gui.state import State, Subject
from lineament_app.gui.widgets import Picture, Readout, Slider, combo, label

_FIRST_LANDMARK = 36
_FINAL = "Final step"
_INSPECTED = "The inspector's step"
_SHAPE_FREE = "GFRM: shape-free maps"
_RECONSTRUCTION = "GFRM: their reconstruction"
_RESIDUAL = "GFRM: what differs between those"
_PARTS = ("Pixels", "Filter", "Map", "Rebuilt")
_PARTS_SHARE = 0.12  # of the dock's height
_PORTRAIT_PIXELS = 52
_KEY_HEIGHT = 10
_expert = lru_cache(1)(landmark.expert)  # it is the same in every frame


class MapsDock(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._subject: Subject | None = None
        self.portrait = Picture(self._draw_portrait)
        self.portrait.setFixedSize(_PORTRAIT_PIXELS, _PORTRAIT_PIXELS)
        self.whose = Readout()
        self.choice = combo("Which maps to show")
        self.sheet = Picture(self._draw_sheet)
        self.sheet.setMinimumSize(240, 200)
        self.title = Readout()
        self.parts = Picture(self._draw_parts)
        self.components = Slider(0, 12, "How many components rebuild the map")
        self.components.setValue(5)
        self._count = label(muted=True)

        layout = QVBoxLayout(self)
        layout.addLayout(self._header())
        layout.addWidget(self.sheet, 1)
        layout.addLayout(_colour_key())
        layout.addLayout(self._detail())

        self.sheet.clicked.connect(self._pick)
        self.choice.activated.connect(lambda: state.choose_step(self.choice.currentData()))
        self.components.valueChanged.connect(self._refresh)
        for signal in (state.arrived, state.look_changed, state.subject_changed):
            signal.connect(self._refresh)

    def _header(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        grid.addWidget(self.portrait, 0, 0, 2, 1)
        grid.addWidget(self.whose, 0, 1)
        grid.addWidget(self.choice, 1, 1)
        return grid

    def _detail(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setVerticalSpacing(3)
        grid.addWidget(self.title, 0, 0, 1, 4)
        grid.addWidget(self.parts, 1, 0, 1, 4)
        for column, name in enumerate(_PARTS):
            grid.addWidget(label(name, muted=True), 2, column, Qt.AlignmentFlag.AlignHCenter)
            grid.setColumnStretch(column, 1)
        row = QHBoxLayout()
        row.setSpacing(8)
        row.addWidget(self._count)
        row.addWidget(self.components)
        grid.addLayout(row, 3, 0, 1, 4)
        return grid

    def showEvent(self, _event: QShowEvent) -> None:
        self._state.want_trace(self, True)
        self._refresh()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        widest = self.width() // len(_PARTS) - 8
        self.parts.setFixedHeight(min(widest, round(_PARTS_SHARE * self.height())))

    def hideEvent(self, _event: QHideEvent) -> None:
        self._state.want_trace(self, False)

    def event(self, event: QEvent) -> bool:
        """A tile's tooltip names its landmark."""
        if isinstance(event, QHelpEvent) and self.sheet.geometry().contains(event.pos()):
            in_sheet = self.sheet.mapFromParent(event.pos()).toPointF()
            point = self._landmark_at(*self.sheet.pixel_at(in_sheet))
            QToolTip.showText(event.globalPos(), self._name(point), self)
            return True
        return super().event(event)

    @property
    def _landmark(self) -> int:
        return _FIRST_LANDMARK if self._state.look.landmark is None else self._state.look.landmark

    def _name(self, point: int) -> str:
        return f"{landmark_name(point, self._state.look.mirror)} ({point})"

    def _textures(self) -> Floats | None:
        """GFRM's, if the fit has come as far as that."""
        subject = self._subject
        if not (subject and subject.face.fit.steps):
            return None
        return subject.face.fit.steps[-1].textures

    def _maps(self) -> Floats | None:
        if not (self._subject and self._subject.step):
            return None
        if (textures := self._textures()) is not None:
            shape_free, reconstruction = textures
            choice = self.choice.currentText()
            if choice == _SHAPE_FREE:
                return shape_free
            if choice == _RECONSTRUCTION:
                return reconstruction
            if choice == _RESIDUAL:
                return np.abs(shape_free - reconstruction)
        return self._subject.step.maps

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        subject = self._state.subject
        self._subject = subject
        self._list_choices()
        title = self._name(self._landmark)
        step = subject.step if subject else None
        stage = step.stage if step else None
        self.title.say(f"{title}: {step.responses[self._landmark]:.0%}" if step else title)
        if stage:
            self.components.setMaximum(stage.map_model.bases.shape[2])
        self.components.setEnabled(stage is not None)
        if subject:
            self.whose.say(f"Face {subject.face.id}: {subject.where or 'a map for each landmark'}")
        else:
            self.whose.say("No face")
        rebuilt = f"Rebuilt from {self.components.value()} components"
        self._count.setText("Only DFRM's steps rebuild a map" if step and not stage else rebuilt)
        for picture in (self.portrait, self.sheet, self.parts):
            picture.update()

    def _choices(self) -> dict[str, int]:
        """Each with how many steps from the end it is, or 0 for the final maps."""
        of_gfrm = dict.fromkeys((_SHAPE_FREE, _RECONSTRUCTION, _RESIDUAL), 0)
        if self._state.inspected:
            return {_INSPECTED: 0} | (of_gfrm if self._textures() is not None else {})
        tracker = self._state.status.tracker
        choices = {_FINAL: 0}
        if tracker and (method := METHODS[tracker.settings.method]).shows_stages:
            stages = tracker.model.stages[tracker.model.track_from :]
            steps = len(stages) + (1 if method.refines else 0)
            for index, stage in enumerate(stages):
                choices[f"Step {index + 1}: {stage.filters}"] = steps - index
            if method.refines:
                choices |= of_gfrm
        return choices

    def _list_choices(self) -> None:
        choices = self._choices()
        listed = [self.choice.itemText(index) for index in range(self.choice.count())]
        if listed != list(choices):
            self.choice.clear()
            for name, steps_from_end in choices.items():
                self.choice.addItem(name, steps_from_end)
            self._state.choose_step(0)

    def _mirrored(self, picture: Image) -> Image:
        return np.asarray(cv2.flip(picture, 1)) if self._state.look.mirror else picture

    def _draw_portrait(self, size: Size) -> Image:
        """The face, framed in the colour that it has on the stage."""
        subject = self._subject
        look = self._state.look
        if subject is None:
            return blank(size, PANEL)
        colour = look.pen.colour or face_colour(subject.face.id)
        if not look.picture:
            return blank(size, colour)
        side = size[0]
        picture = self._mirrored(landmark.thumbnail(subject.image, subject.face.points, side))
        return cv2.rectangle(picture, (0, 0), (side - 1, side - 1), colour, side // 12)

    def _draw_sheet(self, size: Size) -> Image:
        is_final = self.choice.currentText() == _FINAL
        pupils = self._subject.face.pupil_maps if self._subject and is_final else None
        return map_sheet(self._maps(), size, self._state.look.mirror, self._landmark, pupils)

    def _draw_parts(self, size: Size) -> Image:
        width, height = size
        strip = blank(size, PANEL)
        side = min(height, width // len(_PARTS) - 4)
        for name, tile in self._part_tiles(side).items():
            middle = (_PARTS.index(name) + 0.5) * width / len(_PARTS)
            left = int(middle - side / 2)
            strip[:side, left : left + side] = self._mirrored(tile)
        return strip

    def _part_tiles(self, side: int) -> dict[str, Image]:
        subject = self._subject
        if not (subject and subject.step and side > 0):
            return {}
        step = subject.step
        point = self._landmark
        maps = {"Map": step.maps[point]}
        tiles = {}
        if self._state.look.picture:
            tiles["Pixels"] = landmark.patch(subject.image, step, point, side)
        if step.stage:
            count = self.components.value()
            maps["Rebuilt"] = landmark.rebuilt(step.stage.map_model, maps["Map"], point, count)
            tiles["Filter"] = _expert(step.stage.filters, point, side)
        return tiles | dict(zip(maps, map_tiles(np.array([*maps.values()]), side), strict=True))

    def _landmark_at(self, x: float, y: float) -> int:
        corners, side = tile_corners(self.sheet.pixels, self._state.look.mirror)
        return int(np.abs(corners + side / 2 - (x, y)).max(axis=1).argmin())

    def _pick(self, x: float, y: float) -> None:
        """A second click lets go."""
        point = self._landmark_at(x, y)
        self._state.restyle(landmark=None if point == self._state.look.landmark else point)


def _colour_key() -> QHBoxLayout:
    def draw(size: Size) -> Image:
        width, height = size
        return heat(np.tile(np.linspace(0, 1, width), (height, 1)))

    bar = Picture(draw)
    bar.setFixedHeight(_KEY_HEIGHT)
    row = QHBoxLayout()
    row.addWidget(label("unlikely here", muted=True))
    row.addWidget(bar, 1)
    row.addWidget(label("most likely", muted=True))
    return row
