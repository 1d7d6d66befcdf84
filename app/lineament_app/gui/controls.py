"""The switches of the layers and of the live outputs."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QGridLayout,
    QGroupBox,
    QSpinBox,
)

from lineament.outputs.senders import FaceOsc, Opentrack
from lineament_app.gui.state import State
from lineament_app.gui.widgets import tipped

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
            session.set_sender(name, FaceOsc(session.tracker.aligner.model.face_space, port=port))
        else:
            session.set_sender(name, Opentrack(port=port))
