#include "decode/library/arena.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "writer/base/macros.h"
#include "writer/format/limits.h"

#define HUGE_PAGE GT_MIB(2)
#define SLAB_SIZE GT_MIB(4)

enum {
    ALIGNMENT = 64, /* as Arrow recommends */
    SPARE_SLABS = 32,
};

/* Lies at the start of its memory. */
struct gt_slab {
    atomic_size_t users;
};

/* The kernel zeroes fresh memory, which costs a tenth of decoding. So some slabs are kept for the
 * next batch or table, though the kernel may take their pages back. */
static struct gt_slab *_Atomic spares[SPARE_SLABS];

static void release(struct gt_slab *slab)
{
    if (!slab || atomic_fetch_sub(&slab->users, 1) != 1)
        return;
    madvise(slab, SLAB_SIZE, MADV_FREE);
    for (size_t i = 0; slab && i < SPARE_SLABS; i++)
        slab = atomic_exchange(&spares[i], slab);
    free(slab);
}

static struct gt_slab *take_spare(void)
{
    struct gt_slab *slab = NULL;
    for (size_t i = 0; !slab && i < SPARE_SLABS; i++)
        slab = atomic_exchange(&spares[i], NULL);
    return slab;
}

static void start_slab(struct gt_arena *arena)
{
    struct gt_slab *slab = take_spare();
    if (!slab)
        slab = aligned_alloc(HUGE_PAGE, SLAB_SIZE);
    if (!slab)
        return;
    /* A small table is not worth a huge page. */
    if (arena->slab)
        madvise(slab, SLAB_SIZE, MADV_HUGEPAGE);
    atomic_init(&slab->users, 1);
    release(arena->slab);
    arena->slab = slab;
    arena->used = ALIGNMENT;
}

struct gt_piece gt_arena_take(struct gt_arena *arena, size_t size)
{
    struct gt_piece piece = {0};
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    pthread_mutex_lock(&arena->lock);
    if (!arena->slab || SLAB_SIZE - arena->used < size)
        start_slab(arena);
    if (arena->slab && SLAB_SIZE - arena->used >= size) {
        piece = gt_piece_share((struct gt_piece){(char *)arena->slab + arena->used, arena->slab});
        arena->used += size;
    }
    pthread_mutex_unlock(&arena->lock);
    return piece;
}

void gt_arena_free(struct gt_arena *arena)
{
    release(arena->slab);
    pthread_mutex_destroy(&arena->lock);
}

struct gt_piece gt_piece_of_zeros(void)
{
    static alignas(ALIGNMENT) uint64_t zeros[GT_MAX_CHUNK_RECORDS];
    return (struct gt_piece){zeros, NULL};
}

struct gt_piece gt_piece_share(struct gt_piece piece)
{
    if (piece.slab)
        atomic_fetch_add(&piece.slab->users, 1);
    return piece;
}

void gt_piece_release(struct gt_piece piece)
{
    release(piece.slab);
}
