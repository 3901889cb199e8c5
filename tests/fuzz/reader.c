/* A file, through the reader, the census and the printers. Its minor version, which readers
 * ignore, chooses the options, so that any trace is a seed. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "decode/census.h"
#include "decode/print/print.h"
#include "tests/fuzz/fuzz.h"

enum option {
    FORMAT = 3,
    ALL_FIELDS = 1 << 2,
    BY_KIND = 1 << 3,
    BY_NAME = 1 << 4,
    BY_STREAM = 1 << 5,
    BY_TIME = 1 << 6,
    KEEP_CHECKSUMS = 1 << 7,
};

/* Writing fails past this, as a few bytes can rightly stand for gigabytes of lines. */
#define OUTPUT_BYTES GT_MIB(1)

static void repair_checksums(uint8_t *data, size_t size)
{
    struct gt_chunk_header header;
    for (size_t at = sizeof(struct gt_file_header); at + sizeof(header) <= size;
         at += sizeof(header) + header.payload_size) {
        memcpy(&header, data + at, sizeof(header));
        header.payload_size = GT_MIN(header.payload_size, size - at - sizeof(header));
        gt_chunk_seal(&header, data + at + sizeof(header), at);
        memcpy(data + at, &header, sizeof(header));
    }
}

static void choose(struct gt_filter *filter, unsigned options, struct gt_time_range time)
{
    uint64_t stream = 7;
    if (options & BY_KIND) {
        gt_string_list_add(&filter->kinds, "kernel", 6);
        gt_string_list_add(&filter->kinds, "range", 5);
    }
    if (options & BY_NAME)
        gt_filter_add_name(filter, "e?m");
    if (options & BY_STREAM)
        gt_bytes_put(&filter->streams, &stream, sizeof(stream));
    filter->has_window = options & BY_TIME;
    filter->window = (struct gt_time_range){time.first / 2 + time.last / 2, time.last};
}

static void print(const struct gt_trace *trace, unsigned options)
{
    static char text[OUTPUT_BYTES];
    struct gt_filter filter = {0};
    bool found[2] = {0};
    choose(&filter, options, trace->index.time);
    int out = memfd_create("lines", MFD_ALLOW_SEALING);
    REQUIRE(!ftruncate(out, OUTPUT_BYTES) && !fcntl(out, F_ADD_SEALS, F_SEAL_GROW));
    struct gt_print_options chosen = {.format = (options & FORMAT) % 3,
                                      .filter = &filter,
                                      .all_fields = options & ALL_FIELDS,
                                      .kinds_found = found};
    gt_print_traces(trace, 1, &chosen, out, &(uint64_t){});
    size_t size = (size_t)lseek(out, 0, SEEK_CUR);
    REQUIRE(pread(out, text, size, 0) == (ssize_t)size);
    REQUIRE(!memchr(text, '\033', size) && !memchr(text, '\r', size) && !memchr(text, 0, size));
    close(out);
    gt_filter_free(&filter);
}

/* The segments, read apart, hold nothing that the whole does not, if that is undamaged. */
static void read_segments(const struct gt_trace *trace, const struct gt_census *census)
{
    struct gt_reader *reader = gt_reader_create(trace);
    uint64_t records = 0;
    for (size_t i = 0; i < gt_trace_segment_count(trace); i++)
        for (gt_reader_seek_segment(reader, i); gt_reader_next(reader);)
            records += reader->scanner.header.records;
    if (gt_trace_is_complete(trace, census->damaged_places + gt_reader_damaged_places(reader)))
        REQUIRE(records == census->records && records == trace->index.records);
    gt_reader_destroy(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    unsigned options = size > 10 ? data[offsetof(struct gt_file_header, minor)] : 0;
    struct gt_bytes copy = {0};
    gt_bytes_put(&copy, data, size);
    if (!(options & KEEP_CHECKSUMS))
        repair_checksums(copy.data, size);
    int file = memfd_create("trace", 0);
    REQUIRE(write(file, copy.data, size) == (ssize_t)size);
    gt_bytes_free(&copy);

    struct gt_trace trace;
    struct gt_error error;
    struct gt_census census = {0};
    if (!gt_trace_adopt(&trace, "fuzzed", file, &error))
        return 0;
    REQUIRE(gt_trace_settle_clock(&trace) && gt_census_take(&census, &trace));
    read_segments(&trace, &census);
    print(&trace, options);
    gt_census_free(&census);
    gt_trace_close(&trace);
    return 0;
}
