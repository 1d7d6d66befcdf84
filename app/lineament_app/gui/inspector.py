"""A frozen frame: two methods side by side, a step at a time, from a start that can be dragged."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QPushButton, QWidget

from lineament import Face
from lineament.arrays import Floats, Image
from lineament.drawing.canvas import GREY, ORANGE, SKY, Size, size_of
from lineament.drawing.look import Look
from lineament.drawing.marks import heat_map, landmark_dots, outline
from lineament.drawing.renderer import canvas_showing
from lineament.errors import message_of
from lineament.fitters.methods import supported_methods
from lineament.pipeline.inspection import Inspection, Inspector
from lineament.pipeline.loading import TrackerInfo
from lineament.shapes.boxes import shape_in_box, typical_box
from lineament.shapes.scheme import POINTS
from lineament.shapes.similarity import as_complex, as_points
from lineament_app.gui.widgets import Picture, Slider, combo, label

_HINT = "Drag the starting shape away, or turn it with the wheel, and let go."
_STEP_MS = 450
_FACE_SHARE = 0.5  # of a pane's shorter side
_WHEEL_UNITS_PER_RADIAN = 1500


class _Pane(Picture):
    dragged = Signal(complex)
    turned = Signal(float)
    released = Signal()

    def __init__(self, page: "InspectorPage") -> None:
        super().__init__(self._render)
        self._page = page
        self._held: Floats = np.zeros(2)
        self.inspection: Inspection | None = None
        self.method = combo("The method to run here")
        self.caption = label(muted=True, wrap=True)
        self.caption.setMinimumHeight(3 * self.fontMetrics().height())
        self.setMinimumSize(150, 150)

    def _look(self) -> Look:
        page = self._page
        size = np.array(size_of(page.image))
        scale = _FACE_SHARE * min(self.pixels) / np.ptp(page.home, axis=0).max()
        zoom = scale / (self.pixels / size).min()
        x, y = (page.home.mean(axis=0) / size).tolist()
        return Look(mirror=page.mirror, zoom=float(zoom), centre=(x, y))

    def _render(self, size: Size) -> Image:
        page = self._page
        canvas = canvas_showing(page.image, self._look(), size)
        steps = self.inspection.fit.steps[: page.slider.value()] if self.inspection else ()
        if steps:
            heat_map(canvas, steps[-1])
            outline(canvas, steps[-2].points if len(steps) > 1 else page.start, GREY)
            outline(canvas, steps[-1].points, SKY, 2)
            landmark_dots(canvas, steps[-1].points, steps[-1].responses)
        else:
            outline(canvas, page.start, ORANGE, 2)
        return canvas.image

    def describe(self) -> None:
        if self.inspection is None:
            self.caption.setText("Fitting…")
        else:
            fit, seconds = self.inspection
            shown = min(self._page.slider.value(), len(fit.steps))
            scores = "  ".join(
                f"[{step.score:.2f}]" if number == shown else f"{step.score:.2f}"
                for number, step in enumerate(fit.steps, 1)
            )
            where = f"Step {shown} of {len(fit.steps)}" if shown else "The start"
            self.caption.setText(
                f"{where}. {1e3 * seconds:.2f} ms on the CPU, "
                f"confidence {fit.confidence:.0%}.\nScores: {scores}"
            )
        self.update()

    def _in_frame(self, event: QMouseEvent) -> Floats:
        pixel = self.pixel_at(event.position())
        return self._look().to_frame(pixel, size_of(self._page.image), self.pixels)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = self._in_frame(event)
        self.dragged.emit(0j)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        before = self._held
        self._held = self._in_frame(event)
        self.dragged.emit(complex(*(self._held - before)))

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        self.released.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.turned.emit(event.angleDelta().y() / _WHEEL_UNITS_PER_RADIAN)


class InspectorPage(QWidget):
    failed = Signal(str)
    _fitted = Signal(int, int, object)

    def __init__(self) -> None:
        super().__init__()
        self.image: Image = np.zeros((1, 1, 3), np.uint8)
        self.home: Floats = np.eye(POINTS, 2, dtype=np.float32)
        """The start that the face's box gives."""
        self.start = self.home
        self.mirror = False
        self._request = 0
        """Counts the changes of start or method, so that a stale fit is known."""
        self._inspector: Inspector | None = None
        self._worker = ThreadPoolExecutor(1, "lineament-inspect")
        self.panes = _Pane(self), _Pane(self)
        self.slider = Slider(0, 0, "Step through the fit")
        self._animation = QTimer(self, interval=_STEP_MS)
        replay = QPushButton("Replay")
        reset = QPushButton("Reset start")

        layout = QGridLayout(self)
        controls = QHBoxLayout()
        for column, pane in enumerate(self.panes):
            for row, widget in enumerate((pane.method, pane, pane.caption)):
                layout.addWidget(widget, row, column)
            layout.setColumnStretch(column, 1)
            pane.method.activated.connect(self.refit)
            pane.dragged.connect(lambda shift: self._move_start(1, shift))
            pane.turned.connect(self._turn_start)
            pane.released.connect(self.refit)
            self.slider.valueChanged.connect(pane.describe)
        for widget in (replay, self.slider, reset):
            controls.addWidget(widget)
        layout.addLayout(controls, 3, 0, 1, 2)
        layout.addWidget(label(_HINT, muted=True), 4, 0, 1, 2)
        layout.setRowStretch(1, 1)

        replay.clicked.connect(self._replay)
        reset.clicked.connect(self._reset)
        self.slider.sliderPressed.connect(self._animation.stop)
        self._animation.timeout.connect(self._advance)
        self._fitted.connect(self._show_fit)

    def freeze(self, image: Image, face: Face, tracker: TrackerInfo, mirror: bool) -> None:
        model = tracker.model
        if self._inspector is None or self._inspector.model is not model:
            self._inspector = Inspector(model)
        self.image = image
        self.mirror = mirror
        self.home = shape_in_box(model.face_space, typical_box(model.face_space, face.points))
        live_method = tracker.settings.method
        methods = live_method, "dfrm" if live_method == "rlms" else "rlms"
        for pane, method in zip(self.panes, methods, strict=True):
            pane.method.clear()
            pane.method.addItems(supported_methods(model))
            pane.method.setCurrentText(method)
        self._reset()

    def step(self, forwards: bool) -> None:
        self._animation.stop()
        self.slider.setValue(self.slider.value() + (1 if forwards else -1))

    def refit(self) -> None:
        self._forget()
        for index, pane in enumerate(self.panes):
            assert self._inspector is not None
            work = partial(
                self._inspector.inspect, pane.method.currentText(), self.image, self.start
            )
            self._worker.submit(self._fit, self._request, index, work)

    def shut_down(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def _fit(self, request: int, index: int, work: partial[Inspection]) -> None:
        if request == self._request:  # newer work cancels stale work
            try:
                self._fitted.emit(request, index, work())
            except Exception as error:
                self.failed.emit(message_of(error))

    def _show_fit(self, request: int, index: int, inspection: Inspection) -> None:
        if request == self._request:
            self.panes[index].inspection = inspection
            self.panes[index].describe()
            self.slider.setMaximum(
                max(len(pane.inspection.fit.steps) for pane in self.panes if pane.inspection)
            )
            self._replay()

    def _forget(self) -> None:
        self._request += 1
        self._animation.stop()
        self.slider.setValue(0)
        for pane in self.panes:
            pane.inspection = None
            pane.describe()

    def _move_start(self, turn: complex, shift: complex) -> None:
        points = as_complex(self.start)
        self.start = as_points((points - points.mean()) * turn + points.mean() + shift)
        self._forget()

    def _turn_start(self, angle: float) -> None:
        self._move_start(np.exp(1j * angle), 0)
        self.refit()

    def _reset(self) -> None:
        self.start = self.home
        self.refit()

    def _replay(self) -> None:
        self.slider.setValue(0)
        self._animation.start()

    def _advance(self) -> None:
        self.slider.setValue(self.slider.value() + 1)
        if self.slider.value() == self.slider.maximum():
            self._animation.stop()
