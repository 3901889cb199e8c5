#include "decode/library/job.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/folder.h"
#include "decode/open_ranges.h"
#include "decode/parallel.h"
#include "decode/pipeline.h"
#include "writer/base/units.h"

#define EVERY_SEGMENT SIZE_MAX
#define MAX_CHECKERS 4
#define BYTES_PER_CHECKER GT_MIB(2)

struct survey {
    struct gtdecode_job *job;
    const struct gt_string_list *paths;
    size_t segment;
};

static bool fail(struct gt_job_file *file, const char *cause)
{
    snprintf(file->error.text, sizeof(file->error.text), "%s", cause);
    return false;
}

/* A set's name is no file, so only its folder can be resolved. */
static bool open_set(struct gt_job_file *file, const char *given)
{
    char folder[PATH_MAX], path[2 * PATH_MAX];
    const char *name = basename(given);
    snprintf(path, sizeof(path), "%.*s.", (int)(name - given), given);
    if (!realpath(path, folder))
        return fail(file, strerror(errno));
    snprintf(path, sizeof(path), "%s/%s", folder, name);
    return gt_trace_open(&file->trace, path, &file->error);
}

static bool open_file(struct gt_job_file *file, const char *given)
{
    struct stat status;
    char path[PATH_MAX];
    if (gt_is_set(given))
        return open_set(file, given);
    if (stat(given, &status))
        return fail(file, strerror(errno));
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return fail(file, "not a regular file");
    /* So that the job outlasts a change of folder. */
    if (!realpath(given, path))
        return fail(file, strerror(errno));
    file->device = status.st_dev;
    file->inode = status.st_ino;
    return gt_trace_open_member(&file->trace, path, &file->error);
}

static bool note_layout(void *context, const struct gt_layout *layout)
{
    struct gt_job_file *file = context;
    file->has_open_ranges |= gt_layout_is_range_open(layout);
    return gt_table_set_add(&file->tables, layout);
}

struct check {
    struct gt_scanner scanner;
    struct gt_job_file *file;
    struct gt_reader *reader;      /* the first worker's, for the layouts */
    atomic_uint_least64_t claimed; /* chunks that some worker has taken on */
    atomic_uint_least64_t damaged;
    atomic_bool failed;
};

static void check_chunks(void *context, unsigned worker)
{
    struct check *check = context;
    struct gt_scanner scanner = check->scanner;
    struct gt_bytes payload = {0};
    if (!worker && !gt_reader_visit_layouts(check->reader, note_layout, check->file))
        check->failed = true;
    for (uint64_t number = 0, mine = check->claimed++;
         !payload.failed && gt_scanner_next(&scanner);) {
        if (scanner.header.type != GT_CHUNK_RECORDS || number++ != mine)
            continue;
        if (!gt_scanner_payload(&scanner, &payload))
            check->damaged++;
        mine = check->claimed++;
    }
    if (payload.failed)
        check->failed = true;
    gt_bytes_free(&payload);
}

/* Several files are checked side by side already. Each worker reads every header, so few pay. */
static bool read_and_check(struct gt_job_file *file, struct gt_reader *reader, bool is_alone,
                           uint64_t *damaged_places)
{
    struct gt_scanner scanner = reader->scanner;
    struct check check = {scanner, file, reader};
    size_t worthwhile = is_alone ? (scanner.end - scanner.offset) / BYTES_PER_CHECKER : 1;
    gt_run_workers(gt_workers_for(GT_MIN(worthwhile, MAX_CHECKERS)), check_chunks, &check);
    *damaged_places = check.damaged;
    return !check.failed;
}

static bool state_facts(struct gt_job_file *file, uint64_t damaged_places)
{
    const struct gt_trace *trace = &file->trace;
    for (size_t i = 0; i < gt_metadata_count(&trace->metadata); i++) {
        const char *pair[] = {gt_metadata_key(&trace->metadata, i),
                              gt_metadata_value(&trace->metadata, i)};
        gt_bytes_put(&file->metadata, pair, sizeof(pair));
    }
    gt_bytes_cover(&file->metadata, file->metadata.size + sizeof(char *));
    if (!gt_trace_is_complete(trace, damaged_places)) {
        gt_trace_explain(trace, damaged_places, &file->problem);
        gt_bytes_put_byte(&file->problem, 0);
    }
    const char *rank_text = gt_metadata_find(&trace->metadata, "rank");
    uint64_t rank;
    bool has_rank = rank_text && gt_parse_count(rank_text, &rank) && rank <= INT32_MAX;
    file->damaged = damaged_places;
    file->facts = (struct gtdecode_file){.path = trace->path,
                                         .problem = GT_ITEMS(&file->problem, char),
                                         .metadata = GT_ITEMS(&file->metadata, const char *),
                                         .records = trace->index.records,
                                         .lost = trace->index.lost,
                                         .segments = gt_trace_segment_count(trace),
                                         .rank = has_rank ? (int32_t)rank : 0};
    return !file->metadata.failed && !file->problem.failed;
}

static bool examine(struct gt_job_file *file, size_t segment, bool is_alone)
{
    size_t count = gt_trace_segment_count(&file->trace);
    if (segment != EVERY_SEGMENT && segment >= count)
        return fail(file, "it has no such segment");
    file->first_segment = segment == EVERY_SEGMENT ? 0 : segment;
    file->end_segment = segment == EVERY_SEGMENT ? count : segment + 1;
    struct gt_reader *reader = gt_reader_create(&file->trace);
    if (reader && segment != EVERY_SEGMENT)
        gt_reader_seek_segment(reader, segment);
    uint64_t damaged_records = 0;
    bool fine = reader && read_and_check(file, reader, is_alone, &damaged_records) &&
                state_facts(file, damaged_records + gt_reader_damaged_places(reader));
    gt_reader_destroy(reader);
    return fine || fail(file, strerror(ENOMEM));
}

static void survey_file(void *context, size_t position, unsigned worker)
{
    const struct survey *survey = context;
    struct gt_job_file *file = &survey->job->files[position];
    if (!open_file(file, gt_listed_path(survey->paths, position)))
        return;
    examine(file, survey->segment, survey->job->file_count == 1);
    gt_trace_let_go(&file->trace);
}

static int by_rank(const void *a, const void *b)
{
    const struct gt_job_file *left = a, *right = b;
    if (left->facts.rank != right->facts.rank)
        return left->facts.rank < right->facts.rank ? -1 : 1;
    return (left->position > right->position) - (left->position < right->position);
}

/* The first file that could not be read, or NULL. */
static struct gt_job_file *survey_files(struct survey *survey)
{
    struct gtdecode_job *job = survey->job;
    struct gt_pipeline pipeline = {survey_file, survey, job->file_count};
    struct gt_job_file *failed = NULL;
    gt_pipeline_start(&pipeline, 0);
    for (size_t i = 0; !failed && i < job->file_count; i++) {
        struct gt_job_file *file = &job->files[gt_pipeline_take(&pipeline)];
        if (!file->error.text[0] && !gt_table_set_merge(&job->tables, &file->tables))
            fail(file, strerror(ENOMEM));
        gt_table_set_free(&file->tables);
        failed = file->error.text[0] ? file : NULL;
    }
    gt_pipeline_stop(&pipeline);
    return failed;
}

static struct gtdecode_job *open_job(const struct gt_string_list *paths, size_t segment,
                                     char *error, size_t error_size)
{
    size_t count = gt_string_list_count(paths);
    struct gtdecode_job *job = calloc(1, sizeof(*job) + count * sizeof(*job->files));
    if (!job) {
        snprintf(error, error_size, "%s", strerror(ENOMEM));
        return NULL;
    }
    atomic_init(&job->users, 1);
    job->file_count = count;
    for (size_t i = 0; i < count; i++)
        job->files[i] = (struct gt_job_file){.trace.storage.file = -1, .position = i};
    const struct gt_job_file *failed = survey_files(&(struct survey){job, paths, segment});
    if (failed) {
        snprintf(error, error_size, "%s: %s", gt_listed_path(paths, failed->position),
                 failed->error.text);
        gtdecode_job_close(job);
        return NULL;
    }
    qsort(job->files, count, sizeof(*job->files), by_rank);
    return job;
}

static bool list_traces(const char *path, struct gt_string_list *traces, char *error,
                        size_t error_size)
{
    struct gt_error cause;
    if (gt_list_traces(path, traces, &cause))
        return true;
    snprintf(error, error ? error_size : 0, "%s: %s", path, cause.text);
    return false;
}

static struct gtdecode_job *list_and_open(const char *const *paths, size_t count, size_t segment,
                                          char *error, size_t error_size)
{
    struct gt_string_list traces = {0};
    bool listed = true;
    for (size_t i = 0; listed && i < count; i++)
        listed = list_traces(paths[i], &traces, error, error_size);
    struct gtdecode_job *job =
        listed ? open_job(&traces, segment, error, error ? error_size : 0) : NULL;
    gt_string_list_free(&traces);
    return job;
}

bool gtdecode_job_list(const char *path, void (*found)(void *context, const char *trace),
                       void *context, char *error, size_t error_size)
{
    struct gt_string_list traces = {0};
    bool listed = list_traces(path, &traces, error, error_size);
    for (uint32_t i = 0; listed && i < gt_string_list_count(&traces); i++)
        found(context, gt_listed_path(&traces, i));
    gt_string_list_free(&traces);
    return listed;
}

struct gtdecode_job *gtdecode_job_open(const char *const *paths, size_t count, char *error,
                                       size_t error_size)
{
    return list_and_open(paths, count, EVERY_SEGMENT, error, error_size);
}

struct gtdecode_job *gtdecode_job_open_segment(const char *path, size_t segment, char *error,
                                               size_t error_size)
{
    return list_and_open(&path, 1, GT_MIN(segment, EVERY_SEGMENT - 1), error, error_size);
}

void gtdecode_job_close(struct gtdecode_job *job)
{
    if (!job || atomic_fetch_sub(&job->users, 1) != 1)
        return;
    for (size_t i = 0; i < job->file_count; i++) {
        gt_trace_close(&job->files[i].trace);
        gt_table_set_free(&job->files[i].tables);
        gt_bytes_free(&job->files[i].problem);
        gt_bytes_free(&job->files[i].metadata);
    }
    gt_table_set_free(&job->tables);
    free(job);
}

const struct gtdecode_file *gtdecode_job_file(const struct gtdecode_job *job, size_t index)
{
    return index < job->file_count ? &job->files[index].facts : NULL;
}

const char *gtdecode_job_kind(const struct gtdecode_job *job, size_t index)
{
    const struct gt_string_list *kinds = &job->tables.kinds.list;
    return index < gt_string_list_count(kinds) ? (const char *)gt_string_list_get(kinds, index).data
                                               : NULL;
}

static bool reopen(struct gt_trace *trace, const struct gt_job_file *file)
{
    struct stat status;
    trace->storage.file = open(trace->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return gt_trace_stat(trace, &status) && status.st_dev == file->device &&
           status.st_ino == file->inode && (uint64_t)status.st_size >= trace->size;
}

int gt_visit_start(struct gt_visit *visit, const struct gt_job_file *file)
{
    *visit = (struct gt_visit){.trace = file->trace};
    /* A set's parts are opened as they are read. */
    if (!file->trace.set && !reopen(&visit->trace, file))
        return EIO;
    visit->reader = gt_reader_create(&visit->trace);
    return visit->reader ? 0 : ENOMEM;
}

void gt_visit_end(struct gt_visit *visit)
{
    gt_reader_destroy(visit->reader);
    if (visit->trace.storage.file >= 0)
        close(visit->trace.storage.file);
}
