"""What `lineament track VIDEO --csv TABLE --max-faces N` does, as a MediaPipe user would write it."""

import sys
from pathlib import Path

import cv2
from mediapipe.python.solutions.face_mesh import FaceMesh

POINTS = range(0, 468, 7)  # 67 of them, so that both write about as much

video, table, faces = sys.argv[1:]
capture = cv2.VideoCapture(video)
number = 0
with FaceMesh(max_num_faces=int(faces)) as mesh, Path(table).open("w") as out:
    while (frame := capture.read()[1]) is not None:
        number += 1
        for face in mesh.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).multi_face_landmarks or []:
            points = [face.landmark[index] for index in POINTS]
            out.write(f"{number}," + ",".join(f"{p.x:.4f},{p.y:.4f}" for p in points) + "\n")
