"""Traces of format 1 go on meaning what they meant, to gtdecode and to the second reader."""

import json
import random

import pytest
import zstandard
from support import harness, script, second_reader, workloads
from support.harness import GTDECODE

FOLDER = harness.ROOT / "tests" / "golden"
STATUSES = {"training": 0, "varied": 0, "types": 3, "ranges": 3}
REFUSALS = {"empty": "empty", "version_2": "format version 2"}


def every_record(work, trace, kinds, status):
    """Naming each kind shows those that are hidden otherwise."""
    records = work.decode("--kind", ",".join(kinds), trace=trace, status=status)
    return [{key: value for key, value in r.items() if key != "demangled"} for r in records]


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.gtrace")), ids=lambda path: path.stem)
def test_both_readers_give_the_expected_records(work, path):
    lines = zstandard.decompress(path.with_suffix(".jsonl.zst").read_bytes()).splitlines()
    expected, status = [json.loads(line) for line in lines], STATUSES[path.stem]
    second, info = second_reader.read(path.read_bytes()), work.info(path, status)
    assert expected and second.records == expected
    assert every_record(work, path, {r["kind"] for r in expected}, status) == expected
    for key in ("complete", "finished", "lost", "metadata"):
        assert info[key] == getattr(second, key)
    assert not second.damaged and not info["damaged_places"]


@pytest.mark.parametrize("path", sorted(FOLDER.glob("refused/*")), ids=lambda path: path.stem)
def test_both_readers_refuse(work, path):
    ran = work.run(GTDECODE, path, status=2)
    assert ran.stdout == "" and REFUSALS.get(path.stem, "not a gtrace file") in ran.stderr
    with pytest.raises(second_reader.Refused):
        second_reader.read(path.read_bytes())


def test_both_readers_save_the_same_from_damage(work):
    whole, rng = (FOLDER / "training.gtrace").read_bytes(), random.Random(1)
    kinds = {r["kind"] for r in second_reader.read(whole).records}
    for at in [0, 8, *rng.sample(range(12, len(whole)), 15)]:
        damaged = bytearray(whole)
        damaged[at] ^= 1 << rng.randrange(8)
        work.trace.write_bytes(damaged)
        second = second_reader.read(bytes(damaged))
        assert second.damaged and every_record(work, work.trace, kinds, 3) == second.records


def test_the_second_reader_reads_what_capture_writes_today(work):
    records = workloads.training(steps=4, launches=200, threads=2)
    work.capture(records)
    second = second_reader.read(work.trace.read_bytes())
    assert second.complete
    script.assert_same([r for r in second.records if r["kind"] != "clock"], records)
