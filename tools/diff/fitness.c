#include "tools/diff/fitness.h"

#include <inttypes.h>
#include <stdlib.h>

#include "inject/settings.h"
#include "tools/cli.h"
#include "writer/base/units.h"

#define FLAW(side, ...) \
    gt_remark(&(side)->heap, &(side)->flaws, gt_heap_printf(&(side)->heap, __VA_ARGS__))

enum {
    LAUNCHES_PER_UNTIMED = 1000 /* fewer untimed operations than this cannot move a verdict */
};

static const char *take_text(struct gt_side *side, struct gt_bytes *text)
{
    gt_check_memory(!text->failed);
    const char *copy = gt_heap_copy(&side->heap, text->data, text->size);
    gt_bytes_free(text);
    return copy;
}

static const char *model(const void *gpu)
{
    const struct gt_label *name = *(const struct gt_label *const *)gpu;
    return name ? name->text : "unnamed GPU";
}

static int compare_models(const void *a, const void *b)
{
    return strcmp(model(a), model(b));
}

static const char *describe_gpus(struct gt_side *side, struct gt_bytes *list)
{
    const struct gt_label **gpus = GT_ITEMS(list, const struct gt_label *);
    size_t count = GT_ITEM_COUNT(list, void *);
    struct gt_bytes text = {0};
    qsort(gpus, count, sizeof(void *), compare_models);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && !compare_models(&gpus[first], &gpus[end]))
            end++;
        gt_bytes_printf(&text, "%s%zu x %s", first ? ", " : "", end - first, model(&gpus[first]));
    }
    return take_text(side, &text);
}

static bool shapes_the_trace(const struct gt_setting *setting)
{
    static const char *const harmless[] = {"output",       "log",         "libcupti",   "arguments",
                                           "flush-period", "buffer-size", "memory-cap", "overflow",
                                           "rotate-size",  "rotate-time"};
    for (size_t i = 0; i < GT_COUNT(harmless); i++)
        if (!strcmp(setting->flag, harmless[i]))
            return false;
    return true;
}

/* By value, so that 1s is 1000ms and a default that was spelled out is no difference. */
static void put_setting(struct gt_bytes *out, const struct gt_setting *setting, const char *text)
{
    struct gt_settings given = {0}, usual = {0};
    const char *separator = out->size ? ", " : "";
    if (setting->type == GT_SETTING_TEXT || !gt_setting_parse(setting, text, &given)) {
        if (strcmp(text, setting->fallback) != 0)
            gt_bytes_printf(out, "%s%s=%s", separator, setting->variable, text);
        return;
    }
    gt_setting_parse(setting, setting->fallback, &usual);
    uint64_t value = gt_load((char *)&given + setting->offset, sizeof(value));
    if (value == gt_load((char *)&usual + setting->offset, sizeof(value)))
        return;
    gt_bytes_printf(out, "%s%s=", separator, setting->variable);
    if (setting->type == GT_SETTING_CHOICE || setting->type == GT_SETTING_LIMIT)
        gt_bytes_put_text(out, text);
    else
        gt_bytes_printf(out, "%" PRIu64 "%s", value,
                        setting->type == GT_SETTING_DURATION ? "ns" : "");
}

static const char *describe_settings(struct gt_side *side, const struct gt_metadata *metadata)
{
    struct gt_bytes text = {0};
    const char *source = gt_metadata_find(metadata, "imported_from");
    if (source)
        gt_bytes_printf(&text, "imported from %s", source);
    for (size_t i = 0; i < gt_setting_count; i++) {
        const char *value = gt_metadata_find(metadata, gt_setting_table[i].variable);
        if (value && shapes_the_trace(&gt_setting_table[i]))
            put_setting(&text, &gt_setting_table[i], value);
    }
    if (!text.size)
        gt_bytes_put_text(&text, "the defaults");
    return take_text(side, &text);
}

static void check_process(struct gt_side *side, const struct gt_process *process,
                          const struct gt_measures *measures, uint64_t launches)
{
    const struct gt_trace *trace = &process->trace;
    uint64_t damaged = gt_process_damaged_places(process);
    uint64_t untimed = gt_process_untimed_work(process);
    side->unfinished |= !trace->finished;
    if (damaged || trace->damaged_places || trace->index.lost || trace->index.cut_off) {
        struct gt_bytes reasons = {0};
        gt_trace_explain(trace, damaged, &reasons);
        FLAW(side, "%s is not complete: %s. Record it again.", trace->path,
             take_text(side, &reasons));
    } else if (!trace->finished && measures->lacks_whole_steps) {
        FLAW(side,
             "%s is unfinished, and has no whole steps to go by. Let the program end, or mark its "
             "steps with a range.",
             trace->path);
    } else if (trace->finished && untimed * LAUNCHES_PER_UNTIMED > launches) {
        FLAW(side, "%s has %s GPU operations without times. Synchronize before the program ends.",
             trace->path, gt_show_count(untimed).text);
    }
    const char *settings = describe_settings(side, &trace->metadata);
    side->settings = side->settings ? side->settings : settings;
    if (strcmp(settings, side->settings) != 0)
        FLAW(side, "%s has other capture settings (%s) than the rest of its side (%s).",
             trace->path, settings, side->settings);
}

void gt_check_fitness(struct gt_side *side, const char *path, const struct gt_job *job,
                      struct gt_measures *measures)
{
    const uint64_t *counts = measures->amounts[GT_LAUNCH_COUNT];
    uint64_t launches = counts[GT_OUTSIDE_STEPS] + counts[GT_IN_STEPS], skipped_steps = 0;
    const char *const *choices = side->choices;
    for (size_t i = 0; i < gt_job_size(job); i++)
        check_process(side, gt_job_process(job, i), measures, launches);
    if (choices[GT_SKIP_RANGE] && !measures->has_warm_up_range)
        FLAW(side, "No range in %s matches --skip-range %s.", path, choices[GT_SKIP_RANGE]);
    if (choices[GT_SKIP_STEPS])
        gt_parse_count(choices[GT_SKIP_STEPS], &skipped_steps);
    if ((choices[GT_CHOOSE_STEP] || skipped_steps) && !measures->steps)
        FLAW(side,
             measures->has_steps ? "%s has no steps after its warm-up. Run more, or skip fewer."
                                 : "%s has no steps. Name the range that marks one with --step.",
             path);
    if (!launches) {
        FLAW(side, "%s holds no kernels%s. Check that the program ran on the GPU.", path,
             choices[GT_CHOOSE_RANGE] || choices[GT_SKIP_RANGE] || choices[GT_SKIP_LAUNCHES] ||
                     choices[GT_SKIP_TIME]
                 ? " in the part that is compared"
                 : "");
        return;
    }
    const char *gpus = describe_gpus(side, &measures->gpus);
    side->gpus = side->gpus ? side->gpus : gpus;
    if (strcmp(gpus, side->gpus) != 0)
        FLAW(side, "%s ran on other GPUs (%s) than the rest of its side (%s).", path, gpus,
             side->gpus);
}
