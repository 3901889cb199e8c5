"""Which libcupti gets loaded."""

import shutil
from pathlib import Path

import pytest
from support import harness
from support.harness import LIBRARY, SAMPLE

OLD = "12.8.90"


@pytest.fixture
def driver_only(work):
    """A folder for LD_LIBRARY_PATH with a stand-in CUDA 12 driver, and no libcupti."""
    folder = work.folder / "driver"
    folder.mkdir()
    shutil.copy(harness.SIM / "libcuda.so.1", folder / "libcuda.so.570.86.15")
    (folder / "libcuda.so.1").symlink_to("libcuda.so.570.86.15")
    return folder


def place_cupti(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return shutil.copy(harness.stand_in_cupti(OLD), folder / "libcupti.so.12")


def loaded(work, **variables):
    work.run(SAMPLE, CUDA_INJECTION64_PATH=LIBRARY, **variables)
    path = Path(work.info()["metadata"]["cupti_path"])
    work.trace.unlink()
    return path


def test_the_copy_in_the_process_comes_first(work, unsanitized):
    own = harness.stand_in_cupti(OLD)
    assert loaded(work, LD_PRELOAD=own, GTRACE_LIBCUPTI=harness.stand_in_cupti()) == own


def test_then_the_loaders_path_the_toolkit_and_wheels(work, driver_only):
    if list(Path("/usr/local").glob("cuda*/**/libcupti.so.12")):
        pytest.skip("this machine's own CUDA 12 toolkit would be found")
    places = [
        place_cupti(driver_only),
        place_cupti(work.folder / "cuda [12]/extras/CUPTI/lib64"),
        place_cupti(work.folder / "venv/lib/python3.12/site-packages/nvidia/cuda_cupti/lib"),
    ]
    roots = {"CUDA_HOME": work.folder / "cuda [12]", "VIRTUAL_ENV": work.folder / "venv"}
    for place in places:
        assert loaded(work, LD_LIBRARY_PATH=driver_only, **roots) == place
        place.unlink()


def test_a_library_that_is_not_cupti_is_named(work):
    ran = work.run(SAMPLE, CUDA_INJECTION64_PATH=LIBRARY, GTRACE_LIBCUPTI="libm.so.6")
    assert "libm.so.6 has no cuptiGetVersion" in ran.stderr and ran.stderr.count("\n") == 1
