"""meson install, the source archive and the binary archive."""

import platform
import re
import shutil
import sys
import tarfile
from pathlib import Path

import pytest
from support import harness, installs

EXAMPLE = """
#include <gtdecode.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    char error[100];
    struct gtdecode *trace = gtdecode_open(argv[1], error, sizeof(error));
    if (!trace)
        return puts(error), 2;
    uint64_t blocks = 0, value;
    while (gtdecode_next(trace))
        if (gtdecode_number(trace, "grid_x", &value) && strstr(gtdecode_demangled(trace), "scale"))
            blocks += value;
    const char *program = gtdecode_metadata(trace, "program");
    printf("%s %lu %d\\n", program, blocks, gtdecode_is_complete(trace));
    gtdecode_close(trace);
}
"""

# Prints the files that a traced program gets when it asks for libraries that we bundle too.
LOADER = """
import ctypes
assert ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
def mapped():
    return {line.split(maxsplit=5)[-1].strip() for line in open("/proc/self/maps")}
before = mapped()
assert any(path.endswith("/gtrace-liblzma.so.5") for path in before), before
ctypes.CDLL("liblzma.so.5"), ctypes.CDLL("libunwind.so.8")
print(*mapped() - before, sep="\\n")
"""

on_debian = pytest.mark.skipif(not shutil.which("dpkg-query"), reason="needs Debian's packages")


def check_library(work, prefix):
    """After check_commands, which leaves the trace."""
    (work.folder / "example.c").write_text(EXAMPLE)
    folder = next(prefix.rglob("gtdecode.pc")).parent
    flags = work.run("pkg-config", "--cflags", "--libs", "gtdecode", PKG_CONFIG_PATH=folder)
    work.run("cc", "example.c", *flags.stdout.split())
    found = {"LD_LIBRARY_PATH": folder.parent}
    assert work.run("./a.out", work.trace, **found).stdout == f"sample {1000 * 4096} 1\n"
    assert work.run("./a.out", "example.c", status=2, **found).stdout == "not a gtrace file\n"

    work.run("cc", harness.ROOT / "decode" / "library" / "example.c", *flags.stdout.split())
    kernels = work.info()["kinds"]["concurrent_kernel"]
    assert work.run("./a.out", work.trace, **found).stdout.startswith(f"rank 0: {kernels} kernels")


def check_installation(work, prefix):
    for check in (installs.check_commands, installs.check_documents, check_library):
        check(work, prefix)


def check_oldest_glibc(work, prefix):
    files = [*prefix.glob("bin/*"), *prefix.glob("lib/**/*.so*")]
    symbols = work.run("objdump", "--dynamic-syms", *files).stdout
    needed = f"2.{max(map(int, re.findall(r'GLIBC_2[.]([0-9]+)', symbols)))}"
    assert prefix.name.endswith(f"-glibc{needed}")
    if platform.libc_ver()[1] == "2.36":  # Debian 12, for which the figure is stated
        for page in ("README.md", "docs/install.md"):
            assert f"glibc {needed} or later" in (harness.ROOT / page).read_text()


def check_programs_get_their_own_libraries(work, prefix):
    command = [
        prefix / "bin/gtrace",
        "record",
        "--stacks",
        sys.executable,
        "-I",
        "-S",
        "-c",
        LOADER,
    ]
    got = [Path(line) for line in work.run(*command).stdout.splitlines() if line.startswith("/")]
    assert sorted(path.name.split(".")[0] for path in got) == ["liblzma", "libunwind"]
    assert not any(path.is_relative_to(prefix) for path in got)


def test_an_installation_works_after_being_moved(work, unsanitized):
    meson = Path(sys.executable).with_name("meson")
    work.run(meson, "install", "-C", harness.BUILD, "--no-rebuild", DESTDIR=work.folder / "stage")
    prefix = work.folder / "moved here"
    shutil.move(next((work.folder / "stage").rglob("bin")).parent, prefix)
    installs.check_commands(work, prefix)


@on_debian
def test_the_source_archive_installs_and_makes_the_binary_archive(work, unsanitized):
    """One test, so that one compilation serves both."""

    def build(*command):
        path = installs.build_path(work)
        return work.run(*command, PATH=path, LD_LIBRARY_PATH=None, timeout=installs.BUILD_TIMEOUT)

    repository, _ = installs.commit_sources(work)
    build("meson", "setup", "dist", repository, "-Dtests=false")
    build("meson", "dist", "-C", "dist", "--no-tests", "--formats=gztar")
    work.run("tar", "xf", next(work.folder.glob("dist/meson-dist/*.tar.gz")))
    shutil.rmtree(repository)
    (source,) = work.folder.glob("gtrace-*")
    folder, prefix = source / "build", work.folder / "prefix"
    options = ["-Dtests=false", "-Doptimization=0", f"--prefix={work.folder / 'first'}"]
    build("meson", "setup", folder, source, *options, "--libdir=lib")
    build("meson", "install", "-C", folder)
    (work.folder / "first").rename(prefix)
    archive = Path(build(source / "tools/archive", folder).stdout.strip())
    work.run("tar", "xf", archive)
    with tarfile.open(archive) as members:
        assert {(member.uid, member.gid) for member in members} == {(0, 0)}
    shutil.rmtree(source)

    check_installation(installs.elsewhere(work, "with the source archive"), prefix)
    unpacked = work.folder / archive.name.removesuffix(".tar.gz")
    user = installs.elsewhere(work, "with the binary archive")
    check_installation(user, unpacked)
    installs.check_self_contained(user, unpacked)
    check_programs_get_their_own_libraries(user, unpacked)
    check_oldest_glibc(user, unpacked)


def test_only_the_parts_of_libiberty_with_a_linking_exception_are_linked(work, unsanitized):
    archive = work.run("cc", "-print-file-name=libiberty.a").stdout.strip()
    listed = work.run("nm", "--print-file-name", "--extern-only", "--defined-only", archive).stdout
    member_of = {name: member for member, name in re.findall(r":(\S+\.o):\w+ \w (\S+)", listed)}
    ours = [harness.GTRACE, harness.GTDECODE, harness.BUILD / "decode/library/libgtdecode.so"]
    symbols = work.run("nm", "--defined-only", "--just-symbols", harness.LIBRARY, *ours).stdout
    linked = {member_of[name] for name in symbols.split() if name in member_of}
    assert linked == {"cp-demangle.o", "cp-demint.o"}


@on_debian
def test_every_library_that_is_linked_in_has_its_licence(work, unsanitized):
    links = re.findall(
        r"build (?:tools|inject|decode)/\S+: c_LINKER .*\n LINK_ARGS = (.*)",
        (harness.BUILD / "build.ninja").read_text(),
    )
    archives = set(re.findall(r" (/usr/\S+\.a)\b", " ".join(links)))
    owners = {work.run("dpkg-query", "--search", a).stdout.split(":")[0] for a in archives}
    assert owners and owners <= {p.name for p in harness.BUILD.glob("tools/package/licences/*")}


@pytest.mark.parametrize(
    ("compiler", "found"),
    [("cc -U__GNUC__ -D__GNUC__=15", "is GCC 15"), ("no-such-cc", "is missing or does not run")],
)
def test_setup_refuses_an_old_compiler_before_it_installs_anything(work, compiler, found):
    (work.folder / "tools").mkdir()
    setup = shutil.copy(harness.ROOT / "tools/setup", work.folder / "tools")
    message = work.run(setup, CC=compiler, status=1).stderr
    assert message.startswith(f"setup: gtrace needs GCC 16 or later, but '{compiler}' {found}.")
    assert message.count("\n") == 1 and not (work.folder / ".deps").exists()
