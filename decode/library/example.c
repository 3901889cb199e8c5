/* Prints each rank's kernel count and kernel time: example TRACE...
 * Build it with: cc example.c $(pkg-config --cflags --libs gtdecode) */
#include <gtdecode.h>
#include <inttypes.h>
#include <stdio.h>

struct total {
    int32_t rank;
    int64_t kernels, ns;
};

static void print(struct total total)
{
    if (total.kernels)
        printf("rank %" PRId32 ": %" PRId64 " kernels, %" PRId64 " ns\n", total.rank, total.kernels,
               total.ns);
}

static int add_up(struct ArrowArrayStream *stream)
{
    struct total total = {0};
    struct ArrowArray batch;
    int error;
    while (!(error = stream->get_next(stream, &batch)) && batch.release) {
        const int32_t *ranks = batch.children[0]->buffers[1];
        const int64_t *durations = batch.children[1]->buffers[1];
        /* Files come in order of rank, and no batch spans two. */
        if (ranks[0] != total.rank) {
            print(total);
            total = (struct total){.rank = ranks[0]};
        }
        total.kernels += batch.length;
        for (int64_t row = 0; row < batch.length; row++)
            total.ns += durations[row]; /* a null, for a kernel that never ended, holds 0 */
        batch.release(&batch);
    }
    print(total);
    return error;
}

int main(int argc, char **argv)
{
    char error[1000];
    struct gtdecode_job *job =
        gtdecode_job_open((const char *const *)argv + 1, argc - 1, error, sizeof(error));
    const char *columns[] = {"rank", "duration", NULL};
    struct gtdecode_query query = {sizeof(query), "concurrent_kernel", columns};
    struct ArrowArrayStream stream;
    if (!job || !gtdecode_job_stream(job, &query, &stream, error, sizeof(error))) {
        fprintf(stderr, "%s\n", error);
        gtdecode_job_close(job);
        return 2;
    }
    const struct gtdecode_file *file;
    for (size_t i = 0; (file = gtdecode_job_file(job, i)); i++)
        if (file->problem)
            fprintf(stderr, "%s is not complete: %s\n", file->path, file->problem);
    gtdecode_job_close(job);

    int failed = add_up(&stream);
    if (failed)
        fprintf(stderr, "%s\n", stream.get_last_error(&stream));
    stream.release(&stream);
    return failed ? 2 : 0;
}
