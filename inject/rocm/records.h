/* Turns the SDK's records into ours, which have the kinds and fields of CUDA's. */
#pragma once

#include "inject/rocm/agents.h"
#include "inject/rocm/calls.h"
#include "writer/filler.h"

enum {
    GT_ROCM_STREAM_BITS = 48, /* a record's tag holds its stream in this many low bits */
    GT_ROCM_SEEN_BITS = 9,
};
constexpr uint64_t GT_ROCM_STREAM_MASK = ((uint64_t)1 << GT_ROCM_STREAM_BITS) - 1;

extern const struct gt_source gt_rocm_source;

struct gt_rocm_converter {
    struct gt_filler filler; /* of gt_rocm_source */
    uint32_t version;
    const struct gt_rocm_gpus *gpus;
    const struct gt_hip_calls *calls;
    bool wants_local_copies, wants_peer_copies;
    uint64_t clock_offset;
    /* By address, for the buffer being filled. So no name may be freed until that is submitted. */
    struct gt_seen_name {
        const char *name;
        uint64_t id;
    } seen[1 << GT_ROCM_SEEN_BITS];
};

/* The buffer kind of allocations, which depends on the version. */
uint32_t gt_rocm_allocation_kind(uint32_t version);
/* False if the record is of a kind that we did not ask for, or too short for its kind. */
bool gt_rocm_convert(struct gt_rocm_converter *converter, const struct gt_rocp_record *record);
void gt_rocm_describe_gpus(struct gt_writer *writer, const struct gt_rocm_gpus *gpus);
