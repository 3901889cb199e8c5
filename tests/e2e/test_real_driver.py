"""NVIDIA's own user-mode driver and libcupti, on a machine without a GPU."""

import os
import shutil
import tempfile
from pathlib import Path

import cupti_wheels
import pytest
from support import harness

DRIVER = harness.DEPS / "driver"
CHECKER = harness.BUILD / "tests" / "e2e" / "check-tables"
NOBODY = 65534


@pytest.fixture(scope="module")
def public():
    """Copies that an unprivileged user can read: as root, the driver would make device nodes."""
    if not (DRIVER / "libcuda.so.1").exists() or Path("/dev/nvidiactl").exists():
        pytest.skip("needs NVIDIA's user-mode driver from tools/setup, and no GPU")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        for file in (DRIVER / "libcuda.so.1", harness.LIBRARY, harness.SAMPLE, CHECKER):
            shutil.copy(file, folder)
        for release in harness.RELEASES:
            shutil.copy(harness.real_cupti(release), Path(folder) / f"cupti-{release}.so")
        yield harness.Workspace(folder)


def run_unprivileged(work, *command, **options):
    user = {"user": NOBODY, "group": NOBODY} if os.geteuid() == 0 else {}
    return work.run(*command, popen=user, LD_LIBRARY_PATH=work.folder, **options)


@pytest.mark.parametrize("release", harness.RELEASES)
@pytest.mark.parametrize("variable", ["CUDA_INJECTION64_PATH", "LD_PRELOAD"])
def test_the_driver_loads_us_and_the_program_runs_on(unsanitized, public, variable, release):
    untraced = run_unprivileged(public, "./sample", status=1)
    traced = run_unprivileged(
        public,
        "./sample",
        status=1,
        GTRACE_LIBCUPTI=public.folder / f"cupti-{release}.so",
        **{variable: public.folder / "libgtinject.so"},
    )
    ours, theirs = traced.stderr.split("\n", 1)
    assert ours.startswith("gtrace: CUPTI cannot start: there is no usable GPU")
    assert theirs == untraced.stderr == "sample: cuInit failed with CUDA error 100\n"
    assert public.traces() == []


@pytest.mark.parametrize("release", cupti_wheels.RUNTIME_FOR)
def test_the_tables_agree_with_the_real_library(unsanitized, public, release):
    if not (cupti_wheels.DEFAULT_CACHE / release).is_dir():
        pytest.skip(f"needs tools/cupti_wheels.py {release}")
    library = Path(shutil.copy(harness.real_cupti(release), public.folder / "checked.so"))
    checked = run_unprivileged(public, "./check-tables", library)
    cuda = release.rpartition(".")[0]
    added = {"12.0": "jit", "12.8": "mem_decompress", "12.9": "confidential_compute_rotation"}
    added |= {"13.1": "host_launch", "13.2": "green_context"}
    last = added[max(version for version in added if version <= cuda)]
    assert checked.stdout == f"CUDA {cuda}: cudaLaunchKernel cuMemAlloc_v2 {last}\n"
