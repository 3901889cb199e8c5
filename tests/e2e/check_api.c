/* Compiles only if inject/cupti/api.h agrees with NVIDIA's headers. */
#include <cupti_activity.h>
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>
#include <cupti_version.h>

/* These need the others first. */
#include <Openacc/cupti_openacc.h>
#include <Openmp/cupti_openmp.h>

#include "inject/cupti/directives.h"

#define SAME(name) static_assert((int)GT_##name == (int)(name), #name)

SAME(CUPTI_SUCCESS);
SAME(CUPTI_ERROR_NOT_INITIALIZED);
SAME(CUPTI_ERROR_NOT_SUPPORTED);
SAME(CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
SAME(CUPTI_ERROR_UNKNOWN);
SAME(CUPTI_ACTIVITY_KIND_KERNEL);
SAME(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
SAME(CUPTI_ACTIVITY_KIND_DRIVER);
SAME(CUPTI_ACTIVITY_KIND_RUNTIME);
SAME(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
SAME(CUPTI_ACTIVITY_KIND_PC_SAMPLING);
SAME(CUPTI_ACTIVITY_KIND_OPENACC_DATA);
SAME(CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH);
SAME(CUPTI_ACTIVITY_KIND_OPENACC_OTHER);
SAME(CUPTI_ACTIVITY_KIND_OPENMP);
SAME(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
SAME(CUPTI_ACTIVITY_KIND_DEVICE_GRAPH_TRACE);
SAME(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE);
SAME(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE_CDP);
SAME(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_POOL_LIMIT);
SAME(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER);
SAME(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE_DEVICE_GRAPHS);
SAME(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
SAME(CUPTI_ACTIVITY_PC_SAMPLING_PERIOD_MIN);
SAME(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_SINGLE_DEVICE);
SAME(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES);
SAME(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD);
SAME(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
SAME(CUPTI_CB_DOMAIN_DRIVER_API);
SAME(CUPTI_CB_DOMAIN_RUNTIME_API);
SAME(CUPTI_CB_DOMAIN_RESOURCE);
SAME(CUPTI_CB_DOMAIN_STATE);
SAME(CUPTI_API_ENTER);
SAME(CUPTI_API_EXIT);
SAME(CUPTI_CBID_STATE_FATAL_ERROR);
SAME(CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
SAME(CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
SAME(CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStart_v4000);
SAME(CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStop_v4000);
SAME(CUPTI_DRIVER_TRACE_CBID_cuProfilerStart);
SAME(CUPTI_DRIVER_TRACE_CBID_cuProfilerStop);
SAME(CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020);
SAME(CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset);
SAME(CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2);

#define PLACE(ours, member, theirs, their_member) \
    static_assert(offsetof(struct ours, member) == offsetof(theirs, their_member), #member)
#define SIZE(ours, theirs) static_assert(sizeof(struct ours) == sizeof(theirs), #theirs)

PLACE(gt_cupti_api_event, site, CUpti_CallbackData, callbackSite);
PLACE(gt_cupti_api_event, correlation_id, CUpti_CallbackData, correlationId);
PLACE(gt_cupti_state_event, message, CUpti_StateData, notification.message);
PLACE(gt_cupti_resource_event, context, CUpti_ResourceData, context);
PLACE(gt_cupti_counter_config, kind, CUpti_ActivityUnifiedMemoryCounterConfig, kind);
PLACE(gt_cupti_counter_config, enable, CUpti_ActivityUnifiedMemoryCounterConfig, enable);
SIZE(gt_cupti_counter_config, CUpti_ActivityUnifiedMemoryCounterConfig);
PLACE(gt_cupti_pc_sampling_config, period, CUpti_ActivityPCSamplingConfig, samplingPeriod);
SIZE(gt_cupti_pc_sampling_config, CUpti_ActivityPCSamplingConfig);
PLACE(gt_openmp_tool, finalize, ompt_start_tool_result_t, finalize);
SIZE(gt_openmp_tool, ompt_start_tool_result_t);

#define EXISTS(name, parameters) static_assert(sizeof(&cupti##name), #name);
GT_CUPTI_FUNCTIONS(EXISTS)
GT_CUPTI_OPTIONAL_FUNCTIONS(EXISTS)

/* test_cupti_options.py compiles this file against the newest headers too. */
#if CUPTI_API_VERSION >= 130300
SAME(CUPTI_ACTIVITY_ATTR_ENABLE_HES);
SAME(CUPTI_ACTIVITY_ATTR_ENABLE_ALLOCATION_SOURCE_TRACKING);
SAME(CUPTI_ACTIVITY_ATTR_ENABLE_KERNEL_LATENCY_TIMESTAMPS);
SAME(CUPTI_ACTIVITY_ATTR_ENABLE_ALL_SYNC_RECORDS);
SAME(CUPTI_ACTIVITY_ATTR_ENABLE_CUDA_EVENT_DEVICE_TIMESTAMPS);
SAME(CUPTI_ACTIVITY_ATTR_ENABLE_KERNEL_LAUNCH_ATTRIBUTES);
SAME(CUPTI_ACTIVITY_ATTR_ENABLE_DEVICE_GRAPH_TRACE);
SAME(CUPTI_ACTIVITY_ATTR_ENABLE_MULTI_SUBSCRIBER_GRAPH_TRACE);
SAME(CUPTI_ACTIVITY_ATTR_THREAD_ID_TYPE);
PLACE(gt_cupti_subscriber_params, allow_multiple, CUpti_SubscriberParams, allowMultipleSubscribers);
SIZE(gt_cupti_subscriber_params, CUpti_SubscriberParams);
GT_CUPTI_SHARING_FUNCTIONS(EXISTS)
#endif
