"""How to track, as plain values that can be compared, shown and saved."""

from dataclasses import dataclass

from lineament.tracker import Tracker


@dataclass(frozen=True)
class Settings:
    method: str = "dfrm"
    model: str = "default"
    device: str = "auto"
    max_faces: int = 4
    smoothing: float = 1.0
    focal_length: float | None = None
    search_effort: float = 1.0

    @property
    def fitting(self) -> tuple[str, ...]:
        """What cannot be changed without loading another fitter."""
        return self.method, self.model, self.device

    def tracker(self) -> Tracker:
        """One whose kernels are compiled, so that its first frame is as quick as any."""
        tracker = Tracker(
            self.method,
            self.model,
            self.device,
            self.max_faces,
            smoothing=self.smoothing,
            focal_length=self.focal_length,
            search_effort=self.search_effort,
        )
        tracker.warm_up()
        return tracker
