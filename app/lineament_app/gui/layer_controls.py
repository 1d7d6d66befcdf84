"""A switch for each overlay, and the reason where one cannot show."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QGridLayout, QGroupBox

from lineament.drawing.overlays import OVERLAYS
from lineament.fitters.methods import METHODS
from lineament_app.gui.state import INSPECTOR_LAYERS, State
from lineament_app.gui.widgets import label, tipped

_COLUMNS = 2
_EYE_LAYERS = {"gaze", "pupils"}


class LayerControls(QGroupBox):
    """Each switch stands for the action that the layer's key and menu item trigger."""

    def __init__(self, state: State, actions: Mapping[str, QAction]) -> None:
        super().__init__("Layers")
        self._state = state
        self._actions = {name: actions[f"layer {name}"] for name in OVERLAYS}
        self.switches: dict[str, QCheckBox] = {}
        self.reason = label(muted=True, wrap=True)
        grid = QGridLayout(self)
        grid.setVerticalSpacing(3)
        for index, (name, action) in enumerate(self._actions.items()):
            switch = tipped(QCheckBox(action.text()), action.toolTip())
            switch.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            switch.clicked.connect(action.trigger)
            row, column = divmod(index, _COLUMNS)
            grid.addWidget(switch, row, column)
            self.switches[name] = switch
        grid.addWidget(self.reason, grid.rowCount(), 0, 1, _COLUMNS)
        state.look_changed.connect(self._sync)
        state.changed.connect(self._sync)
        self._sync()

    def _sync(self) -> None:
        state = self._state
        for name in OVERLAYS:
            for control in (self.switches[name], self._actions[name]):
                control.setChecked(name in state.layers)
                control.setEnabled(not state.inspected or name in INSPECTOR_LAYERS)
        self.reason.setText(reason_against_layers(state))
        self.reason.setVisible(bool(self.reason.text()))


def reason_against_layers(state: State) -> str:
    """Why some layer cannot show, if that is so."""
    if state.inspected:
        return "The grey ones are for live video."
    if "difference" in state.layers and not METHODS[state.status.settings.method].refines:
        return f"{OVERLAYS['difference'].label} shows only under GFRM: press G."
    tracker = state.status.tracker
    if state.layers & _EYE_LAYERS and tracker and tracker.model.expressions is None:
        return "This model reads no gaze or pupils."
    return ""
