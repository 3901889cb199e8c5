/* Hands a buffer to the client, with strings and blobs that live only as long as the callback. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "state.h"

enum {
    CACHE_SIZE = 256,
    EXTENDED_PAYLOAD = 6 /* a CUpti_MetricValueKind since 13.0 */
};

struct copies {
    struct {
        const void *original;
        void *copy;
    } cache[CACHE_SIZE];
    struct block {
        void *data;
        size_t size;
    } *all;
    size_t count;
};

/* Of exactly the size, so that the address sanitizer sees a client read too much. */
static struct block copy_of(const struct sim_member *member, const uint8_t *original)
{
    size_t size =
        member->form == SIM_TEXT
            ? strlen((const char *)original) + 1
            : ((const struct sim_blob *)(original - offsetof(struct sim_blob, bytes)))->size;
    return (struct block){memcpy(malloc(size), original, size), size};
}

static void *short_lived_copy(struct copies *copies, const struct sim_member *member,
                              const void *original)
{
    size_t slot = (uintptr_t)original / 8 % CACHE_SIZE;
    if (copies->cache[slot].original != original) {
        copies->all = realloc(copies->all, ++copies->count * sizeof(*copies->all));
        copies->all[copies->count - 1] = copy_of(member, original);
        copies->cache[slot].original = original;
        copies->cache[slot].copy = copies->all[copies->count - 1].data;
    }
    return copies->cache[slot].copy;
}

/* An nvtxPayloadData_t, under a schema id that tests can recognise. */
static void *extended_payload(struct block payload)
{
    struct {
        uint64_t schema;
        size_t size;
        void *data;
    } described = {0x1000001, payload.size, payload.data};
    return memcpy(malloc(sizeof(described)), &described, sizeof(described));
}

static bool is_for_the_client_to_free(const uint8_t *record, const struct sim_member *member)
{
    CUpti_ActivityKind kind = ((const CUpti_Activity *)record)->kind;
    const CUpti_ActivityNvLink4 *link = (const CUpti_ActivityNvLink4 *)record;
    if (kind == CUPTI_ACTIVITY_KIND_NVLINK)
        return (strcmp(member->name, "portDev0") ? link->typeDev1 : link->typeDev0) !=
               CUPTI_DEV_TYPE_NPU;
    return kind == CUPTI_ACTIVITY_KIND_OVERHEAD ||
           (kind == CUPTI_ACTIVITY_KIND_DEVICE && CUPTI_API_VERSION >= 130000);
}

static void prepare(uint8_t *record, struct copies *copies)
{
    const struct sim_kind *kind = &sim_kinds[*(uint32_t *)record];
    for (const struct sim_member *member = kind->pointers; member->name; member++) {
        void **pointer = (void **)(record + member->offset);
        if (!*pointer)
            continue;
        if (member->form == SIM_PAYLOAD) {
            if ((int)((CUpti_ActivityMarkerData *)record)->payloadKind == EXTENDED_PAYLOAD)
                *pointer = extended_payload(copy_of(member, *pointer));
        } else if (is_for_the_client_to_free(record, member)) {
            *pointer = copy_of(member, *pointer).data;
        } else if (!sim.calm) {
            *pointer = short_lived_copy(copies, member, *pointer);
        }
    }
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

static uint8_t *_Atomic kept;

/* A library that was loaded later is finalised later, so this comes after the client's exit. */
[[gnu::destructor]] static void complete_too_late(void)
{
    if (!kept)
        return;
    *(sim_api *)kept = (sim_api){.kind = CUPTI_ACTIVITY_KIND_DRIVER};
    sim.complete(NULL, 0, kept, SIM_MAX_RECORD, sizeof(sim_api));
    puts("completed a buffer late");
}

/* Whether the client will not get this buffer, or not in time. */
static bool is_withheld(uint8_t *data)
{
    uint8_t *none = NULL;
    uint64_t taken_over_after = sim_option("SIM_TAKEN_OVER_AFTER_BUFFERS");
    return (taken_over_after && sim_ledger.completions >= taken_over_after) ||
           (sim_option("SIM_COMPLETE_AFTER_EXIT") &&
            atomic_compare_exchange_strong(&kept, &none, data));
}

void sim_deliver(uint8_t *data, size_t size, size_t used)
{
    if (is_withheld(data))
        return;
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
        explicit_bzero(copies.all[i].data, copies.all[i].size);
        free(copies.all[i].data);
    }
    free(copies.all);
    if (completions == sim_option("SIM_FATAL_AFTER_BUFFERS"))
        sim_fail_fatally();
}
