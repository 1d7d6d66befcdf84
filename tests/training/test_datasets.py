import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineament.errors import InputError
from lineament.sources.labels import read_pts
from lineament.training.data.datasets import read_dataset

POINTS = np.arange(136).reshape(68, 2) + 0.5
ROWS = [f"{x + 1} {y + 1}" for x, y in POINTS]
CLEAN = "\n".join(["version: 1", "n_points:  68", "{", *ROWS, "}", ""])
PARTS = [f"<part name='{n:02}' x='{2 * n}' y='{n}'/>" for n in range(68)]


def xml(parts, box=""):
    return (
        "<dataset><images><image file='in\\a b.jpg'><box ignore='1' top='0' left='0' width='1' height='1'/>"
        f"<box top='2' left='1' width='10' height='20' {box}>{''.join(parts)}</box></image></images></dataset>"
    )


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  \n\n"),
        "\ufeff" + CLEAN,
        "\n".join(ROWS),
        CLEAN.replace(".5 ", ".5\t"),
        CLEAN.replace("\n", "\r"),
    ],
)
def test_pts_as_people_save_them(tmp_path, text):
    (tmp_path / "a.pts").write_bytes(text.encode())
    assert np.array_equal(read_pts(tmp_path / "a.pts"), POINTS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n".join(ROWS[:66]), "66 points"),
        (CLEAN.replace(".", ","), "1,5"),
        (CLEAN.replace("1.5 2.5", "nan 2"), "pixel position"),
        ("1 1\n" * 68, "eye corners"),
        ("1 2 3\n" * 68, "two numbers"),
    ],
)
def test_bad_pts_name_the_cause(tmp_path, text, message):
    (tmp_path / "a.pts").write_text(text)
    with pytest.raises(InputError, match=message):
        read_pts(tmp_path / "a.pts")


def test_a_folder_pairs_labels_with_images_and_boxes(tmp_path, caplog):
    for name in ("my face.v2.pts", "orphan.pts", "._hidden.pts"):
        (tmp_path / name).write_text(CLEAN)
    (tmp_path / "my face.v2.JPG").touch()
    (tmp_path / "boxes.csv").write_text(
        "file,left,top,right,bottom\nmy face.v2.JPG,1,2,3,4\n,,,,\n"
    )
    (face,) = read_dataset(tmp_path)
    assert (face.image.name, face.box) == ("my face.v2.JPG", (1, 2, 3, 4))
    assert "orphan.pts" in caplog.text


BOXES = "file,left,top,right,bottom\na.jpg,1,2,3.5,4\n"


def boxed(folder, text):
    (folder / "a.pts").write_text(CLEAN)
    (folder / "a.jpg").touch()
    (folder / "boxes.csv").write_bytes(text.encode())
    return read_dataset(folder)[0].box


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + BOXES.replace("\n", "\r\n") + "  \r\n",
        BOXES.replace(",", ";"),
        BOXES.replace(",", "\t"),
        BOXES.replace(",", " , "),
        BOXES.replace("file,left", '"File","Left"'),
        "top,left,right,bottom,file,note\n2,1,3.5,4,./a.jpg,\n",
    ],
)
def test_boxes_as_people_save_them(tmp_path, text):
    assert boxed(tmp_path, text) == (1, 2, 3.5, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "first line"),
        ("My boxes\n" + BOXES, "first line"),
        *(
            (BOXES.replace("3.5", cell), "Line 2")
            for cell in ("nan", "inf", "", "n/a", "0", '"3,5"')
        ),
    ],
)
def test_bad_boxes_name_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        boxed(tmp_path, text)


def test_a_face_that_the_boxes_leave_out_is_named(tmp_path, caplog):
    assert boxed(tmp_path, BOXES.replace("a.jpg", "b.jpg")) is None
    assert "a.jpg" in caplog.text


def test_dlib_xml_in_any_order(tmp_path):
    (tmp_path / "set.xml").write_text(xml(PARTS[::-1]))
    (face,) = read_dataset(tmp_path / "set.xml")
    assert (face.image, face.box) == (tmp_path / "in" / "a b.jpg", (1, 2, 10, 21))
    assert face.points[67].tolist() == [134, 67]


@pytest.mark.parametrize(
    ("parts", "message"),
    [(PARTS[:5], "5 points"), (PARTS[:67] + PARTS[:1], "twice"), (["<part/>"], "lacks")],
)
def test_bad_xml_names_the_cause(tmp_path, parts, message):
    (tmp_path / "set.xml").write_text(xml(parts))
    with pytest.raises(InputError, match=message):
        read_dataset(tmp_path / "set.xml")


@pytest.mark.parametrize("width", ["0", "-10", "nan", "inf", "1e30"])
def test_xml_boxes_are_checked_as_those_of_a_table_are(tmp_path, width):
    (tmp_path / "set.xml").write_text(xml(PARTS).replace("width='10'", f"width='{width}'"))
    with pytest.raises(InputError, match=r"a b\.jpg.*not a box's"):
        read_dataset(tmp_path / "set.xml")


@given(
    st.sampled_from([(CLEAN, read_pts), (xml(PARTS), read_dataset)]),
    st.integers(0, 900),
    st.integers(0, 30),
    st.binary(max_size=12),
)
def test_any_damage_is_read_or_refused_cleanly(tmp_path_factory, sample, at, cut, junk):
    text = sample[0].encode()
    read = sample[1]
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    path.write_bytes(text[:at] + junk + text[at + cut :])
    try:
        found = read(path)
    except InputError as error:
        assert "fuzzed" in str(error)
    else:
        assert np.isfinite(found if read is read_pts else found[0].points).all()
