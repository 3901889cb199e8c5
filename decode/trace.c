#include "decode/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/scanner.h"
#include "writer/base/units.h"

static bool fail(struct gt_error *error, const char *cause)
{
    snprintf(error->text, sizeof(error->text), "%s", cause);
    return false;
}

static bool read_file_header(struct gt_trace *trace, struct gt_error *error)
{
    struct gt_file_header header = {GT_FILE_MAGIC, GT_FORMAT_MAJOR, GT_FORMAT_MINOR};
    if (!gt_read_at(trace->descriptor, &header, GT_MIN(sizeof(header), trace->size), 0))
        return fail(error, strerror(errno));
    if (memcmp(header.magic, GT_FILE_MAGIC, GT_FILE_MAGIC_SIZE) != 0)
        return fail(error, "not a gtrace file");
    trace->major = header.major;
    trace->minor = header.minor;
    if (header.major == GT_FORMAT_MAJOR)
        return true;
    snprintf(error->text, sizeof(error->text),
             "it has format version %u, and this gtrace reads version %u; upgrade gtrace",
             header.major, GT_FORMAT_MAJOR);
    return false;
}

static struct gt_scanner scanner_from(const struct gt_trace *trace, uint64_t offset)
{
    return (struct gt_scanner){
        .descriptor = trace->descriptor, .offset = offset, .end = trace->size};
}

static bool read_closing_chunk(struct gt_trace *trace, struct gt_bytes *payload)
{
    uint32_t size;
    if (trace->size < sizeof(size) ||
        !gt_read_at(trace->descriptor, &size, sizeof(size), trace->size - sizeof(size)) ||
        size > trace->size)
        return false;
    struct gt_scanner scanner = scanner_from(trace, trace->size - size);
    return gt_read_at(trace->descriptor, &scanner.header, sizeof(scanner.header), scanner.offset) &&
           gt_chunk_header_is_sound(&scanner.header, scanner.offset) && gt_scanner_next(&scanner) &&
           scanner.header.type == GT_CHUNK_CLOSING && gt_scanner_payload(&scanner, payload) &&
           gt_index_read(&trace->index, gt_view_of(payload));
}

static bool read_summary(struct gt_trace *trace, struct gt_error *error)
{
    struct gt_bytes payload = {0};
    trace->finished = read_closing_chunk(trace, &payload);
    if (!trace->finished)
        gt_index_free(&trace->index);
    struct gt_scanner scanner = scanner_from(trace, sizeof(struct gt_file_header));
    bool more = gt_scanner_next(&scanner);
    for (; more && scanner.header.type == GT_CHUNK_METADATA; more = gt_scanner_next(&scanner))
        if (gt_scanner_payload(&scanner, &payload))
            gt_metadata_read(&trace->metadata, gt_view_of(&payload));
    for (; more && !trace->finished; more = gt_scanner_next(&scanner))
        gt_index_add_chunk(&trace->index, &scanner.header, scanner.header_offset);
    gt_bytes_free(&payload);
    return !trace->index.segments.failed || fail(error, strerror(ENOMEM));
}

static bool open_file(struct gt_trace *trace, const char *path, struct gt_error *error)
{
    struct stat status;
    trace->path = strdup(path);
    trace->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (!trace->path || trace->descriptor < 0 || fstat(trace->descriptor, &status))
        return fail(error, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return fail(error, "it is a folder, not a trace file");
    if (!S_ISREG(status.st_mode))
        return fail(error, "not a regular file");
    trace->size = (uint64_t)status.st_size;
    return trace->size || fail(error, "the file is empty");
}

bool gt_trace_open(struct gt_trace *trace, const char *path, struct gt_error *error)
{
    *trace = (struct gt_trace){0};
    if (open_file(trace, path, error) && read_file_header(trace, error) &&
        read_summary(trace, error))
        return true;
    gt_trace_close(trace);
    return false;
}

void gt_trace_close(struct gt_trace *trace)
{
    if (trace->descriptor >= 0)
        close(trace->descriptor);
    free(trace->path);
    gt_metadata_free(&trace->metadata);
    gt_index_free(&trace->index);
    *trace = (struct gt_trace){.descriptor = -1};
}

bool gt_trace_is_complete(const struct gt_trace *trace, uint64_t damaged_places)
{
    return trace->finished && !trace->index.cut_off && !trace->index.lost && !damaged_places;
}

void gt_trace_explain(const struct gt_trace *trace, uint64_t damaged_places, struct gt_bytes *out)
{
    const char *separator = "";
    if (!trace->finished) {
        gt_bytes_put_text(out, "unfinished (cut short, or its program was killed or still runs)");
        separator = "; ";
    }
    if (damaged_places) {
        gt_bytes_printf(out, "%sdamaged in %s place%s", separator,
                        gt_show_count(damaged_places).text, damaged_places == 1 ? "" : "s");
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
