#include "decode/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/folder.h"
#include "decode/intake.h"
#include "decode/set.h"
#include "writer/base/units.h"

bool gt_fail(struct gt_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof(error->text), format, arguments);
    va_end(arguments);
    return false;
}

/* Only this major version seals chunks as it does, so one is better proof than the header. */
static bool has_early_chunk(const struct gt_trace *trace)
{
    struct gt_scanner scanner = gt_trace_scanner(trace, sizeof(struct gt_file_header));
    scanner.end = GT_MIN(scanner.end, GT_INTAKE_PROOF_BYTES);
    return gt_scanner_next(&scanner);
}

static bool read_file_header(struct gt_trace *trace, struct gt_error *error)
{
    struct gt_file_header header = {GT_FILE_MAGIC, GT_FORMAT_MAJOR, GT_FORMAT_MINOR};
    if (!gt_read_at(trace->storage, &header, GT_MIN(sizeof(header), trace->size), 0))
        return gt_fail(error, "%s", strerror(errno));
    trace->major = GT_FORMAT_MAJOR;
    if (gt_file_header_is_sound(&header)) {
        trace->minor = header.minor;
        return true;
    }
    trace->damaged_places++;
    if (has_early_chunk(trace))
        return true;
    if (memcmp(header.magic, GT_FILE_MAGIC, GT_FILE_MAGIC_SIZE) != 0)
        return gt_fail(error, "not a gtrace file");
    return gt_fail(error,
                   "it has format version %u, and this gtrace reads version %u; upgrade gtrace",
                   header.major, GT_FORMAT_MAJOR);
}

static bool read_closing_chunk(const struct gt_trace *trace, struct gt_bytes *payload,
                               struct gt_index *index)
{
    uint32_t size;
    if (trace->size < sizeof(size) ||
        !gt_read_at(trace->storage, &size, sizeof(size), trace->size - sizeof(size)) ||
        size > trace->size)
        return false;
    struct gt_scanner scanner = gt_trace_scanner(trace, trace->size - size);
    return gt_read_at(trace->storage, &scanner.header, sizeof(scanner.header), scanner.offset) &&
           gt_chunk_header_is_sound(&scanner.header, scanner.offset) && gt_scanner_next(&scanner) &&
           scanner.header.type == GT_CHUNK_CLOSING && scanner.offset == trace->size &&
           gt_scanner_payload(&scanner, payload) &&
           gt_index_read(index, gt_view_of(payload), scanner.header_offset);
}

/* Reads the metadata, and without a closing chunk every chunk's header. */
static void index_chunks(struct gt_trace *trace, struct gt_bytes *payload)
{
    struct gt_scanner *scanner = &trace->indexer;
    scanner->end = trace->size;
    while (gt_scanner_next(scanner)) {
        if (scanner->header.type != GT_CHUNK_METADATA && trace->finished)
            scanner->offset = scanner->end;
        else if (scanner->header.type != GT_CHUNK_METADATA)
            gt_index_add_chunk(&trace->index, &scanner->header, scanner->header_offset);
        else if (!trace->index.segments.size || trace->finished)
            trace->damaged_places += gt_scanner_payload(scanner, payload) &&
                                     !gt_metadata_read(&trace->metadata, gt_view_of(payload));
    }
}

bool gt_trace_grow(struct gt_trace *trace, uint64_t size)
{
    struct gt_bytes payload = {0};
    struct gt_index closing = {0};
    uint64_t origin = trace->index.time.first;
    trace->size = size;
    trace->finished = read_closing_chunk(trace, &payload, &closing);
    gt_index_free(trace->finished ? &trace->index : &closing);
    if (trace->finished)
        trace->index = closing;
    index_chunks(trace, &payload);
    gt_bytes_free(&payload);
    if (origin)
        trace->index.time.first = origin;
    return !trace->index.segments.failed;
}

static bool read_summary(struct gt_trace *trace, struct gt_error *error)
{
    struct stat status;
    if (!trace->path || !gt_trace_stat(trace, &status))
        return gt_fail(error, "%s", strerror(errno));
    trace->size = (uint64_t)status.st_size;
    if (!trace->size)
        return gt_fail(error, "the file is empty");
    trace->indexer = gt_trace_scanner(trace, sizeof(struct gt_file_header));
    return read_file_header(trace, error) &&
           (gt_trace_grow(trace, trace->size) || gt_fail(error, "%s", strerror(ENOMEM)));
}

bool gt_trace_adopt(struct gt_trace *trace, const char *path, int descriptor,
                    struct gt_error *error)
{
    if (descriptor < 0) {
        *trace = (struct gt_trace){.storage.file = -1};
        return gt_fail(error, "%s%s", strerror(errno),
                       errno == EMFILE ? "; raise the limit with ulimit -n" : "");
    }
    *trace = (struct gt_trace){.path = strdup(path), .storage.file = descriptor};
    trace->slot = calloc(1, sizeof(*trace->slot));
    if (read_summary(trace, error))
        return true;
    gt_trace_close(trace);
    return false;
}

bool gt_trace_open_intake(struct gt_trace *trace, const char *path, struct gt_intake *intake,
                          struct gt_error *error)
{
    /* What is no trace is refused before an endless pipe can fill the disk. */
    if (!gt_intake_start(intake, GT_SPOOL_DISK, error) ||
        !gt_trace_adopt(trace, path, gt_intake_share(intake), error))
        return false;
    if (intake->pipe < 0)
        return true;
    gt_trace_close(trace);
    while (intake->pipe >= 0)
        if (!gt_intake_pull(intake, error))
            return false;
    return gt_trace_adopt(trace, path, gt_intake_share(intake), error);
}

static bool open_file_or_set(struct gt_trace *trace, const char *path, struct gt_error *error)
{
    struct gt_intake intake;
    if (gt_is_set(path))
        return gt_set_open(trace, path, error);
    bool opened =
        gt_intake_open(&intake, path, error) && gt_trace_open_intake(trace, path, &intake, error);
    gt_intake_close(&intake);
    return opened;
}

bool gt_trace_open(struct gt_trace *trace, const char *path, struct gt_error *error)
{
    struct gt_string_list paths = {0};
    *trace = (struct gt_trace){.storage.file = -1};
    bool opened =
        gt_list_traces(path, &paths, error) &&
        (gt_string_list_count(&paths) == 1 ||
         gt_fail(error, "the folder holds %u traces; name one", gt_string_list_count(&paths))) &&
        open_file_or_set(trace, gt_listed_path(&paths, 0), error);
    gt_string_list_free(&paths);
    return opened;
}

bool gt_trace_open_member(struct gt_trace *trace, const char *path, struct gt_error *error)
{
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode) || status.st_size)
        return gt_trace_open(trace, path, error);
    *trace = (struct gt_trace){
        .path = strdup(path), .slot = calloc(1, sizeof(*trace->slot)), .major = GT_FORMAT_MAJOR};
    trace->storage.file = open(path, O_RDONLY | O_CLOEXEC);
    if (trace->path && trace->storage.file >= 0)
        return true;
    gt_fail(error, "%s", strerror(errno));
    gt_trace_close(trace);
    return false;
}

static void close_file(struct gt_trace *trace)
{
    if (trace->storage.file >= 0)
        close(trace->storage.file);
    trace->storage.file = -1;
}

void gt_trace_let_go(struct gt_trace *trace)
{
    close_file(trace->set ? &trace->set->newest : trace);
    if (trace->set)
        gt_chain_let_go(&trace->set->parts, UINT64_MAX);
}

void gt_trace_close(struct gt_trace *trace)
{
    close_file(trace);
    gt_set_free(trace->set);
    if (trace->slot && trace->slot->symbols)
        trace->slot->destroy(trace->slot->symbols);
    free(trace->slot);
    free(trace->path);
    gt_metadata_free(&trace->metadata);
    gt_index_free(&trace->index);
    *trace = (struct gt_trace){.storage.file = -1};
}

bool gt_trace_stat(const struct gt_trace *trace, struct stat *status)
{
    return !fstat((trace->set ? &trace->set->newest : trace)->storage.file, status);
}

bool gt_trace_is_complete(const struct gt_trace *trace, uint64_t damaged_places)
{
    return trace->finished && !trace->index.cut_off && !trace->index.lost &&
           !trace->damaged_places && !damaged_places;
}

void gt_trace_explain(const struct gt_trace *trace, uint64_t damaged_places, struct gt_bytes *out)
{
    const char *separator = "";
    damaged_places += trace->damaged_places;
    if (!trace->finished) {
        gt_bytes_put_text(out, "unfinished (cut short, or its program was killed or still runs)");
        separator = "; ";
    }
    if (damaged_places) {
        gt_bytes_printf(out, "%sdamaged in %s place%s", separator,
                        gt_show_count(damaged_places).text, damaged_places == 1 ? "" : "s");
        if (trace->set && trace->set->missing)
            gt_bytes_printf(out, " (%s part%s missing)", gt_show_count(trace->set->missing).text,
                            trace->set->missing == 1 ? " is" : "s are");
        separator = "; ";
    }
    if (trace->index.lost) {
        gt_bytes_printf(out, "%s%s records lost during capture", separator,
                        gt_show_count(trace->index.lost).text);
        separator = "; ";
    }
    if (trace->index.cut_off)
        gt_bytes_printf(out, "%scapture failed, so an unknown number of records is missing",
                        separator);
}
