"""Fits in progress, and how they are started: the set T of Asthana et al. (2015)."""

from dataclasses import dataclass

import numpy as np

from lineament.arrays import Floats, Ints
from lineament.model.updates import YawViews
from lineament.shapes.scheme import POINTS
from lineament.shapes.similarity import FaceSpace
from lineament.training.cascade.starts import box_start, jittered, perturbed
from lineament.training.recipe import Starts

# Between two frames, a face changes by at most this share of the way to some other face.
_MOST_SHAPE_CHANGE = 0.4


@dataclass(eq=False)
class Samples:
    """Each array has a row for each fit."""

    pictures: Ints
    """Which picture it is on."""
    shapes: Floats
    params: Floats
    """Of the 3D model. It has no columns if the cascade updates points."""
    views: Ints

    def __len__(self) -> int:
        return len(self.pictures)

    def __getitem__(self, chosen: np.ndarray) -> "Samples":
        return Samples(
            pictures=self.pictures[chosen],
            shapes=self.shapes[chosen],
            params=self.params[chosen],
            views=self.views[chosen],
        )

    def __add__(self, other: "Samples") -> "Samples":
        return Samples(
            pictures=np.concatenate([self.pictures, other.pictures]),
            shapes=np.concatenate([self.shapes, other.shapes]),
            params=np.concatenate([self.params, other.params]),
            views=np.concatenate([self.views, other.views]),
        )


class Sampler:
    """Makes samples on pictures whose true shapes it knows."""

    def __init__(
        self,
        shapes: Floats,
        starts: Starts,
        face_space: FaceSpace,
        views: YawViews | None,
        rng: np.random.Generator,
    ) -> None:
        self._starts = starts
        self._face_space = face_space
        self._views = views
        self._rng = rng
        self.truth = self._at(np.arange(len(shapes)), shapes)
        """A sample for each picture, at its true shape."""

    def true_shapes(self, samples: Samples) -> Floats:
        return self.truth.shapes[samples.pictures]

    def fresh(self, pictures: Ints) -> Samples:
        """Eq. 6: starts in a detector's box or, if the recipe says so, about the truth."""
        ranges = self._starts.ranges
        if not (self._views and ranges):
            return self._in_boxes(pictures)
        about_truth = self._rng.random(len(pictures)) < ranges.share
        boxed = self._in_boxes(pictures[~about_truth])
        near = self.truth[pictures[about_truth]]
        near.params[:] = perturbed(near.params, ranges, self._rng)
        near.shapes[:] = self._views.shape_model.project(near.params)
        near.views = self._views.of(near.params)
        return boxed + near

    def with_errors_scaled(self, samples: Samples, factor: float) -> Samples:
        truth = self.true_shapes(samples)
        return self._at(samples.pictures, truth + factor * (samples.shapes - truth))

    def with_some_tracked(self, samples: Samples) -> Samples:
        """The samples, with the recipe's share of them started as a tracked frame would be.

        A tracked face starts from a better fit than these, but it has moved and changed since.
        """
        rng = self._rng
        face_space = self._face_space
        is_tracked = rng.random(len(samples)) < self._starts.tracked_share
        tracked = samples[is_tracked]
        truth = self.true_shapes(tracked)
        strangers = rng.choice(self.truth.shapes, len(truth))
        strangers = face_space.carry(face_space.upright(strangers), truth)
        error_kept = rng.random((len(truth), 1, 1), np.float32)
        change = _MOST_SHAPE_CHANGE * rng.random((len(truth), 1, 1), np.float32)
        before = truth + error_kept * (tracked.shapes - truth) + change * (strangers - truth)
        starts = jittered(face_space, before, self._starts.tracked, rng)
        widths = face_space.width(truth)[:, None, None]
        noise = rng.standard_normal(starts.shape, np.float32) * widths
        starts += self._starts.point_noise * noise
        return samples[~is_tracked] + self._at(tracked.pictures, starts)

    def _in_boxes(self, pictures: Ints) -> Samples:
        shapes = [
            box_start(self._face_space, truth, self._starts.box, self._rng)
            for truth in self.truth.shapes[pictures]
        ]
        return self._at(pictures, np.array(shapes, np.float32).reshape(-1, POINTS, 2))

    def _at(self, pictures: Ints, shapes: Floats) -> Samples:
        params = np.zeros((len(shapes), 0), np.float32)
        views: Ints = np.zeros(len(shapes), np.int32)
        if self._views:
            params = self._views.shape_model.fit(shapes).astype(np.float32)
            views = self._views.of(params)
        return Samples(pictures=pictures, shapes=shapes, params=params, views=views)
