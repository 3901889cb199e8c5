/* What analyses see of a trace, whichever vendor or importer made it. */
#pragma once

#include "decode/numbers.h"
#include "writer/format/chunk.h"

/* Events that start together are replayed in this order. */
enum gt_class {
    GT_RANGE,
    GT_OPEN_RANGE, /* noted while open; a GT_RANGE may supersede it */
    GT_CALL,
    GT_KERNEL,
    GT_GRAPH, /* a whole graph launch in one record */
    GT_COPY,
    GT_MEMSET,
    GT_ALLOCATION,
    GT_UNIFIED,
    GT_DEVICE,
    GT_CLASS_COUNT,
};

/* Sets of classes. */
#define GT_ONLY(class) (1u << (class))
enum {
    GT_RANGES = GT_ONLY(GT_RANGE) | GT_ONLY(GT_OPEN_RANGE),
    GT_CALLS = GT_ONLY(GT_CALL),
    GT_KERNELS = GT_ONLY(GT_KERNEL) | GT_ONLY(GT_GRAPH),
    GT_COPIES = GT_ONLY(GT_COPY) | GT_ONLY(GT_MEMSET),
    GT_WORK = GT_KERNELS | GT_COPIES,
};

enum gt_flag {
    GT_PASSES = 1 << 0, /* the query's tests of kind, name, device and stream */

    GT_COMMUNICATES = 1 << 1,
    GT_MOVES_DATA = 1 << 2, /* a copy, or a kernel that stands for one */
    GT_PAGEABLE = 1 << 3,

    GT_LAUNCHES_KERNEL = 1 << 4,
    GT_LAUNCHES_GRAPH = 1 << 5,
    GT_LAUNCHES_COPY = 1 << 6,
    GT_LAUNCHES = GT_LAUNCHES_KERNEL | GT_LAUNCHES_GRAPH | GT_LAUNCHES_COPY,
    GT_BLOCKS = 1 << 7, /* a copy call that returns only when the copy is done */
    GT_SYNCS = 1 << 8,
    GT_SYNCS_DEVICE = 1 << 9,
    GT_ALLOCATES = 1 << 10,
    GT_FREES = 1 << 11,
    GT_BEGINS_CAPTURE = 1 << 12,
    GT_ENDS_CAPTURE = 1 << 13,
    GT_FAILED = 1 << 14,

    GT_START_END = 1 << 15,      /* a range that is not push/pop */
    GT_CHOSEN_RANGE = 1 << 16,   /* it matches the query's range patterns */
    GT_STEP_RANGE = 1 << 17,     /* its name suggests an iteration, or the query says so */
    GT_SHARED_RANGE = 1 << 18,   /* a step or backward pass, which other threads help with */
    GT_AUTOGRAD_RANGE = 1 << 19, /* PyTorch runs it for the thread that called backward() */
};

/* A name, held once per job. `text` ends with a NUL. */
struct gt_label {
    uint32_t id, size;
    char text[];
};

static inline struct gt_view gt_label_view(const struct gt_label *label)
{
    return (struct gt_view){(const uint8_t *)label->text, label->size};
}

enum {
    GT_MANY_BLOCKS = 1024 /* more than any GPU has multiprocessors */
};

struct gt_launch_shape {
    uint32_t grid[3], block[3];
    uint32_t registers, shared_bytes;
};

/* All that events have in common when they differ only in times, ids and sizes. Equal traits of a
 * job are one object. A field that the producer left out is 0. */
struct gt_trait {
    const struct gt_label *name;
    const struct gt_label *memory; /* the kinds of memory involved, or NULL */
    uint64_t stream, thread;
    uint32_t class, flags;
    uint32_t device, graph;
    struct gt_launch_shape shape; /* unless the catalog is `without_shapes` */
    uint32_t few_blocks;          /* a kernel's, if they are under GT_MANY_BLOCKS */
    uint32_t multiprocessors;     /* of a GT_DEVICE */

    /* Not part of its identity. Ids are dense, but differ from run to run. */
    uint32_t id;
    const struct gt_trait *by_name;  /* with only its class, name and range style */
    const struct gt_trait *by_shape; /* with `shape` and `memory` too */
};

static inline bool gt_is(const struct gt_trait *trait, unsigned classes)
{
    return GT_ONLY(trait->class) & classes;
}

struct gt_event {
    uint64_t start, end; /* `end` is GT_STILL_OPEN for a range that never ended */
    const struct gt_trait *trait;
    uint64_t id;     /* the correlation id, or an allocation's address */
    uint64_t amount; /* bytes, or a unified-memory counter's value */
};

#define GT_STILL_OPEN UINT64_MAX
