"""Many ranks: their files, their clocks and their stragglers."""

import csv
import lzma
import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from support import forge, harness, planted, reports, workloads
from support.harness import GTRACE
from support.planted import Rank
from support.workloads import EPOCH

SECOND = 10**9


def report(work, *options, name="ranks"):
    return reports.data(work, name, *options, trace="job")


def by_rank(data):
    return {int(row["process"].split()[1]): row for row in data["rows"]}


def assert_aligned(data, ranks, played, within):
    assert data["aligned"]
    for number, row in by_rank(data).items():
        if ranks[number].host == ranks[0].host:
            assert row["clock"] == "reference"
        else:
            error = planted.worst_error(row, ranks[number], played[number])
            assert error <= row["error_ns"] <= within, (number, error, row)


def hosts(**more):
    clocks = [(0, 0), (37 * SECOND, 20e-6), (-3_000_000, -50e-6), (-86400 * SECOND, 0)]
    return [Rank(f"node{i}", *clock, **more) for i, clock in enumerate(clocks) for _ in range(2)]


@pytest.mark.skipif(not shutil.which("mpirun"), reason="needs mpirun")
def test_mpirun_names_a_file_for_each_rank(work, unsanitized):
    records = workloads.training(steps=1, launches=100)
    launcher = ["mpirun", "--oversubscribe", "-n", 3, "--mca", "oob_tcp_if_include", "lo"]
    launcher += ["--allow-run-as-root"] * (os.geteuid() == 0)
    command = [GTRACE, "record", "--", harness.player(), work.script(records)]
    work.run(*launcher, *command, HOME=work.folder, SIM_LEDGER=None, SIM_NO_DEVICE=1)
    assert work.traces() == [f"trace.rank{rank}.gtrace" for rank in range(3)]
    data = reports.data(work, "ranks", trace=".")
    assert [(row["process"], row["host"], row["clock"]) for row in data["rows"]] == [
        (f"rank {rank}", os.uname().nodename, "reference") for rank in range(3)
    ]
    kernels = sum(record["kind"] == "concurrent_kernel" for record in records)
    assert (
        sum(count for (count,) in reports.rows(work, "kernels", "count", trace=".")) == 3 * kernels
    )


@pytest.mark.parametrize("seed", range(4))
def test_planted_offsets_and_drift_are_found_within_the_stated_error(work, seed):
    ranks = hosts()
    played = planted.write(work.folder / "job", ranks, steps=600, seed=seed)
    data = report(work)
    assert_aligned(data, ranks, played, within=20_000)
    assert by_rank(data)[4]["drift_ppb"] == pytest.approx(50_000, abs=500)
    assert data["stragglers"] == 0 and not data["kernels"]


@pytest.mark.parametrize("seed", range(4))
def test_half_the_kernels_need_not_end_together(work, seed):
    ranks = hosts()
    options = {"loose": 0.5, "collective": planted.SEND_RECV, "seed": seed}
    played = planted.write(work.folder / "job", ranks, steps=300, **options)
    assert_aligned(report(work), ranks, played, within=200_000)


def test_captures_need_not_begin_together(work):
    ranks = [Rank("a", skip=5), Rank("b", 2 * SECOND, skip=40), Rank("c", -SECOND)]
    played = planted.write(work.folder / "job", ranks)
    data = report(work)
    assert_aligned(data, ranks, played, within=20_000)
    assert [row["collectives"] for row in data["rows"]] == [115, 80, 115]


def test_a_job_too_regular_to_pair_off_is_not_guessed_at(work):
    planted.write(work.folder / "job", [Rank("a"), Rank("b", SECOND, skip=7)], noise=0)
    assert by_rank(report(work))[1]["clock"] == "not aligned"


def test_a_regular_job_captured_whole_pairs_off_in_order(work):
    ranks = [Rank("a"), Rank("b", SECOND)]
    played = planted.write(work.folder / "job", ranks, noise=0)
    assert_aligned(report(work), ranks, played, within=20_000)


def test_hosts_without_shared_collectives_are_not_aligned(work):
    ranks = [Rank("a"), Rank("a"), Rank("b", SECOND)]
    planted.write(work.folder / "job", ranks)
    planted.write_rank(work.folder / "job", 2, ranks[2], planted.run(ranks, collective="add")[2])
    data = report(work)
    row = by_rank(data)[2]
    assert not data["aligned"]
    assert (row["clock"], row["offset_ns"], row["late_ns"]) == ("not aligned", None, None)
    assert "1 of 3 processes is not aligned" in reports.text(work, "ranks", trace="job")


def test_a_pipeline_is_aligned_stage_by_stage(work):
    ranks = [Rank("a"), Rank("b", SECOND), Rank("c", -SECOND)]
    played = planted.run(ranks)
    for number, steps in enumerate(played):
        names = [["nccl_ab", "idle"], ["nccl_ab", "nccl_bc"], ["idle", "nccl_bc"]][number]
        steps = [[*step[:-1], (names[i % 2], *step[-1][1:])] for i, step in enumerate(steps)]
        planted.write_rank(work.folder / "job", number, ranks[number], steps)
    data = report(work)
    assert_aligned(data, ranks, played, within=40_000)
    assert by_rank(data)[2]["error_ns"] > by_rank(data)[1]["error_ns"]


def test_clock_pairs_tell_apart_hosts_with_one_name(work):
    boots = [EPOCH - 1000 * SECOND, EPOCH - 1000 * SECOND + 90, EPOCH - 5000 * SECOND]
    offsets = [0, 0, SECOND]
    ranks = [Rank("localhost", o, boot=b) for o, b in zip(offsets, boots, strict=True)]
    planted.write(work.folder / "job", ranks)
    rows = report(work)["rows"]
    assert [row["clock"] for row in rows] == ["reference", "reference", "collectives"]
    assert rows[2]["offset_ns"] == pytest.approx(-SECOND, abs=5000)


def test_a_clock_that_was_set_widens_the_error(work):
    boot = EPOCH - 1000 * SECOND
    ranks = [Rank("a"), Rank("b", SECOND, boot=boot)]
    played = planted.write(work.folder / "job", ranks)
    later = planted.clock_pair(EPOCH + 2 * SECOND, boot + 40_000_000)
    planted.write_rank(work.folder / "job", 1, ranks[1], played[1], extra=[later])
    assert 40_000_000 < by_rank(report(work))[1]["error_ns"] < 41_000_000


@pytest.mark.parametrize(("count", "slow"), [(2, [0]), (8, [5]), (8, [2, 7])])
def test_planted_stragglers_and_their_kernel_are_named(work, count, slow):
    ranks = [Rank(f"node{i}", i * SECOND, gemm=1.2 if i in slow else 1) for i in range(count)]
    played = planted.write(work.folder / "job", ranks)
    data = report(work)
    assert [number for number, row in by_rank(data).items() if row["verdict"]] == slow
    assert sorted((row["process"], row["name"]) for row in data["kernels"]) == [
        (f"rank {number}", "gemm") for number in slow
    ]
    for row in data["kernels"]:
        assert row["mean_ns"] / row["usual_mean_ns"] == pytest.approx(1.2, abs=0.01)
    arrivals = list(zip(*([step[-1][1] for step in steps] for steps in played), strict=True))
    for number, row in by_rank(data).items():
        waited = sum(max(each) - each[number] for each in arrivals)
        assert row["waited_ns"] == pytest.approx(waited, abs=120 * 2000)
    assert f"Straggler: rank {slow[0]}," in reports.text(work, "ranks", trace="job")


@pytest.mark.parametrize(
    ("count", "cut", "steps"), [(4, 0, 2), (4, 0, 30), (4, 1, 90), (2, 0, 90), (2, 1, 90)]
)
def test_a_trace_that_stops_early_changes_no_verdict(work, count, cut, steps):
    ranks = [Rank(f"node{i}", i * SECOND, gemm=1.2 if i == 1 else 1) for i in range(count)]
    played = planted.write(work.folder / "job", ranks, steps=300)
    planted.write_rank(work.folder / "job", cut, ranks[cut], played[cut][:steps])
    data = report(work)
    assert [number for number, row in by_rank(data).items() if row["verdict"]] == [1]
    [row] = data["kernels"]
    assert (row["name"], row["usual_count"]) == ("gemm", pytest.approx(row["count"], abs=1))
    assert row["excess_ns"] == pytest.approx(row["count"] * 0.2 * planted.COMPUTE["gemm"], rel=0.05)
    assert max(row["error_ns"] or 0 for row in data["rows"]) < (20_000 if count > 2 else 50_000)


def test_a_stray_first_process_does_not_keep_the_rest_apart(work):
    ranks = [Rank(f"node{i}", i * SECOND) for i in range(4)]
    planted.write(work.folder / "job", ranks)
    planted.write_rank(work.folder / "job", 0, ranks[0], planted.run(ranks, seed=2)[0])
    clocks = [row["clock"] for row in report(work)["rows"]]
    assert clocks == ["not aligned", "reference", "collectives", "collectives"]


def test_each_collective_names_who_came_last(work):
    played = planted.write(work.folder / "job", [Rank("a") for _ in range(5)], steps=30)
    expected = []
    for step in zip(*played, strict=True):
        starts = [round(kernels[-1][1]) for kernels in step]
        last = f"rank {starts.index(max(starts))}"
        expected.append((EPOCH + min(starts), max(starts) - min(starts), 5, last))
    keys = "start spread_ns processes last"
    assert reports.rows(work, "collectives", keys, trace="job") == expected


def write_process(work, number, items, host="a"):
    (work.folder / "job").mkdir(exist_ok=True)
    chunks = [forge.metadata(rank=str(number), host=host, pid="1"), *forge.segment(items)]
    (work.folder / f"job/{number}.gtrace").write_bytes(forge.trace(*chunks))


def test_graph_nodes_that_share_an_id_all_count_in_both_reports(work):
    """100 launches of 500 nodes. Each hundredth is a collective, which rank 1 reaches late."""
    for rank in range(2):
        items = []
        for launch in range(100):
            items.append(
                reports.call("cudaGraphLaunch", 5000 * launch, 5000 * launch + 5, launch + 1)
            )
            for at in range(5000 * launch + 10, 5000 * launch + 5000, 1000):
                spans = [("node", at + 4 * i, at + 4 * i + 2 + rank) for i in range(99)]
                spans.append((planted.ALL_REDUCE, at + 400 + 300 * rank, at + 900))
                items += [reports.kernel(*span, launch + 1, graph_id=3) for span in spans]
        write_process(work, rank, items)
    meetings = reports.rows(work, "collectives", "spread_ns processes last", trace="job")
    assert meetings == [(300_000, 2, "rank 1")] * 500
    data = report(work)
    assert [(row["collectives"], row["last"]) for row in data["rows"]] == [(500, 500), (500, 0)]
    keys = ("process", "count", "usual_count", "excess_ns")
    found = [tuple(row[key] for key in keys) for row in data["kernels"]]
    assert found == [("rank 1", 49_500, 49_500, 49_500_000)]


def test_equal_pids_and_ids_join_nothing_across_ranks(work):
    """All ranks use the same ids, but each for different steps."""
    steps = 40
    for rank in range(8):
        items = []
        for step in range(steps):
            at, launch = 3000 * step + 10, 2 * ((step + rank) % steps) + 1
            came = at + 1000 + rank + 500 * (rank == 5)
            items += reports.launched("gemm", launch, at, at + 5, came - 1)
            items += reports.launched(planted.ALL_REDUCE, launch + 1, at + 3, came, at + 2000)
        write_process(work, rank, items)
    meetings = reports.rows(work, "collectives", "start spread_ns processes last", trace="job")
    assert meetings == [
        (EPOCH + 3_000_000 * step + 1_010_000, 505_000, 8, "rank 5") for step in range(steps)
    ]
    data = report(work)
    assert data["ranks"] == 8
    assert {
        rank: (row["collectives"], row["waited_ns"]) for rank, row in by_rank(data).items()
    } == {rank: (steps, 0 if rank == 5 else steps * (505 - rank) * 1000) for rank in range(8)}
    assert [(row["process"], row["count"]) for row in data["kernels"]] == [("rank 5", steps)]


def test_a_host_name_stays_whole_and_stays_text(work):
    host = 'a,"b\\' + "c" * 60
    write_process(work, 0, [reports.kernel("gemm", 1, 2)], host)
    assert report(work)["rows"][0]["host"] == host
    [row] = csv.DictReader(reports.text(work, "ranks", "-f", "csv", trace="job").splitlines())
    assert row["host"] == host


def test_noise_and_one_long_stall_make_no_straggler(work):
    ranks = [Rank("a") for _ in range(64)]
    played = planted.run(ranks, steps=60, noise=0.15)
    for number, steps in enumerate(played):
        # Rank 9 stalls for 300 ms before one collective, and the others wait inside it.
        name, start, end = steps[30][-1]
        steps[30][-1] = name, start + 3e8 * (number == 9), end + 3e8
        steps[31:] = [[(n, s + 3e8, e + 3e8) for n, s, e in step] for step in steps[31:]]
        planted.write_rank(work.folder / "job", number, ranks[number], steps)
    data = report(work)
    assert data["stragglers"] == 0
    assert max(data["rows"], key=lambda row: row["late_ns"])["process"] == "rank 9"


def test_filters_choose_collectives_but_move_no_clock(work):
    planted.write(work.folder / "job", [Rank("a"), Rank("b", 5000_000, 30e-6)])
    whole, part = (by_rank(report(work, *o))[1] for o in ([], ["--to", "500ms", "--name", "gelu"]))
    assert part["offset_ns"] == whole["offset_ns"]
    assert 45 < part["collectives"] < 55


def test_a_window_on_hosts_whose_clocks_are_far_apart(work):
    planted.write(work.folder / "job", [Rank("a"), Rank("b", 7 * SECOND, gemm=1.3)])
    window = ["--from", "200ms", "--to", "1s"]
    [row] = report(work, *window)["kernels"]
    assert (row["process"], row["name"]) == ("rank 1", "gemm")
    assert row["count"] == pytest.approx(800 / 11.3, abs=2)
    assert "misses 1 of 2 traces" in work.run(GTRACE, "report", *window, "job").stderr
    assert not work.run(GTRACE, "report", "-r", "ranks", *window, "job").stderr


def test_one_process_cannot_be_judged(work):
    planted.write(work.folder / "job", [Rank("a")], steps=10)
    assert report(work)["stragglers"] is None
    assert "cannot be judged" in reports.text(work, "ranks", trace="job")


def test_two_real_ranks_of_128(work, real_data):
    (work.folder / "job").mkdir()
    for rank in range(2):
        source = real_data.data_folder() / "kineto" / f"ranks_{rank}.json.gz"
        work.run(GTRACE, "import", source, "-o", f"job/{rank}.gtrace")
    data = report(work)
    row = by_rank(data)[1]
    assert (data["ranks"], data["world_size"], data["stragglers"]) == (2, 128, 0)
    assert row["clock"] == "collectives"
    assert abs(row["offset_ns"]) <= row["error_ns"] < 1_000_000


@pytest.mark.parametrize("name", ["two_gpu_before", "two_gpu_after"])
def test_two_real_processes_of_one_host_have_no_offset(work, real_data, name):
    source = real_data.data_folder() / "nsys" / f"{name}.sqlite.xz"
    work.run(GTRACE, "import", source, "-o", "job")
    assert [row["clock"] for row in report(work)["rows"]] == ["reference"] * 2

    # With neither a host nor a session to go by, the fit does not know that the answer is 0.
    shutil.rmtree(work.folder / "job")
    anonymous = work.folder / "anonymous.sqlite"
    anonymous.write_bytes(lzma.decompress(source.read_bytes()))
    with closing(sqlite3.connect(anonymous)) as database:
        database.execute("DROP TABLE TARGET_INFO_SESSION_START_TIME")
    work.run(GTRACE, "import", anonymous, "-o", "job")
    row = report(work)["rows"][1]
    assert row["clock"] == "collectives"
    assert abs(row["offset_ns"]) <= row["error_ns"] < 100_000
