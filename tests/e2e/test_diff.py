"""gtrace diff's verdicts and explanations, on imported runs with planted changes."""

import math
from dataclasses import replace

import pytest
from scipy import stats
from support import gate, study
from support.gate import Kernel, Program, compare, diff, findings, item, write_run, write_side
from support.harness import GTRACE

PLAIN = Program()
UNMARKED = Program(marker=None)


def test_figures_are_the_planted_ones(work):
    result = compare(work, PLAIN, PLAIN, status=0, noise=0)
    assert (result["verdict"], result["per"]) == ("unchanged", "step")
    expected = {"kernel_time": 2e6, "copy_time": 2000, "busy_time": 2002000, "launches": 10}
    expected |= {"syncs": 1, "copies": 1, "allocations": 0.5, "copied_bytes": 4096, "gemm": 1e6}
    assert {name: item(result, name)["head"] for name in expected} == expected
    assert all(q == pytest.approx(5e5, rel=0.01) for q in item(result, "gemm")["head_quantiles"])


@pytest.mark.parametrize(
    ("runs", "factor", "status"), [(1, 1.1, 1), (1, 1.05, 0), (5, 1.03, 1), (5, 1.01, 0)]
)
def test_a_slower_kernel(work, runs, factor, status):
    result = compare(work, PLAIN, PLAIN.where("adam", us=100 * factor), runs=runs, status=status)
    assert findings(result) == [("adam", "slower_calls")] * status


def test_the_explanation(work):
    head = PLAIN.where("adam", us=150, grid=32, registers=168)
    assert compare(work, PLAIN, head, status=1, noise=0)["findings"][0]["explanation"] == (
        "Slower calls: from 100 us to 150 us each (+50.0%). Its grid changed from 64x1x1 to 32x1x1."
        " Its registers per thread went from 32 to 168. That adds 50.0 us per step, 2.50% of all"
        ' kernel time. Launched in range "optimizer".'
    )


def test_one_launch_shape_is_slower(work):
    base, head = (PLAIN.plus(Kernel("gemm", us, grid=8)) for us in (50, 60))
    [finding] = compare(work, base, head, status=1, noise=0)["findings"]
    assert finding["explanation"].startswith("Slower calls with grid 8x1x1 (+20.0%)")


@pytest.mark.parametrize("base", [PLAIN, UNMARKED], ids=["steps", "whole"])
@pytest.mark.parametrize(
    ("change", "found", "words"),
    [
        (lambda p: p.where("gelu", calls=2), ("gelu", "more_calls"), "More calls"),
        (lambda p: p.plus(Kernel("cast", 80)), ("cast", "new_kernel"), "4.00% of all kernel time"),
        (
            lambda p: replace(p, syncs=2),
            ("syncs", "rise"),
            'New: cudaDeviceSynchronize in range "log"',
        ),
        (lambda p: replace(p, copies=2), ("copies", "rise"), "memcpy Host-to-Device"),
        (lambda p: replace(p, copy_bytes=8192), ("copied_bytes", "rise"), "+100.0%"),
        (lambda p: replace(p, first_allocations=4), ("allocations", "rise"), "cudaMalloc"),
    ],
)
def test_causes_from_one_run(work, base, change, found, words):
    result = compare(work, base, change(base), status=1, noise=0)
    assert findings(result)[0] == found and words in result["findings"][0]["explanation"]


@pytest.mark.parametrize(("runs", "status"), [(1, 0), (2, 1)])
def test_counts_gate_under_other_launches_only_when_shown_constant(work, runs, status):
    head = replace(PLAIN.plus(Kernel("tiny", 1)), syncs=2)
    result = compare(work, PLAIN, head, runs=runs, status=status)
    assert findings(result) == [("syncs", "rise")] * status


@pytest.mark.parametrize(
    "head",
    [
        PLAIN.plus(Kernel("fused", 250), without=["softmax", "gelu"]),
        PLAIN.plus(without=["gelu"]).where("softmax", us=260),
        PLAIN.plus(Kernel("renamed", 408), without=["attention"]),
        PLAIN.scaled(0.8).where("adam", us=100),
        PLAIN.where("layer_norm", calls=1, us=150),
    ],
    ids=["fusion", "absorption", "renaming", "all others faster", "batching"],
)
def test_what_is_no_regression(work, head):
    assert findings(compare(work, PLAIN, head, runs=3, status=0)) == []


def test_everything_slower_and_faster(work):
    result = compare(work, PLAIN, PLAIN.scaled(1.04), runs=3, status=1)
    assert findings(result)[0][0] == "gemm" and findings(result)[-1][0] == "kernel_time"
    assert diff(work, "head", "base", status=0)["verdict"] == "faster"


def test_generated_suffixes_pair_only_what_is_left_over(work):
    base = PLAIN.plus(
        Kernel("fused_add_1", 300), Kernel("fused_add_2", 100), Kernel("fusion.7", 90)
    )
    head = PLAIN.plus(
        Kernel("fused_add_2", 100), Kernel("fused_add_9", 400), Kernel("fusion.8", 90)
    )
    result = compare(work, base, head, status=1)
    pairs = {k["name"]: k["base_name"] for k in result["kernels"] if k["name"].startswith("fus")}
    assert pairs == {
        "fused_add_2": "fused_add_2",
        "fused_add_9": "fused_add_1",
        "fusion.8": "fusion.7",
    }
    assert findings(result) == [("fused_add_9", "slower_calls")]


@pytest.mark.parametrize(
    ("runs", "options", "status"),
    [(1, [], 0), (3, [], 0), (5, [], 1), (1, ["--gate", "step_time"], 1)],
)
def test_step_time_gates_on_request_or_when_steady(work, runs, options, status):
    base, head = (replace(PLAIN, pause_us=us, syncs=0) for us in (2500, 3500))
    result = compare(work, base, head, *options, runs=runs, status=status)
    if status:
        words = item(result, "step_time")["explanation"]
        assert "More idle time" in words and 'in range "load"' in words


def test_unsteady_times_do_not_gate(work):
    write_side(work, "base", [replace(PLAIN, pause_us=us) for us in (100, 300, 500, 200, 400)])
    write_side(work, "head", [replace(PLAIN, pause_us=us + 3000) for us in (100, 900, 500, 0, 700)])
    assert item(diff(work, "base", "head", status=0), "step_time")["status"] == "worse"


def test_communication_gates_on_request(work):
    base, head = (PLAIN.plus(Kernel("ncclDevKernel_AllReduce", us)) for us in (300, 600))
    assert item(compare(work, base, head, status=0, noise=0), "kernel_time")["head"] == 2e6
    result = diff(work, "base", "head", "--gate", "communication_time", status=1)
    assert findings(result) == [("communication_time", "rise")]


def test_steps_make_runs_of_any_length_comparable(work):
    compare(work, replace(PLAIN, steps=12), replace(PLAIN, steps=4), status=0)


@pytest.mark.parametrize("runs", [1, 3])
def test_a_kernel_between_steps_is_compared_by_name(work, runs):
    base, head = (replace(PLAIN, between=(Kernel("update", us),)) for us in (400, 800))
    result = compare(work, base, head, runs=runs, status=1)
    assert findings(result)[0] == ("update", "slower_calls")
    assert (item(result, "update")["base"], item(result, "update")["head"]) == (4e5, 8e5)


def test_kernels_between_steps_in_runs_of_any_length(work):
    base = replace(PLAIN, between=(Kernel("update", 900),), steps=4)
    result = compare(work, base, replace(base, steps=12), runs=5, status=0, noise=0)
    assert item(result, "kernel_time")["base"] == item(result, "kernel_time")["head"] == 2.9e6


@pytest.mark.parametrize(("steps", "us", "status"), [((20, 4), 500, 0), ((4, 20), 600, 1)])
def test_a_heavy_first_step_does_not_decide_between_lengths(work, steps, us, status):
    base, head = (replace(PLAIN, first_step=5, steps=count) for count in steps)
    result = compare(work, base, head.where("gemm", us=us), status=4)
    assert "--skip-steps" in result["obstacles"][0]
    work.run(GTRACE, "baseline", "base", "-o", "b.json")
    diff(work, "b.json", "head", status=4)
    diff(work, "base", "head", "--skip-steps=1", status=status)


def test_a_kernel_that_passes_as_a_fusion_is_named(work):
    result = compare(
        work, PLAIN, PLAIN.plus(without=["attention"]).where("gemm", us=680), status=0, noise=0
    )
    assert any(note.startswith("gemm takes 36.0% more time") for note in result["notes"])


def test_different_amounts_of_work(work):
    [obstacle] = compare(work, replace(UNMARKED, steps=10), replace(UNMARKED, steps=9), status=4)[
        "obstacles"
    ]
    assert "different amounts of work" in obstacle and "-10.0%" in obstacle


def test_a_little_more_work_is_no_regression(work):
    compare(work, replace(UNMARKED, steps=36), replace(UNMARKED, steps=37), runs=3, status=0)


def test_a_minor_range_called_step_hides_nothing(work):
    base = UNMARKED.where("adam", range="step")
    result = compare(work, base, base.where("gemm", us=600), status=1)
    assert (result["per"], findings(result)[0][0]) == ("run", "gemm")


@pytest.mark.parametrize(
    "option",
    ["--skip-steps=1", "--skip-launches=10", "--skip-range=first pass", "--skip-time=1ms"],
)
def test_warm_up_is_left_out_and_remembered(work, option):
    compare(work, PLAIN, replace(PLAIN, first_step=3), status=1, noise=0)
    work.run(GTRACE, "baseline", "base", option, "-o", "b.json")
    assert item(diff(work, "b.json", "head", status=0), "kernel_time")["head"] == 2e6


def test_only_one_range(work):
    result = compare(work, PLAIN, PLAIN.where("gemm", us=900), "--range", "optimizer", status=0)
    assert [kernel["name"] for kernel in result["kernels"]] == ["adam"]


@pytest.mark.parametrize(
    "option",
    ["--skip-steps=6", "--skip-range=none", "--step=none", "--range=none", "--gate=peak_memory"],
)
def test_options_that_find_nothing_do_not_pass(work, option):
    compare(work, PLAIN, PLAIN, option, status=4)


def test_runs_at_two_levels_do_not_fail(work):
    fast, slow = PLAIN, PLAIN.scaled(25.5 / 22.5)
    write_side(work, "base", [fast] * 5)
    write_side(work, "head", [slow] * 4 + [fast])
    result = diff(work, "base", "head", status=0)
    assert item(result, "kernel_time")["change"] > 0.1


@pytest.mark.parametrize("head_factors", [(1.2, 1.5, 1.35), (1.2, 1.5, 1.35, 1.0)])
def test_noisy_runs_get_students_t_and_a_number_of_runs(work, head_factors):
    sides = {"base": (1, 1.1, 0.9), "head": head_factors}
    for name, factors in sides.items():
        write_side(work, name, [PLAIN.scaled(factor) for factor in factors], noise=0)
    result = diff(work, "base", "head", status=4)
    base, head = ([math.log(factor) for factor in factors] for factors in sides.values())
    expected = stats.ttest_ind(head, base, alternative="greater").pvalue
    assert item(result, "kernel_time")["p"] == pytest.approx(expected, rel=1e-4)
    assert "more of the base" in result["obstacles"][0]


def test_another_gpu_does_not_pass(work):
    [obstacle] = compare(work, PLAIN, replace(PLAIN, gpu="NVIDIA H100"), status=4)["obstacles"]
    assert "1 x NVIDIA A100" in obstacle and "1 x NVIDIA H100" in obstacle
    mixed = diff(work, "--base", "base", "head", "--head", "base", status=4)
    assert "other GPUs" in mixed["obstacles"][0]


def test_an_empty_run_does_not_pass(work):
    result = compare(work, PLAIN, replace(PLAIN, kernels=[]), status=4)
    assert "holds no kernels" in result["obstacles"][0]
    (work.folder / "base" / "run-2").mkdir()
    assert "run-2 holds no kernels" in diff(work, "base", "base", status=4)["obstacles"][0]


def test_a_damaged_run_does_not_pass(work):
    compare(work, PLAIN, PLAIN, status=0)
    [trace] = (work.folder / "head").rglob("*.gtrace")
    whole = trace.read_bytes()
    middle = len(whole) * 4 // 5
    for data in (whole[:middle], whole[:middle] + bytes(8 * [0xAA]) + whole[middle + 8 :]):
        trace.write_bytes(data)
        diff(work, "base", "head", status=4)


@pytest.mark.parametrize(("marker", "status"), [("step", 0), (None, 4)])
def test_a_cut_run_is_judged_by_its_whole_steps_alone(work, unsanitized, marker, status):
    program = replace(PLAIN.where("gelu", calls=997, us=9), marker=marker, steps=40)
    [trace] = (work.folder / write_run(work, "base/", program, noise=0)).iterdir()
    (work.folder / "cut.gtrace").write_bytes(trace.read_bytes()[:-200])
    assert work.info("cut.gtrace", status=3)["records"] < work.info(trace)["records"]
    for sides in (["base", "cut.gtrace"], ["cut.gtrace", "base"]):
        result = diff(work, *sides, status=status)
        assert "unfinished" in (result["obstacles"] + result["notes"])[0]
        assert status or item(result, "kernel_time")["change"] == 0


@pytest.mark.parametrize("pair", study.PAIRS)
def test_published_same_code_pairs_pass(work, real_data, pair):
    a, b = (gate.import_published(work, real_data.data_folder(), f"{pair}_{s}") for s in "ab")
    assert (
        diff(work, a, b, status=0)["verdict"]
        == diff(work, b, a, status=0)["verdict"]
        == "unchanged"
    )


def test_published_slices_hold_different_amounts_of_work(work, real_data):
    names = ["two_gpu_before", "two_gpu_after"]
    result = diff(
        work, *(gate.import_published(work, real_data.data_folder(), n) for n in names), status=4
    )
    assert "different amounts of work" in result["obstacles"][0]
    # The figures that nsys-ai publishes.
    [flash] = [k for k in result["kernels"] if k["name"].startswith("flash_fwd_kernel")]
    assert (flash["base_calls"], flash["head_calls"]) == (68, 60)
    assert round((flash["head"] - flash["base"]) / 1e6, 2) == -31.56


def check_study(work, baseline, residuals, trials):
    for case in study.CASES:
        assert case.is_met(study.rates(work, baseline, case, residuals, trials(case))[0]), case


def test_study_on_generated_workloads(work, unsanitized):
    small = study.baseline_of(work, write_side(work, "small", [PLAIN]))
    check_study(work, small, study.normal_residuals(), lambda case: 1000)
    check_study(work, study.many_kernels(work), study.normal_residuals(), lambda case: 100)


def test_study_on_a_published_workload(work, real_data, unsanitized):
    residuals = study.real_residuals(work, real_data.data_folder())
    check_study(work, study.baseline_of(work, "resnet_run_a"), residuals, lambda case: 500)


@pytest.mark.parametrize(("base", "metric"), [(PLAIN, "step_time"), (UNMARKED, "idle_time")])
def test_a_pass_does_not_hide_a_much_slower_host(work, base, metric):
    slow = replace(base, pause_us=3000)
    assert f"--gate {metric} makes it count" in " ".join(
        compare(work, base, slow, status=0)["notes"]
    )
    gated = diff(work, "base", "head", "--gate", metric, status=1)
    same = diff(work, "base", "base", status=0)
    assert not any("--gate" in note for note in gated["notes"] + same["notes"])


def test_idle_time_after_a_sync_names_the_range_that_followed(work):
    result = compare(work, PLAIN, Program(pause_us=3000), "--gate", "idle_time", status=1)
    assert '"load"' in item(result, "idle_time")["explanation"]


def test_the_headline_names_what_regressed(work):
    result = compare(work, PLAIN, Program(syncs=2), status=1)
    assert result["headline"] == "Regression. Syncs went from 1 to 2 per step (+100.0%)."
