"""The database's tables and views."""

import sqlite3
from collections import Counter
from contextlib import closing

from support import jobs, script, workloads
from support.exports import EPOCH, call, export, kernel, query, span, write

VIEWS = "kernels copies gpu_work api_calls ranges launches kernel_summary api_summary range_summary"


def rows_of(path, kind):
    """With texts in place of string ids."""
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        strings = dict(map(tuple, database.execute("SELECT * FROM strings")))
        rows = [dict(row) for row in database.execute(f'SELECT * FROM "{kind}"')]
    for row in rows:
        for key in {"name_id", "demangled_id"} & set(row):
            row[key.removesuffix("_id")] = strings.get(row.pop(key))
    return rows


def test_tables_hold_every_field_that_was_played(work):
    records = workloads.training(steps=3, launches=200, threads=2)
    work.capture(records)
    database = export(work, "sqlite")
    for kind in ("concurrent_kernel", "memcpy", "runtime"):
        played = [script.expected(record) for record in jobs.of_kind(records, kind)]
        keys = [key for key in played[0] if key not in ("kind", "flags")]
        found = Counter(tuple(row[key] for key in keys) for row in rows_of(database, kind))
        assert found == Counter(tuple(record[key] for key in keys) for record in played)
    assert query(database, "SELECT DISTINCT flags FROM memcpy") == [("async",)]
    assert query(database, "PRAGMA foreign_key_check") == []


def test_versions_of_a_kind_share_a_table(work):
    lines = ["old which=1 bits=6 small=-5 if_one=77 blob=hi", "old which=2 if_two=-3 small=4"]
    jobs.scripted(work, [*lines, "segment", "new count=-2 label=text added=16"])
    sql = "SELECT which, bits, small, count, if_one, if_two, label, blob, added FROM odd"
    assert query(export(work, "sqlite"), sql) == [
        ("one", "two|four", -5, 0, 77, None, "0", "6869", None),
        ("two", "", 4, 0, None, -3, "0", None, None),
        (None, None, 0, -2, None, None, "text", None, 16),
    ]


def test_views_of_a_job(work):
    gemm = workloads.kernel_name("gemm", 2)
    for rank in range(2):
        records = [span(0, 90, "step"), call(10, 20, 1), call(12, 18, 1, "cuLaunchKernel")]
        records += [kernel(30 + rank, 50, gemm, correlation=1), kernel(60, -EPOCH, gemm)]
        write(work, records, name=f"job/{rank}.gtrace", rank=str(rank + 4), host="node")
    database = export(work, "sqlite", source="job")
    name = "void net::gemm<2, float>(float*, float const*, int)"
    assert query(database, "SELECT * FROM kernel_summary") == [(name, 2, 39, 19.5, 19, 20)]
    assert query(database, "SELECT * FROM range_summary") == [("step", 2, 180, 90, 90, 90)]
    assert query(database, "SELECT count(*), count(duration) FROM kernels") == [(4, 2)]
    sql = "SELECT rank, host, call, queued FROM launches JOIN traces ON id = trace ORDER BY rank"
    assert query(database, sql) == [(4 + r, "node", "cudaLaunchKernel", 10 + r) for r in range(2)]


def test_the_kernel_summary_counts_whole_graphs(work):
    graph = {"kind": "graph_trace", "start": EPOCH + 10, "end": EPOCH + 910, "graph_id": 4}
    write(work, [kernel(0, 5), graph, graph | {"kind": "memset"}])
    sql = "SELECT name, total FROM kernel_summary"
    assert query(export(work, "sqlite"), sql) == [("[graph 4]", 900), ("k", 5)]


def test_every_view_exists_whatever_the_trace_holds(work):
    write(work, [{"kind": "order", "select": 1, "from": "c"}])
    database = export(work, "sqlite")
    assert query(database, 'SELECT "select", "from" FROM "order"') == [(1, "c")]
    for view in VIEWS.split():
        assert query(database, f"SELECT * FROM {view}") == []
