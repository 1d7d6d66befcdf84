"""Recording, snapshots and export."""

import threading
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import cv2
from PySide6.QtCore import QStandardPaths, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QFileDialog,
    QFormLayout,
    QGroupBox,
    QProgressBar,
    QProgressDialog,
    QPushButton,
)

from lineament import open_source
from lineament.choices import PANELS
from lineament.drawing.renderer import output_size, render
from lineament.outputs.files import unused, write_file
from lineament.pipeline.export import export
from lineament.pipeline.jobs import Outputs
from lineament.pipeline.takes import TakeOptions
from lineament.sources.sound import Microphone, list_microphones
from lineament_app.gui.background import in_background
from lineament_app.gui.state import State
from lineament_app.gui.widgets import combo, label, tipped

_NO_SOUND, _LIST = "No sound", "Look for microphones"
OPTIONS = {
    "panels": ("Maps and timings beside it", "Record the response maps and the timings too"),
    "table": ("Also save a table", "A CSV of the landmarks, beside the video"),
    "clean": ("No overlays", "The frames as they came, with their table, to annotate later"),
    "constant_rate": ("Constant frame rate", "For video editors that dislike a variable one"),
}


def default_folder() -> Path:
    videos = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.MoviesLocation)
    return Path(videos or Path.home()) / "Lineament"


class RecordingControls(QGroupBox):
    _exported = Signal(float)

    def __init__(self, state: State) -> None:
        super().__init__("Recording")
        self._state, self.folder = state, default_folder()
        self._microphone: Microphone | None = None
        self._cancel, self._threads = threading.Event(), list[threading.Thread]()
        self.progress: QProgressDialog | None = None
        self.sound = combo("The microphone to record with a camera", (_NO_SOUND, _LIST))
        self.level = tipped(QProgressBar(textVisible=False), "The microphone's level")
        self.level.setFixedHeight(6)
        self._sound_note = label(muted=True)
        self.options = {name: tipped(QCheckBox(text), tip) for name, (text, tip) in OPTIONS.items()}
        folder = QPushButton("Choose the folder…")
        self._form = QFormLayout(self)
        for widget in (self.sound, self.level, self._sound_note, *self.options.values(), folder):
            self._form.addRow(widget)
        self._meter = QTimer(self, interval=60)
        self._meter.timeout.connect(self._show_level)
        folder.clicked.connect(self._choose_folder)
        self.sound.textActivated.connect(self._choose_microphone)
        self._exported.connect(self._show_progress)
        state.changed.connect(self._sync)
        self._listed = False
        self._sync()

    def toggle(self) -> None:
        if self._state.session.take:
            self._state.session.stop_take()
            return
        chosen = {name: box.isChecked() for name, box in self.options.items()}
        self._state.session.start_take(
            TakeOptions(
                self._new_path(".mp4"),
                table=chosen["table"] or chosen["clean"],
                clean=chosen["clean"],
                constant_rate=chosen["constant_rate"],
                panels=self._panels(),
                microphone=self._microphone,
            )
        )

    def snapshot(self) -> None:
        if (result := self._state.result) is None:
            return
        path, look, image = self._new_path(".png"), self._state.look, result.frame.image

        def save() -> Path:
            picture = render(image, result.faces, result.timings, look, output_size(image)).image
            write_file(path, cv2.imencode(".png", picture)[1].tobytes())
            return path

        self._start(save, self._state.saved.emit, self._state.failed.emit)

    def choose_export(self) -> None:
        if source := self._state.source:
            suggested = self.folder / f"{Path(source.name).stem}-annotated.mp4"
            name, _ = QFileDialog.getSaveFileName(
                self, "Export", str(suggested), "Video (*.mp4 *.mkv *.webm)"
            )
            if name:
                # The dialog has asked about replacing only the name that was typed.
                typed_whole = bool(Path(name).suffix)
                self.export(Path(name if typed_whole else f"{name}.mp4"), overwrite=typed_whole)

    def export(self, path: Path, overwrite: bool = False) -> None:
        """The whole file as it is shown."""
        spec, settings = self._state.spec, self._state.session.settings
        look = replace(self._state.look, panels=self._panels())
        constant_rate = self.options["constant_rate"].isChecked()
        outputs = Outputs(video=path, look=look, constant_rate=constant_rate, overwrite=overwrite)
        cancel = self._cancel = threading.Event()
        self.progress = QProgressDialog(
            "Exporting the annotated video…", "Cancel", 0, 101, self, minimumDuration=0
        )
        self.progress.setWindowTitle("Export")
        self.progress.setWindowModality(Qt.WindowModality.NonModal)
        self.progress.canceled.connect(cancel.set)
        self.progress.show()

        def work() -> Path | None:
            with open_source(spec or "demo") as source:
                export(source, settings, outputs, self._exported.emit, cancel)
                for problem in source.problems:
                    self._state.failed.emit(problem)
            return None if cancel.is_set() else path

        def end(outcome: Path | str | None) -> None:
            if self.progress:
                self.progress.deleteLater()
            self.progress = None
            self._state.changed.emit()
            if isinstance(outcome, Path):
                self._state.saved.emit(outcome)
            elif outcome:
                self._state.failed.emit(outcome)

        self._start(work, end, end)
        self._state.changed.emit()

    def shut_down(self) -> None:
        self._cancel.set()
        for thread in self._threads:
            thread.join()
        self._use_microphone(None)

    def _start(self, *call: Any) -> None:
        self._threads = [
            *filter(threading.Thread.is_alive, self._threads),
            in_background(self, *call),
        ]

    def _show_level(self) -> None:
        self.level.setValue(round(100 * self._microphone.level**0.5) if self._microphone else 0)

    def _show_progress(self, share: float) -> None:
        if self.progress:
            self.progress.setValue(int(100 * share))

    def _panels(self) -> frozenset[str]:
        return frozenset(PANELS if self.options["panels"].isChecked() else ())

    def _new_path(self, suffix: str) -> Path:
        return unused(self.folder / f"lineament-{datetime.now():%Y%m%d-%H%M%S}{suffix}")

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Save recordings in", str(self.folder)):
            self.folder = Path(name)

    def _choose_microphone(self, name: str) -> None:
        self._use_microphone(None)
        if name == _LIST:
            self._start(list_microphones, self._show_microphones, self._no_microphone)
        elif name != _NO_SOUND:
            self._start(lambda: Microphone(name), self._use_microphone, self._no_microphone)

    def _show_microphones(self, names: list[str]) -> None:
        self.sound.clear()
        self.sound.addItems([_NO_SOUND, *names, _LIST])

    def _no_microphone(self, message: str) -> None:
        self.sound.setCurrentText(_NO_SOUND)
        self._state.failed.emit(message)

    def _use_microphone(self, microphone: Microphone | None) -> None:
        if self._microphone:
            self._microphone.close()
        self._microphone = microphone
        self._form.setRowVisible(self.level, microphone is not None)
        self._meter.start() if microphone else self._meter.stop()

    def _sync(self) -> None:
        source = self._state.source
        live = bool(source and source.live)
        if live and not self._listed:
            self._listed = True
            self._start(list_microphones, self._show_microphones)
        if source and not live:  # a microphone that nobody can see must not stay open
            self._use_microphone(None)
            self.sound.setCurrentIndex(0)
        self._sound_note.setText(
            "With the file's own sound" if source and source.sound_file else _NO_SOUND
        )
        self._form.setRowVisible(self.sound, live)
        self._form.setRowVisible(self.level, self._microphone is not None)
        self._form.setRowVisible(self._sound_note, not live)
        for widget in (self.sound, *self.options.values()):
            widget.setEnabled(self._state.session.take is None)
