/* awkward                        lists the shapes
 * awkward SHAPE RECORDS OUTLET   plays a job, and prints how many records it made to stderr */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tests/bench/awkward/outlets.h"
#include "tests/sim/sim.h"
#include "writer/base/macros.h"

static const struct {
    const char *name;
    uint64_t (*play)(const struct job *);
} outlets[] = {
    {"cuda", play_cuda},  {"stacks", play_cuda_with_stacks}, {"hip", play_hip},
    {"raw", write_raw},   {"kineto", write_kineto},          {"rocprofv3", write_rocprofv3},
    {"nsys", write_nsys},
};

int main(int argc, char **argv)
{
    struct job job = {.epoch = sim_clock(CLOCK_REALTIME)};
    for (const struct shape *shape = job_shapes; shape->name; shape++) {
        if (argc == 1)
            puts(shape->name);
        else if (!strcmp(shape->name, argv[1]))
            job.shape = shape;
    }
    for (size_t i = 0; argc == 4 && job.shape && i < GT_COUNT(outlets); i++) {
        if (!strcmp(outlets[i].name, argv[3])) {
            job.records = strtoull(argv[2], NULL, 10);
            fprintf(stderr, "%" PRIu64 "\n", outlets[i].play(&job));
            return 0;
        }
    }
    return argc == 1 ? 0 : 2;
}
