/* The part of CUPTI's interface that we use, declared here so that the build needs no toolkit.
 * tests/e2e/check_api.c checks it against NVIDIA's headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    GT_CUPTI_SUCCESS = 0,
    GT_CUPTI_ERROR_NOT_INITIALIZED = 15,
    GT_CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED = 39,
    GT_CUPTI_ERROR_UNKNOWN = 999,

    GT_CUPTI_ACTIVITY_KIND_DRIVER = 4,
    GT_CUPTI_ACTIVITY_KIND_RUNTIME = 5,
    GT_CUPTI_ACTIVITY_FLAG_FLUSH_FORCED = 1,
    GT_CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER = 5,
    GT_CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM = 1,

    GT_CUPTI_CB_DOMAIN_DRIVER_API = 1,
    GT_CUPTI_CB_DOMAIN_RUNTIME_API = 2,
    GT_CUPTI_CB_DOMAIN_STATE = 6,
    GT_CUPTI_API_ENTER = 0,
    GT_CUPTI_CBID_STATE_FATAL_ERROR = 1,
    GT_CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020 = 164,
    GT_CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset = 389,
    GT_CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2 = 545,
};

/* The leading members of CUpti_CallbackData and CUpti_StateData. */
struct gt_cupti_api_event {
    int site;
};

struct gt_cupti_state_event {
    int result;
    const char *message;
};

typedef void gt_cupti_callback(void *user, int domain, uint32_t id, const void *event);
typedef void gt_cupti_request(uint8_t **buffer, size_t *size, size_t *max_records);
typedef void gt_cupti_complete(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                               size_t valid_size);

/* X(name without "cupti", parameters). Each returns a CUptiResult and exists since CUDA 12.0. */
#define GT_CUPTI_FUNCTIONS(X)                                                                \
    X(GetVersion, (uint32_t * version))                                                      \
    X(GetResultString, (int result, const char **text))                                      \
    X(GetCallbackName, (int domain, uint32_t id, const char **name))                         \
    X(Subscribe, (void **subscriber, gt_cupti_callback *callback, void *user))               \
    X(Unsubscribe, (void *subscriber))                                                       \
    X(EnableCallback, (uint32_t enable, void *subscriber, int domain, uint32_t id))          \
    X(SetThreadIdType, (int type))                                                           \
    X(ActivitySetAttribute, (int attribute, size_t *size, void *value))                      \
    X(ActivityRegisterCallbacks, (gt_cupti_request * request, gt_cupti_complete * complete)) \
    X(ActivityEnable, (int kind))                                                            \
    X(ActivityDisable, (int kind))                                                           \
    X(ActivityFlushAll, (uint32_t flags))                                                    \
    X(ActivityGetNextRecord, (uint8_t * buffer, size_t valid_size, void **record))           \
    X(ActivityGetNumDroppedRecords, (void *context, uint32_t stream, size_t *dropped))

struct gt_cupti {
#define GT_CUPTI_MEMBER(name, parameters) int(*name) parameters;
    GT_CUPTI_FUNCTIONS(GT_CUPTI_MEMBER)
#undef GT_CUPTI_MEMBER
    const char *path;
    uint32_t version;
};
