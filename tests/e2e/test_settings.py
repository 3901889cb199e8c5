"""The GTRACE_ variables."""

import os
import re
import socket

import pytest
from support import harness, workloads
from support.harness import LIBRARY, SAMPLE

SMALL = workloads.training(steps=1, launches=60)
WORK = {"concurrent_kernel", "memcpy", "memset"}
DEFAULT = WORK | {"driver", "device", "context", "stream"}


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        ("", DEFAULT),
        ("all", DEFAULT),
        ("minimal", WORK | {"device"}),
        ("memcpy, DRIVER", {"memcpy", "driver"}),
        ("default,-driver,-memset", DEFAULT - {"driver", "memset"}),
        ("-driver", DEFAULT - {"driver"}),
        ("kernel", {"kernel"}),
    ],
)
def test_kinds(work, kinds, expected):
    ran = work.run(SAMPLE, CUDA_INJECTION64_PATH=LIBRARY, GTRACE_KINDS=kinds)
    assert set(work.info()["kinds"]) == expected
    assert ran.stderr.count("\n") == 1 + (kinds == "kernel")
    assert ("one at a time" in ran.stderr) == (kinds == "kernel")


def test_an_unknown_kind_is_named_and_skipped(work):
    ran = work.capture(SMALL, GTRACE_KINDS="memcpy,kernal")
    assert "'kernal'" in ran.stderr
    assert set(work.info()["kinds"]) == {"memcpy"}


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("GTRACE_BUFFER_SIZE", "1"),
        ("GTRACE_BUFFER_SIZE", "99999999999999999999999"),
        ("GTRACE_MEMORY_CAP", "-5M"),
        ("GTRACE_FLUSH_PERIOD", "100"),
        ("GTRACE_FLUSH_PERIOD", "soon"),
        ("GTRACE_OVERFLOW", "\x1b[2J"),
        ("GTRACE_ARGUMENTS", "maybe"),
        ("GTRACE_LOG", "loud"),
        ("GTRACE_LIBCUPTI", "/nowhere/libcupti.so"),
    ],
)
def test_a_wrong_value_gets_one_line_and_the_default(work, variable, value):
    complaint, _summary = work.capture(SMALL, **{variable: value}).stderr.splitlines()
    assert variable in complaint and "\x1b" not in complaint
    assert work.info()["records"] == len(SMALL)


@pytest.mark.parametrize(
    ("variables", "name"),
    [
        ({"GTRACE_OUTPUT": "a/b/%h.gtrace"}, f"a/b/{socket.gethostname()}.gtrace"),
        ({"GTRACE_OUTPUT": "%q{JOB}-%r-100%%.gtrace", "JOB": "x", "RANK": 3}, "x-3-100%.gtrace"),
        ({"GTRACE_OUTPUT": "out/"}, "out/trace.gtrace"),
        ({"GTRACE_OUTPUT": ".", "SLURM_PROCID": 12}, "trace.rank12.gtrace"),
        ({"OMPI_COMM_WORLD_RANK": 5, "SLURM_PROCID": 0}, "trace.rank5.gtrace"),
        ({"RANK": "captain"}, "trace.gtrace"),
    ],
)
def test_file_names(work, variables, name):
    work.capture(SMALL, **variables)
    assert work.traces() == [name]


@pytest.mark.parametrize(
    ("variables", "place"),
    [
        ("RANK=3 WORLD_SIZE=16 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2", ("3", "16")),
        ("RANK=1 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2", ("1", None)),
        ("OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8 PMIX_RANK=5", ("5", "8")),
        ("PMI_RANK=0 PMI_SIZE=4", ("0", "4")),
        ("PMIX_RANK=2 SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=6", ("2", "6")),
        ("SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=6", ("2", "6")),
        ("SLURM_PROCID=0 SLURM_NTASKS=6", ("0", None)),
        ("RANK=4 WORLD_SIZE=4", ("4", None)),
        ("WORLD_SIZE=4", (None, None)),
    ],
)
def test_the_world_size_comes_from_the_launcher_that_gave_the_rank(work, variables, place):
    work.capture(SMALL, **dict(pair.split("=") for pair in variables.split()))
    metadata = work.info(*work.traces())["metadata"]
    assert (metadata.get("rank"), metadata.get("world_size")) == place


def test_the_pid_in_the_name(work):
    work.capture(SMALL, GTRACE_OUTPUT="%p.gtrace")
    (name,) = work.traces()
    assert name == work.info(name)["metadata"]["pid"] + ".gtrace"


def test_a_taken_name_is_never_overwritten_and_the_tools_mention_the_newer_file(work):
    work.capture(SMALL)
    first = work.trace.read_bytes()
    os.utime(work.trace, (1, 1))
    work.capture(SMALL)
    work.capture(SMALL)
    assert work.traces() == ["trace.2.gtrace", "trace.3.gtrace", "trace.gtrace"]
    assert work.trace.read_bytes() == first
    assert "trace.3.gtrace is newer" in work.run(harness.GTDECODE, "trace.gtrace").stderr


def test_an_unwritable_output_is_reported_with_the_loss(work):
    ran = work.capture(SMALL, GTRACE_OUTPUT="/dev/full")
    assert "No space left on device" in ran.stderr and f"{len(SMALL)} lost" in ran.stderr


def test_no_environment_or_arguments_are_stored_unless_asked(work):
    work.run(SAMPLE, "--token=hunter2", CUDA_INJECTION64_PATH=LIBRARY, API_KEY="swordfish")
    assert b"hunter2" not in work.trace.read_bytes() and b"swordfish" not in work.trace.read_bytes()
    work.trace.unlink()
    work.run(SAMPLE, "--token=hunter2", CUDA_INJECTION64_PATH=LIBRARY, GTRACE_ARGUMENTS=1)
    assert b"hunter2" in work.trace.read_bytes()
    assert work.info()["metadata"]["arguments"] == f"{SAMPLE} --token=hunter2"


def test_log_off_is_silent(work):
    assert work.capture(SMALL, GTRACE_LOG="off", GTRACE_OVERFLOW="x").stderr == ""


def test_the_docs_list_every_setting_with_its_flag_and_default(work):
    usage = work.run(harness.GTRACE, "record", "--help", ARGP_HELP_FMT="rmargin=2000").stdout
    pattern = r"(--[\w-]+)(?:(?!\n +-).)*?\((GTRACE_\w+)(?:; default (\S+))?\)"
    settings = re.findall(pattern, usage, re.S)
    page = (harness.ROOT / "docs" / "settings.md").read_text()
    rows = dict(re.findall(r"^\| `(GTRACE_\w+)` \|(.*)", page, re.M))
    assert len(settings) >= 9 and set(rows) == {variable for _, variable, _ in settings}
    for flag, variable, default in settings:
        assert f"`{flag}`" in rows[variable] and (not default or f"`{default}`" in rows[variable])
