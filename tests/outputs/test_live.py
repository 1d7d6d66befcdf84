"""The live outputs, each heard by a receiver of the test's own."""

import socket
import struct
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from pythonosc.osc_packet import OscPacket

import made_up
from doors import command, tracker_info, watched_session
from fake_sources import ScriptedCamera
from helpers import wait_until
from lineament import open_source
from lineament.drawing.look import Look
from lineament.errors import OutputError
from lineament.outputs.base import Options
from lineament.pipeline.live_sender import Sending
from lineament.pipeline.request import Request
from lineament.pipeline.run import Run
from lineament.shapes.gaze import Gaze
from lineament.shapes.model3d import rotation

TURNED = made_up.face(x=30, yaw=25, pitch=15, roll=-20)


@contextmanager
def receiver():
    with socket.socket(type=socket.SOCK_DGRAM) as listening:
        listening.bind(("127.0.0.1", 0))
        listening.settimeout(30)
        yield listening


def datagram(name, *faces, **options):
    """The first that is sent, of a frame for each face. None stands for a frame without one."""
    with receiver() as listening:
        request = Request(streams={name: listening.getsockname()[1]}, options=Options(**options))
        run = Run(open_source("demo"), tracker_info(), request)
        for face in faces:
            run.write(made_up.result(*filter(None, [face])))
        assert run.close(whole=True).error is None
        return listening.recv(65536)


def osc(name, face, **options):
    packet = OscPacket(datagram(name, face, **options))
    return [(timed.message.address, timed.message.params) for timed in packet.messages]


def turn(axis, radians):
    return rotation(np.eye(3)["xyz".index(axis)] * radians)


def test_faceosc_has_its_addresses_points_and_order_of_angles():
    assert osc("osc", None) == [("/found", [0])]
    heard = dict(osc("osc", TURNED))
    assert (heard["/found"], len(heard)) == ([1], 13)
    assert np.allclose(np.reshape(heard["/raw"], (66, 2))[[0, 60, 65]], TURNED.points[[0, 61, 67]])
    assert 10 < heard["/gesture/mouth/width"][0] < 22
    x, y, z = map(turn, "xyz", heard["/pose/orientation"])
    assert np.allclose(x @ y @ z, TURNED.pose.rotation, atol=1e-5)


def gestures(solid, pitch):
    points = 200 * (solid @ turn("x", np.radians(pitch)).T)[:, :2] + 200
    heard = osc("osc", made_up.face(points=points.astype(np.float32)))
    return {
        address.removeprefix("/gesture/"): values[0]
        for address, values in heard
        if "gesture" in address
    }


def test_a_nod_moves_no_gesture_but_lids_and_lips_do():
    model = tracker_info().model.shape_model
    solid = model.mean + 0.5 * model.modes.sum(axis=0)
    solid[[56, 57, 58, 65, 66, 67], 1] += 0.05
    level = gestures(solid, 0)
    assert len(level) == 8
    for pitch in (-17, 17):
        assert gestures(solid, pitch) == pytest.approx(level, rel=0.05)
    solid[[65, 66, 67], 1] += 0.025
    solid[[37, 38], 1] = solid[[41, 40], 1]
    moved = gestures(solid, 0)
    assert moved["mouth/height"] == pytest.approx(level["mouth/height"] + 1, abs=0.1)
    assert moved["eye/left"] < 0.9 * level["eye/left"]
    assert moved["eye/right"] == pytest.approx(level["eye/right"], rel=0.02)


def test_opentrack_gets_its_own_angles_and_nothing_while_the_face_is_lost():
    yaw, pitch, roll = np.radians(struct.unpack("<6d", datagram("opentrack", None, TURNED))[3:])
    assert np.allclose(turn("y", yaw) @ turn("x", -pitch) @ turn("z", roll), TURNED.pose.rotation)


@pytest.mark.parametrize("angles", [{}, {"yaw": 30}, {"pitch": -20, "roll": 10}])
def test_a_head_that_turns_on_its_neck_does_not_slide_in_opentrack(angles):
    turned = made_up.face(**angles).pose
    position = (30, 40, 600) - 72 * turned.rotation[:, 2]
    face = made_up.face(pose=type(turned)(**vars(turned) | {"position": tuple(position)}))
    assert struct.unpack("<6d", datagram("opentrack", face))[:3] == pytest.approx((3, -4, 60))


def vmc(face, **options):
    """Bones and shapes, read as EVMC4U reads them: it ignores a value of any other type."""
    messages = osc("vmc", face, **options)
    assert messages[0] == ("/VMC/Ext/OK", [1, 3, 0, int(face is not None)])
    assert messages[-1] == ("/VMC/Ext/Blend/Apply", [])
    named = {"/VMC/Ext/Bone/Pos": {}, "/VMC/Ext/Blend/Val": {}}
    for address, (name, *values) in messages[2:-1]:
        assert {type(value) for value in values} == {float}
        named[address][name] = values if len(values) > 1 else values[0]
    return named.values()


def unity_turns(bone, vector):
    """Unity's `Quaternion * Vector3`."""
    *axis, w = bone[3:]
    assert np.linalg.norm(bone[3:]) == pytest.approx(1)
    return vector + 2 * np.cross(axis, np.cross(axis, vector) + w * np.array(vector))


def test_an_avatar_turns_as_its_person_does():
    """An avatar's x is its right, y its up and z its forward. Its right is the image's left."""
    bones, _ = vmc(made_up.face(yaw=30, eye_turn=Gaze(yaw=-10, pitch=20)))
    assert list(bones) == ["Head", "LeftEye", "RightEye"]
    assert unity_turns(bones["Head"], (0, 0, 1)) == pytest.approx((0.5, 0, 0.866), abs=1e-3)
    right, up, _ = unity_turns(bones["LeftEye"], (0, 0, 1))
    assert (right, up) == pytest.approx((-0.174, -0.337), abs=1e-3)
    bones, _ = vmc(TURNED)
    for vector in np.eye(3):
        assert unity_turns(bones["Head"], -vector) == pytest.approx(
            -TURNED.pose.rotation @ vector, abs=1e-5
        )


def test_vmc_holds_perfect_sync_and_plain_vrm_shapes():
    shapes = {"eyeBlinkRight": 0.9, "jawOpen": 0.5, "mouthPucker": 0.75}
    winking = made_up.face(blendshapes=shapes, eye_openness=(0.0, 0.9), mouth_openness=0.5)
    _, perfect = vmc(winking, vmc_shapes="perfect-sync")
    _, plain = vmc(winking, vmc_shapes="vrm")
    moved = {name: value for name, value in perfect.items() if value}
    assert moved == pytest.approx({"EyeBlinkRight": 0.9, "JawOpen": 0.5, "MouthPucker": 0.75})
    assert plain == {"A": 0.125, "I": 0, "U": 0, "E": 0, "O": 0.75, "Blink_L": 0, "Blink_R": 1}
    assert list(vmc(winking))[1] == perfect | plain
    assert list(vmc(None)) == [{}, dict.fromkeys(perfect | plain, 0)]


def test_a_receiver_that_never_reads_holds_nothing_up():
    with receiver() as listening:
        listening.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        port = listening.getsockname()[1]
        outputs = [
            word
            for name in ("osc", "opentrack", "vmc")
            for word in (f"--{name}", f"--{name}-port", port)
        ]
        status, said = command("track", "demo", "--end", 0.5, *outputs)
    assert (status, "of 15 frames" in said) == (0, True)


def test_a_slow_look_up_of_a_host_holds_nothing_up_and_its_failure_is_told(monkeypatch):
    answer = threading.Event()
    failures = []

    def look_up(*_, **__):
        answer.wait(60)
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    with watched_session() as watched:
        request = Request(streams={"vmc": 1}, options=Options(host="localhost"))
        watched.session.set_sender("vmc", Sending(request, failures.append))
        watched.session.open(lambda: open_source("demo"))
        wait_until(lambda: len(watched.results) > 5)
        assert not failures
        answer.set()
        wait_until(lambda: failures)
    assert (failures, watched.errors) == (["Cannot send to localhost: there is no such host."], [])


@pytest.fixture
def device(monkeypatch):
    """A stand-in for pyvirtualcam's device. tests/cameras/ tries the real one."""
    device = SimpleNamespace(
        name="/dev/virtual", frames=[], is_open=False, flowing=threading.Event()
    )
    device.flowing.set()

    class Camera:
        def __init__(self, width, height, fps, *, fmt, **wanted):
            assert not device.is_open
            self.device = wanted["device"] or device.name
            device.is_open = True

        def send(self, image):
            device.flowing.wait(60)
            device.frames.append(image)

        def close(self):
            device.is_open = False

    library = SimpleNamespace(Camera=Camera, PixelFormat=SimpleNamespace(BGR=None))
    monkeypatch.setitem(sys.modules, "pyvirtualcam", library)
    yield device
    wait_until(lambda: not device.is_open)


def start_virtual_camera(source, **options):
    request = Request(streams={"virtual-camera": 0}, options=Options(**options))
    return Run(source, tracker_info(), request)


def test_a_virtual_camera_that_stalls_goes_on_with_the_newest_frame(device):
    device.flowing.clear()
    run = start_virtual_camera(open_source("demo"), look=Look().styled("keyable"))
    for _ in range(100):
        run.write(made_up.result())
    run.write(made_up.result(TURNED))
    assert not device.frames
    device.flowing.set()
    assert run.close(whole=True).error is None
    assert device.frames[-1].shape == (720, 1280, 3)
    assert (device.frames[-1] == 255).all(axis=2).sum() > 1000


def test_hiding_the_picture_while_paused_hides_it_from_the_call_too(device):
    with watched_session() as watched:
        watched.open_paused("demo")
        sending = Sending(Request(streams={"virtual-camera": 0}), watched.errors.append)
        for again in (sending, None, sending):
            watched.session.set_sender("virtual-camera", again)
        wait_until(lambda: len(device.frames) > 1)
        assert device.frames[-1].std() > 30
        watched.session.show(Look(picture=False, overlays=frozenset()))
        wait_until(lambda: device.frames[-1].std() < 5)
    assert not watched.errors


def test_a_source_that_is_left_leaves_no_picture_in_the_call(device):
    with watched_session() as watched:
        watched.open_paused("demo")
        sending = Sending(Request(streams={"virtual-camera": 0}), watched.errors.append)
        watched.session.set_sender("virtual-camera", sending)
        wait_until(lambda: device.frames and device.frames[-1].std() > 30)
        watched.session.open(lambda: open_source("missing.mp4"))
        wait_until(lambda: device.frames[-1].std() < 5)
    assert not watched.errors


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("known_by", ["path", "name"])
def test_the_device_that_is_read_is_never_written(device, monkeypatch, named, known_by):
    ScriptedCamera(monkeypatch, made_up.PICTURE)
    camera = open_source(0)
    camera.info = camera.info._replace(path="/dev/virtual")
    device.name = getattr(camera.info, known_by)
    with pytest.raises(OutputError, match="both the source and the virtual camera"):
        start_virtual_camera(camera, virtual_device=device.name if named else None)
    assert not device.frames


def test_without_the_extra_a_virtual_camera_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyvirtualcam", None)
    status, said = command("track", "demo", "--virtual-camera")
    assert (status, ".[virtual-camera]" in said) == (1, True)
