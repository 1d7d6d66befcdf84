"""The back ends under test. A test that takes `gpu` needs a GPU or a mock of one."""

import pytest

from lineament.backends.cpu.backend import CpuBackend
from lineament.backends.cuda import driver
from lineament.errors import DeviceError


@pytest.fixture
def gpu():
    try:
        driver.require_cuda()
    except DeviceError as error:
        pytest.skip(str(error))
    return driver.open_cuda()


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def backend(request):
    return CpuBackend() if request.param == "cpu" else request.getfixturevalue("gpu")
