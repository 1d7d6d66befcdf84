"""MediaPipe Face Mesh in a process of its own, as it needs an old NumPy. `peers.py` drives it."""

import json
import sys
import time

import mediapipe
import numpy as np

for line in sys.stdin:
    request = json.loads(line)
    frames = np.load(request["frames"], mmap_mode="r")
    seconds = []
    cpu = []
    meshes = np.full((len(frames), request["faces"], 468, 3), np.nan, "f")
    with mediapipe.solutions.face_mesh.FaceMesh(
        request["stills"], max_num_faces=request["faces"]
    ) as tracker:
        for index, frame in enumerate(frames):
            if request["pause"]:
                time.sleep(request["pause"])
            rgb = np.ascontiguousarray(frame[..., ::-1])
            rgb.flags.writeable = False  # which spares MediaPipe a copy
            began = time.perf_counter()
            used = time.process_time()
            found = tracker.process(rgb).multi_face_landmarks or []
            seconds.append(time.perf_counter() - began)
            cpu.append(time.process_time() - used)
            for number, face in enumerate(found if request["points"] else ()):
                meshes[index, number] = [(point.x, point.y, point.z) for point in face.landmark]
            if found and not request["points"]:
                meshes[index, : len(found)] = 0
    height, width = frames.shape[1:3]
    pixels = meshes * (width, height, width) - (0.5, 0.5, 0)
    np.savez(request["out"], seconds=seconds, cpu=cpu, meshes=pixels)
    print("done", flush=True)
