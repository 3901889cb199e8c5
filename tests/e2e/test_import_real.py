"""Every published trace imports as it lies, and holds what Python reads from the source."""

from collections import Counter

import pytest
from support import foreign, harness, sources

NAMES = [*sources.SIZE_WORKLOADS, *sources.OTHER_WORKLOADS]
NAMES += ["mi300_qwen", "amd_vllm_graph", "mi350x_training"]


def by_kind(records):
    groups = {}
    for record in records:
        groups.setdefault((record["kind"], "grid_x" in record), []).append(record)
    return groups


def values(records, fields):
    return Counter(tuple(record.get(field, 0) for field in fields) for record in records)


def import_published(work, real_data, name):
    [source] = real_data.data_folder().glob(f"*/{name}.*z")
    work.run(harness.GTRACE, "import", source, "-o", "out/")
    return source, sorted((work.folder / "out").iterdir())


@pytest.mark.parametrize("name", NAMES)
def test_every_field_matches_the_source(work, real_data, name):
    if harness.SANITIZER == "thread":
        pytest.skip("importing uses one thread")
    source, traces = import_published(work, real_data, name)
    expected = foreign.READERS[source.parent.name](source)
    assert [trace.name for trace in traces] == sorted(f"pid{pid}.gtrace" for pid in expected)
    for pid, records in expected.items():
        decoded = work.decode(trace=work.folder / "out" / f"pid{pid}.gtrace")
        starts = [record["start"] for record in decoded if "start" in record]
        assert starts == sorted(starts)
        got, wanted = by_kind(decoded), by_kind(records)
        assert got.keys() == wanted.keys()
        for kind, group in wanted.items():
            fields = sorted({field for record in group for field in record})
            assert set(fields) <= got[kind][0].keys()
            difference = values(group, fields) - values(got[kind], fields)
            assert list(difference)[:3] == [], fields
            assert len(got[kind]) == len(group)


def test_rank_and_world_size(work, real_data):
    _, [trace] = import_published(work, real_data, "ranks_1")
    metadata = work.info(trace)["metadata"]
    assert (metadata["rank"], metadata["world_size"], metadata["pid"]) == ("1", "128", "4045")


@pytest.mark.parametrize(("name", "ms"), [("two_gpu_before", 535.20), ("two_gpu_after", 488.84)])
def test_kernel_time_is_what_nsys_ai_publishes(work, real_data, name, ms):
    _, traces = import_published(work, real_data, name)
    kernels = [k for trace in traces for k in work.decode("--kind", "kernel", trace=trace)]
    assert round(sum(k["end"] - k["start"] for k in kernels) / 1e6, 2) == ms
