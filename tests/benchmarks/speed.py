"""`Tracker.update` beside MediaPipe and dlib: `uv run tests/benchmarks/speed.py [SUITE ...]`.

The suites are models, methods, sizes and faces. The two sides take turns on the same frames.
"""

import sys

import cv2
import numpy as np
from peers import DATA, DLIB_PREDICTOR, MediaPipe, decode, dlib_milliseconds, run_lineament

import lineament
from lineament.choices import CUDA_METHODS, METHODS

WARM_UP, ROUNDS, FRAMES = 20, 3, 140


def clip(name, height=None, frames=FRAMES, tiles=1):
    """Played forwards and backwards until it is long enough."""
    images, _ = decode(DATA / "clips" / name, frames)
    if height:
        scale = height / tiles / len(images[0])
        images = [
            cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            for image in images
        ]
    images = [np.tile(image, (tiles, tiles, 1)) for image in images]
    return ((images + images[::-1]) * frames)[:frames]


def summary(runs, faces):
    seconds, cpu = (1e3 * np.concatenate([run[part][WARM_UP:] for run in runs]) for part in (0, 1))
    found = np.mean([len(frame) for run in runs for frame in run.faces[WARM_UP:]]) / max(1, faces)
    return np.median(seconds), seconds.mean(), np.percentile(seconds, 99), cpu.mean(), 100 * found


def compare(peer, title, images, faces, limit, trackers):
    """`faces` is how many the clip has, and `limit` what both sides are set to."""
    runs = {name: [] for name in ("MediaPipe", *trackers)}
    for _ in range(ROUNDS):
        runs["MediaPipe"].append(peer.run(images, limit, points=False))
        for name, tracker in trackers.items():
            tracker.max_faces = limit
            runs[name].append(run_lineament(tracker, images))
    theirs = summary(runs["MediaPipe"], faces)
    for name, side in runs.items():
        ours = median, mean, worst, cpu, found = summary(side, faces)
        ratios = " ".join(f"{theirs[part] / ours[part]:5.2f}" for part in (0, 1, 3))
        numbers = f"{median:6.2f} {mean:6.2f} {worst:6.2f} {cpu:6.2f} {found:5.0f}"
        print(f"{title:24} {limit:3} {name:18} {numbers}   {ratios}", flush=True)


def trackers_for(pairs):
    trackers = {}
    for method, model in pairs:
        name = method if model == "default" else f"{method} {model}"
        trackers[name] = lineament.Tracker(method, model, "cpu")
        if method in CUDA_METHODS:
            try:
                trackers[f"{name} cuda"] = lineament.Tracker(method, model, "cuda")
            except lineament.LineamentError:
                continue
    return trackers


def models(peer):
    trackers = trackers_for(("dfrm", model) for model in ("default", "hog", "paper"))
    for title, name in (
        ("480p", "webcam_head_turns.avi"), ("720p", "moving_camera_720p.mp4"), ("1080p", "dark_skin_dim_1080p.mp4"),
    ):  # fmt: skip
        images = clip(name)
        compare(peer, title, images, 1, 1, trackers)
        if DLIB_PREDICTOR.exists():
            print(f"{title:24}     dlib: detect, predict {dlib_milliseconds(images[:15]).round(1)}")


def methods(peer):
    trackers = trackers_for([*((method, "default") for method in METHODS), ("gfrm", "hog")])
    compare(peer, "720p", clip("beard_720p.mp4"), 1, 1, trackers)


def sizes(peer):
    for height in (240, 480, 1080, 2160):
        images = clip("dark_skin_dim_1080p.mp4", height, frames=60)
        compare(peer, f"{height}p", images, 1, 1, trackers_for([("dfrm", "default")]))


def faces(peer):
    trackers = trackers_for([("dfrm", "default")])
    for name in (
        "webcam_head_turns.avi",
        "moving_camera_720p.mp4",
        "beard_720p.mp4",
        "dark_skin_dim_1080p.mp4",
        "expressions_wink.mp4",
    ):
        compare(peer, name[:24], clip(name, frames=280), 1, 4, trackers)
    three = clip("webcam_three_faces.avi", frames=700)
    for limit in (3, 4):
        compare(peer, "three faces", three, 3, limit, trackers)
    for tiles in (2, 4):
        images = clip("expressions_wink.mp4", 1080, frames=60, tiles=tiles)
        compare(peer, f"{tiles**2} faces", images, tiles**2, tiles**2, trackers)
    compare(peer, "no face", clip("no_face_bottles.mp4", frames=600), 0, 4, trackers)


if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in (models, methods, sizes, faces)}
    print(
        f"{'ms per frame':24} max {'':18} median   mean    p99    CPU found   times as fast: median, mean, CPU"
    )
    with MediaPipe() as mediapipe:
        for chosen in sys.argv[1:] or suites:
            suites[chosen](mediapipe)
