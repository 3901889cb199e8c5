"""What CUPTI's headers say only in prose: which struct a kind uses, and what its members mean."""

import re
from dataclasses import dataclass, field

PADDING = re.compile(r"(pad|padding|reserved)\d*")
RESERVED_POINTER = re.compile(r"reserved\d*")
OPAQUE_TYPES = {"CUuuid"}
BLOBS = {"pAccessPolicyWindow"}
# Begins like another kind's flags.
OTHER_FLAGS = {"CUPTI_ACTIVITY_FLAG_DEVICE_ATTRIBUTE_CUDEVICE"}
SKIPPED = {"kind", "cacheConfig.both"}
RENAMED = {
    "cacheConfig.config.requested": "cache_config_requested",
    "cacheConfig.config.executed": "cache_config_executed",
    "pAccessPolicyWindow": "access_policy_window",
}
ROLES = {
    "start": "START",
    "end": "END",
    "completed": "TIME",
    "queued": "TIME",
    "submitted": "TIME",
    "correlationId": "CORRELATION",
    "runtimeCorrelationId": "CORRELATION",
    "gridId": "COUNTER",
}


@dataclass(frozen=True)
class Kind:
    family: str  # CUpti_Activity<family><number>
    category: str
    lanes: tuple[str, ...] = ()
    enums: dict[str, str] = field(default_factory=dict)  # for members declared as integers
    signed: tuple[str, ...] = ()  # declared unsigned, but negative in practice
    flag_prefix: str | None = None
    owned_since: dict[str, int] = field(default_factory=dict)  # API version

    def role_of(self, member: str) -> str:
        if RESERVED_POINTER.fullmatch(member):
            return "RESERVED"
        return "LANE" if member in self.lanes else ROLES.get(member, "NONE")


STREAM = ("deviceId", "contextId", "streamId")
COPY_ENUMS = {
    "copyKind": "CUpti_ActivityMemcpyKind",
    "srcKind": "CUpti_ActivityMemoryKind",
    "dstKind": "CUpti_ActivityMemoryKind",
}
KERNEL = Kind(
    "Kernel",
    "WORK",
    STREAM,
    {
        "cacheConfig.config.requested": "CUfunc_cache",
        "cacheConfig.config.executed": "CUfunc_cache",
        "sharedMemoryConfig": "CUsharedconfig",
        "launchType": "CUpti_ActivityLaunchType",
        "clusterSchedulingPolicy": "CUclusterSchedulingPolicy",
    },
)
API = Kind("API", "CALL", ("threadId",))

KINDS = {
    "memcpy": Kind("Memcpy", "WORK", STREAM, COPY_ENUMS, flag_prefix="MEMCPY"),
    "memcpy2": Kind("MemcpyPtoP", "WORK", STREAM, COPY_ENUMS, flag_prefix="MEMCPY"),
    "memset": Kind(
        "Memset", "WORK", STREAM, {"memoryKind": "CUpti_ActivityMemoryKind"}, flag_prefix="MEMSET"
    ),
    "kernel": KERNEL,
    "concurrent_kernel": KERNEL,
    "driver": API,
    "runtime": API,
    "device": Kind("Device", "DESCRIPTION", flag_prefix="DEVICE", owned_since={"name": 130000}),
    "context": Kind(
        "Context", "DESCRIPTION", enums={"computeApiKind": "CUpti_ActivityComputeApiKind"}
    ),
    "stream": Kind("Stream", "DESCRIPTION", signed=("priority",)),
}
