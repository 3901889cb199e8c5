/* The file to import, unpacked as it is read, and the first thing found wrong with it. */
#pragma once

#include "writer/base/bytes.h"

struct gt_unpacker;

struct gt_input {
    const char *path;
    int descriptor;
    bool is_plain_file; /* neither compressed nor a pipe */
    uint64_t file_size; /* 0 for a pipe */
    uint64_t file_read;
    uint8_t head[100]; /* the first bytes, unpacked; reading still starts with them */
    size_t head_size, head_read;
    struct gt_unpacker *unpacker;
    char error[320];
};

/* gzip, xz and zstd are known by their first bytes. Failure shows in `input->error`. */
void gt_input_open(struct gt_input *input, const char *path);
/* Returns less than `size` only at the end, or on failure. */
size_t gt_input_read(struct gt_input *input, void *data, size_t size);
void gt_input_close(struct gt_input *input);
void gt_input_fail(struct gt_input *input, const char *format, ...) GT_PRINTF(2);

static inline bool gt_input_failed(const struct gt_input *input)
{
    return input->error[0];
}

static inline bool gt_input_begins(const struct gt_input *input, const char *magic)
{
    return input->head_size >= strlen(magic) && !memcmp(input->head, magic, strlen(magic));
}
