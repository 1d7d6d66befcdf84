"""Videos, streams and cameras that tests make for themselves."""

import contextlib
import threading
import time
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
import numpy as np

import lineament
from helpers import wait_until
from lineament.sources import cameras


def make_video(path, times, beep_at=None, size=(320, 240)):
    """The demo at the given times. With `beep_at`, it has sound, and a white frame marks the beep."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", 30, options={"preset": "ultrafast", "g": "10"})
        video.width, video.height, video.codec_context.time_base = *size, Fraction(1, 3000)
        audio = container.add_stream("aac", 44100, layout="mono") if beep_at else None
        for at, frame in zip(times, lineament.open_source("demo"), strict=False):
            image = cv2.resize(frame.image, size) | np.uint8(255 * (at == beep_at))
            picture = av.VideoFrame.from_ndarray(image, "bgr24")
            picture.pts, picture.time_base = round(at * 3000), Fraction(1, 3000)
            container.mux(video.encode(picture))
        container.mux(video.encode(None))
        if audio:
            seconds = np.arange(round(44100 * times[-1])) / 44100
            wave = 0.8 * np.sin(5000 * seconds) * (abs(seconds - beep_at - 0.05) < 0.05)
            sound = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "fltp", "mono")
            sound.sample_rate, sound.pts = 44100, 0
            container.mux([*audio.encode(sound), *audio.encode(None)])
    return path


def flash_and_beep(path):
    """When a file's brightest frame shows, and when its sound first gets loud."""
    with av.open(str(path)) as container:
        flash = max(
            container.decode(video=0), key=lambda frame: frame.to_ndarray(format="gray").mean()
        )
    with av.open(str(path)) as container:
        for frame in container.decode(audio=0):
            if (loud := np.flatnonzero(abs(frame.to_ndarray()[0]) > 0.2)).size:
                return flash.time, frame.time + loud[0] / frame.sample_rate
    return flash.time, None


@contextlib.contextmanager
def mjpeg_server(images, fps=30, frames_per_connection=3000):
    """An IP camera on loopback. Yields its `host:port`."""
    jpegs, closing = (
        [cv2.imencode(".jpg", image)[1].tobytes() for image in images],
        threading.Event(),
    )

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if "missing" in self.path:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            began = time.monotonic()
            with contextlib.suppress(OSError):
                for index in range(frames_per_connection):
                    jpeg = jpegs[index % len(jpegs)]
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                    self.wfile.write(head.encode() + jpeg + b"\r\n")
                    if closing.wait(max(0, began + (index + 1) / fps - time.monotonic())):
                        return

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            closing.set()
            server.shutdown()


class ScriptedCamera:
    """Stands in for OpenCV's capture and the list of cameras. Tests change its state as it runs."""

    def __init__(self, monkeypatch, image):
        self.image, self.plugged, self.busy, self.stalled, self.asked = (
            image,
            True,
            False,
            False,
            {},
        )
        self.fps, self._due = 30.0, 0.0
        info = type("Info", (), {"index": 0, "name": "Scripted <b>cam</b>", "path": ""})
        monkeypatch.setattr(cameras, "enumerate_cameras", lambda _: [info] * self.plugged)
        monkeypatch.setattr(cameras.cv2, "VideoCapture", lambda *_: self)

    def set(self, setting, value):
        self.asked[setting] = value

    def get(self, setting):
        return {cv2.CAP_PROP_FPS: self.fps, cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*"YUYV")}[
            setting
        ]

    def grab(self):
        self._due = max(self._due + 1 / self.fps, time.monotonic() + 0.005)
        time.sleep(max(0, self._due - time.monotonic()))
        wait_until(lambda: not self.stalled)
        return self.plugged and not self.busy

    def retrieve(self):
        return True, self.image.copy()

    def release(self):
        pass
