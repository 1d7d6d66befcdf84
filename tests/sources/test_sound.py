from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition

import lineament
from fake_sources import make_video
from lineament.sources.sound import RATE, FileSound

STEP = RATE // 30


def add_silent_picture(container):
    return container.add_stream("libx264", 30, width=32, height=32)


def mux_picture(container, stream, seconds):
    for index in range(30 * seconds):
        frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "bgr24")
        frame.pts = index
        container.mux(stream.encode(frame))
    container.mux(stream.encode(None))


def tone(level, layout="stereo", rate=RATE, start=0):
    """One second."""
    wave = np.float32(level * np.sin(3000 * np.arange(rate) / rate))
    channels = av.AudioLayout(layout).nb_channels
    frame = av.AudioFrame.from_ndarray(np.tile(wave, (channels, 1)), "fltp", layout)
    frame.sample_rate = rate
    frame.time_base = Fraction(1, rate)
    frame.pts = start * rate
    return frame


def peaks(path, start, end):
    """The loudest sample under each frame of a recording at 30 fps."""
    with closing(FileSound(path)) as sound:
        indices = range(round(30 * start), round(30 * end))
        return np.array([np.abs(sound.read(index / 30, STEP)).max() for index in indices])


@pytest.mark.parametrize("suffix", [".mkv", ".mp4"])
@pytest.mark.parametrize("default", [0, 1])
def test_the_default_track_is_played(tmp_path, suffix, default):
    path = tmp_path / f"tracks{suffix}"
    with av.open(str(path), "w") as container:
        video = add_silent_picture(container)
        tracks = [container.add_stream("aac", RATE, layout="stereo") for _ in range(2)]
        tracks[default].disposition = Disposition.default.value
        mux_picture(container, video, 1)
        for number, track in enumerate(tracks):
            container.mux([*track.encode(tone(0.5 * (number == default))), *track.encode(None)])
    assert peaks(path, 0.1, 0.9).min() > 0.4


@pytest.mark.parametrize(("layout", "rate"), [("5.1(side)", RATE), ("mono", 32000)])
def test_sound_goes_on_when_its_format_changes(tmp_path, layout, rate):
    path = tmp_path / "broadcast.ts"
    with av.open(str(path), "w") as container:
        video = add_silent_picture(container)
        audio = container.add_stream("ac3", RATE, layout="stereo")
        mux_picture(container, video, 3)
        for frame in tone(0.3), tone(0.3, layout, rate, start=1), tone(0.3, start=2):
            encoder = av.CodecContext.create("ac3", "w")
            encoder.sample_rate = frame.sample_rate
            encoder.layout = frame.layout
            encoder.format = "fltp"
            for packet in [*encoder.encode(frame), *encoder.encode(None)]:
                packet.stream = audio
                container.mux(packet)
    assert peaks(path, 0.1, 2.9).min() > 0.15


@pytest.mark.parametrize("clocks", [(0, 0, 0), (3600, 5, 9000)])
def test_every_part_of_a_joined_file_keeps_its_sound_with_its_picture(tmp_path, clocks):
    path = tmp_path / "joined.ts"
    with path.open("wb") as file:
        for clock, beep_at in zip(clocks, (0.5, None, 0.2), strict=True):
            part = make_video(tmp_path / "part.ts", np.arange(30) / 30, beep_at, clock=clock)
            file.write(part.read_bytes())

    flashes = [frame.index for frame in lineament.open_source(path) if frame.image.min() > 200]
    assert flashes == [15, 66]
    loud = np.flatnonzero(peaks(path, 0, 3) > 0.5)
    assert {15, 16, 17, 66, 67, 68} <= set(loud) <= {*range(14, 19), *range(65, 70)}
    assert peaks(path, 2.2, 2.3).min() > 0.5, "after a seek"
