#include "tools/import/nsys_tables.h"

#define WORK_REQUIRED "start end "
#define WORK_OPTIONAL "globalPid deviceId contextId streamId correlationId graphId graphNodeId "

const struct gt_nsys_table gt_nsys_tables[] = {
    {"StringIds", "id value ", ""},
    {"CUPTI_ACTIVITY_KIND_KERNEL", WORK_REQUIRED,
     WORK_OPTIONAL "mangledName demangledName shortName gridX gridY gridZ blockX blockY blockZ "
                   "registersPerThread staticSharedMemory dynamicSharedMemory localMemoryPerThread "
                   "localMemoryTotal gridId sharedMemoryExecuted launchType cacheConfig "
                   "clusterX clusterY clusterZ "},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", WORK_REQUIRED "bytes copyKind ",
     WORK_OPTIONAL "srcKind dstKind srcDeviceId srcContextId dstDeviceId dstContextId "
                   "migrationCause virtualAddress "},
    {"CUPTI_ACTIVITY_KIND_MEMSET", WORK_REQUIRED "bytes ", WORK_OPTIONAL "value memKind "},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", WORK_REQUIRED, WORK_OPTIONAL},
    {"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", WORK_REQUIRED, WORK_OPTIONAL "syncType eventId "},
    {"CUPTI_ACTIVITY_KIND_RUNTIME", "start end nameId ",
     "globalTid eventClass correlationId returnValue "},
    {"CUDA_GPU_MEMORY_USAGE_EVENTS", "start bytes memoryOperationType ",
     WORK_OPTIONAL "address memKind name "},
    {"CUDA_UM_CPU_PAGE_FAULT_EVENTS", "start ", "globalPid address "},
    {"CUDA_UM_GPU_PAGE_FAULT_EVENTS", WORK_REQUIRED,
     "globalPid deviceId address numberOfPageFaults faultAccessType "},
    {"NVTX_EVENTS", "start end eventType ", "globalTid text textId domainId "},
    {"ThreadNames", "", "nameId globalTid "},
    {"PROCESSES", "", "globalPid name "},
    {"MPI_RANKS", "", "globalTid rank "},
    {"META_DATA_EXPORT", "", "name value "},
    {"TARGET_INFO_SYSTEM_ENV", "", "name value "},
    {"TARGET_INFO_SESSION_START_TIME", "", "utcEpochNs "},
    {"TARGET_INFO_GPU", "",
     "id cuDevice name totalMemory smCount threadsPerWarp maxWarpsPerSm maxThreadsPerBlock "
     "maxRegistersPerBlock maxShmemPerBlock maxRegistersPerSm maxShmemPerSm computeMajor "
     "computeMinor "},
    {"TARGET_INFO_CUDA_DEVICE", "", "gpuId cudaId pid "},
    {"TARGET_INFO_CUDA_CONTEXT_INFO", "", "processId deviceId contextId nullStreamId "},
    {"TARGET_INFO_CUDA_STREAM", "", "processId contextId streamId priority flag "},
    {0},
};

/* NVTX_EVENTS.eventType. The second of a pair is for NVTXT text files. */
#define MARKS "34, 65"
#define PUSH_POP_RANGES "59, 70"
#define START_END_RANGES "60, 71"
#define THREAD_NAMES "39"
#define DOMAIN_CREATIONS "75"
#define DOMAIN_DESTRUCTIONS "76"

#define ON_STREAM                                                                   \
    "SELECT globalPid >> 24, start, end, deviceId device_id, contextId context_id," \
    " streamId stream_id, correlationId correlation_id"
#define GRAPH_NODE \
    ON_STREAM ", graphNodeId graph_node_id, coalesce(graphId, graphNodeId >> 32) graph_id"
/* The export counts memory kinds from pageable, and has unknown last. */
#define MEMORY_KIND(column) "(" column " + 1) % 8"
#define COPY                                                                                     \
    GRAPH_NODE ", bytes, copyKind copy_kind, " MEMORY_KIND("srcKind") " src_kind, " MEMORY_KIND( \
        "dstKind") " dst_kind"
#define IS_MIGRATION "ifnull(copyKind, 0) IN (11, 12, 13)"
#define IS_PEER_COPY "(copyKind IS 10 AND dstDeviceId NOT NULL)"
#define ON_THREAD "SELECT globalTid >> 24, globalTid & 0xffffff thread_id"
#define CALLS                                                                                    \
    ON_THREAD ", start, end, correlationId correlation_id, returnValue return_value, value name" \
              " FROM CUPTI_ACTIVITY_KIND_RUNTIME LEFT JOIN StringIds ON id = nameId"
#define NVTX_NAME ", coalesce(text, value) name"
#define NVTX_ROWS " FROM NVTX_EVENTS LEFT JOIN StringIds ON id = textId"
#define ANNOTATIONS                       \
    NVTX_NAME ", start, domain" NVTX_ROWS \
              " LEFT JOIN domains ON owner = globalTid >> 24 AND number = domainId"

/* clang-format off */
const char gt_nsys_preparation[] =
    "CREATE TEMP TABLE traced(process INTEGER PRIMARY KEY, pid);"
    "CREATE TEMP TABLE domains(owner INTEGER, number INTEGER, domain, PRIMARY KEY(owner, number));"
    "REPLACE INTO domains SELECT globalTid >> 24, domainId" NVTX_NAME NVTX_ROWS
    " WHERE eventType = " DOMAIN_CREATIONS;

const struct gt_nsys_query gt_nsys_activity[] = {
    {GT_IMPORTED_KERNEL_IN_FULL,
     GRAPH_NODE ", value name, gridX grid_x, gridY grid_y, gridZ grid_z,"
     " blockX block_x, blockY block_y, blockZ block_z, registersPerThread registers_per_thread,"
     " staticSharedMemory static_shared_memory, dynamicSharedMemory dynamic_shared_memory,"
     " localMemoryPerThread local_memory_per_thread, localMemoryTotal local_memory_total,"
     " gridId grid_id, sharedMemoryExecuted shared_memory_executed,"
     " max(launchType - 1, 0) launch_type, max(cacheConfig - 1, 0) cache_config_requested,"
     " clusterX cluster_x, clusterY cluster_y, clusterZ cluster_z"
     " FROM CUPTI_ACTIVITY_KIND_KERNEL"
     " LEFT JOIN StringIds ON id = coalesce(mangledName, demangledName, shortName)"},
    {GT_IMPORTED_MEMCPY,
     COPY " FROM CUPTI_ACTIVITY_KIND_MEMCPY WHERE NOT " IS_MIGRATION " AND NOT " IS_PEER_COPY},
    {GT_IMPORTED_PEER_MEMCPY,
     COPY ", srcDeviceId src_device_id, srcContextId src_context_id, dstDeviceId dst_device_id,"
     " dstContextId dst_context_id FROM CUPTI_ACTIVITY_KIND_MEMCPY WHERE " IS_PEER_COPY},
    {GT_IMPORTED_MEMSET_WITH_VALUE,
     GRAPH_NODE ", bytes, value, " MEMORY_KIND("memKind") " memory_kind"
     " FROM CUPTI_ACTIVITY_KIND_MEMSET"},
    {GT_IMPORTED_GRAPH, ON_STREAM ", graphId graph_id FROM CUPTI_ACTIVITY_KIND_GRAPH_TRACE"},
    {GT_IMPORTED_RUNTIME_WITH_RESULT, CALLS " WHERE ifnull(eventClass, 0) = 0"},
    {GT_IMPORTED_DRIVER_WITH_RESULT, CALLS " WHERE eventClass = 1"},
    {GT_IMPORTED_SYNCHRONIZATION,
     "SELECT globalPid >> 24, start, end, contextId context_id, streamId stream_id,"
     " correlationId correlation_id, syncType type, eventId cuda_event_id"
     " FROM CUPTI_ACTIVITY_KIND_SYNCHRONIZATION"},
    {GT_IMPORTED_MEMORY,
     "SELECT globalPid >> 24, start timestamp, deviceId device_id, contextId context_id,"
     " streamId stream_id, correlationId correlation_id, address, bytes, name,"
     " memoryOperationType + 1 memory_operation_type, " MEMORY_KIND("memKind") " memory_kind"
     " FROM CUDA_GPU_MEMORY_USAGE_EVENTS"},
    {GT_IMPORTED_UNIFIED_MEMORY,
     "SELECT globalPid >> 24, start, end, streamId stream_id, bytes value, virtualAddress address,"
     " CASE copyKind WHEN 11 THEN 1 WHEN 12 THEN 2 ELSE 8 END counter_kind,"
     " migrationCause migration_cause,"
     " CASE WHEN copyKind != 11 THEN coalesce(srcDeviceId, deviceId) END src_id,"
     " CASE WHEN copyKind != 12 THEN coalesce(dstDeviceId, deviceId) END dst_id"
     " FROM CUPTI_ACTIVITY_KIND_MEMCPY WHERE " IS_MIGRATION},
    {GT_IMPORTED_UNIFIED_MEMORY,
     "SELECT globalPid >> 24, start, start end, address, 3 counter_kind, 1 value"
     " FROM CUDA_UM_CPU_PAGE_FAULT_EVENTS"},
    {GT_IMPORTED_UNIFIED_MEMORY,
     "SELECT globalPid >> 24, start, end, address, 4 counter_kind, numberOfPageFaults value,"
     " deviceId src_id, faultAccessType access_type FROM CUDA_UM_GPU_PAGE_FAULT_EVENTS"},
    {GT_IMPORTED_RANGE,
     ON_THREAD ", end, eventType IN (" START_END_RANGES ") style" ANNOTATIONS
     " WHERE eventType IN (" PUSH_POP_RANGES ", " START_END_RANGES ")"},
    {GT_IMPORTED_MARK, ON_THREAD ANNOTATIONS " WHERE eventType IN (" MARKS ")"},
    {0},
};

#define DEVICE(number) \
    "SELECT process, " number " id, name, totalMemory global_memory_size," \
    " smCount num_multiprocessors, threadsPerWarp num_threads_per_warp," \
    " maxWarpsPerSm max_warps_per_multiprocessor, maxThreadsPerBlock max_threads_per_block," \
    " maxRegistersPerBlock max_registers_per_block, maxShmemPerBlock max_shared_memory_per_block," \
    " maxRegistersPerSm max_registers_per_multiprocessor," \
    " maxShmemPerSm max_shared_memory_per_multiprocessor," \
    " computeMajor compute_capability_major, computeMinor compute_capability_minor" \
    " FROM traced, TARGET_INFO_GPU gpu"

const struct gt_nsys_query gt_nsys_descriptions[] = {
    /* Work names a device as its process numbers them, which CUDA_VISIBLE_DEVICES changes. */
    {GT_IMPORTED_DEVICE,
     DEVICE("cudaId") " JOIN TARGET_INFO_CUDA_DEVICE seen"
     " ON seen.pid = traced.pid AND gpuId = gpu.id ORDER BY 1, 2"},
    {GT_IMPORTED_DEVICE,
     DEVICE("coalesce(cuDevice, gpu.id)")
     " WHERE pid NOT IN (SELECT ifnull(pid, -1) FROM TARGET_INFO_CUDA_DEVICE) ORDER BY 1, 2"},
    {GT_IMPORTED_CONTEXT,
     "SELECT process, contextId context_id, deviceId device_id, nullStreamId null_stream_id"
     " FROM TARGET_INFO_CUDA_CONTEXT_INFO JOIN traced ON pid = processId"},
    {GT_IMPORTED_STREAM,
     "SELECT process, contextId context_id, streamId stream_id, priority, flag"
     " FROM TARGET_INFO_CUDA_STREAM JOIN traced ON pid = processId"},
    {GT_IMPORTED_THREAD_NAME,
     ON_THREAD ", value name FROM ThreadNames JOIN StringIds ON id = nameId"
     " WHERE globalTid >> 24 IN (SELECT process FROM traced)"},
    {GT_IMPORTED_THREAD_NAME, ON_THREAD NVTX_NAME NVTX_ROWS " WHERE eventType = " THREAD_NAMES},
    {0},
};

const char gt_nsys_epoch[] =
    "SELECT utcEpochNs FROM TARGET_INFO_SESSION_START_TIME WHERE NOT EXISTS (SELECT 1"
    " FROM META_DATA_EXPORT WHERE name = 'EXPORT_PARAM_TIME_NORMALIZE' AND value = 'true')";

const char gt_nsys_processes[] =
    "SELECT process, (SELECT name FROM PROCESSES WHERE globalPid >> 24 = process),"
    " (SELECT value FROM TARGET_INFO_SYSTEM_ENV WHERE name = 'Hostname'),"
    " ifnull((SELECT rank FROM MPI_RANKS WHERE globalTid >> 24 = process), -1) FROM traced";

const char gt_nsys_unread_rows[] =
    "SELECT 'other CUPTI_ACTIVITY_KIND_RUNTIME', count(*) FROM CUPTI_ACTIVITY_KIND_RUNTIME"
    " WHERE eventClass NOT IN (0, 1) UNION ALL"
    " SELECT 'other NVTX_EVENTS', count(*) FROM NVTX_EVENTS WHERE ifnull(eventType, 0) NOT IN ("
    MARKS ", " PUSH_POP_RANGES ", " START_END_RANGES ", " THREAD_NAMES ", " DOMAIN_CREATIONS ", "
    DOMAIN_DESTRUCTIONS ")";
/* clang-format on */
