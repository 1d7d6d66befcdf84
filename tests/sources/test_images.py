import numpy as np
import PIL.Image
import pytest

import lineament
from helpers import distance, frames_of, tracker
from lineament.sources import folders
from lineament.sources.images import Stills

GREYS = [20, 80, 140, 200]
MILLISECONDS = [40, 200, 40, 100]


def save_still(path):
    PIL.Image.new("RGB", (8, 8)).save(path)
    return path


def save_animation(path, **options):
    first, *others = [PIL.Image.new("RGB", (32, 24), (grey,) * 3) for grey in GREYS]
    options.setdefault("duration", MILLISECONDS)
    first.save(path, save_all=True, append_images=others, **options)
    return path


def names(paths):
    return [path.name for path in paths]


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".png", ".apng", ".avif"])
def test_an_animation_gives_every_frame_at_its_own_time(tmp_path, suffix):
    source = lineament.open_source(save_animation(tmp_path / f"moving{suffix}"))
    frames = list(source)
    assert [frame.image.mean() for frame in frames] == pytest.approx(GREYS, abs=3)
    assert [frame.time for frame in frames] == pytest.approx([0, 0.04, 0.24, 0.28])
    assert [frame.still for frame in frames] == [None] * 4
    assert source.frame_count == 4
    assert source.duration == pytest.approx(0.38)
    assert [frame.index for frame in source.frames(0.25)] == [2, 3]
    assert source.problems == []


def test_an_animation_plays_as_browsers_play_it(tmp_path):
    untimed = frames_of(save_animation(tmp_path / "untimed.gif", duration=0))
    assert [frame.time for frame in untimed] == pytest.approx([0, 0.1, 0.2, 0.3])
    covered = frames_of(save_animation(tmp_path / "covered.png", default_image=True, duration=50))
    assert [frame.image.mean() for frame in covered] == GREYS[1:]


@pytest.mark.parametrize("suffix", [".gif", ".png"])
def test_a_cut_animation_gives_what_decodes_and_says_so(tmp_path, suffix):
    noise = np.random.default_rng(0).integers(0, 256, (4, 64, 64, 3), np.uint8)
    first, *others = map(PIL.Image.fromarray, noise)
    path = tmp_path / f"cut{suffix}"
    first.save(path, save_all=True, append_images=others)
    path.write_bytes(path.read_bytes()[:-2000])
    source = lineament.open_source(path)
    assert len(list(source)) == 3
    assert "damaged" in source.problems[0]


def test_every_file_of_a_folder_is_accounted_for(tmp_path):
    for name in ("b10.png", "B2.JPG", "one.gif", "one.webp", "._hidden.png"):
        save_still(tmp_path / name)
    for name in ("moving.gif", "moving.png", "moving.webp"):
        save_animation(tmp_path / name)
    for name in ("tape.mxf", "disc.VOB", "raw.cr2", "clip", "a.pts", "a.csv", "a.json", "a.xml"):
        (tmp_path / name).touch()
    (tmp_path / "inner.mp4").mkdir()

    found = folders.contents(tmp_path)
    assert names(found.stills) == ["B2.JPG", "b10.png", "one.gif", "one.webp"]
    assert names(found.videos) == [
        "disc.VOB",
        "moving.gif",
        "moving.png",
        "moving.webp",
        "tape.mxf",
    ]
    assert names(found.skipped) == ["clip", "raw.cr2"]
    assert [frame.still for frame in lineament.open_source(tmp_path)] == found.stills
    assert frames_of(tmp_path / "one.gif")[0].still == tmp_path / "one.gif"


def test_a_folder_is_read_past_a_bad_image(tmp_path):
    save_still(tmp_path / "a.png")
    (tmp_path / "b.png").write_text("not an image")
    save_still(tmp_path / "c.jpg")
    source = lineament.open_source(tmp_path)
    assert [frame.still.name for frame in source] == ["a.png", "c.jpg"]
    assert "b.png" in source.problems[0]


def test_some_of_a_folders_pictures_keep_their_indices(tmp_path):
    paths = [save_still(tmp_path / f"{number}.png") for number in range(4)]
    some = Stills(tmp_path, only=[paths[3], paths[1]])
    assert [(frame.index, frame.still) for frame in some] == [(1, paths[1]), (3, paths[3])]
    assert [frame.time for frame in some.frames(2.0)] == [3.0]
    assert some.frame_count == 2
    assert list(Stills(tmp_path, only=[])) == []


def test_awkward_stills_give_the_same_landmarks(data):
    paths = [path for path in (data / "awkward").glob("derived_face*") if path.suffix != ".mp4"]
    shapes = [tracker().update(frames_of(path)[0].image)[0].points for path in paths]
    assert len(shapes) == 6
    assert max(distance(shape, shapes[0]) for shape in shapes) < 0.5
