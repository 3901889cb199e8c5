"""NVTX, from NVIDIA's own C and C++ headers and Python package. Only `steps` is simulated."""

import csv
import subprocess
import sys
import sysconfig
import time
from collections import Counter

import pytest
from support import harness
from support.harness import GTRACE, LIBRARY, NVTX

ANNOTATE = NVTX / "annotate"

PYTHON_CLIENT = """
import nvtx

@nvtx.annotate(color="red")
def decorated():
    with nvtx.annotate("inner", domain="mine", category="io", payload=2.5):
        nvtx.mark("here", payload=-3)

decorated()
nvtx.end_range(nvtx.start_range("spän"))
"""


def play(work, *scene, **variables):
    return work.run(ANNOTATE, *scene, NVTX_INJECTION64_PATH=LIBRARY, **variables)


def by_name(records):
    return {r["name"]: r for r in records if r["kind"] in ("range", "mark")}


def fields(record, *names):
    return tuple(record[name] for name in names)


def test_nesting_domains_and_misuse(work):
    before = time.time_ns()
    assert play(work, "nesting").stdout == "-1 0 1 0 1 0 0 1\n"
    after = time.time_ns()
    records = work.annotations("range,mark")
    found = by_name(records)
    assert len(records) == len(found) == 7
    outer, inner, crossing, mark = fields(found, "outer", "inner", "crossing", "mark")
    times = [before, outer["start"], inner["start"], crossing["start"], mark["start"]]
    times += [inner["end"], outer["end"], crossing["end"], after]
    assert times == sorted(times)
    assert (outer["domain"], crossing["domain"]) == (None, "library")
    assert fields(found["never popped"], "end", "style") == (0, "push_pop")
    assert fields(found["never ended"], "end", "style") == (0, "start_end")
    assert {r["thread_id"] for r in records} == {int(work.info()["metadata"]["pid"])}


def test_attributes(work):
    play(work, "attributes")
    records = work.annotations("range")
    described = ("name", "domain", "category", "category_name", "color", "style")
    assert [fields(r, *described) for r in sorted(records, key=lambda r: r["start"])] == [
        ("registered", "dömäne", 7, "domain's seven", 0xFF00FF7F, "start_end"),
        ("wide registered", None, 7, "default's seven", 0xFF00FF7F, "push_pop"),
        ("aé€😀\ufffd", None, 0, None, 0, "push_pop"),
        ("", None, 0, None, 0, "start_end"),
        (None, None, 0, None, 0, "push_pop"),
    ]
    payloads = {
        mark["name"]: {key: value for key, value in mark.items() if key.startswith("payload")}
        for mark in work.decode("--kind", "mark")
    }
    assert payloads == {
        None: {"payload_type": "none"},
        "UNSIGNED_INT64": {"payload_type": "uint64", "payload_uint": 2**64 - 1},
        "INT64": {"payload_type": "int64", "payload_int": -(2**63)},
        "DOUBLE": {"payload_type": "double", "payload_float": 0.1},
        "UNSIGNED_INT32": {"payload_type": "uint32", "payload_uint": 2**32 - 1},
        "INT32": {"payload_type": "int32", "payload_int": -5},
        "FLOAT": {"payload_type": "float", "payload_float": 1.5},
    }
    last = work.decode("--kind", "thread_name")[-1]
    assert fields(last, "thread_id", "name") == (records[0]["thread_id"], "main ☃")


def test_long_names_of_every_byte(work):
    play(work, "long_names")
    text = bytes(range(1, 256)) * 4200
    names = [r["name"].encode(errors="surrogateescape") for r in work.annotations("range")]
    assert names == [text[: 2**power] for power in range(21) for _ in range(3)]


def test_threads_that_outrun_their_rings_lose_nothing(work):
    play(work, "threads", 6000)
    records = work.annotations("range")
    assert list(Counter(fields(r, "thread_id", "name") for r in records).values()) == [6000] * 16
    for thread in {r["thread_id"] for r in records}:
        own = [r for r in records if r["thread_id"] == thread]
        times = [
            moment
            for inner, outer in zip(own[::2], own[1::2], strict=True)
            for moment in (outer["start"], inner["start"], inner["end"], outer["end"])
        ]
        assert times == sorted(times)


def test_with_overflow_drop_every_range_is_written_or_counted(work):
    settings = {"GTRACE_OVERFLOW": "drop", "GTRACE_MEMORY_CAP": "64K", "GTRACE_FLUSH_PERIOD": "1h"}
    ran = play(work, "threads", 6000, GTRACE_BUFFER_SIZE="64K", **settings)
    # The writer nearly always falls behind, but the scheduler may let it keep up.
    info = work.info(status=3 if " lost" in ran.stderr else 0)
    assert info["records"] + info["lost"] == 96_000


def test_a_range_may_end_on_another_thread(work):
    play(work, "handover", 5000)
    records = work.annotations("range")
    ended = [r for r in records if r["end"]]
    assert (len(records), len(ended)) == (40_000, 39_999)
    assert all(r["start"] <= r["end"] for r in ended)
    assert sum(r["end_thread_id"] != r["thread_id"] for r in ended) >= 7


def test_memory_does_not_grow_with_ever_new_names(work, unsanitized):
    few, many = (int(play(work, "new_names", count).stdout) for count in (500_000, 10_000_000))
    assert many < few + 6 * 1024  # KiB; NVTX's share of the queue is 4 MiB
    assert work.info("trace.2.gtrace")["kinds"]["range"] == 10_000_000


def test_memory_does_not_grow_with_ever_new_registered_names(work, unsanitized):
    few, many = (int(play(work, "new_registered_names", n).stdout) for n in (400_000, 2_000_000))
    assert many < few + 6 * 1024


@pytest.mark.parametrize(("count", "all_kept"), [(120_000, True), (400_000, False)])
def test_only_long_unused_registered_names_are_forgotten_and_that_is_said(work, count, all_kept):
    ran = play(work, "new_registered_names", count)
    table = work.run(harness.GTDECODE, "-f", "csv", "--kind", "mark", work.trace).stdout
    *names, first, regular, unused = (row["name"] for row in csv.DictReader(table.splitlines()))
    assert list(dict.fromkeys(names)) == [f"request {n}" for n in range(count)]
    assert (first, regular) == ("request 0", f"request {count // 2}")
    assert unused == (f"request {count // 2 + 1}" if all_kept else "(forgotten name)")
    warnings = [ran.stderr, "".join(work.info()["warnings"])]
    assert [text.count("(forgotten name)") for text in warnings] == [not all_kept] * 2


def test_while_idle_push_and_pop_return_what_they_do_untraced(work):
    untraced = work.run(ANNOTATE, "nesting").stdout.split()
    # The first call starts the collector.
    assert play(work, "nesting", GTRACE_ARMED=1).stdout.split()[1:] == untraced[1:]


def test_ranges_that_are_never_popped_use_bounded_memory(work, unsanitized):
    ran = play(work, "leak", 600_000, GTRACE_MEMORY_CAP="1M")
    assert int(ran.stdout) < 80 * 1024 and ran.stderr.count("is a pop missing?") == 1
    assert work.info()["kinds"]["range"] == 600_001
    (closed,) = work.annotations("range", "--name", "closed")
    assert closed["end"] >= closed["start"]


def test_an_idle_threads_ranges_survive_a_kill(work):
    options = {"NVTX_INJECTION64_PATH": LIBRARY, "GTRACE_FLUSH_PERIOD": "20ms"}
    with work.start(ANNOTATE, "idle", popen={"stdin": subprocess.PIPE}, **options) as process:
        try:
            harness.wait_until(lambda: {("range", "done"), ("range", "stuck")} <= seen(work))
            time.sleep(0.1)
        finally:
            process.kill()
    stuck = [(r["kind"], r["end"]) for r in work.decode(status=3) if r["name"] == "stuck"]
    assert stuck == [("range", 0)]


def seen(work):
    return {fields(r, "kind", "name") for r in work.peek()}


def test_each_forked_child_that_annotates_gets_its_own_file(work, unsanitized):
    play(work, "forks", 20, GTRACE_OUTPUT="%p.gtrace")
    contents = Counter()
    for name in work.traces():
        records = work.annotations("range,mark", trace=name)
        assert {f"{r['thread_id']}.gtrace" for r in records} == {name}
        contents[tuple(fields(r, "name", "domain") for r in records)] += 1
    parent = (("forked", None),) * 20 + (("parent", None),)
    assert contents == {(("child", "inherited"),): 20, parent: 1}


def test_only_preparing_to_annotate_costs_no_thread_and_no_file(work, unsanitized):
    assert "\nThreads:\t1\n" in play(work, "prepare_only").stdout
    assert work.traces() == []


def test_nvtx_can_be_left_out(work):
    assert play(work, "nesting", GTRACE_KINDS="-nvtx").stderr == ""
    assert work.traces() == []


def test_the_cpp_header(work, unsanitized):
    include = sysconfig.get_path("purelib") + "/nvidia/cu13/include"
    work.run("c++", "-I", include, harness.ROOT / "tests" / "nvtx" / "scoped.cpp", "-ldl")
    work.run("./a.out", LD_PRELOAD=LIBRARY)
    found = by_name(work.decode())
    assert set(found) == {"whole", "iterate", "read", "converged"}
    described = ("domain", "category_name", "color", "payload_int")
    assert fields(found["read"], *described) == ("solver", "io", 0xFF010203, 42)


MIXED_WITH_PAYLOADS = """
#include <nvtx3/nvToolsExtPayload.h>
int main(void)
{
    nvtxRangePushA("outer");
    nvtxRangePushPayload(NULL, NULL, 0);
    nvtxRangePop();
    nvtxMarkA("within");
    nvtxRangePopPayload(NULL, NULL, 0);
    nvtxRangeEndPayload(NULL, nvtxRangeStartA("started"), NULL, 0);
    nvtxRangeEnd(nvtxRangeStartPayload(NULL, NULL, 0));
    return !nvtxDomainIsEnabled(NULL);
}
"""


def test_payload_calls_pair_with_plain_ones(work, unsanitized):
    include = sysconfig.get_path("purelib") + "/nvidia/cu13/include"
    (work.folder / "mixed.c").write_text(MIXED_WITH_PAYLOADS)
    work.run("cc", "-I", include, "mixed.c", "-ldl")
    work.run("./a.out", LD_PRELOAD=LIBRARY)
    ranges = work.annotations("range")
    assert Counter(r["name"] for r in ranges if r["end"]) == {"outer": 1, "started": 1, None: 2}
    (mark,) = work.annotations("mark")
    assert by_name(ranges)["outer"]["end"] >= mark["start"]


def test_the_python_package(work, unsanitized):
    work.run(GTRACE, "record", sys.executable, "-c", PYTHON_CLIENT)
    found = by_name(work.decode())
    assert set(found) == {"decorated", "inner", "here", "spän"}
    assert found["decorated"]["color"] & 0xFFFFFF == 0xFF0000
    assert fields(found["inner"], "domain", "category_name", "payload_float") == ("mine", "io", 2.5)
    assert (found["here"]["payload_int"], found["spän"]["style"]) == (-3, "start_end")


@pytest.mark.parametrize("variable", ["CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"])
def test_either_variable_brings_in_the_other_source_on_the_same_clock(work, variable):
    lines = ["init", "push step"][:: 1 if variable.startswith("CUDA") else -1]
    work.steps([*lines, "launch 1", "pop"], **{variable: LIBRARY})
    (step,) = work.annotations("range")
    (launch,) = work.decode("--kind", "driver", "--name", "cuLaunchKernel")
    assert step["start"] <= launch["start"] <= launch["end"] <= step["end"]
    assert step["thread_id"] == launch["thread_id"]


def test_cuda_that_starts_after_the_file_is_described_in_records(work):
    variables = {"NVTX_INJECTION64_PATH": LIBRARY, "GTRACE_FLUSH_PERIOD": "10ms"}
    with harness.Program(work, NVTX / "steps", **variables) as program:
        program.do("push loading", "pop")
        harness.wait_until(work.trace.exists)
        program.do("init")
    facts = {r["key"]: r["value"] for r in work.decode("--kind", "metadata")}
    assert facts["cupti_version"] == "130001"
