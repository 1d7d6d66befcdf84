"""What `lineament track VIDEO --csv TABLE` does, as a MediaPipe user would write it."""

import sys

import cv2
import mediapipe

POINTS = range(0, 468, 7)  # 67 of them, so that both write about as much

capture, number = cv2.VideoCapture(sys.argv[1]), 0
with mediapipe.solutions.face_mesh.FaceMesh(max_num_faces=4) as mesh, open(sys.argv[2], "w") as out:  # noqa: PTH123
    while (frame := capture.read()[1]) is not None:
        number += 1
        for face in mesh.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).multi_face_landmarks or []:
            points = [face.landmark[index] for index in POINTS]
            out.write(f"{number}," + ",".join(f"{p.x:.4f},{p.y:.4f}" for p in points) + "\n")
