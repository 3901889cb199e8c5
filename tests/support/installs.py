"""What the tests of every way to install share: a clean source, and a user's first steps."""

import json
import re
import shutil
import sys
from pathlib import Path

from support import harness

BUILD_TIMEOUT = 1800
# libgcc_s comes with glibc, which needs it to cancel a thread.
GLIBC = re.compile(r"ld-linux.*|lib(c|m|dl|gcc_s|rt|pthread)\.so\.\d")
KERNELS = 200


def build_path(work):
    return f"{Path(sys.executable).parent}:{work.environment()['PATH']}"


def commit_sources(work):
    """A new repository with the working tree's files. Returns its folder and its commit."""
    repository = work.folder / "repository"
    work.run("git", "init", "--quiet", repository)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@invalid"]
    work.run(*git, f"--work-tree={harness.ROOT}", "add", "--all")
    work.run(*git, "commit", "--quiet", "--message", "The working tree")
    work.run(*git, "reset", "--quiet", "--hard")
    assert not (repository / ".deps").exists()
    return repository, work.run(*git, "rev-parse", "HEAD").stdout.strip()


def elsewhere(work, name):
    (work.folder / name).mkdir()
    return harness.Workspace(work.folder / name)


def record_kernels(work, gtrace, name, duration):
    (work.folder / "workload.txt").write_text(
        "".join(
            f"concurrent_kernel name=_Z3addPf start={n * 10**6} end={n * 10**6 + duration}\n"
            for n in range(1, KERNELS + 1)
        )
    )
    work.run(gtrace, "record", "-o", name, harness.player(), "workload.txt", SIM_NO_DEVICE=1)


def check_commands(work, prefix):
    """Traces, decodes, reports and compares, on the simulator."""
    gtrace, gtdecode = prefix / "bin" / "gtrace", prefix / "bin" / "gtdecode"
    library = Path(work.run(gtrace, "--library-path").stdout.removesuffix("\n"))
    assert library.is_relative_to(prefix.resolve()) and library.name == "libgtinject.so"
    work.run(harness.SAMPLE, CUDA_INJECTION64_PATH=library)
    kernels = work.run(gtdecode, "--kind", "kernel", work.trace).stdout
    assert kernels.count("sample::scale") == 1000

    record_kernels(work, gtrace, "old.gtrace", 100_000)
    record_kernels(work, gtrace, "new.gtrace", 150_000)
    report = work.run(gtrace, "report", "-r", "cuda_gpu_kern_sum", "-f", "csv", "old.gtrace").stdout
    assert f",{KERNELS * 100_000},{KERNELS}," in report
    work.run(gtrace, "diff", "old.gtrace", "old.gtrace")
    verdict = work.run(gtrace, "diff", "-f", "json", "old.gtrace", "new.gtrace", status=1).stdout
    finding = json.loads(verdict)["findings"][0]
    assert (finding["name"], finding["cause"], finding["change"]) == ("add", "slower_calls", 0.5)


def check_documents(work, prefix):
    share = prefix / "share"
    assert "--repeat" in work.run("mandoc", "-Thtml", share / "man/man1/gtrace-record.1").stdout
    assert (share / "bash-completion/completions/gtdecode").is_file()
    assert (share / "doc/gtrace/LICENSE").read_text() == (harness.ROOT / "LICENSE").read_text()
    if shutil.which("dpkg-query"):
        assert "Yann Collet" in (share / "doc/gtrace/licences/libxxhash-dev").read_text()


def run_and_list_libraries(work, *command, **variables):
    """Returns the output, and every library that the dynamic linker says it started."""
    ran = work.run(*command, LD_DEBUG="libs", **variables)
    return ran.stdout, {Path(path) for path in re.findall(r"calling init: (.+)", ran.stderr)}


def check_self_contained(work, prefix):
    gtrace, loaded = prefix / "bin" / "gtrace", set()
    for command in (
        [gtrace, "record", "--stacks", "-o", "stacks.gtrace", harness.SAMPLE],
        [gtrace, "export", "stacks.gtrace", "-o", "stacks.sqlite"],
        [gtrace, "report", "--report", "callers", "stacks.gtrace"],
        [prefix / "bin" / "gtdecode", "-f", "jsonl", "--kind", "launch_stack", "stacks.gtrace"],
    ):
        output, libraries = run_and_list_libraries(work, *command)
        loaded |= libraries
    assert '"main"' in output
    ours = {path for path in loaded if path.resolve().is_relative_to(prefix.resolve())}
    assert {"gtrace-libunwind.so.8", "gtrace-libdw.so.1"} <= {path.name for path in ours}
    foreign = {path for path in loaded - ours if not GLIBC.fullmatch(path.name)}
    assert {path.resolve().parent for path in foreign} == {harness.SIM}
    for file in [*prefix.glob("bin/gt*"), *prefix.glob("lib/**/*.so*")]:
        for folder in filter(
            None, work.run("patchelf", "--print-rpath", file).stdout.strip().split(":")
        ):
            assert folder.startswith("$ORIGIN"), file

    licences = prefix / "share/doc/gtrace/licences"
    for library in (prefix / "lib/gtrace").iterdir():
        owner = work.run("dpkg-query", "--search", f"*/{library.name.removeprefix('gtrace-')}")
        names = {line.split(":")[0] for line in owner.stdout.splitlines()}
        (name,) = (name for name in names if (licences / name).exists())
        assert (licences / name).read_bytes() == Path(
            f"/usr/share/doc/{name}/copyright"
        ).read_bytes()
    assert {"GPL-2", "GPL-3", "LGPL-3"} <= {p.name for p in licences.glob("common-licenses/*")}
