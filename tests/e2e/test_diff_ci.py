"""The gate from recording to verdict, on the simulator: --repeat, the action and the examples."""

import os
import shutil
from xml.etree import ElementTree

import pytest
import yaml
from support import harness, script, workloads
from support.gate import diff, findings
from support.harness import GTRACE, ROOT

EXAMPLES = ROOT / "docs" / "examples"
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
[STEP] = ACTION["runs"]["steps"]
ACTIONLINT = shutil.which("actionlint") or shutil.which(harness.DEPS / "actionlint/bin/actionlint")


def program(work, name="app", slowdown=1.0, steps=2, more=()):
    records = workloads.training(steps=steps, launches=40)
    for record in records:
        if record["kind"] == "concurrent_kernel":
            record["end"] = record["start"] + int((record["end"] - record["start"]) * slowdown)
    return [harness.player(), script.write(work.folder / f"{name}.txt", [*records, *more])]


def record(work, folder, command, *options, runs=1, status=0, **variables):
    options = ["--no-preload", "--repeat", runs, "-o", folder, *options]
    return work.run(GTRACE, "record", *options, "--", *command, status=status, **variables)


def test_record_baseline_and_diff(work):
    record(work, "perf/base", program(work), runs=3)
    assert work.traces() == [f"perf/base/run-{n}/trace.gtrace" for n in (1, 2, 3)]
    work.run(GTRACE, "baseline", "perf/base/", "-o", "baseline.json")
    record(work, "same/", program(work), "--kinds=default", "--flush-period=2s", runs=2)
    diff(work, "--base", "baseline.json", "--head", "same/", status=0)
    record(work, "slow/", program(work, slowdown=1.04), runs=3)
    assert ("kernel_time", "rise") in findings(diff(work, "baseline.json", "slow/", status=1))
    diff(work, "same/run-1/trace.gtrace", "same/run-2/trace.gtrace", status=0)


def test_repeat_refuses_a_folder_in_use(work):
    (work.folder / "base").mkdir()
    (work.folder / "base" / "old").touch()
    assert "not empty" in record(work, "base", ["touch", "ran"], status=2).stderr
    assert "from 1 to" in record(work, "new", ["touch", "ran"], runs=0, status=2).stderr
    assert not (work.folder / "ran").exists()


def test_repeat_stops_at_a_failed_run(work):
    record(work, "runs", ["sh", "-c", "[ -e ran ] && exit 7; touch ran"], runs=5, status=7)
    assert sorted(os.listdir(work.folder / "runs")) == ["failed-2", "run-1"]
    assert "runs/failed-2" in work.run(GTRACE, "diff", "runs", "runs", status=2).stderr


@pytest.mark.parametrize("option", ["--rotate-size=1G", "--rotate-time=600s"])
def test_rotation_is_no_other_setting(work, option):
    record(work, "base", program(work))
    record(work, "head", program(work), option)
    diff(work, "base", "head", status=0)


def test_every_run_inherits_the_same_signals(work):
    command = ["grep", "^Sig[BI]", "/proc/self/status"]
    assert record(work, "runs", command, runs=3).stdout == 3 * work.run(*command).stdout


@pytest.mark.parametrize(
    ("options", "variables", "words"),
    [
        (["--kinds=minimal"], {}, "GTRACE_KINDS=minimal"),
        ([], {"SIM_DROP_EVERY": 150}, "lost during capture"),
    ],
)
def test_other_settings_and_lossy_runs_do_not_pass(work, options, variables, words):
    record(work, "base", program(work))
    record(work, "head", program(work), *options, **variables)
    for sides in (["base", "head"], ["head", "base"]):
        assert words in diff(work, *sides, status=4)["obstacles"][0]


def test_peak_memory(work):
    for name, sizes in {"base": [300, -300, 300], "head": [300, 300, -300]}.items():
        changes = [
            {"kind": "memory2", "timestamp": workloads.EPOCH + at, "memoryKind": 3, "bytes": 300}
            | {"memoryOperationType": 1 + (size < 0), "address": 16 * (1 if size < 0 else at)}
            for at, size in enumerate(sizes, 1)
        ]
        record(work, name, program(work, more=changes), "--kinds=default,memory2")
    [finding] = diff(work, "base", "head", status=1)["findings"]
    assert (finding["name"], finding["base"], finding["head"]) == ("peak_memory", 300, 600)


@pytest.fixture
def runner(work, unsanitized):
    """A baseline, and variables that put gtrace on the PATH."""
    record(work, "base", program(work), runs=3)
    (work.folder / "perf").mkdir()
    work.run(GTRACE, "baseline", "base", "-o", "perf/baseline.json")
    (work.folder / "perf" / "budget.ini").write_text("[defaults]\nthreshold = 10%\n")
    return {"PATH": f"{work.folder}:{GTRACE.parent}:{os.environ['PATH']}"}


@pytest.mark.parametrize(
    ("change", "inputs", "status", "verdict"),
    [
        ({}, {}, 0, "pass"),
        ({"slowdown": 1.05}, {}, 1, "regression"),
        ({"slowdown": 1.05}, {"budget": "perf/budget.ini"}, 0, "pass"),
        ({"steps": 3}, {}, 4, "cannot-judge"),
        ({}, {"record-options": "--kinds minimal", "when-unsure": "warn"}, 0, "cannot-judge"),
        ({}, {"command": "exit 9"}, 9, None),
        ({}, {"baseline": "absent.json"}, 2, None),
    ],
)
def test_the_actions_script(work, runner, change, inputs, status, verdict):
    given = {name: about.get("default") for name, about in ACTION["inputs"].items()}
    given |= {"command": " ".join(map(str, program(work, **change))), "runs": "3"}
    given |= {"baseline": "perf/baseline.json"} | inputs
    variables = {k: given[v.strip("${} ").removeprefix("inputs.")] for k, v in STEP["env"].items()}
    output, summary = work.folder / "output", work.folder / "summary"
    output.touch()
    variables |= {
        "GITHUB_OUTPUT": output,
        "GITHUB_STEP_SUMMARY": summary,
        "RUNNER_TEMP": work.folder,
    }
    work.run("bash", "-eo", "pipefail", "-c", STEP["run"], status=status, **runner, **variables)
    outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
    assert outputs.get("verdict") == verdict
    if verdict:
        assert summary.read_text() == (work.folder / outputs["folder"] / "diff.md").read_text()


def test_the_gitlab_examples_script(work, runner):
    [job] = yaml.safe_load((EXAMPLES / "gitlab-ci.yml").read_text()).values()
    python = work.folder / "python"
    python.write_text("#!/bin/sh\nexec {} {}\n".format(*program(work, slowdown=1.2)))
    python.chmod(0o755)
    work.run("sh", "-ec", "\n".join(job["script"]), status=1, **runner)
    assert ElementTree.parse(work.folder / job["artifacts"]["reports"]["junit"]).findall(
        ".//failure"
    )
    assert all((work.folder / path).exists() for path in job["artifacts"]["paths"])


@pytest.mark.skipif(not ACTIONLINT, reason="needs actionlint")
def test_actionlint(work):
    workflows = work.folder / ".github" / "workflows"
    action = work.folder / "third_party" / "gtrace"
    for folder in (workflows, action, work.folder / ".git"):
        folder.mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", action)
    example = (EXAMPLES / "github-workflow.yml").read_text()
    (workflows / "example.yml").write_text(example)
    # actionlint reads only an action's inputs and outputs, so its step goes into a workflow too.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    jobs = {"gate": {"runs-on": "ubuntu-latest", "steps": [STEP]}}
    wrapper = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": jobs}
    (workflows / "step.yml").write_text(yaml.safe_dump(wrapper))
    work.run(ACTIONLINT)
    (workflows / "example.yml").write_text(example.replace("baseline:", "base:"))
    assert '"baseline"' in work.run(ACTIONLINT, status=1).stdout
