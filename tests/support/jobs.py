"""Traces for the tests of the libraries."""

from support import harness, workloads

WRITE_TRACE = harness.BUILD / "tests" / "library" / "write-trace"


def of_kind(records, kind="concurrent_kernel"):
    return [record for record in records if record["kind"] == kind]


def ranks(work, count, launches=60):
    """Plays a different workload for each rank into job/, and returns each rank's kernels."""
    kernels = []
    for rank in range(count):
        records = workloads.training(steps=2, launches=launches + rank, seed=rank)
        work.capture(records, RANK=rank, GTRACE_OUTPUT="job/%r.gtrace", SIM_CALM=1)
        kernels.append(of_kind(records))
    return kernels


def scripted(work, lines, name="trace.gtrace", rank=0):
    """See tests/library/write_trace.c for the lines."""
    script = work.folder / "lines.txt"
    script.write_text("".join(line + "\n" for line in lines))
    with script.open() as stdin:
        work.run(WRITE_TRACE, name, rank, popen={"stdin": stdin})
    return work.folder / name


def damage(path, share):
    data = bytearray(path.read_bytes())
    data[int(len(data) * share)] ^= 0xFF
    path.write_bytes(data)


RANGES = [
    "range_open start=100 thread_id=1 name=epoch",
    "range_open start=110 thread_id=1 name=ends_in_this_block",
    "range start=110 end=120 thread_id=1 name=ends_in_this_block",
    "range_open start=130 thread_id=1 name=ends_two_segments_on",
    "range_open start=130 thread_id=2 name=same_start_other_thread",
    "segment",
    "range start=140 end=145 thread_id=1 name=plain",
    "range_open start=150 thread_id=1 name=open_at_close",
    "segment",
    "range start=130 end=200 thread_id=1 name=ends_two_segments_on",
    "range start=150 end=0 thread_id=1 name=open_at_close",
]
# name, start, end, duration
RANGE_ROWS = [
    ("ends_in_this_block", 110, 120, 10),
    ("ends_two_segments_on", 130, 200, 70),
    ("epoch", 100, 0, None),
    ("open_at_close", 150, 0, None),
    ("plain", 140, 145, 5),
    ("same_start_other_thread", 130, 0, None),
]
