import csv
import socket
import struct
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pythonosc.dispatcher import Dispatcher
from pythonosc.osc_server import BlockingOSCUDPServer

from helpers import model, scene, tracker
from lineament import Frame, Pose
from lineament.outputs.senders import FaceOsc, Opentrack
from lineament.outputs.tables import CsvTable
from lineament.result import Result, track_frame
from lineament.shapes.model3d import rotation

POSE = Pose(yaw=25, pitch=15, roll=-20, position=(30, 40, 500))


def turn(axis, radians):
    return rotation(np.eye(3)["xyz".index(axis)] * radians)


@pytest.fixture(scope="module")
def result():
    found = track_frame(tracker(), Frame(scene((150, 240, 1.7), (450, 240, 1.3)), 0.5, 14))
    return replace(found, faces=[replace(face, pose=POSE) for face in found.faces])


def table(tmp_path, *results):
    with closing(CsvTable(tmp_path / "t.csv")) as out:
        for result in results:
            out.write(result)
    with (tmp_path / "t.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_csv_has_openfaces_columns_and_empty_cells(tmp_path, result):
    first, second, empty = table(tmp_path, result, replace(result, faces=[]))
    assert (
        list(first)[:12]
        == "frame face_id timestamp confidence success pose_Tx pose_Ty pose_Tz pose_Rx pose_Ry pose_Rz x_0".split()
    )
    assert [first[name] for name in ("frame", "face_id", "timestamp", "success")] == [
        "15",
        "0",
        "0.5000",
        "1",
    ]
    assert (float(second["x_30"]), float(second["y_30"])) == pytest.approx(
        result.faces[1].points[30], abs=0.01
    )
    x, y, z = (turn(axis, float(first[f"pose_R{axis}"])) for axis in "xyz")
    assert np.allclose(x @ y @ z, POSE.rotation, atol=1e-3)
    assert {name: cell for name, cell in empty.items() if cell != ""} == {
        "frame": "15",
        "timestamp": "0.5000",
        "success": "0",
    }


@pytest.mark.parametrize(
    ("name", "cell"),
    [('a,"b"\n.png', 'a,"b"\n.png'), ("=1+1.png", "'=1+1.png"), ("é.png", "é.png")],
)
def test_file_names_stay_text(tmp_path, result, name, cell):
    (row,) = table(tmp_path, Result(replace(result.frame, still=Path(name)), [], {}))
    assert row["file"] == cell


def test_faceosc_reaches_a_real_receiver(result):
    heard, dispatcher = {}, Dispatcher()
    dispatcher.set_default_handler(lambda address, *values: heard.update({address: values}))
    with BlockingOSCUDPServer(("127.0.0.1", 0), dispatcher) as server:
        with closing(FaceOsc(model("default").face_space, port=server.server_address[1])) as sender:
            sender.write(replace(result, faces=[]))
            sender.write(result)
        server.handle_request()
        assert heard == {"/found": (0,)}
        server.handle_request()
    points = result.faces[0].points
    assert (heard["/found"], len(heard)) == ((1,), 13)
    assert np.allclose(np.reshape(heard["/raw"], (66, 2))[[0, 60, 65]], points[[0, 61, 67]])
    assert 10 < heard["/gesture/mouth/width"][0] < 22


def test_opentrack_gets_centimetres_and_nothing_while_lost(result):
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(5)
        with closing(Opentrack(port=receiver.getsockname()[1])) as sender:
            sender.write(replace(result, faces=[]))
            sender.write(result)
        *position, yaw, pitch, roll = struct.unpack("<6d", receiver.recv(100))
    assert position == [3, -4, 50]
    yaw, pitch, roll = np.radians([yaw, pitch, roll])
    assert np.allclose(turn("y", yaw) @ turn("x", -pitch) @ turn("z", roll), POSE.rotation)
