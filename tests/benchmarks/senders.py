"""What a real nod does to FaceOSC's gestures, and a real turn to opentrack's position: `uv run tests/benchmarks/senders.py`."""

import socket
import struct

import numpy as np
from peers import DATA
from pythonosc.osc_packet import OscPacket

import lineament
from lineament.pipeline.loading import load_tracker
from lineament.pipeline.request import Request
from lineament.pipeline.run import Run
from lineament.result import track_frame
from lineament.settings import Settings

# Frames of the clip, model-labelled. The man keeps a straight face, and his eyes on the screen.
TURNING = range(400, 530)
NODDING = range(545, 700)
AT_REST = [*range(530, 545), *range(700, 760)]
DEGREES = 17

tracker, info = load_tracker(Settings(device="cpu"))
source = lineament.open_source(DATA / "clips" / "webcam_head_turns.avi")
heard = {}
with socket.socket(type=socket.SOCK_DGRAM) as receiver:
    receiver.bind(("127.0.0.1", 0))
    receiver.settimeout(5)
    port = receiver.getsockname()[1]
    run = Run(source, info, Request(streams={"osc": port, "opentrack": port}))
    for frame in source.frames(TURNING.start / source.fps - 1):
        result = track_frame(tracker, frame)
        run.write(result)
        values = {
            timed.message.address: timed.message.params[0]
            for timed in OscPacket(receiver.recv(65536)).messages
        }
        if face := result.main_face:
            values["pivot"] = struct.unpack("<6d", receiver.recv(100))[0]
            values["face"] = face.pose.position[0] / 10
            heard[frame.index] = values | {"pitch": face.pose.pitch}
    run.close(whole=True)


def of(name, frames):
    return np.array([heard[index][name] for index in frames if index in heard])


nod = of("pitch", NODDING) - np.median(of("pitch", AT_REST))
print(f"{'':24} at rest  {DEGREES}° up  {DEGREES}° down")
for name in (name for name in heard[AT_REST[0]] if "gesture" in name):
    rest = np.median(of(name, AT_REST))
    up, down = (
        np.median(of(name, NODDING)[np.abs(nod - angle) < 3]) for angle in (-DEGREES, DEGREES)
    )
    print(f"{name:24} {rest:7.2f} {up / rest - 1:+7.0%} {down / rest - 1:+9.0%}")
face, pivot = (np.ptp(of(name, TURNING)) for name in ("face", "pivot"))
print(
    f"From one side to the other, the face slides {face:.1f} cm, and opentrack's x {pivot:.1f} cm."
)
