"""The parser of perf's records: on a real `perf record` file against `perf script`, and on records
built by perf_event_open(2)'s description, for what needs hardware counters."""

import json
import random
import re
import shutil
import struct
import subprocess

import pytest
from support import samples

SAMPLE_TYPES = """ip tid time addr read callchain id cpu period stream_id raw branch_stack regs_user
    stack_user weight data_src identifier transaction regs_intr phys_addr aux cgroup data_page_size
    code_page_size weight_struct""".split()  # noqa: SIM905
ALL_TYPES = set(SAMPLE_TYPES) - {"weight"}
ENABLED, RUNNING, WITH_ID, GROUP, LOST = (1 << bit for bit in range(5))
HARDWARE_INDEX, BRANCH_COUNTERS = 1 << 17, 1 << 19
SAMPLE, SWITCH = 9, 14
# The members of perf_branch_entry's third word, with their widths.
BRANCH_BITS = {"mispredicted": 1, "predicted": 1, "in_transaction": 1, "aborted": 1, "cycles": 16}
BRANCH_BITS |= {"type": 4, "speculation": 2, "new_type": 4, "privilege": 3}

needs_perf = pytest.mark.skipif(not shutil.which("perf"), reason="needs perf")


def parse(work, attributes, records, *trace):
    (work.folder / "records").write_bytes(attributes + b"".join(records))
    with (work.folder / "records").open("rb") as stdin:
        printed = work.run(samples.PROGRAMS / "parse", *trace, popen={"stdin": stdin}).stdout
    return [json.loads(line) for line in printed.splitlines()]


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def record_of(kind, body, misc=2):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


class Built:
    """A software event's attributes, and a sample of it with random values."""

    def __init__(self, types, seed=0, read_format=31, branch_options=HARDWARE_INDEX, length=3):
        self.random, self.length = random.Random(seed), length
        self.read_format, self.branch_options = read_format, branch_options
        self.expected = {}
        mask = sum(1 << SAMPLE_TYPES.index(name) for name in types)
        self.attributes = struct.pack(
            "<IIQQQQ32xQQIiQ24x",
            1,
            128,
            0,
            1,
            mask,
            read_format,
            branch_options,
            0b1011,
            64,
            0,
            0b110,
        )
        simple = {"addr": "address", "identifier": "id", "data_src": "data_source"}
        simple["phys_addr"] = "physical_address"
        order = """identifier ip tid time addr id stream_id cpu period read callchain raw
            branch_stack regs_user stack_user weight weight_struct data_src transaction regs_intr
            phys_addr cgroup data_page_size code_page_size aux"""
        self.body = b""
        for name in filter(types.__contains__, order.split()):
            put = getattr(self, f"put_{name}", None)
            self.body += put() if put else self.number(simple.get(name, name))
        self.record = record_of(SAMPLE, self.body)

    def number(self, name, size=8):
        value = self.expected.setdefault(name, self.random.getrandbits(8 * size - 2))
        return value.to_bytes(size, "little")

    def array(self, name, count):
        self.expected[name] = [self.random.getrandbits(47) for _ in range(count)]
        return words(*self.expected[name])

    def blob(self, name, size):
        self.expected[name] = self.random.randbytes(size).hex()
        return bytes.fromhex(self.expected[name])

    def put_tid(self):
        return self.number("pid", 4) + self.number("tid", 4)

    def put_cpu(self):
        return self.number("cpu", 1) + bytes(7)

    def put_read(self):
        chosen = self.read_format
        times = self.number("time_enabled") if chosen & ENABLED else b""
        times += self.number("time_running") if chosen & RUNNING else b""
        present = [True, chosen & WITH_ID, chosen & LOST]
        counters = self.expected["counters"] = [
            [self.random.getrandbits(60) + 1 if there else 0 for there in present]
            for _ in range(self.length if chosen & GROUP else 1)
        ]
        packed = b"".join(words(*filter(None, counter)) for counter in counters)
        if chosen & GROUP:
            return words(len(counters)) + times + packed
        return packed[:8] + times + packed[8:]

    def put_callchain(self):
        return words(self.length) + self.array("callchain", self.length)

    def put_raw(self):
        return struct.pack("<I", 8 * self.length + 4) + self.blob("raw", 8 * self.length + 4)

    def put_branch_stack(self):
        packed, counters = words(self.length), b""
        if self.branch_options & HARDWARE_INDEX:
            packed += self.number("hardware_index")
        self.expected["branches"] = []
        for _ in range(self.length):
            branch, flags, shift = {"counters": 0}, 0, 0
            for name, width in BRANCH_BITS.items():
                branch[name] = self.random.getrandbits(width)
                flags, shift = flags | branch[name] << shift, shift + width
            new_type = branch.pop("new_type")
            if branch["type"] == 15:  # which says that the type is among the newer ones
                branch["type"] = 16 + new_type
            branch |= {"from": self.random.getrandbits(47), "to": self.random.getrandbits(47)}
            packed += words(branch["from"], branch["to"], flags)
            if self.branch_options & BRANCH_COUNTERS:
                branch["counters"] = self.random.getrandbits(64)
                counters += words(branch["counters"])
            self.expected["branches"].append(branch)
        return packed + counters

    def registers(self, name, count):
        abi = self.expected[name + ".abi"] = 2 if self.length else 0
        return words(abi) + self.array(name, count if abi else 0)

    def put_regs_user(self):
        return self.registers("user_registers", 3)

    def put_regs_intr(self):
        return self.registers("interrupt_registers", 2)

    def put_stack_user(self):
        filled = self.blob("user_stack", min(8 * self.length, 64))
        return words(64) + filled.ljust(64, b"?") + words(len(filled)) if filled else words(0)

    def put_weight_struct(self):
        return self.number("weight", 4) + self.number("weight2", 2) + self.number("weight3", 2)

    def put_aux(self):
        return words(8 * self.length) + self.blob("aux", 8 * self.length)


def assert_parses(work, built):
    (parsed,) = parse(work, built.attributes, [built.record])
    expected = built.expected | {"parsed": True, "type": SAMPLE, "misc": 2}
    assert {key: value for key, value in parsed.items() if value or key in expected} == expected


def test_each_field_alone_and_all_together(work):
    for name in SAMPLE_TYPES:
        assert_parses(work, Built({name}))
    for length in [0, 1, 40]:
        options = HARDWARE_INDEX | BRANCH_COUNTERS
        assert_parses(work, Built(ALL_TYPES, branch_options=options, length=length))


def test_every_read_format_among_random_choices_of_fields(work):
    for seed in range(64):
        choose = random.Random(seed)
        types = {"read", *choose.sample(SAMPLE_TYPES, choose.randrange(len(SAMPLE_TYPES)))}
        types -= {choose.choice(["weight", "weight_struct"])}
        options = choose.choice([0, HARDWARE_INDEX]) | choose.choice([0, BRANCH_COUNTERS])
        assert_parses(work, Built(types, seed, seed % 32, options, choose.randrange(9)))


def test_a_sample_without_branches_may_lack_their_index(work):
    attributes = Built({"branch_stack", "data_src"}).attributes
    (parsed,) = parse(work, attributes, [record_of(SAMPLE, words(0, 77))])
    assert parsed["parsed"] and parsed["data_source"] == 77 and parsed["branches"] == []


def test_short_long_and_damaged_records_are_refused_or_stay_in_bounds(work):
    built = Built(ALL_TYPES, branch_options=HARDWARE_INDEX | BRANCH_COUNTERS)
    body = built.body
    wrong_size = [body[:size] for size in range(len(body))] + [body + bytes(8)]
    parsed = parse(work, built.attributes, [record_of(SAMPLE, body) for body in wrong_size])
    assert len(parsed) == len(wrong_size) and not any(sample["parsed"] for sample in parsed)
    damaged = [
        record_of(SAMPLE, body[:at] + words(value) + body[at + 8 :])
        for at in range(0, len(body), 8)
        for value in (2**64 - 1, 2**61, 2**32, 65)
    ]
    assert {sample["parsed"] for sample in parse(work, built.attributes, damaged)} == {True, False}


def test_every_field_reaches_the_trace(work):
    built = Built(ALL_TYPES, branch_options=BRANCH_COUNTERS, length=60)
    parse(work, built.attributes, [built.record], work.trace)
    trace, expected = samples.Trace(work.trace), built.expected
    renamed = {"thread_id": "tid", "event_id": "id", "event_stream_id": "stream_id"}
    renamed |= {"stack_memory": "user_stack", "from_address": "from", "to_address": "to"}
    expected |= {"count": expected["counters"][0][0], "in_kernel": 0, "kind": "cpu_sample"}
    expected["callchain"] = words(*expected["callchain"]).hex()
    (sample,) = trace.samples
    for name in ("registers", "interrupt_registers"):
        given = expected[name if name in expected else "user_registers"]
        assert sample.pop(name)[: len(given)] == given
    del sample["stack"], sample["calls"]
    assert len(sample) >= 25 and sample == {key: expected[renamed.get(key, key)] for key in sample}
    types = {1: "conditional", 4: "call", 6: "return", 12: "interrupt", 17: "data_fault"}
    branches = work.decode("--kind", "cpu_branch")
    for age, (branch, given) in enumerate(zip(branches, expected["branches"], strict=True)):
        given |= {
            "kind": "cpu_branch",
            "age": age,
            "time": expected["time"],
            "tid": expected["tid"],
        }
        given["type"] = types.get(given["type"], branch["type"])
        assert branch == {key: given[renamed.get(key, key)] for key in branch}
    assert len({branch["type"] for branch in branches} & set(types.values())) >= 4


@needs_perf
def test_perf_reads_a_built_record_as_we_do(work):
    """Which shows that the records above are built as perf expects."""
    built = Built(ALL_TYPES - {"aux", "raw"}, read_format=ENABLED | RUNNING | WITH_ID | GROUP)
    (ours,) = parse(work, built.attributes, [built.record])
    event = record_of(64, built.attributes + words(ours["id"]))
    dump = subprocess.run(
        ["perf", "script", "-D", "-i", "-"],
        input=b"PERFILE2" + words(16) + event + built.record,
        capture_output=True,
        check=False,
    ).stdout.decode(errors="replace")
    expected = [
        f"{ours['pid']}/{ours['tid']}: {ours['ip']:#x} period",
        f"period: {ours['period']} addr: {ours['address']:#x}",
        f"weight: {ours['weight']},{ours['weight2']:#x},",  # on x86, perf 6.1 drops the third
        f"data_src: {ours['data_source']:#x}",
        f"phys_addr: {ours['physical_address']:#x}",
        f"transaction: {ours['transaction']:x}",
        f"time enabled {ours['time_enabled']:016x}",
        f"time running {ours['time_running']:016x}",
        f"ustack: size {len(ours['user_stack']) // 2},",
        *(f"id {event_id:016x}, value {value:016x}" for value, event_id, _ in ours["counters"]),
        *(f"{number}: {ip:016x}" for number, ip in enumerate(ours["callchain"])),
        *(f"0x{value:016x}" for value in ours["user_registers"] + ours["interrupt_registers"]),
    ]
    for branch in ours["branches"]:
        letters = zip(
            "MPAT", ["mispredicted", "predicted", "aborted", "in_transaction"], strict=True
        )
        flags = "".join(letter if branch[name] else " " for letter, name in letters)
        expected.append(
            f"{branch['from']:016x} -> {branch['to']:016x} {branch['cycles']} cycles {flags}"
        )
    assert [text for text in expected if text not in dump] == []


def read_perf_file(path):
    """Its first event's attributes, and the kernel's records."""
    data = path.read_bytes()
    attributes_at, _, at, size = struct.unpack_from("<4Q", data, 24)
    records, end = [], at + size
    while at < end:
        kind, _, size = struct.unpack_from("<IHH", data, at)
        if kind in (SAMPLE, SWITCH):
            records.append(data[at : at + size])
        at += size
    return data[attributes_at:][:128], records


@needs_perf
@pytest.mark.skipif(not samples.allowed(), reason="perf events are forbidden")
@pytest.mark.parametrize(
    "options", ["-e cpu-clock:u -F 999 --call-graph dwarf,512", "-e page-faults:u -c 7 -g -R"]
)
def test_a_real_file_parses_as_perf_script_prints_it(work, options):
    options += " -k monotonic -d -W -P -I --user-regs --sample-cpu --sample-identifier"
    options += " --user-callchains --code-page-size --switch-events --transaction --no-buildid"
    steps = ["spin=30", "nap=3", "touch=300", "thread=10", "join"]
    work.run("perf", "record", "-q", "-o", "perf.data", *options.split(), samples.BUSY, *steps)
    fields = "pid,tid,cpu,time,period,ip,addr,iregs,uregs,weight,data_src,code_page_size"
    script = work.run("perf", "script", "-G", "--ns", "--show-switch-events", "-F", fields).stdout
    parsed = parse(work, *read_perf_file(work.folder / "perf.data"))
    assert {record["type"] for record in parsed} == {SAMPLE, SWITCH} and len(parsed) > 30
    parsed.sort(key=lambda record: record["time"])
    for ours, line in zip(parsed, script.splitlines(), strict=True):
        seconds, nanoseconds = divmod(ours["time"], 10**9)
        pattern = (
            rf" *{ours['pid']}/{ours['tid']} +\[0*{ours['cpu']}\] +{seconds}\.{nanoseconds:09}: +"
        )
        if ours["type"] == SWITCH:
            pattern += "PERF_RECORD_SWITCH " + ("OUT" if ours["misc"] & 1 << 13 else "IN") + ".*"
        else:
            pattern += rf"{ours['period']} +{ours['address']:x} +{ours['data_source']:x} \|.* "
            pattern += rf"{ours['weight']} +{ours['ip']:x}"
            for values in (ours["interrupt_registers"], ours["user_registers"]):
                pattern += " +ABI:2" + "".join(rf" +\w+:0x{value:x}" for value in values)
            size = ours["code_page_size"]
            pattern += rf" +({size >> 10}K|{size >> 20}M) *" if size else " +N/A *"
        assert re.fullmatch(pattern, line)
