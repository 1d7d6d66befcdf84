"""Sound for a recording, from a file or a microphone, served by time."""

import contextlib
import queue
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from types import ModuleType

import av
import numpy as np

from lineament.arrays import Floats
from lineament.errors import SourceError
from lineament.sources.frames import Frame
from lineament.sources.videos import first_time, open_container, video_stream

RATE = 48000
_SLACK = RATE // 60  # timestamps are rounded: smaller gaps and overlaps are not real

Chunk = tuple[float, Floats]
"""A start in seconds, and `(2, samples)` float32."""


class Sound(ABC):
    def __init__(self) -> None:
        self._start, self._samples = 0, np.zeros((2, 0), np.float32)

    @abstractmethod
    def time_of(self, frame: Frame) -> float:
        """When a frame shows, on this sound's clock."""

    @abstractmethod
    def _next_chunk(self) -> Chunk | None: ...

    @abstractmethod
    def close(self) -> None: ...

    def read(self, time: float, count: int) -> Floats:
        """`(2, count)` samples from `time` on, silent wherever there are none."""
        out, done = np.zeros((2, count), np.float32), 0
        while done < count:
            if not self._samples.size:
                if (chunk := self._next_chunk()) is None:
                    break
                self._start, self._samples = round(chunk[0] * RATE), chunk[1]
            early = round(time * RATE) + done - self._start
            if early < -_SLACK:
                done -= early
                continue
            used = early if early > _SLACK else 0
            piece = self._samples[:, used : used + count - done]
            out[:, done : done + piece.shape[1]] = piece
            done, used = done + piece.shape[1], used + piece.shape[1]
            self._start, self._samples = self._start + used, self._samples[:, used:]
        return out


class FileSound(Sound):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._container = open_container(path)
        self._origin = first_time(video_stream(self._container, str(path)))
        self._chunks, self._expected = self._decode(), 0.0

    def time_of(self, frame: Frame) -> float:
        return frame.time

    def read(self, time: float, count: int) -> Floats:
        if not -0.02 < time - self._expected < 2:  # the player jumped
            with contextlib.suppress(av.FFmpegError):
                self._container.seek(int(max(0, self._origin + time - 0.5) * av.time_base))
            self._chunks, self._samples = self._decode(), self._samples[:, :0]
        self._expected = time + count / RATE
        return super().read(time, count)

    def _next_chunk(self) -> Chunk | None:
        return next(self._chunks, None)

    def _decode(self) -> Iterator[Chunk]:
        resampler, end = av.AudioResampler("fltp", "stereo", RATE), 0.0
        with contextlib.suppress(av.FFmpegError):  # the video's reader reports damage
            for packet in self._container.demux(audio=0):
                with contextlib.suppress(av.FFmpegError, ValueError):
                    for decoded in packet.decode():
                        for frame in resampler.resample(decoded):
                            time = end if frame.time is None else frame.time - self._origin
                            end = time + frame.samples / RATE
                            yield time, np.asarray(frame.to_ndarray(), np.float32)

    def close(self) -> None:
        self._container.close()


def _portaudio() -> ModuleType:
    try:
        import sounddevice
    except OSError as error:
        raise SourceError(
            "Microphones need PortAudio: install the package libportaudio2."
        ) from error
    return sounddevice


def list_microphones() -> list[str]:
    audio = _portaudio()
    inputs = [device for device in audio.query_devices() if device["max_input_channels"]]
    return [device["name"] for device in inputs if device["hostapi"] == audio.default.hostapi]


class Microphone(Sound):
    """It listens from now until it is closed, and keeps only the last few seconds."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.level = 0.0
        """The latest peak, 0 to 1."""
        self._chunks: queue.Queue[Chunk] = queue.Queue(500)
        self._end, audio = 0.0, _portaudio()
        if name not in (names := list_microphones()):
            raise SourceError(
                f"There is no microphone {name!r}. Microphones: {', '.join(names) or 'none'}."
            )
        number = next(
            device["index"] for device in audio.query_devices()
            if device["name"] == name and device["max_input_channels"]
        )  # fmt: skip
        try:
            self._stream = audio.InputStream(
                RATE, RATE // 50, number, 1, "float32", "low", callback=self._hear
            )
            self._stream.start()
        except audio.PortAudioError as error:
            raise SourceError(f"Cannot open the microphone {name}: {error.args[0]}.") from error

    def _hear(self, samples: Floats, count: int, *_: object) -> None:
        # Blocks arrive unevenly, but only ever late. So count samples, and lean on the earliest.
        arrived = perf_counter() - count / RATE
        late = arrived - self._end
        start = arrived if not 0 < late < 0.25 else self._end + 0.01 * late
        self._end, self.level = start + count / RATE, float(np.abs(samples).max())
        with contextlib.suppress(queue.Empty):
            if self._chunks.full():
                self._chunks.get_nowait()
        self._chunks.put_nowait((start, np.repeat(samples.T, 2, axis=0)))

    def time_of(self, frame: Frame) -> float:
        return frame.captured

    def _next_chunk(self) -> Chunk | None:
        alive = perf_counter() - self._end < 0.5
        try:
            return self._chunks.get(timeout=0.3 if alive else 0)
        except queue.Empty:
            return None

    def close(self) -> None:
        self._stream.close()
