"""Discriminative Fitting of Response Maps: Algorithm 2 of Asthana et al. (2015)."""

from itertools import repeat

from lineament.arrays import Floats, Image
from lineament.backends.base import Backend
from lineament.fitters.base import Fit, Step
from lineament.model.model import Model
from lineament.model.stage import Stage
from lineament.model.updates import Estimate
from lineament.responses.scene import Scene
from lineament.shapes.scheme import POINTS


class Dfrm:
    def __init__(self, model: Model, backend: Backend) -> None:
        self.model, self.backend = model, backend
        self._cascades: dict[int, _Cascade] = {}

    def fit(
        self, image: Image, starts: Floats, *, tracking: bool = False, trace: bool = False
    ) -> list[Fit]:
        fits = []
        for first in range(0, len(starts), self.backend.batch):
            batch = starts[first : first + self.backend.batch]
            # Few sizes of batch, so few sets of buffers and graphs. Spare places repeat a face.
            size = 1 << (len(batch) - 1).bit_length()
            if size not in self._cascades:
                self._cascades[size] = _Cascade(self.model, self.backend, size)
            fits += self._cascades[size].fit(image, batch, tracking, trace)
        return fits


class _BoundStage:
    """A stage with the buffers that it works in."""

    def __init__(self, stage: Stage, scene: Scene) -> None:
        self.stage, self.responder = stage, stage.filters.bind(scene)
        self.vectors = scene.backend.zeros(scene.faces, stage.map_model.vector_size)
        self.outputs = scene.backend.zeros(scene.faces, stage.update.weights.shape[1])


class _Cascade:
    """A model's stages for a fixed number of faces."""

    def __init__(self, model: Model, backend: Backend, faces: int) -> None:
        self._model, self._backend, count = model, backend, len(model.stages)
        self._scene = scene = Scene(backend, model.face_space, faces)
        self._stages = [_BoundStage(stage, scene) for stage in model.stages]
        self._starts = backend.shared(faces, POINTS, 2)
        self._params = backend.shared(faces, model.views.shape_model.size if model.views else 1)
        self._shapes = backend.shared(count, faces, POINTS, 2)
        self._responses = backend.shared(count, faces, POINTS)

        inputs = [scene.pyramids, scene.regions, self._starts]
        inputs += [self._params, scene.views] if model.views else []
        outputs = [self._shapes, self._responses]
        self._from_box = backend.record(lambda: self._run(0), inputs, outputs)
        self._from_last = backend.record(lambda: self._run(model.track_from), inputs, outputs)

    def _run(self, first: int) -> None:
        """Lines 3 to 7 of Algorithm 2. On the GPU, this loop is what the graph captures."""
        backend, shapes, views = self._backend, self._starts.device, self._scene.views.device
        for index in range(first, len(self._stages)):
            bound = self._stages[index]
            stage, seen = bound.stage, bound.responder
            seen.respond(shapes)
            stage.map_model.project(backend, seen.maps, seen.centres, views, bound.vectors)
            shapes, responses = self._shapes.device[index], self._responses.device[index]
            estimate = Estimate(shapes, self._params.device, views)
            stage.update.apply(backend, bound.vectors, seen.placements, bound.outputs, estimate)
            seen.read(shapes, responses)

    def fit(self, image: Image, starts: Floats, tracking: bool, trace: bool) -> list[Fit]:
        model, padded = self._model, self._starts.host
        padded[: len(starts)], padded[len(starts) :] = starts, starts[0]
        self._scene.load(image, padded, tracking)
        if model.views:  # line 1
            self._params.host[:] = params = model.views.shape_model.fit(padded, steps=3)
            self._scene.views.host[:] = model.views.of(params)
        (self._from_last if tracking else self._from_box)()

        first = model.track_from if tracking else 0
        traces = self._trace(first) if trace else [()] * len(starts)
        fits = []
        for face, start in enumerate(starts):
            shapes, responses = self._shapes.host[first:, face], self._responses.host[first:, face]
            best = int(responses.sum(axis=1).argmax()) if model.keep_best else -1  # lines 8 to 10
            found = shapes[best].copy(), *model.confidence.of(responses), responses[best].copy()
            fits.append(Fit(*found, start.copy(), traces[face], chosen=best))
        return fits

    def _trace(self, first: int) -> list[tuple[Step, ...]]:
        shapes, responses = self._shapes.host.copy(), self._responses.host.copy()
        by_stage = [
            map(Step, shapes[index], responses[index], bound.responder.fetch(), repeat(bound.stage))
            for index, bound in enumerate(self._stages[first:], first)
        ]
        return list(zip(*by_stage, strict=True))
