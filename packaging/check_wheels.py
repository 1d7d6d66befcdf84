"""Check the lock file for the platforms that CI cannot run on.

Each must have a wheel of every package, for every Python that we declare, and its OpenCV must be
built with the camera back end that we ask for.
"""

import os
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import NamedTuple

import cv2
from packaging.specifiers import SpecifierSet

from lineament.sources.cameras import BACKENDS

ROOT = Path(__file__).resolve().parents[1]
OLDEST_MACOS = "14.0"  # PyAV 18 has no wheel for an older one on Apple silicon
NAMES_IN_BUILD_INFORMATION = {
    cv2.CAP_MSMF: "Media Foundation",
    cv2.CAP_AVFOUNDATION: "AVFoundation",
    cv2.CAP_V4L2: "v4l/v4l2",
}


class Platform(NamedTuple):
    system: str
    """As `sys.platform` names it."""
    target: str
    """As uv names it."""


PLATFORMS = [
    Platform("win32", "x86_64-pc-windows-msvc"),
    Platform("darwin", "aarch64-apple-darwin"),
    Platform("linux", "x86_64-manylinux_2_35"),
]


def uv(*arguments: str | Path) -> str:
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    command = ["uv", *map(str, arguments), "--quiet"]
    return subprocess.check_output(command, cwd=ROOT, env=environment, text=True)


def declared_pythons() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return list(SpecifierSet(project["requires-python"]).filter(f"3.{n}" for n in range(30)))


def install(requirements: Path, platform: Platform, python: str, *options: str | Path) -> None:
    """Wheels only. uv fails, and names the package, if one has none."""
    where = "--python-platform", platform.target, "--python-version", python
    uv("pip", "install", "-r", requirements, "--no-deps", "--no-build", *where, *options)


def check_opencv(folder: Path, platform: Platform) -> None:
    """The binary holds the text that `cv2.getBuildInformation` would return."""
    (binary,) = [path for path in folder.glob("cv2/cv2*") if path.suffix in (".so", ".pyd")]
    content = binary.read_bytes()
    backend = NAMES_IN_BUILD_INFORMATION[BACKENDS[platform.system]]
    if not re.search(rf"{backend}: +YES".encode(), content):
        sys.exit(f"The locked OpenCV for {platform.system} is built without {backend}.")
    if re.search(rb"GUI: +QT", content):
        sys.exit(f"The locked OpenCV for {platform.system} brings a Qt of its own.")


def main(scratch: Path) -> None:
    locked = scratch / "locked.txt"
    uv("export", "--locked", "--no-emit-project", "--no-hashes", "--output-file", locked)
    opencv = scratch / "opencv.txt"
    opencv.write_text("\n".join(re.findall(r"^opencv-.*", locked.read_text(), re.MULTILINE)))
    pythons = declared_pythons()
    for platform in PLATFORMS:
        folder = scratch / platform.system
        for python in pythons:
            install(locked, platform, python, "--target", folder, "--dry-run")
        install(opencv, platform, pythons[0], "--target", folder, "--no-compile-bytecode")
        check_opencv(folder, platform)
        print(f"{platform.target}: wheels for Python {', '.join(pythons)}; cameras can open.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
