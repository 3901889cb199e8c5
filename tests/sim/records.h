/* The record structs of the CUPTI release that this is compiled against. */
#pragma once

#include <cupti_activity.h>
#include <cupti_version.h>
#include <stddef.h>

#if CUPTI_API_VERSION >= 130400
typedef CUpti_ActivityKernel13 sim_kernel;
#elif CUPTI_API_VERSION >= 130300
typedef CUpti_ActivityKernel12 sim_kernel;
#elif CUPTI_API_VERSION >= 130100
typedef CUpti_ActivityKernel11 sim_kernel;
#elif CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 sim_kernel;
#else
typedef CUpti_ActivityKernel9 sim_kernel;
#endif

#if CUPTI_API_VERSION >= 130400
typedef CUpti_ActivityMemcpy7 sim_memcpy;
typedef CUpti_ActivityMemset5 sim_memset;
#elif CUPTI_API_VERSION >= 26
typedef CUpti_ActivityMemcpy6 sim_memcpy;
typedef CUpti_ActivityMemset4 sim_memset;
#else
typedef CUpti_ActivityMemcpy5 sim_memcpy;
typedef CUpti_ActivityMemset4 sim_memset;
#endif

#if CUPTI_API_VERSION >= 130501
typedef CUpti_ActivityMemcpyPtoP5 sim_memcpy2;
#else
typedef CUpti_ActivityMemcpyPtoP4 sim_memcpy2;
#endif

#if CUPTI_API_VERSION >= 130200
typedef CUpti_ActivityDevice6 sim_device;
#elif CUPTI_API_VERSION >= 20
typedef CUpti_ActivityDevice5 sim_device;
#else
typedef CUpti_ActivityDevice4 sim_device;
#endif

#if CUPTI_API_VERSION >= 130100
typedef CUpti_ActivityContext4 sim_context;
#elif CUPTI_API_VERSION >= 23
typedef CUpti_ActivityContext3 sim_context;
#elif CUPTI_API_VERSION >= 22
typedef CUpti_ActivityContext2 sim_context;
#else
typedef CUpti_ActivityContext sim_context;
#endif

typedef CUpti_ActivityAPI sim_api;
typedef CUpti_ActivityStream sim_stream;

enum {
    SIM_KINDS = 128,
    SIM_MAX_RECORD = 512
};

/* In a script's record, a blob or payload points to the `bytes` of one of these. */
struct sim_blob {
    size_t size;
    uint8_t bytes[];
};

struct sim_member {
    const char *name;
    size_t offset, size;
    enum {
        SIM_NUMBER,
        SIM_TEXT,
        SIM_BLOB,
        SIM_PAYLOAD /* NVTX's extended one, which is a pointer only if the record says so */
    } form;
};

/* Offsets are 0 where a kind has no such member. */
struct sim_kind {
    const char *name;
    size_t size;
    const struct sim_member *members, *pointers; /* each ends with a NULL name */
    size_t start, timestamp;                     /* `end` follows `start` */
    size_t correlation, counter, name_pointer, reserved_pointer;
};

extern const struct sim_kind sim_kinds[SIM_KINDS];

/* From NVIDIA's headers. NULL, or 0, for what they do not have. */
const char *sim_api_name(CUpti_CallbackDomain domain, uint32_t id);
uint32_t sim_api_id(CUpti_CallbackDomain domain, const char *name);
