/* Uses a table as a C program may, for the sanitizers to watch:
 *     sum-table KIND THREADS MOST_BATCHES TRACE...
 * Prints each column's name, count of cells that are not null, and sum modulo 2^64, where a text
 * counts as the sum of its bytes. Columns are read only after all else has been released. */
#include <gtdecode.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_BATCHES = 256,
    MAX_COLUMNS = 64
};

static uint64_t number_at(const struct ArrowArray *array, char format, int64_t row)
{
    const void *cells = array->buffers[1];
    switch (format) {
    case 'C':
        return ((const uint8_t *)cells)[row];
    case 'S':
        return ((const uint16_t *)cells)[row];
    case 'I':
        return ((const uint32_t *)cells)[row];
    case 'c':
        return ((const int8_t *)cells)[row];
    case 's':
        return ((const int16_t *)cells)[row];
    case 'i':
        return ((const int32_t *)cells)[row];
    default:
        return ((const uint64_t *)cells)[row];
    }
}

static uint64_t sum_of_text(const struct ArrowArray *dictionary, uint64_t index)
{
    const int32_t *offsets = dictionary->buffers[1];
    const uint8_t *text = dictionary->buffers[2];
    uint64_t sum = 0;
    for (int32_t at = offsets[index]; at < offsets[index + 1]; at++)
        sum += text[at];
    return sum;
}

static void add(const struct ArrowArray *array, char format, uint64_t *count, uint64_t *sum)
{
    const uint8_t *valid = array->buffers[0];
    for (int64_t row = 0; row < array->length; row++) {
        if (valid && !(valid[row / 8] >> row % 8 & 1))
            continue;
        uint64_t value = number_at(array, format, row);
        *sum += array->dictionary ? sum_of_text(array->dictionary, value) : value;
        ++*count;
    }
}

int main(int argc, char **argv)
{
    static struct ArrowArray kept[MAX_BATCHES][MAX_COLUMNS];
    char error[1000];
    struct gtdecode_query query = {sizeof(query), argv[1], NULL, strtoul(argv[2], NULL, 10)};
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    struct gtdecode_job *job =
        gtdecode_job_open((const char *const *)argv + 4, argc - 4, error, sizeof(error));
    bool started = job && gtdecode_job_stream(job, &query, &stream, error, sizeof(error));
    gtdecode_job_close(job);
    if (!started) {
        fprintf(stderr, "%s\n", error);
        return 2;
    }
    size_t most = strtoul(argv[3], NULL, 10), batches = 0;
    if (stream.get_schema(&stream, &schema) || schema.n_children > MAX_COLUMNS ||
        most > MAX_BATCHES)
        abort();
    for (struct ArrowArray batch; batches < most; batches++) {
        if (stream.get_next(&stream, &batch))
            abort();
        if (!batch.release)
            break;
        for (int64_t i = 0; i < batch.n_children; i++) {
            kept[batches][i] = *batch.children[i];
            batch.children[i]->release = NULL;
        }
        batch.release(&batch);
    }
    stream.release(&stream);
    for (int64_t i = 0; i < schema.n_children; i++) {
        uint64_t count = 0, sum = 0;
        for (size_t b = 0; b < batches; b++) {
            add(&kept[b][i], schema.children[i]->format[0], &count, &sum);
            kept[b][i].release(&kept[b][i]);
        }
        printf("%s %" PRIu64 " %" PRIu64 "\n", schema.children[i]->name, count, sum);
    }
    schema.release(&schema);
    memset(kept, 0, sizeof(kept)); /* or the leak checker would take it for a root */
    return 0;
}
