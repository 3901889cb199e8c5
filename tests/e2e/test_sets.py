"""Rotated sets and folders of traces, forged from docs/format.md."""

import csv
import io
import json
import os
import resource
import socket
import subprocess

import pytest
from support import forge, package, workloads
from support.harness import GTDECODE, GTRACE
from support.workloads import EPOCH

SECOND = 10**9
DEVICE = {"kind": "device", "id": 0, "name": "H100"}


def kernel(number):
    start = EPOCH + number * SECOND
    return {"kind": "concurrent_kernel", "start": start, "end": start + 1000, "name": f"k{number}"}


def opened(number, name="epoch"):
    return {"kind": "range_open", "start": EPOCH + number * SECOND, "thread_id": 1, "name": name}


def ended(number, end, name="epoch"):
    return opened(number, name) | {"kind": "range", "end": end and EPOCH + end * SECOND}


def write_part(work, number, *segments, stem="trace", finished=True, **facts):
    chunks = [chunk for items in segments for chunk in forge.segment(items)]
    facts = {"set": "a1", "part": str(number), "host": socket.gethostname()} | facts
    path = work.folder / f"{stem}.part{number:06}.gtrace"
    path.write_bytes(forge.trace(forge.metadata(**facts), *chunks, finished=finished))
    return path


def write_set(work, *numbers, **options):
    return [write_part(work, number, [kernel(number)], **options) for number in numbers]


def names(work, *options, trace=None, status=0):
    return [record["name"] for record in work.decode(*options, trace=trace, status=status)]


def test_a_set_reads_as_the_one_file_would(work):
    segments = [[DEVICE, kernel(1)], [kernel(2)], [ended(1, 3), kernel(3)], [kernel(4)]]
    write_part(work, 1, *segments[:2])
    write_part(work, 2)
    write_part(work, 3, segments[2])
    write_part(work, 4, segments[3])
    whole = work.folder / "whole"
    whole.write_bytes(forge.trace_of(*segments))
    for command in (
        [GTDECODE],
        [GTDECODE, "-f", "csv"],
        [GTDECODE, "-f", "jsonl", "-k", "kernel", "--from", "1.5s", "--to", "2.5s"],
        [GTRACE, "report", "--format", "csv", "--report", "kernels"],
    ):
        wanted = work.run(*command, whole).stdout
        assert "k3" in wanted
        for name in ("trace.gtrace", work.trace, "."):
            ran = work.run(*command, name)
            assert (ran.stdout, ran.stderr) == (wanted, "")
    info = work.info()
    assert (info["records"], info["parts"], info["complete"]) == (6, 4, True)
    assert info["bytes"] == sum(path.stat().st_size for path in work.folder.glob("*.gtrace"))
    assert (info["start"], info["end"]) == (kernel(1)["start"], kernel(4)["end"])


def test_what_capture_rotates_adds_up(work):
    settings = {"GTRACE_ROTATE_TIME": "1ns", "GTRACE_BUFFER_SIZE": "16K", "SIM_CALM": 1}
    work.capture(workloads.training(steps=1, launches=100), "--records", 2000, **settings)
    info = work.info()
    assert info["parts"] == len(work.traces()) >= 10
    assert info["kinds"] == work.ledger()["delivered"]


def test_a_part_alone_and_a_second_run(work):
    parts = write_set(work, 1, 2)
    write_set(work, 7, 8, stem="trace.2", set="b2")
    assert names(work, trace=parts[1]) == ["k2"]
    assert names(work, trace="trace.2.gtrace") == ["k7", "k8"]
    assert names(work) == ["k1", "k2"]
    assert "trace.2.gtrace is newer" in work.run(GTDECODE, "trace.gtrace").stderr


def test_deleted_leading_parts_are_only_noted(work):
    write_set(work, 999_999, 1_000_000)
    assert names(work) == ["k999999", "k1000000"]
    assert "starts at part 999999" in work.run(GTDECODE, work.trace).stderr
    assert work.info()["deleted_parts"] == 999_998


@pytest.mark.parametrize("fault", ["absent", "empty", "garbage", "cut", "flipped"])
def test_a_bad_part_in_the_middle_is_damage_and_costs_only_itself(work, fault):
    middle = write_set(work, 1, 2, 3)[1]
    whole = middle.read_bytes()
    flipped = whole.replace(b"k2", b"k9")
    contents = {"empty": b"", "garbage": b"x" * 500, "cut": whole[:150], "flipped": flipped}
    middle.unlink()
    if fault in contents:
        middle.write_bytes(contents[fault])
    assert names(work, status=3) == ["k1", "k3"]
    assert work.info(status=3)["finished"]
    for command in ([GTDECODE], [GTRACE, "report"]):
        complaint = work.run(*command, work.trace, status=3).stderr
        assert "damaged in " in complaint
        assert ("1 part is missing" in complaint) == (fault not in ("cut", "flipped"))


@pytest.mark.parametrize("size", [0, 5, 100])
def test_a_last_part_just_begun_is_no_damage(work, size):
    os.truncate(write_set(work, 1, 2)[1], size)
    info = work.info(status=3)
    assert (info["records"], info["finished"], info["damaged_places"]) == (1, False, 0)


def test_losses_add_up(work):
    for number in (1, 2):
        write_part(work, number, [{"kind": "loss", "count": 10 * number, "cause": "overflow"}])
    info = work.info(status=3)
    assert (info["lost"], info["losses"], info["damaged_places"]) == (30, {"overflow": 30}, 0)


def test_parts_of_two_runs_are_refused(work):
    write_set(work, 1)
    write_set(work, 2, set="b2")
    assert "parts of different runs" in work.run(GTDECODE, work.trace, status=2).stderr


def test_a_file_with_the_sets_name_hides_no_part(work):
    write_set(work, 1, 2)
    work.trace.write_bytes(forge.trace_of([kernel(5)]))
    assert sorted(names(work, trace=".")) == ["k1", "k2", "k5"]


def test_more_parts_than_descriptors(work):
    write_set(work, *range(1, 201))
    few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))}
    ran = work.run(GTDECODE, "-f", "jsonl", work.trace, popen=few)
    got = [json.loads(line)["name"] for line in ran.stdout.splitlines()]
    assert got == [f"k{number}" for number in range(1, 201)]


def write_repeated_ranges(work):
    write_part(work, 1, [opened(1), opened(2, "step")])
    write_part(work, 2, [opened(1), opened(2, "step")], [ended(2, 3, "step")])
    write_part(work, 3, [opened(1), kernel(4)])


def test_ranges_that_parts_repeat_count_once(work):
    write_repeated_ranges(work)
    assert work.decode("-k", "range") == [ended(2, 3, "step"), ended(1, 0)]


def test_the_library_reads_a_set_as_one_trace(work, unsanitized):
    gtdecode = package.load()
    write_repeated_ranges(work)
    for source in (work.trace, work.folder, [work.folder, work.trace]):
        job = gtdecode.open(source)
        assert [trace.path for trace in job.traces] == [work.trace]
        assert job.table("range", "name")["name"].to_pylist() == ["step", "epoch"]
    (work.folder / "trace.part000003.gtrace").unlink()
    with pytest.raises(OSError, match="changed or gone"):
        job.table("concurrent_kernel")


@pytest.mark.parametrize("start", ["before", "after"])
def test_follow_goes_on_across_parts_until_the_last_is_closed(work, start):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as writer:
        facts = {"pid": str(writer.pid)}
        if start == "after":
            write_set(work, 1, finished=False, **facts)
        with work.start(GTDECODE, "-F", "-f", "jsonl", work.trace) as follower:
            try:
                if start == "before":
                    assert "waiting for" in follower.stderr.readline()
                    write_set(work, 1, finished=False, **facts)
                for number in (1, 2, 3):
                    assert json.loads(follower.stdout.readline())["name"] == f"k{number}"
                    path = work.folder / f"trace.part{number:06}.gtrace"
                    closed = write_set(work, number, stem=".closed", **facts)[0].read_bytes()
                    write_set(work, number + 1, finished=number == 3, **facts)
                    with path.open("ab") as part:
                        part.write(closed[part.tell() :])
                    path.unlink()
                assert json.loads(follower.stdout.read())["name"] == "k4"
                assert follower.wait(60) == 0 and follower.stderr.read() == ""
            finally:
                follower.kill()


def test_follow_takes_a_folder_with_one_set(work):
    write_set(work, 1, 2)
    assert names(work, "--follow", trace=".") == ["k1", "k2"]


@pytest.fixture
def job(work):
    write_set(work, 2, 3, stem="rank2")
    (work.folder / "rank10.gtrace").write_bytes(forge.trace_of([ended(1, 2)], finished=False))
    return work


def test_gtdecode_prints_a_folder_as_one_output(job):
    wanted = [("rank2.gtrace", "k2"), ("rank2.gtrace", "k3"), ("rank10.gtrace", "epoch")]
    assert [(r["trace"], r["name"]) for r in job.decode(trace=".", status=3)] == wanted
    ran = job.run(GTDECODE, "-f", "csv", ".", status=3)
    rows = list(csv.DictReader(io.StringIO(ran.stdout)))
    assert [(r["trace"], r["name"]) for r in rows] == wanted and rows[2]["thread_id"] == "1"
    assert "rank10.gtrace is not complete" in ran.stderr and "rank2.gtrace is" not in ran.stderr
    lines = [line.split() for line in job.run(GTDECODE, ".", status=3).stdout.splitlines()[1:]]
    assert [float(words[0]) for words in lines] == [1, 2, 0]
    assert [words[-1] for words in lines] == [f"trace={trace}" for trace, _ in wanted]
    assert "--follow takes one" in job.run(GTDECODE, "-F", ".", status=2).stderr


def test_info_describes_each_trace_of_a_folder(job):
    got = [(each["file"], each["records"], each["complete"]) for each in job.info(".", status=3)]
    assert got == [("./rank2.gtrace", 2, True), ("./rank10.gtrace", 1, False)]
    assert job.run(GTRACE, "info", ".", status=3).stdout.count("\n\nfile ") == 1


@pytest.mark.parametrize(
    "command",
    ["report -r kernels -f csv", "report -f html", "export -f chrome -o out", "export -o x.db"],
)
def test_an_empty_file_does_not_hide_the_rest_of_a_job(work, command):
    write_set(work, 2, stem="rank0")
    (work.folder / "rank1.gtrace").touch()
    ran = work.run(GTRACE, *command.split(), ".", status=3)
    assert "rank1.gtrace is not complete: unfinished" in ran.stderr
    assert "k2" in ran.stdout or ": 1 records" in ran.stderr
    assert [record["name"] for record in work.decode(trace=".", status=3)] == ["k2"]


def test_the_library_reads_past_an_empty_file(work, unsanitized):
    gtdecode = package.load()
    write_set(work, 2, stem="rank0")
    (work.folder / "rank1.gtrace").touch()
    with pytest.warns(gtdecode.IncompleteTraceWarning, match="rank1.gtrace"):
        job = gtdecode.open(work.folder)
    assert job.table("concurrent_kernel")["name"].to_pylist() == ["k2"]


def test_more_traces_than_descriptors_names_the_limit(work):
    for rank in range(40):
        (work.folder / f"{rank}.gtrace").write_bytes(forge.trace_of([kernel(1)]))
    few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))}
    assert "ulimit -n" in work.run(GTRACE, "report", ".", status=2, popen=few).stderr


def test_info_shows_metadata_that_came_late(work):
    late = [{"kind": "metadata", "key": key, "value": "late"} for key in ("cupti_path", "host")]
    write_part(work, 1, late)
    assert work.info()["metadata"] == {"set": "a1", "part": "1"} | dict.fromkeys(
        ["host", "cupti_path"], "late"
    )
    lines = work.run(GTRACE, "info", work.trace).stdout.splitlines()
    assert ["cupti_path", "late"] in map(str.split, lines)


@pytest.mark.parametrize("kinds", [[], ["-k", "range"]])
def test_an_open_range_lies_in_every_window_after_its_start(work, kinds):
    segments = [
        [opened(0, "killed"), opened(1, "over"), opened(2, "long")],
        [ended(1, 2, "over")],
        [kernel(20), opened(21, "later"), ended(2, 22, "long")],
        [ended(3, 0, "unended")],
    ]
    work.trace.write_bytes(forge.trace_of(*segments))
    assert names(work, *kinds, "--from", "10s", "--to", "11s") == ["long", "unended", "killed"]
