"""CPU samples where they cannot be had. These need no perf events."""

import json
import re

import pytest
from support import workloads
from support.harness import GTRACE, LIBRARY, player
from support.samples import BUSY, PROGRAMS

SANDBOX = PROGRAMS / "sandbox"
REFUSAL = r"gtrace: no CPU samples: perf events are forbidden.*(seccomp|paranoid=2).*\n"


def test_one_line_says_how_to_allow_them_and_the_gpu_is_still_traced(work):
    script = work.script(workloads.training(steps=1))
    settings = {"CUDA_INJECTION64_PATH": LIBRARY, "GTRACE_CPU_HZ": 999, "GTRACE_LOG": "warning"}
    assert re.fullmatch(REFUSAL, work.run(SANDBOX, player(), script, **settings).stderr)
    info = work.info()
    assert info["complete"] and info["kinds"]["concurrent_kernel"]
    assert "cpu_sample" not in info["kinds"]


def test_record_says_so_once_for_all_processes(work, unsanitized):
    script = f"{BUSY} spin=1; {BUSY} fork=1"
    ran = work.run(SANDBOX, GTRACE, "record", "--cpu-hz", 999, "sh", "-c", script)
    assert re.fullmatch(REFUSAL + "gtrace: no trace was written.*\n", ran.stderr)
    assert len(ran.stdout.splitlines()) == 2


def test_the_doctor_tells_beforehand(work):
    found = json.loads(work.run(SANDBOX, GTRACE, "doctor", "-f", "json").stdout)
    assert found["captures_gpu"] and not found["captures_cpu"]
    assert found["samples"]["state"] == "problem" and "forbidden" in found["samples"]["found"]


@pytest.mark.parametrize(
    ("flag", "value", "named"),
    [
        ("--cpu-event", "cycles:k", "'cycles:k' is not an event"),
        ("--cpu-event", "cycles:pppp", "is not an event"),
        ("--cpu-event", "r", "is not an event"),
        ("--cpu-event", "r" + "1" * 17, "is not an event"),
        ("--cpu-fields", "stack,-", "'-' is not a field"),
        ("--cpu-fields", "stack, adress", "'adress' is not a field"),
        ("--cpu-hz", "1e3", "a number from 0 to 100000"),
        ("--cpu-stack-size", "64K", "a size from 1K to 63K"),
    ],
)
def test_a_wrong_flag_stops_record(work, flag, value, named):
    ran = work.run(GTRACE, "record", flag, value, "echo", "ran", status=2)
    assert named in ran.stderr and ran.stdout == ""
