import av
import cv2
import numpy as np
import PIL.Image
import pytest

import lineament
from fake_sources import make_video
from helpers import frames_of
from lineament.errors import SourceError
from lineament.sources.demo import portrait

UNEVEN_TIMES = [0, 0.1, 0.133, 0.3, 0.333, 0.4]


def one_frame_video(path, image, codec="libx264", **tags):
    """`tags` are set on the encoder; the pixels are not converted to match."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, width=image.shape[1], height=image.shape[0])
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
        frame = av.VideoFrame.from_ndarray(image.copy(), "bgr24")
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def test_a_video_keeps_its_own_times_and_seeks_by_them(tmp_path):
    source = lineament.open_source(make_video(tmp_path / "a: 100%d.mp4", UNEVEN_TIMES))
    assert [frame.time for frame in source] == pytest.approx(UNEVEN_TIMES)
    assert next(source.frames(0.31)).time == pytest.approx(0.3)
    assert source.problems == []


@pytest.mark.parametrize("name", ["clips/expressions_wink.mp4", "awkward/vfr_with_audio.mp4"])
def test_a_seek_shows_the_very_frames_that_playing_does(data, name):
    played = frames_of(data / name, 44)
    source = lineament.open_source(data / name)
    for index in range(20, 42, 3):
        for frame, expected in zip(
            source.frames(played[index].time), played[index:][:2], strict=False
        ):
            assert frame.time == expected.time
            assert np.array_equal(frame.image, expected.image)


@pytest.mark.parametrize("clocks", [(0, 0, 0), (3600, 5, 9000), (10, 10.5, 100)])
def test_joined_files_play_one_after_the_other(tmp_path, clocks):
    counts = 20, 45, 30
    sizes = (160, 120), (320, 240), (160, 120)
    joined = tmp_path / "joined, at: 1.ts"
    with joined.open("wb") as file:
        for count, size, clock in zip(counts, sizes, clocks, strict=True):
            part = make_video(tmp_path / "part.ts", np.arange(count) / 30, size=size, clock=clock)
            file.write(part.read_bytes())

    source = lineament.open_source(joined)
    frames = list(source)
    assert [frame.time for frame in frames] == pytest.approx(np.arange(95) / 30)
    assert [frame.image.shape[1] for frame in frames] == [160] * 20 + [320] * 45 + [160] * 30
    assert source.duration == pytest.approx(95 / 30)
    assert source.problems == []
    sought = next(source.frames(1.0))
    assert sought.index == 30
    assert np.array_equal(sought.image, frames[30].image)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_every_display_matrix_is_applied(tmp_path, degrees, mirrored):
    stored = portrait()[:96, :160]
    with av.open(str(tmp_path / "turned.mp4"), "w") as container:
        stream = container.add_stream("libx264", 30, width=160, height=96)
        stream.set_display_rotation(degrees, hflip=mirrored)
        frame = av.VideoFrame.from_ndarray(stored.copy(), "bgr24")
        container.mux([*stream.encode(frame), *stream.encode(None)])
    expected = np.rot90(stored, degrees // 90)[:, :: -1 if mirrored else 1]
    assert np.abs(frames_of(tmp_path / "turned.mp4")[0].image - expected.astype(int)).mean() < 8


def hue_and_saturation(colours):
    """In degrees, and from 0 to 1."""
    hsv = cv2.cvtColor(np.float32(colours), cv2.COLOR_BGR2HSV)
    return hsv[..., 0], hsv[..., 1]


def hlg(light):
    """BT.2100's signal for linear light, where 1 is SDR's white."""
    scene = (light * 0.203) ** (1 / 1.2)
    logarithmic = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), logarithmic)


def pq(light):
    power = (light * 0.0203) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


@pytest.mark.parametrize(("transfer", "encode"), [(18, hlg), (16, pq)])
def test_hdr_regains_the_colours_of_its_sdr_original(tmp_path, transfer, encode):
    original = np.uint8([[[60, 70, 200], [70, 150, 70], [160, 70, 50], [120, 150, 200]]])
    bt709_to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
    light = (original[..., ::-1] / 255) ** 2.4 @ np.transpose(bt709_to_bt2020)
    signal = np.uint8(255 * encode(light)[..., ::-1] + 0.5)
    image = cv2.resize(signal, (128, 32), interpolation=cv2.INTER_NEAREST)
    path = one_frame_video(tmp_path / "hdr.mp4", image, color_trc=transfer, color_primaries=9)

    shown = frames_of(path)[0].image[16:17, 16::32]
    hue, saturation = hue_and_saturation(shown)
    original_hue, _ = hue_and_saturation(original)
    unmapped_hue, unmapped_saturation = hue_and_saturation(signal)
    assert np.abs(hue - original_hue).max() < 6 < np.abs(unmapped_hue - original_hue).max()
    assert (saturation > unmapped_saturation).all()
    # A tone map keeps some brightness for the highlights.
    assert 0.6 < shown.mean() / original.mean() < 1.1


@pytest.mark.parametrize("matrix", [1, 2, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14])
def test_every_colour_matrix_is_read_or_refused_by_name(tmp_path, matrix):
    path = one_frame_video(tmp_path / "tagged.mp4", portrait()[:64, :64], colorspace=matrix)
    if matrix in (8, 10, 11, 12, 13, 14):
        name = "YCgCo" if matrix == 8 else "[^y].+"  # and not the pixel format's
        with pytest.raises(SourceError, match=rf"tagged.mp4: its colours \({name}\)"):
            frames_of(path)
    else:
        assert np.abs(frames_of(path)[0].image - portrait()[:64, :64].astype(int)).mean() < 8


@pytest.mark.parametrize("suffix", [".mxf", ".vob"])
def test_broadcast_and_disc_containers_are_read(tmp_path, suffix):
    path = one_frame_video(tmp_path / f"clip{suffix}", portrait(), "mpeg2video")
    assert [frame.image.shape for frame in frames_of(path)] == [portrait().shape]


@pytest.mark.parametrize("suffix", [".mkv", ".avi", ".ts"])
@pytest.mark.parametrize("damage", ["cut", "holed"])
def test_damaged_video_gives_what_decodes_and_says_so(tmp_path, suffix, damage):
    path = make_video(tmp_path / f"whole{suffix}", np.arange(90) / 30)
    whole = path.read_bytes()
    with av.open(str(path)) as container:
        keyframes = [packet.pos for packet in container.demux() if packet.is_keyframe]
    middle = keyframes[4] + 1000  # a stream that is cut between two frames looks whole
    rest = b"" if damage == "cut" else bytes(2000) + whole[middle + 2000 :]
    path.write_bytes(whole[:middle] + rest)
    source = lineament.open_source(path)
    assert len(list(source)) > 30
    assert source.problems


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_unusable_sources_get_one_clear_message(tmp_path):
    (tmp_path / "text.mp4").write_text("not a video")
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "folder").mkdir()
    PIL.Image.new("1", (12000, 9000)).save(tmp_path / "huge.png")
    cases = {
        "text.mp4": "not a video",
        "empty.jpg": "not an image",
        "folder": "no images",
        "huge.png": "too large",
        "gone.mp4": "no file",
    }
    for name, message in cases.items():
        with pytest.raises(SourceError, match=message):
            frames_of(tmp_path / name)
    with pytest.raises(SourceError, match="no camera '99'"):
        lineament.open_source(99)


def test_awkward_files_come_upright_and_in_proportion(data):
    sizes = {
        "iphone_dolbyvision_10bit_rot90.MOV": (720, 1280),
        "derived_face_rot90_tag.mp4": (640, 480),
        "rotate_and_reflect_tag.mp4": (720, 1080),
        "non_square_pixels.mp4": (512, 512),
        "odd_161x121_vp9.webm": (161, 121),
        "derived_face_exif6.jpg": (360, 300),
    }
    for path in (data / "awkward").iterdir():
        source = lineament.open_source(path)
        image = next(iter(source)).image
        height, width, channels = image.shape
        assert image.dtype == np.uint8
        assert channels == 3
        assert (width, height) == sizes.get(path.name, (width, height))
        assert image.std() > 5, path
        assert sum(1 for _ in source) > 0
        assert source.problems == []
