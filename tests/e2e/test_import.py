"""`gtrace import` on small sources whose answers are known."""

import gzip
import json
import lzma
import os
import pty
import random
import sqlite3
import subprocess
import time

import pytest
from support import harness
from support import import_samples as samples
from support.import_samples import BASE, call, event, global_id, kernel

KINETO = json.dumps(samples.kineto()).encode()
PID, TID = {"globalPid": global_id(40)}, {"globalTid": global_id(40, 41)}
STRINGS = [{"id": 1, "value": "gemm"}, {"id": 2, "value": "cuMemAlloc_v2"}]
KERNEL = PID | {"start": 10, "end": 20, "demangledName": 1}


def run_import(work, source, output="trace.gtrace", status=0, **options):
    if not hasattr(source, "exists"):
        data = source if isinstance(source, bytes) else json.dumps(source).encode()
        source = work.folder / "source"
        source.write_bytes(data)
    return work.run(harness.GTRACE, "import", source, "-o", output, status=status, **options).stderr


def imported(work, source):
    work.trace.unlink(missing_ok=True)
    run_import(work, source)
    return work.decode()


def refusal(work, source):
    message = run_import(work, source, "out/trace.gtrace", status=2)
    assert not (work.folder / "out").exists()
    return message


def check(records, expected):
    assert len(records) == len(expected)
    for record, wanted in zip(records, expected, strict=True):
        assert {field: record.get(field) for field in wanted} == wanted


def export(work, **tables):
    return samples.write_export(work.folder / "report.sqlite", StringIds=STRINGS, **tables)


def test_processes_of_one_session_and_machine_share_a_clock(work):
    pids = [global_id(40), global_id(41), global_id(42) + (1 << 56)]
    source = export(
        work,
        CUPTI_ACTIVITY_KIND_KERNEL=[KERNEL | {"globalPid": pid} for pid in pids],
        TARGET_INFO_SESSION_START_TIME=[{"utcEpochNs": BASE}],
    )
    run_import(work, source, "job")
    first, second, elsewhere = (work.info(t)["metadata"]["source_clock"] for t in work.traces())
    assert first == second != elsewhere


def test_kineto(work):
    assert "left out: 1 python_function\n" in run_import(work, KINETO)
    check(
        work.decode(),
        [
            {"kind": "device", "name": "A GPU", "num_multiprocessors": 108},
            {"kind": "range", "name": 'step "1"', "domain": None, "end": BASE + 40_000},
            {"kind": "range", "name": "aten::mm", "domain": "operator", "thread_id": 41},
            {"kind": "runtime", "name": "cudaLaunchKernel", "process_id": 40},
            {"name": "gemm<é😀>", "start": BASE + 20_001, "grid_y": 2, "graph_id": 9},
            {"copy_kind": "dtoh", "src_kind": "device_static", "dst_kind": "pinned"},
            {"kind": "memcpy2", "copy_kind": "ptop", "dst_device_id": 2, "stream_id": 9},
            {"kind": "synchronization", "type": "stream_synchronize", "correlation_id": 5},
            {"kind": "mark", "name": "here", "start": BASE + 29_000},
        ],
    )
    info = work.info()
    assert info["complete"]
    wanted = {"program": "python", "rank": "3", "world_size": "8", "imported_from": "kineto"}
    assert wanted.items() <= info["metadata"].items()


def reversed_keys(value):
    if isinstance(value, dict):
        return {key: reversed_keys(value[key]) for key in reversed(value)}
    return [reversed_keys(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("document", [samples.kineto(), samples.rocprof(50)])
def test_spelling_and_packing_do_not_matter(work, document):
    clean = json.dumps(document).encode()
    message, expected = run_import(work, clean), work.trace.read_bytes()
    raw_block = (len(clean) << 3 | 1).to_bytes(3, "little") + clean
    for variant in [
        b"\xef\xbb\xbf" + clean,
        json.dumps(document, indent="\t").replace("\n", "\r\n").encode() + b"\r\n",
        json.dumps(document, separators=(",", ":"), ensure_ascii=False).encode(),
        json.dumps(document, sort_keys=True, separators=(" , ", " : ")).encode(),
        json.dumps(reversed_keys(document)).encode(),
        gzip.compress(clean),
        gzip.compress(clean[:50]) + gzip.compress(clean[50:]),
        lzma.compress(clean),
        b"\x28\xb5\x2f\xfd\x00\x58" + raw_block,
    ]:
        work.trace.unlink()
        assert run_import(work, variant) == message
        assert work.trace.read_bytes() == expected


def test_tokens_may_span_reads(work):
    """An odd length, repeated, puts the end of the reader's buffer at many places in an event."""
    name = '😀"é\\' * 3
    text = json.dumps(kernel(name, 123456.789, 1.001)) + ","
    text += " " * (1 - len(text) % 2)
    records = imported(work, f"[{text * 60_000}{{}}]".encode())
    assert len(records) == 60_000
    assert {(r["name"], r["start"], r["end"]) for r in records} == {(name, 123456789, 123457790)}


@pytest.mark.parametrize(
    ("spelled", "nanoseconds"),
    [
        ("1712195495505582.987", 1712195495505582987),
        ("1.712195495505582987e15", 1712195495505582987),
        ('"12.5"', 12500),
        ("12.5", 12500),
        ("0.007", 7),
        ("12.00049999", 12000),
        ("11.9995", 12000),
        ("5E-3", 5),
        ("1e+2", 100_000),
    ],
)
def test_times_are_exact(work, spelled, nanoseconds):
    text = json.dumps([kernel("k", "TS", 0.001)]).replace('"TS"', spelled)
    check(imported(work, text.encode()), [{"start": nanoseconds, "end": nanoseconds + 1}])


def test_what_kineto_fails_to_escape_is_kept(work):
    text = json.dumps([kernel("NAME", 1, 1, speed="FAST")]).encode()
    text = text.replace(b"NAME", b"C:\\users\\x\t\xff\\udcfe").replace(b'"FAST"', b"inf")
    check(imported(work, text), [{"name": "C:\\users\\x\t\udcff\udcfe"}])


def test_work_without_times_does_not_move_the_origin(work):
    events = [kernel("none", 0, 0), kernel("backwards", 9, -2), kernel("fine", 5, 1)]
    records = imported(work, {"traceEvents": events, "baseTimeNanoseconds": BASE})
    check(records, [{"start": 0, "end": 0}, {"name": "fine"}, {"end": BASE + 7000}])
    assert (work.info()["untimed"], work.info()["start"]) == (2, BASE + 5000)


def test_a_clock_that_starts_at_zero_loses_no_work(work):
    assert "1 s later" in run_import(work, [kernel("first", 0, 2), kernel("second", 5, 1)])
    check(work.decode(), [{"start": 10**9, "end": 10**9 + 2000}, {"start": 10**9 + 5000}])


def test_amd_grids_are_in_blocks(work):
    launch = {"grid": [1024, 1, 1], "block": [256, 1, 1]}
    events = [kernel("a", 5, 1, 1, **launch), kernel("b", 6, 1, 2), kernel("c", 7, 1, 3)]
    events += [call("hipExtModuleLaunchKernel", 1, 1, 1, **launch)]
    events += [call("hipLaunchKernel", 2, 1, 2, **launch)]
    check(imported(work, events)[2:], [{"grid_x": 4}, {"grid_x": 1024}, {"grid_x": None}])


def test_kineto_work_goes_to_the_process_that_launched_it(work):
    events = [kernel("a", 5, 1, 1), kernel("b", 6, 1, 2, device=1), kernel("c", 7, 1, 9, device=1)]
    events += [call("launch", 1, 1, 2, pid=50), call("launch", 2, 1, 1, pid=60)]
    run_import(work, events, "out")
    for pid, names in {50: ["launch", "b", "c"], 60: ["launch", "a"]}.items():
        assert [r["name"] for r in work.decode(trace=f"out/pid{pid}.gtrace")] == names


def test_rocprofv3(work):
    message = run_import(work, samples.rocprof(50, 60), "out")
    assert "left out: 4 counter_collection; 2 other marker_api\n" in message
    assert work.traces() == ["out/pid50.gtrace", "out/pid60.gtrace"]
    check(
        work.decode(trace="out/pid60.gtrace"),
        [
            {"kind": "device", "id": 0, "name": "First", "num_multiprocessors": 304},
            {"kind": "device", "id": 1, "name": "Second"},
            {"kind": "runtime", "name": "hipLaunchKernel", "thread_id": 61, "correlation_id": 1},
            {"demangled": "gemm()", "grid_x": 4, "grid_y": 2, "device_id": 1, "stream_id": 3},
            {"kind": "memcpy", "copy_kind": "htod", "bytes": 32, "device_id": 1},
            {"kind": "memcpy2", "src_device_id": 0, "dst_device_id": 1},
            {"kind": "mark", "name": "note 0"},
            {"name": "note 1", "style": "push_pop", "start": 141, "end": 146},
            {"name": "note 2", "style": "start_end"},
            {"memory_operation_type": "allocation", "memory_kind": "device", "bytes": 512},
            {"memory_operation_type": "release", "timestamp": 151},
            {"kind": "driver", "name": "hsa_init"},
            {"kind": "range", "name": "ncclAllReduce", "domain": "RCCL"},
        ],
    )
    metadata = work.info("out/pid60.gtrace")["metadata"]
    assert (metadata["program"], metadata["host"]) == ("app", "node1")
    assert "secret" not in str(metadata)


def test_export_tables_that_the_published_traces_lack(work):
    def span(start, **columns):
        return PID | TID | {"start": start, "end": start + 1} | columns

    source = export(
        work,
        TARGET_INFO_SESSION_START_TIME=[{"utcEpochNs": BASE}],
        TARGET_INFO_GPU=[{"id": 0, "name": "Hidden"}, {"id": 5, "name": "Visible"}],
        TARGET_INFO_CUDA_DEVICE=[{"gpuId": 5, "cudaId": 0, "pid": 40}],
        PROCESSES=[PID | {"name": "app"}, {"globalPid": global_id(1), "name": "init"}],
        MPI_RANKS=[TID | {"rank": 6}],
        ThreadNames=[TID | {"nameId": 1}, {"globalTid": global_id(1, 1), "nameId": 1}],
        CUPTI_ACTIVITY_KIND_KERNEL=[KERNEL | {"start": 0, "end": 0}],
        CUPTI_ACTIVITY_KIND_RUNTIME=[span(-5, nameId=2, eventClass=c) for c in (1, 67)],
        CUPTI_ACTIVITY_KIND_MEMCPY=[
            span(20, bytes=8, copyKind=10, srcDeviceId=0, dstDeviceId=1),
            span(21, bytes=4096, copyKind=11, deviceId=2, migrationCause=3),
        ],
        CUDA_UM_CPU_PAGE_FAULT_EVENTS=[span(22, address=64)],
        CUDA_UM_GPU_PAGE_FAULT_EVENTS=[span(23, numberOfPageFaults=7, faultAccessType=2)],
        CUDA_GPU_MEMORY_USAGE_EVENTS=[span(24, bytes=16, memKind=2, memoryOperationType=1)],
        NVTX_EVENTS=[
            span(1, eventType=75, domainId=2, text="NCCL"),
            span(30, eventType=60, domainId=2, textId=1),
            span(31, eventType=59, text="open", end=None),
            span(32, eventType=34, text="here", end=None),
            span(33, eventType=33, text="a category"),
        ],
        OSRT_API=[span(1), span(2)],
    )
    left_out = "2 OSRT_API; 1 other CUPTI_ACTIVITY_KIND_RUNTIME; 1 other NVTX_EVENTS\n"
    assert run_import(work, source).endswith(left_out)
    check(
        work.decode(),
        [
            {"kind": "device", "id": 0, "name": "Visible"},
            {"kind": "thread_name", "thread_id": 41},
            {"kind": "concurrent_kernel", "name": "gemm", "start": 0, "end": 0},
            {"kind": "driver", "name": "cuMemAlloc_v2", "start": BASE - 5},
            {"kind": "memcpy2", "copy_kind": "ptop", "dst_device_id": 1},
            {"counter_kind": "bytes_transfer_htod", "dst_id": 2, "migration_cause": "prefetch"},
            {"counter_kind": "cpu_page_fault_count", "value": 1},
            {"counter_kind": "gpu_page_fault", "value": 7, "access_type": "write"},
            {"memory_operation_type": "release", "memory_kind": "device", "timestamp": BASE + 24},
            {"name": "gemm", "domain": "NCCL", "style": "start_end"},
            {"name": "open", "domain": None, "end": 0},
            {"kind": "mark", "name": "here"},
        ],
    )
    assert {"program": "app", "rank": "6"}.items() <= work.info()["metadata"].items()


def test_normalized_export_is_on_the_epoch_clock_already(work):
    source = export(
        work,
        CUPTI_ACTIVITY_KIND_KERNEL=[KERNEL | {"start": BASE + 1, "end": BASE + 2}],
        TARGET_INFO_SESSION_START_TIME=[{"utcEpochNs": BASE}],
        META_DATA_EXPORT=[{"name": "EXPORT_PARAM_TIME_NORMALIZE", "value": "true"}],
    )
    database = sqlite3.connect(source)
    database.execute("PRAGMA journal_mode = WAL")
    database.close()
    for form in (source, gzip.compress(source.read_bytes())):
        check(imported(work, form), [{"start": BASE + 1}])


def test_bad_exports(work):
    whole = export(work, CUPTI_ACTIVITY_KIND_KERNEL=[KERNEL] * 500).read_bytes()
    for cut in (whole[:20], whole[:5000], whole[:-1], lzma.compress(whole)[:-9]):
        assert "cut short" in refusal(work, cut)
    assert "malformed" in refusal(work, whole[:-4096] + b"\xff" * 4096)
    kernels = "CUPTI_ACTIVITY_KIND_KERNEL"
    for number, (tables, cause) in enumerate(
        [
            ({"customers": [{"id": 1}]}, "not an Nsight Systems export"),
            ({"rocpd_info": [{"id": 1}]}, "rocpd"),
            ({"StringIds": STRINGS}, "holds no GPU work"),
            ({kernels: [{"start": 1}]}, "has no column end"),
            ({kernels: [KERNEL | {"end": "soon"}]}, "is not a number"),
        ]
    ):
        assert cause in refusal(work, samples.write_export(work.folder / str(number), **tables))


BAD_FILES = {
    "it is empty": b" \n",
    "is not an Nsight Systems": b"start,end\n1,2\n",
    "JSON, but not": b'{"name": "package"}',
    "holds no GPU work": [event("v8", "compile", 1, 1)],
    "UTF-16": KINETO.decode().encode("utf-16"),
    "zip archive": b"PK\3\4",
    "gzip data ends early": gzip.compress(KINETO)[:-1],
    "gzip data is damaged": gzip.compress(KINETO)[:-8] + bytes(8),
    "more follows": KINETO + KINETO,
    "byte 20: expected , or ]": b'{"traceEvents": [{} {}]}',
    "nested more than": b"[" * 100_000,
    "longer than 1 MiB": [kernel("k" * (2**20 + 1), 1, 1)],
    'no usable "ts"': [kernel("k", 1e300, 1)],
    'no usable "dur"': [kernel("k", 1, None)],
    "no usable times": {"rocprofiler-sdk-tool": [{"buffer_records": {"hip_api": [{}]}}]},
    "same correlation ids": [call("f", 1, 1, pid=1), call("f", 1, 1, pid=2), kernel("k", 3, 1)],
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_files_get_their_cause_and_no_output(work, cause):
    assert cause in refusal(work, BAD_FILES[cause])


def test_cut_json_says_so(work):
    for size in [*range(1, len(KINETO), 37), len(KINETO) - 1]:
        assert "cut short" in refusal(work, KINETO[:size])


def test_changed_json_is_judged_as_python_judges_it(work):
    generator = random.Random(1)
    verdicts = set()
    for _ in range(120):
        text = bytearray(KINETO.replace(b'\\"', b"").replace(b"\\", b""))
        text[generator.randrange(1, len(text))] = generator.choice(b'{}[]",: 1.e-x')
        (work.folder / "source").write_bytes(text)
        with work.start(harness.GTRACE, "import", "source", "-o", "/dev/null") as process:
            message = process.communicate()[1]
        assert process.returncode in (0, 2), message
        try:
            valid = bool(json.loads(text))
        except ValueError:
            valid = False
        assert valid == ("bad JSON" not in message and "cut short" not in message), (message, text)
        verdicts.add(valid)
    assert verdicts == {True, False}


def test_nothing_is_overwritten(work):
    work.trace.write_text("mine")
    assert "exists already" in run_import(work, KINETO, status=2)
    (work.folder / "out").mkdir()
    (work.folder / "out" / "pid60.gtrace").write_text("mine")
    assert "exists already" in run_import(work, samples.rocprof(50, 60), "out", status=2)
    assert work.traces() == ["out/pid60.gtrace", "trace.gtrace"]
    assert {(work.folder / name).read_text() for name in work.traces()} == {"mine"}


def test_a_full_disk_is_reported(work):
    assert "No space left" in run_import(work, KINETO, "/dev/full", status=2)


def test_default_name_and_pipes(work):
    (work.folder / "run.pt.trace.json.gz").write_bytes(gzip.compress(KINETO))
    work.run(harness.GTRACE, "import", "run.pt.trace.json.gz")
    with subprocess.Popen(["cat", work.folder / "run.pt.trace.json.gz"], stdout=-1) as cat:
        work.run(harness.GTRACE, "import", "-", "-o", work.trace, popen={"stdin": cat.stdout})
    assert work.trace.read_bytes() == (work.folder / "run.pt.trace.gtrace").read_bytes()


def test_memory_does_not_grow_with_the_file(work, unsanitized):
    """Every name is new, and the events come latest first."""
    peaks = []
    for count in (200_000, 800_000):
        line = '{"ph":"X","cat":"cpu_op","name":"op %0100d","ts":%d,"dur":1},'
        text = "".join(line % (i, count - i) for i in range(count))
        (work.folder / "source").write_text(f"[{text}{{}}]")
        work.trace.unlink(missing_ok=True)
        command = ["time", "-f", "%M", harness.GTRACE, "import", "source", "-o", work.trace]
        peaks.append(int(work.run(*command).stderr.split()[-1]))
        assert work.info()["records"] == count
    assert peaks[1] < peaks[0] * 1.25 < 128 << 10


def test_a_slow_import_shows_progress_on_a_terminal(work):
    operator = {"ph": "X", "cat": "cpu_op", "name": "add", "pid": 1, "tid": 1, "ts": 5, "dur": 1}
    half = f"{json.dumps(operator)}," * 30_000
    screen, terminal = pty.openpty()
    streams = {"stdin": subprocess.PIPE, "stderr": terminal}
    with work.start(harness.GTRACE, "import", "-", "-o", work.trace, popen=streams) as process:
        # The pipe holds little, so the import is well under way when this returns.
        process.stdin.write('{"traceEvents": [' + half)
        time.sleep(0.6)
        process.communicate(half + json.dumps(operator) + "]}", timeout=120)
    os.close(terminal)
    shown = os.read(screen, 4096)
    os.close(screen)
    assert process.returncode == 0
    assert shown.startswith(b"read 32,768 records\x1b[K\r")


def test_several_sources_go_into_one_folder(work):
    for name in ("a.json", "b.json"):
        samples.write_json(work.folder / name, samples.kineto())
    work.run(harness.GTRACE, "import", "a.json", "-o", "alone.gtrace")
    work.run(harness.GTRACE, "import", "a.json", "b.json", "-o", "job")
    alone = (work.folder / "alone.gtrace").read_bytes()
    written = {path.name: path.read_bytes() for path in (work.folder / "job").iterdir()}
    assert written == {"a.gtrace": alone, "b.gtrace": alone}
    work.run(harness.GTRACE, "import", "a.json", "absent.json", "b.json", "-o", "cut", status=2)
    assert os.listdir(work.folder / "cut") == ["a.gtrace"]
