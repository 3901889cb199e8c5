"""What the commands tell a user who named the wrong thing, or has more to ask."""

import pytest
from support import planted, reports
from support.harness import GTRACE
from support.planted import Rank


def write_job(work, ranks, folder="job"):
    planted.write(work.folder / folder, ranks)


@pytest.mark.parametrize(
    ("present", "named", "advice"),
    [
        ("trace.rank0.gtrace", "trace.gtrace", "such as trace.rank0.gtrace, and their folder"),
        ("runs/run-1/trace.gtrace", "runs/", "name folders inside it, such as runs/run-1/\n"),
        ("worker.json.gz", "worker.json.gz", "`gtrace import` converts"),
        ("other.gtrace", "trace.gtrace", "trace.gtrace: No such file or directory\n"),
    ],
)
def test_a_refusal_says_what_may_be_meant(work, present, named, advice):
    (work.folder / present).parent.mkdir(parents=True, exist_ok=True)
    (work.folder / present).write_text("some bytes that are no trace")
    assert advice in work.run(GTRACE, "report", named, status=2).stderr


def test_two_runs_in_one_folder_are_pointed_out(work):
    write_job(work, [Rank("a")] * 2)
    write_job(work, [Rank("a")] * 2, "same-time")
    write_job(work, [Rank("a", offset=60 * 10**9)] * 2, "later")
    assert work.run(GTRACE, "report", "job", "same-time").stderr == ""
    said = work.run(GTRACE, "report", "job", "later").stderr
    assert said.count("\n") == 1 and "job/0.gtrace and later/0.gtrace are both rank 0" in said


def test_a_job_leads_from_its_summary_to_the_late_host(work):
    played = planted.run([Rank(), Rank(gemm=1.5), Rank()])
    # Rank 1 comes as late as before, but its gemm is as short as the others'.
    for step, usual in zip(played[1], played[0], strict=True):
        name, _, end = step[0]
        step[0] = (name, end - (usual[0][2] - usual[0][1]), end)
    for number, steps in enumerate(played):
        planted.write_rank(work.folder / "job", number, Rank("a"), steps)
    write_job(work, [Rank("a"), Rank("a", gemm=1.5), Rank("a")], "slow-gemm")
    assert "-r ranks" in reports.text(work, "summary", trace="job")
    assert "-r ranks" not in reports.text(work, "summary", trace="job/0.gtrace")
    assert "gtrace report -r idle job/1.gtrace" in reports.text(work, "ranks", trace="job")
    assert "-r idle" not in reports.text(work, "ranks", trace="slow-gemm")


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.txt", "table"),
        ("a.csv", "csv"),
        ("a.JSON", "json"),
        ("a.md", "markdown"),
        ("a.html", "html"),
    ],
)
def test_a_report_is_saved_in_the_format_of_its_name(work, name, form):
    reports.write(work.trace, reports.launched("gemm", 1, 10, 20, 30))
    assert reports.text(work, "kernels", "-o", name) == ""
    assert (work.folder / name).read_text() == reports.text(work, "kernels", "-f", form)


def test_a_report_never_replaces_a_trace(work):
    reports.write(work.trace, reports.launched("gemm", 1, 10, 20, 30))
    before = work.trace.read_bytes()
    ran = work.run(GTRACE, "report", work.trace, "-f", "csv", "-o", work.trace, status=2)
    assert "is a trace" in ran.stderr and work.trace.read_bytes() == before
    ran = work.run(GTRACE, "report", work.trace, "-o", "out", status=2)
    assert "give --format" in ran.stderr


def test_the_help_of_record_starts_with_the_everyday_options(work):
    everyday = work.run(GTRACE, "record", "--help").stdout.split("\n\n")[1]
    assert "--output" in everyday and "--repeat" in everyday and "buffer" not in everyday
