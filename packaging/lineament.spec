# The desktop bundle: uv run --group bundle pyinstaller packaging/lineament.spec
import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

HERE = Path(SPECPATH)
ROOT = HERE.parent


def dependencies(name, found):
    """`found`, with all that the distribution `name` needs on this platform, extras apart."""
    for requirement in map(Requirement, distribution(name).requires or ()):
        applies = not requirement.marker or requirement.marker.evaluate({"extra": ""})
        if applies and requirement.name not in found:
            found.add(requirement.name)
            dependencies(requirement.name, found)
    return found


def runs_without_extras(module):
    needs_torch = module.endswith(("training.networks.losses", "training.networks.network"))
    return "cuda" not in module and not needs_torch


analysis = Analysis(
    [str(ROOT / "app/lineament_app/__main__.py")],
    pathex=[str(ROOT / folder) for folder in ("tracker", "app", "models")],
    datas=[
        *collect_data_files("lineament"),
        *collect_data_files("lineament_models"),
        # Each package's metadata holds its licence.
        *(entry for name in dependencies("lineament", {"lineament"}) for entry in copy_metadata(name)),
    ],
    hiddenimports=collect_submodules("lineament", runs_without_extras),
    excludes=["cupy", "cupyx", "mypy", "pandas", "pytest", "pyvirtualcam", "scipy", "sklearn", "tkinter", "torch"],
    # numba caches a kernel only if it can see its source.
    module_collection_mode={"lineament": "py"},
)
program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name="lineament",
    icon=None if sys.platform == "linux" else str(ROOT / "assets/icon.png"),
)
folder = COLLECT(program, analysis.binaries, analysis.datas, name="lineament")
for path in (ROOT / "LICENSE", HERE / "THIRD_PARTY.md", HERE / "lineament.desktop", ROOT / "models/lineament_models/MODEL_CARD.md"):
    shutil.copy(path, folder.name)
shutil.copy(ROOT / "assets/icon.png", Path(folder.name, "lineament.png"))

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Lineament.app",
        icon=str(ROOT / "assets/icon.png"),
        info_plist={
            "LSBackgroundOnly": False,
            "NSHighResolutionCapable": True,
            "NSCameraUsageDescription": "Lineament tracks faces in the camera's picture, on this Mac only.",
            "NSMicrophoneUsageDescription": "Lineament records the microphone that you choose with your video.",
        },
    )
