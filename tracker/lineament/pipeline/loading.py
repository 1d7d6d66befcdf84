"""Loading a tracker, and noting what its results will depend on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from numba.core import event

from lineament.measures import two_sided_smoothing
from lineament.model.files import model_digest
from lineament.model.model import Model
from lineament.settings import Settings
from lineament.tracker import Tracker
from lineament.tracking.devices import Device


@dataclass(frozen=True, kw_only=True)
class TrackerInfo:
    """What a tracker works with. It is immutable, so any thread may read it."""

    settings: Settings
    model: Model
    model_digest: str
    """Of the model's file as it was loaded, which it may no longer be."""
    device: Device

    def another_tracker(self) -> Tracker:
        """One like it, for another thread."""
        return _warm_tracker(replace(self.settings, model=self.model))


def load_tracker(
    settings: Settings, compiling: Callable[[], None] = lambda: None
) -> tuple[Tracker, TrackerInfo]:
    """A tracker whose first frame is as quick as any. `settings` must name its model.

    `compiling` is called once if kernels must be compiled, and not if they are all cached.
    """
    assert not isinstance(settings.model, Model)
    digest = model_digest(settings.model)
    with event.install_listener("numba:compile", _CompileListener(compiling)):
        tracker = _warm_tracker(settings)
    aligner = tracker.aligner
    info = TrackerInfo(
        settings=settings, model=aligner.model, model_digest=digest, device=aligner.device
    )
    return tracker, info


def _warm_tracker(settings: Settings) -> Tracker:
    tracker = Tracker(**vars(settings))
    tracker.watch_cap = True
    tracker.warm_up()
    two_sided_smoothing.warm_up()
    return tracker


class _CompileListener(event.Listener):  # type: ignore[misc]  # numba has no types
    def __init__(self, compiling: Callable[[], None]) -> None:
        self._compiling = compiling
        self._told = False

    def on_start(self, started: event.Event) -> None:
        is_ours = started.data["dispatcher"].py_func.__module__.startswith("lineament.")
        if is_ours and not self._told:
            self._told = True
            self._compiling()

    def on_end(self, _ended: event.Event) -> None:
        pass
