"""gtdecode and gtrace info."""

import csv
import io
import json
import re

import pytest
from support import harness, script, workloads
from support.harness import GTDECODE, GTRACE

RECORDS = workloads.training(steps=2, launches=100, threads=3)
ORIGIN = min(r["start"] for r in RECORDS)
KERNEL = next(r for r in RECORDS if "gridId" in r)
TOOLS = pytest.mark.parametrize("tool", [[GTDECODE], [GTRACE, "info"]], ids=["gtdecode", "info"])


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    work = harness.Workspace(tmp_path_factory.mktemp("traced"))
    work.capture(RECORDS)
    return work


def in_window(record, first, last):
    return record["end"] >= ORIGIN + first and record["start"] <= ORIGIN + last


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        (["--kind", "memcpy,RUNTIME"], lambda r: r["kind"] != "concurrent_kernel"),
        (["--kind", "kernel"], lambda r: "gridId" in r),
        (["--stream", "7,9"], lambda r: r.get("streamId") in (7, 9)),
        (["--name", "NET::gemm<*>"], lambda r: "4gemm" in r.get("name", "")),
        (["-n", "4gelu", "-n", "3add"], lambda r: re.search("4gelu|3add", r.get("name", ""))),
        (["--name", "memcpyasync"], lambda r: "Memcpy" in r.get("api", "")),
        (["--from", "1ms", "--to", "0.002s"], lambda r: in_window(r, 10**6, 2 * 10**6)),
        (["--to", f"@{ORIGIN + 500_000}"], lambda r: in_window(r, 0, 500_000)),
        (
            ["-k", "kernel", "-s", "8", "--from", "3ms"],
            lambda r: "gridId" in r and r["streamId"] == 8 and in_window(r, 3 * 10**6, 10**12),
        ),
    ],
)
def test_filters(traced, options, wanted):
    chosen = [r for r in RECORDS if wanted(r)]
    assert 0 < len(chosen) < len(RECORDS)
    script.assert_same(traced.decode(*options), chosen)


def test_a_window_in_a_trace_of_many_segments(work):
    work.capture(RECORDS, "--records", 2_300_000, SIM_CALM=1)
    info = work.info()
    first = info["start"] + (info["end"] - info["start"]) * 6 // 10
    last = first + (info["end"] - info["start"]) // 3
    copies = work.decode("--kind", "memcpy")
    inside = [r for r in copies if r["end"] >= first and r["start"] <= last]
    assert (
        inside and work.decode("-k", "memcpy", "--from", f"@{first}", "--to", f"@{last}") == inside
    )


def test_a_kind_that_the_trace_lacks_is_mentioned(traced):
    assert "no 'kernal' records" in traced.run(GTDECODE, "-k", "kernal", traced.trace).stderr


def test_clock_notes_show_only_when_asked_for(traced):
    (first, *_) = traced.decode("--kind", "clock")
    assert first["realtime"] > first["boottime"] >= first["monotonic"] > 0


def test_text_is_aligned_and_in_time_order(traced):
    header, *lines = traced.run(GTDECODE, traced.trace).stdout.splitlines()
    cells = [(line[:14], line[15:28], line[header.index("KIND") :].split()[0]) for line in lines]
    by_start = sorted(RECORDS, key=lambda r: r["start"])
    assert [start for start, _, _ in cells] == [
        f"{(r['start'] - ORIGIN) / 1e9:14.9f}" for r in by_start
    ]
    assert sorted(cells) == sorted(
        (
            f"{(r['start'] - ORIGIN) / 1e9:14.9f}",
            f"{(r['end'] - r['start']) / 1e3:13.3f}",
            r["kind"],
        )
        for r in RECORDS
    )
    whats = {line[header.index("WHAT") :].split()[0] for line in lines}
    assert whats == {"void", "cudaLaunchKernel", "cudaMemcpyAsync", "copy_kind=htod"}


def test_all_fields_in_text(traced):
    assert "grid_id=1 " in traced.run(GTDECODE, "--all-fields", traced.trace).stdout


def test_csv_has_what_jsonl_has(traced):
    rows = list(csv.DictReader(io.StringIO(traced.run(GTDECODE, "-f", "csv", traced.trace).stdout)))

    def cell(value):
        return "|".join(value) if isinstance(value, list) else "" if value is None else str(value)

    for row, members in zip(rows, traced.decode(), strict=True):
        assert row == dict.fromkeys(row, "") | {key: cell(value) for key, value in members.items()}


def test_names_are_demangled_as_binutils_does(work):
    long_name = "_Z1fI" + "".join(f"N2ns9Argument{n % 10}E" for n in range(150)) + "Evv"
    names = [KERNEL["name"], long_name, "triton_poi_fused_0", "_Znot_a_symbol"]
    work.capture([KERNEL | {"name": name} for name in names])
    wanted = work.run("c++filt", "--no-recurse-limit", "--no-verbose", *names).stdout.splitlines()
    assert wanted[1].startswith("void f<ns::Argument0")
    assert [r["demangled"] for r in work.decode()] == wanted


def test_odd_names_stay_text(work):
    every_byte = bytes(range(1, 256)).decode("utf-8", "surrogateescape")
    names = [every_byte, "=cmd|'/c calc'!A1", 'a,"b"\nc', "größe\udce2\udc82", "\u202egnp\x9b"]
    work.capture([KERNEL | {"name": name} for name in names])
    assert [r["name"] for r in work.decode()] == names
    text = work.run(GTDECODE, work.trace).stdout
    assert text.count("\n") == 1 + len(names) and text.replace("\n", "").isprintable()
    rows = list(csv.DictReader(io.StringIO(work.run(GTDECODE, "-f", "csv", work.trace).stdout)))
    assert [row["name"] for row in rows[1:4]] == [
        "'=cmd|'/c calc'!A1",
        'a,"b"\\x0ac',
        "größe\\udce2\\udc82",
    ]


def test_info(traced):
    info = traced.info()
    assert (info["records"], info["lost"], info["complete"]) == (len(RECORDS), 0, True)
    assert (info["start"], info["end"]) == (ORIGIN, max(r["end"] for r in RECORDS))
    assert info["kinds"] == {"runtime": 600, "memcpy": 12, "concurrent_kernel": 588}
    assert (info["metadata"]["program"], info["metadata"]["cupti_version"]) == ("player", "130001")
    text = traced.run(GTRACE, "info", traced.trace).stdout
    assert re.search(r"^records +1,200$", text, re.M) and re.search(r"^complete +yes$", text, re.M)


@TOOLS
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file or directory"),
        (b"", "the file is empty"),
        (b'{"traceEvents": []}', "not a gtrace file"),
        (b"x", "not a gtrace file"),
        (b"\x89GTRACE\n\x07\0\0\0", "format version 7"),
    ],
)
def test_unreadable_input_gets_one_line_and_status_2(work, tool, content, cause):
    if content is not None:
        work.trace.write_bytes(content)
    ran = work.run(*tool, "trace.gtrace", status=2)
    assert ran.stdout == "" and ran.stderr.count("\n") == 1
    assert "trace.gtrace: " in ran.stderr and cause in ran.stderr


@TOOLS
def test_a_folder_without_traces_is_refused(work, tool):
    assert "folder" in work.run(*tool, ".", status=2).stderr


@pytest.mark.parametrize(
    "options",
    [["--format", "xml"], ["--from", "5"], ["--from", "2s", "--to", "1s"], ["-s", "x"], ["--bad"]],
)
def test_bad_usage(traced, options):
    ran = traced.run(GTDECODE, *options, traced.trace, status=2)
    assert ran.stdout == "" and options[0].replace("-s", "--stream") in ran.stderr


@TOOLS
def test_a_full_disk_is_an_error(traced, tool):
    with open("/dev/full", "w") as full:
        ran = traced.run(*tool, traced.trace, status=2, popen={"stdout": full})
    assert "No space left on device" in ran.stderr


def test_a_trace_cut_short_gives_its_whole_chunks_and_status_3(work):
    work.capture(RECORDS, "--records", 200_000, SIM_CALM=1, GTRACE_FLUSH_PERIOD="1h")
    whole = work.trace.read_bytes()

    def lines(status):
        ran = work.run(GTDECODE, "-f", "jsonl", "-k", "runtime", work.trace, status=status)
        return ran.stdout, ran.stderr

    everything, _ = lines(0)
    counts = []
    for size in [5, 40, len(whole) // 2, len(whole) * 4 // 5, len(whole) - 1]:
        work.trace.write_bytes(whole[:size])
        printed, complaint = lines(3)
        assert everything.startswith(printed) and "unfinished" in complaint
        info = work.info(status=3)
        assert not info["complete"] and info["kinds"].get("runtime", 0) == printed.count("\n")
        counts.append(info["records"])
    assert counts == [0, 0, 65536, 2 * 65536, 200_000]


def test_damage_costs_only_its_chunk(work):
    work.capture(RECORDS, "--records", 200_000, SIM_CALM=1, GTRACE_FLUSH_PERIOD="1h")
    copies = [json.dumps(r) for r in work.decode("-k", "memcpy")]
    damaged = bytearray(work.trace.read_bytes())
    damaged[len(damaged) // 2] ^= 4
    work.trace.write_bytes(damaged)
    info = work.info(status=3)
    assert (info["records"], info["damaged_places"]) == (200_000 - 65536, 1)
    assert {json.dumps(r) for r in work.decode("-k", "memcpy", status=3)} < set(copies)
