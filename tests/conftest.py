import os
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import settings

from helpers import portrait_fit, write_pts
from lineament.sources.demo import portrait

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has the data and every tool, so a skip there is a test that silently did not run."""
    report = yield
    if report.skipped and os.environ.get("LINEAMENT_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def no_leaked_threads():
    yield
    ours = [thread for thread in threading.enumerate() if thread.name.startswith("lineament")]
    for thread in ours:
        thread.join(5)
    assert not [thread.name for thread in ours if thread.is_alive()]


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("LINEAMENT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real faces and clips are not here: set LINEAMENT_DATA")
    return folder


@pytest.fixture(scope="session")
def tiny_dataset(tmp_path_factory):
    """Model-labelled copies of the built-in portrait, each stretched and turned its own way."""
    folder = tmp_path_factory.mktemp("faces")
    rng = np.random.default_rng(0)
    points = portrait_fit().points
    for number in range(24):
        linear = np.eye(2) + rng.normal(0, 0.07, (2, 2))
        move = np.column_stack([linear, 110 - linear @ points.mean(axis=0)])
        cv2.imwrite(str(folder / f"face{number}.png"), cv2.warpAffine(portrait(), move, (220, 220)))
        write_pts(folder / f"face{number}.pts", points @ linear.T + move[:, 2])
    return folder
