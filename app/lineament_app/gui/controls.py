"""The controls of the source, the tracker, the layers and the live outputs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QGridLayout,
    QGroupBox,
    QInputDialog,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)  # fmt: skip

import lineament_models
from lineament.backends.cuda.driver import require_cuda
from lineament.choices import CUDA_METHODS, DEVICES, METHODS, MOST_FACES
from lineament.errors import DeviceError
from lineament.fitters.methods import supported_methods
from lineament.io.cameras import Camera, CameraInfo, list_cameras
from lineament.pipeline.senders import FaceOsc, Opentrack
from lineament_app.gui.background import in_background
from lineament_app.gui.state import State
from lineament_app.gui.widgets import Slider, combo, label, tipped

_MODES = ("1280x720@30", "1280x720@60", "1920x1080@30", "640x480@30", "640x480@60", "3840x2160@30")
_OTHER_MODEL = "Other…"
_LAYERS = {
    "points": ("Points", "The 68 landmarks: pale where sure, red where not"),
    "contours": ("Contours", "Lines along the jaw, brows, eyes, nose and lips"),
    "mesh": ("Mesh", "Triangles between the landmarks"),
    "box": ("Box and id", "Each face's number and confidence"),
    "axes": ("Pose axes", "The head's right, down and forward"),
    "heat": ("Heat map", "The response maps, where they lie"),
    "timings": ("Timings", "Milliseconds spent on this frame"),
    "difference": (
        "GFRM's move",
        "DFRM's shape in orange, GFRM's in blue, and the move magnified 5 times",
    ),
}


def _allow(box: QComboBox, name: str, reason_against: str) -> None:
    items = box.model()
    assert isinstance(items, QStandardItemModel)
    item = items.item(box.findData(name))
    item.setEnabled(not reason_against)
    item.setText(f"{name}: {reason_against}" if reason_against else name)
    item.setToolTip(reason_against)
    box.view().setMinimumWidth(min(700, box.view().sizeHintForColumn(0) + 20))


class SourceControls(QGroupBox):
    def __init__(self, state: State) -> None:
        super().__init__("Source")
        self._state, self._cameras = state, list[CameraInfo]()
        self.source, self.mode = (
            combo("Where the frames come from"),
            combo("What to ask of the camera", _MODES),
        )
        self._granted, self._form = label(muted=True), QFormLayout(self)
        self._form.addRow(self.source)
        self._form.addRow("Mode", self.mode)
        self._form.addRow("Granted", self._granted)
        self.source.activated.connect(lambda: self.source.currentData()())
        self.mode.textActivated.connect(self._set_mode)
        state.changed.connect(self._sync)
        state.arrived.connect(self._show_granted)
        self._look_for_cameras()

    def choose_file(self) -> None:
        self._open(QFileDialog.getOpenFileName(self, "Open a video or an image")[0])

    def _choose_folder(self) -> None:
        self._open(QFileDialog.getExistingDirectory(self, "Open a folder of images"))

    def _choose_url(self) -> None:
        # Hidden as it is typed: it may hold a password, and this window may be on a projector.
        self._open(
            QInputDialog.getText(self, "Open a stream", "URL", QLineEdit.EchoMode.Password)[
                0
            ].strip()
        )

    def _open(self, spec: str) -> None:
        if spec:
            self._state.open(spec)
        self._sync()

    def _look_for_cameras(self) -> None:
        in_background(self, list_cameras, self._found_cameras)

    def _found_cameras(self, cameras: list[CameraInfo]) -> None:
        self._cameras = cameras
        self._sync()

    def _set_mode(self, mode: str) -> None:
        self._state.camera_mode = mode
        self._state.open(self._state.spec)

    def _show_granted(self) -> None:
        if isinstance(source := self._state.source, Camera):
            self._granted.setText(source.granted)

    def _sync(self) -> None:
        source, state = self._state.source, self._state
        entries: list[tuple[str, Callable[[], None]]] = [
            *((camera.name, partial(state.open, str(camera.number))) for camera in self._cameras),
            ("Built-in demo", partial(state.open, "demo")),
            ("Open a file…", self.choose_file),
            ("Open a folder…", self._choose_folder),
            ("Open a stream…", self._choose_url),
            ("Look for cameras again", self._look_for_cameras),
        ]
        name = (
            "None" if source is None else "Built-in demo" if source.name == "demo" else source.name
        )
        name = Path(name).name if source and source.paths else name
        if name not in dict(entries):
            entries.insert(0, (name, partial(state.open, state.spec)))
        self.source.clear()
        for text, action in entries:
            self.source.addItem(text, action)
        self.source.setCurrentText(name)
        self.mode.setCurrentText(state.camera_mode or _MODES[0])
        for widget in (self.mode, self._granted):
            self._form.setRowVisible(widget, isinstance(source, Camera))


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
            name = QFileDialog.getOpenFileName(
                self, "Open a model", filter="Models (*.npz);;All (*)"
            )[0]
        if name:
            # Every model has DFRM; the others are listed again once it has loaded.
            method = self._state.session.settings.method
            self._state.configure(
                model=name,
                method=method
                if method in (*CUDA_METHODS, "rlms") and name in lineament_models.NAMES
                else "dfrm",
            )
        self._sync()

    def _sync(self) -> None:
        settings, tracker = self._state.session.settings, self._state.session.tracker
        trained = supported_methods(tracker.aligner.model) if tracker else METHODS
        for name in METHODS:
            cpu_only = (
                "not on cuda" if settings.device == "cuda" and name not in CUDA_METHODS else ""
            )
            _allow(self.method, name, cpu_only if name in trained else "not in this model")
        _allow(
            self.device,
            "cuda",
            self._no_cuda or ("" if settings.method in CUDA_METHODS else "not for this method"),
        )
        self.method.setCurrentIndex(self.method.findData(settings.method))
        self.device.setCurrentIndex(self.device.findData(settings.device))
        self.model.setCurrentText(
            settings.model if settings.model in lineament_models.NAMES else _OTHER_MODEL
        )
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


class LayerControls(QGroupBox):
    def __init__(self, state: State) -> None:
        super().__init__("Layers")
        self._state, grid = state, QGridLayout(self)
        self.boxes = {name: tipped(QCheckBox(text), tip) for name, (text, tip) in _LAYERS.items()}
        for index, box in enumerate(self.boxes.values()):
            grid.addWidget(box, *divmod(index, 2))
            box.clicked.connect(self._apply)
        state.look_changed.connect(self._sync)
        self._sync()

    def _apply(self) -> None:
        self._state.restyle(
            layers=frozenset(name for name, box in self.boxes.items() if box.isChecked())
        )

    def _sync(self) -> None:
        for name, box in self.boxes.items():
            box.setChecked(name in self._state.look.layers)


class SenderControls(QGroupBox):
    """Never remembered: nothing is sent until someone asks, each time."""

    def __init__(self, state: State) -> None:
        super().__init__("Send to this computer")
        self._state, grid = state, QGridLayout(self)
        self.switches, self.ports = {}, {}
        for row, (name, port) in enumerate({"FaceOSC": 8338, "opentrack": 4242}.items()):
            self.switches[name] = tipped(QCheckBox(name), f"Send the first face to {name} over UDP")
            self.ports[name] = QSpinBox(minimum=1, maximum=65535, value=port, prefix="port ")
            self.ports[name].setFocusPolicy(Qt.FocusPolicy.ClickFocus)
            self.switches[name].toggled.connect(partial(self._switch, name))
            grid.addWidget(self.switches[name], row, 0)
            grid.addWidget(self.ports[name], row, 1)
        state.changed.connect(lambda: self.setEnabled(state.session.tracker is not None))

    def _switch(self, name: str, on: bool) -> None:
        port, session = self.ports[name].value(), self._state.session
        self.ports[name].setEnabled(not on)
        if not (on and session.tracker):
            session.set_sender(name, None)
        elif name == "FaceOSC":
            session.set_sender(name, FaceOsc(session.tracker.aligner.model.frame, port=port))
        else:
            session.set_sender(name, Opentrack(port=port))


def column(*groups: QWidget) -> QWidget:
    widget = QWidget()
    layout = QVBoxLayout(widget)
    layout.setContentsMargins(4, 0, 4, 0)
    layout.setSpacing(0)
    for group in groups:
        layout.addWidget(group)
    layout.addStretch()
    return widget
