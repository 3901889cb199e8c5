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
    /* Every call asks, and a search would cost more than all the rest of it. */
    static _Atomic uint32_t guesses[251];
    _Atomic uint32_t *guess = &guesses[(uintptr_t)name % 251];
    for (uint32_t first = *guess, i = 0; i < API_IDS; i++) {
        uint32_t id = (first + i) % API_IDS;
        if (api_names[domain][id] && !strcmp(api_names[domain][id], name))
            return i ? *guess = id : id;
    }
    return 0;
}
