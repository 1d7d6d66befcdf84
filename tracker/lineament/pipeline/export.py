"""A whole file as an annotated video, all or nothing."""

import threading
from collections.abc import Callable
from dataclasses import replace

from lineament.errors import OutputError
from lineament.outputs.files import unused
from lineament.pipeline.jobs import Outputs, run_job
from lineament.pipeline.settings import Settings
from lineament.result import Result
from lineament.sources.frames import Source


def export(
    source: Source,
    settings: Settings,
    outputs: Outputs,
    report: Callable[[float], None],
    cancel: threading.Event,
) -> None:
    """`report` gets the share that is done. A cancelled export leaves everything as it was."""
    path = outputs.video
    assert path is not None
    outputs.check(source, source.paths)
    unfinished = unused(path.with_stem(f"{path.stem}.unfinished"))

    def listen(result: Result) -> None:
        report(min(1, result.frame.time / source.duration) if source.duration else 0)

    try:
        run_job(source, settings.tracker(), replace(outputs, video=unfinished), listen, cancel)
        if not cancel.is_set():
            unfinished.replace(path)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        unfinished.unlink(missing_ok=True)
