"""Choosing how faces are tracked."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFormLayout,
    QGroupBox,
    QPushButton,
    QSpinBox,
)

import lineament_models
from lineament.backends.cuda.driver import require_cuda
from lineament.choices import DEVICES, MOST_FACES
from lineament.errors import DeviceError
from lineament.fitters.methods import METHODS, supported_methods
from lineament_app.gui.background import in_background
from lineament_app.gui.state import State
from lineament_app.gui.widgets import Slider, combo, tipped

_OTHER_MODEL = "Other…"
_MODEL_FILES = "Models (*.npz);;All (*)"


def _allow(box: QComboBox, name: str, reason_against: str) -> None:
    items = box.model()
    assert isinstance(items, QStandardItemModel)
    item = items.item(box.findData(name))
    item.setEnabled(not reason_against)
    item.setText(f"{name}: {reason_against}" if reason_against else name)
    item.setToolTip(reason_against)
    box.view().setMinimumWidth(min(700, box.view().sizeHintForColumn(0) + 20))


class TrackerControls(QGroupBox):
    def __init__(self, state: State) -> None:
        super().__init__("Tracker")
        self._state, self._no_cuda = state, "checking"
        self.method, self.device = combo("How shapes are fitted"), combo("Where they are fitted")
        self.model = combo("The trained weights", (*lineament_models.NAMES, _OTHER_MODEL))
        for box, names in ((self.method, METHODS), (self.device, DEVICES)):
            for name in names:
                box.addItem(name, name)
        self.faces = tipped(
            QSpinBox(minimum=1, maximum=MOST_FACES), "The most faces to track at once"
        )
        self.faces.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.smoothing = Slider(0, 30, "How much to steady the points; far left is off")
        self.recentre = tipped(
            QPushButton("Recentre pose"), "Take the head's present pose as straight ahead (C)"
        )
        form = QFormLayout(self)
        rows = {
            "Method": self.method,
            "Model": self.model,
            "Device": self.device,
            "Faces": self.faces,
            "Smoothing": self.smoothing,
        }
        for name, widget in rows.items():
            form.addRow(name, widget)
        form.addRow(self.recentre)

        self.method.activated.connect(lambda: state.configure(method=self.method.currentData()))
        self.device.activated.connect(lambda: state.configure(device=self.device.currentData()))
        self.model.textActivated.connect(self._choose_model)
        self.faces.valueChanged.connect(lambda count: state.configure(max_faces=count))
        self.smoothing.valueChanged.connect(lambda tenths: state.configure(smoothing=tenths / 10))
        self.recentre.clicked.connect(state.session.recentre)
        state.changed.connect(self._sync)
        in_background(self, _reason_against_cuda, self._checked_cuda)

    def _checked_cuda(self, reason: str) -> None:
        self._no_cuda = reason
        self._sync()

    def _choose_model(self, name: str) -> None:
        if name == _OTHER_MODEL:
            name, _ = QFileDialog.getOpenFileName(self, "Open a model", filter=_MODEL_FILES)
        if name:
            # Every model has DFRM; the others are listed again once it has loaded.
            method = self._state.session.settings.method
            keep = METHODS[method].in_every_shipped_model and name in lineament_models.NAMES
            self._state.configure(model=name, method=method if keep else "dfrm")
        self._sync()

    def _sync(self) -> None:
        settings, tracker = self._state.session.settings, self._state.session.tracker
        trained = supported_methods(tracker.aligner.model) if tracker else METHODS
        for name in METHODS:
            cpu_only = settings.device == "cuda" and not METHODS[name].on_cuda
            against = "not on cuda" if cpu_only else ""
            _allow(self.method, name, against if name in trained else "not in this model")
        against = "" if METHODS[settings.method].on_cuda else "not for this method"
        _allow(self.device, "cuda", self._no_cuda or against)
        self.method.setCurrentIndex(self.method.findData(settings.method))
        self.device.setCurrentIndex(self.device.findData(settings.device))
        shipped = settings.model in lineament_models.NAMES
        self.model.setCurrentText(settings.model if shipped else _OTHER_MODEL)
        for widget, value in (
            (self.faces, settings.max_faces),
            (self.smoothing, round(10 * settings.smoothing)),
        ):
            widget.blockSignals(True)
            widget.setValue(value)
            widget.blockSignals(False)


def _reason_against_cuda() -> str:
    try:
        require_cuda()
    except DeviceError as error:
        return str(error)
    return ""
