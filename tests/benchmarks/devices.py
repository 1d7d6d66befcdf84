"""A tracked frame's fit on each device, transfers included: `python tests/benchmarks/devices.py`.

It needs no data, dlib or PyAV, so that it runs on a bare GPU machine.
"""

import time

import cv2
import numpy as np

import lineament
from lineament.sources.demo import PORTRAIT_BOX, portrait

CASES = [
    ("dfrm", "hog", 1),
    ("dfrm", "default", 1),
    ("gfrm", "default", 1),
    ("dfrm", "default", 16),
]


def measure(aligner, faces):
    image = cv2.resize(portrait(), None, fx=2, fy=2)
    starts = np.array([aligner.fit(image, np.multiply(PORTRAIT_BOX, 2)).points] * faces)
    seconds = []
    for _ in range(220):
        began = time.perf_counter()
        fits = aligner.fitter.fit(image, starts, tracking=True)
        seconds.append(time.perf_counter() - began)
    return 1e3 * np.median(seconds[20:]), fits[-1].points


if __name__ == "__main__":
    for method, model, faces in CASES:
        cpu, expected = measure(lineament.Aligner(method, model, "cpu"), faces)
        try:
            gpu, found = measure(lineament.Aligner(method, model, "cuda"), faces)
            cuda = (
                f"CUDA {gpu:.3f} ms, {np.linalg.norm(found - expected, axis=1).mean():.4f} px apart"
            )
        except lineament.LineamentError as error:
            cuda = str(error)
        print(f"{method} {model}, {faces} at once: CPU {cpu:.3f} ms. {cuda}")
