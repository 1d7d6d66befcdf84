"""Generative Fitting of Response Maps: Section IV-B of Asthana et al. (2015).

Both optimisers are inverse compositional Gauss-Newton. They differ only in the normal equations.
"""

import bisect
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter

import numpy as np
from threadpoolctl import ThreadpoolController

from lineament.arrays import Floats, Image
from lineament.backends.base import Backend
from lineament.backends.cpu.linear import solve_normal
from lineament.fitters.base import Fit, Step
from lineament.fitters.dfrm import Dfrm
from lineament.model.model import Model
from lineament.responses.holistic import Fusion, TextureModel
from lineament.responses.holistic_kernels import map_gradients, normal_equations
from lineament.responses.scene import Viewer
from lineament.shapes.pose import PoseSolver
from lineament.shapes.scheme import POINTS

_CONVERGED = 5e-4  # RMS move of the points, in face widths


def _product(backend: Backend, *matrices: Floats) -> Callable[[Floats], Floats]:
    """A call that multiplies a vector by each matrix in turn, on the back end."""
    sizes = [matrices[0].shape[1], *map(len, matrices)]
    vectors, view = [backend.shared(1, size) for size in sizes], backend.zeros(1, dtype=np.int32)
    steps = [
        (
            source.device,
            backend.copy(matrix[None].astype(np.float32)),
            backend.zeros(1, len(matrix)),
            view,
            out.device,
        )
        for matrix, source, out in zip(matrices, vectors, vectors[1:], strict=False)
    ]

    def work() -> None:
        for step in steps:
            backend.regress(*step)

    run = backend.record(work, vectors[:1], vectors[-1:])

    def multiply(vector: Floats) -> Floats:
        vectors[0].host[0] = vector
        run()
        return np.array(vectors[-1].host[0])

    return multiply


class Optimiser(ABC):
    def __init__(self, model: TextureModel, backend: Backend) -> None:
        self.model, self._shape_model = model, model.maps.shape_model
        self._in_span = _product(backend, model.basis, model.basis.T)

    def reconstruct(self, texture: Floats) -> Floats:
        return self.model.mean + self._in_span(texture - self.model.mean)

    def gradients(self, texture: Floats) -> Floats:
        maps = self.model.maps
        return map_gradients(texture.reshape(POINTS, maps.support, -1).copy(), maps.experts.spacing)

    @abstractmethod
    def linearise(self, texture: Floats) -> tuple[Floats, Floats]:
        """J'J and J'r, for a small warp of the template by the shape's parameters."""

    def optimise(self, maps: Floats, centres: Floats, start: Floats, fusion: Fusion) -> Floats:
        """A better shape, in face units; or `start`, if the mesh folds or no step can be found."""
        shape_model, mesh = self._shape_model, self.model.maps.mesh
        prior = (fusion.prior * shape_model.precisions).astype(np.float32)
        params = first = shape_model.params(start)
        for _ in range(fusion.iterations):
            shape = shape_model.shapes(params)
            hessian, pull = self.linearise(self.model.maps.texture(maps, centres, shape))
            # To first order, what composing with the inverse of each mode's warp does to `params`.
            moves = shape_model.modes.transpose(1, 0, 2) @ mesh.local_affines(shape)
            compose = -shape_model.basis @ moves.transpose(0, 2, 1).reshape(2 * POINTS, -1)
            hessian = hessian + (compose.T * (prior + fusion.anchor)) @ compose
            pull = pull - compose.T @ (prior * params + fusion.anchor * (params - first))
            change = compose @ solve_normal(hessian, pull).astype(np.float32)
            params = params + change
            if not np.abs(params).max() < POINTS:  # a singular Hessian's NaN included
                return start
            if change @ change < POINTS * _CONVERGED**2:
                break
        shape = shape_model.shapes(params)
        return start if mesh.folds(start, shape) else shape


class Alternating(Optimiser):
    """Eq. 17: reconstruct the texture, then align to that reconstruction."""

    def linearise(self, texture: Floats) -> tuple[Floats, Floats]:
        mesh, basis = self.model.maps.mesh, self._shape_model.basis
        template = self.reconstruct(texture)
        hessian, pull = normal_equations(
            self.gradients(template),
            texture - template,
            mesh.corners,
            mesh.shares,
            mesh.by_triangle,
        )
        return basis @ hessian @ basis.T, basis @ pull


class ProjectOut(Optimiser):
    """Eq. 16: align to the mean texture, ignoring whatever the texture basis can explain."""

    def __init__(self, model: TextureModel, backend: Backend) -> None:
        super().__init__(model, backend)
        flows = model.maps.mesh.matrix @ self._shape_model.modes
        jacobian = (flows * self.gradients(model.mean)).sum(axis=-1)
        jacobian -= jacobian @ model.basis.T @ model.basis
        self._hessian, self._pull = jacobian @ jacobian.T, _product(backend, jacobian)

    def linearise(self, texture: Floats) -> tuple[Floats, Floats]:
        return self._hessian, self._pull(texture - self.model.mean)


class Gfrm:
    """GFRM from any shape. As a fitter, it refines what DFRM found."""

    def __init__(self, model: Model, backend: Backend, alternating: bool) -> None:
        assert model.holistic is not None
        self._holistic, self._pools = model.holistic, ThreadpoolController().select(user_api="blas")
        self.fusion = model.holistic.alternating if alternating else model.holistic.project_out
        self._dfrm, self._poses = Dfrm(model, backend), PoseSolver(model.shape_model)
        kind = Alternating if alternating else ProjectOut
        self._views = [
            (Viewer(view.maps.experts, backend, model.face_space), kind(view, backend))
            for view in model.holistic.views
        ]

    def refine(self, image: Image, start: Floats, fusion: Fusion, trace: bool = False) -> Step:
        """Filter the image once around `start`, and optimise on those maps."""
        edges = self._holistic.view_edges
        view = bisect.bisect(edges, self._poses.yaw(start)) if edges else 0
        viewer, optimiser = self._views[view]
        response_maps = viewer.look(image, start)
        with self._pools.limit(limits=1):  # BLAS's other threads would only spin on such small sums
            shape = optimiser.optimise(
                response_maps.maps, response_maps.centres, response_maps.centres, fusion
            )
        points = start + fusion.blend * (
            response_maps.to_image(shape) - response_maps.to_image(response_maps.centres)
        )
        step = Step.of(response_maps, points.astype(np.float32))
        if not trace:
            return step
        maps = optimiser.model.maps
        texture = maps.texture(response_maps.maps, response_maps.centres, shape)
        textures = np.array([texture, optimiser.reconstruct(texture)])
        return replace(step, textures=textures.reshape(2, POINTS, maps.support, -1))

    def fit(
        self, image: Image, starts: Floats, *, tracking: bool = False, trace: bool = False
    ) -> list[Fit]:
        fits = []
        for fit in self._dfrm.fit(image, starts, tracking=tracking, trace=True):
            began, judge = perf_counter(), fit.steps[fit.chosen].response_maps
            step = self.refine(image, fit.points, self.fusion, trace)
            # DFRM's own experts judge, so the score is never below that of the shape it gave.
            if judge.responses_at(step.points).mean() < fit.score:
                step = step.moved_to(fit.points)
            refined = fit.moved_to(step.points, (*fit.steps, step) if trace else ())
            chosen = fit.chosen % len(fit.steps)
            fits.append(replace(refined, chosen=chosen, refining_seconds=perf_counter() - began))
        return fits
