"""Every record kind on the simulator, and the lists that choose among them.

Under the address sanitizer these also show that each block which CUPTI gives away is freed once:
the simulator allocates them at their exact size and never frees them.
"""

import functools
import random
import re
import struct

import pytest
from sim.headers import Headers
from support import harness, script

OLDEST, NEWEST = harness.RELEASES[0], harness.RELEASES[-1]


@functools.cache
def headers_of(release):
    headers = Headers(harness.DEPS / "cupti" / release / "include")
    return headers, headers.kinds(), headers.constants("CUpti_ActivityKind")


def round_trip(work, records, release, **variables):
    """Each record, with all those of its kind that came back: buffers arrive in no set order."""
    numbers = headers_of(release)[2]
    # By number, so that no rule about names gets in the way.
    kinds = {f"kind_{numbers['CUPTI_ACTIVITY_KIND_' + r['kind'].upper()]}" for r in records}
    work.capture(records, release=release, GTRACE_KINDS=",".join(kinds), **variables)
    decoded = [r for r in work.decode() if r["kind"] != "warning"]
    assert sorted(r["kind"] for r in decoded) == sorted(r["kind"] for r in records)
    return [(r, [d for d in decoded if d["kind"] == r["kind"]]) for r in records]


def at_random(rng, headers, member, declared):
    """A value for the script, and a test of what is printed for it."""
    if "char" in declared:
        text = rng.choice([None, "", f"{member} {rng.random()}", 'é,"%'])
        return text, lambda printed: printed == text
    if declared == "CUuuid":
        return [1, 2], lambda printed: printed == struct.pack("<QQ", 1, 2).hex()
    if constants := headers.constants(declared):
        names = [n for n in constants if not re.search("_(FORCE_INT|COUNT|SIZE|MASK)$", n)]
        name = rng.choice(names)
        return constants[name], lambda printed: name.endswith("_" + printed.upper())
    bits, count = re.fullmatch(r"\D*(\d*)[^[]*(?:\[(\d+)\])?", declared).groups()
    numbers = [rng.getrandbits(int(bits or 32) - 1) | 1 for _ in range(int(count or 1))]
    if not count:
        # Some numbers are enums by their comments alone; one with no word prints as it is.
        number = numbers[0] | 64
        return number, lambda printed: printed in (number, str(number))
    packed = b"".join(n.to_bytes(int(bits) // 8, "little") for n in numbers)
    return [n for (n,) in struct.iter_unpack("<Q", packed)], lambda printed: printed == numbers


def is_plain(kind, member, declared):
    """The cases below have the unions, flags and blobs."""
    is_blob = "*" in declared and "char" not in declared
    is_flags = member == "flags" or (kind == "nvlink" and member.startswith(("flag", "portDev")))
    return not ("." in member or is_blob or is_flags or member == "cacheConfig")


@pytest.mark.parametrize("release", harness.RELEASES)
def test_every_plain_member_of_every_kind(work, release):
    headers, kinds, _ = headers_of(release)
    rng = random.Random(release)
    records = []
    for name in [name for name in kinds if name != "kernel"] * 8:
        drawn = {
            member: at_random(rng, headers, member, declared)
            for member, declared in kinds[name].members.items()
            if is_plain(name, member, declared)
        }
        tests = {member: test for member, (_, test) in drawn.items()}
        records.append(
            {m: value for m, (value, _) in drawn.items()} | {"kind": name, "expect": tests}
        )
    for record, decoded in round_trip(work, records, release):
        tests = [(script.json_key(member), test) for member, test in record["expect"].items()]
        assert any(all(test(d[key]) for key, test in tests) for d in decoded), record


def case(kind, given, shown, hidden="", releases=harness.RELEASES):
    """A record's members, the fields that they must give, and fields that must be left out."""
    return releases, {"kind": kind, **given, "expect": (shown, hidden.split())}


def nested(prefix, **members):
    return {f"{prefix}.{member}": value for member, value in members.items()}


def double(value):
    return struct.unpack("<Q", struct.pack("<d", value))[0]


IN_12 = [release for release in harness.RELEASES if release.startswith("12.")]
IN_13 = [release for release in harness.RELEASES if release.startswith("13.")]
AFTER_12_0, NVLINK_4 = harness.RELEASES[1:], harness.RELEASES[:-1]
THREAD = {"objectKind": 2} | nested("objectId.pt", processId=40, threadId=41)
STREAM = nested("objectId.dcs", deviceId=1, contextId=2, streamId=3)
UUID, UUID_HEX = [0x0706050403020100, 0x0F0E0D0C0B0A0908], bytes(range(16)).hex()
POOL = nested("memoryPoolConfig", address=4096, releaseThreshold=5, utilizedSize=6)
PORTS = struct.pack("<3I", 4, 5, 0xFFFFFFFF)
# fmt: off
CASES = [
    case("runtime", {"returnValue": 2}, {"return_value": 2, "result": "memory_allocation"}),
    case("runtime", {"returnValue": 600}, {"result": "not_ready"}),
    case("driver", {"returnValue": 2}, {"result": "out_of_memory"}),
    case("driver", {}, {"result": "success"}),
    case("name", THREAD, {"process_id": 40, "thread_id": 41}, "device_id context_id stream_id"),
    case("name", THREAD | {"objectKind": 1}, {"process_id": 40}, "thread_id device_id"),
    case("name", STREAM | {"objectKind": 3}, {"device_id": 1}, "process_id context_id stream_id"),
    case("name", STREAM | {"objectKind": 4}, {"device_id": 1, "context_id": 2}, "stream_id"),
    case("overhead", STREAM | {"objectKind": 5}, {"context_id": 2, "stream_id": 3}, "thread_id"),
    case("name", STREAM | {"objectKind": 77}, {"object_kind": "77"}, "process_id device_id"),
    case("marker", {"flags": 2 | 8}, {"flags": ["start", "sync_acquire"]}),
    case("marker", {"flags": 1}, {"flags": ["instantaneous"]}),
    case("marker_data", {"flags": 2, "payloadKind": 0, "payload.metricValueDouble": double(1.5)},
         {"flags": ["color_argb"], "payload_double": 1.5}, "payload_uint64 payload_extended"),
    case("marker_data", {"payloadKind": 4, "payload.metricValueInt64": 2**64 - 3},
         {"payload_int64": -3}, "payload_double payload_extended"),
    case("marker_data", {"payloadKind": 5, "payload.metricValueUtilizationLevel": 8},
         {"payload_utilization_level": "high"}, "payload_int64"),
    case("marker_data", {"payloadKind": 6, "payload.metricValueNvtxExtendedPayload": b"a\0c"},
         {"payload_extended": struct.pack("<QQ3s", 0x1000001, 3, b"a\0c").hex()},
         "payload_uint64", IN_13),
    case("overhead", {"overheadKind": 6 << 16, "overheadData": PORTS},
         {"overhead_kind": "command_buffer_full", "overhead_data": PORTS.hex()}, "", AFTER_12_0),
    # Nothing gives the size of another kind's data, but it is still ours to free.
    case("overhead", {"overheadKind": 1, "overheadData": b"x"}, {"overhead_data": None}, "",
         AFTER_12_0),
    case("environment",
         {"environmentKind": 1} | nested("data.speed", smClock=1410, memoryClock=1215,
                                         pcieLinkGen=4, pcieLinkWidth=16,
                                         clocksThrottleReasons=0x80000004),
         {"sm_clock": 1410, "memory_clock": 1215, "pcie_link_gen": 4, "pcie_link_width": 16,
          "clocks_throttle_reasons": ["sw_power_cap", "unknown"]}, "power fan_speed"),
    case("environment", {"environmentKind": 2, "data.temperature.gpuTemperature": 61},
         {"gpu_temperature": 61}, "sm_clock power"),
    case("environment", {"environmentKind": 3} | nested("data.power", power=250, powerLimit=400),
         {"power": 250, "power_limit": 400}, "sm_clock memory_clock"),
    case("environment", {"environmentKind": 4, "data.cooling.fanSpeed": 30}, {"fan_speed": 30},
         "gpu_temperature"),
    case("memory2", POOL | nested("memoryPoolConfig", memoryPoolType=1, **{"pool.size": 7}),
         {"memory_pool_type": "local", "pool_address": 4096, "pool_release_threshold": 5,
          "pool_utilized_size": 6, "pool_size": 7}, "pool_process_id"),
    case("memory2", nested("memoryPoolConfig", memoryPoolType=2, **{"pool.processId": 8}),
         {"pool_process_id": 8}, "pool_size"),
    case("unified_memory_counter", {"counterKind": 8, "flags": 3}, {"migration_cause": "prefetch"},
         "flags access_type"),
    case("unified_memory_counter", {"counterKind": 4, "flags": 2}, {"access_type": "write"},
         "flags migration_cause"),
    case("unified_memory_counter", {"counterKind": 7, "flags": 3}, {"remote_map_cause": "policy"},
         "flags"),
    case("unified_memory_counter", {"counterKind": 6, "flags": 1}, {"flags": ["in_cpu"]},
         "remote_map_cause"),
    case("nvlink",
         {"typeDev0": 1, "idDev0.uuidDev": UUID, "typeDev1": 2, "flag": 2 | 16}
         | nested("idDev1.npu", index=3, domainId=4),
         {"uuid_dev0": UUID_HEX, "npu_index_dev1": 3, "npu_domain_id_dev1": 4,
          "flag": ["peer_access", "sysmem_atomics"]}, "npu_index_dev0 uuid_dev1 port_dev1"),
    case("nvlink", {"portDev0": [0xFF0504], "portDev1": [0, 0, 0, 9 << 56]},
         {"port_dev0": [4, 5, -1] + [0] * 29, "port_dev1": [0] * 31 + [9]}, "", NVLINK_4),
    case("nvlink", {"typeDev0": 1, "typeDev1": 1, "physicalNvLinkCount": 3, "portDev0": PORTS,
                    "portDev1": PORTS[::-1]},
         {"port_dev0": PORTS.hex(), "port_dev1": PORTS[::-1].hex()}, "", [NEWEST]),
    case("nvlink", {"typeDev0": 1, "portDev0": b""}, {"port_dev0": "", "port_dev1": None}, "",
         [NEWEST]),
    # The pointer for an NPU means nothing, so it must be neither read nor freed.
    case("nvlink", {"typeDev0": 2, "physicalNvLinkCount": 900, "portDev0": b"x"},
         {"physical_nv_link_count": 900}, "port_dev0", [NEWEST]),
    case("pcie", {"type": 0, "id.devId": 2} | nested("attr.gpuAttr", uuidDev=UUID, peerDev=[7]),
         {"dev_id": 2, "uuid_dev": UUID_HEX, "peer_dev": [7] + [0] * 31}, "bridge_id vendor_id"),
    case("pcie",
         {"type": 1, "id.bridgeId": 9}
         | nested("attr.bridgeAttr", secondaryBus=1, deviceId=2, vendorId=3),
         {"bridge_id": 9, "secondary_bus": 1, "bridge_device_id": 2, "vendor_id": 3}, "peer_dev"),
    case("device_attribute", {"flags": 1, "attribute.cu": 10, "value.vInt32": 32},
         {"cu_attribute": "warp_size", "value_int32": 32}, "cupti_attribute value_double"),
    case("device_attribute", {"attribute.cupti": 3, "value.vUint64": 1 << 40},
         {"cupti_attribute": "global_memory_bandwidth", "value_uint64": 1 << 40}, "cu_attribute"),
    case("module", {"cubinSize": 9000, "cubin": b"\x7fELF\0" * 1800},
         {"cubin": "7f454c4600" * 1800}),
    case("concurrent_kernel", {"pAccessPolicyWindow": bytes(range(32))},
         {"access_policy_window": bytes(range(32)).hex()}),
    case("cdp_kernel", {"cacheConfig": 0x21, "name": "_Z5childv"},
         {"cache_config_requested": "shared", "cache_config_executed": "l1",
          "demangled": "child()"}),
    case("device", {"name": "A100", "flags": 1}, {"name": "A100", "flags": ["concurrent_kernels"]}),
    case("device_graph_trace", {"deviceLaunchMode": 2}, {"device_launch_mode": "tail"}, "",
         AFTER_12_0),
    case("green_context", {"workqueueSharingScope": 1},
         {"workqueue_sharing_scope": "green_ctx_balanced"}, "", [NEWEST]),
    case("global_access", {"flags": 0x310}, {"flags": ["load", "cached"], "access_size": 16}, "",
         IN_12),
    case("shared_access", {"flags": 4}, {"flags": [], "access_size": 4}, "", IN_12),
    case("instruction_execution", {"flags": 3 << 1 | 1},
         {"flags": ["value_invalid"], "instruction_class": "integer"}, "", IN_12),
    case("instruction_correlation", {"flags": 2 << 1},
         {"flags": [], "instruction_class": "fp_64"}, "", IN_12),
    case("metric", {"flags": 3, "value.metricValueDouble": double(0.25)},
         {"flags": ["overflowed", "value_invalid"], "value_double": 0.25,
          "value_uint64": double(0.25)}, "", IN_12),
]
# fmt: on


def check_cases(work, release, **variables):
    records = [record for releases, record in CASES if release in releases]
    for record, decoded in round_trip(work, records, release, **variables):
        shown, hidden = record["expect"]
        seen = [{key: d[key] for key in d.keys() & {*shown, *hidden}} for d in decoded]
        assert shown in seen, record


@pytest.mark.parametrize("release", harness.RELEASES)
def test_unions_flags_and_blobs(work, release):
    check_cases(work, release)


def test_a_newer_cupti_has_its_blobs_read_and_nothing_freed(work):
    check_cases(work, NEWEST, SIM_VERSION=150000, LSAN_OPTIONS="detect_leaks=0")


def test_kinds_that_grew_shrank_or_appeared_since_our_tables_are_kept(work):
    """The newest release's records, from a library that claims the version of 13.0."""
    records = [
        {"kind": "cuda_event", "eventId": 5, "graphNodeId": 6, "graphId": 7},
        {"kind": "nvlink", "nvlinkVersion": 8, "bandwidth": 9},
        {"kind": "host_launch", "streamId": 10, "end": 11},
    ]
    grown, shrunk, new = (d for _, (d,) in round_trip(work, records, NEWEST, SIM_VERSION=130001))
    assert (grown["event_id"], grown["unknown_bytes"]) == (5, struct.pack("<QI12x", 6, 7).hex())
    assert shrunk == {"kind": "nvlink", "unknown_bytes": struct.pack("<I64xQ8x", 8, 9).hex()}
    assert new == {"kind": "host_launch", "unknown_bytes": struct.pack("<I32xQ", 10, 11).hex()}


def test_the_leak_sanitizer_sees_a_block_that_is_not_freed(work):
    if "address" not in harness.SANITIZER:
        pytest.skip("needs the address sanitizer")
    record = {"kind": "overhead", "overheadData": bytes(12)}
    with pytest.raises(AssertionError, match="LeakSanitizer: detected memory leaks"):
        round_trip(work, [record] * 100, NEWEST, SIM_VERSION=150000)


MINIMAL = {"concurrent_kernel", "memcpy", "memcpy2", "memset", "device"}
DEFAULT = MINIMAL | {"runtime", "driver", "context", "stream"}


def recorded(work, kinds):
    """The kinds that a list lets through, and the lines about it."""
    everything = [{"kind": name} for name in headers_of(OLDEST)[1]]
    ran = work.capture(everything, release=OLDEST, GTRACE_KINDS=kinds, GTRACE_LOG="warning")
    return set(work.ledger()["delivered"]), ran.stderr.splitlines()


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        ("Minimal", MINIMAL),
        (" default ,\tSYNCHRONIZATION,\n", DEFAULT | {"synchronization"}),
        (
            "Concurrent Kernel,memory-pool,GraphTrace",
            {"concurrent_kernel", "memory_pool", "graph_trace"},
        ),
        ("CUPTI_ACTIVITY_KIND_MEMORY2,cupti_activity_kind_jit", {"memory2", "jit"}),
        (",- driver, -CUPTI_ACTIVITY_KIND_RUNTIME", DEFAULT - {"driver", "runtime"}),
        ("default,-minimal,memset", DEFAULT - MINIMAL | {"memset"}),
        ("marker_data", {"marker", "marker_data"}),
        ("cdp_kernel", {"concurrent_kernel"}),
        ("external_correlation,-driver", {"external_correlation", "runtime"}),
        ("kind_38", {"synchronization"}),
        ("minimal,-concurrent_kernel,kernel", MINIMAL - {"concurrent_kernel"} | {"kernel"}),
    ],
)
def test_lists_as_users_type_them(work, kinds, expected):
    assert recorded(work, kinds) == (expected, [])


@pytest.mark.parametrize(
    ("kinds", "expected", "words"),
    [
        ("memset,kernal", {"memset"}, "'kernal' is not a kind or preset (the nearest is kernel)"),
        ("memset,sync", {"memset"}, "nearest is synchronization"),
        ("memset,Synchronisation", {"memset"}, "nearest is synchronization"),
        ("memset,defualt", {"memset"}, "nearest is default"),
        ("memset,-nvxt", {"memset"}, "nearest is nvtx"),
        ("memset,kind_128", {"memset"}, "'kind_128' is not"),
        ("memset," + "é" * 500, {"memset"}, "is not a kind"),
        ("kernel,minimal", MINIMAL - {"concurrent_kernel"} | {"kernel"}, "; recording kernel"),
        ("concurrent_kernel,kernel", {"concurrent_kernel"}, "exclude each other"),
        ("memset,marker_data,-marker", {"memset"}, "marker_data needs marker"),
        ("all,-all", DEFAULT, "selects nothing"),
    ],
    ids=lambda value: str(value)[:30] if isinstance(value, str) else "",
)
def test_a_doubtful_list_gets_one_line(work, kinds, expected, words):
    got, lines = recorded(work, kinds)
    assert got == expected
    assert len(lines) == 1 and words in lines[0]


def test_all_leaves_out_what_serialises_or_hides(work):
    got, _ = recorded(work, "all")
    assert got > DEFAULT | {"synchronization", "memory2", "overhead", "jit", "nvlink"}
    serial = {"kernel", "pc_sampling", "branch", "global_access", "instruction_execution"}
    assert not got & (serial | {"shared_access", "graph_trace", "event", "module", "cdp_kernel"})
