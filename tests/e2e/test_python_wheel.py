"""pip install."""

import shutil
import sys
import sysconfig

from support import installs

SCRIPT = """
import gtdecode, sys
assert gtdecode.__file__.startswith(sys.prefix), gtdecode.__file__
kernels = gtdecode.open("trace.gtrace").table("concurrent_kernel").to_pylist()
print(sum(kernel["grid_x"] for kernel in kernels if "scale" in kernel["demangled"]))
"""

STACKS_SCRIPT = """
import gtdecode
assert "main" in str(gtdecode.open("stacks.gtrace").table("launch_stack").slice(0, 1).to_pylist())
"""

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
INSTALL = ["install", "--no-index", "--no-deps"]


def check_environment(work, environment):
    user = installs.elsewhere(work, f"with {environment.name}")
    installs.check_commands(user, environment)
    installs.check_documents(user, environment)
    assert list(environment.glob("lib/*/site-packages/gtdecode/py.typed"))
    python = [environment / "bin" / "python", "-c"]
    with_pyarrow = {"PYTHONPATH": sysconfig.get_path("platlib")}
    assert user.run(*python, SCRIPT, **with_pyarrow).stdout == f"{1000 * 4096}\n"
    if shutil.which("dpkg-query"):
        installs.check_self_contained(user, environment)
        _, loaded = installs.run_and_list_libraries(user, *python, STACKS_SCRIPT, **with_pyarrow)
        assert "gtrace-libdw.so.1" in {path.name for path in loaded}


def test_pip_installs_from_a_git_url_and_from_the_wheel(work, unsanitized):
    """One test, as pip keeps the wheel that it builds for a commit."""
    repository, commit = installs.commit_sources(work)
    from_git, from_wheel = work.folder / "from-git", work.folder / "from-wheel"
    for environment in (from_git, from_wheel):
        work.run(sys.executable, "-m", "venv", "--without-pip", environment)

    # With our own meson-python, so that no index is needed.
    quick = ["--no-build-isolation", "--config-settings=setup-args=-Doptimization=0"]
    work.run(
        *PIP, "--python", from_git, *INSTALL, *quick,
        f"--cache-dir={work.folder / 'cache'}", f"git+{repository.as_uri()}@{commit}",
        PATH=installs.build_path(work),
        PYTHONPATH=sysconfig.get_path("platlib"),
        timeout=installs.BUILD_TIMEOUT,
    )  # fmt: skip
    shutil.rmtree(repository)
    check_environment(work, from_git)

    shutil.rmtree(from_git)
    (wheel,) = work.folder.glob("cache/**/gtrace_gpu-*-py3-none-linux_*.whl")
    work.run(*PIP, "--python", from_wheel, *INSTALL, wheel)
    check_environment(work, from_wheel)
    work.run(*PIP, "--python", from_wheel, "uninstall", "--yes", "gtrace-gpu")
    assert [path for path in from_wheel.rglob("*gt*") if path.is_file()] == []
