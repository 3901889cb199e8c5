/* pprof's profile.proto, gzipped. Each frame of the tree is a location and a function. */
#include "decode/export/profile.h"
#include "decode/export/protobuf.h"
#include "writer/base/text.h"

/* clang-format off */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE = 2, PROFILE_MAPPING = 3, PROFILE_LOCATION = 4,
       PROFILE_FUNCTION = 5, PROFILE_STRING = 6, PROFILE_TIME = 9, PROFILE_DURATION = 10 };
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUE = 2 };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINED = 10 };
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4 };
/* clang-format on */

constexpr uint64_t ONLY_MAPPING = 1;

struct pprof {
    struct gt_profile profile;
    struct gt_string_set strings;
    struct gt_bytes message, inner, text;
};

/* pprof prints names as they are, so they are made fit for a terminal here. */
static uint64_t string_id(struct pprof *pprof, const char *text)
{
    bool is_new = false;
    pprof->text.size = 0;
    gt_bytes_reserve(&pprof->text, 0);
    gt_put_plain_text(&pprof->text, gt_view_of_text(text));
    uint32_t id = gt_string_set_add(&pprof->strings, pprof->text.data, pprof->text.size, &is_new);
    gt_export_has_memory(pprof->profile.export, id != GT_NO_ID && !pprof->text.failed);
    if (is_new)
        gt_proto_sized(&pprof->profile.out, PROFILE_STRING, gt_view_of(&pprof->text));
    return id;
}

static void send(struct pprof *pprof, unsigned field)
{
    gt_proto_message(&pprof->profile.out, field, &pprof->message);
    gt_profile_offer(&pprof->profile);
}

static void put_type(struct pprof *pprof, const char *name, const char *unit)
{
    gt_proto_number(&pprof->message, TYPE_NAME, string_id(pprof, name));
    gt_proto_number(&pprof->message, TYPE_UNIT, string_id(pprof, unit));
    send(pprof, PROFILE_SAMPLE_TYPE);
}

static void put_head(struct pprof *pprof)
{
    struct gt_profile *profile = &pprof->profile;
    const struct gt_job *job = profile->export->job;
    string_id(pprof, "");
    put_type(pprof, profile->of_samples ? "samples" : "operations", "count");
    if (profile->of_samples && !profile->event.is_time)
        put_type(pprof, profile->event.name, "count");
    else
        put_type(pprof, profile->of_samples ? "cpu" : "gpu", "nanoseconds");
    struct gt_time_range time =
        gt_query_clip(job->query, &(struct gt_event){job->time.first, job->time.last});
    gt_proto_number(&profile->out, PROFILE_TIME, time.first);
    gt_proto_number(&profile->out, PROFILE_DURATION, gt_after(time.last, time.first));

    /* It says that all is named, so that pprof looks for no binaries. */
    const char *program = gt_metadata_find(&gt_job_process(job, 0)->trace.metadata, "program");
    gt_proto_number(&pprof->message, MAPPING_ID, ONLY_MAPPING);
    gt_proto_number(&pprof->message, MAPPING_FILE, string_id(pprof, program ? program : ""));
    for (unsigned has = MAPPING_HAS_FUNCTIONS; has <= MAPPING_HAS_INLINED; has++)
        gt_proto_number(&pprof->message, has, true);
    send(pprof, PROFILE_MAPPING);
}

static void put_frame(struct pprof *pprof, uint32_t id)
{
    const struct gt_tree_frame *frame = gt_tree_frame(&pprof->profile.tree, id);
    struct gt_bytes *message = &pprof->message;
    gt_proto_number(message, FUNCTION_ID, id);
    gt_proto_number(message, FUNCTION_NAME, string_id(pprof, frame->name->text));
    gt_proto_number(message, FUNCTION_FILE, frame->file ? string_id(pprof, frame->file->text) : 0);
    send(pprof, PROFILE_FUNCTION);
    gt_proto_number(&pprof->inner, LINE_FUNCTION, id);
    gt_proto_number(&pprof->inner, LINE_NUMBER, frame->line);
    gt_proto_number(message, LOCATION_ID, id);
    gt_proto_number(message, LOCATION_MAPPING, ONLY_MAPPING);
    gt_proto_message(message, LOCATION_LINE, &pprof->inner);
    send(pprof, PROFILE_LOCATION);
}

static void put_sample(struct pprof *pprof, uint32_t leaf)
{
    const struct gt_tree *tree = &pprof->profile.tree;
    for (uint32_t id = leaf; id != GT_TREE_ROOT; id = gt_tree_node(tree, id)->parent)
        gt_bytes_put_varint(&pprof->inner, gt_tree_node(tree, id)->frame);
    gt_proto_message(&pprof->message, SAMPLE_LOCATIONS, &pprof->inner);
    gt_proto_number(&pprof->message, SAMPLE_VALUE, gt_tree_node(tree, leaf)->count);
    gt_proto_number(&pprof->message, SAMPLE_VALUE, gt_tree_node(tree, leaf)->weight);
    send(pprof, PROFILE_SAMPLE);
}

void gt_export_pprof(struct gt_export *export)
{
    struct pprof pprof = {};
    const struct gt_tree *tree = &pprof.profile.tree;
    if (gt_profile_begin(&pprof.profile, export, true))
        put_head(&pprof);
    /* The first frame is the root's, which is in no sample. */
    for (uint32_t id = 1; !export->failed && id < gt_tree_frame_count(tree); id++)
        put_frame(&pprof, id);
    for (uint32_t id = 1; !export->failed && id < gt_tree_size(tree); id++)
        if (gt_tree_node(tree, id)->count)
            put_sample(&pprof, id);
    gt_profile_end(&pprof.profile);
    gt_string_set_free(&pprof.strings);
    gt_bytes_free(&pprof.message);
    gt_bytes_free(&pprof.inner);
    gt_bytes_free(&pprof.text);
}
