"""The switches of the overlays and of the live outputs, made from their tables."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QGroupBox, QSpinBox

from lineament.drawing.overlays import OVERLAYS
from lineament.outputs.table import HIGHEST_PORT, OUTPUTS, Kind
from lineament_app.gui.state import State
from lineament_app.gui.widgets import tipped

_OVERLAY_COLUMNS = 2


class OverlayControls(QGroupBox):
    def __init__(self, state: State) -> None:
        super().__init__("Layers")
        self._state = state
        self.switches = {
            name: tipped(QCheckBox(overlay.label), overlay.summary)
            for name, overlay in OVERLAYS.items()
        }
        grid = QGridLayout(self)
        for index, switch in enumerate(self.switches.values()):
            row, column = divmod(index, _OVERLAY_COLUMNS)
            grid.addWidget(switch, row, column)
            switch.clicked.connect(self._apply)
        state.look_changed.connect(self._sync)
        self._sync()

    def _apply(self) -> None:
        chosen = [name for name, switch in self.switches.items() if switch.isChecked()]
        self._state.restyle(overlays=frozenset(chosen))

    def _sync(self) -> None:
        for name, switch in self.switches.items():
            switch.setChecked(name in self._state.look.overlays)


class SenderControls(QGroupBox):
    """Never remembered: nothing is sent until someone asks, each time."""

    def __init__(self, state: State) -> None:
        super().__init__("Send to this computer")
        self._state = state
        self.switches: dict[str, QCheckBox] = {}
        self.ports: dict[str, QSpinBox] = {}
        grid = QGridLayout(self)
        senders = [output for output in OUTPUTS.values() if output.kind is Kind.UDP]
        for row, output in enumerate(senders):
            switch = tipped(QCheckBox(output.label), output.summary)
            switch.toggled.connect(partial(self._switch, output.name))
            port = QSpinBox(minimum=1, maximum=HIGHEST_PORT, value=output.port, prefix="port ")
            port.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
            grid.addWidget(switch, row, 0)
            grid.addWidget(port, row, 1)
            self.switches[output.name] = switch
            self.ports[output.name] = port

    def _switch(self, name: str, on: bool) -> None:
        self.ports[name].setEnabled(not on)
        self._state.session.set_sender(name, self.ports[name].value() if on else None)
