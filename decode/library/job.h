/* What opening a job found out about its files. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "decode/library/gtdecode.h"
#include "decode/library/tables.h"
#include "decode/reader.h"

struct gt_job_file {
    struct gtdecode_file facts;
    struct gt_trace trace; /* with no descriptor, as a job can have more files than a process */
    dev_t device;
    ino_t inode;
    size_t first_segment, end_segment; /* those that the job covers */
    bool damaged, has_open_ranges;

    size_t position; /* among the paths given */
    struct gt_table_set tables;
    struct gt_bytes problem, metadata;
    struct gt_error error;
};

struct gtdecode_job {
    atomic_size_t users;
    struct gt_table_set tables;
    size_t file_count;
    struct gt_job_file files[];
};

/* A file of a job, open again. */
struct gt_visit {
    struct gt_trace trace;
    struct gt_reader *reader;
};

/* Returns 0, ENOMEM, or EIO if the file has gone. End it either way. */
int gt_visit_start(struct gt_visit *visit, const struct gt_job_file *file);
void gt_visit_end(struct gt_visit *visit);
