"""Workloads for the simulator's player, and what gtdecode should print for them.

A record is a dict: "kind", then members of NVIDIA's struct under their C names.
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
}


def write(path, records):
    def pair(key, value):
        if key == "name":
            value = quote_from_bytes(value.encode("utf-8", "surrogateescape"))
        return f" {key}={value}"

    with open(path, "w") as script:
        for record in records:
            pairs = (pair(k, v) for k, v in record.items() if k not in NOT_PLAYED and v is not None)
            script.write(record["kind"] + "".join(pairs) + "\n")
    return path


def json_key(member):
    member = member.replace("ID", "Id").replace("IPC", "Ipc")
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), member)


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
        elif key == "api":
            members["name"] = re.sub(r"_v\d{4,5}$", "", value)
        elif key not in DIRECTIONS | NOT_PLAYED:
            members[json_key(key)] = value
    return members | record.get("expect", {})


def assert_same(decoded, records):
    """In any order: every member played comes back, and every other member is blank."""
    blank = [0, None, [], "0" * 32, *(words[0] for words in [CACHE, *WORDS.values()])]

    def essence(members, derived=()):
        return repr(
            sorted((k, v) for k, v in members.items() if v not in blank and k not in derived)
        )

    wanted = [expected(record) for record in records]
    # Sources give an API call's name or its number, not always both.
    has_both = all(
        "cbid" in m and "name" in m for m in wanted if m["kind"] in ("runtime", "driver")
    )
    derived = {"demangled"} if has_both else {"demangled", "cbid"}
    got = Counter(essence(members, derived) for members in decoded)
    want = Counter(essence(members, derived) for members in wanted)
    assert got == want, f"missing {list(want - got)[:1]}\nunexpected {list(got - want)[:1]}"
