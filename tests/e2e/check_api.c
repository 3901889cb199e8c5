/* Compiles only if inject/cupti/api.h agrees with NVIDIA's headers. */
#include <cupti_activity.h>
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>
#include <cupti_version.h>

#include "inject/cupti/api.h"

#define SAME(name) _Static_assert((int)GT_##name == (int)(name), #name)

SAME(CUPTI_SUCCESS);
SAME(CUPTI_ERROR_NOT_INITIALIZED);
SAME(CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
SAME(CUPTI_ERROR_UNKNOWN);
SAME(CUPTI_ACTIVITY_KIND_DRIVER);
SAME(CUPTI_ACTIVITY_KIND_RUNTIME);
SAME(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
SAME(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER);
SAME(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
SAME(CUPTI_CB_DOMAIN_DRIVER_API);
SAME(CUPTI_CB_DOMAIN_RUNTIME_API);
SAME(CUPTI_CB_DOMAIN_STATE);
SAME(CUPTI_API_ENTER);
SAME(CUPTI_CBID_STATE_FATAL_ERROR);
SAME(CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020);
SAME(CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset);
SAME(CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2);

_Static_assert(offsetof(struct gt_cupti_api_event, site) ==
                   offsetof(CUpti_CallbackData, callbackSite),
               "site");
_Static_assert(offsetof(struct gt_cupti_state_event, message) ==
                   offsetof(CUpti_StateData, notification.message),
               "message");

#define EXISTS(name, parameters) _Static_assert(sizeof(&cupti##name), #name);
GT_CUPTI_FUNCTIONS(EXISTS)
