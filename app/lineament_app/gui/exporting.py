"""Exporting the whole of the open file, beside the live view."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QProgressDialog

from lineament.outputs.table import Kind, Output
from lineament.pipeline.export import Export
from lineament.pipeline.request import Request
from lineament.pipeline.run import Report
from lineament.settings import Settings
from lineament_app.gui.background import Background
from lineament_app.gui.recording import RecordingControls, stored_outputs
from lineament_app.gui.state import State


class Exporter(QObject):
    """One export at a time, with the options and the folder of the recordings."""

    _advanced = Signal(float)

    def __init__(self, state: State, recording: RecordingControls) -> None:
        super().__init__(recording)
        self.progress: QProgressDialog | None = None
        self._state = state
        self._recording = recording
        self._background = Background(self)
        self._export: Export | None = None
        self._advanced.connect(self._show_progress)

    def choose(self) -> None:
        source = self._state.status.source
        if source is None:
            return
        outputs = stored_outputs(for_stills=source.is_stills)
        by_filter = {_file_filter(each): each for each in outputs if each.kind is Kind.FILE}
        suggested = self._recording.folder / f"{Path(source.name).stem}-annotated.mp4"
        name, chosen_filter = QFileDialog.getSaveFileName(
            self._recording, "Export", str(suggested), ";;".join(by_filter)
        )
        if not name:
            return
        output = by_filter.get(chosen_filter, outputs[0])
        for typed in (output, *by_filter.values()):
            if name.lower().endswith(typed.suffixes):
                self.start(typed.name, Path(name), overwrite=True)
                return
        # The dialog has asked about replacing only the name that was typed.
        self.start(output.name, Path(name + output.suffixes[0]))

    def start(self, output: str, path: Path, overwrite: bool = False) -> None:
        options = replace(self._recording.options(), overwrite=overwrite)
        request = Request(paths={output: path}, options=options)
        settings = self._state.status.settings
        if isinstance(settings.main_face, int):  # the export numbers the faces anew
            settings = replace(settings, main_face=Settings.main_face)
        self._export = Export(self._state.spec or "demo", settings, request, self._advanced.emit)
        # Past 100, so that the dialog stays until the files are finished.
        self.progress = QProgressDialog(
            "Exporting…", "Cancel", 0, 101, self._recording, minimumDuration=0
        )
        self.progress.setWindowTitle("Export")
        self.progress.setWindowModality(Qt.WindowModality.NonModal)
        self.progress.canceled.connect(self.cancel)
        self.progress.show()
        self._background.start(self._export.run, self._finish, self._fail)
        self._state.changed.emit()

    def cancel(self) -> None:
        if self._export:
            self._export.cancel()

    def shut_down(self) -> None:
        self.cancel()
        self._background.wait()

    def _show_progress(self, share: float) -> None:
        if self.progress:
            self.progress.setValue(int(100 * share))

    def _finish(self, report: Report) -> None:
        self._close_dialog()
        self._state.announce(report, *report.damage, *report.notes)

    def _fail(self, message: str) -> None:
        self._close_dialog()
        self._state.failed.emit(message)

    def _close_dialog(self) -> None:
        if self.progress:
            self.progress.deleteLater()
        self.progress = None
        self._export = None
        self._state.changed.emit()


def _file_filter(output: Output) -> str:
    patterns = " ".join(f"*{suffix}" for suffix in output.suffixes)
    return f"{output.label} ({patterns})"
