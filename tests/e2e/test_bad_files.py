"""Files with good checksums and bad content: past the format's limits, or built to be costly."""

import resource
from dataclasses import replace

import pytest
from support import forge, harness
from support import second_reader as spec
from support.forge import definitions, layout, name, records, sized, varints
from support.harness import GTDECODE, GTRACE
from support.workloads import EPOCH

MIB = 1 << 20
GOOD = {"kind": "mark", "start": EPOCH, "name": "good"}
PLAIN = layout("plain", 8, 0, [])
TEMPLATE = varints(0, 0) + bytes(8)


def fields(count, **each):
    return [{"name": f"f{number}", "offset": 0} | each for number in range(count)]


def words(count, per_field):
    return b"".join(varints(0, *divmod(n, per_field)) + name("w") for n in range(count))


def rows(count, columns=0):
    column = varints(0, 1, spec.DELTA) + sized(forge.stream(bytes(count)))
    chunk = records([0] * count, {})
    chunk.payload += varints(0, count, columns) + column * columns
    return [definitions(PLAIN, templates=TEMPLATE), chunk]


def ticking(tick):
    streams = [b"\0", b"", b"\0", b""]
    data = varints(tick) + b"".join(map(forge.stream, streams))
    chunk = records([0], {})
    chunk.payload += varints(0, 1, 1, 0, 8, spec.START) + sized(data)
    return [
        definitions(layout("timed", 8, spec.WORK, fields(1, role=1)), templates=TEMPLATE),
        chunk,
    ]


def long_strings(size):
    whole, rest = divmod(size, 2 * MIB)
    sizes = [2 * MIB - 3] * whole + [0] * rest
    return [sized(bytes(each)) for each in sizes]


# Each makes the chunks of a segment that holds so many of something.
LIMITS = {
    "stream": (32 * MIB, lambda n: [definitions(strings=b"".join(long_strings(n)))]),
    "segment": (
        64 * MIB,
        lambda n: [definitions(strings=s, definitions=i) for i, s in enumerate(long_strings(n))],
    ),
    "records": (65536, rows),
    "values": (32768, lambda n: rows(n, 32)),
    "columns": (512, lambda n: rows(1, n)),
    "layouts": (256, lambda n: [definitions(PLAIN * n)]),
    "templates": (32768, lambda n: [definitions(PLAIN, templates=TEMPLATE * n)]),
    "strings": (MIB, lambda n: [definitions(strings=bytes(n))]),
    "string": (4 * MIB, lambda n: [definitions(strings=sized(bytes(n)))]),
    "record": (256, lambda n: [definitions(layout("big", 8 * n, 0, []))]),
    "fields": (256, lambda n: [definitions(layout("wide", 8, 0, fields(n)))]),
    "name": (127, lambda n: [definitions(layout("k" * n, 8, 0, []))]),
    "words": (4096, lambda n: [definitions(layout("k", 8, 0, fields(1)), words(n, n))]),
    "all_words": (65536, lambda n: [definitions(layout("k", 8, 0, fields(17)), words(n, 4096))]),
    "tick": (MIB, ticking),
    "metadata": (1024, lambda n: [forge.metadata(**{f"k{i}": "" for i in range(n)})]),
}


def capped(work, *command, status, mib=256):
    """Sanitizers need terabytes of addresses, so with them only the outcome is checked."""

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (mib * MIB, mib * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    options = {"preexec_fn": limit} if harness.SANITIZER == "none" else {}
    return work.run(*command, work.trace, status=status, popen=options)


@pytest.mark.parametrize("what", LIMITS)
def test_a_limit_can_be_reached_but_not_passed(work, what):
    most, make = LIMITS[what]
    for count, status in [(most, 0), (most + 1, 3)]:
        work.trace.write_bytes(forge.trace(*make(count), *forge.segment([GOOD])))
        for command in ([GTDECODE], [GTRACE, "info"]):
            ran = capped(work, *command, status=status)
            assert "mark" in ran.stdout and ("damaged in 1 place" in ran.stderr) == bool(status)


@pytest.mark.parametrize(
    "chunks",
    [
        lambda: [forge.Chunk(spec.DEFINITIONS, varints(1 << 40) + sized(b"x"))],
        lambda: [forge.Chunk(spec.DEFINITIONS, bytes(32 * MIB + 1))],
        lambda: [definitions(strings=varints(1 << 62))],
        lambda: [definitions(layout("k", 8, 0, fields(1, offset=1)))],
        lambda: [definitions(layout("k\x1b", 8, 0, []))],
        lambda: [definitions(layout("k", 8, 0, fields(1)), words(1, 1) * 2)],
        lambda: [rows(1)[0], records([1], {0: (1, {})})],
        lambda: [rows(1)[0], records([0, 0], {0: (1, {})})],
        lambda: [rows(1)[0], records([0, 0], {0: (3, {})}, records=3)],
        lambda: [rows(1)[0], records([0], {0: (1, {})}, records=2)],
    ],
    ids=["stream", "payload", "string", "field", "name", "word", "id", "few", "many", "count"],
)
def test_a_chunk_that_lies_is_damage(work, chunks):
    work.trace.write_bytes(forge.trace(*chunks(), *forge.segment([GOOD])))
    ran = capped(work, GTDECODE, "-f", "jsonl", status=3, mib=24)
    assert ran.stdout.count("\n") == 1 and "good" in ran.stdout and "damaged" in ran.stderr


@pytest.mark.parametrize("fault", ["missing", "repeated", "totals"])
def test_well_sealed_chunks_that_do_not_add_up(work, fault):
    first, chunk = forge.segment([GOOD])
    sealer = forge.Sealer()
    data = forge.FILE_HEADER + sealer.seal(first, chunk)
    if fault == "totals":
        sealer.segments[-1][1].append(chunk)
    else:
        data += sealer.seal(replace(chunk, sequence=3 if fault == "missing" else 1))
    work.trace.write_bytes(data + sealer.closing())
    assert work.decode(status=3) == [GOOD] * (2 if fault == "missing" else 1)
    assert work.info(status=3)["damaged_places"] == 1


def test_records_in_a_chunk_of_unknown_type_are_missed(work):
    sealer, (first, chunk) = forge.Sealer(), forge.segment([GOOD])
    data = forge.FILE_HEADER + sealer.seal(first, replace(chunk, type=77))
    sealer.segments[-1][1].append(chunk)
    work.trace.write_bytes(data + sealer.closing())
    assert work.info(status=3)["damaged_places"] == 1


def test_a_hole_of_a_terabyte(work):
    sealer = forge.Sealer()
    with open(work.trace, "wb") as file:
        file.write(forge.FILE_HEADER + sealer.seal(*forge.segment([GOOD])))
        sealer.offset = file.seek(1 << 40)
        file.write(sealer.seal(*forge.segment([GOOD])))
    assert capped(work, GTDECODE, status=3).stdout.count("good") == 2
    work.trace.unlink()


def test_a_line_past_its_limit_is_refused(work):
    wide = layout("wide", 8, 0, fields(256, type=spec.TEXT))
    template = varints(0, 0) + (1).to_bytes(8, "little")
    first = definitions(wide, b"", sized(b"x" * 4 * MIB), template)
    for columns in ({}, {0: [1]}):
        work.trace.write_bytes(forge.trace(first, records([0], {0: (1, columns)})))
        ran = capped(work, GTDECODE, "-f", "jsonl", status=2)
        assert ran.stdout == "" and "longer than the limit of 64" in ran.stderr


def test_info_summarises_a_flood_of_warnings(work):
    warnings = [{"kind": "warning", "message": "w" * 4 * MIB}] * 60000
    warnings += [{"kind": "warning", "message": str(number)} for number in range(5000)]
    work.trace.write_bytes(forge.trace_of(warnings))
    lines = capped(work, GTRACE, "info", status=0, mib=64).stdout.splitlines()
    assert max(map(len, lines)) < 1100 and len(lines) < 4200 and "(others)" in lines[-1]


def doubling(levels):
    """Template arguments in which each type is a pair of the one before."""

    def substitution(number):
        return "S" + "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[number] + "_"

    return "1pIiiE" + "".join(f"S_I{substitution(n) * 2}E" for n in range(levels))


@pytest.mark.parametrize(
    "symbol",
    ["_Z1f" + doubling(35), "_Z1fDpFv" + doubling(35) + "E", "_Z1f" + "P" * 8000 + "i"],
    ids=["output", "pack", "depth"],
)
def test_a_name_that_explodes_is_left_mangled(work, symbol):
    kernel = {"kind": "concurrent_kernel", "start": EPOCH}
    work.trace.write_bytes(
        forge.trace_of([kernel | {"name": f"{symbol}.{n}"} for n in range(3000)])
    )
    assert capped(work, GTDECODE, status=0).stdout.count(symbol) == 3000
