"""Learning the pose's correction, from fits to faces whose rotation is labelled."""

from collections.abc import Sequence

import numpy as np

from lineament.arrays import Floats
from lineament.backends.cpu.backend import CpuBackend
from lineament.fitters.dfrm import Dfrm
from lineament.model.model import Model
from lineament.shapes import scheme
from lineament.shapes.model3d import ShapeModel3D, rotation
from lineament.shapes.pose import PoseCorrection, PoseSolver
from lineament.shapes.scheme import POINTS, mirror
from lineament.training.cascade.errors import point_errors
from lineament.training.cascade.starts import box_start
from lineament.training.data.faces import LabelledFace
from lineament.training.data.pictures import read_picture
from lineament.training.progress import Progress
from lineament.training.recipe import Jitter

FEWEST_POSES = 200

_BOX = Jitter(shift=0.03, scale=0.05, roll_degrees=5)
_FAILED_ERROR = 25  # % of the face's size
_FRONTAL = np.cos(np.radians(30))
_MIRROR = np.diag([-1, 1, 1])
_INNER = slice(len(scheme.JAW), POINTS)
_RIDGE = 1e-4


def train_pose_correction(
    model: Model, faces: Sequence[LabelledFace], rng: np.random.Generator, progress: Progress
) -> PoseCorrection | None:
    """None if too few of the faces have a rotation. It learns from fits, and so their errors."""
    posed = [face for face in faces if face.rotation is not None]
    if len(posed) < FEWEST_POSES:
        return None
    fitter = Dfrm(model, CpuBackend())
    shapes = []
    rotations = []
    for face in progress(posed, "Pose"):
        picture = read_picture(face, model.face_space)
        start = box_start(model.face_space, picture.points, _BOX, rng)
        (first,) = fitter.fit(picture.image, start[None])
        (fit,) = fitter.fit(picture.image, first.points[None], tracking=True)
        if point_errors(fit.points, picture.points).mean() < _FAILED_ERROR:
            shapes.append(fit.points)
            rotations.append(face.rotation)
    if len(shapes) < FEWEST_POSES:
        return None
    return learn_correction(model.shape_model, np.array(shapes), np.array(rotations))


def learn_correction(model: ShapeModel3D, shapes: Floats, rotations: Floats) -> PoseCorrection:
    """A ridge regression of what the 3D model's own camera gets wrong."""
    shapes = np.concatenate([shapes, mirror(shapes)])
    rotations = np.concatenate([rotations, _MIRROR @ rotations @ _MIRROR])
    turns, _ = model.face_space.place(shapes)
    rotations = rotation(np.angle(turns) * (0, 0, -1)) @ rotations
    upright = model.face_space.upright(shapes).astype(np.float64)

    solver = PoseSolver(model)
    found = np.einsum("rcpa,fpa->frc", solver.weights, upright)
    wanted = _cameras(solver.head, upright, _with_our_zero(rotations, found))

    inputs = upright.reshape(len(upright), -1)
    gram = inputs.T @ inputs / len(inputs) + _RIDGE * np.eye(2 * POINTS)
    errors = (wanted - found).reshape(len(inputs), -1)
    weights = np.linalg.solve(gram, inputs.T @ errors / len(inputs))
    return PoseCorrection(weights.T.reshape(solver.weights.shape).astype(np.float32, order="C"))


def _with_our_zero(rotations: Floats, cameras: Floats) -> Floats:
    """Datasets differ in the pitch that they call level. Frontal faces keep the 3D model's."""
    frontal = rotations[:, 2, 2] > _FRONTAL
    if not frontal.any():
        return rotations
    ours = np.arctan2(-cameras[frontal, 1, 2], cameras[frontal, 1, 1])
    theirs = np.arctan2(-rotations[frontal, 1, 2], rotations[frontal, 1, 1])
    return rotations @ rotation(np.array([np.mean(ours - theirs), 0, 0]))


def _cameras(head: Floats, shapes: Floats, rotations: Floats) -> Floats:
    """`(faces, 2, 4)`: each rotation, with the scale and shift that lay the head on the shape."""
    seen = head[_INNER] @ rotations[:, :2].mT
    inner = shapes[:, _INNER]
    centred = seen - seen.mean(axis=1, keepdims=True)
    scales = (centred * inner).sum(axis=(1, 2)) / (centred**2).sum(axis=(1, 2))
    shifts = inner.mean(axis=1) - scales[:, None] * seen.mean(axis=1)
    return np.concatenate([scales[:, None, None] * rotations[:, :2], shifts[..., None]], axis=2)
