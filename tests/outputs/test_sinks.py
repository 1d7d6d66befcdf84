import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from doors import rows_of, tracker_info
from helpers import scene, tracker
from lineament import Frame, Pose, open_source
from lineament.pipeline.request import Request
from lineament.pipeline.run import Run
from lineament.result import Result, track_frame
from lineament.shapes.model3d import rotation

POSE = Pose(yaw=25, pitch=15, roll=-20, position=(30, 40, 500))


def turn(axis, radians):
    return rotation(np.eye(3)["xyz".index(axis)] * radians)


@pytest.fixture(scope="module")
def result():
    found = track_frame(tracker(), Frame(scene((150, 240, 1.7), (450, 240, 1.3)), 0.5, 14))
    poses = {"pose": POSE, "camera_pose": POSE}
    return replace(found, faces=[replace(face, values=face.values | poses) for face in found.faces])


def write(results, **outputs):
    run = Run(open_source("demo"), tracker_info(), Request(**outputs))
    for result in results:
        run.write(result)
    assert run.close(whole=True).error is None


def table(tmp_path, *results):
    write(results, paths={"csv": tmp_path / "t.csv"})
    return rows_of(tmp_path / "t.csv")


def test_json_holds_each_value_nested_as_on_a_face(result, capsys):
    write([result], streams={"jsonl": 0})
    line = json.loads(capsys.readouterr().out)
    assert [line[key] for key in ("source", "frame", "time")] == ["demo", 15, 0.5]
    record = line["faces"][1]
    face = result.faces[1]
    assert record["pose"] == {"yaw": 25, "pitch": 15, "roll": -20, "position": [30, 40, 500]}
    assert record["blinking"] is False
    for name in (
        "id",
        "confidence",
        "points",
        "point_confidence",
        "eye_openness",
        "mouth_openness",
    ):
        assert np.array(record[name]) == pytest.approx(getattr(face, name), abs=0.0051)


def test_a_row_holds_what_the_face_does(tmp_path, result):
    row = table(tmp_path, result)[1]
    flat = result.faces[1].to_dict()
    assert row.keys() - flat.keys() == {"frame", "timestamp", "success", "file", "shot"}
    assert {name: float(row[name]) if row[name] else None for name in flat} == pytest.approx(
        {name: None if value is None else float(value) for name, value in flat.items()}, abs=0.0051
    )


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
        "confidence": "0.000",
        "success": "0",
        "shot": "0",
    }


@pytest.mark.parametrize(
    ("name", "cell"),
    [('a,"b"\n.png', 'a,"b"\n.png'), ("=1+1.png", "'=1+1.png"), ("é.png", "é.png")],
)
def test_file_names_stay_text(tmp_path, result, name, cell):
    (row,) = table(tmp_path, Result(replace(result.frame, still=Path(name)), [], {}))
    assert row["file"] == cell
