import time

import numba
import pytest

from doors import ON_CPU
from lineament import Tracker
from lineament.pipeline.loading import load_tracker


def compile_a_kernel(_tracker):
    for _ in range(2):

        def kernel():
            return 1

        kernel.__module__ = "lineament.somewhere"
        numba.njit(kernel)()


@pytest.mark.parametrize(
    ("warm_up", "times_told"), [(compile_a_kernel, 1), (lambda _: time.sleep(0.1), 0)]
)
def test_compiling_is_told_once_and_only_when_it_happens(monkeypatch, warm_up, times_told):
    load_tracker(ON_CPU)
    monkeypatch.setattr(Tracker, "warm_up", warm_up)
    told = []
    load_tracker(ON_CPU, lambda: told.append(True))
    assert len(told) == times_told
