/* A job's records of one kind as an Arrow stream. Threads decode a segment each. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "decode/library/batch.h"
#include "decode/library/join.h"
#include "decode/library/query.h"
#include "decode/library/unended.h"
#include "decode/open_ranges.h"
#include "decode/pipeline.h"

struct part {
    size_t file, segment;
    struct gt_bytes batches; /* struct ArrowArray */
    size_t delivered;
    int error;
};

struct unended {
    struct gt_bytes places;
    int error;
};

struct stream {
    struct gtdecode_job *job;
    char kind[GT_MAX_NAME_BYTES + 1];
    unsigned threads;
    struct gt_bytes columns; /* struct gt_table_column */
    struct gt_bytes parts;   /* struct part */
    struct unended *unended; /* by file */
    struct gt_arena arena;
    /* By worker. They pass from reader to reader, as new ones would fault their pages in. */
    struct gt_block *blocks[GT_PIPELINE_MAX_THREADS];

    struct gt_pipeline pipeline;
    bool started;
    struct part *current;
    char message[PATH_MAX + 100];
};

static int add_batch(const struct stream *stream, struct part *part, struct gt_batcher *batcher,
                     const struct gt_reader *reader, struct gt_group *group)
{
    struct gt_bytes chosen = {0};
    size_t count = group->rows.count;
    struct ArrowArray *batch = gt_bytes_reserve(&part->batches, sizeof(*batch));
    int error = batch ? 0 : ENOMEM;
    if (gt_layout_is_range_open(group->layout)) {
        if (!gt_unended_rows(&stream->unended[part->file].places, reader, group, &chosen))
            error = ENOMEM;
        count = GT_ITEM_COUNT(&chosen, uint32_t);
    }
    if (count && !error)
        error = gt_batcher_build(batcher, group, GT_ITEMS(&chosen, uint32_t), count, batch);
    if (count && !error)
        part->batches.size += sizeof(*batch);
    gt_bytes_free(&chosen);
    return error;
}

static bool is_of_kind(const void *kind, const struct gt_layout *layout)
{
    return !strcmp(gt_table_name(layout), kind);
}

static int read_segment(struct stream *stream, struct part *part, struct gt_reader *reader)
{
    const struct gt_job_file *file = &stream->job->files[part->file];
    struct gt_batcher *batcher =
        gt_batcher_create(GT_ITEMS(&stream->columns, struct gt_table_column),
                          GT_ITEM_COUNT(&stream->columns, struct gt_table_column), &file->facts,
                          reader, &stream->arena);
    int error = batcher ? stream->unended[part->file].error : ENOMEM;
    reader->wants = is_of_kind;
    reader->wants_context = stream->kind;
    gt_reader_seek_segment(reader, part->segment);
    for (struct gt_block *block; !error && (block = gt_reader_next(reader));)
        for (unsigned i = 0; !error && i < block->group_count; i++)
            if (is_of_kind(stream->kind, block->groups[i].layout))
                error = add_batch(stream, part, batcher, reader, &block->groups[i]);
    gt_batcher_destroy(batcher);
    if (!error &&
        !gt_join_small_batches(&part->batches, GT_ITEMS(&stream->columns, struct gt_table_column),
                               &stream->arena))
        error = ENOMEM;
    /* The caller was told that there is no damage, so it must not be passed over. */
    return !error && !file->damaged && gt_reader_damaged_places(reader) ? EIO : error;
}

static void decode_part(void *context, size_t index, unsigned worker)
{
    struct stream *stream = context;
    struct part *part = &GT_ITEMS(&stream->parts, struct part)[index];
    struct gt_visit visit;
    part->error = gt_visit_start(&visit, &stream->job->files[part->file]);
    if (!stream->blocks[worker])
        stream->blocks[worker] = calloc(1, sizeof(struct gt_block));
    struct gt_block *block = stream->blocks[worker];
    if (!block) {
        part->error = ENOMEM;
    } else if (!part->error) {
        visit.reader->block = *block;
        part->error = read_segment(stream, part, visit.reader);
        *block = visit.reader->block;
        visit.reader->block = (struct gt_block){};
    }
    gt_visit_end(&visit);
}

static void find_unended(void *context, size_t file, unsigned worker)
{
    struct stream *stream = context;
    struct unended *unended = &stream->unended[file];
    if (stream->job->files[file].has_open_ranges)
        unended->error = gt_unended_find(&stream->job->files[file], &unended->places);
}

static void start(struct stream *stream)
{
    if (!strcmp(stream->kind, "range")) {
        struct gt_pipeline files = {find_unended, stream, stream->job->file_count};
        gt_pipeline_start(&files, stream->threads);
        for (size_t i = 0; i < files.count; i++)
            gt_pipeline_take(&files);
        gt_pipeline_stop(&files);
    }
    stream->pipeline =
        (struct gt_pipeline){decode_part, stream, GT_ITEM_COUNT(&stream->parts, struct part)};
    gt_pipeline_start(&stream->pipeline, stream->threads);
    stream->started = true;
}

static size_t batch_count(const struct part *part)
{
    return GT_ITEM_COUNT(&part->batches, struct ArrowArray);
}

static int get_next(struct ArrowArrayStream *self, struct ArrowArray *batch)
{
    struct stream *stream = self->private_data;
    *batch = (struct ArrowArray){0};
    if (!stream->started)
        start(stream);
    struct part *part = stream->current;
    while (!part || (!part->error && part->delivered == batch_count(part))) {
        if (stream->pipeline.taken == stream->pipeline.count)
            return 0;
        if (part)
            gt_bytes_free(&part->batches);
        size_t index = gt_pipeline_take(&stream->pipeline);
        part = stream->current = &GT_ITEMS(&stream->parts, struct part)[index];
    }
    if (part->error)
        snprintf(stream->message, sizeof(stream->message), "%s: %s",
                 stream->job->files[part->file].facts.path,
                 part->error == EIO ? "it is malformed, or has changed or gone since it was opened"
                                    : strerror(part->error));
    else
        *batch = GT_ITEMS(&part->batches, struct ArrowArray)[part->delivered++];
    return part->error;
}

static int get_schema(struct ArrowArrayStream *self, struct ArrowSchema *schema)
{
    const struct gt_bytes *columns = &((struct stream *)self->private_data)->columns;
    return gt_arrow_schema_make(schema, GT_ITEMS(columns, struct gt_table_column),
                                GT_ITEM_COUNT(columns, struct gt_table_column))
               ? 0
               : ENOMEM;
}

static const char *get_last_error(struct ArrowArrayStream *self)
{
    const struct stream *stream = self->private_data;
    return stream->message[0] ? stream->message : NULL;
}

static void destroy(struct stream *stream)
{
    if (stream->started)
        gt_pipeline_stop(&stream->pipeline);
    for (size_t i = 0; i < GT_ITEM_COUNT(&stream->parts, struct part); i++) {
        struct part *part = &GT_ITEMS(&stream->parts, struct part)[i];
        while (part->delivered < batch_count(part))
            gt_arrow_array_release(&GT_ITEMS(&part->batches, struct ArrowArray)[part->delivered++]);
        gt_bytes_free(&part->batches);
    }
    for (size_t i = 0; stream->unended && i < stream->job->file_count; i++)
        gt_bytes_free(&stream->unended[i].places);
    for (size_t i = 0; i < GT_COUNT(stream->blocks); i++) {
        if (stream->blocks[i])
            gt_block_free(stream->blocks[i]);
        free(stream->blocks[i]);
    }
    free(stream->unended);
    gt_bytes_free(&stream->parts);
    gt_bytes_free(&stream->columns);
    gt_arena_free(&stream->arena);
    gtdecode_job_close(stream->job);
    free(stream);
}

static void release(struct ArrowArrayStream *self)
{
    destroy(self->private_data);
    self->release = NULL;
}

static bool plan(struct stream *stream, const struct gtdecode_query *query,
                 struct gt_bytes *message)
{
    const struct gtdecode_job *job = stream->job;
    if (!gt_query_columns(query, &job->tables, &stream->columns, message))
        return false;
    snprintf(stream->kind, sizeof(stream->kind), "%s", query->kind);
    stream->threads = query->threads;
    for (size_t file = 0; file < job->file_count; file++)
        for (size_t i = job->files[file].first_segment; i < job->files[file].end_segment; i++)
            gt_bytes_put(&stream->parts, &(struct part){file, i}, sizeof(struct part));
    stream->unended = calloc(job->file_count + 1, sizeof(*stream->unended));
    return stream->unended && !stream->parts.failed;
}

bool gtdecode_job_stream(struct gtdecode_job *job, const struct gtdecode_query *query,
                         struct ArrowArrayStream *out, char *error, size_t error_size)
{
    struct gt_bytes message = {0};
    struct stream *stream = malloc(sizeof(*stream));
    *out = (struct ArrowArrayStream){0};
    if (stream) {
        atomic_fetch_add(&job->users, 1);
        *stream = (struct stream){.job = job, .arena = GT_ARENA_INITIALIZER};
        if (plan(stream, query, &message)) {
            *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, stream};
            return true;
        }
        destroy(stream);
    }
    struct gt_view cause = message.size ? gt_view_of(&message) : gt_view_of_text(strerror(ENOMEM));
    if (error)
        snprintf(error, error_size, "%.*s", (int)cause.size, (const char *)cause.data);
    gt_bytes_free(&message);
    return false;
}
