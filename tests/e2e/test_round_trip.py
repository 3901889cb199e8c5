"""What CUPTI delivers is what gtdecode prints."""

import pytest
from support import harness, script, sources, workloads

# test_kinds.py has the others.
USUAL_KINDS = {"concurrent_kernel", "kernel", "memcpy", "memcpy2", "memset", "graph_trace"}
USUAL_KINDS |= {"runtime", "driver", "synchronization", "device", "context", "stream"}


@pytest.mark.parametrize("name", sources.SIZE_WORKLOADS)
def test_size_workloads_come_back_exactly(work, real_data, name):
    records = real_data.read(name)
    work.capture(records)
    script.assert_same(work.decode(), records)


@pytest.mark.parametrize("name", sources.OTHER_WORKLOADS)
def test_other_published_traces_come_back_exactly(work, real_data, unsanitized, name):
    records = real_data.read(name)
    work.capture(records)
    script.assert_same(work.decode(), records)


@pytest.mark.parametrize(("name", "counts"), [("gpt_graph", (10, 2)), ("power_iteration", (0, 90))])
def test_graphs_and_waits_of_the_exports_come_back_exactly(work, real_data, name, counts):
    kinds = ("graph_trace", "synchronization")
    records = real_data.read(name, also=kinds)
    assert tuple(sum(r["kind"] == kind for r in records) for kind in kinds) == counts
    assert [r for r in records if r["kind"] not in kinds] == real_data.read(name)
    work.capture(records, GTRACE_KINDS="default,graph_trace,synchronization")
    script.assert_same(work.decode(), records)


def members_of(work, release):
    members = {}
    for line in work.run(harness.player(release), "--members").stdout.splitlines():
        kind, member, size = line.split()
        if kind in USUAL_KINDS:
            members.setdefault(kind, {})[member] = int(size)
    return members


@pytest.mark.parametrize("release", harness.RELEASES)
@pytest.mark.parametrize("kernel", ["concurrent_kernel", "kernel"])
def test_every_member_of_the_usual_kinds(work, release, kernel):
    members = members_of(work, release)
    del members["kernel" if kernel == "concurrent_kernel" else "concurrent_kernel"]
    records = workloads.arbitrary(members, 12_000 if kernel != "kernel" else 500, seed=release)
    work.capture(records, release=release, GTRACE_KINDS=",".join(members))
    script.assert_same(work.decode(), records)


@pytest.mark.parametrize("release", [harness.RELEASES[0], harness.MAIN_RELEASE])
def test_many_threads_with_shared_or_own_buffers(work, release):
    records = workloads.training(steps=2, threads=16)
    work.capture(records, "--threads", release=release)
    script.assert_same(work.decode(), records)
    ledger = work.ledger()
    assert ledger["requests"] == ledger["completions"] > 16


def test_a_long_run_spans_segments_and_loses_nothing(work):
    work.capture(workloads.training(), "--records", 2_500_000)
    info = work.info()
    assert info["kinds"] == work.ledger()["delivered"]
    assert (info["records"], info["lost"], info["complete"]) == (2_500_000, 0, True)


def test_a_field_that_always_varies_becomes_a_column(work):
    steady = workloads.training(steps=60)
    work.capture(steady, GTRACE_OUTPUT="steady.gtrace", SIM_CALM=1)
    varying = [
        r | {"graphNodeId": n, "queued": r["start"] - 900} if "gridId" in r else r
        for n, r in enumerate(steady)
    ]
    work.capture(varying, SIM_CALM=1)
    script.assert_same(work.decode(), varying)
    # A template per record would take ten times this.
    assert work.trace.stat().st_size < 1.3 * (work.folder / "steady.gtrace").stat().st_size


def test_ever_new_names(work):
    launch = next(r for r in workloads.training(steps=1) if "gridId" in r)
    records = [launch | {"name": f"kernel_{n}_" + "x" * 200} for n in range(30_000)]
    work.capture(records)
    script.assert_same(work.decode(), records)
    assert len(work.decode("--name", "kernel_2999?_")) == 10


def test_buffers_are_rebuilt_byte_for_byte_and_the_real_walker_agrees(work):
    members = members_of(work, harness.MAIN_RELEASE)
    del members["kernel"]
    records = workloads.training(steps=100) + workloads.arbitrary(members, 4000, seed=5)
    # Without flushes, only the worker completes buffers, so the dump has the order of the trace.
    work.capture(
        records,
        SIM_DUMP="buffers",
        SIM_CALM=1,
        GTRACE_KINDS=",".join(members),
        GTRACE_FLUSH_PERIOD="1h",
    )
    checked = work.run(
        harness.BUILD / "tests" / "e2e" / "compare-buffers",
        harness.real_cupti(),
        "buffers",
        work.trace,
        LD_LIBRARY_PATH=None,
    )
    assert checked.stdout == f"{len(records)} records in {work.ledger()['completions']} buffers\n"
