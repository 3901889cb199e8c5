#include "tools/import/output.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli.h"
#include "tools/import/progress.h"
#include "writer/base/units.h"
#include "writer/file.h"
#include "writer/format/encoder.h"
#include "writer/format/metadata.h"

enum {
    BATCH_BYTES = 1 << 20,
    LAUNCHES_IN_FLIGHT = 1 << 16, /* far more than a driver queues */
};

struct launch {
    uint32_t process, correlation_id; /* the process + 1, so that 0 is unused */
    uint32_t grid[3], block[3];
};

struct output {
    struct gt_collection *collection;
    const char *path;
    bool is_folder;
    uint32_t process; /* whose file is open, if there is an encoder */
    struct gt_encoder *encoder;
    struct gt_file file;
    struct gt_bundle batch;
    struct gt_string_set file_names;
    struct launch *launches;
    uint64_t record_count;
    struct gt_bytes summary; /* lines, each ending with a NUL */
};

/* The files and folder made so far. Helpers die where they fail, so this is undone at exit. */
static struct gt_string_list unfinished;

static void remove_unfinished(void)
{
    for (uint32_t i = gt_string_list_count(&unfinished); i--;)
        remove((const char *)gt_string_list_get(&unfinished, i).data);
}

static void note_unfinished(const char *path)
{
    static bool registered;
    if (!registered)
        registered = !atexit(remove_unfinished);
    gt_check_memory(gt_string_list_add(&unfinished, path, strlen(path)) != GT_NO_ID);
}

void gt_refuse_existing(const char *path)
{
    struct stat status;
    if (!stat(path, &status) && S_ISREG(status.st_mode))
        gt_die("%s exists already; remove it, or choose another name with -o", path);
}

static void put_number(struct gt_bytes *metadata, const char *key, int64_t number)
{
    char text[24];
    snprintf(text, sizeof(text), "%" PRId64, number);
    if (number >= 0)
        gt_metadata_put(metadata, key, text);
}

static void describe(const struct gt_collection *collection,
                     const struct gt_source_process *process, struct gt_bytes *metadata)
{
    if (process->program[0])
        gt_metadata_put(metadata, "program", process->program);
    if (process->host[0])
        gt_metadata_put(metadata, "host", process->host);
    if (process->clock[0])
        gt_metadata_put(metadata, "source_clock", process->clock);
    put_number(metadata, "pid", process->pid);
    put_number(metadata, "rank", process->rank);
    put_number(metadata, "world_size", collection->world_size);
    gt_metadata_put(metadata, "imported_from", collection->format);
    gt_metadata_put(metadata, "gtrace_version", GT_VERSION);
    gt_check_memory(!metadata->failed);
}

/* Processes on different hosts may share a pid, and some have none. */
static void name_file(struct output *output, int64_t pid, struct gt_bytes *path)
{
    bool is_new = false;
    gt_bytes_put_text(path, output->path);
    if (output->is_folder) {
        gt_check_memory(gt_string_set_add(&output->file_names, &pid, sizeof(pid), &is_new) !=
                        GT_NO_ID);
        gt_bytes_put_text(path, output->path[path->size - 1] == '/' ? "" : "/");
        if (is_new && pid >= 0)
            gt_bytes_printf(path, "pid%" PRId64 ".gtrace", pid);
        else
            gt_bytes_printf(path, "process%" PRIu32 ".gtrace", output->process);
    }
    gt_bytes_put_byte(path, '\0');
    gt_check_memory(!path->failed);
}

static void check_file(const struct gt_file *file)
{
    if (file->error)
        gt_die("cannot write %s: %s", file->path, strerror(file->error));
}

static void append_chunk(void *file, const struct gt_chunk_header *header, const void *payload)
{
    gt_file_append(file, header, payload);
    check_file(file);
}

static void open_file(struct output *output, uint32_t index)
{
    const struct gt_source_process *process = gt_process_at(output->collection, index);
    struct gt_bytes path = {0}, metadata = {0};
    struct stat status;
    output->process = index;
    name_file(output, process->pid, &path);
    gt_refuse_existing((const char *)path.data);
    describe(output->collection, process, &metadata);
    gt_file_create(&output->file, (const char *)path.data, gt_view_of(&metadata));
    gt_bytes_free(&path);
    gt_bytes_free(&metadata);
    if (!fstat(output->file.handle.number, &status) && S_ISREG(status.st_mode))
        note_unfinished(output->file.path);
    check_file(&output->file);
    output->encoder = gt_encoder_create(append_chunk, &output->file);
    gt_check_memory(output->encoder);
}

static void encode_batch(struct output *output)
{
    struct gt_bundle *batch = &output->batch;
    gt_encoder_add(output->encoder, &(struct gt_batch){&gt_imported_source, batch->records.data,
                                                       batch->records.size, &batch->strings.list});
    gt_bundle_clear(batch);
}

static void close_file(struct output *output)
{
    struct gt_file *file = &output->file;
    if (!output->encoder)
        return;
    encode_batch(output);
    gt_encoder_flush(output->encoder);
    gt_check_memory(!gt_encoder_take_lost(output->encoder));
    uint64_t untimed = gt_encoder_totals(output->encoder).untimed_work;
    gt_encoder_destroy(output->encoder);
    output->encoder = NULL;
    gt_file_close(file, false);
    check_file(file);
    gt_bytes_printf(&output->summary, "%s: %s records in %s", file->path,
                    gt_show_count(file->index.records).text, gt_show_size(file->size).text);
    if (untimed)
        gt_bytes_printf(&output->summary, ", %s without valid times", gt_show_count(untimed).text);
    gt_bytes_put_byte(&output->summary, '\0');
}

/* False for a record that only carries a launch's shape to its kernel. */
static bool pass_on_shape(struct output *output, struct gt_imported *record)
{
    struct launch *launch = &output->launches[record->correlation_id % LAUNCHES_IN_FLIGHT];
    if (record->kind == GT_IMPORTED_LAUNCH_SHAPE) {
        *launch = (struct launch){output->process + 1, record->correlation_id};
        memcpy(launch->grid, record->grid, sizeof(launch->grid));
        memcpy(launch->block, record->block, sizeof(launch->block));
        return false;
    }
    if ((record->kind == GT_IMPORTED_KERNEL || record->kind == GT_IMPORTED_KERNEL_WITH_GRID) &&
        launch->process == output->process + 1 &&
        launch->correlation_id == record->correlation_id) {
        record->kind = GT_IMPORTED_KERNEL_WITH_GRID;
        memcpy(record->grid, launch->grid, sizeof(record->grid));
        memcpy(record->block, launch->block, sizeof(record->block));
    }
    return true;
}

/* A time that is unknown, or that the clock cannot show, is 0. */
static int64_t on_epoch_clock(const struct gt_collection *collection, int64_t time)
{
    bool known = time != GT_NO_TIME && !ckd_add(&time, time, collection->epoch);
    return known && time > 0 ? time : 0;
}

static uint32_t first_active(const struct gt_collection *collection)
{
    uint32_t index = 0;
    while (!gt_process_at(collection, index)->active)
        index++;
    return index;
}

static void write_record(void *context, struct gt_imported *record, struct gt_imported_text text)
{
    struct output *output = context;
    const struct gt_collection *collection = output->collection;
    uint32_t index =
        record->process_id == GT_UNKNOWN_PROCESS ? output->process : record->process_id;
    const struct gt_source_process *process = gt_process_at(collection, index);
    if (!process->active)
        return;
    if (!output->encoder || index != output->process) {
        close_file(output);
        open_file(output, index);
    }
    if (!pass_on_shape(output, record))
        return;
    record->process_id = (uint32_t)GT_MAX(process->pid, 0);
    record->start = on_epoch_clock(collection, record->start);
    record->end = on_epoch_clock(collection, record->end);
    if (gt_bundle_size(&output->batch) >= BATCH_BYTES)
        encode_batch(output);
    gt_bundle_add(&output->batch, record, text);
    gt_import_progress("wrote", ++output->record_count);
}

void gt_write_collection(struct gt_collection *collection, const char *path)
{
    struct stat status;
    struct output output = {collection, path, .process = first_active(collection),
                            .launches = calloc(LAUNCHES_IN_FLIGHT, sizeof(struct launch))};
    gt_check_memory(output.launches);
    output.is_folder = collection->active_count > 1 || path[strlen(path) - 1] == '/';
    if (!stat(path, &status))
        output.is_folder |= S_ISDIR(status.st_mode);
    else if (output.is_folder)
        note_unfinished(path);
    gt_sorter_drain(&collection->sorter, write_record, &output);
    close_file(&output);
    gt_check_memory(!output.summary.failed);
    gt_string_list_free(&unfinished);
    for (size_t at = 0; at < output.summary.size;
         at += strlen((char *)output.summary.data + at) + 1)
        gt_say("%s", output.summary.data + at);
    gt_bytes_free(&output.summary);
    gt_string_set_free(&output.file_names);
    gt_bundle_free(&output.batch);
    free(output.launches);
}
