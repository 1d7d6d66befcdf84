"""Training the DFRM cascade: Algorithm 1 of Asthana et al. (2015)."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lineament.arrays import Floats, Ints
from lineament.backends.cpu.backend import CpuBackend
from lineament.model.stage import Filters, Stage, Update
from lineament.model.updates import Estimate, YawViews
from lineament.responses.map_model import MapModel
from lineament.responses.network import LearnedFilters
from lineament.responses.patches import HogPatches
from lineament.responses.scene import Responder, Scene
from lineament.shapes.model3d import ShapeModel3D
from lineament.shapes.scheme import POINTS
from lineament.shapes.similarity import FaceSpace
from lineament.training.cascade import regressors
from lineament.training.cascade.errors import point_errors
from lineament.training.cascade.experts import members, train_experts, train_map_model
from lineament.training.cascade.samples import Sampler, Samples
from lineament.training.cascade.shape_models import learn_shape_model_2d
from lineament.training.data.pictures import Picture
from lineament.training.progress import Progress
from lineament.training.recipe import Recipe, StageRecipe

_log = logging.getLogger(__name__)
_MAP_MODEL_SAMPLES = 5000


class _Features(NamedTuple):
    """What a stage's filters make of each sample."""

    vectors: Floats
    """Eq. 7."""
    placements: Floats
    """Where its crop lies."""


class CascadeTrainer:
    def __init__(
        self,
        recipe: Recipe,
        pictures: list[Picture],
        face_space: FaceSpace,
        shape_model: ShapeModel3D,
        network: LearnedFilters | None,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        self._recipe = recipe
        self._pictures = pictures
        self._face_space = face_space
        self._network = network
        self._rng = rng
        self._progress = progress
        self._scene = Scene(CpuBackend(), face_space, 1)
        self._steps = [stage for stage in recipe.stages for _ in range(stage.repeat)]
        self._stages: list[Stage] = []
        self._views = None
        if recipe.update == "3d":
            edges = np.radians([*recipe.view_edges_degrees, 180], dtype=np.float32)
            self._views = YawViews(shape_model, edges)
        shapes = np.array([picture.points for picture in pictures])
        self._modes = learn_shape_model_2d(face_space.upright(shapes), 2 * POINTS).modes
        self._sampler = Sampler(shapes, recipe.starts, face_space, self._views, rng)

    def train(self) -> tuple[Stage, ...]:
        pictures = np.arange(len(self._pictures)).repeat(self._recipe.starts_per_picture)
        samples = self._sampler.fresh(pictures)  # lines 1 to 3
        for index, step in enumerate(self._steps):
            title = f"Stage {index + 1} of {len(self._steps)}"
            samples = self._as_in_use(samples, index)
            if index > 0 and step is self._steps[index - 1]:
                filters = self._stages[-1].filters
                map_model = self._stages[-1].map_model
            else:
                filters = self._train_filters(step)
                map_model = self._train_map_model(filters, samples, step.components)
            features = self._features(filters, map_model, samples, title)
            update = self._train_update(samples, features, step)  # line 5
            self._stages.append(Stage(filters=filters, map_model=map_model, update=update))
            self._move(update, samples, features)  # line 6
            converged = self._converged(samples)  # line 7
            error = point_errors(samples.shapes, self._sampler.true_shapes(samples)).mean()
            _log.info("%s: error %.2f, %.0f%% converged", title, error, 100 * converged.mean())
            if converged.all() and index >= self._recipe.track_from:  # lines 8 and 9
                break
            if index + 1 < len(self._steps) and not converged.all():
                samples = samples[~converged] + self._replacements(samples.pictures[converged])
        return tuple(self._stages)

    def _replacements(self, pictures: Ints) -> Samples:
        """Lines 11 to 16: new starts on the same pictures, taken through the stages so far."""
        samples = self._sampler.fresh(pictures)
        for index, stage in enumerate(self._stages):
            samples = self._as_in_use(samples, index)
            features = self._features(stage.filters, stage.map_model, samples, "Replacements")
            self._move(stage.update, samples, features)
            samples = samples[~self._converged(samples)]
        return samples

    def _converged(self, samples: Samples) -> np.ndarray:
        truth = self._sampler.true_shapes(samples)
        rms = np.sqrt(((samples.shapes - truth) ** 2).sum(axis=-1).mean(axis=-1))
        return np.asarray(rms < self._recipe.converged * self._face_space.width(truth))

    def _as_in_use(self, samples: Samples, index: int) -> Samples:
        """The samples as step `index` will meet them in use, not only as training left them."""
        factor = self._steps[index].enlarge_errors
        if factor != 1:
            samples = self._sampler.with_errors_scaled(samples, factor)
        if index > 0 and index == self._recipe.track_from:
            samples = self._sampler.with_some_tracked(samples)
        return samples

    def _train_filters(self, step: StageRecipe) -> Filters:
        if step.filters == "network":
            assert self._network is not None
            return self._network
        if step.filters == "patches":
            return HogPatches(step.face_width, step.patch)
        view_count = len(self._views.edges) if self._views else 1
        by_view = [
            [self._pictures[index] for index in members(self._sampler.truth.views, view)]
            for view in range(view_count)
        ]
        return train_experts(step, by_view, self._scene, self._rng, self._progress)

    def _train_map_model(self, filters: Filters, samples: Samples, components: int) -> MapModel:
        few = samples[self._rng.permutation(len(samples))[:_MAP_MODEL_SAMPLES]]
        responses = self._respond(filters, few, "Response-map model")
        maps = np.concatenate([responder.maps.copy() for _, responder in responses])
        return train_map_model(maps, few.views, filters.views, components)

    def _respond(
        self, filters: Filters, samples: Samples, title: str
    ) -> Iterator[tuple[slice, Responder]]:
        """Each sample's row, with a responder that holds its maps until the next is asked for."""
        responder = filters.bind(self._scene)
        for index in self._progress(range(len(samples)), title):
            row = slice(index, index + 1)
            self._scene.load(self._pictures[samples.pictures[index]].image, samples.shapes[row])
            self._scene.views.host[:] = samples.views[row]
            responder.respond(samples.shapes[row])
            yield row, responder

    def _features(
        self, filters: Filters, map_model: MapModel, samples: Samples, title: str
    ) -> _Features:
        vectors = np.empty((len(samples), map_model.vector_size), np.float32)
        placements = np.empty((len(samples), 4), np.float32)
        backend = self._scene.backend
        for row, responder in self._respond(filters, samples, title):
            views = samples.views[row]
            map_model.project(backend, responder.maps, responder.centres, views, vectors[row])
            placements[row] = responder.placements
        return _Features(vectors=vectors, placements=placements)

    def _train_update(self, samples: Samples, features: _Features, step: StageRecipe) -> Update:
        if self._views:
            true_params = self._sampler.truth.params[samples.pictures]
            return regressors.train_parameter_update(
                vectors=features.vectors,
                changes=regressors.parameter_changes(
                    samples.params, true_params, features.placements
                ),
                sample_views=samples.views,
                views=self._views,
                ridge=step.ridge,
                margin=self._recipe.svr_margin,
            )
        return regressors.train_point_update(
            vectors=features.vectors,
            truth=self._face_space.upright(self._sampler.true_shapes(samples), by=samples.shapes),
            mean=self._face_space.mean,
            modes=self._modes[: step.modes],
            ridge=step.ridge,
            robust=step.robust,
        )

    def _move(self, update: Update, samples: Samples, features: _Features) -> None:
        """Apply an update to the samples, in place."""
        outputs = np.empty((len(samples), update.weights.shape[1]), np.float32)
        estimate = Estimate(samples.shapes, samples.params, samples.views)
        update.apply(self._scene.backend, features.vectors, features.placements, outputs, estimate)
