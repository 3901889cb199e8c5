"""Events of AMD's kernel driver, through named pipes. The lines are in the kernel's formats."""

import fcntl
import json
import termios
import time

import pytest
from support import harness, rocm
from support.harness import GTRACE
from support.rocm import START, play

PAGE = 4096
GPU = rocm.GPU_IDS[0]
OURS = {"process_id": 42}
RANGE = OURS | {"address": 0x7F0000 * PAGE, "bytes": 0x200 * PAGE}
TO_GPU = RANGE | {"from_gpu_id": 0, "to_gpu_id": GPU}
ON_GPU = OURS | {"gpu_id": GPU}
FAULT = ON_GPU | {"address": 0xABC * PAGE}
UNSET = {"prefetch_gpu_id": 0xFFFFFFFF, "preferred_gpu_id": GPU}
MIGRATIONS = ["prefetch", "gpu_fault", "cpu_fault", "ttm_eviction"]
EVICTIONS = ["svm", "userptr", "ttm", "suspend", "criu_checkpoint", "criu_restore"]
UNMAPS = ["mmu_notify", "mmu_notify_migrate", "unmap_from_cpu"]
ENDED = "6 9 -42 @7f0000(200) 0->313d 0"
LINES = [
    ("1 2a:pt_main thread", "vm_fault", OURS | {"task": "pt_main thread"}),
    ("2 100000000:1f", "throttle", {"reasons": 1 << 32, "count": 31}),
    ("3 a", "reset_start", {"sequence": 10, "cause": ""}),
    ("4 a hang on ring gfx", "reset_end", {"sequence": 10, "cause": "hang on ring gfx"}),
    *(
        (
            f"5 8 -42 @7f0000(200) 0->313d ffffffff:313d {number}",
            "migrate_start",
            TO_GPU | UNSET | {"trigger": trigger},
        )
        for number, trigger in enumerate(MIGRATIONS)
    ),
    (ENDED, "migrate_end", TO_GPU | {"trigger": "prefetch", "error": 0}),
    (ENDED + " 0", "migrate_end", TO_GPU | {"trigger": "prefetch", "error": 0}),
    (ENDED + " -12", "migrate_end", TO_GPU | {"trigger": "prefetch", "error": -12}),
    ("7 8 -42 @abc(313d) R", "fault_start", FAULT | {"access_type": "read"}),
    ("7 8 -42 @abc(313d) W", "fault_start", FAULT | {"access_type": "write"}),
    ("8 9 -42 @abc(313d) M", "fault_end", FAULT | {"resolution": "migrated"}),
    ("8 9 -42 @abc(313d) U", "fault_end", FAULT | {"resolution": "updated"}),
    *(
        (f"9 8 -42 313d {number}", "queue_evict", ON_GPU | {"trigger": trigger})
        for number, trigger in enumerate(EVICTIONS)
    ),
    ("a 9 -42 313d R", "queue_restore", ON_GPU | {"rescheduled": 1}),
    *(
        ("a 9 -42 313d" + ending, "queue_restore", ON_GPU | {"rescheduled": 0})
        for ending in ("", " \0", " 0")
    ),
    *(
        (f"b 8 -42 @7f0000(200) 313d {number}", "unmap", RANGE | ON_GPU | {"trigger": trigger})
        for number, trigger in enumerate(UNMAPS)
    ),
    ("c 2a python", "process_start", OURS | {"task": "python"}),
    ("d 2a python", "process_end", OURS | {"task": "python"}),
    *(
        (text, "unknown", {"line": text[:128]})
        for text in ("", "f 1", "7 8 -42 @abc(313d) X", ENDED + " 0 0", "c 2a " + "x" * 300)
    ),
    ("7 8 -42 @10000000000000(313d) R", "unknown", {"line": "7 8 -42 @10000000000000(313d) R"}),
]


def stream(*lines):
    return "".join(f"{text}\n" for text in lines).encode()


def of_kind(work, kind, *keys, **options):
    records = [record for record in work.decode(**options) if record["kind"] == kind]
    return [tuple(record.get(key) for key in keys) for record in records]


def gaps(work):
    found = of_kind(work, "kfd_gaps", "unknown_lines", "unmatched_starts", "unmatched_ends")
    return [sum(column) for column in zip(*found, strict=True)]


def await_reading(driver):
    """Until the pipe is empty, so that the next write is another read."""
    while any(fcntl.ioctl(driver.pipes[0], termios.FIONREAD, bytes(4))):
        time.sleep(0.0002)


@pytest.mark.parametrize("piece", [7, 10_000])
def test_every_line_is_kept(work, piece):
    driver = rocm.Driver(work)
    data = stream(*(text for text, _, _ in LINES))
    with rocm.running(work, **driver.variables) as program:
        program.do(*START)
        for at in range(0, len(data), piece):
            driver.send(data[at : at + piece])
            await_reading(driver)
    events = [r for r in work.decode() if r["kind"].startswith("kfd_") and r["kind"] != "kfd_gaps"]
    assert all(event.pop("timestamp") for event in events)
    assert events == [{"kind": "kfd_" + kind, "device_id": 0} | rest for _, kind, rest in LINES]
    assert gaps(work)[0] == 6
    for gpu_id in rocm.GPU_IDS:
        assert (driver.folder / f"{gpu_id}.mask").read_bytes() == (0x3FFF).to_bytes(8, "little")


def test_spans_are_in_the_unified_memory_report(work):
    driver = rocm.Driver(work)
    now = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    before = time.time_ns()
    lines = [
        (7, 0, "@abc(d518) W"),
        (5, 10, "@a00(200) 0->d518 0:ffffffff 1"),
        (9, 15, "d518 1"),
        (5, 20, "@c00(1) d518->0 0:0 2"),
        (6, 50, "@c00(1) d518->0 2 0"),
        (10, 60, "d518 R"),
        (6, 110, "@a00(200) 0->d518 1"),
        (8, 200, "@abc(d518) M"),
        (10, 315, "d518 \0"),
        (5, 400, "@c00(1) 313d->d518 0:0 0"),
        (6, 407, "@c00(1) 313d->d518 0 -12"),
    ]
    driver.send(stream(*(f"{kind:x} {now + at} -42 {rest}" for kind, at, rest in lines)), gpu=1)
    play(work, START, **driver.variables)
    keys = ("counter_kind", "value", "migration_cause", "access_type", "resolution", "error")
    assert of_kind(work, "unified_memory_counter", *keys) == [
        ("bytes_transfer_dtoh", PAGE, "cpu_fault", None, None, 0),
        ("bytes_transfer_htod", 0x200 * PAGE, "gpu_fault", None, None, 0),
        ("gpu_page_fault", 1, None, "write", "migrated", None),
        ("bytes_transfer_dtod", 0, "prefetch", None, None, -12),
    ]
    [(start, end, *rest)] = of_kind(work, "queue_eviction", "start", "end", "device_id", "trigger")
    assert (end - start, *rest) == (300, 1, "userptr") and before - 10**10 < start < time.time_ns()
    rows = json.loads(work.run(GTRACE, "report", "-f", "json", "-r", "unified", work.trace).stdout)
    assert {r["name"]: (r["total_ns"], r["faults"], r["bytes"]) for r in rows["rows"]} == {
        "gpu_page_fault": (200, 1, None),
        "bytes_transfer_htod": (100, None, 0x200 * PAGE),
        "bytes_transfer_dtoh": (30, None, PAGE),
        "bytes_transfer_dtod": (7, None, 0),
        "queue_eviction": (300, None, None),
    }
    assert gaps(work) == [] and not work.info()["warnings"]


def test_missing_halves_are_counted(work):
    driver = rocm.Driver(work)
    late = 5 * 10**9
    # An orphan end; a start that lost its end long ago; a nested eviction; 300 open starts.
    lines = ["8 5 -42 @1(313d) U", "7 10 -42 @1(313d) R", f"7 {late} -42 @1(313d) R"]
    lines += [f"8 {late + 4} -42 @1(313d) U", "9 1 -42 313d 0", "9 2 -42 313d 2", "a 9 -42 313d"]
    lines += [f"7 10 -42 @{page:x}(313d) R" for page in range(2, 302)]
    driver.send(stream(*lines))
    play(work, START, **driver.variables)
    assert [b - a for a, b in of_kind(work, "unified_memory_counter", "start", "end")] == [4]
    assert [b - a for a, b in of_kind(work, "queue_eviction", "start", "end")] == [8]
    assert gaps(work) == [0, 302, 1]
    assert "302 starts and 1 ends lack their other half" in json.dumps(work.info()["warnings"])


@pytest.mark.parametrize("number", "ce")
def test_dropped_events_are_losses(work, number):
    driver = rocm.Driver(work)
    driver.send(stream(f"{number} 8 -42 17"))
    play(work, START, **driver.variables)
    assert of_kind(work, "kfd_dropped", "count", status=3) == [(17,)]
    assert work.info(status=3)["lost"] == 17


def test_only_windows_are_recorded(work):
    driver = rocm.Driver(work, rocm.GPU_IDS[:1])
    with rocm.running(work, GTRACE_PROFILER_API=1, **driver.variables) as program:
        program.do(*START)
        for text in ("3 1", "3 2"):  # the second shows that the first has been dealt with
            driver.send(stream(text))
            await_reading(driver)
        program.do("resume")
        driver.send(stream("3 3"))
        program.do("pause")
    assert of_kind(work, "kfd_reset_start", "sequence") in ([(3,)], [(2,), (3,)])


def test_events_are_flushed_as_they_come(work):
    driver = rocm.Driver(work)
    with rocm.running(work, GTRACE_FLUSH_PERIOD="20ms", **driver.variables) as program:
        program.do(*START)
        driver.send(stream("1 2a:python"))
        harness.wait_until(lambda: any(r["kind"] == "kfd_vm_fault" for r in work.peek()))


def test_a_forked_child_subscribes_again(work):
    driver = rocm.Driver(work)
    rocm.write(work, [rocm.dispatch(1)], "child.txt")
    play(work, [*START, "fork child.txt"], **rocm.MAY_FORK, **driver.variables)
    assert (driver.folder / f"{GPU}.mask").stat().st_size == 2 * 8


@pytest.mark.parametrize("reason", ["No such file", "Invalid argument"])
def test_kernels_are_recorded_without_the_driver(work, reason):
    variables = rocm.Driver(work, []).variables | ({"SIM_KFD": None} if "file" in reason else {})
    ran = play(work, [*START, rocm.dispatch(1)], **variables)
    assert f"cannot get events from /dev/kfd: {reason}" in ran.stderr
    assert len(work.decode("--kind", "kernel")) == 1
