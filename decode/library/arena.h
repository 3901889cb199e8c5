/* Memory for columns. Touching new pages costs more than decoding into them, so columns are cut
 * from slabs that the kernel can back with huge pages. A slab is free when its last piece is. */
#pragma once

#include <pthread.h>
#include <stddef.h>

struct gt_slab;

/* `slab` is NULL for memory that needs no releasing. */
struct gt_piece {
    void *data;
    struct gt_slab *slab;
};

/* Threads may share one. */
struct gt_arena {
    pthread_mutex_t lock;
    struct gt_slab *slab;
    size_t used;
};

#define GT_ARENA_INITIALIZER {.lock = PTHREAD_MUTEX_INITIALIZER}

/* `size` is at most that of a block's longest column. `data` is NULL when memory runs out. */
struct gt_piece gt_arena_take(struct gt_arena *arena, size_t size);
/* Its pieces stay. */
void gt_arena_free(struct gt_arena *arena);

/* Enough zeros for any column, never to be written. */
struct gt_piece gt_piece_of_zeros(void);
struct gt_piece gt_piece_share(struct gt_piece piece);
void gt_piece_release(struct gt_piece piece);
