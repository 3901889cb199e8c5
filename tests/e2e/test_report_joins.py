"""How gtrace report ties GPU work to launches and ranges: across graphs, threads and processes."""

import random
from collections import Counter

import pytest
from support import reports
from support.profiles import launch_stack, sample, stack
from support.reports import call, copy, data, kernel, launched, rows, span, timed, write

NODES, LAUNCHES = 500, 100
KERNELS = NODES * LAUNCHES
BUSY = KERNELS * 1000
STACK = stack(("step", "train.py", 3))
IDLE = (LAUNCHES - 1) * 1_500_000

# By report: a column, and its sum over the rows. None counts the rows.
GRAPH_ANSWERS = {
    "summary": ("count", KERNELS),
    "kernels": ("count", KERNELS),
    "shapes": ("count", KERNELS),
    "api": ("count", LAUNCHES),
    "copies": (None, 0),
    "ranges": ("count", LAUNCHES),
    "gpu_ranges": ("operations", KERNELS),
    "range_kernels": ("count", KERNELS),
    "launches": ("count", KERNELS),
    "callers": ("count", KERNELS),
    "cpu": ("samples", LAUNCHES),
    "timeline": ("busy_ns", BUSY),
    "idle": ("total_ns", IDLE),
    "steps": ("kernels", KERNELS),
    "graphs": ("operations", KERNELS),
    "memory": (None, 0),
    "leaks": (None, 0),
    "unified": (None, 0),
    "hang": ("number", KERNELS + LAUNCHES),
    "advice": ("cost_ns", IDLE),
    "gpu_trace": ("call_ns", KERNELS * 5000),
    "api_trace": (None, LAUNCHES),
    "gaps": ("duration_ns", IDLE),
    "cuda_gpu_kern_sum": ("Instances", KERNELS),
    "cuda_api_sum": ("Num Calls", LAUNCHES),
    "cuda_gpu_mem_time_sum": (None, 0),
    "nvtx_sum": ("Instances", LAUNCHES),
    "nvtx_gpu_proj_sum": ("Total GPU Ops", KERNELS),
}


@pytest.fixture(scope="module")
def graph_trace(tmp_path_factory):
    items = []
    for launch in range(LAUNCHES):
        at = 2000 * launch
        items += [span("step", at, at + 9), call("cudaGraphLaunch", at + 1, at + 6, launch + 1)]
        items += [
            kernel("node", at + 10 + i, at + 11 + i, launch + 1, graph_id=3) for i in range(NODES)
        ]
        items += [launch_stack(launch + 1, STACK), sample(at, STACK)]
    path = tmp_path_factory.mktemp("graphs") / "graphs.gtrace"
    write(path, items)
    return path


@pytest.mark.parametrize("name", reports.NAMES)
def test_graph_nodes_that_share_an_id_all_count(work, graph_trace, name):
    column, expected = GRAPH_ANSWERS[name]
    found = data(work, name, trace=graph_trace)["kernels" if name == "summary" else "rows"]
    assert sum(row[column] if column else 1 for row in found) == expected


def rank_items(rank):
    """Ranks share times, ids, threads and addresses. Each lacks a call, a kernel and a release that
    its neighbours have, and leaves a range open, so a join across them would show."""
    items = [span("forever", 1, None), call("cudaMemcpy", 2, 9, 99), copy(3, 8 + rank, 99)]
    for i in range(8):
        at = 3000 * i + 20
        items += [span("step", at, at + 99), span(f"part{rank}", at + 1, at + 50)]
        if i != rank:
            name = "cudaGraphLaunch" if i % 2 else "cudaLaunchKernel"
            items.append(call(name, at + 2, at + 3 + rank, i + 1))
            site = stack((f"f{rank % 3}", "train.py", 3))
            items += [launch_stack(i + 1, site), sample(at, site)]
        if i != (rank + 2) % 8:
            items.append(kernel("k", at + 20, at + 30 + rank, i + 1, graph_id=i % 2))
    change = {"memory_operation_type": "release" if rank % 2 else "allocation"}
    return [
        *items,
        timed("memory2", 5, 5, address=16, bytes=100 + rank, memory_kind="device", **change),
        timed("unified_memory_counter", 5, 6, counter_kind="gpu_page_fault", address=8, value=rank),
    ]


ADDITIVE = {"count", "total_ns", "host_ns", "operations", "call_ns", "queue_ns", "cost_ns"}
ADDITIVE |= {"faults", "bytes", "Total Time (ns)", "Total Proj Time (ns)", "Total GPU Ops"}
GROUPING = ["function", "name", "range", "cause", "graph", "finding", "Name", "Range", "Operation"]


def tally(found):
    """A report's figures, in a form that adds up over processes."""
    figures = Counter()
    for table, table_rows in found.items():
        for row in table_rows if isinstance(table_rows, list) else []:
            if "process" in row:
                figures[table, tuple(v for key, v in row.items() if key != "process")] += 1
            else:
                group = tuple(row.get(key) for key in GROUPING)
                figures.update({(table, group, key): row[key] or 0 for key in ADDITIVE & set(row)})
    return +figures


@pytest.mark.parametrize("name", reports.NAMES)
def test_a_job_is_the_sum_of_ranks_with_equal_ids(work, name):
    expected = Counter()
    for rank in range(8):
        write(work.folder / f"{rank}.gtrace", rank_items(rank))
        expected += tally(data(work, name, trace=f"{rank}.gtrace"))
    assert expected
    assert tally(data(work, name, trace=".")) == expected


def write_sequence(path, launches):
    """Each launch is a string, with a kernel for each of its letters."""
    flat = [(name, number + 1) for number, names in enumerate(launches) for name in names]
    write(path, [kernel(name, 2 * i, 2 * i + 1, launch) for i, (name, launch) in enumerate(flat)])


@pytest.mark.parametrize("seed", range(6))
def test_steps_of_a_solver_whose_inner_loop_varies(work, seed):
    rng = random.Random(seed)
    turns = ["a" + "xy" * rng.randint(2, 20) + rng.choice(["bcde", "fgh"]) for _ in range(200)]
    write_sequence(work.trace, "".join(turns))
    found = rows(work, "steps", "phase kernels")
    assert found[:199] == [("step", len(turn)) for turn in turns[:199]]


def test_inferred_steps_hold_whole_graph_launches(work):
    write_sequence(work.trace, ["abab" * 5] * 4)
    assert rows(work, "steps", "phase kernels") == [("step", 20)] * 4


def test_other_threads_help_with_a_step_or_backward_pass(work):
    items = [span("step 1", 0, 100), span("forward", 1, 30), span("## backward ##", 40, 90)]
    items += launched("fwd", 1, 5, 10, 20) + launched("loader", 2, 8, 20, 21, thread=3)
    items += launched("bare", 3, 45, 50, 60, thread=2) + [span("hook", 60, 70, thread=2)]
    items += launched("hooked", 4, 62, 65, 95, thread=2) + launched("after", 5, 110, 115, 116, 2)
    write(work.trace, items)
    assert set(rows(work, "range_kernels", "range name")) == {
        *(("step", name) for name in ("fwd", "loader", "bare", "hooked")),
        ("forward", "fwd"),
        ("## backward ##", "bare"),
        ("## backward ##", "hooked"),
        ("hook", "hooked"),
        (None, "after"),
    }
    assert rows(work, "kernels", "name", "--range", "backward") == [("hooked",), ("bare",)]
    assert rows(work, "gpu_ranges", "total_ns", "-n", "backward") == [(45_000,)]


def test_autograd_nodes_run_inside_the_callers_ranges(work):
    node = "autograd::engine::evaluate_function: MmBackward0"
    items = [span("gradients", 0, 50), span(node, 10, 20, thread=2)]
    items += launched("seed", 1, 2, 5, 6) + launched("mm", 2, 12, 15, 25, thread=2)
    write(work.trace, items + launched("unrelated", 3, 30, 35, 36, thread=2))
    assert rows(work, "kernels", "name", "--range", "gradients") == [("mm",), ("seed",)]


def test_threads_with_steps_of_their_own_stay_apart(work):
    items = [span("step", 0, 10, thread=2), span("backward", 20, 60)]
    write(work.trace, items + launched("k", 1, 30, 35, 36, thread=2))
    assert rows(work, "range_kernels", "range name") == [(None, "k")]


@pytest.mark.parametrize("wait", ["cudaStreamSynchronize", "cudaMemcpy"])
@pytest.mark.parametrize(("gpu_done", "blamed"), [(5000, "load"), (100, "log")])
def test_a_wait_is_blamed_for_a_gap_only_if_the_gpu_was_idle(work, wait, gpu_done, blamed):
    items = launched("first", 1, 10, 20, gpu_done)
    items += [span("log", 20, 5010), call(wait, 21, 5005, 2), span("load", 5020, 7000)]
    write(work.trace, items + launched("second", 3, 7010, 7020, 7100))
    assert rows(work, "gaps", "cause range") == [("late host", blamed)]


@pytest.mark.parametrize(("name", "drains"), [("cudaMemcpy", True), ("cudaMemcpyAsync", False)])
def test_a_blocking_copy_drains_the_gpu_as_a_sync_does(work, name, drains):
    items = [*launched("first", 1, 10, 20, 500), call(name, 20, 510, 2), copy(500, 505, 2)]
    write(work.trace, items + launched("second", 3, 700, 705, 900))
    assert (("draining_syncs", 200_000) in rows(work, "advice", "finding cost_ns")) == drains
