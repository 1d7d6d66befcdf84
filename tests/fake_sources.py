"""Videos, streams and cameras that tests make for themselves."""

import contextlib
import threading
import time
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import av
import cv2
import numpy as np

import lineament
from helpers import wait_until
from lineament.sources import cameras

TICKS = 3000
SAMPLE_RATE = 44100
BEEP_SECONDS = 0.1


def make_video(path, times, beep_at=None, size=(320, 240), clock=0):
    """The demo at the given times. With `beep_at`, it has sound, and a white frame marks the beep.

    The file's own clock starts at `clock` seconds.
    """
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", 30, options={"preset": "ultrafast", "g": "10"})
        video.width, video.height = size
        video.codec_context.time_base = Fraction(1, TICKS)
        audio = container.add_stream("aac", SAMPLE_RATE, layout="mono") if beep_at else None
        for at, frame in zip(times, lineament.open_source("demo"), strict=False):
            image = cv2.resize(frame.image, size)
            if at == beep_at:
                image[:] = 255
            picture = av.VideoFrame.from_ndarray(image, "bgr24")
            picture.pts = round((clock + at) * TICKS)
            picture.time_base = Fraction(1, TICKS)
            container.mux(video.encode(picture))
        container.mux(video.encode(None))
        if audio:
            seconds = np.arange(round(SAMPLE_RATE * times[-1])) / SAMPLE_RATE
            beeping = (beep_at < seconds) & (seconds < beep_at + BEEP_SECONDS)
            wave = 0.8 * np.sin(5000 * seconds) * beeping
            sound = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "fltp", "mono")
            sound.sample_rate = SAMPLE_RATE
            sound.pts = round(clock * SAMPLE_RATE)
            container.mux([*audio.encode(sound), *audio.encode(None)])
    return path


def flash_and_beep(path):
    """When a file's brightest frame shows, and when its sound first gets loud."""
    with av.open(str(path)) as container:
        frames = container.decode(video=0)
        flash = max(frames, key=lambda frame: frame.to_ndarray(format="gray").mean())
    with av.open(str(path)) as container:
        for frame in container.decode(audio=0):
            loud = np.flatnonzero(abs(frame.to_ndarray()[0]) > 0.2)
            if loud.size:
                return flash.time, frame.time + loud[0] / frame.sample_rate
    return flash.time, None


@contextlib.contextmanager
def _serve(respond):
    """A web server on loopback that calls `respond(request, closing)`. Yields its `host:port`."""
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with contextlib.suppress(OSError):  # the client hung up
                respond(self, closing)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            closing.set()
            server.shutdown()


def mjpeg_server(images, fps=30, frames_per_connection=3000):
    """An IP camera on loopback, as a context manager that gives its `host:port`."""
    jpegs = [cv2.imencode(".jpg", image)[1].tobytes() for image in images]

    def respond(request, closing):
        if "missing" in request.path:
            request.send_error(404)
            return
        request.send_response(200)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        began = time.monotonic()
        for index in range(frames_per_connection):
            jpeg = jpegs[index % len(jpegs)]
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            request.wfile.write(head.encode() + jpeg + b"\r\n")
            if closing.wait(max(0, began + (index + 1) / fps - time.monotonic())):
                return

    return _serve(respond)


def file_server(path, seekable=True):
    """One file on loopback, as a context manager that gives its `host:port`."""
    whole = path.read_bytes()

    def respond(request, _):
        first = 0
        if seekable:
            first = int(request.headers.get("Range", "bytes=0-")[len("bytes=") :].split("-")[0])
            request.send_response(206)
            request.send_header("Content-Range", f"bytes {first}-{len(whole) - 1}/{len(whole)}")
        else:
            request.send_response(200)
        request.send_header("Content-Length", str(len(whole) - first))
        request.end_headers()
        request.wfile.write(whole[first:])

    return _serve(respond)


class ScriptedCamera:
    """Stands in for OpenCV's capture and the list of cameras. Tests change its state as it runs.

    It is the only camera, unless it is made `beside` another.
    """

    def __init__(self, monkeypatch, image, beside=None, name="Scripted <b>cam</b>", path=""):
        self.image = image
        self.name = name
        self.path = path
        self.fps = 30.0
        self.plugged = True
        self.busy = False
        self.stalled = False
        self.asked = {}
        """The capture properties that were set."""
        self._due = 0.0
        self._all = beside._all if beside else []
        self._all.append(self)
        monkeypatch.setattr(cameras, "enumerate_cameras", self._enumerate)
        monkeypatch.setattr(cameras.cv2, "VideoCapture", self._open)

    def _plugged_cameras(self):
        """Numbered in this order, so that unplugging one renumbers those after it."""
        return [camera for camera in self._all if camera.plugged]

    def _enumerate(self, _backend):
        return [
            SimpleNamespace(index=index, name=camera.name, path=camera.path)
            for index, camera in enumerate(self._plugged_cameras())
        ]

    def _open(self, number, _backend):
        return dict(enumerate(self._plugged_cameras())).get(number, self)

    def set(self, setting, value):
        self.asked[setting] = value

    def get(self, setting):
        if setting == cv2.CAP_PROP_FPS:
            return self.fps
        assert setting == cv2.CAP_PROP_FOURCC
        return cv2.VideoWriter.fourcc(*"YUYV")

    def grab(self):
        if self.busy:
            return False
        self._due = max(self._due + 1 / self.fps, time.monotonic() + 0.005)
        time.sleep(max(0, self._due - time.monotonic()))
        wait_until(lambda: not self.stalled)
        return self.plugged

    def retrieve(self):
        return True, self.image.copy()

    def release(self):
        pass
