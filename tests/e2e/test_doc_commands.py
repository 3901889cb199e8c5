"""Runs the docs' commands as they are written, with stand-ins for the reader's own programs."""

import re
import shutil
from contextlib import ExitStack

import pytest
from support import harness, import_samples
from support.harness import GTRACE, ROOT

COMMAND = re.compile(r"^(?:\$ | {4})?((?:gtrace|gtdecode|CUDA_INJECTION64_PATH=\S+) .*)", re.M)
STEPS = "init\n" + "push step\npush forward\nlaunch 4096\nlaunch 64\npop\npop\n" * 30
# A server goes on until the test closes its input.
PROGRAM = f"""#!/bin/sh
case "$*" in
*my_server*) cat steps.txt - | {harness.NVTX}/steps ;;
*) exec {harness.NVTX}/steps <steps.txt >/dev/null ;;
esac
"""


def examples():
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        text = page.read_text()
        blocks = re.findall(r"^```\w*\n(?s:(.*?))^```|\n\n((?: {4}.*\n)+)", text, re.M)
        groups = [COMMAND.findall(fenced + indented) for fenced, indented in blocks]
        groups += [[line] for line in re.findall(r"`(gtrace record [^`]*\./\w+)`", text)]
        for number, lines in enumerate(filter(None, groups), 1):
            yield pytest.param(lines, id=f"{page.stem}-{number}")


def furnish(work, text):
    """The files that a reader would have."""
    (work.folder / "steps.txt").write_text(STEPS)
    for name in ("app", "server", "send_requests", "bin/python", ".venv/bin/python"):
        path = work.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(PROGRAM)
        path.chmod(0o755)
    if "gtrace import" in text:
        name = re.search(r"gtrace import (\S+)", text)[1]
        import_samples.write_json(work.folder / name, import_samples.kineto())
    work.run(GTRACE, "record", "--stacks", "-o", "old.gtrace", "./app")
    copies = ["new.gtrace"]
    if not re.match("gtrace record|gtrace stop|CUDA", text):
        copies += ["trace.gtrace", "run/0.gtrace", "job/0.gtrace", "traces/0.gtrace"]
    for name in copies:
        (work.folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(work.folder / "old.gtrace", work.folder / name)


@pytest.mark.parametrize("lines", list(examples()))
def test_an_example_runs(work, unsanitized, lines):
    text = "\n".join(lines)
    furnish(work, text)
    variables = {
        "PATH": f"{work.folder}/bin:{GTRACE.parent}:{work.environment()['PATH']}",
        "LD_LIBRARY_PATH": f"{harness.SIM}:{harness.LIBRARY.parent}",
    }
    with ExitStack() as jobs:

        def serve(command):
            job = harness.Program(work, "bash", "-c", f"exec {command}", **variables)
            assert jobs.enter_context(job).process.stdout.readline() == "ok\n"
            return job.process.pid

        if "$JOB_PID" in text:
            variables["JOB_PID"] = serve("gtrace record -- python -m my_server")
        for line in lines:
            if line.endswith("&"):
                serve(line[:-1])
                continue
            with work.start("bash", "-eo", "pipefail", "-c", line, **variables) as shell:
                said = shell.communicate(timeout=120)[1]
            # Two runs on a busy machine may differ, and one run a side is too few to judge.
            allowed = (0, 1, 4) if line.startswith("gtrace diff") else (0,)
            assert shell.returncode in allowed, f"{line}\n{said}"


def test_every_flag_in_the_docs_exists(work):
    commands = re.findall(r"gt_command_(\w+)\(", (ROOT / "tools" / "commands.h").read_text())
    helps = [[GTRACE], [harness.GTDECODE], *([GTRACE, name] for name in commands)]
    known = "".join(work.run(*command, "--help").stdout for command in helps)
    flags = {*re.findall(r"--[a-z][\w-]*", known), "--cap-add"}  # that one is Docker's
    unknown = [
        f"{page.name}: {flag}"
        for page in (ROOT / "docs").glob("*.md")
        if page.stem not in ("testing", "gpu-tests", "install")  # these describe other programs
        for flag in re.findall(r"`(--[a-z][\w-]*)", page.read_text())
        if flag not in flags
    ]
    assert unknown == []
