"""Records that have broken other profilers: huge, timeless, on another clock, oddly named."""

import csv
import io
import re

import pytest
from support import forge, workloads
from support.harness import GTDECODE, GTRACE
from support.workloads import EPOCH

RECORDS = workloads.training(steps=1, launches=20)
KERNEL = next(r for r in RECORDS if "gridId" in r)
COPY = next(r for r in RECORDS if "bytes" in r)
CALL = RECORDS[0]
SPAN = (min(r["start"] for r in RECORDS), max(r["end"] for r in RECORDS))


def text_lines(work, *options, status=0):
    return work.run(GTDECODE, *options, work.trace, status=status).stdout.split("\n")[1:-1]


def csv_rows(work, status=0):
    csv.field_size_limit(1 << 25)
    output = work.run(GTDECODE, "-f", "csv", work.trace, status=status).stdout
    return list(csv.DictReader(io.StringIO(output)))


def times(records):
    return sorted((int(r["start"]), int(r["end"])) for r in records)


def mark(offset, **more):
    return {"kind": "mark", "start": EPOCH + offset, "thread_id": 1, "name": "a"} | more


@pytest.mark.parametrize("finished", [True, False])
def test_offsets_past_4_gib(work, finished):
    sealer, filler = forge.Sealer(), forge.Chunk(77, bytes(32 << 20))
    with open(work.trace, "wb") as file:
        file.write(forge.FILE_HEADER + sealer.seal(*forge.segment([mark(0)])))
        while sealer.offset < 1 << 32:
            file.write(sealer.header(filler))
            file.seek(sealer.offset)
        file.write(sealer.seal(*forge.segment([mark(10**9)]), *forge.segment([mark(10**10)])))
        file.write(sealer.closing() if finished else b"")
    status = 0 if finished else 3
    assert work.decode(status=status) == [mark(0), mark(10**9), mark(10**10)]
    assert work.decode("--from", "1s", "--to", "2s", status=status) == [mark(10**9)]
    info = work.info(status=status)
    assert (info["records"], info["damaged_places"]) == (3, 0)
    assert info["bytes"] == work.trace.stat().st_size > 1 << 32


def test_a_copy_of_5_gib(work):
    work.capture([COPY | {"bytes": 5 << 30}])
    assert work.decode()[0]["bytes"] == 5368709120 and csv_rows(work)[0]["bytes"] == "5368709120"
    assert "bytes=5368709120" in text_lines(work)[0]


def test_numbers_of_every_length(work):
    values = [10**power + step for power in range(20) for step in (-1, 0, 1)] + [2**63, 2**64 - 1]
    items = [{"kind": "sample", "value": value} for value in values + values[::-1]]
    work.trace.write_bytes(forge.trace_of(items))
    assert work.decode() == items


def test_records_without_valid_times_are_kept_and_move_nothing(work):
    spans = [(0, 0), (SPAN[0] - 10**9, 0), (SPAN[1] + 10**9, SPAN[1] + 5), (0, SPAN[1] + 10**9)]
    records = [KERNEL | {"start": start, "end": end} for start, end in spans] + RECORDS
    work.capture(records)
    info = work.info()
    assert (info["records"], info["untimed"], info["wrong_clock"]) == (len(records), 4, 0)
    assert (info["start"], info["end"]) == SPAN
    assert times(work.decode()) == times(csv_rows(work)) == times(records)
    cells = [line.split()[:2] for line in text_lines(work)]
    assert [start for start, duration in cells if duration != "?"][0] == "0.000000000"
    assert sum(duration == "?" for _, duration in cells) == 4
    assert times(work.decode("--from", "0s")) == times(RECORDS)


@pytest.mark.parametrize("shift", [5 * 10**12 - EPOCH, EPOCH], ids=["since_boot", "far_ahead"])
def test_records_on_a_wrong_clock_are_flagged_and_kept(work, shift):
    calls = [r for r in RECORDS if "api" in r][:5]
    work_items = [r for r in RECORDS if "api" not in r]
    records = calls + [
        r | {"start": r["start"] + shift, "end": r["end"] + shift} for r in work_items
    ]
    work.capture(records)
    info = work.info()
    assert (info["records"], info["wrong_clock"]) == (25, 20)
    assert (info["start"], info["end"]) == (calls[0]["start"], calls[-1]["end"])
    assert re.search("on a wrong clock +20\n", work.run(GTRACE, "info", work.trace).stdout)
    assert "20 records on a wrong clock" in work.run(GTDECODE, work.trace).stderr
    assert times(work.decode()) == times(records)
    assert text_lines(work, "-k", "runtime")[0].split()[0] == "0.000000000"
    streamed = work.run("sh", "-c", f"cat trace.gtrace | '{GTDECODE}' -f jsonl -")
    assert "wrong clock" in streamed.stderr and streamed.stdout.count("\n") == 25


@pytest.mark.parametrize(
    ("moved", "steps"),
    [
        ({}, 0),
        ({"realtime": 37 * 10**9}, 1),
        ({"realtime": -37 * 10**9}, 1),
        ({"realtime": 10**12, "boottime": 10**12}, 0),
        ({"boottime": 10**8}, 0),
    ],
    ids=["steady", "forward", "back", "suspended", "slow_reading"],
)
def test_a_clock_step_is_flagged(work, moved, steps):
    def second(number):
        clocks = {"realtime": EPOCH, "monotonic": 10**12, "boottime": 10**12}
        note = {
            key: at + number * 10**9 + (number > 0) * moved.get(key, 0)
            for key, at in clocks.items()
        }
        return [mark(note["realtime"] - EPOCH), {"kind": "clock"} | note]

    work.trace.write_bytes(forge.trace_of(*map(second, range(3))))
    assert work.info()["clock_steps"] == steps
    assert ("of up to 37" in work.run(GTRACE, "info", work.trace).stdout) == bool(steps)
    assert ("stepped" in work.run(GTDECODE, work.trace).stderr) == bool(steps)
    assert work.decode() == [second(number)[0] for number in range(3)]


def unescaped(text):
    return re.sub(r"\\x(..)|\\u(....)", lambda code: chr(int(code[1] or code[2], 16)), text)


def test_any_name_passes_through_every_format(work):
    raw = [b"<%c>" % byte for byte in range(256)]
    raw += [b"cut" + "\U0001f600".encode()[:size] for size in range(1, 5)]
    raw += [b"a\r\nb\n", b"x\xed\xa0\x80\xc0\xaf", b"y" + b'\xff,"\n' * (1 << 18), b"z" * (1 << 20)]
    names = [name.decode("utf-8", "surrogateescape") for name in raw]
    work.trace.write_bytes(forge.trace_of([mark(i, name=name) for i, name in enumerate(names)]))
    assert [r["name"] for r in work.decode()] == names
    assert [unescaped(row["name"]) for row in csv_rows(work)] == names
    for line, name in zip(text_lines(work), names, strict=True):
        assert line.isprintable() and name in unescaped(line)


def test_a_captured_name_of_1_mib(work):
    name = "_Z" + "long\udcff\n" * 174763
    work.capture([KERNEL | {"name": name}])
    assert [(r["name"], r["demangled"]) for r in work.decode()] == [(name, name)]


def test_info_keeps_odd_text_as_text(work):
    odd = '\x1b[2J\n"\u202e'
    notes = [{"kind": "warning", "message": odd}, {"kind": "device", "id": 0, "name": odd}]
    work.trace.write_bytes(forge.trace(forge.metadata(**{odd: odd}), *forge.segment(notes)))
    info = work.info()
    assert (info["metadata"], info["warnings"], info["devices"]) == (
        {odd: odd},
        [odd],
        ["0: " + odd],
    )
    text = work.run(GTRACE, "info", work.trace).stdout
    assert text.replace("\n", "").isprintable() and unescaped(text).count(odd) == 4


def test_unknown_numbers_stay_numbers(work):
    call = {key: value for key, value in CALL.items() if key != "api"}
    work.capture([call | {"cbid": 54321}, COPY | {"copyKind": 200}])
    decoded = {r["kind"]: r for r in work.decode()}
    assert (decoded["runtime"]["cbid"], decoded["runtime"]["name"]) == (54321, "54321")
    assert decoded["memcpy"]["copy_kind"] == "200"
    assert {row["name"] or row["copy_kind"] for row in csv_rows(work)} == {"54321", "200"}
    assert re.search("54321.*copy_kind=200", "".join(text_lines(work)))


def test_an_unknown_kind_is_printed_and_counted(work):
    item = {"kind": "kind_987", "start": EPOCH, "end": EPOCH + 1, "novelty": 3}
    work.trace.write_bytes(forge.trace_of([item]))
    assert work.decode() == [item] and work.info()["kinds"] == {"kind_987": 1}
    assert re.search("kind_987 .*novelty=3", text_lines(work)[0])


def opened(offset, name, thread=1):
    return {"kind": "range_open", "start": EPOCH + offset, "thread_id": thread, "name": name}


def ended(item, end):
    return item | {"kind": "range", "end": end and EPOCH + end}


def test_only_ranges_that_never_ended_show_as_open(work):
    epoch, step, twin = opened(0, "epoch"), opened(5, "step"), opened(5, "twin", thread=2)
    nested, quick, last = opened(0, "nested"), opened(7, "quick"), opened(50, "last")
    segments = [
        [epoch, nested, step, twin, quick, ended(quick, 9)],
        [ended(step, 20), ended(nested, 30), last],
        [ended(last, 0)],
    ]
    work.trace.write_bytes(forge.trace_of(*segments, finished=False))
    wanted = [ended(quick, 9), ended(step, 20), ended(nested, 30), ended(last, 0)]
    wanted += [ended(epoch, 0), ended(twin, 0)]
    assert work.decode(status=3) == work.decode("-k", "range", status=3) == wanted
    assert work.decode("-n", "twin", status=3) == [ended(twin, 0)]
    assert work.decode("--to", "1s", status=3) == wanted
    assert work.decode("-k", "range_open", status=3) == [epoch, nested, step, twin, quick, last]
    assert [(r["kind"], r["name"], r["end"]) for r in csv_rows(work, 3)] == [
        ("range", r["name"], str(r["end"])) for r in wanted
    ]
    assert text_lines(work, status=3)[-2].split()[:3] == ["0.000000000", "?", "range"]


def test_more_open_ranges_than_are_kept_are_all_shown(work):
    items = [opened(number, "n" * (1 << 20)) for number in range(40)]
    work.trace.write_bytes(forge.trace_of(items))
    assert work.decode() == [ended(item, 0) for item in items]
