/* Compares the buffers that the simulator dumped with those rebuilt through libgtdecode, walking
 * both with NVIDIA's own libcupti. Usage: compare-buffers LIBCUPTI DUMP TRACE */
#include <dlfcn.h>
#include <err.h>
#include <gtdecode.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/sim/records.h"

enum {
    MAX_BUFFER = 1 << 20
};

static typeof(cuptiActivityGetNextRecord) *next_record; // NOLINT(*-parentheses)

static size_t rebuild(struct gtdecode *trace, uint8_t *buffer)
{
    size_t used = 0, size;
    while (gtdecode_next(trace)) {
        if (gtdecode_is_note(trace))
            continue;
        const void *record = gtdecode_bytes(trace, &size);
        if (used + size > MAX_BUFFER)
            errx(1, "a rebuilt buffer never ends");
        memcpy(buffer + used, record, size);
        used += size;
        if (gtdecode_ends_buffer(trace))
            break;
    }
    return used;
}

/* Pointers come back as ids, so only whether they are NULL must agree. */
static size_t walk_both(uint8_t *original, uint8_t *rebuilt, size_t size)
{
    CUpti_Activity *left = NULL, *right = NULL;
    for (size_t count = 0;; count++) {
        CUptiResult result = next_record(original, size, &left);
        if (next_record(rebuilt, size, &right) != result)
            errx(1, "the walker tells the buffers apart");
        if (result == CUPTI_ERROR_MAX_LIMIT_REACHED)
            return count;
        if (result || (uint8_t *)left - original != (uint8_t *)right - rebuilt)
            errx(1, "the walker stopped with %d", result);
        uint8_t *records[] = {(uint8_t *)left, (uint8_t *)right};
        for (const struct sim_member *at = sim_kinds[left->kind].pointers; at->name; at++)
            for (int i = 0; i < 2; i++)
                *(uint64_t *)(records[i] + at->offset) =
                    *(uint64_t *)(records[i] + at->offset) != 0;
    }
}

int main(int argc, char **argv)
{
    static alignas(8) uint8_t original[MAX_BUFFER], rebuilt[MAX_BUFFER];
    void *cupti = argc == 4 ? dlopen(argv[1], RTLD_NOW) : NULL;
    FILE *dump = cupti ? fopen(argv[2], "re") : NULL;
    struct gtdecode *trace = dump ? gtdecode_open(argv[3], NULL, 0) : NULL;
    if (!trace)
        errx(2, "cannot open the inputs");
    *(void **)&next_record = dlsym(cupti, "cuptiActivityGetNextRecord");

    size_t records = 0, buffers = 0;
    for (uint64_t size; fread(&size, sizeof(size), 1, dump) == 1; buffers++) {
        if (size > MAX_BUFFER || fread(original, size, 1, dump) != 1)
            errx(2, "bad dump");
        if (rebuild(trace, rebuilt) != size)
            errx(1, "buffer %zu has another size", buffers);
        records += walk_both(original, rebuilt, size);
        if (memcmp(original, rebuilt, size) != 0)
            errx(1, "buffer %zu has other bytes", buffers);
    }
    if (rebuild(trace, rebuilt) || !gtdecode_is_complete(trace))
        errx(1, "the trace has more, or is not complete");
    gtdecode_close(trace);
    fclose(dump);
    printf("%zu records in %zu buffers\n", records, buffers);
    return 0;
}
