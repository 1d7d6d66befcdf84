"""Many sources in one run: naming their outputs, and leaving alone those that are done."""

import os
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from lineament.errors import OutputError
from lineament.outputs.files import unused
from lineament.pipeline.jobs import Outputs, run_job
from lineament.pipeline.settings import Settings
from lineament.pipeline.sidecar import (
    describe,
    earlier_run,
    may_write_sidecar,
    sidecar_path,
    write_sidecar,
)
from lineament.result import Result
from lineament.sources.frames import Source
from lineament.sources.images import IMAGE_SUFFIXES, files_in
from lineament.sources.network_streams import is_url
from lineament.sources.videos import VIDEO_SUFFIXES
from lineament.tracker import Tracker


@dataclass(frozen=True)
class Task:
    source: str
    outputs: Outputs


def plan(sources: list[str], outputs: Outputs) -> list[Task]:
    """A task for each source. A folder gives one for its images, and one for each of its videos.

    With several sources or a folder of videos, or where it is a folder, an output names a folder.
    """
    expanded = [each for source in sources for each in _expand(source)]
    several = len(sources) > 1 or expanded != sources
    names = [_name(source) for source in expanded]
    repeats = Counter(name.casefold() for name in names)
    # Where two share a name, the folder and the extension tell them apart.
    names = [
        name if repeats[name.casefold()] == 1 else "-".join(Path(source).resolve().parts[-2:])
        for source, name in zip(expanded, names, strict=True)
    ]
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1 and (outputs.files or outputs.pts):
            raise OutputError(f"Two sources would both be saved as {name}: track them separately.")

    def inside(path: Path | None, name: str, suffix: str) -> Path | None:
        if path is None or not (several or path.is_dir()):
            return path
        if path.suffix and not path.is_dir():
            raise OutputError(f"There are several sources, so give a folder in place of {path}.")
        return path / (name + suffix)

    return [
        Task(
            source,
            replace(
                outputs,
                csv=inside(outputs.csv, name, ".csv"),
                video=inside(outputs.video, name, ".mp4"),
                xml=inside(outputs.xml, name, ".xml"),
                pts=outputs.pts / name
                if outputs.pts and several and Path(source).is_dir()
                else outputs.pts,
            ),
        )
        for source, name in zip(expanded, names, strict=True)
    ]


def _expand(source: str) -> list[str]:
    if source == "demo" or is_url(source) or not source or not os.path.isdir(source):
        return [source]
    videos = [str(path) for path in files_in(Path(source), VIDEO_SUFFIXES)]
    return [source, *videos] if files_in(Path(source), IMAGE_SUFFIXES) or not videos else videos


def _name(source: str) -> str:
    return "stream" if is_url(source) else Path(source).resolve().stem


def run_task(
    source: Source,
    outputs: Outputs,
    settings: Settings,
    inputs: list[Path],
    tracker: Callable[[], Tracker],
    listen: Callable[[Result], None],
    stop: threading.Event,
    *,
    paced: bool = False,
    keep_record: bool = False,
) -> bool:
    """False if an earlier run has done this already. `inputs` are files that must survive.

    A table always gets a sidecar; with `keep_record`, any output does.
    """
    look = outputs.look
    video = [sorted(look.layers), sorted(look.panels), look.mirror, outputs.constant_rate]
    names = [path.name for path in (*outputs.files, outputs.pts) if path]
    description = describe(source, settings, outputs=names, video=video if outputs.video else None)
    anchor = next(iter(outputs.files), None) if keep_record else outputs.csv
    earlier = earlier_run(anchor, description) if anchor and not outputs.overwrite else None
    if earlier and earlier.get("finished") and all(map(Path.exists, outputs.files)):
        for problem in earlier.get("problems") or ():
            source.report(str(problem))
        return False
    if earlier and not earlier.get("finished"):
        replace(outputs, overwrite=True).check(source, [*inputs, *source.paths])
        for path in filter(Path.exists, outputs.files):
            path.rename(unused(path.with_stem(f"{path.stem}.unfinished")))
    outputs.check(source, [*inputs, *source.paths])
    if anchor and not (earlier or outputs.overwrite) and not may_write_sidecar(anchor):
        raise OutputError(f"{sidecar_path(anchor)} exists already, and is not Lineament's.")
    ready, recorded = tracker(), False

    def record(finished: bool) -> None:
        if anchor:
            write_sidecar(
                anchor, description, ready.aligner.device.description, finished, source.problems
            )

    def first_record_then(result: Result) -> None:
        nonlocal recorded
        if not recorded:
            record(False)
            recorded = True
        listen(result)

    run_job(source, ready, outputs, first_record_then, stop, paced)
    if recorded:
        record(source.live or not stop.is_set())
    return True
