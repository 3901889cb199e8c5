/* Hands a buffer to the client, with strings that live only as long as the callback. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "state.h"

enum {
    CACHE_SIZE = 256
};

struct copies {
    struct {
        const char *original;
        char *copy;
    } cache[CACHE_SIZE];
    char **all;
    size_t count;
};

static const char *short_lived_copy(struct copies *copies, const char *original)
{
    size_t slot = (uintptr_t)original / 8 % CACHE_SIZE;
    if (copies->cache[slot].original != original) {
        copies->cache[slot].original = original;
        copies->cache[slot].copy = strdup(original);
        copies->all = realloc((void *)copies->all, ++copies->count * sizeof(*copies->all));
        copies->all[copies->count - 1] = copies->cache[slot].copy;
    }
    return copies->cache[slot].copy;
}

static void prepare(uint8_t *record, struct copies *copies)
{
    uint32_t number = *(uint32_t *)record;
    const struct sim_kind *kind = &sim_kinds[number];
    const char **name = kind->name_pointer ? (const char **)(record + kind->name_pointer) : NULL;
    if (name && *name && number == CUPTI_ACTIVITY_KIND_DEVICE && CUPTI_API_VERSION >= 130000)
        *name = strdup(*name); /* the client's to free */
    else if (name && *name && !sim.calm)
        *name = short_lived_copy(copies, *name);
    if (kind->reserved_pointer && !sim.calm)
        *(uint64_t *)(record + kind->reserved_pointer) = 0xdead000000000000u | (uintptr_t)record;
}

/* Each buffer as its size in 8 bytes, then its records. */
static void dump(const uint8_t *data, uint64_t used)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const char *path = getenv("SIM_DUMP");
    if (!path)
        return;
    pthread_mutex_lock(&lock);
    FILE *file = fopen(path, "ae");
    if (!file || fwrite(&used, sizeof(used), 1, file) != 1 || fwrite(data, used, 1, file) != 1 ||
        fclose(file))
        abort();
    pthread_mutex_unlock(&lock);
}

void sim_deliver(uint8_t *data, size_t size, size_t used)
{
    struct copies copies = {0};
    uint64_t counts[SIM_KINDS] = {0};
    for (size_t at = 0; at < used; at += sim_record_size(*(uint32_t *)(data + at))) {
        prepare(data + at, &copies);
        counts[*(uint32_t *)(data + at)]++;
    }
    for (int kind = 0; kind < SIM_KINDS; kind++)
        if (counts[kind])
            sim_ledger.delivered[kind] += counts[kind];
    sim_ledger.raw_bytes += used;
    dump(data, used);

    uint64_t before = sim_clock(CLOCK_THREAD_CPUTIME_ID);
    sim.complete(NULL, 0, data, size, used);
    if (!sim_in_flush)
        sim_ledger.callback_cpu_ns += sim_clock(CLOCK_THREAD_CPUTIME_ID) - before;
    uint64_t completions = ++sim_ledger.completions;

    for (size_t i = 0; i < copies.count; i++) {
        explicit_bzero(copies.all[i], strlen(copies.all[i]));
        free(copies.all[i]);
    }
    free((void *)copies.all);
    if (completions == sim_option("SIM_FATAL_AFTER_BUFFERS"))
        sim_fail_fatally();
}
