"""Choosing a video's size, and what its frame holds."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from lineament.drawing.layout import NAMED_SIZES, PANELS, Layout
from lineament_app.gui.widgets import combo, tipped

_SWITCHES = {
    "follow": ("Follow the face", "Keep the main face in the middle"),
    "side_by_side": ("The original beside it", "Show the frames as they came, too"),
}


class LayoutForm(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sizes = combo("The video's width and height", ("Automatic",))
        for name, (width, height) in NAMED_SIZES.items():
            self.sizes.addItem(f"{width} × {height}, {name}", name)
        panels = {panel.name: (panel.label, panel.summary) for panel in PANELS.values()}
        self.switches = {
            name: tipped(QCheckBox(text), tip) for name, (text, tip) in (_SWITCHES | panels).items()
        }
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Size", self.sizes)
        self.sizes.currentIndexChanged.connect(self.changed)
        for switch in self.switches.values():
            form.addRow(switch)
            switch.toggled.connect(self.changed)

    @property
    def chosen(self) -> Layout:
        on = {name for name, switch in self.switches.items() if switch.isChecked()}
        return Layout(
            size=NAMED_SIZES.get(self.sizes.currentData()),
            follow="follow" in on,
            side_by_side="side_by_side" in on,
            panels=frozenset(on & PANELS.keys()),
        )
