/* Writes a trace of kinds that the simulator cannot play: write-trace FILE RANK < SCRIPT
 * A line is "segment", "flush", or a layout's label and FIELD=VALUE pairs, parted by spaces. */
#include <stdio.h>
#include <stdlib.h>

#include "writer/file.h"
#include "writer/format/encoder.h"
#include "writer/format/metadata.h"

static const struct gt_field range_fields[] = {
    {"start", 8, 8, GT_TYPE_UINT, GT_ROLE_START},
    {"thread_id", 4, 4, GT_TYPE_UINT, GT_ROLE_LANE},
    {"name", 16, 8, GT_TYPE_STRING},
    {"end", 24, 8, GT_TYPE_UINT, GT_ROLE_END},
};

static const struct gt_word word_list[] = {{1, "one"}, {2, "two"}, {4, "four"}};
static const struct gt_words words = {word_list, GT_COUNT(word_list)};

/* Two versions of one kind, which disagree about their fields' types. */
static const struct gt_field old_fields[] = {
    {"which", 4, 1, GT_TYPE_ENUM, .words = &words},
    {"bits", 5, 1, GT_TYPE_FLAGS, .words = &words},
    {"small", 6, 2, GT_TYPE_INT},
    {"count", 8, 4, GT_TYPE_UINT},
    {"ratio", 12, 4, GT_TYPE_FLOAT},
    {"if_one", 16, 8, GT_TYPE_UINT, .selector = 1, .selected_by = 1 << 1},
    {"if_two", 16, 4, GT_TYPE_INT, .selector = 1, .selected_by = 1 << 2},
    {"label", 24, 8, GT_TYPE_UINT},
    {"pair", 32, 4, GT_TYPE_UINT, .count = 2},
    {"blob", 40, 8, GT_TYPE_BLOB},
    {"tag", 48, 1, GT_TYPE_CHARS, .count = 4},
    {"rank", 52, 4, GT_TYPE_UINT},
};
static const struct gt_field new_fields[] = {
    {"count", 4, 4, GT_TYPE_INT},      {"small", 8, 8, GT_TYPE_INT},
    {"ratio", 16, 8, GT_TYPE_INT},     {"label", 24, 8, GT_TYPE_STRING},
    {"added", 32, 8, GT_TYPE_ADDRESS},
};

static const char *const labels[] = {"range", "range_open", "old", "new"};
static const struct gt_layout *const layouts[] = {
    &(struct gt_layout){"range", 32, GT_CATEGORY_OTHER, GT_FIELDS(range_fields)},
    &(struct gt_layout){"range_open", 24, GT_CATEGORY_OTHER, 3, range_fields},
    &(struct gt_layout){"odd", 56, GT_CATEGORY_OTHER, GT_FIELDS(old_fields)},
    &(struct gt_layout){"odd", 40, GT_CATEGORY_OTHER, GT_FIELDS(new_fields)},
};
static const struct gt_source source = {layouts, GT_COUNT(layouts)};

static void add_record(struct gt_encoder *encoder, const char *label, char *pairs)
{
    uint32_t kind = 0;
    while (strcmp(label, labels[kind]) != 0)
        if (++kind == GT_COUNT(labels))
            abort();
    alignas(8) uint8_t record[GT_MAX_RECORD_BYTES] = {0};
    struct gt_string_list strings = {0};
    gt_store(record, sizeof(kind), kind);
    for (char *text; (text = strsep(&pairs, " "));) {
        const struct gt_field *field = gt_layout_find(layouts[kind], strsep(&text, "="));
        if (!field || !text)
            abort();
        uint64_t value = gt_field_is_pointer(field)
                             ? gt_string_list_add(&strings, text, strlen(text)) + 1
                             : strtoull(text, NULL, 0);
        gt_store(record + field->offset, gt_field_extent(field), value);
    }
    gt_encoder_add(encoder, &(struct gt_batch){&source, record, layouts[kind]->size, &strings});
    gt_string_list_free(&strings);
}

static void append(void *file, const struct gt_chunk_header *header, const void *payload)
{
    gt_file_append(file, header, payload);
}

int main(int argc, char **argv)
{
    struct gt_bytes metadata = {0};
    struct gt_file file;
    if (argc != 3)
        return 2;
    gt_metadata_put(&metadata, "rank", argv[2]);
    gt_file_create(&file, argv[1], gt_view_of(&metadata));
    struct gt_encoder *encoder = gt_encoder_create(append, &file);
    for (char line[1000]; fgets(line, sizeof(line), stdin);) {
        line[strcspn(line, "\n")] = '\0';
        char *pairs = line;
        const char *label = strsep(&pairs, " ");
        if (!strcmp(label, "segment"))
            gt_encoder_end_segment(encoder);
        else if (!strcmp(label, "flush"))
            gt_encoder_flush(encoder);
        else
            add_record(encoder, label, pairs);
    }
    gt_encoder_flush(encoder);
    gt_encoder_destroy(encoder);
    gt_file_close(&file, false);
    gt_bytes_free(&metadata);
    return file.error != 0;
}
