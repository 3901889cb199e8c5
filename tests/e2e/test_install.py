"""meson install."""

import shutil

from support import harness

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


def test_an_installation_works_after_being_moved(work, unsanitized):
    meson = harness.ROOT / ".deps/venv/bin/meson"
    work.run(meson, "install", "-C", harness.BUILD, "--no-rebuild", DESTDIR=work.folder / "stage")
    prefix = work.folder / "moved"
    shutil.move(next((work.folder / "stage").rglob("bin")).parent, prefix)
    work.run(prefix / "bin" / "gtrace", "record", harness.SAMPLE)
    assert "sample::shift" in work.run(prefix / "bin" / "gtdecode", work.trace).stdout

    (work.folder / "example.c").write_text(EXAMPLE)
    description = next(prefix.rglob("gtdecode.pc"))
    flags = work.run(
        "pkg-config", f"--define-variable=prefix={prefix}", "--cflags", "--libs", description
    ).stdout.split()
    work.run("cc", "example.c", *flags)
    found = {"LD_LIBRARY_PATH": description.parent.parent}
    assert work.run("./a.out", work.trace, **found).stdout == f"sample {1000 * 4096} 1\n"
    assert work.run("./a.out", "example.c", status=2, **found).stdout == "not a gtrace file\n"

    work.run("cc", harness.ROOT / "decode" / "library" / "example.c", *flags)
    kernels = work.info()["kinds"]["concurrent_kernel"]
    assert work.run("./a.out", work.trace, **found).stdout.startswith(f"rank 0: {kernels} kernels")
