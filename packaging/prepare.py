"""What `make` needs first: uv and, on Debian and Ubuntu, Qt's system libraries."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "app"))

from lineament_app import desktop  # noqa: E402


def apt_install(packages: list[str], why: str) -> bool:
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if not all(map(shutil.which, ["apt-get", *sudo])):
        return False
    print(f"Installing {why} with apt-get: {' '.join(packages)}", flush=True)
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    subprocess.call([*apt, "update"])
    return subprocess.call([*apt, "install", "-y", "--no-install-recommends", *packages]) == 0


def get_uv() -> None:
    tools = ROOT / ".tools"
    print(f"Installing uv into {tools}", flush=True)
    if find_spec("ensurepip") is None:  # Debian splits it from Python
        apt_install(["python3-venv"], "Python's venv module")
    steps = (
        [sys.executable, "-m", "venv", str(tools)],
        [str(tools / "bin/pip"), "install", "-q", "uv"],
    )
    if any(subprocess.call(step) for step in steps):
        sys.exit("Could not install uv. Install it by hand: https://docs.astral.sh/uv/")


if __name__ == "__main__":
    if not shutil.which("uv"):
        get_uv()
    missing = desktop.missing_packages()
    if missing and not apt_install(missing, "the libraries that Qt needs"):
        print(desktop.install_advice(missing))
