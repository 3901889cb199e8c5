#include "decode/export/profile.h"

#include <errno.h>
#include <unistd.h>

constexpr size_t WRITE_SIZE = GT_KIB(256);

/* False if the job has no stacks of that kind. */
static bool weigh(struct gt_profile *profile, bool samples)
{
    gt_tree_free(&profile->tree);
    profile->tree = (struct gt_tree){profile->export->job};
    profile->of_samples = samples;
    gt_export_has_memory(profile->export,
                         (samples ? gt_weigh_samples : gt_weigh_launches)(&profile->tree));
    return profile->tree.has_stacks;
}

static bool filters_gpu_work(const struct gt_query *query)
{
    return query->devices.size || query->filter.streams.size || gt_has_patterns(&query->filter) ||
           gt_string_list_count(&query->filter.kinds);
}

bool gt_profile_begin(struct gt_profile *profile, struct gt_export *export, bool compressed)
{
    static const char *const lacks[] = {
        [GT_WEIGHT_ANY] = "the trace has no stacks; record with --stacks or --cpu-hz 999",
        [GT_WEIGHT_GPU] = "the trace has " GT_NO_LAUNCH_STACKS,
        [GT_WEIGHT_CPU] = "the trace has " GT_NO_CPU_SAMPLES};
    *profile = (struct gt_profile){export, .event = gt_sample_event_of(export->job)};
    if (!(export->weight != GT_WEIGHT_CPU && weigh(profile, false)) &&
        !(export->weight != GT_WEIGHT_GPU && weigh(profile, true)))
        gt_export_fail(export, lacks[export->weight]);
    if (profile->of_samples && !profile->event.name)
        gt_export_fail(export, GT_MIXED_EVENTS);
    if (profile->of_samples && filters_gpu_work(export->job->query))
        gt_export_fail(export, "--kind, --name, --device and --stream do not apply to CPU samples");
    if (export->failed)
        return false;
    export->records = profile->tree.count;
    export->shortened_stacks = profile->tree.overflowed;
    int descriptor = export->create(NULL).descriptor;
    profile->file = gzdopen(descriptor, compressed ? "wb3" : "wbT");
    if (!profile->file)
        close(descriptor);
    return gt_export_has_memory(export, profile->file);
}

static void write_out(struct gt_profile *profile)
{
    struct gt_bytes *out = &profile->out;
    if (gt_export_has_memory(profile->export, !out->failed) && out->size &&
        !gzfwrite(out->data, out->size, 1, profile->file))
        gt_export_fail(profile->export, strerror(errno));
    out->size = 0;
}

void gt_profile_offer(struct gt_profile *profile)
{
    if (profile->out.size >= WRITE_SIZE)
        write_out(profile);
}

void gt_profile_end(struct gt_profile *profile)
{
    if (profile->file) {
        write_out(profile);
        if (gzclose(profile->file) != Z_OK)
            gt_export_fail(profile->export, strerror(errno));
    }
    gt_bytes_free(&profile->out);
    gt_tree_free(&profile->tree);
}
