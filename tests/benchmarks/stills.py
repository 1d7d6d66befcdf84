"""Stills, searched from nothing: `uv run tests/benchmarks/stills.py [SUITE ...]`.

The suites are aflw, pointing, masks, upside_down, not_faces and, if named, fairface. MODEL in the
environment picks a model.

Size error is the mean distance over the labelled points, in % of the longer side of their bounding
box. A face is found if some fit lies within a size error of 25. Turn error is the angle between our
rotation and the true one, after one fixed change of the head's zero, taken from the faces under 30
degrees. Hidden is the ROC area of `point_confidence`, for points that show against the rest.
"""

import csv
import os
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation
from sklearn.metrics import roc_auc_score

import lineament
from lineament.model.files import load_model
from lineament.shapes.scheme import JAW, POINTS, eye_span
from lineament.sources import folders
from lineament.sources.images import read_image
from lineament.training.data.datasets import read_dataset

DATA = Path(os.environ.get("LINEAMENT_DATA", Path(__file__).parents[3] / "shared" / "data"))
FOUND_SIZE_ERROR = 25
YAW_BANDS = {"0-30": (0, 30), "30-60": (30, 60), "60-90": (60, np.inf)}
EYE_AND_MOUTH_CORNERS = [36, 39, 42, 45, 48, 54]
CORNER_TOLERANCE = 0.15  # eye spans
CHANGED_FACES = 30
FAIRFACE_SIDE = 128
FAIRFACE_BORDER = 64


@dataclass(frozen=True)
class Match:
    """A face of AFLW2000, and our face on it if there is one."""

    yaw: float
    rotation: Rotation
    points: np.ndarray
    """MERL-RAV's, with NaN where it gives none."""
    visibility: str
    face: lineament.Face | None


def read_rows(folder):
    with (folder / "labels.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def points_in(row, axes):
    return np.array([[float(row[f"{axis}_{n}"] or "nan") for axis in axes] for n in range(POINTS)])


def size_error(points, truth):
    labelled = ~np.isnan(truth[:, 0])
    distances = np.linalg.norm(points - truth, axis=1)[labelled]
    return 100 * distances.mean() / np.ptp(truth[labelled], axis=0).max()


def face_on(truth, faces):
    """The nearest face, if it is near enough to count as found."""
    near = [face for face in faces if size_error(face.points, truth) < FOUND_SIZE_ERROR]
    return min(near, key=lambda face: size_error(face.points, truth), default=None)


def match_aflw(model):
    folder = DATA / "aflw" / "test"
    matches = []
    for row in read_rows(folder):
        faces = lineament.align(read_image(folder / row["file"]), model=model, device="cpu")
        angles = [float(row[name]) for name in ("rx", "ry", "rz")]
        match = Match(
            yaw=abs(float(row["ry"])),
            rotation=Rotation.from_euler("XYZ", angles, degrees=True),
            points=points_in(row, "xy"),
            visibility=row["visibility"],
            face=face_on(points_in(row, "XY"), faces),
        )
        matches.append(match)
    return matches


def turn_offset(match):
    """The turn, in the head's axes, from our rotation to the true one."""
    return Rotation.from_matrix(match.face.pose.rotation).inv() * match.rotation


def aflw(model):
    matches = match_aflw(model)
    found = [match for match in matches if match.face]
    zero = Rotation.concatenate([turn_offset(match) for match in found if match.yaw < 30]).mean()
    for name, (low, high) in YAW_BANDS.items():
        count = sum(low <= match.yaw < high for match in matches)
        band = [match for match in found if low <= match.yaw < high]
        sizes = [size_error(match.face.points, match.points) for match in band if match.visibility]
        turns = [np.degrees((zero.inv() * turn_offset(match)).magnitude()) for match in band]
        print(
            f"aflw/test, yaw {name}: found {100 * len(band) / count:.1f}% of {count}, "
            f"size error {np.mean(sizes):.2f}, turn error {np.mean(turns):.1f} degrees"
        )
    labelled = [match for match in found if match.visibility]
    shows = [digit == "2" for match in labelled for digit in match.visibility]
    confidences = np.concatenate([match.face.fit.point_confidence for match in labelled])
    print(f"aflw/test, hidden points: ROC area {roc_auc_score(shows, confidences):.3f}")


def pointing(model):
    folder = DATA / "pointing04"
    rows = read_rows(folder)
    groups = {
        "pan of 60 to 90, tilt within 30": [
            row for row in rows if abs(int(row["pan"])) >= 60 and abs(int(row["tilt"])) <= 30
        ],
        "tilt of 60": [row for row in rows if abs(int(row["tilt"])) == 60],
    }
    for name, group in groups.items():
        images = (read_image(folder / row["file"]) for row in group)
        found = [bool(lineament.align(image, model=model, device="cpu")) for image in images]
        print(f"pointing04, {name}: found {100 * np.mean(found):.1f}% of {len(group)}")


def count_placed(model, change):
    """Of 30 faces of 300-W, changed, those that are found with eye and mouth corners in place."""
    faces = read_dataset(DATA / "300w" / "common")
    placed = 0
    for labelled in faces[:: len(faces) // CHANGED_FACES][:CHANGED_FACES]:
        image, truth = change(read_image(labelled.image), labelled.points)
        face = face_on(truth, lineament.align(image, model=model, device="cpu"))
        if face:
            errors = np.linalg.norm(face.points - truth, axis=1)[EYE_AND_MOUTH_CORNERS]
            placed += errors.mean() < CORNER_TOLERANCE * eye_span(truth)
    return placed


def with_mask(image, points):
    """Black, from the jaw to the nose."""
    outline = points[[*JAW[2:-2], 29]].round().astype(np.int32)
    return cv2.fillPoly(image, [outline], (0, 0, 0)), points


def turned_over(image, points):
    height, width = image.shape[:2]
    return cv2.rotate(image, cv2.ROTATE_180), (width - 1, height - 1) - points


def masks(model):
    print(f"masked faces in place: {count_placed(model, with_mask)} of {CHANGED_FACES}")


def upside_down(model):
    print(f"upside-down faces in place: {count_placed(model, turned_over)} of {CHANGED_FACES}")


def fairface(model):
    """FAIRFACE in the environment names the folder with `val/` and `fairface_label_val.csv`."""
    folder = Path(os.environ["FAIRFACE"])
    found = defaultdict(list)
    with (folder / "fairface_label_val.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if (folder / row["file"]).exists()]
    for row in rows:
        crop = read_image(folder / row["file"])
        crop = cv2.resize(crop, (FAIRFACE_SIDE, FAIRFACE_SIDE), interpolation=cv2.INTER_AREA)
        margins = [(FAIRFACE_BORDER, FAIRFACE_BORDER)] * 2 + [(0, 0)]
        faces = lineament.align(np.pad(crop, margins, constant_values=128), model=model)
        for column in ("race", "gender", "age"):
            found[column, row[column]].append(bool(faces))
    for (column, group), outcomes in sorted(found.items()):
        share = np.mean(outcomes)
        print(f"FairFace, {column} {group}: found {share:.1%} of {len(outcomes)}")


def not_faces(model):
    """NOT_FACES in the environment names another folder of JPEG files."""
    folder = Path(os.environ.get("NOT_FACES", DATA / "not_faces"))
    paths = [path for path in folders.contents(folder).stills if path.suffix.lower() == ".jpg"]
    count = sum(
        bool(lineament.align(read_image(path), model=model, device="cpu")) for path in paths
    )
    print(f"{folder.name}: a face in {count} of {len(paths)} pictures")


if __name__ == "__main__":
    usual = {suite.__name__: suite for suite in (aflw, pointing, masks, upside_down, not_faces)}
    suites = usual | {"fairface": fairface}
    chosen_model = load_model(os.environ.get("MODEL", "default"))
    for chosen in sys.argv[1:] or usual:
        suites[chosen](chosen_model)
