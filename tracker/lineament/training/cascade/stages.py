"""Training the DFRM cascade: Algorithm 1 of Asthana et al. (2015)."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, fields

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
from lineament.shapes.scheme import POINTS, error_over_eye_span
from lineament.shapes.similarity import FaceSpace
from lineament.training.cascade import regressors
from lineament.training.cascade.experts import members, train_experts, train_map_model
from lineament.training.cascade.shape_models import learn_shape_model_2d
from lineament.training.cascade.starts import box_start, jittered, perturbed
from lineament.training.data.pictures import Picture
from lineament.training.progress import Progress, silent
from lineament.training.recipe import Recipe, StageRecipe

_log = logging.getLogger(__name__)
_MAP_MODEL_SAMPLES = 5000


@dataclass(eq=False)
class Samples:
    """Fits in progress: the paper's set T."""

    pictures: Ints
    shapes: Floats
    params: Floats
    views: Ints

    def __len__(self) -> int:
        return len(self.pictures)

    def __getitem__(self, chosen: np.ndarray) -> "Samples":
        return Samples(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def __add__(self, other: "Samples") -> "Samples":
        pairs = ([getattr(part, field.name) for part in (self, other)] for field in fields(self))
        return Samples(*map(np.concatenate, pairs))


class CascadeTrainer:
    def __init__(
        self,
        recipe: Recipe,
        pictures: list[Picture],
        face_space: FaceSpace,
        shape_model: ShapeModel3D,
        network: LearnedFilters | None,
        progress: Progress = silent,
    ) -> None:
        self._recipe, self._pictures, self._face_space = recipe, pictures, face_space
        self._network, self._progress = network, progress
        self._rng = np.random.default_rng([recipe.seed, 1])
        self._scene = Scene(CpuBackend(), face_space, 1)
        self._truth = np.array([picture.points for picture in pictures])
        self._modes = learn_shape_model_2d(face_space.upright(self._truth), 2 * POINTS).modes
        self._stages: list[Stage] = []
        self._settings = [stage for stage in recipe.stages for _ in range(stage.repeat)]
        self._views = None
        if recipe.update == "3d":
            edges = np.radians([*recipe.view_edges_degrees, 180], dtype=np.float32)
            self._views = YawViews(shape_model, edges)
        self._true = self._samples(np.arange(len(pictures)), self._truth)

    def train(self) -> tuple[Stage, ...]:
        everyone = np.arange(len(self._pictures)).repeat(self._recipe.starts_per_picture)
        samples = self._fresh(everyone)  # lines 1 to 3
        for index, settings in enumerate(self._settings):
            samples = self._prepared(samples, index)
            if index and settings is self._settings[index - 1]:
                filters, map_model = self._stages[-1].filters, self._stages[-1].map_model
            else:
                filters = self._train_filters(settings)
                map_model = self._train_map_model(filters, samples, settings.components)
            title = f"Stage {index + 1} of {len(self._settings)}"
            vectors, placements = self._look(filters, map_model, samples, title)
            update = self._train_update(samples, vectors, placements, settings)  # line 5
            self._stages.append(Stage(filters, map_model, update))
            self._move(update, samples, vectors, placements)  # line 6
            error = error_over_eye_span(samples.shapes, self._truth[samples.pictures]).mean()
            converged = self._converged(samples)  # line 7
            _log.info("%s: error %.2f, %.0f%% converged", title, error, 100 * converged.mean())
            if converged.all() and index >= self._recipe.track_from:  # lines 8 and 9
                break
            if index + 1 < len(self._settings) and not converged.all():
                samples = samples[~converged] + self._replacements(samples.pictures[converged])
        return tuple(self._stages)

    def _replacements(self, pictures: Ints) -> Samples:
        """Lines 11 to 16: new starts on the same pictures, taken through the stages so far."""
        samples = self._fresh(pictures)
        for index, stage in enumerate(self._stages):
            samples = self._prepared(samples, index)
            seen = self._look(stage.filters, stage.map_model, samples, "Replacements")
            self._move(stage.update, samples, *seen)
            samples = samples[~self._converged(samples)]
        return samples

    def _converged(self, samples: Samples) -> np.ndarray:
        truth = self._truth[samples.pictures]
        squared = ((samples.shapes - truth) ** 2).sum(axis=-1).mean(axis=-1)
        return np.asarray(np.sqrt(squared) < self._recipe.converged * self._face_space.width(truth))

    def _samples(self, pictures: Ints, shapes: Floats) -> Samples:
        params = np.zeros((len(shapes), 0), np.float32)
        views: Ints = np.zeros(len(shapes), np.int32)
        if self._views:
            params = self._views.shape_model.fit(shapes).astype(np.float32)
            views = self._views.of(params)
        return Samples(pictures, shapes, params, views)

    def _fresh(self, pictures: Ints) -> Samples:
        """Eq. 6: starts in a detector's box or, if the recipe says so, about the truth."""
        starts, rng = self._recipe.starts, self._rng
        about_truth = np.zeros(len(pictures), bool)
        if self._views and starts.ranges:
            about_truth = rng.random(len(pictures)) < starts.ranges.share
        boxed = pictures[~about_truth]
        shapes = [
            box_start(self._face_space, truth, starts.box, rng) for truth in self._truth[boxed]
        ]
        samples = self._samples(
            boxed, np.array(shapes, np.float32).reshape(-1, *self._truth.shape[1:])
        )
        if self._views and starts.ranges:
            near = self._true[pictures[about_truth]]
            near.params[:] = perturbed(near.params, starts.ranges, rng)
            near.shapes[:] = self._views.shape_model.project(near.params)
            near.views = self._views.of(near.params)
            samples += near
        return samples

    def _prepared(self, samples: Samples, index: int) -> Samples:
        """The samples as stage `index` will meet them in use, not only as training left them."""
        recipe, rng, face_space = self._recipe, self._rng, self._face_space
        truth = self._truth[samples.pictures]
        if (factor := self._settings[index].enlarge_errors) != 1:
            samples = self._samples(samples.pictures, truth + factor * (samples.shapes - truth))
        if index != recipe.track_from or index == 0:
            return samples
        # A tracked face starts from a better fit than these, but it has moved and changed since.
        tracked = rng.random(len(samples)) < recipe.starts.tracked_share
        truth, fitted = truth[tracked], samples.shapes[tracked]
        other = face_space.carry(face_space.upright(rng.choice(self._truth, len(truth))), truth)
        left_over, change = rng.random((2, len(truth), 1, 1), np.float32)
        before = truth + left_over * (fitted - truth) + 0.4 * change * (other - truth)
        starts = jittered(face_space, before, recipe.starts.tracked, rng)
        noise = (
            rng.standard_normal(starts.shape, np.float32) * face_space.width(truth)[:, None, None]
        )
        starts += recipe.starts.point_noise * noise
        return samples[~tracked] + self._samples(samples.pictures[tracked], starts)

    def _train_filters(self, settings: StageRecipe) -> Filters:
        if settings.filters == "network":
            assert self._network is not None
            return self._network
        if settings.filters == "patches":
            return HogPatches(settings.face_width, settings.patch)
        by_view = [
            [self._pictures[index] for index in members(self._true.views, view)]
            for view in range(len(self._views.edges) if self._views else 1)
        ]
        return train_experts(settings, by_view, self._scene, self._rng, self._progress)

    def _train_map_model(self, filters: Filters, samples: Samples, components: int) -> MapModel:
        few = samples[self._rng.permutation(len(samples))[:_MAP_MODEL_SAMPLES]]
        responses = self._respond(filters, few, "Response-map model")
        maps = np.concatenate([seen.maps.copy() for _, seen in responses])
        return train_map_model(maps, few.views, filters.views, components)

    def _respond(
        self, filters: Filters, samples: Samples, title: str
    ) -> Iterator[tuple[slice, Responder]]:
        responder = filters.bind(self._scene)
        for index in self._progress(range(len(samples)), title):
            one = slice(index, index + 1)
            self._scene.load(self._pictures[samples.pictures[index]].image, samples.shapes[one])
            self._scene.views.host[:] = samples.views[one]
            responder.respond(samples.shapes[one])
            yield one, responder

    def _look(
        self, filters: Filters, map_model: MapModel, samples: Samples, title: str
    ) -> tuple[Floats, Floats]:
        """Eq. 7 for every sample, and the placement of its crop."""
        vectors = np.empty((len(samples), map_model.vector_size), np.float32)
        placements, backend = np.empty((len(samples), 4), np.float32), self._scene.backend
        for one, seen in self._respond(filters, samples, title):
            map_model.project(backend, seen.maps, seen.centres, samples.views[one], vectors[one])
            placements[one] = seen.placements
        return vectors, placements

    def _train_update(
        self, samples: Samples, vectors: Floats, placements: Floats, settings: StageRecipe
    ) -> Update:
        ridge, modes = settings.ridge, self._modes[: settings.modes]
        if self._views:
            truth = self._true.params[samples.pictures]
            changes = regressors.parameter_changes(samples.params, truth, placements)
            return regressors.train_parameter_update(
                vectors, changes, samples.views, self._views, ridge, self._recipe.svr_margin
            )
        truth = self._face_space.upright(self._truth[samples.pictures], by=samples.shapes)
        return regressors.train_point_update(
            vectors, truth, self._face_space.mean, modes, ridge, settings.robust
        )

    def _move(self, update: Update, samples: Samples, vectors: Floats, placements: Floats) -> None:
        outputs = np.empty((len(samples), update.weights.shape[1]), np.float32)
        estimate = Estimate(samples.shapes, samples.params, samples.views)
        update.apply(self._scene.backend, vectors, placements, outputs, estimate)
