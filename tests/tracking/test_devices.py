import pytest

import fake_gpu
import lineament
from helpers import model
from lineament.backends.cuda import driver
from lineament.errors import DeviceError


def device(wanted):
    return lineament.Aligner(model=model("hog"), device=wanted).device


@pytest.mark.parametrize(
    ("version", "cupy", "reason"),
    [
        (None, True, "no NVIDIA driver"),
        (11, True, "CUDA 11"),
        (12, None, "--extra cuda12"),
        (14, None, "--extra cuda13"),
    ],
)
def test_what_is_missing_is_named(monkeypatch, version, cupy, reason):
    monkeypatch.setattr(driver, "driver_version", lambda: version)
    monkeypatch.setattr(driver, "find_spec", lambda _: cupy)
    assert device("auto").name == "cpu"
    assert reason in str(device("auto"))
    with pytest.raises(DeviceError, match=reason):
        device("cuda")


def test_a_slower_gpu_is_used_only_when_asked_for(monkeypatch):
    monkeypatch.setattr(driver, "open_cuda", fake_gpu.backend_class())
    assert "faster than the Emulated GPU" in device("auto").note
    assert device("cuda").description == "Emulated GPU"


@pytest.mark.parametrize(
    ("fault", "reason"), [(lambda *_: None, "px from the CPU"), (lambda *_: 1 / 0, "GPU failed")]
)
def test_a_faulty_gpu_is_never_used(monkeypatch, fault, reason):
    monkeypatch.setattr(fake_gpu.backend_class(), "hog", fault)
    monkeypatch.setattr(driver, "open_cuda", fake_gpu.backend_class())
    assert reason in device("auto").note
    with pytest.raises(DeviceError, match=reason):
        device("cuda")
