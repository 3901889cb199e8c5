#include "tools/import/readers.h"
#include "writer/format/chunk.h"

#define KNOWN_FORMATS "an Nsight Systems SQLite export, a PyTorch/Kineto trace or rocprofv3 JSON"

static void read_json(struct gt_collection *collection)
{
    struct gt_json json;
    gt_json_open(&json, collection->input);
    struct gt_kineto *kineto = gt_kineto_create(collection, &json);
    int first = gt_json_peek(&json);
    if (first < 0) {
        gt_input_fail(collection->input, "it is empty");
    } else if (first == '[') {
        gt_kineto_read_events(kineto);
    } else if (first != '{') {
        gt_input_fail(collection->input, "it is not " KNOWN_FORMATS);
    } else {
        for (GT_EACH_KEY(&json)) {
            if (gt_json_key_is(&json, "rocprofiler-sdk-tool") && !collection->format)
                gt_read_rocprof(collection, &json);
            else
                gt_kineto_read_member(kineto);
        }
    }
    gt_json_close(&json);
    gt_kineto_finish(kineto);
    if (!collection->format)
        gt_input_fail(collection->input, "it is JSON, but not " KNOWN_FORMATS);
}

/* Says why, if this is a kind of file that users may well bring. */
static void refuse_near_misses(struct gt_input *input)
{
    const struct gt_file_header ours = {GT_FILE_MAGIC};
    const char *extension = strrchr(input->path, '.');
    if (input->head_size >= sizeof(ours) && !memcmp(input->head, ours.magic, sizeof(ours.magic)))
        gt_input_fail(input, "it is a gtrace file already");
    else if (gt_input_begins(input, "\xff\xfe") || gt_input_begins(input, "\xfe\xff"))
        gt_input_fail(input, "it is UTF-16 text; save it as UTF-8");
    else if (gt_input_begins(input, "PK\3\4"))
        gt_input_fail(input, "it is a zip archive; unpack it first");
    else if (extension && (!strcmp(extension, ".nsys-rep") || !strcmp(extension, ".qdrep")) &&
             input->head_size && !gt_input_begins(input, "{"))
        gt_input_fail(input, "only Nsight Systems reads its own reports; import the file that "
                             "`nsys export --type sqlite` makes of it");
}

void gt_read_source(struct gt_collection *collection)
{
    struct gt_input *input = collection->input;
    if (gt_input_failed(input))
        return;
    if (gt_input_begins(input, "SQLite format 3")) {
        gt_read_nsys(collection);
    } else {
        refuse_near_misses(input);
        read_json(collection);
    }
    if (!collection->active_count)
        gt_input_fail(input, "it holds no GPU work, API calls or ranges");
}
