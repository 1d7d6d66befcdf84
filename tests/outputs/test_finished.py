"""Videos and pictures, as the command line finishes them."""

from contextlib import closing
from pathlib import Path

import av
import cv2
import numpy as np
import PIL.Image
import pytest

import lineament
import made_up
from doors import ON_CPU, command, names_in, times_of
from fake_sources import make_video
from helpers import frames_of, scene
from lineament.outputs.files import OutputFile
from lineament.outputs.video_writer import VideoWriter
from lineament.outputs.yuv import yuv420
from lineament.pipeline.export import Export
from lineament.pipeline.request import Request

HEAD = scene((160, 120, 1), size=(320, 240))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def clip(tmp_path):
    return make_video(tmp_path / "clip.mp4", np.arange(12) / 30, beep_at=0.1)


def track(*arguments):
    status, said = command("track", *arguments)
    assert status == 0, said
    return said


def magenta_pixels(image):
    return cv2.countNonZero(cv2.inRange(image, (170, 0, 170), (255, 90, 255)))


def write_video(name, images, times):
    with closing(OutputFile(Path(name))) as file:
        height, width = images[0].shape[:2]
        with closing(VideoWriter(file, (width, height), 30, sound=False)) as writer:
            for image, start, end in zip(images, times, times[1:], strict=False):
                writer.write_picture(image, start, end)


def test_the_colour_conversion_is_bt709():
    image = np.random.default_rng(0).integers(0, 256, (6, 70, 3), np.uint8)
    image[:2, :6] = np.repeat(255 * np.eye(3), 2, axis=0)
    blue, green, red = image.transpose(2, 0, 1) / 255
    luma = 0.2126 * red + 0.7152 * green + 0.0722 * blue
    chroma = np.array([(blue - luma) / 1.8556, (red - luma) / 1.5748])
    halved = chroma.reshape(2, 3, 2, 35, 2).mean(axis=(2, 4))
    expected = np.concatenate([16 + 219 * luma.ravel(), 128 + 224 * halved.ravel()])
    assert np.abs(yuv420(image).ravel() - expected).max() < 0.51


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv"])
def test_reordered_frames_all_show_at_their_times(suffix):
    rng = np.random.default_rng(0)
    for count in (1, 2, 3, 4, 7, 25):
        for steps in (np.ones(count), rng.choice([0.002, 0.033, 0.6, 2], count)):
            times = np.cumsum([0, *steps])
            name = f"{count}-{steps[0]}{suffix}"
            write_video(name, [np.roll(HEAD[:32, 140:172], n, axis=1) for n in range(count)], times)
            source = lineament.open_source(name)
            assert [frame.time for frame in source] == pytest.approx(times[:-1], abs=0.002)
            assert not source.problems


def test_a_gif_keeps_its_colours_through_a_cut():
    images = [made_up.PICTURE, made_up.PICTURE, 255 - made_up.PICTURE]
    write_video("cut.gif", images, [0, 0.1, 1.1, 1.3])
    assert times_of("cut.gif") == pytest.approx([0, 0.1, 1.1])
    for frame, image in zip(frames_of("cut.gif"), images, strict=True):
        assert np.abs(frame.image - image.astype(int)).max() < 5


@pytest.mark.parametrize(("name", "count", "has_sound"), [("a.mov", 12, True), ("a.gif", 6, False)])
def test_a_styled_video_has_the_size_that_was_asked_for(clip, name, count, has_sound):
    look = "--style bold --color magenta --size 640x360 --follow --side-by-side --panels maps --curves yaw,x_30"
    track(clip, "--video", name, *look.split())
    frames = frames_of(name)
    assert [frame.image.shape for frame in frames] == [(360, 640, 3)] * count
    assert magenta_pixels(frames[-1].image[:, :200]) == 0
    assert magenta_pixels(frames[-1].image) > 300
    with av.open(name) as container:
        assert bool(container.streams.audio) == has_sound


def test_a_muted_video_of_landmarks_holds_nothing_else(clip):
    track(clip, "--video", "a.mp4", "--style", "keyable", "--mute")
    image = frames_of("a.mp4")[-1].image
    assert image[..., 1].min() > 150
    assert np.median(image, axis=(0, 1)) == pytest.approx((0, 255, 0), abs=3)
    with av.open("a.mp4") as container:
        assert not container.streams.audio


def test_pictures_of_stills_and_of_a_video(clip):
    Path("photos").mkdir()
    for name in ("a.jpg", "a.webp", "b.png"):
        cv2.imwrite(f"photos/{name}", HEAD)
    arguments = "photos", clip, "--images", "out", "--style", "bold", "--colour", "magenta"
    track(*arguments)
    assert names_in("out/photos") == [
        "a.jpg-annotated.jpg",
        "a.webp-annotated.jpg",
        "b-annotated.png",
    ]
    assert names_in("out/clip") == [f"clip-{number:06}.jpg" for number in range(1, 13)]
    marked = cv2.imread("out/photos/b-annotated.png")
    assert np.array_equal(
        marked, lineament.draw(HEAD, lineament.align(HEAD), "bold", colour="magenta")
    )

    Path("out/photos/b-annotated.png").write_text("retouched")
    assert "Kept 3 annotated pictures" in track(*arguments)
    assert Path("out/photos/b-annotated.png").read_text() == "retouched"
    track("photos/b.png", "--images", "out/photos", "--overwrite", "--size", "square")
    assert cv2.imread("out/photos/b-annotated.png").shape == (1080, 1080, 3)


@pytest.mark.parametrize("own_files", [[], ["clip-000001.jpg"]])
def test_a_cancelled_export_takes_back_the_pictures_that_it_added(clip, own_files):
    for name in own_files:
        Path("out").mkdir()
        Path("out", name).write_text("mine")
    request = Request(paths={"images": Path("out")})
    export = Export(str(clip), ON_CPU, request, lambda share: share > 0.3 and export.cancel())
    report = export.run()
    assert (report.frames > 2, report.whole, report.saved) == (True, False, ())
    assert names_in("out") == own_files if own_files else not Path("out").exists()


def test_pictures_never_replace_an_input_or_each_other():
    for name in ("one/a.png", "one/a-annotated.png", "two/a.png"):
        Path(name).parent.mkdir(exist_ok=True)
        cv2.imwrite(name, HEAD)
    assert "holds the originals" in command("track", "one", "--images", "one")[1]
    assert "is a file" in command("track", "one", "--images", "two/a.png")[1]
    said = command("track", "one/a.png", "one/a-annotated.png", "--images", "one", "--overwrite")[1]
    assert "is an input" in said
    assert np.array_equal(cv2.imread("one/a-annotated.png"), HEAD)
    track("one/a.png", "two/a.png", "--images", "out", "--overwrite")
    assert len(list(Path("out").rglob("*-annotated.png"))) == 2


def test_align_and_draw_take_a_path_or_a_pillow_image():
    cv2.imwrite("head.png", HEAD)
    (face,) = lineament.align(HEAD)
    assert face.box == (*face.points.min(axis=0), *face.points.max(axis=0))
    with PIL.Image.open("head.png") as picture:
        for image in ("head.png", Path("head.png"), picture, picture.convert("RGBA")):
            assert np.array_equal(lineament.align(image)[0].points, face.points)
            assert np.array_equal(lineament.draw(image, face), lineament.draw(HEAD, [face]))
    assert lineament.draw(HEAD[..., :1], face).shape == HEAD.shape
    with pytest.raises(lineament.LineamentError, match=r"missing\.png"):
        lineament.align("missing.png")
