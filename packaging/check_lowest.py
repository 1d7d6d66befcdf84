"""Run the tests on the lowest version of each dependency: `check_lowest.py [PYTEST ARGUMENTS]`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OLDEST_PYTHON = "3.11"


def uv(*arguments: str | Path) -> str:
    return subprocess.check_output(["uv", *map(str, arguments)], cwd=ROOT, text=True)


def main(scratch: Path) -> int:
    environment = scratch / "venv"
    uv("venv", "--quiet", "--python", OLDEST_PYTHON, environment)
    install = "pip", "install", "--quiet", "--python", environment
    uv(*install, "--resolution", "lowest-direct", "--editable", ".")

    # The test tools may be new, but must not lift what is installed.
    lowest = scratch / "lowest.txt"
    lowest.write_text(uv("pip", "freeze", "--quiet", "--exclude-editable", "--python", environment))
    uv(*install, "--group", "dev", "--constraints", lowest)

    python = environment / ("Scripts" if os.name == "nt" else "bin") / "python"
    # This numba's kernels must not displace the locked one's.
    variables = os.environ | {"NUMBA_CACHE_DIR": str(scratch / "kernels")}
    return subprocess.call([python, "-m", "pytest", *sys.argv[1:]], cwd=ROOT, env=variables)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary)))
