import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import model, portrait_fit
from lineament.shapes import scheme
from lineament.shapes.boxes import box_around, shape_in_box, typical_box
from lineament.shapes.mesh import PiecewiseAffine, triangulate, warp_map
from lineament.shapes.model3d import rotation
from lineament.shapes.pose import Pose, PoseSolver
from lineament.shapes.similarity import as_complex, as_points

angles = st.floats(-35, 35)


def test_mirroring_keeps_the_order_of_points():
    face_space = model("hog").face_space
    face = portrait_fit().points
    mirrored = scheme.mirror(face)
    assert np.array_equal(scheme.MIRRORED[scheme.MIRRORED], np.arange(68))
    assert np.allclose(mirrored[:, 1].mean(), face[:, 1].mean())
    assert np.abs(face_space.upright(mirrored) - face_space.mean).max() < 0.1


@given(st.floats(-3, 3), st.floats(0.1, 9), st.floats(-900, 900))
def test_face_units_ignore_any_similarity(angle, scale, shift):
    face_space = model("hog").face_space
    face = portrait_fit().points
    moved = as_points(as_complex(face) * scale * np.exp(1j * angle) + shift)
    assert np.allclose(face_space.upright(moved), face_space.upright(face), atol=1e-3)
    assert np.allclose(face_space.carry(face_space.upright(moved), moved), moved, atol=1e-2)


def test_a_box_gives_back_its_own_typical_box():
    face_space = model("hog").face_space
    box = (10, 20, 110, 120)
    assert np.allclose(typical_box(face_space, shape_in_box(face_space, box)), box, atol=1e-3)


@given(st.floats(-1.6, 1.6))
def test_a_box_around_a_rolled_face_gives_that_face(roll):
    face_space = model("hog").face_space
    shape = shape_in_box(face_space, box_around(50, 70, 90, roll), roll)
    assert np.allclose((*shape.mean(axis=0), face_space.width(shape)), (50, 70, 90), atol=1e-2)


def test_3d_jacobian_and_step_match_numpy():
    shape_model = model("paper").shape_model
    params = np.array([[120, 0.2, -0.4, 0.7, 50, 60, *np.linspace(-1, 1, 10)]])
    nudged = params + 1e-6 * np.eye(16)
    numeric = (shape_model.project(nudged) - shape_model.project(params)).reshape(16, -1) / 1e-6
    shape, jacobian = shape_model.linearise(params[0])
    assert np.allclose(shape, shape_model.project(params)[0])
    assert np.allclose(jacobian, numeric, atol=1e-3)

    targets = shape + np.random.default_rng(0).normal(0, 3, (68, 2))
    prior = np.arange(1.0, 17)
    right_side = jacobian @ (targets - shape).ravel() - prior * params[0]
    expected = params[0] + np.linalg.solve(jacobian @ jacobian.T + np.diag(prior), right_side)
    shape_model.approach(params[0], targets, prior)
    assert np.allclose(params[0], expected)


@given(angles, angles, st.floats(-170, 170))
def test_3d_fit_recovers_a_pose(pitch, yaw, roll):
    shape_model = model("paper").shape_model
    params = np.array([[150, *np.radians([pitch, yaw, roll]), 300, 200, *np.zeros(10)]])
    assert np.allclose(
        shape_model.fit(shape_model.project(params))[:, 1:4], params[:, 1:4], atol=0.02
    )


@given(angles, angles, st.floats(-60, 60), st.floats(-400, 400))
def test_pose_of_a_head_under_a_pinhole_camera(yaw, pitch, roll, aside):
    shape_model = model("hog").shape_model
    focal = 3000
    head = shape_model.mean * 90 / scheme.eye_span(shape_model.mean)
    head[:, 2] *= 45 / (head[36, 2] - head[30, 2])
    placed = head @ rotation(np.radians([pitch, yaw, roll])).T + (aside, 100, 2000)
    points = (focal * placed[:, :2] / placed[:, 2:] + (959.5, 539.5)).astype(np.float32)
    pose = PoseSolver(shape_model).solve(points, 1920, 1080, focal)
    assert np.allclose((pose.yaw, pose.pitch, pose.roll), (yaw, pitch, roll), atol=2.5)
    assert np.allclose(pose.position, (aside, 100, 2000), rtol=0.06, atol=8)


@given(angles, angles, angles)
def test_a_pose_relative_to_itself_is_zero(yaw, pitch, roll):
    pose = Pose(yaw, pitch, roll, (1, 2, 3))
    zero = pose.relative_to(pose)
    same = pose.relative_to(Pose(0, 0, 0, (0, 0, 0)))
    assert np.allclose((zero.yaw, zero.pitch, zero.roll, *zero.position), 0, atol=1e-6)
    assert (same.yaw, same.pitch, same.roll) == pytest.approx((yaw, pitch, roll), abs=1e-6)


def test_piecewise_affine_warps_reproduce_an_affine_map():
    mean = model("hog").face_space.mean
    linear = np.array([[1.1, 0.2], [-0.1, 0.9]])
    places = np.random.default_rng(0).uniform(-0.7, 0.7, (300, 2))
    mesh = PiecewiseAffine(mean, places)
    assert 50 < mesh.inside.sum() < 250
    assert np.allclose(mesh.warp(mean).T, places, atol=1e-5)
    assert np.allclose(
        mesh.warp(mean @ linear).T[mesh.inside], (places @ linear)[mesh.inside], atol=1e-5
    )
    assert np.allclose(mesh.local_affines(mean @ linear), linear, atol=1e-5)

    target = mean * 80 + 50
    painted = warp_map(target @ linear + 30, target, triangulate(target), (100, 100))
    rows, columns = np.nonzero(painted[..., 0] != -1)
    assert len(rows) > 4000
    assert np.allclose(
        painted[rows, columns], np.column_stack([columns, rows]) @ linear + 30, atol=1e-2
    )


@given(st.floats(-90, 90), angles, st.floats(-180, 180), st.floats(-200, 200))
def test_lifting_a_heads_picture_gives_the_head_back(yaw, pitch, roll, aside):
    shape_model = model("hog").shape_model
    head = shape_model.mean * 90 / scheme.eye_span(shape_model.mean)
    head[:, 2] *= 45 / (head[36, 2] - head[30, 2])
    pose = Pose(yaw=yaw, pitch=pitch, roll=roll, position=(aside, 50, 600))
    placed = head @ pose.rotation.T + pose.position
    points = (500 * placed[:, :2] / placed[:, 2:] + (319.5, 239.5)).astype(np.float32)
    assert np.allclose(PoseSolver(shape_model).lift(points, pose, 640, 480, 500), placed, atol=0.01)
