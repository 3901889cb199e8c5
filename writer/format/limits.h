/* The format's limits. Writers stay within them and readers refuse anything beyond. */
#pragma once

enum {
    GT_MAX_CHUNK_BYTES = 32 << 20,   /* a payload, and any one stream unpacked */
    GT_MAX_CHUNK_RECORDS = 1 << 16,  /* notes included */
    GT_MAX_CHUNK_VALUES = 1 << 20,   /* rows times columns, over all groups */
    GT_MAX_SEGMENT_BYTES = 64 << 20, /* a segment's definitions, unpacked */
    GT_MAX_STRINGS = 1 << 20,        /* per segment */
    GT_MAX_TEMPLATES = 1 << 15,      /* per segment */
    GT_MAX_LAYOUTS = 256,            /* per segment */
    GT_MAX_STRING_BYTES = 4 << 20,
    GT_MAX_RECORD_BYTES = 2048,
    GT_MAX_FIELDS = 256,
    GT_MAX_COLUMNS = 512,
    GT_MAX_WORDS = 4096, /* per field */
    GT_MAX_SEGMENT_WORDS = 1 << 16,
    GT_MAX_NAME_BYTES = 127,
};
