"""Choosing how faces are tracked."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFormLayout,
    QGroupBox,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
)

import lineament_models
from lineament.backends.cuda.driver import require_cuda
from lineament.fitters.methods import METHODS, Method, supported_methods
from lineament.settings import DEVICES, LIMITS, Settings
from lineament_app.gui.background import Background
from lineament_app.gui.state import State
from lineament_app.gui.widgets import Slider, combo, label, tipped

_OTHER_MODEL = "Other…"
_MODEL_FILES = "Models (*.npz);;All (*)"
_SMOOTHING_TICKS = 10  # of the slider, per unit
_MOST_SMOOTHING = 3


class MethodControls(QGroupBox):
    def __init__(self, state: State) -> None:
        super().__init__("Method")
        self._state = state
        self.method = combo("How shapes are fitted")
        for method in METHODS.values():
            self.method.addItem(method_title(method), method.name)
        self.summary = label(muted=True, wrap=True)
        layout = QVBoxLayout(self)
        layout.addWidget(self.method)
        layout.addWidget(self.summary)
        self.method.activated.connect(lambda: state.configure(method=self.method.currentData()))
        state.changed.connect(self._sync)

    def _sync(self) -> None:
        status = self._state.status
        settings = status.settings
        trained = supported_methods(status.tracker.model) if status.tracker else METHODS
        for method in METHODS.values():
            if method.name not in trained:
                reason = "not in this model"
            elif settings.device == "cuda" and not method.on_cuda:
                reason = "not on cuda"
            else:
                reason = ""
            _offer(self.method, method.name, method_title(method), reason, method.summary)
        self.method.setCurrentIndex(self.method.findData(settings.method))
        chosen = METHODS[settings.method]
        self.summary.setText(f"{chosen.label}. {chosen.summary}")


def method_title(method: Method) -> str:
    return f"{method.name.upper()}: {method.label}"


class TrackerControls(QGroupBox):
    def __init__(self, state: State) -> None:
        super().__init__("Tracker")
        self._state = state
        self._reason_against_cuda = "checking"
        self.model = combo("The trained weights", (*lineament_models.NAMES, _OTHER_MODEL))
        self.device = combo("Where shapes are fitted")
        for device in DEVICES:
            self.device.addItem(device, device)
        fewest, most = LIMITS["max_faces"]
        self.faces = tipped(QSpinBox(minimum=fewest, maximum=most), "The most faces to track")
        self.faces.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.smoothing = Slider(
            0, _MOST_SMOOTHING * _SMOOTHING_TICKS, "How much to steady the points; far left is off"
        )
        recentre = QPushButton("Recentre pose")
        recentre.setToolTip("Take the head's present pose as straight ahead (C)")

        form = QFormLayout(self)
        form.addRow("Model", self.model)
        form.addRow("Device", self.device)
        form.addRow("Faces", self.faces)
        form.addRow("Smoothing", self.smoothing)
        form.addRow(recentre)

        self.device.activated.connect(lambda: state.configure(device=self.device.currentData()))
        self.model.textActivated.connect(self._choose_model)
        self.faces.valueChanged.connect(lambda count: state.configure(max_faces=count))
        self.smoothing.valueChanged.connect(
            lambda ticks: state.configure(smoothing=ticks / _SMOOTHING_TICKS)
        )
        recentre.clicked.connect(state.session.recentre)
        state.changed.connect(self._sync)
        Background(self).start(require_cuda, lambda _: self._note_cuda(""), self._note_cuda)

    def _note_cuda(self, reason_against: str) -> None:
        self._reason_against_cuda = reason_against
        self._sync()

    def _choose_model(self, name: str) -> None:
        if name == _OTHER_MODEL:
            name, _ = QFileDialog.getOpenFileName(self, "Open a model", filter=_MODEL_FILES)
        if name:
            # Every model has the default method; the others are listed again once it has loaded.
            method = self._state.status.settings.method
            if not (METHODS[method].in_every_shipped_model and name in lineament_models.NAMES):
                method = Settings.method
            self._state.configure(model=name, method=method)
        self._sync()

    def _sync(self) -> None:
        settings = self._state.status.settings
        reason = "" if METHODS[settings.method].on_cuda else "not for this method"
        _offer(self.device, "cuda", "cuda", self._reason_against_cuda or reason)

        self.device.setCurrentIndex(self.device.findData(settings.device))
        is_shipped = settings.model in lineament_models.NAMES
        self.model.setCurrentText(str(settings.model) if is_shipped else _OTHER_MODEL)
        with QSignalBlocker(self.faces), QSignalBlocker(self.smoothing):
            self.faces.setValue(settings.max_faces)
            self.smoothing.setValue(round(_SMOOTHING_TICKS * settings.smoothing))


def _offer(box: QComboBox, name: str, text: str, reason_against: str, tip: str = "") -> None:
    """Enable an item or, if there is a reason against it, disable it and show why."""
    items = box.model()
    assert isinstance(items, QStandardItemModel)
    item = items.item(box.findData(name))
    item.setEnabled(not reason_against)
    item.setText(f"{text} ({reason_against})" if reason_against else text)
    item.setToolTip(reason_against or tip)
