"""Pipes, and traces that grow while gtdecode reads them."""

import csv
import json
import os
import signal
import socket
import subprocess
import threading
from contextlib import contextmanager

import pytest
from support import forge, harness, script, workloads
from support.harness import GTDECODE, GTRACE
from support.workloads import EPOCH

GOLDEN = harness.ROOT / "tests" / "golden" / "training.gtrace"
COMMANDS = {
    "text": [GTDECODE],
    "jsonl": [GTDECODE, "-f", "jsonl"],
    "csv": [GTDECODE, "-f", "csv"],
    "window": [GTDECODE, "-f", "jsonl", "--from", "1ms"],
    "timestamp": [GTDECODE, "-f", "jsonl", "--from", f"@{EPOCH + 10**6}"],
    "info": [GTRACE, "info", "-f", "json"],
}
EACH_COMMAND = pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)


def mark(number):
    return {"kind": "mark", "start": EPOCH + number * 10**9, "thread_id": 1, "name": f"m{number}"}


def piped(work, producer, *command, status=0, **variables):
    return work.run("sh", "-c", f'{producer} | "$@" -', "sh", *command, status=status, **variables)


@EACH_COMMAND
@pytest.mark.parametrize("state", ["whole", "cut", "flipped", "doubled"])
def test_a_pipe_gives_what_the_file_does(work, command, state):
    whole = GOLDEN.read_bytes()
    flipped = b"x" + whole[1:4000] + b"x" + whole[4001:]
    states = {"whole": whole, "cut": whole[:6000], "flipped": flipped, "doubled": whole * 2}
    (work.folder / "-").write_bytes(states[state])
    status = 0 if state == "whole" else 3
    wanted = work.run(*command, "./-", status=status)
    got = piped(work, "dd if=./- bs=97 status=none", *command, status=status)
    assert wanted.stdout.count("\n") > 10 and got.stdout == wanted.stdout.replace('"./-"', '"-"')
    assert got.stderr == wanted.stderr.replace("./-", "-")


@pytest.mark.parametrize("blocking", [True, False])
def test_lines_that_wait_in_a_pipe_stay_as_they_were(work, blocking):
    """Splicing moves gtdecode's own memory on unread, so it must never use that memory again."""
    work.capture(workloads.training(), "--records", 20000, SIM_CALM=1)
    with open(work.folder / "lines", "wb") as file:
        work.run(*COMMANDS["jsonl"], work.trace, popen={"stdout": file})
    source, sink = os.pipe()
    os.set_blocking(sink, blocking)
    got, parked = [], []

    def collect():
        got.append(os.read(parked[0], 1 << 16))
        os.close(parked.pop(0))

    with work.start(*COMMANDS["jsonl"], work.trace, popen={"stdout": sink}) as process:
        os.close(sink)
        while True:
            out, into = os.pipe()
            moved = os.splice(source, into, 1 << 16)
            os.close(into)
            parked.append(out)
            if len(parked) > 100:
                collect()
            if not moved:
                break
    while parked:
        collect()
    os.close(source)
    assert process.returncode == 0 and b"".join(got) == (work.folder / "lines").read_bytes()


def test_a_redirected_file_needs_no_copy(work):
    with open(GOLDEN) as file:
        ran = work.run(GTDECODE, "-", popen={"stdin": file}, TMPDIR="/missing")
    assert ran.stdout == work.run(GTDECODE, GOLDEN).stdout


def test_a_pipe_that_cannot_be_copied_names_the_cause(work):
    ran = piped(work, f"cat '{GOLDEN}'", GTDECODE, status=2, TMPDIR="/missing")
    assert "/missing (No such file or directory); set TMPDIR" in ran.stderr


@EACH_COMMAND
@pytest.mark.parametrize(("producer", "cause"), [("yes", "not a gtrace file"), ("true", "empty")])
def test_a_pipe_without_a_trace_is_refused(work, command, producer, cause):
    assert cause in piped(work, producer, *command, status=2).stderr


def test_a_terminal_is_refused(work):
    ends = os.openpty()
    assert "terminal" in work.run(GTDECODE, "-", status=2, popen={"stdin": ends[1]}).stderr
    for end in ends:
        os.close(end)


def test_capture_into_a_named_pipe(work):
    records = workloads.training(steps=1)
    os.mkfifo(work.trace)
    capture = threading.Thread(target=work.capture, args=[records])
    capture.start()
    script.assert_same(work.decode(), records)
    capture.join()


@pytest.mark.parametrize("name", ["jsonl", "text", "info"])
def test_a_long_pipe_takes_little_memory(work, unsanitized, name):
    filler = forge.Chunk(77, bytes(1 << 20))
    work.trace.write_bytes(forge.trace(*[filler] * 96, *forge.segment([mark(1)])))
    ran = piped(work, "cat trace.gtrace", "time", "--format=%M", *COMMANDS[name])
    assert "mark" in ran.stdout and int(ran.stderr) < 16 << 10


class Growing:
    """A trace that the test writes while gtdecode follows it."""

    def __init__(self, file, process):
        self.file, self.process, self.sealer = file, process, forge.Sealer()

    def write(self, data):
        self.file.write(data)
        self.file.flush()

    def add(self, *items):
        self.write(self.sealer.seal(*forge.segment(list(items))))

    def line(self):
        return self.process.stdout.readline()

    def ends(self, status):
        rest, complaints = self.process.stdout.read(), self.process.stderr.read()
        assert self.process.wait() == status, complaints
        return rest, complaints


@contextmanager
def following(work, *options, through_pipe=False, **metadata):
    source = "-" if through_pipe else work.trace
    with work.start(GTDECODE, *options, source, popen={"stdin": subprocess.PIPE}) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        try:
            assert through_pipe or "to appear" in process.stderr.readline()
            with open(os.dup(process.stdin.fileno()) if through_pipe else source, "wb") as file:
                process.stdin.close()
                trace = Growing(file, process)
                trace.write(forge.FILE_HEADER + trace.sealer.seal(forge.metadata(**metadata)))
                yield trace
        finally:
            watchdog.cancel()
            process.kill()


@pytest.mark.parametrize("through_pipe", [False, True])
@pytest.mark.parametrize("form", ["text", "jsonl", "csv"])
def test_follow_prints_each_chunk_as_it_comes(work, form, through_pipe):
    with following(work, "--follow", "-f", form, through_pipe=through_pipe) as trace:
        trace.add(mark(0))
        assert form == "jsonl" or "kind" in trace.line().lower()
        assert "m0" in trace.line()
        first, second = (trace.sealer.seal(*forge.segment([mark(n)])) for n in (1, 2))
        for piece, name in [(first + second[:-9], "m1"), (second[-9:], "m2")]:
            trace.write(piece)
            assert name in (line := trace.line())
        assert ("2.000000000" if form == "text" else str(mark(2)["start"])) in line
        trace.write(trace.sealer.closing())
        assert trace.ends(0)[0] == ""


def test_a_streamed_pipe_keeps_nothing_that_it_has_printed(work):
    with following(work, "-f", "jsonl", through_pipe=True) as trace:
        for number in range(24):
            trace.write(trace.sealer.seal(forge.Chunk(77, bytes(1 << 20))))
            trace.add(mark(number))
            assert json.loads(trace.line()) == mark(number)
        descriptors = [entry.path for entry in os.scandir(f"/proc/{trace.process.pid}/fd")]
        spools = [os.stat(path) for path in descriptors if "memfd" in os.readlink(path)]
        assert spools and all(spool.st_blocks * 512 < 8 << 20 for spool in spools)


def test_followed_csv_keeps_fields_that_came_after_its_header(work):
    late = {"kind": "concurrent_kernel", "start": EPOCH, "name": "_Z1fv", "bytes": 5, "x": '"a",'}
    with following(work, "-F", "-f", "csv") as trace:
        trace.add(mark(0))
        lines = [trace.line(), trace.line()]
        trace.add(late)
        first, second = csv.DictReader([*lines, trace.line()])
    assert (first["name"], first["more"], second["name"]) == ("m0", "", "_Z1fv")
    assert json.loads(second["more"]) == {"bytes": 5, "x": '"a",', "demangled": "f()"}


def test_follow_with_a_window_skips_no_segment_that_may_yet_reach_it(work):
    early, late = forge.segment([mark(0)]), forge.segment([mark(5) | {"name": "m0"}])
    with following(work, "-F", "-f", "jsonl", "--from", "3s") as trace:
        trace.write(trace.sealer.seal(*early))
        assert "not running here" in trace.process.stderr.readline()
        trace.write(trace.sealer.seal(late[1]))
        assert json.loads(trace.line())["start"] == mark(5)["start"]


def test_an_interrupt_ends_following_with_the_open_ranges(work):
    with following(work, "-F", "-f", "jsonl") as trace:
        trace.add(mark(0) | {"kind": "range_open"}, mark(1))
        assert json.loads(trace.line()) == mark(1)
        trace.process.send_signal(signal.SIGTERM)
        rest, complaints = trace.ends(3)
    assert json.loads(rest) == mark(0) | {"kind": "range", "end": 0} and "unfinished" in complaints


def test_following_ends_when_the_program_is_killed(work):
    program = subprocess.Popen(["sleep", "300"])
    try:
        with following(work, "-F", host=socket.gethostname(), pid=str(program.pid)) as trace:
            trace.add(mark(0))
            assert "KIND" in trace.line() and "m0" in trace.line()
            trace.add(mark(1))
            program.kill()
            program.wait()
            assert "m1" in trace.ends(3)[0]
    finally:
        program.kill()


def test_following_ends_when_nobody_reads(work):
    with following(work, "-F", "-f", "jsonl") as trace:
        trace.add(mark(0))
        trace.line()
        trace.process.stdout.close()
        assert trace.process.wait() == -signal.SIGPIPE


def test_following_a_file_that_is_emptied(work):
    with following(work, "-F", "-f", "jsonl") as trace:
        trace.add(mark(0))
        trace.line()
        trace.file.truncate(0)
        assert "shrank" in trace.ends(2)[1]


def test_following_a_capture(work):
    records = workloads.training(steps=1)
    with work.start(GTDECODE, "-F", "-f", "jsonl", work.trace) as process:
        work.capture(records, "--rate", 4000, GTRACE_FLUSH_PERIOD="20ms")
        lines = process.communicate(timeout=120)[0].splitlines()
    assert process.returncode == 0
    script.assert_same([json.loads(line) for line in lines], records)
