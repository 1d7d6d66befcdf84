import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lineament_models
from helpers import model
from lineament.errors import InputError
from lineament.training.recipe import Recipe, read_recipe


@pytest.mark.parametrize("name", lineament_models.NAMES)
def test_shipped_weights_come_from_the_shipped_recipes(name):
    shipped = model(name)
    expressions = json.loads(shipped.expressions.recipe) if shipped.expressions else None
    recipe = json.loads(shipped.recipe) | {"expressions": expressions}
    assert Recipe.model_validate(recipe) == read_recipe(name)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("pictures =", "pictrues =", "pictures"),
        ("face_width = 20", "face_width = 9999", "face_width"),
        ("track_from = ", "track_from = 9", "track_from"),
        ("[starts]", "[starts", "line"),
        ("pictures =", "mix = { repeats = [0, 1] }\npictures =", "first dataset"),
    ],
)
def test_a_bad_recipe_names_its_fault(tmp_path, old, new, message):
    (tmp_path / "r.toml").write_text(
        lineament_models.recipe_path("hog").read_text().replace(old, new)
    )
    with pytest.raises(InputError, match=message):
        read_recipe(tmp_path / "r.toml")


@given(st.integers(0, 3000), st.integers(0, 6), st.text('0123456789-.e=[]{}"\n,nan', max_size=5))
def test_any_damaged_recipe_is_read_or_refused_cleanly(tmp_path_factory, at, cut, junk):
    text = lineament_models.recipe_path("default").read_text()
    path = tmp_path_factory.getbasetemp() / "r.toml"
    path.write_text(text[:at] + junk + text[at + cut :])
    try:
        assert read_recipe(path).stages
    except InputError as error:
        assert "r.toml" in str(error)
