/* The reports on launch stacks and CPU samples. */
#include "tools/report/profile_reports.h"

#include "decode/profile/hotspots.h"
#include "tools/cli.h"

/* clang-format off */
#define SOURCE_HEADINGS                             \
    {"file", NULL, GT_UNIT_NAME, GT_DATA_ONLY},     \
    {"line", NULL, GT_UNIT_ID, GT_DATA_ONLY},       \
    {"module", NULL, GT_UNIT_NAME, GT_DATA_ONLY}
/* clang-format on */
#define SOURCE_CELLS(frame)                                                  \
    gt_label_cell((frame)->file), GT_WHOLE_IF((frame)->line, (frame)->line), \
        gt_label_cell((frame)->module)

void gt_weigh_for_report(struct gt_reporter *reporter, bool (*weigh)(struct gt_tree *),
                         struct gt_tree *tree)
{
    *tree = (struct gt_tree){&reporter->job, &reporter->skipped_frames};
    gt_check_memory(weigh(tree));
    if (tree->overflowed)
        gt_say("note: " GT_SHORTENED_STACKS);
}

/* `net.cu:12`, or else what is known: the module, or the address in it. */
static struct gt_cell location_cell(struct gt_bytes *text, const struct gt_tree_frame *frame)
{
    gt_bytes_clear(text);
    if (frame->file)
        gt_bytes_printf(text, frame->line ? "%s:%u" : "%s", basename(frame->file->text),
                        frame->line);
    else if (frame->module)
        gt_bytes_put_text(text,
                          frame->is_named ? basename(frame->module->text) : frame->name->text);
    else
        return GT_EMPTY;
    gt_bytes_put_byte(text, 0);
    gt_check_memory(!text->failed);
    return GT_TEXT((const char *)text->data);
}

void gt_print_callers(struct gt_reporter *reporter, const struct gt_tree *tree)
{
    static const struct gt_heading headings[] = {
        {"percent", "Share", GT_UNIT_PERCENT},
        {"total_ns", "Total", GT_UNIT_TIME},
        {"count", "Count", GT_UNIT_COUNT},
        {"mean_ns", "Mean", GT_UNIT_TIME, 3},
        {"function", "Function", GT_UNIT_NAME},
        {"location", "Line", GT_UNIT_NAME},
        SOURCE_HEADINGS,
        {"main_work", "Mostly", GT_UNIT_NAME, 1},
        {"main_work_percent", NULL, GT_UNIT_PERCENT, GT_DATA_ONLY},
        {},
    };
    struct gt_bytes rows = {}, text = {};
    gt_check_memory(gt_list_callers(tree, &rows));
    gt_table_begin(&reporter->printer, "rows", NULL, headings);
    for (size_t i = 0; i < GT_ITEM_COUNT(&rows, struct gt_hotspot); i++) {
        const struct gt_hotspot *row = &GT_ITEMS(&rows, struct gt_hotspot)[i];
        const struct gt_tree_frame *frame = gt_tree_frame(tree, row->frame);
        GT_ROW(&reporter->printer, gt_share_cell(row->weight, tree->weight), GT_WHOLE(row->weight),
               GT_WHOLE(row->count), GT_REAL((double)row->weight / (double)row->count),
               gt_label_cell(frame->name), frame->is_named ? location_cell(&text, frame) : GT_EMPTY,
               SOURCE_CELLS(frame), gt_name_cell(gt_tree_frame(tree, row->detail)->work),
               gt_share_cell(row->detail_weight, row->weight));
    }
    gt_bytes_free(&rows);
    gt_bytes_free(&text);
}

void gt_print_functions(struct gt_reporter *reporter, const struct gt_tree *tree)
{
    static const struct gt_heading headings[] = {
        {"percent", "Self", GT_UNIT_PERCENT},
        {"total_percent", "With callees", GT_UNIT_PERCENT},
        {"samples", "Samples", GT_UNIT_COUNT},
        {"self_ns", "Self time", GT_UNIT_TIME, 2},
        {"total_ns", NULL, GT_UNIT_TIME, GT_DATA_ONLY},
        {"events", "Events", GT_UNIT_COUNT, 2},
        {"function", "Function", GT_UNIT_NAME},
        {"location", "Hottest line", GT_UNIT_NAME, 1},
        SOURCE_HEADINGS,
        {},
    };
    struct gt_sample_event event = gt_sample_event_of(&reporter->job);
    struct gt_bytes rows = {}, text = {};
    gt_check_memory(gt_list_functions(tree, &rows));
    gt_table_begin(&reporter->printer, "rows", NULL, headings);
    for (size_t i = 0; i < GT_ITEM_COUNT(&rows, struct gt_hotspot); i++) {
        const struct gt_hotspot *row = &GT_ITEMS(&rows, struct gt_hotspot)[i];
        const struct gt_tree_frame *hottest =
            gt_tree_frame(tree, row->count ? row->detail : row->frame);
        GT_ROW(&reporter->printer, gt_share_cell(row->weight, tree->weight),
               gt_share_cell(row->with_callees, tree->weight), GT_WHOLE(row->count),
               GT_WHOLE_IF(event.is_time, row->weight),
               GT_WHOLE_IF(event.is_time, row->with_callees),
               GT_WHOLE_IF(!event.is_time, row->weight),
               gt_label_cell(gt_tree_frame(tree, row->frame)->name),
               row->count || hottest->is_named ? location_cell(&text, hottest) : GT_EMPTY,
               SOURCE_CELLS(hottest));
    }
    gt_bytes_free(&rows);
    gt_bytes_free(&text);
}

void gt_report_callers(struct gt_reporter *reporter)
{
    struct gt_tree tree;
    gt_weigh_for_report(reporter, gt_weigh_launches, &tree);
    gt_print_callers(reporter, &tree);
    gt_end_rows(reporter, tree.has_stacks ? GT_NO_WORK : "The trace has " GT_NO_LAUNCH_STACKS ".");
    gt_tree_free(&tree);
}

static void note_cut_stacks(const struct gt_tree *tree)
{
    constexpr double NOTABLE_PERCENT = 5;
    double percent = 100 * (double)gt_tree_cut_weight(tree) / (double)GT_MAX(tree->weight, 1);
    if (percent >= NOTABLE_PERCENT)
        gt_say(
            "note: %.0f%% of the samples have cut stacks, so outer functions' shares with callees "
            "are too low; a larger --cpu-stack-size may help",
            percent);
}

void gt_report_cpu(struct gt_reporter *reporter)
{
    const char *event = gt_sample_event_of(&reporter->job).name;
    if (!event)
        gt_die(GT_MIXED_EVENTS);
    struct gt_tree tree;
    gt_weigh_for_report(reporter, gt_weigh_samples, &tree);
    note_cut_stacks(&tree);
    gt_print_fact(&reporter->printer, "event", tree.has_stacks ? GT_TEXT(event) : GT_EMPTY);
    gt_print_fact(&reporter->printer, "samples", GT_WHOLE(tree.count));
    gt_print_functions(reporter, &tree);
    gt_end_rows(reporter, tree.has_stacks ? "No CPU sample passes the filters."
                                          : "The trace has " GT_NO_CPU_SAMPLES ".");
    gt_tree_free(&tree);
}
