"""Whether ids stay with their people: `uv run tests/benchmarks/identity.py [SET]`.

The scenes are built from photographs of a 300-W set, by default `common`.
"""

import sys

import cv2
import numpy as np
from peers import DATA

import lineament
from lineament.hindsight import Hindsight
from lineament.sources.images import read_image
from lineament.training.data.datasets import read_dataset

SIZE = 640, 480
MIDDLE = 320, 240
TRIALS = 100
NOISE = 3  # grey levels

rng = np.random.default_rng(0)
noises = NOISE * rng.standard_normal((7, SIZE[1], SIZE[0], 3), np.float32)


def placed(face, centre=MIDDLE, width=160):
    """The photograph with its face at that place and size, and a mask of the head."""
    scale = width / np.ptp(face.points[:, 0])
    move = np.column_stack([scale * np.eye(2), centre - scale * face.points.mean(axis=0)])
    image = cv2.warpAffine(read_image(face.image), move, SIZE, borderMode=cv2.BORDER_REPLICATE)
    radii = round(0.65 * width), round(0.85 * width)
    middle = round(centre[0]), round(centre[1] - 0.1 * width)
    return image, cv2.ellipse(np.zeros(SIZE[::-1], np.uint8), middle, radii, 0, 0, 360, 1, -1)


def on(background, *heads):
    scene = background.copy()
    for image, mask in heads:
        cv2.copyTo(image, mask, scene)
    return scene


def filmed(images):
    for index, image in enumerate(images):
        noisy = (image + noises[index % len(noises)]).clip(0, 255).astype(np.uint8)
        yield lineament.Frame(noisy, index / 30, index)


def live(tracker, images):
    tracker.reset()
    return [tracker.update(frame.image, frame.time) for frame in filmed(images)]


def with_hindsight(tracker, images):
    tracker.reset()
    return [result.faces for result in Hindsight(tracker).results(filmed(images))]


def id_at(faces, centre=MIDDLE):
    near = [face for face in faces if np.linalg.norm(face.points.mean(axis=0) - centre) < 40]
    return near[0].id if near else None


def cuts(tracker, pairs, room):
    scenes = {
        "their own backgrounds": lambda face: placed(face)[0],
        "a shared background": lambda face: on(room, placed(face)),
        "a shared background, in grey": lambda face: on(room, placed(face))[..., [1, 1, 1]],
    }
    for name, scene in scenes.items():
        kept = missing = 0
        for one, other in pairs:
            frames = live(tracker, [scene(one)] * 3 + [scene(other)] * 3)
            ids = [id_at(faces) for faces in frames]
            kept += ids[2] is not None and ids[2] in ids[3:]
            missing += ids[3] is None
        print(f"cuts on {name}: {kept} of {len(pairs)} keep the id; {missing} lack a row at once")


def disturbances(tracker, faces):
    def lamp(image):
        return [0.2 * image] * 8 + [image * np.linspace(0.7, 1.1, SIZE[0])[:, None]] * 4

    def hand(image):
        skin = image[240:260, 270:290].mean(axis=(0, 1)).tolist()
        return [
            cv2.ellipse(image.copy(), (x, 260), (65, 110), 0, 0, 360, skin, -1)
            for x in range(140, 540, 20)
        ]

    for name, disturbed in (("a lamp switched on", lamp), ("a hand passing", hand)):
        runs = [live(tracker, disturbed(placed(face)[0])) for face in faces]
        changed = sum(len({id_at(found) for found in run} - {None}) > 1 for run in runs)
        print(f"{name}: {changed} of {len(faces)} get a second id")


def crossings(tracker, pairs, room):
    swapped = renamed = 0
    for one, other in pairs:
        path = range(0, 361, 12)
        heads = [
            (placed(one, (140 + x, 235), 110), placed(other, (500 - x, 245), 120)) for x in path
        ]
        frames = live(tracker, (on(room, *both) for both in heads))
        first = id_at(frames[0], (140, 235)), id_at(frames[0], (500, 245))
        last = id_at(frames[-1], (500, 235)), id_at(frames[-1], (140, 245))
        swapped += first[0] == last[1] or first[1] == last[0]
        renamed += first != last
    print(f"crossings: {swapped} of {len(pairs)} swap; in {renamed}, a face ends with a new id")


def portrait_on_the_wall(tracker, pairs, room):
    for max_faces in (64, 1):
        tracker.max_faces = max_faces
        waits = []
        for portrait, user in pairs:
            alone = on(room, placed(portrait, (560, 90), 60))
            arrival = rng.integers(10, 25)
            frames = live(tracker, [alone] * arrival + [on(alone, placed(user))] * 45)
            is_main = [id_at([f for f in faces if f.is_main]) is not None for faces in frames]
            waits.append((is_main.index(True) - arrival) / 30 if any(is_main) else np.inf)
        print(f"at most {max_faces} faces: the user is the main one within {max(waits):.2f} s")
    tracker.max_faces = 64


def arrivals(tracker, pairs, room):
    missed = {live: [], with_hindsight: []}
    for first, newcomer in pairs:
        alone = on(room, placed(first, (130, 240), 120))
        arrival = rng.integers(10, 25)
        images = [alone] * arrival + [on(alone, placed(newcomer, width=70))] * 35
        for run, counts in missed.items():
            has_row = [id_at(faces) is not None for faces in run(tracker, images)]
            assert not any(has_row[:arrival])
            counts.append(has_row[arrival:].count(False))
    for run, counts in missed.items():
        print(f"frames with no row after a face appears, {run.__name__}: {sorted(counts)}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    photographs = read_dataset(DATA / "300w" / (sys.argv[1:] or ["common"])[0])
    chosen = [photographs[index] for index in rng.permutation(len(photographs))[: 2 * TRIALS]]
    strangers = list(zip(chosen[:TRIALS], chosen[TRIALS:], strict=True))
    bottles = next(iter(lineament.open_source(DATA / "clips" / "no_face_bottles.mp4")))
    backdrop = cv2.resize(bottles.image, SIZE)
    following = lineament.Tracker(device="cpu")
    cuts(following, strangers, backdrop)
    disturbances(following, chosen[:30])
    crossings(following, strangers[:20], backdrop)
    portrait_on_the_wall(following, strangers[:10], backdrop)
    arrivals(following, strangers[:10], backdrop)
