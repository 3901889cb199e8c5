/* A workload script, parsed into CUPTI records. docs/testing.md describes the text. */
#pragma once

#include <stdint.h>

#include "records.h"

struct sim_step {
    uint32_t offset; /* of its record in `records` */
    uint32_t thread;
    uint64_t runs_for; /* how long after being played the work stays unfinished */
};

struct sim_script {
    struct sim_step *steps;
    size_t count;
    uint8_t *records;
    unsigned threads;
    /* How far each repetition moves these on. */
    uint64_t time_span;
    uint32_t correlation_span;
    int64_t kernels;
};

/* Exits with a message if the script is wrong. */
void sim_script_load(struct sim_script *script, const char *path);
