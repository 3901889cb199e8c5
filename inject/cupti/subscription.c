#include "inject/cupti/subscription.h"

#include "inject/cupti/library.h"
#include "inject/log.h"

enum {
    FIRST_VERSION_TO_SHARE = 130300
};

static const struct gt_cupti *library;
static gt_cupti_complete *plain_complete;
static gt_cupti_request *plain_request;

static void on_request(uint8_t **buffer, size_t *size, size_t *max_records, void *info)
{
    plain_request(buffer, size, max_records);
}

static void on_complete(uint8_t *buffer, size_t size, size_t valid_size, void *info)
{
    plain_complete(NULL, 0, buffer, size, valid_size);
}

static int register_callbacks(gt_cupti_request *request, gt_cupti_complete *complete)
{
    plain_request = request;
    plain_complete = complete;
    return library->ActivityRegisterCallbacks_v2(library->subscriber, on_request, on_complete);
}

static int set_attribute(int attribute, size_t *size, void *value)
{
    return library->ActivitySetAttribute_v2(library->subscriber, attribute, size, value);
}

static int set_thread_id_type(int type)
{
    return set_attribute(GT_CUPTI_ACTIVITY_ATTR_THREAD_ID_TYPE, &(size_t){sizeof(type)}, &type);
}

static int enable(int kind)
{
    return library->ActivityEnable_v2(library->subscriber, kind, NULL);
}

static int enable_and_dump(int kind)
{
    return library->ActivityEnableAndDump_v2(library->subscriber, kind, NULL);
}

static int disable(int kind)
{
    return library->ActivityDisable_v2(library->subscriber, kind, NULL);
}

static int enable_driver_api(uint32_t id, uint8_t on)
{
    return library->ActivityEnableDriverApi_v2(library->subscriber, id, on);
}

static int enable_runtime_api(uint32_t id, uint8_t on)
{
    return library->ActivityEnableRuntimeApi_v2(library->subscriber, id, on);
}

static int get_next_record(uint8_t *buffer, size_t valid_size, void **record)
{
    return library->ActivityGetNextRecord_v2(library->subscriber, buffer, valid_size, record);
}

static int get_dropped(void *context, uint32_t stream, size_t *dropped)
{
    return library->ActivityGetNumDroppedRecords_v2(library->subscriber, context, stream, dropped);
}

static bool can_share(const struct gt_cupti *cupti)
{
#define IS_THERE(name, parameters) &&cupti->name
    return cupti->version >= FIRST_VERSION_TO_SHARE GT_CUPTI_SHARING_FUNCTIONS(IS_THERE);
#undef IS_THERE
}

static bool subscribe_shared(struct gt_cupti *cupti, gt_cupti_callback *callback)
{
    struct gt_cupti_subscriber_params params = {sizeof(params), "gtrace", .allow_multiple = 1};
    int result = cupti->Subscribe_v2(&cupti->subscriber, callback, NULL, &params);
    if (result) {
        gt_log(GT_LOG_DEBUG, "CUPTI cannot be shared (%s)", gt_cupti_result_name(cupti, result));
        return false;
    }
    library = cupti;
    cupti->ActivityRegisterCallbacks = register_callbacks;
    cupti->ActivitySetAttribute = set_attribute;
    cupti->SetThreadIdType = set_thread_id_type;
    cupti->ActivityEnable = enable;
    cupti->ActivityEnableAndDump = enable_and_dump;
    cupti->ActivityDisable = disable;
    cupti->ActivityEnableDriverApi = enable_driver_api;
    cupti->ActivityEnableRuntimeApi = enable_runtime_api;
    cupti->ActivityGetNextRecord = get_next_record;
    cupti->ActivityGetNumDroppedRecords = get_dropped;
    return true;
}

int gt_cupti_subscribe(struct gt_cupti *cupti, enum gt_sharing sharing, gt_cupti_callback *callback)
{
    /* Sharing also needs a recent driver, which only trying reveals. */
    cupti->shared =
        sharing == GT_SHARE_IF_POSSIBLE && can_share(cupti) && subscribe_shared(cupti, callback);
    if (cupti->shared)
        return GT_CUPTI_SUCCESS;
    int result = cupti->Subscribe(&cupti->subscriber, callback, NULL);
    if (result == GT_CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED && sharing == GT_SHARE_IF_TAKEN)
        cupti->shared = can_share(cupti) && subscribe_shared(cupti, callback);
    return cupti->shared ? GT_CUPTI_SUCCESS : result;
}
