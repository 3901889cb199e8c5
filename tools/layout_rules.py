"""What CUPTI's headers say only in prose: which struct a kind uses, and what its members mean."""

import re
from dataclasses import dataclass, field, replace

PADDING = re.compile(r"(pad|padding|reserved)\d*")
RESERVED_POINTER = re.compile(r"reserved\d*")
OPAQUE_TYPES = {"CUuuid"}
CUDA_13 = 130000
NEVER = 1 << 32


@dataclass(frozen=True)
class Blob:
    """What a pointer that is not text points to. See struct gt_blob_rule."""

    meaning: str
    size: int | str  # bytes, or the type that has them
    times: str | None = None  # the member that counts them
    only_if: tuple[str, str] | None = None  # a member, and its word
    has_tail: bool = False
    may_be_gone: bool = False


@dataclass(frozen=True)
class View:
    """One way to show a member. The defaults follow its declaration."""

    name: str | None = None
    type: str | None = None
    enum: str | None = None
    # CUpti_ActivityFlag holds the flags of all kinds, with values that repeat: these are ours.
    flags: dict[str, str] | None = None  # constant without CUPTI_ACTIVITY_FLAG_, and its word
    mask: str | None = None  # a constant, likewise: only these bits belong to this view
    is_beside_mask: bool = False  # flags that must keep to their own bits
    when: tuple[str | int, ...] = ()  # a member, then the words or values that select this view
    unless: tuple[str, ...] = ()  # the same, for those that do not
    role: str | None = None
    blob: Blob | None = None
    owned_since: int = NEVER  # the API version from which the client frees the block


Views = dict[str, View | tuple[View, ...]]

# By member, in whichever kind.
COMMON: Views = {
    "kind": (),
    "start": View(role="START"),
    "timestamp": View(role="START"),
    "end": View(role="END"),
    "completed": View(role="TIME"),
    "queued": View(role="TIME"),
    "submitted": View(role="TIME"),
    "deviceTimestamp": View(role="TIME"),
    "correlationId": View(role="CORRELATION"),
    "runtimeCorrelationId": View(role="CORRELATION"),
    "gridId": View(role="COUNTER"),
    "parentGridId": View(role="COUNTER"),
    "externalId": View(role="COUNTER"),
    "cudaEventSyncId": View(role="COUNTER"),
    "jitOperationCorrelationId": View(role="COUNTER"),
    **dict.fromkeys(
        ("address", "PC", "allocPC", "freePC", "hostPtr", "devicePtr"), View(type="ADDRESS")
    ),
    "copyKind": View(enum="CUpti_ActivityMemcpyKind"),
    **dict.fromkeys(("srcKind", "dstKind", "memoryKind"), View(enum="CUpti_ActivityMemoryKind")),
    "cacheConfig.both": (),
    "cacheConfig.config.requested": View("cache_config_requested", enum="CUfunc_cache"),
    "cacheConfig.config.executed": View("cache_config_executed", enum="CUfunc_cache"),
    "sharedMemoryConfig": View(enum="CUsharedconfig"),
    "objectId.pt.processId": View(when=("objectKind", "process", "thread")),
    "objectId.pt.threadId": View(when=("objectKind", "thread")),
    "objectId.dcs.deviceId": View(when=("objectKind", "device", "context", "stream")),
    "objectId.dcs.contextId": View(when=("objectKind", "context", "stream")),
    "objectId.dcs.streamId": View(when=("objectKind", "stream")),
}


@dataclass(frozen=True)
class Kind:
    struct: str  # after CUpti_Activity; a final * stands for the highest number
    category: str
    summary: str
    preset: str | None = "all"  # the smallest that has it
    lanes: tuple[str, ...] = ()
    views: Views = field(default_factory=dict)
    needs: tuple[str, ...] = ()
    is_indirect: bool = False  # enabling what it needs is the only way to enable it
    yields_to: str | None = None  # the two cannot run together
    gone_since: int = NEVER  # the API version whose library rejects it
    set_up: str | None = None  # what it takes beyond enabling

    def views_of(self, path: str) -> tuple[View, ...]:
        views = self.views.get(path, COMMON.get(path, View()))
        return views if isinstance(views, tuple) else (views,)


def flags(prefix: str, *names: str, is_beside_mask: bool = False) -> View:
    words = {f"{prefix}_{name}": name.lower() for name in names}
    return View(flags=words, is_beside_mask=is_beside_mask)


def api(summary: str, results: str) -> Kind:
    """The words of `name` come from the loaded library."""
    views: Views = {
        "cbid": (View(), View("name", "ENUM")),
        "returnValue": (View(), View("result", enum=results)),
    }
    return Kind("API", "CALL", summary, "default", ("threadId",), views)


def link_end(n: int) -> Views:
    ports = Blob("a 4-byte port number for each physical link", 4, times="physicalNvLinkCount")
    return {
        f"idDev{n}.uuidDev": View(f"uuid_dev{n}", when=(f"typeDev{n}", "gpu")),
        f"idDev{n}.npu.index": View(f"npu_index_dev{n}", when=(f"typeDev{n}", "npu")),
        f"idDev{n}.npu.domainId": View(f"npu_domain_id_dev{n}", when=(f"typeDev{n}", "npu")),
        f"portDev{n}": View(unless=(f"typeDev{n}", "npu"), blob=ports, owned_since=0),
    }


def group(prefix: str, selector: str, word: str, *members: str) -> Views:
    return {f"{prefix}.{member}": View(when=(selector, word)) for member in members}


def legacy(struct: str, summary: str, views: Views | None = None) -> Kind:
    return Kind(struct, "OTHER", summary, None, views=views or {}, gone_since=CUDA_13)


def source_level(struct: str, summary: str, *flag_views: View) -> Kind:
    return legacy(struct, f"{summary}; runs kernels one at a time", {"flags": flag_views or View()})


def never_emitted(kind: Kind) -> Kind:
    return replace(kind, preset=None, set_up="CUPTI does not write it, and refuses to enable it")


def openacc(struct: str, summary: str) -> Kind:
    hook = "The OpenACC runtime must load the profiling hook"
    return Kind(struct, "OTHER", summary, lanes=("cuThreadId",), set_up=hook)


def nvtx(struct: str, category: str, summary: str, views: Views) -> Kind:
    route = "`NVTX_INJECTION64_PATH` must name libcupti, which then gets NVTX in place of `nvtx`"
    return Kind(struct, category, summary, None, views=views, set_up=route)


def access(prefix: str, *names: str) -> tuple[View, View]:
    size = View("access_size", "UINT", mask=f"{prefix}_SIZE_MASK")
    return flags(prefix, *names, is_beside_mask=True), size


STREAM = ("deviceId", "contextId", "streamId")
COUNTER = View(role="COUNTER")
COPY: Views = {"flags": flags("MEMCPY", "ASYNC")}
KERNEL: Views = {
    "launchType": View(enum="CUpti_ActivityLaunchType"),
    "clusterSchedulingPolicy": View(enum="CUclusterSchedulingPolicy"),
    "executionModel": View(enum="CUpti_FuncExecutionModel"),
    "pAccessPolicyWindow": View(
        "access_policy_window", blob=Blob("a `CUaccessPolicyWindow`", "CUaccessPolicyWindow")
    ),
}
# As columns, these cost a difference each; in templates, their combinations would be endless.
BLOCK: Views = {"address": View(type="ADDRESS", role="COUNTER"), "bytes": COUNTER}
MEMORY: Views = {
    **BLOCK,
    "memoryPoolConfig.address": View("pool_address", "ADDRESS"),
    "memoryPoolConfig.releaseThreshold": View("pool_release_threshold"),
    "memoryPoolConfig.utilizedSize": View("pool_utilized_size", role="COUNTER"),
    "memoryPoolConfig.pool.size": View(
        "pool_size", when=("memoryPoolConfig.memoryPoolType", "local")
    ),
    "memoryPoolConfig.pool.processId": View(
        "pool_process_id", when=("memoryPoolConfig.memoryPoolType", "imported")
    ),
}
MIGRATIONS = ("bytes_transfer_htod", "bytes_transfer_dtoh", "bytes_transfer_dtod")
UNIFIED_MEMORY: Views = {
    "address": BLOCK["address"],
    "value": COUNTER,
    "flags": (
        View(
            "migration_cause",
            enum="CUpti_ActivityUnifiedMemoryMigrationCause",
            when=("counterKind", *MIGRATIONS),
        ),
        View(
            "access_type",
            enum="CUpti_ActivityUnifiedMemoryAccessType",
            when=("counterKind", "gpu_page_fault"),
        ),
        View(
            "remote_map_cause",
            enum="CUpti_ActivityUnifiedMemoryRemoteMapCause",
            when=("counterKind", "remote_map"),
        ),
        View(
            flags={"THRASHING_IN_CPU": "in_cpu"},
            unless=("counterKind", *MIGRATIONS, "gpu_page_fault", "remote_map"),
        ),
    ),
}
ENVIRONMENT: Views = {
    **group("data.speed", "environmentKind", "speed", "smClock", "memoryClock"),
    **group("data.speed", "environmentKind", "speed", "pcieLinkGen", "pcieLinkWidth"),
    "data.speed.clocksThrottleReasons": View(type="FLAGS", when=("environmentKind", "speed")),
    **group("data.temperature", "environmentKind", "temperature", "gpuTemperature"),
    **group("data.power", "environmentKind", "power", "power", "powerLimit"),
    **group("data.cooling", "environmentKind", "cooling", "fanSpeed"),
}
PCIE: Views = {
    **group("id", "type", "gpu", "devId"),
    **group("id", "type", "bridge", "bridgeId"),
    **group("attr.gpuAttr", "type", "gpu", "uuidDev", "peerDev"),
    **group("attr.bridgeAttr", "type", "bridge", "secondaryBus", "vendorId"),
    "attr.bridgeAttr.deviceId": View("bridge_device_id", when=("type", "bridge")),
}
DEVICE_ATTRIBUTE: Views = {
    "flags": flags("DEVICE_ATTRIBUTE", "CUDEVICE"),
    "attribute.cu": View("cu_attribute", when=("flags", 1)),
    "attribute.cupti": View("cupti_attribute", when=("flags", 0)),
    "value.vInt32": View("value_int32"),
    **{
        f"value.v{name}": View(f"value_{name.lower()}", when=("flags", 0))
        for name in ("Double", "Uint32", "Uint64", "Int64")
    },
}
VALUE_KINDS = {
    "Double": "double",
    "Uint64": "uint64",
    "Int64": "int64",
    "Percent": "percent",
    "Throughput": "throughput",
    "UtilizationLevel": "utilization_level",
}
MARKER_DATA: Views = {
    "flags": flags("MARKER", "COLOR_NONE", "COLOR_ARGB"),
    "id": COUNTER,
    **{
        f"payload.metricValue{member}": View(f"payload_{word}", when=("payloadKind", word))
        for member, word in VALUE_KINDS.items()
    },
    "payload.metricValueNvtxExtendedPayload": View(
        "payload_extended",
        "BLOB",
        when=("payloadKind", "nvtx_extended_payload"),
        blob=Blob("an 8-byte schema id, an 8-byte size, then the payload", 16, has_tail=True),
        owned_since=0,
    ),
}
MARKER_EVENTS = ("INSTANTANEOUS", "START", "END", "SYNC_ACQUIRE", "SYNC_ACQUIRE_SUCCESS")
MARKER: Views = {
    "flags": flags("MARKER", *MARKER_EVENTS, "SYNC_ACQUIRE_FAILED", "SYNC_RELEASE"),
    "id": COUNTER,
}
# Nothing in the record says which reading holds, so each distinct one is shown.
METRIC: Views = {
    "flags": flags("METRIC", "OVERFLOWED", "VALUE_INVALID"),
    **{f"value.metricValue{member}": () for member in (*VALUE_KINDS, "NvtxExtendedPayload")},
    **{f"value.metricValue{m}": View(f"value_{m.lower()}") for m in ("Double", "Uint64", "Int64")},
}
INSTRUCTION = (
    flags("INSTRUCTION", "VALUE_INVALID", is_beside_mask=True),
    View("instruction_class", enum="CUpti_ActivityInstructionClass", mask="INSTRUCTION_CLASS_MASK"),
)
COMMAND_BUFFER = Blob(
    "for `command_buffer_full`, three 4-byte numbers: buffer length, channel id, channel type",
    "CUpti_ActivityOverheadCommandBufferFullData",
    only_if=("overheadKind", "command_buffer_full"),
)
CUBIN = Blob("the module's code", 1, times="cubinSize", may_be_gone=True)

WORK = {
    "concurrent_kernel": Kind("Kernel*", "WORK", "Kernels", "minimal", STREAM, KERNEL),
    "kernel": Kind(
        "Kernel*",
        "WORK",
        "Kernels, which CUPTI then runs one at a time",
        None,
        STREAM,
        KERNEL,
        yields_to="concurrent_kernel",
    ),
    "cdp_kernel": Kind(
        "CdpKernel",
        "WORK",
        "Kernels launched by kernels",
        None,
        STREAM,
        needs=("concurrent_kernel",),
        is_indirect=True,
    ),
    "memcpy": Kind("Memcpy*", "WORK", "Copies; CUPTI adds `memcpy2`", "minimal", STREAM, COPY),
    "memcpy2": Kind("MemcpyPtoP*", "WORK", "Copies between GPUs", "minimal", STREAM, COPY),
    "memset": Kind(
        "Memset*", "WORK", "Memory fills", "minimal", STREAM, {"flags": flags("MEMSET", "ASYNC")}
    ),
    "mem_decompress": Kind("MemDecompress*", "WORK", "Batches of decompression", lanes=STREAM),
    "graph_trace": Kind(
        "GraphTrace*", "WORK", "Whole graphs; hides their kernels and copies", None, STREAM
    ),
    "device_graph_trace": Kind(
        "DeviceGraphTrace*",
        "WORK",
        "Graphs launched by kernels",
        None,
        STREAM,
        {"deviceLaunchMode": View(enum="CUpti_DeviceGraphLaunchMode")},
        needs=("graph_trace",),
        set_up="Device graph tracing must be turned on",
    ),
    # These two hold up a stream, but keep no GPU busy.
    "graph_host_node": Kind("GraphHostNode*", "OTHER", "Host nodes of graphs", lanes=STREAM),
    "host_launch": Kind("HostLaunch*", "OTHER", "Host functions in streams", lanes=STREAM),
}
CALLS = {
    "runtime": api("CUDA runtime calls", "cudaError_t"),
    "driver": api("CUDA driver calls", "CUresult"),
    "internal_launch_api": Kind(
        "API",
        "CALL",
        "Launches by the driver outside any call",
        lanes=("threadId",),
        views={"returnValue": (View(), View("result", enum="CUresult"))},
    ),
    "synchronization": Kind(
        "Synchronization*",
        "OTHER",
        "Waits for events, streams and contexts",
        lanes=("type", "contextId"),
        views={"cudaEventId": COUNTER, "returnValue": (View(), View("result", enum="CUresult"))},
    ),
    "cuda_event": Kind("CudaEvent*", "OTHER", "Recorded CUDA events", views={"eventId": COUNTER}),
    "external_correlation": Kind(
        "ExternalCorrelation",
        "OTHER",
        "Ids that the program attached to calls",
        lanes=("externalKind",),
        needs=("runtime", "driver"),
    ),
    "overhead": Kind(
        "Overhead*",
        "OTHER",
        "Time taken by CUPTI, the compiler and the driver",
        lanes=("overheadKind",),
        views={"overheadData": View(blob=COMMAND_BUFFER, owned_since=0)},
    ),
    "jit": Kind("Jit*", "OTHER", "Just-in-time compilation and its cache"),
}
ALLOCATION = {
    "memory": Kind(
        "Memory", "OTHER", "Allocations, each from its start to its release", views=BLOCK
    ),
    "memory2": Kind("Memory*", "OTHER", "Each allocation and each release", views=MEMORY),
    "memory_pool": Kind("MemoryPool*", "OTHER", "Pools created, trimmed and destroyed"),
    "unified_memory_counter": Kind(
        "UnifiedMemoryCounter*",
        "OTHER",
        "Page faults and migrations",
        lanes=("counterKind", "srcId", "dstId"),
        views=UNIFIED_MEMORY,
        set_up="The counters must be configured once the driver is ready; some platforms refuse",
    ),
}
DESCRIPTIONS = {
    "device": Kind(
        "Device*",
        "DESCRIPTION",
        "Each GPU",
        "minimal",
        views={"flags": flags("DEVICE", "CONCURRENT_KERNELS"), "name": View(owned_since=CUDA_13)},
    ),
    "device_attribute": never_emitted(
        Kind("DeviceAttribute", "DESCRIPTION", "One attribute of a GPU", views=DEVICE_ATTRIBUTE)
    ),
    "context": Kind(
        "Context*",
        "DESCRIPTION",
        "Each context",
        "default",
        views={"computeApiKind": View(enum="CUpti_ActivityComputeApiKind")},
    ),
    "green_context": Kind(
        "GreenContext*",
        "DESCRIPTION",
        "Each green context",
        views={"workqueueSharingScope": View(enum="CUdevWorkqueueConfigScope")},
    ),
    "stream": Kind(
        "Stream", "DESCRIPTION", "Each stream", "default", views={"priority": View(type="INT")}
    ),
    "environment": Kind(
        "Environment",
        "DESCRIPTION",
        "Clocks, temperature, power and fans",
        lanes=("deviceId", "environmentKind"),
        views=ENVIRONMENT,
    ),
    "nvlink": Kind(
        "NvLink*",
        "DESCRIPTION",
        "Each NVLink",
        views={"flag": View(type="FLAGS", enum="CUpti_LinkFlag"), **link_end(0), **link_end(1)},
    ),
    "pcie": Kind("Pcie", "DESCRIPTION", "Each PCIe device and bridge", views=PCIE),
    "module": never_emitted(
        Kind("Module", "DESCRIPTION", "A loaded module", views={"cubin": View(blob=CUBIN)})
    ),
    "function": Kind("Function", "DESCRIPTION", "Each device function", views={"id": COUNTER}),
    "name": nvtx("Name", "DESCRIPTION", "Names given through NVTX", {}),
    "marker": replace(
        nvtx("Marker*", "OTHER", "NVTX marks, and each end of a range", MARKER),
        lanes=("objectId.pt.threadId",),
    ),
    "marker_data": replace(
        nvtx("MarkerData*", "OTHER", "Colours and payloads of markers", MARKER_DATA),
        needs=("marker",),
    ),
}
OTHERS = {
    "preemption": Kind("Preemption", "OTHER", "Preemptions of kernels that launch kernels"),
    "compute_engine_ctx_switch": Kind(
        "ComputeEngineCtxSwitch*", "OTHER", "Contexts switched onto and off a GPU"
    ),
    "confidential_compute_rotation": Kind(
        "ConfidentialComputeRotation*", "OTHER", "Key rotations in confidential computing"
    ),
    "openacc_data": openacc("OpenAccData", "OpenACC data movement"),
    "openacc_launch": openacc("OpenAccLaunch", "OpenACC launches"),
    "openacc_other": openacc("OpenAccOther", "Other OpenACC events"),
    "openmp": Kind(
        "OpenMp",
        "OTHER",
        "OpenMP regions, tasks and waits",
        lanes=("cuThreadId",),
        set_up="The OpenMP runtime must load the tool hook",
    ),
}
ONLY_IN_12 = {
    "pc_sampling": replace(
        source_level("PCSampling*", "Samples of the program counter"),
        set_up="Sampling must be configured for each context",
    ),
    "pc_sampling_record_info": replace(
        legacy("PCSamplingRecordInfo", "Sample totals for each kernel"), needs=("pc_sampling",)
    ),
    "source_locator": legacy("SourceLocator", "Source lines", {"id": COUNTER}),
    "instruction_correlation": legacy(
        "InstructionCorrelation", "The source line of each instruction", {"flags": INSTRUCTION}
    ),
    "instruction_execution": source_level(
        "InstructionExecution", "Executions of each instruction", *INSTRUCTION
    ),
    "branch": source_level("Branch*", "Branch divergence"),
    "global_access": source_level(
        "GlobalAccess*", "Global memory accesses", *access("GLOBAL_ACCESS_KIND", "LOAD", "CACHED")
    ),
    "shared_access": source_level(
        "SharedAccess", "Shared memory accesses", *access("SHARED_ACCESS_KIND", "LOAD")
    ),
    **{
        name: never_emitted(legacy(struct, summary, METRIC if "metric" in name else {}))
        for name, struct, summary in (
            ("event", "Event", "A hardware counter"),
            ("event_instance", "EventInstance", "The same, for one unit"),
            ("instantaneous_event", "InstantaneousEvent", "A hardware counter at one time"),
            (
                "instantaneous_event_instance",
                "InstantaneousEventInstance",
                "The same, for one unit",
            ),
            ("metric", "Metric", "A metric"),
            ("metric_instance", "MetricInstance", "The same, for one unit"),
            ("instantaneous_metric", "InstantaneousMetric", "A metric at one time"),
            (
                "instantaneous_metric_instance",
                "InstantaneousMetricInstance",
                "The same, for one unit",
            ),
        )
    },
}

GROUPS = {
    "GPU work": WORK,
    "Calls": CALLS,
    "Memory": ALLOCATION,
    "Descriptions and markers": DESCRIPTIONS,
    "Others": OTHERS,
    "Only in CUDA 12": ONLY_IN_12,
}
KINDS = {name: kind for kinds in GROUPS.values() for name, kind in kinds.items()}
