"""Names for native frames, against addr2line, and gtrace symbolize."""

import os
import re
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing

import pytest
from support import forge, harness, package, profiles, reports, second_reader
from support.harness import GTDECODE, GTRACE, ROOT
from support.profiles import launch_stack, module, stack, tool

SOURCE = ROOT / "tests" / "profile" / "inlined.cpp"
SYMBOLS_CHUNK = 5
READER = """#include <gtdecode.h>
#include <stdio.h>
int main(int, char **arguments)
{
    struct gtdecode *trace = gtdecode_open(arguments[1], NULL, 0);
    while (gtdecode_next(trace))
        if (gtdecode_text(trace, "stack"))
            puts(gtdecode_text(trace, "stack"));
    gtdecode_close(trace);
}
"""


def build(path, *flags, compiler="g++"):
    """From a relative path, so that DWARF's folder has to be joined to the file."""
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    source = os.path.relpath(SOURCE, ROOT)
    tool(compiler, "-x", "c++", "-O2", "-g", "-Wl,--build-id", source, "-o", path, *flags, cwd=ROOT)
    return path


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("built") / "app")


@pytest.fixture
def app(work, built):
    return shutil.copy(built, work.folder / "app")


def addresses_in(binary, pattern="net|main"):
    functions = re.findall(r"^(\w+) (\w+) [tT] (.*)", tool("nm", "-S", binary), re.MULTILINE)
    return [
        int(start, 16) + offset
        for start, size, name in functions
        if re.search(pattern, name)
        for offset in range(int(size, 16))
    ]


def write(work, binary, addresses, finished=True):
    """The module is a segment before its stacks."""
    stacks = [launch_stack(i, stack((1, address))) for i, address in enumerate(addresses, 1)]
    reports.write(work.trace, [module(1, binary)], stacks, finished=finished)


def places(work, *options, **run):
    stacks = [record["stack"] for record in work.decode("-k", "launch_stack", *options, **run)]
    return [[(f["function"], f["file"], f["line"]) for f in frames] for frames in stacks]


def by_addr2line(binary, addresses):
    output = tool("addr2line", "-afi", "-e", binary, *map(hex, addresses))
    lines = tool("c++filt", "--no-params", input=output)
    return [
        [
            (function, file, int(line) if line.isdigit() else None)
            for function, file, line in re.findall(r"(.*)\n(.*):([\d?]+).*\n", answer)
        ]
        for answer in re.split(r"^0x\w+\n", lines, flags=re.MULTILINE)[1:]
    ]


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("g++", "-gdwarf-5 -gz"),
        ("g++", "-gdwarf-4 -no-pie -ffunction-sections -Wl,--gc-sections"),
        ("clang-22", "-gdwarf-4"),
    ],
)
def test_every_byte_of_code_is_placed_as_addr2line_does(work, compiler, flags):
    binary = build(work.folder / "app", *flags.split(), compiler=compiler)
    addresses = addresses_in(binary)
    write(work, binary, addresses)
    ours = places(work)
    assert ours == by_addr2line(binary, addresses)
    chains = {tuple(function for function, _, _ in frames) for frames in ours}
    assert ("net::store", "net::scaled<3>", "net::Layer::forward") in chains


@pytest.mark.parametrize(
    ("compiler", "flag"), [("g++", "-gsplit-dwarf"), ("clang-22", "-gdwarf-5")]
)
def test_forms_that_addr2line_reads_poorly_agree_with_plain_dwarf(work, compiler, flag):
    plain = build(work.folder / "plain", "-gdwarf-4", compiler=compiler)
    binary = build(work.folder / "app", flag, compiler=compiler)
    write(work, binary, addresses_in(binary))
    assert places(work) == by_addr2line(plain, addresses_in(plain))


def test_without_debug_information_only_symbols_that_cover_the_address_count(work, app):
    forward, main = (addresses_in(app, name)[0] for name in ("forwardEi$", "^main$"))
    tool("strip", "--strip-all", "--keep-symbol=main", app)
    assert forward > main
    write(work, app, [main, forward])
    assert places(work) == [[("main", None, None)], [(None, None, None)]]
    shown = work.run(GTDECODE, work.trace)
    assert f"stack=app+{forward:#x}\n" in shown.stdout
    assert not shown.stderr


@pytest.mark.parametrize("where", ["link", "hidden link", "build id", "name", "root", "variable"])
def test_separate_debug_files(work, app, where):
    addresses = addresses_in(app, "forward")
    expected = by_addr2line(app, addresses)
    write(work, app, addresses)
    store, digits = work.folder / "store", module(1, app)["build_id"].hex()
    debug = {
        "link": work.folder / "other.dbg",
        "hidden link": work.folder / ".debug" / "other.dbg",
        "build id": store / ".build-id" / digits[:2] / f"{digits[2:]}.debug",
        "root": store / app.relative_to("/"),
    }.get(where, store / "app.debug")
    debug.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", app, debug)
    if "link" in where:
        tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", app)
        assert places(work) == expected
        return
    app.unlink()
    assert places(work) == [[(None, None, None)]] * len(addresses)
    if where == "variable":
        text = work.run(GTDECODE, work.trace, GTRACE_SYMBOL_PATH=f"/none:{store}").stdout
        assert "net::Layer::forward (inlined.cpp:" in text
    else:
        assert places(work, "--symbols", store) == expected


def test_names_that_dwz_shares_are_used_only_from_the_right_file(work, app):
    addresses = addresses_in(app, "forwardEi$")
    expected = by_addr2line(app, addresses)
    shared = work.folder / "shared.debug"
    tool("dwz", "-m", shared, app, shutil.copy(app, work.folder / "twin"))
    write(work, app, addresses)
    assert places(work) == expected
    other = build(work.folder / "other", "-Dstore=stash")
    tool("dwz", "-m", shared, other, shutil.copy(other, work.folder / "twin"))
    assert places(work) == [[("net::Layer::forward", None, None)]] * len(addresses)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_rebuilt_binary_names_nothing(work, build_id):
    binary = build(work.folder / "app", f"-Wl,--build-id={build_id}")
    address = addresses_in(binary, "forwardEi$")[0]
    write(work, binary, [address])
    assert places(work)[0][-1][0] == "net::Layer::forward"
    build(binary, f"-Wl,--build-id={build_id}", "-Dforward=forwarx")
    shown = work.run(GTDECODE, work.trace)
    assert f"stack=app+{address:#x}\n" in shown.stdout
    assert f"{binary} (rebuilt since)" in shown.stderr


def test_no_server_is_asked_for_a_missing_binary(work):
    write(work, work.folder / "gone", [0x1234])
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        shown = work.run(GTDECODE, work.trace, DEBUGINFOD_URLS=url, HOME=work.folder)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "stack=gone+0x1234\n" in shown.stdout
    assert "gone (not found); give --symbols" in shown.stderr


def test_odd_modules_and_malformed_stacks(work, app):
    os.mkfifo(work.folder / "fifo")
    (work.folder / "short").write_bytes(app.read_bytes()[:2000])
    paths = [work.folder / "fifo", work.folder, work.folder / "short"]
    modules = [module(1, app) | {"module_id": i, "path": str(p)} for i, p in enumerate(paths, 1)]
    blobs = [
        stack((1, 16), (2, 32), (3, 0x1100), (9, 48), (0, 64)),
        stack(("f\x1b[0m", "/a/b.py", 3), cut=True),
        stack(("g", "c.py", 0)) + b"\x03\x7f",
    ]
    reports.write(work.trace, modules + [launch_stack(1, blob) for blob in blobs])
    assert re.findall("stack=(.*)", work.run(GTDECODE, work.trace).stdout) == [
        f"fifo+0x10 <- {work.folder.name}+0x20 <- short+0x1100 <- [unknown]+0x30 <- [unknown]+0x40",
        "f\\x1b[0m (b.py:3) <- [cut]",
        "g (c.py) <- [cut]",
    ]


def test_the_library_python_and_sqlite_give_text(work, app, unsanitized):
    address = addresses_in(app, "^main$")[0]
    line = by_addr2line(app, [address])[0][0][2]
    blob = stack(("step", "/src/train.py", 7), (1, address))
    reports.write(work.trace, [module(1, app)], profiles.launches(("k", 5, blob)))
    expected = f"step (train.py:7) <- main (inlined.cpp:{line})"
    table = package.load().open(work.trace).table("launch_stack")
    assert table["stack"].to_pylist() == [expected]
    work.run(GTRACE, "export", work.trace, "-o", "out.sqlite")
    (work.folder / "read.c").write_text(READER)
    library = harness.BUILD / "decode" / "library"
    linking = [f"-I{ROOT}/decode/library", f"-L{library}", f"-Wl,-rpath,{library}", "-lgtdecode"]
    tool("gcc", "read.c", "-o", "read", *linking, cwd=work.folder)
    assert work.run("./read", work.trace).stdout == expected + "\n"
    with closing(sqlite3.connect(work.folder / "out.sqlite")) as database:
        query = "SELECT text FROM launch_stack JOIN strings ON strings.id = stack_id"
        assert database.execute(query).fetchall() == [(expected,)]


def test_embedded_symbols_outlast_the_binary(work, app):
    addresses = addresses_in(app)
    expected = by_addr2line(app, addresses)
    write(work, app, addresses)
    before = second_reader.read(work.trace.read_bytes())
    said = work.run(GTRACE, "symbolize", work.trace).stderr
    assert f"names for {len(addresses)} of {len(addresses)} addresses" in said
    app.unlink()
    once = work.trace.read_bytes()
    after = second_reader.read(once)
    assert after.records == before.records
    assert after.finished
    assert [c.type for c in second_reader.chunks(once)].count(SYMBOLS_CHUNK) == 1
    assert places(work) == expected
    with subprocess.Popen(["cat", work.trace], stdout=subprocess.PIPE) as pipe:
        piped = work.run(GTDECODE, "-f", "jsonl", "-", popen={"stdin": pipe.stdout})
    assert piped.stdout == work.run(GTDECODE, "-f", "jsonl", work.trace).stdout
    work.run(GTRACE, "symbolize", work.trace)
    assert work.trace.read_bytes() == once


def test_symbolize_keeps_a_trace_as_incomplete_as_it_was(work, app):
    addresses = addresses_in(app, "^main$")
    expected = by_addr2line(app, addresses)
    write(work, app, addresses, finished=False)
    original = work.trace.read_bytes()
    assert "name a copy with -o" in work.run(GTRACE, "symbolize", work.trace, status=3).stderr
    work.run(GTRACE, "symbolize", work.trace, "-o", "copy.gtrace", status=3)
    assert "exists" in work.run(GTRACE, "symbolize", work.trace, "-o", work.trace, status=2).stderr
    assert work.trace.read_bytes() == original
    app.unlink()
    assert places(work, trace="copy.gtrace", status=3) == expected

    damaged = bytearray(forge.trace_of([launch_stack(1, stack((1, 1)))]))
    damaged[80] ^= 1
    work.trace.write_bytes(damaged)
    assert "damaged" in work.run(GTRACE, "symbolize", work.trace, status=2).stderr
    assert sorted(p.name for p in work.folder.iterdir()) == ["copy.gtrace", "trace.gtrace"]


def test_symbols_chunks_as_the_format_has_them(work):
    def entry(address, *sources):
        parts = [forge.sized(f) + forge.sized(file) + forge.varints(n) for f, file, n in sources]
        return forge.varints(1, address) + forge.sized(b"".join(parts))

    content = entry(1, (b"inner", b"/a.h", 2), (b"outer", b"/a.c", 9)) + entry(2)
    content += entry(3, (b"x" * 5000, b"", 1)) + entry(4, (b"cut", b"", 1))[:-2]
    records = [module(1, "/none/app"), launch_stack(1, stack(*[(1, n) for n in range(1, 5)]))]
    data = forge.trace(forge.Chunk(SYMBOLS_CHUNK, forge.stream(content)), *forge.segment(records))
    work.trace.write_bytes(data)
    assert places(work) == [[("inner", "/a.h", 2), ("outer", "/a.c", 9)] + [(None, None, None)] * 3]
    work.trace.write_bytes(data[:80] + bytes([data[80] ^ 1]) + data[81:])
    assert places(work, status=3) == [[(None, None, None)] * 4]


def test_each_part_of_a_set_gets_its_own_symbols(work, app):
    addresses = [addresses_in(app, name)[0] for name in ("^main$", "forwardEi$")]
    expected = by_addr2line(app, addresses)
    for number, address in enumerate(addresses, 1):
        records = [module(1, app), launch_stack(number, stack((1, address)))]
        reports.write(work.folder / f"trace.part00000{number}.gtrace", records)
    work.run(GTRACE, "symbolize", work.trace)
    app.unlink()
    assert places(work) == expected
    assert places(work, trace="trace.part000002.gtrace") == expected[1:]
