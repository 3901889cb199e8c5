#include "records.h"

#include <string.h>

#define MEMBER(type, member, form) \
    {#member, offsetof(type, member), sizeof(((type *)0)->member), form}

enum {
    API_IDS = 2048
};

#include SIM_API_NAMES

const char *sim_api_name(CUpti_CallbackDomain domain, uint32_t id)
{
    return domain <= CUPTI_CB_DOMAIN_RUNTIME_API && id < API_IDS ? api_names[domain][id] : NULL;
}

uint32_t sim_api_id(CUpti_CallbackDomain domain, const char *name)
{
    for (uint32_t id = 1; id < API_IDS; id++)
        if (api_names[domain][id] && !strcmp(api_names[domain][id], name))
            return id;
    return 0;
}
