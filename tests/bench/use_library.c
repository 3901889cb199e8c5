/* use-library records|open|tables TRACE: uses libgtdecode so, and prints the records that it met.
 */
#include <err.h>
#include <gtdecode.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static char error[1000];

static uint64_t read_records(const char *path)
{
    uint64_t count = 0, value;
    struct gtdecode *trace = gtdecode_open(path, error, sizeof(error));
    if (!trace)
        errx(2, "%s", error);
    while (gtdecode_next(trace)) {
        count += !gtdecode_is_note(trace);
        gtdecode_number(trace, "start", &value);
        gtdecode_number(trace, "end", &value);
        gtdecode_demangled(trace);
    }
    gtdecode_close(trace);
    return count;
}

static uint64_t read_table(struct gtdecode_job *job, const char *kind)
{
    struct ArrowArrayStream stream;
    uint64_t rows = 0;
    if (!gtdecode_job_stream(job, &(struct gtdecode_query){sizeof(struct gtdecode_query), kind},
                             &stream, error, sizeof(error)))
        errx(2, "%s", error);
    for (struct ArrowArray batch; !stream.get_next(&stream, &batch) && batch.release;) {
        rows += (uint64_t)batch.length;
        batch.release(&batch);
    }
    stream.release(&stream);
    return rows;
}

static uint64_t read_job(const char *path, bool with_tables)
{
    struct gtdecode_job *job = gtdecode_job_open(&path, 1, error, sizeof(error));
    if (!job)
        errx(2, "%s", error);
    uint64_t count = with_tables ? 0 : gtdecode_job_file(job, 0)->records;
    for (size_t i = 0; with_tables && gtdecode_job_kind(job, i); i++)
        count += read_table(job, gtdecode_job_kind(job, i));
    gtdecode_job_close(job);
    return count;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    printf("%" PRIu64 "\n", strcmp(argv[1], "records")
                                ? read_job(argv[2], !strcmp(argv[1], "tables"))
                                : read_records(argv[2]));
    return 0;
}
