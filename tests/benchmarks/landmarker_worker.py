"""MediaPipe Face Landmarker on one array of frames, in its own environment. `expressions.py` runs it."""

import sys
import time

import mediapipe
import numpy as np

task, frames, out, mode = sys.argv[1:]
vision = mediapipe.tasks.vision
options = vision.FaceLandmarkerOptions(
    base_options=mediapipe.tasks.BaseOptions(model_asset_path=task),
    running_mode=vision.RunningMode[mode],
    output_face_blendshapes=True,
    output_facial_transformation_matrixes=True,
)
rows = []
with vision.FaceLandmarker.create_from_options(options) as tracker, np.load(frames) as images:
    for index, name in enumerate(images):
        rgb = np.ascontiguousarray(images[name][..., ::-1])
        image = mediapipe.Image(mediapipe.ImageFormat.SRGB, rgb)
        began = time.perf_counter()
        found = (
            tracker.detect_for_video(image, index * 33)
            if mode == "VIDEO"
            else tracker.detect(image)
        )
        row = {"seconds": time.perf_counter() - began}
        if found.face_landmarks:
            row |= {shape.category_name: shape.score for shape in found.face_blendshapes[0]}
            forward = found.facial_transformation_matrixes[0][:3, 2]
            row["yaw"], row["pitch"] = -np.degrees(np.arctan2(forward[:2], forward[2]))
            for side, point in (("left", 468), ("right", 473)):
                row[f"pupil_{side}_x"] = found.face_landmarks[0][point].x * rgb.shape[1] - 0.5
                row[f"pupil_{side}_y"] = found.face_landmarks[0][point].y * rgb.shape[0] - 0.5
        rows.append(row)
np.savez(out, **{key: [row.get(key, np.nan) for row in rows] for key in max(rows, key=len)})
