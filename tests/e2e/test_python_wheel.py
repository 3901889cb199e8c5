"""pip install."""

import sys
import sysconfig
from pathlib import Path

from support import harness

SCRIPT = """
import gtdecode, sys
assert gtdecode.__file__.startswith(sys.prefix), gtdecode.__file__
kernels = gtdecode.open("trace.gtrace").table("concurrent_kernel").to_pylist()
print(sum(kernel["grid_x"] for kernel in kernels if "scale" in kernel["demangled"]))
"""


def test_the_wheel_installs_the_package_the_commands_and_the_capture_library(work, unsanitized):
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    offline = ["--no-index", "--no-deps", "--no-cache-dir"]
    quick = ["--no-build-isolation", "--config-settings=setup-args=-Doptimization=0"]
    quick.append(f"--config-settings=build-dir={work.folder / 'build'}")
    path = f"{Path(sys.executable).parent}:{work.environment()['PATH']}"
    work.run(*pip, "wheel", *offline, *quick, harness.ROOT, PATH=path, timeout=1200)
    (wheel,) = work.folder.glob("gtrace_gpu-*-py3-none-linux_*.whl")

    work.run(sys.executable, "-m", "venv", "--without-pip", "env")
    commands = work.folder / "env" / "bin"
    work.run(*pip, "--python", commands / "python", "install", *offline, wheel)
    (work.folder / "build").rename(work.folder / "out of reach")
    assert (work.folder / "env" / "lib" / "libgtinject.so").is_file()
    assert list(work.folder.glob("env/lib/*/site-packages/gtdecode/py.typed"))
    work.run(commands / "gtrace", "record", harness.SAMPLE)
    assert "sample::shift" in work.run(commands / "gtdecode", work.trace).stdout
    with_pyarrow = {"PYTHONPATH": sysconfig.get_path("platlib")}
    assert work.run(commands / "python", "-c", SCRIPT, **with_pyarrow).stdout == f"{1000 * 4096}\n"
