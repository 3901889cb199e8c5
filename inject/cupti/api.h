/* The part of CUPTI's interface that we use, declared here so that the build needs no toolkit.
 * tests/e2e/check_api.c checks it against NVIDIA's headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    GT_CUPTI_SUCCESS = 0,
    GT_CUPTI_ERROR_NOT_INITIALIZED = 15,
    GT_CUPTI_ERROR_NOT_SUPPORTED = 27,
    GT_CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED = 39,
    GT_CUPTI_ERROR_UNKNOWN = 999,

    GT_CUPTI_ACTIVITY_KIND_KERNEL = 3,
    GT_CUPTI_ACTIVITY_KIND_DRIVER = 4,
    GT_CUPTI_ACTIVITY_KIND_RUNTIME = 5,
    GT_CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL = 10,
    GT_CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER = 25,
    GT_CUPTI_ACTIVITY_KIND_PC_SAMPLING = 30,
    GT_CUPTI_ACTIVITY_KIND_OPENACC_DATA = 33,
    GT_CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH = 34,
    GT_CUPTI_ACTIVITY_KIND_OPENACC_OTHER = 35,
    GT_CUPTI_ACTIVITY_KIND_OPENMP = 47,
    GT_CUPTI_ACTIVITY_KIND_GRAPH_TRACE = 51,
    GT_CUPTI_ACTIVITY_KIND_DEVICE_GRAPH_TRACE = 53,

    GT_CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE = 0,
    GT_CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE_CDP = 1,
    GT_CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_POOL_LIMIT = 2,
    GT_CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER = 5,
    GT_CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE_DEVICE_GRAPHS = 10,
    GT_CUPTI_ACTIVITY_ATTR_ENABLE_HES = 13,
    GT_CUPTI_ACTIVITY_ATTR_ENABLE_ALLOCATION_SOURCE_TRACKING = 14,
    GT_CUPTI_ACTIVITY_ATTR_ENABLE_KERNEL_LATENCY_TIMESTAMPS = 15,
    GT_CUPTI_ACTIVITY_ATTR_ENABLE_ALL_SYNC_RECORDS = 16,
    GT_CUPTI_ACTIVITY_ATTR_ENABLE_CUDA_EVENT_DEVICE_TIMESTAMPS = 17,
    GT_CUPTI_ACTIVITY_ATTR_ENABLE_KERNEL_LAUNCH_ATTRIBUTES = 18,
    GT_CUPTI_ACTIVITY_ATTR_ENABLE_DEVICE_GRAPH_TRACE = 19,
    GT_CUPTI_ACTIVITY_ATTR_ENABLE_MULTI_SUBSCRIBER_GRAPH_TRACE = 20,
    GT_CUPTI_ACTIVITY_ATTR_THREAD_ID_TYPE = 21,

    GT_CUPTI_ACTIVITY_FLAG_FLUSH_FORCED = 1,
    GT_CUPTI_ACTIVITY_PC_SAMPLING_PERIOD_MIN = 1,
    GT_CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_SINGLE_DEVICE = 1,
    GT_CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES = 2,
    GT_CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD = 8, /* the last */
    GT_CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM = 1,

    GT_CUPTI_CB_DOMAIN_DRIVER_API = 1,
    GT_CUPTI_CB_DOMAIN_RUNTIME_API = 2,
    GT_CUPTI_CB_DOMAIN_RESOURCE = 3,
    GT_CUPTI_CB_DOMAIN_STATE = 6,
    GT_CUPTI_API_ENTER = 0,
    GT_CUPTI_API_EXIT = 1,
    GT_CUPTI_CBID_STATE_FATAL_ERROR = 1,
    GT_CUPTI_CBID_RESOURCE_CONTEXT_CREATED = 1,
    GT_CUPTI_CBID_RESOURCE_CU_INIT_FINISHED = 5,
    GT_CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStart_v4000 = 171,
    GT_CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStop_v4000 = 172,
    GT_CUPTI_DRIVER_TRACE_CBID_cuProfilerStart = 308,
    GT_CUPTI_DRIVER_TRACE_CBID_cuProfilerStop = 309,
    GT_CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020 = 164,
    GT_CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset = 389,
    GT_CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2 = 545,
};

/* The leading members of CUpti_CallbackData, CUpti_StateData and CUpti_ResourceData. */
struct gt_cupti_api_event {
    int site;
    const char *function_name;
    const void *parameters, *result;
    const char *symbol_name;
    void *context;
    uint32_t context_id;
    uint64_t *correlation_data;
    uint32_t correlation_id;
};

struct gt_cupti_state_event {
    int result;
    const char *message;
};

struct gt_cupti_resource_event {
    void *context;
};

struct gt_cupti_counter_config {
    int scope, kind;
    uint32_t device, enable;
};

struct gt_cupti_pc_sampling_config {
    uint32_t size;
    int period;
    uint32_t exact_period, padding;
};

struct gt_cupti_subscriber_params {
    size_t size;
    const char *name;
    char *rival_name;
    size_t rival_name_size;
    uint8_t allow_multiple, padding[7];
};

typedef int gt_openmp_initialize(void *lookup, int device, void *tool_data);
typedef void gt_cupti_request_v2(uint8_t **buffer, size_t *size, size_t *max_records, void *info);
typedef void gt_cupti_complete_v2(uint8_t *buffer, size_t size, size_t valid_size, void *info);
typedef void gt_cupti_callback(void *user, int domain, uint32_t id, const void *event);
typedef void gt_cupti_request(uint8_t **buffer, size_t *size, size_t *max_records);
typedef void gt_cupti_complete(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                               size_t valid_size);

/* X(name without "cupti", parameters). Each returns a CUptiResult and exists since CUDA 12.0. */
#define GT_CUPTI_FUNCTIONS(X)                                                                    \
    X(GetVersion, (uint32_t *version))                                                           \
    X(GetResultString, (int result, const char **text))                                          \
    X(GetCallbackName, (int domain, uint32_t id, const char **name))                             \
    X(Subscribe, (void **subscriber, gt_cupti_callback *callback, void *user))                   \
    X(Unsubscribe, (void *subscriber))                                                           \
    X(EnableCallback, (uint32_t enable, void *subscriber, int domain, uint32_t id))              \
    X(SetThreadIdType, (int type))                                                               \
    X(ActivitySetAttribute, (int attribute, size_t *size, void *value))                          \
    X(ActivityRegisterCallbacks, (gt_cupti_request * request, gt_cupti_complete * complete))     \
    X(ActivityEnable, (int kind))                                                                \
    X(ActivityEnableAndDump, (int kind))                                                         \
    X(ActivityConfigureUnifiedMemoryCounter, (struct gt_cupti_counter_config *, uint32_t count)) \
    X(ActivityDisable, (int kind))                                                               \
    X(ActivityFlushAll, (uint32_t flags))                                                        \
    X(ActivityGetNextRecord, (uint8_t *buffer, size_t valid_size, void **record))                \
    X(ActivityGetNumDroppedRecords, (void *context, uint32_t stream, size_t *dropped))

/* These are NULL where a release lacks them. */
#define GT_CUPTI_OPTIONAL_FUNCTIONS(X)                                                       \
    X(ActivityConfigurePCSampling, (void *context, struct gt_cupti_pc_sampling_config *))    \
    X(ActivityEnableAllSyncRecords, (uint8_t on))                                            \
    X(ActivityEnableAllocationSource, (uint8_t on))                                          \
    X(ActivityEnableCudaEventDeviceTimestamps, (uint8_t on))                                 \
    X(ActivityEnableDeviceGraph, (uint8_t on))                                               \
    X(ActivityEnableHWTrace, (uint8_t on))                                                   \
    X(ActivityEnableLatencyTimestamps, (uint8_t on))                                         \
    X(ActivityEnableLaunchAttributes, (uint8_t on))                                          \
    X(ActivityEnableDriverApi, (uint32_t id, uint8_t on))                                    \
    X(ActivityEnableRuntimeApi, (uint32_t id, uint8_t on))                                   \
    X(OpenACCInitialize, (void *register_function, void *unregister_function, void *lookup)) \
    X(OpenMpInitialize_v2, (void *lookup, int device, void *tool_data))

/* So are these, which take the subscriber first. */
#define GT_CUPTI_SHARING_FUNCTIONS(X)                                                        \
    X(Subscribe_v2,                                                                          \
      (void **, gt_cupti_callback *, void *user, struct gt_cupti_subscriber_params *))       \
    X(ActivityRegisterCallbacks_v2, (void *, gt_cupti_request_v2 *, gt_cupti_complete_v2 *)) \
    X(ActivitySetAttribute_v2, (void *, int attribute, size_t *size, void *value))           \
    X(ActivityEnable_v2, (void *, int kind, void *config))                                   \
    X(ActivityEnableAndDump_v2, (void *, int kind, void *config))                            \
    X(ActivityDisable_v2, (void *, int kind, void *config))                                  \
    X(ActivityEnableDriverApi_v2, (void *, uint32_t id, uint8_t on))                         \
    X(ActivityEnableRuntimeApi_v2, (void *, uint32_t id, uint8_t on))                        \
    X(ActivityGetNextRecord_v2, (void *, uint8_t *buffer, size_t valid_size, void **record)) \
    X(ActivityGetNumDroppedRecords_v2, (void *, void *context, uint32_t stream, size_t *dropped))

struct gt_cupti {
#define GT_CUPTI_MEMBER(name, parameters) int(*name) parameters;
    GT_CUPTI_FUNCTIONS(GT_CUPTI_MEMBER)
    GT_CUPTI_OPTIONAL_FUNCTIONS(GT_CUPTI_MEMBER)
    GT_CUPTI_SHARING_FUNCTIONS(GT_CUPTI_MEMBER)
#undef GT_CUPTI_MEMBER
    const char *path;
    uint32_t version;
    void *subscriber;
    bool shared; /* with other tools, so the older calls are out of bounds */
};
