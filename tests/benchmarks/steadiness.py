"""How tracking holds, beside MediaPipe: `uv run tests/benchmarks/steadiness.py [SUITE ...]`.

The suites are lock, jitter, pose, arrivals, stills and occlusion. MODEL in the environment picks a model.
"""

import os
import sys
from collections import defaultdict

import cv2
import numpy as np
from peers import DATA, OUR_SIX, THEIR_SIX, MediaPipe, decode, run_lineament

import lineament
from lineament.hindsight import Hindsight
from lineament.shapes.scheme import error_over_eye_span
from lineament.sources.images import read_image
from lineament.training.data.datasets import read_dataset

MODEL = os.environ.get("MODEL", "default")


def apart(six, other):
    """In % of the other's eye span."""
    return (
        100
        * np.linalg.norm(six - other, axis=-1).mean(axis=-1)
        / np.linalg.norm(other[..., 3, :] - other[..., 0, :], axis=-1)
    )


def lock(peer):
    tracker = lineament.Tracker(model=MODEL, device="cpu")
    for path in sorted((DATA / "clips").iterdir()):
        images, times = decode(path)
        ours = run_lineament(tracker, images, times).faces
        theirs = peer.run(images, 4 if "three" in path.name else 1).faces
        held = [
            any(apart(face.points[OUR_SIX], mesh[THEIR_SIX, :2]) < 15 for face in faces)
            for faces, meshes in zip(ours, theirs, strict=True)
            for mesh in meshes
        ]
        ids = sorted({face.id for faces in ours for face in faces})
        counts = f"faces found {sum(map(len, ours))}, by MediaPipe {len(held)}"
        print(
            f"{path.name:36} lock {100 * np.mean(held or [np.nan]):5.1f}%  {counts}, ids {ids}",
            flush=True,
        )


def swinging_clip(face, rng):
    """45 frames at rest, then 45 swinging by 90 px at 1 Hz."""
    image = read_image(face.image)
    scale = 200 / np.ptp(face.points[:, 0])
    shifts = np.concatenate([np.zeros(45), 90 * np.sin(2 * np.pi * np.arange(45) / 30)])
    images = []
    for shift in shifts:
        move = np.column_stack(
            [scale * np.eye(2), (320 + shift, 240) - scale * face.points.mean(axis=0)]
        )
        clean = cv2.warpAffine(image, move, (640, 480), borderMode=cv2.BORDER_REPLICATE)
        images.append(
            (clean + 4 * rng.standard_normal(clean.shape, np.float32))
            .clip(0, 255)
            .round()
            .astype(np.uint8)
        )
    return images, shifts


def jitter(peer, folder="common"):
    smooth, raw = (
        lineament.Tracker(model=MODEL, device="cpu", max_faces=1, smoothing=s) for s in (1, 0)
    )
    rng = np.random.default_rng(0)
    results = defaultdict(list)
    faces = read_dataset(DATA / "300w" / folder)
    for face in faces[:: len(faces) // 30][:30]:
        images, shifts = swinging_clip(face, rng)
        tracks = {
            "MediaPipe": [
                [mesh[THEIR_SIX, :2] for mesh in found] for found in peer.run(images).faces
            ]
        }
        for name, tracker in (("ours", smooth), ("ours, unsmoothed", raw)):
            tracks[name] = [
                [f.points[OUR_SIX] for f in found] for found in run_lineament(tracker, images).faces
            ]
        smooth.reset()
        frames = (lineament.Frame(image, index / 30) for index, image in enumerate(images))
        tracks["ours, hindsight"] = [
            [f.points[OUR_SIX] for f in result.faces]
            for result in Hindsight(smooth).results(frames)
        ]
        for name, track in tracks.items():
            if all(track[15:]):
                six = np.array([found[0] for found in track[15:]])
                carried = six[:30].mean(axis=0) + shifts[45:, None, None] * (1, 0)
                results[name].append(
                    (apart(six[1:30], six[:29]).mean(), apart(six[30:], carried).mean())
                )
    for name, rows in results.items():
        print(
            f"{name:18} jitter, error in motion: {np.median(rows, axis=0).round(3)} on {len(rows)} faces"
        )


def mesh_angles(meshes):
    """Yaw and pitch of each mesh, from its best rotation out of the clip's most frontal one."""
    centred = meshes - meshes.mean(axis=1, keepdims=True)
    frontal = centred[np.abs(centred[:, 33, 2] - centred[:, 263, 2]).argmin()]
    left, _, right = np.linalg.svd(centred.mT @ frontal)
    turn = left @ right
    return np.degrees([np.arctan2(-turn[:, 2, 0], turn[:, 2, 2]), np.arcsin(turn[:, 2, 1])]).T


def pose(peer):
    tracker = lineament.Tracker(model=MODEL, device="cpu", max_faces=1)
    images, times = decode(DATA / "clips" / "webcam_head_turns.avi")
    runs = [
        run_lineament(tracker, clip, times).faces
        for clip in (images, [image[:, ::-1] for image in images])
    ]
    rows = [row for row in zip(*runs, peer.run(images).faces, strict=True) if all(row)]
    ours, mirrored = (
        np.array([(row[n][0].pose.yaw, row[n][0].pose.pitch) for row in rows]) for n in (0, 1)
    )
    theirs = mesh_angles(np.array([row[2][0] for row in rows]))
    for index, name in enumerate(("yaw", "pitch")):
        x = theirs[:, index]
        y = ours[:, index]
        print(
            f"{name}: correlation {np.corrcoef(x, y)[0, 1]:.3f}, slope {np.polyfit(x, y, 1)[0]:.2f}"
        )
    print(
        f"yaw plus the mirrored clip's: {np.abs(ours[:, 0] + mirrored[:, 0]).mean():.2f} degrees on average"
    )

    errors = []
    missed = 0
    tracker.max_faces = 4
    for face in read_dataset(DATA / "300w" / "common")[::28]:
        image = cv2.copyMakeBorder(read_image(face.image), *[60] * 4, cv2.BORDER_REPLICATE)
        rolls = {}
        for angle in (0, -60, -45, -30, -15, 15, 30, 45, 60):
            move = cv2.getRotationMatrix2D((image.shape[1] / 2, image.shape[0] / 2), -angle, 1)
            tracker.reset()
            found = tracker.update(cv2.warpAffine(image, move, image.shape[1::-1]))
            nose = move @ [*face.points[30] + 60, 1]  # some photographs hold other people too
            found = [f for f in found if np.linalg.norm(f.points[30] - nose) < 30]
            missed += not found
            rolls |= {angle: found[0].pose.roll} if found else {}
        errors += [abs(roll - rolls[0] - angle) for angle, roll in rolls.items() if angle]
    print(
        f"roll to 60 degrees: mean {np.mean(errors):.2f}, worst {max(errors):.2f}; {missed} not found"
    )


def arrivals(_peer):
    """A photographed face is pasted beside the one in a clip, at a random moment."""
    tracker = lineament.Tracker(model=MODEL, device="cpu")
    rng = np.random.default_rng(0)
    faces = read_dataset(DATA / "300w" / "common")[::70]
    for name in ("webcam_head_turns.avi", "moving_camera_720p.mp4"):
        images, _ = decode(DATA / "clips" / name, 220)
        height, width = images[0].shape[:2]
        for kind, size, roll in (
            ("a fifth of the frame", height / 5, 0),
            ("50 px", 50, 0),
            ("a fifth, rolled 45", height / 5, 45),
        ):
            waits = []
            for face in faces:
                move = cv2.getRotationMatrix2D(
                    face.points.mean(axis=0).tolist(), roll, size / np.ptp(face.points[:, 1])
                )
                place = np.array([width - 0.14 * height, 0.2 * height])
                move[:, 2] += place - face.points.mean(axis=0)
                pasted = cv2.warpAffine(read_image(face.image), move, (width, height))
                arrival = rng.integers(20, 60)
                wait = np.inf
                mask = pasted.max(axis=2)
                tracker.reset()
                for index, image in enumerate(images):
                    shown = cv2.copyTo(pasted, mask, image.copy()) if index >= arrival else image
                    found = tracker.update(shown, index / 30)
                    if index >= arrival and any(
                        np.linalg.norm(f.points.mean(axis=0) - place) < size / 2 for f in found
                    ):
                        wait = (index - arrival) / 30
                        break
                waits.append(wait)
            print(f"{name}, {kind}: found after {np.sort(waits).round(1)} s", flush=True)


def stills(_peer):
    tracker = lineament.Tracker(model=MODEL, device="cpu", max_faces=64)
    found = []
    for face in read_dataset(DATA / "300w" / "challenging"):
        tracker.reset()
        found.append(
            any(
                error_over_eye_span(f.points, face.points) < 20
                for f in tracker.update(read_image(face.image))
            )
        )
    print(f"challenging faces found: {100 * np.mean(found):.1f}%")


def occlusion(_peer):
    """Stars, painted with a chequerboard or with cuts from the clip that has no face."""
    from sklearn.metrics import roc_auc_score

    aligner = lineament.Aligner(model=MODEL, device="cpu")
    rng = np.random.default_rng(0)
    scenery = decode(DATA / "clips" / "no_face_bottles.mp4", 1)[0][0]
    scores = defaultdict(list)
    for number, face in enumerate(read_dataset(DATA / "300w" / "common")):
        image = read_image(face.image)
        width = np.ptp(face.points[:, 0])
        angles = np.arange(14) * np.pi / 7 + rng.random()
        mask = np.zeros(image.shape[:2], np.uint8)
        star = (
            width
            * np.tile([0.3, 0.18], 7)[:, None]
            * np.column_stack([np.cos(angles), np.sin(angles)])
        )
        cv2.fillPoly(mask, [(star + face.points[rng.integers(68)]).astype(np.int32)], 1)
        kind = ("chequerboard", "scenery")[number % 2]
        squares = (np.indices(mask.shape) // rng.integers(6, 20)).sum(axis=0) % 2
        paint = (
            rng.integers(256, size=(2, 3))[squares]
            if kind == "chequerboard"
            else cv2.resize(scenery, mask.shape[::-1])
        )
        fit = aligner.fit(np.where(mask[..., None], paint, image).astype(np.uint8), face.box)
        x, y = face.points.round().astype(int).clip(0, np.array(mask.shape[::-1]) - 1).T
        scores[kind] += zip(1 - mask[y, x], fit.point_confidence, strict=True)
    for kind, rows in scores.items():
        print(
            f"visible against covered by {kind}: ROC area {roc_auc_score(*np.transpose(rows)):.3f}"
        )


if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in (lock, jitter, pose, arrivals, stills, occlusion)}
    with MediaPipe() as mediapipe:
        for chosen in sys.argv[1:] or suites:
            suites[chosen](mediapipe)
