"""Exporting the open file, beside the live view."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QProgressDialog

from lineament.outputs.base import Options
from lineament.outputs.files import unused
from lineament.outputs.table import Kind
from lineament.pipeline.export import Export
from lineament.pipeline.playthrough import Span
from lineament.pipeline.request import Request
from lineament.pipeline.run import Report
from lineament.settings import Settings
from lineament_app.gui.background import Background
from lineament_app.gui.recording import RecordingControls
from lineament_app.gui.state import State
from lineament_app.gui.video_dialogs import ExportDialog


class Exporter(QObject):
    """One export at a time, by default into the folder of the recordings."""

    _advanced = Signal(float)

    def __init__(self, state: State, recording: RecordingControls) -> None:
        super().__init__(recording)
        self.progress: QProgressDialog | None = None
        self.dialog = ExportDialog(state, recording)
        self.dialog.accepted.connect(self._choose_place)
        self._span = Span()
        self._state = state
        self._recording = recording
        self._background = Background(self)
        self._export: Export | None = None
        self._advanced.connect(self._show_progress)

    def choose(self, span: Span | None = None, follow: bool = False) -> None:
        """Ask what to export, of `span` or else of the whole source, and then where to."""
        if source := self._state.status.source:
            self._span = span or Span()
            self.dialog.ask(source.is_stills, self._span, follow)

    def _choose_place(self) -> None:
        source = self._state.status.source
        if source is None:
            return
        output, suffix = self.dialog.format
        folder = self._recording.folder
        options = self.dialog.options()
        stem = Path(source.name).stem + ("-annotated" if output.draws else "")
        if output.kind is Kind.FOLDER:
            if name := QFileDialog.getExistingDirectory(self._recording, "Export to", str(folder)):
                # Among an earlier export's pictures, those would be kept, whatever they show.
                path = unused(Path(name, stem)) if output.draws else Path(name)
                self.start(output.name, path, options, self._span)
            return
        name, _ = QFileDialog.getSaveFileName(
            self._recording, "Export", str(folder / (stem + suffix)), f"{output.label} (*{suffix})"
        )
        if name.lower().endswith(output.suffixes):
            self.start(output.name, Path(name), replace(options, overwrite=True), self._span)
        elif name:  # the dialog has asked about replacing only the name that was typed
            self.start(output.name, Path(name + suffix), options, self._span)

    def start(
        self, output: str, path: Path, options: Options | None = None, span: Span | None = None
    ) -> None:
        """Without `options`, it takes the stage's look."""
        options = options or Options(look=self._state.look)
        request = Request(paths={output: path}, options=options, span=span or Span())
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
