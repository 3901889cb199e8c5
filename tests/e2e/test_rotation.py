"""Rotation and keep-last, on the writing side."""

import os
import time
from collections import Counter

from support import harness, workloads
from support.harness import INJECTED, NVTX, Program

LOOP = workloads.training(steps=1, launches=100)
EVERY_BUFFER = {"GTRACE_ROTATE_TIME": "1ns", "GTRACE_FLUSH_PERIOD": "10ms"}


def names(numbers, stem="trace"):
    return [f"{stem}.part{number:06}.gtrace" for number in numbers]


def alone(work, name):
    """A link to one part, under a name that leads the tools to no other."""
    link = work.folder / f"{name.replace('.', '-')}.alone"
    os.link(work.folder / name, link)
    return link


def await_file(work, program, name):
    harness.wait_until(lambda: program.do("launch 1") or (work.folder / name).exists())


def test_parts_by_size_add_up_and_each_describes_the_device(work):
    settings = {"GTRACE_ROTATE_SIZE": "100K", "SIM_NO_DEVICE": None, "SIM_CALM": 1}
    ran = work.capture(LOOP, "--records", 300_000, **settings)
    parts = work.traces()
    assert len(parts) >= 3 and parts == names(range(1, len(parts) + 1))
    assert f"{parts[-1]} is the last of {len(parts)} parts" in ran.stderr
    assert all(100 << 10 <= (work.folder / p).stat().st_size < 500 << 10 for p in parts[:-1])
    infos = [work.info(alone(work, part)) for part in parts]
    assert [info["metadata"]["part"] for info in infos] == [str(n + 1) for n in range(len(parts))]
    assert len({info["metadata"]["set"] for info in infos}) == 1
    total = sum((Counter(info["kinds"]) for info in infos), Counter())
    assert total == work.ledger()["delivered"] | {"device": len(parts)}


def test_each_part_has_the_threads_and_the_ranges_that_are_open(work):
    def annotations(name):
        records = work.decode(trace=alone(work, name))
        return {(r["kind"], r.get("name")) for r in records}

    def await_text(text):
        def shown(part):
            return text in work.start(harness.GTDECODE, part).communicate()[0]

        harness.wait_until(lambda: any(map(shown, work.traces()[-3:])))

    with Program(work, NVTX / "steps", **INJECTED, **EVERY_BUFFER) as program:
        program.do("init", "name trainer", "push outer")
        await_text("outer")
        middle = names([len(work.traces()) + 2])[0]
        await_file(work, program, middle)
        program.do("pop", "name renamed")
        await_text("renamed")
        await_file(work, program, names([len(work.traces()) + 3])[0])
    lasting = {("device", "gtrace simulator"), ("stream", None), ("thread_name", "trainer")}
    assert annotations(middle) >= lasting | {("range", "outer")}
    last = annotations(work.traces()[-1])
    assert last >= lasting and "outer" not in {name for _, name in last}


def test_an_idle_program_makes_no_parts(work):
    with Program(
        work, NVTX / "steps", **INJECTED, **EVERY_BUFFER, GTRACE_KINDS="driver"
    ) as program:
        program.do("start", "init")
        harness.wait_until(work.traces)
        time.sleep(0.3)
    assert len(work.traces()) <= 3  # one for each call at most


def test_keep_last_leaves_the_newest_and_a_second_run_takes_another_name(work):
    settings = {"GTRACE_ROTATE_TIME": "1ns", "GTRACE_KEEP_LAST": 3, "SIM_CALM": 1}
    work.capture(LOOP, "--records", 2000, GTRACE_BUFFER_SIZE="16K", **settings)
    last = work.ledger()["completions"]
    first_run = names(range(last - 2, last + 1))
    assert last >= 10 and work.traces() == first_run
    work.capture(LOOP, "--records", 2000, GTRACE_BUFFER_SIZE="16K", **settings)
    last = work.ledger()["completions"]
    assert work.traces() == names(range(last - 2, last + 1), "trace.2") + first_run
    sets = {work.info(alone(work, part))["metadata"]["set"] for part in work.traces()}
    assert len(sets) == 2


def test_keep_last_spares_a_file_that_took_a_parts_name(work):
    with Program(work, NVTX / "steps", **INJECTED, **EVERY_BUFFER, GTRACE_KEEP_LAST=12) as program:
        program.do("init")
        await_file(work, program, names([3])[0])
        (work.folder / names([1])[0]).unlink()
        (work.folder / names([1])[0]).write_text("mine")
        await_file(work, program, names([16])[0])
    assert (work.folder / names([1])[0]).read_text() == "mine"
    assert len(work.traces()) == 13 and names([2])[0] not in work.traces()


def test_a_plain_trace_takes_the_name_too(work):
    work.trace.write_text("mine")
    work.capture(LOOP, GTRACE_KEEP_LAST=2)
    assert work.traces() == [*names([1], "trace.2"), "trace.gtrace"]
