"""gtrace doctor, on the simulator and on NVIDIA's own driver and libcupti without a GPU."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import venv
from pathlib import Path

import pytest
from support import harness
from support.harness import GTRACE, LIBRARY, SAMPLE

REAL_DRIVER = harness.DEPS / "driver" / "libcuda.so.1"
NOBODY = 65534
TOPICS = ["driver", "gpu", "libcupti", "fit", "kinds", "nvtx"]


def doctor(work, *arguments, status=0, program=GTRACE, **options):
    ran = work.run(program, "doctor", "-f", "json", *arguments, status=status, **options)
    return json.loads(ran.stdout)


def troubles(found):
    return {topic: found[topic]["state"] for topic in TOPICS if found[topic]["state"] != "ok"}


def compile_library(path, source):
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", path]
    subprocess.run(command, input=source, text=True, check=True)


def old_driver(work, result):
    """A driver for CUDA 12.4 whose cuInit gives `result`."""
    source = f"int cuInit(unsigned flags) {{ return {result}; }}"
    source += "int cuDriverGetVersion(int *version) { *version = 12040; return 0; }"
    compile_library(work.folder / "libcuda.so.550.54.15", source)
    (work.folder / "libcuda.so.1").symlink_to("libcuda.so.550.54.15")
    return work.folder


def test_it_names_what_capture_then_uses(work):
    found = doctor(work, SAMPLE)
    assert troubles(found) == {} and found["captures_gpu"] and work.traces() == []
    assert found["gpu"]["found"] == "gtrace simulator" and found["nvtx"]["found"] == str(LIBRARY)
    assert {"concurrent_kernel", "memcpy", "runtime"} <= set(found["kinds"]["found"].split(", "))
    work.run(SAMPLE, CUDA_INJECTION64_PATH=LIBRARY)
    assert found["libcupti"]["found"] == work.info()["metadata"]["cupti_path"] + ", of CUDA 13.0"
    assert "\nGPU work, CUDA calls and NVTX ranges can" in work.run(GTRACE, "doctor").stdout


def test_it_finds_the_wheel_of_the_python_on_the_path(work):
    venv.create(work.folder / "env", symlinks=True)
    folder = next(work.folder.glob("env/lib/*/site-packages")) / "nvidia/cuda_cupti/lib"
    folder.mkdir(parents=True)
    shutil.copy(harness.stand_in_cupti("12.8.90"), folder / "libcupti.so.12")
    found = doctor(work, PATH=work.folder / "env/bin")
    assert found["libcupti"]["found"].endswith("cuda_cupti/lib/libcupti.so.12, of CUDA 12.8")
    assert "no such program" in work.run(GTRACE, "doctor", "env/bin/none", status=2).stderr


@pytest.mark.parametrize(
    ("variables", "topic", "state", "words"),
    [
        ({"SIM_OTHER_TOOL": 1}, "fit", "problem", "other profiler"),
        ({"SIM_INIT_ERROR": 15}, "fit", "problem", "no newer than the driver"),
        ({"SIM_VERSION": 14}, "libcupti", "problem", "older than CUDA 12.0"),
        ({"SIM_VERSION": 139900}, "libcupti", "warning", "upgrade gtrace"),
        ({"GTRACE_LIBCUPTI": "libm.so.6"}, "libcupti", "problem", "has no cuptiGetVersion"),
        ({"SIM_REFUSE_KIND": 2}, "kinds", "warning", "CUPTI refuses memset"),
        ({"NVTX_INJECTION64_PATH": "other.so"}, "nvtx", "warning", "names other.so"),
        ({"CUDA_INJECTION64_PATH": "other.so"}, "driver", "warning", "names other.so"),
    ],
)
def test_each_fault_is_named_with_a_mend(work, variables, topic, state, words):
    found = doctor(work, SAMPLE, status=int(state == "problem"), **variables)
    assert {t: s for t, s in troubles(found).items() if s != "untested"} == {topic: state}
    assert words in found[topic]["found"] + found[topic]["mend"]


def test_a_libcupti_that_crashes_is_reported(work):
    source = "void abort(void); __attribute__((constructor)) void start(void) { abort(); }"
    compile_library(work.folder / "crash.so", source)
    ran = work.run(GTRACE, "doctor", status=1, GTRACE_LIBCUPTI="./crash.so")
    assert "libcupti  problem   crashed (Aborted)" in ran.stdout
    assert re.search(r"\nOnly (CPU samples and )?NVTX ranges can be captured here.\n$", ran.stdout)


def test_the_stub_driver(work, unsanitized):
    found = doctor(work, status=1, LD_LIBRARY_PATH=old_driver(work, 34))
    assert "stubs folder" in found["driver"]["mend"]


def test_a_libcupti_too_new_for_the_driver(work, unsanitized):
    cupti = harness.real_cupti("13.0.85")
    found = doctor(work, status=1, LD_LIBRARY_PATH=old_driver(work, 100), GTRACE_LIBCUPTI=cupti)
    assert found["driver"]["found"].endswith("550.54.15, for CUDA up to 12.4")
    assert "pip install 'nvidia-cuda-cupti-cu12<12.5'" in found["fit"]["mend"]


def test_the_install_hint_fits_the_driver(work, unsanitized):
    if list(Path("/usr/local").glob("cuda*/**/libcupti.so.*")):
        pytest.skip("this machine's own toolkit would be found")
    found = doctor(work, SAMPLE, status=1, LD_LIBRARY_PATH=old_driver(work, 100))
    assert "`pip install nvidia-cuda-cupti-cu12`" in found["libcupti"]["found"]


@pytest.mark.parametrize("release", harness.RELEASES)
def test_the_real_driver_and_libcupti(unsanitized, release):
    """Unprivileged, since as root the driver would make device nodes."""
    if not REAL_DRIVER.exists() or Path("/dev/nvidiactl").exists():
        pytest.skip("needs NVIDIA's user-mode driver from tools/setup, and no GPU")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        for file in (REAL_DRIVER, LIBRARY, GTRACE):
            shutil.copy(file, folder)
        found = doctor(
            harness.Workspace(folder),
            status=1,
            program="./gtrace",
            popen={"user": NOBODY, "group": NOBODY} if os.geteuid() == 0 else {},
            LD_LIBRARY_PATH=folder,
            GTRACE_LIBCUPTI=shutil.copy(harness.real_cupti(release), folder),
        )
    assert "libcuda.so.1, for CUDA up to 1" in found["driver"]["found"]
    assert found["gpu"]["found"] == "cuInit fails with error 100, CUDA_ERROR_NO_DEVICE"
    assert found["libcupti"]["found"].endswith(f"of CUDA {release.rpartition('.')[0]}")
    assert found["captures_nvtx"] and not found["captures_gpu"]
