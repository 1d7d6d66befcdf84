"""The shipped models and the recipes that made them. MODEL_CARD.md gives their terms."""

from pathlib import Path

NAMES = ("default", "hog", "paper")
_HERE = Path(__file__).parent


def weights_path(name: str) -> Path:
    return _HERE / f"{name}.npz"


def recipe_path(name: str) -> Path:
    return _HERE / "recipes" / f"{name}.toml"
