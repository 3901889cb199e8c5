/* What a program's thread tells the collector. */
#pragma once

#include "inject/nvtx/names.h"

enum gt_nvtx_event_type {
    GT_NVTX_PADDING, /* up to the end of the ring */
    GT_NVTX_END,
    /* These have details. */
    GT_NVTX_BEGIN,
    GT_NVTX_MARK,
};

/* A start/end range's id has this bit. A push/pop range's names its stack and its depth. */
#define GT_NVTX_START_END ((uint64_t)1 << 63)

/* Padding has only the first 8 bytes. */
struct gt_nvtx_event {
    uint32_t size;   /* in the ring: a multiple of 8 */
    uint16_t window; /* so that a straggler is not taken for part of the next one */
    uint16_t type;
    uint64_t time, id;
};

enum gt_nvtx_text_place {
    GT_NVTX_TEXT_LASTING, /* a registered string, or none */
    GT_NVTX_TEXT_COPIED,  /* follows the details */
    GT_NVTX_TEXT_OWNED,   /* too long for that, so allocated; the collector frees it */
};

struct gt_nvtx_details {
    const struct gt_nvtx_name *domain;
    const uint8_t *text; /* NULL if the event has no name */
    uint32_t text_size;
    uint8_t text_place, payload_type;
    uint32_t category, color;
    uint64_t payload;
};

/* A mark, or the beginning of a range. */
struct gt_nvtx_annotation {
    struct gt_nvtx_event event;
    struct gt_nvtx_details details;
};
