"""Loading another fitter on a thread of its own, while the old one goes on tracking."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from lineament.backends.cuda import driver
from lineament.errors import DeviceError
from lineament.fitters.methods import METHODS
from lineament.pipeline.loading import TrackerInfo, load_tracker
from lineament.settings import Settings
from lineament.tracker import Tracker

Loaded = Callable[[Settings, Tracker, TrackerInfo], None]
"""Takes the settings that were asked for, and a tracker for them."""
Failed = Callable[[Settings, Exception], None]


class FitterLoader:
    """Callbacks come on its thread. Newer work cancels work that has not begun."""

    def __init__(self, loaded: Loaded, failed: Failed, changed: Callable[[], None]) -> None:
        self.compiling = False
        self._loaded = loaded
        self._failed = failed
        self._changed = changed
        self._wanted: Settings | None = None
        self._thread = ThreadPoolExecutor(1, "lineament-load")

    def load(self, settings: Settings) -> None:
        self._wanted = settings
        self._thread.submit(self._load, settings)

    def cancel(self) -> None:
        self._wanted = None

    def close(self) -> None:
        self.cancel()
        self._thread.shutdown(cancel_futures=True)

    def _load(self, settings: Settings) -> None:
        # A GPU's kernels take long to compile, so the CPU tracks meanwhile.
        devices = ["cpu", settings.device] if _may_use_gpu(settings) else [settings.device]
        try:
            for device in devices:
                if settings is self._wanted:
                    loaded = load_tracker(replace(settings, device=device), self._note_compiling)
                    self.compiling = False
                    self._loaded(settings, *loaded)
        except Exception as error:
            self.compiling = False
            self._failed(settings, error)

    def _note_compiling(self) -> None:
        self.compiling = True
        self._changed()


def _may_use_gpu(settings: Settings) -> bool:
    if settings.device == "cpu" or not METHODS[settings.method].on_cuda:
        return False
    try:
        driver.require_cuda()
    except DeviceError:
        return False
    return True
