"""Which libcupti gets loaded."""

import shutil
import sys
import venv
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


CU_INIT = "import ctypes; c = ctypes.CDLL('libcuda.so.1'); c.cuInit(0); c.cuCtxSynchronize()"
PYTHON = f"python3.{sys.version_info.minor}"
IN_WHEEL = f"lib/{PYTHON}/site-packages/nvidia/cuda_cupti/lib"


def chosen_in(work, *command, **variables):
    """Every other place has a libcupti too: the loader's path, a toolkit and another venv."""
    place_cupti(work.folder / "toolkit/lib64")
    place_cupti(work.folder / "other" / IN_WHEEL)
    others = {"CUDA_HOME": work.folder / "toolkit", "VIRTUAL_ENV": work.folder / "other"}
    work.run(*command, CUDA_INJECTION64_PATH=LIBRARY, **others, **variables)
    return (work.folder / work.info()["metadata"]["cupti_path"]).resolve()


@pytest.mark.parametrize("started", ["by path", "by script", "from PATH"])
def test_a_venvs_own_wheel_comes_first(work, unsanitized, started):
    venv.create(work.folder / "env", symlinks=True)
    own = place_cupti(work.folder / "env" / IN_WHEEL)
    script = work.folder / "train"
    script.write_text(f"#!{work.folder}/env/bin/python\n{CU_INIT}")
    script.chmod(0o755)
    commands = {"by path": ["env/bin/python", script], "by script": [script]}
    command = commands.get(started, ["python", script])
    assert chosen_in(work, *command, PATH=work.folder / "env/bin") == own


@pytest.mark.parametrize("folder", [IN_WHEEL, "lib"])
def test_so_does_a_conda_environments(work, unsanitized, folder):
    own = place_cupti(work.folder / "conda" / folder)
    for name in ("bin", "conda-meta"):
        (work.folder / "conda" / name).mkdir()
    python = shutil.copy(sys.executable, work.folder / "conda/bin" / PYTHON)
    assert chosen_in(work, python, "-c", CU_INIT, PYTHONHOME=sys.base_prefix) == own


def test_and_one_beside_any_loaded_package(work, unsanitized):
    own = place_cupti(work.folder / "b" / IN_WHEEL)
    modules = [work.folder / "a/site-packages/first.so", own.parents[3] / "second.so"]
    modules[0].parent.mkdir(parents=True)
    for module in modules:
        shutil.copy(harness.BUILD / "decode/library/libgtdecode.so", module)
    assert chosen_in(work, SAMPLE, LD_PRELOAD=" ".join(map(str, modules))) == own


def test_a_library_that_is_not_cupti_is_named(work):
    ran = work.run(SAMPLE, CUDA_INJECTION64_PATH=LIBRARY, GTRACE_LIBCUPTI="libm.so.6")
    assert "libm.so.6 has no cuptiGetVersion" in ran.stderr and ran.stderr.count("\n") == 1
