#include <inttypes.h>
#include <stdlib.h>

#include "tools/cli.h"
#include "tools/diff/baseline_file.h"
#include "tools/import/json.h"

struct reader {
    struct gt_input input;
    struct gt_json json;
    struct gt_side *side;
    struct gt_bytes numbers;
    size_t shortest, longest; /* of the lists that have a number per run */
    bool is_baseline;
    uint64_t version;
};

static void reject(struct reader *reader, const char *problem)
{
    gt_input_fail(&reader->input, "\"%s\", before byte %" PRIu64 ", %s", reader->json.key,
                  gt_json_offset(&reader->json), problem);
}

static bool is(const struct reader *reader, const char *key)
{
    return gt_json_key_is(&reader->json, key);
}

static const char *read_text(struct reader *reader)
{
    struct gt_view text = gt_json_text(&reader->json);
    if (!text.data)
        reject(reader, "must be text");
    return gt_heap_copy(&reader->side->heap, text.data, text.data ? text.size : 0);
}

static uint64_t read_number(struct reader *reader)
{
    int64_t number = gt_json_integer(&reader->json, -1);
    if (number < 0)
        reject(reader, "must hold numbers, none of them negative");
    return number < 0 ? 0 : (uint64_t)number;
}

static struct gt_run_series read_numbers(struct reader *reader)
{
    struct gt_bytes *numbers = &reader->numbers;
    gt_bytes_clear(numbers);
    if (gt_json_peek(&reader->json) != '[') {
        gt_bytes_put(numbers, &(uint64_t){read_number(reader)}, sizeof(uint64_t));
    } else {
        for (GT_EACH_ITEM(&reader->json))
            gt_bytes_put(numbers, &(uint64_t){read_number(reader)}, sizeof(uint64_t));
    }
    gt_check_memory(!numbers->failed);
    return (struct gt_run_series){gt_heap_copy(&reader->side->heap, numbers->data, numbers->size),
                                  GT_ITEM_COUNT(numbers, uint64_t)};
}

static struct gt_run_series read_series(struct reader *reader)
{
    bool is_list = gt_json_peek(&reader->json) == '[';
    struct gt_run_series series = read_numbers(reader);
    if (is_list) {
        reader->shortest = GT_MIN(reader->shortest, series.count);
        reader->longest = GT_MAX(reader->longest, series.count);
    }
    return series;
}

/* False, with nothing read, unless the current key is `key` or step_`key`. */
static bool read_tally(struct reader *reader, const char *key, struct gt_tally *tally)
{
    bool in_steps = !strncmp(reader->json.key, "step_", 5) && !strcmp(reader->json.key + 5, key);
    if (!in_steps && !is(reader, key))
        return false;
    tally->parts[in_steps] = read_series(reader);
    return true;
}

/* A misspelt key would silently read as zero. A new key gets a new version. */
static void reject_key(struct reader *reader)
{
    reject(reader, "is not a key of a baseline");
    gt_json_skip(&reader->json);
}

static uint64_t read_hash(struct reader *reader)
{
    const char *text = read_text(reader);
    if (strlen(text) != 16 || text[strspn(text, "0123456789abcdef")])
        reject(reader, "must be 16 hexadecimal digits");
    return strtoull(text, NULL, 16);
}

static void read_launch(struct reader *reader, struct gt_launch_shape *launch)
{
    uint32_t *fields[] = {&launch->grid[0],   &launch->grid[1],     &launch->grid[2],
                          &launch->block[0],  &launch->block[1],    &launch->block[2],
                          &launch->registers, &launch->shared_bytes};
    const char *at = read_text(reader);
    for (size_t i = 0; i < GT_COUNT(fields); i++) {
        char *end;
        *fields[i] = (uint32_t)strtoul(at, &end, 10);
        if (end == at || *end != "xx xx  "[i]) {
            reject(reader, "must be like 64x1x1 128x1x1 32 0");
            return;
        }
        at = end + 1;
    }
}

typedef void item_reader(struct reader *reader, void *item);

static void *read_list(struct reader *reader, item_reader *read_item, size_t size, size_t *count)
{
    struct gt_bytes items = {0};
    for (GT_EACH_ITEM(&reader->json)) {
        gt_check_memory(gt_bytes_cover(&items, items.size + size));
        read_item(reader, items.data + items.size - size);
    }
    void *list = gt_heap_copy(&reader->side->heap, items.data, items.size);
    *count = items.size / size;
    gt_bytes_free(&items);
    return list;
}

static void read_shape(struct reader *reader, void *item)
{
    struct gt_kernel_shape *shape = item;
    for (GT_EACH_KEY(&reader->json)) {
        if (is(reader, "launch"))
            read_launch(reader, &shape->launch);
        else if (!read_tally(reader, "calls", &shape->calls) &&
                 !read_tally(reader, "ns", &shape->time))
            reject_key(reader);
    }
}

static void read_kernel(struct reader *reader, void *item)
{
    struct gt_kernel *kernel = item;
    for (GT_EACH_KEY(&reader->json)) {
        if (is(reader, "name"))
            kernel->name = read_text(reader);
        else if (is(reader, "id"))
            kernel->id = read_hash(reader);
        else if (is(reader, "family"))
            kernel->family = read_hash(reader);
        else if (is(reader, "class"))
            kernel->communicates = !strcmp(read_text(reader), "communication");
        else if (is(reader, "caller"))
            kernel->caller = read_text(reader);
        else if (is(reader, "range"))
            kernel->range = read_text(reader);
        else if (is(reader, "quantiles"))
            kernel->quantiles = read_numbers(reader);
        else if (is(reader, "shapes"))
            kernel->shapes =
                read_list(reader, read_shape, sizeof(*kernel->shapes), &kernel->shape_count);
        else if (!read_tally(reader, "calls", &kernel->calls) &&
                 !read_tally(reader, "ns", &kernel->time))
            reject_key(reader);
    }
    kernel->family = kernel->family ? kernel->family : kernel->id;
    if (!kernel->name || !kernel->id || !kernel->shape_count ||
        !(kernel->calls.parts[GT_OUTSIDE_STEPS].count + kernel->calls.parts[GT_IN_STEPS].count))
        reject(reader, "ends a kernel that lacks its name, id, calls or shapes");
}

static enum gt_metric read_metric_name(struct reader *reader)
{
    enum gt_metric metric = gt_find_metric(read_text(reader));
    if (metric == GT_METRIC_COUNT)
        reject(reader, "must name a metric");
    return metric;
}

static void read_source(struct reader *reader, void *item)
{
    struct gt_contributor *source = item;
    for (GT_EACH_KEY(&reader->json)) {
        if (is(reader, "metric"))
            source->metric = read_metric_name(reader);
        else if (is(reader, "name"))
            source->name = read_text(reader);
        else if (is(reader, "range"))
            source->range = read_text(reader);
        else if (!read_tally(reader, "amount", &source->amount))
            reject_key(reader);
    }
}

static void read_metric(struct reader *reader, enum gt_metric metric)
{
    for (GT_EACH_KEY(&reader->json)) {
        if (is(reader, "median_step"))
            reader->side->typical[metric] = read_series(reader);
        else if (!read_tally(reader, "amount", &reader->side->metrics[metric]))
            reject_key(reader);
    }
}

static void read_metrics(struct reader *reader)
{
    for (GT_EACH_KEY(&reader->json)) {
        enum gt_metric metric = gt_find_metric(reader->json.key);
        if (metric < GT_METRIC_COUNT)
            read_metric(reader, metric);
        else
            reject_key(reader);
    }
}

static void read_choices(struct reader *reader)
{
    for (GT_EACH_KEY(&reader->json)) {
        enum gt_run_choice choice = 0;
        while (choice < GT_CHOICE_COUNT && !is(reader, gt_choice_names[choice]))
            choice++;
        if (choice < GT_CHOICE_COUNT)
            reader->side->choices[choice] = read_text(reader);
        else
            reject_key(reader);
    }
}

static void read_member(struct reader *reader)
{
    struct gt_side *side = reader->side;
    if (is(reader, "format"))
        reader->is_baseline = !strcmp(read_text(reader), GT_BASELINE_FORMAT);
    else if (is(reader, "version"))
        reader->version = read_number(reader);
    else if (is(reader, "runs"))
        side->runs = read_number(reader);
    else if (is(reader, "steps"))
        side->steps = read_series(reader);
    else if (is(reader, "ranks"))
        side->ranks = read_series(reader);
    else if (is(reader, "first_step_time"))
        side->first_step_time = read_series(reader);
    else if (is(reader, "state"))
        side->unfinished = !strcmp(read_text(reader), "unfinished");
    else if (is(reader, "gpus"))
        side->gpus = read_text(reader);
    else if (is(reader, "settings"))
        side->settings = read_text(reader);
    else if (is(reader, "options"))
        read_choices(reader);
    else if (is(reader, "metrics"))
        read_metrics(reader);
    else if (is(reader, "sources"))
        side->sources = read_list(reader, read_source, sizeof(*side->sources), &side->source_count);
    else if (is(reader, "kernels"))
        side->kernels = read_list(reader, read_kernel, sizeof(*side->kernels), &side->kernel_count);
    else
        gt_json_skip(&reader->json); /* such as a comment */
}

void gt_baseline_read(struct gt_side *side, const char *path)
{
    struct reader reader = {.side = side, .shortest = SIZE_MAX};
    gt_input_open(&reader.input, path);
    gt_json_open(&reader.json, &reader.input);
    bool is_object = gt_json_peek(&reader.json) == '{';
    bool is_wide = memchr(reader.input.head, 0, reader.input.head_size);
    for (GT_EACH_KEY(&reader.json))
        read_member(&reader);
    gt_json_close(&reader.json);
    gt_input_close(&reader.input);
    gt_bytes_free(&reader.numbers);

    if (reader.is_baseline && reader.version > GT_BASELINE_VERSION)
        gt_die("%s: a baseline of version %" PRIu64 ", which needs a newer gtrace", path,
               reader.version);
    if (is_wide)
        gt_die("%s: neither a trace nor UTF-8 text, as a baseline is", path);
    if (is_object && gt_input_failed(&reader.input))
        gt_die("%s: %s", path, reader.input.error);
    if (!reader.is_baseline)
        gt_die("%s: neither a trace nor a baseline; gtrace import converts other tools' traces",
               path);
    if (!reader.version || !side->gpus || !side->settings || !side->kernel_count)
        gt_die("%s: the baseline lacks its version, gpus, settings or kernels", path);
    if (!side->runs || side->runs > GT_MAX_RUNS)
        gt_die("%s: \"runs\" must be from 1 to %d", path, GT_MAX_RUNS);
    if (reader.shortest != SIZE_MAX &&
        (reader.shortest != side->runs || reader.longest != side->runs))
        gt_die("%s: a list has another length than the %zu runs", path, side->runs);
}
