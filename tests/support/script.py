"""Workloads for the simulator's player, and what gtdecode should print for them.

A record is a dict: "kind", then members of NVIDIA's struct under their C names, with dots
for nested ones. A blob is bytes, and an array is a list of 8-byte numbers.
"""

import re
from collections import Counter
from urllib.parse import quote_from_bytes

# Keys that direct the player or the checks, and are no members.
DIRECTIONS = {"thread", "runs_for", "api"}
NOT_PLAYED = {"kind", "expect"}

MEMORY = ["unknown", "pageable", "pinned", "device", "array", "managed", "device_static"]
MEMORY += ["managed_static"]
COPY = ["unknown", "htod", "dtoh", "htoa", "atoh", "atoa", "atod", "dtoa", "dtod", "htoh", "ptop"]
CACHE = ["none", "shared", "l1", "equal"]
PARTITIONED = ["unknown", "not_supported", "off", "on"]
LAUNCH = ["regular", "cooperative_single_device", "cooperative_multi_device", "cbl_commandlist"]
UNIFIED_MEMORY = ["unknown", "bytes_transfer_htod", "bytes_transfer_dtoh", "cpu_page_fault_count"]
UNIFIED_MEMORY += ["gpu_page_fault", "thrashing", "throttling", "remote_map", "bytes_transfer_dtod"]
WORDS = {
    "copyKind": COPY,
    "srcKind": MEMORY,
    "dstKind": MEMORY,
    "memoryKind": MEMORY,
    "sharedMemoryConfig": ["default_bank_size", "four_byte_bank_size", "eight_byte_bank_size"],
    "partitionedGlobalCacheRequested": PARTITIONED,
    "partitionedGlobalCacheExecuted": PARTITIONED,
    "launchType": LAUNCH,
    "shmemLimitConfig": ["default", "optin"],
    "channelType": ["invalid", "compute", "async_memcpy"],
    "clusterSchedulingPolicy": ["default", "spread", "load_balancing"],
    "computeApiKind": ["unknown", "cuda", "cuda_mps"],
    "cigMode": ["none", "cig", "cig_fallback"],
    "flag": ["unknown", "default", "non_blocking", "null"],
    "executionModel": ["unknown", "simt", "tile", "hybrid"],
    "type": [
        "unknown",
        "event_synchronize",
        "stream_wait_event",
        "stream_synchronize",
        "context_synchronize",
    ],
    "memoryOperationType": ["invalid", "allocation", "release"],
    "counterKind": UNIFIED_MEMORY,
}


def write(path, records):
    def pair(key, value):
        if isinstance(value, str) and key != "api":
            value = quote_from_bytes(value.encode("utf-8", "surrogateescape"))
        elif isinstance(value, bytes):
            value = value.hex()
        elif isinstance(value, list):
            value = ",".join(map(str, value))
        return f" {key}={value}"

    with open(path, "w") as script:
        for record in records:
            pairs = (pair(k, v) for k, v in record.items() if k not in NOT_PLAYED and v is not None)
            script.write(record["kind"] + "".join(pairs) + "\n")
    return path


def json_key(member):
    member = re.sub("ID|IPC|PC", lambda capitals: capitals[0].title(), member.split(".")[-1])
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), member).lstrip("_")


def expected(record):
    """The JSON members that a record's given members should turn into."""
    members = {"kind": record["kind"]}
    for key, value in record.items():
        if key in WORDS:
            members[json_key(key)] = WORDS[key][value]
        elif key == "cacheConfig":
            members["cache_config_requested"] = CACHE[value & 15]
            members["cache_config_executed"] = CACHE[value >> 4]
        elif key == "flags":
            word = "concurrent_kernels" if record["kind"] == "device" else "async"
            members["flags"] = [word] if value else []
        elif key in ("uuid", "migUuid"):
            members[json_key(key)] = value.to_bytes(16, "little").hex()
        elif isinstance(value, bytes):
            members[json_key(key).removeprefix("p_")] = value.hex()
        elif key == "api":
            members["name"] = re.sub(r"_v\d{4,5}$", "", value)
        elif key not in DIRECTIONS | NOT_PLAYED:
            members[json_key(key)] = value
    return members | record.get("expect", {})


def assert_same(decoded, records):
    """In any order: every member played comes back, and every other member is blank."""
    blank = [0, None, [], "0" * 32, [0] * 5, *(words[0] for words in [CACHE, *WORDS.values()])]

    def essence(members, derived=()):
        return repr(
            sorted((k, v) for k, v in members.items() if v not in blank and k not in derived)
        )

    wanted = [expected(record) for record in records]
    # Sources give an API call's name or its number, not always both.
    has_both = all(
        "cbid" in m and "name" in m for m in wanted if m["kind"] in ("runtime", "driver")
    )
    derived = {"demangled", "result"} | (set() if has_both else {"cbid"})
    got = Counter(essence(members, derived) for members in decoded)
    want = Counter(essence(members, derived) for members in wanted)
    assert got == want, f"missing {list(want - got)[:1]}\nunexpected {list(got - want)[:1]}"
