/* The part of NVTX's injection interface that we use, declared here so that the build needs no
 * toolkit. tests/nvtx/check_abi.c checks it against NVIDIA's headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* X(module, name, number) */
#define GT_NVTX_CALLS(X)                \
    X(CORE, MarkEx, 1)                  \
    X(CORE, MarkA, 2)                   \
    X(CORE, MarkW, 3)                   \
    X(CORE, RangeStartEx, 4)            \
    X(CORE, RangeStartA, 5)             \
    X(CORE, RangeStartW, 6)             \
    X(CORE, RangeEnd, 7)                \
    X(CORE, RangePushEx, 8)             \
    X(CORE, RangePushA, 9)              \
    X(CORE, RangePushW, 10)             \
    X(CORE, RangePop, 11)               \
    X(CORE, NameCategoryA, 12)          \
    X(CORE, NameCategoryW, 13)          \
    X(CORE, NameOsThreadA, 14)          \
    X(CORE, NameOsThreadW, 15)          \
    X(CORE2, DomainMarkEx, 1)           \
    X(CORE2, DomainRangeStartEx, 2)     \
    X(CORE2, DomainRangeEnd, 3)         \
    X(CORE2, DomainRangePushEx, 4)      \
    X(CORE2, DomainRangePop, 5)         \
    X(CORE2, DomainNameCategoryA, 8)    \
    X(CORE2, DomainNameCategoryW, 9)    \
    X(CORE2, DomainRegisterStringA, 10) \
    X(CORE2, DomainRegisterStringW, 11) \
    X(CORE2, DomainCreateA, 12)         \
    X(CORE2, DomainCreateW, 13)

enum {
    GT_NVTX_ETID_CALLBACKS = 1,
    GT_NVTX_CB_MODULE_CORE = 1,
    GT_NVTX_CB_MODULE_CORE2 = 5,

    GT_NVTX_NO_PUSH_POP_TRACKING = -2,
    GT_NVTX_COLOR_ARGB = 1,
    GT_NVTX_MESSAGE_TYPE_ASCII = 1,
    GT_NVTX_MESSAGE_TYPE_UNICODE = 2,
    GT_NVTX_MESSAGE_TYPE_REGISTERED = 3,
    GT_NVTX_PAYLOAD_TYPE_UNSIGNED_INT64 = 1,
    GT_NVTX_PAYLOAD_TYPE_INT64 = 2,
    GT_NVTX_PAYLOAD_TYPE_DOUBLE = 3,
    GT_NVTX_PAYLOAD_TYPE_UNSIGNED_INT32 = 4,
    GT_NVTX_PAYLOAD_TYPE_INT32 = 5,
    GT_NVTX_PAYLOAD_TYPE_FLOAT = 6,
};

struct gt_nvtx_attributes {
    uint16_t version, size;
    uint32_t category;
    int32_t color_type;
    uint32_t color;
    int32_t payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

typedef void gt_nvtx_function(void);

struct gt_nvtx_callbacks {
    size_t size;
    /* Gives the places of a module's function pointers, indexed by number. */
    int (*get_module)(int module, gt_nvtx_function ****places, unsigned *last_number);
};

typedef const void *gt_nvtx_get_table(uint32_t id);

/* X(name, slot): the payload extension's calls that share stacks and ids with the core's. */
#define GT_NVTX_PAYLOAD_CALLS(X) \
    X(RangePushPayload, 3)       \
    X(RangePopPayload, 4)        \
    X(RangeStartPayload, 5)      \
    X(RangeEndPayload, 6)

enum {
    GT_NVTX_EXT_PAYLOAD_MODULEID = 2
};

struct gt_nvtx_segment {
    size_t id, slot_count;
    intptr_t *slots;
};

/* The leading members of nvtxExtModuleInfo_t. */
struct gt_nvtx_extension {
    uint16_t version, size, module, compatibility;
    size_t segment_count;
    struct gt_nvtx_segment *segments;
};
