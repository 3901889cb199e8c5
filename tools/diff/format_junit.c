/* A test case for whether the sides can be compared, and one for each thing that gates. */
#include <inttypes.h>

#include "tools/cli.h"
#include "tools/diff/formats.h"
#include "writer/base/text.h"

struct suite {
    struct gt_bytes cases;
    size_t tests, failures, errors;
    struct gt_string_set names;
};

static void put_xml(struct gt_bytes *out, const char *text)
{
    struct gt_bytes plain = {0};
    gt_put_plain_text(&plain, gt_view_of_text(text));
    gt_bytes_put_byte(&plain, 0);
    gt_check_memory(!plain.failed);
    for (const char *at = (const char *)plain.data; *at; at++) {
        /* XML has no way to write U+FFFE and U+FFFF. */
        if (!strncmp(at, "\xef\xbf", 2) && (uint8_t)at[2] >= 0xbe) {
            gt_bytes_printf(out, "\\uff%02x", (uint8_t)at[2] + 0x40);
            at += 2;
        } else if (strchr("<>&\"", *at)) {
            gt_bytes_printf(out, "&#%d;", *at);
        } else {
            gt_bytes_put_byte(out, (uint8_t)*at);
        }
    }
    gt_bytes_free(&plain);
}

/* `outcome` is "failure", "error" or NULL. */
static void add_case(struct suite *suite, const char *group, const char *name, const char *outcome,
                     const char *message)
{
    struct gt_bytes *out = &suite->cases;
    suite->tests++;
    gt_bytes_printf(out, "    <testcase classname=\"gtrace.%s\" name=\"", group);
    put_xml(out, name);
    if (!outcome) {
        gt_bytes_put_text(out, "\"/>\n");
        return;
    }
    ++*(strcmp(outcome, "error") ? &suite->failures : &suite->errors);
    gt_bytes_printf(out, "\">\n      <%s message=\"", outcome);
    put_xml(out, message);
    gt_bytes_put_text(out, "\">");
    put_xml(out, message);
    gt_bytes_printf(out, "</%s>\n    </testcase>\n", outcome);
}

static void add_item(struct suite *suite, struct gt_comparison *comparison,
                     const struct gt_item *item)
{
    bool is_kernel = item->metric == GT_METRIC_COUNT, is_first;
    const char *name = gt_item_name(item);
    if (!item->gated)
        return;
    /* CI servers drop a case whose name they have seen, and compact names may coincide. */
    gt_check_memory(gt_string_set_add(&suite->names, name, strlen(name), &is_first) != GT_NO_ID);
    if (is_kernel && !is_first)
        name = gt_heap_printf(&comparison->heap, "%s %016" PRIx64, name, gt_kernel_of(item)->id);
    add_case(suite, is_kernel ? "kernel" : "metric", name,
             item->status == GT_REGRESSED   ? "failure"
             : item->status == GT_UNDECIDED ? "error"
                                            : NULL,
             item->explanation);
}

void gt_print_comparison_junit(struct gt_comparison *comparison)
{
    struct suite suite = {0};
    const char *obstacles = NULL;
    for (size_t i = 0; i < comparison->obstacles.count; i++)
        obstacles = gt_heap_printf(&comparison->heap, "%s%s%s", i ? obstacles : "", i ? " " : "",
                                   comparison->obstacles.items[i]);
    add_case(&suite, "runs", "The runs can be judged", obstacles ? "error" : NULL, obstacles);
    for (enum gt_metric metric = 0; metric < GT_METRIC_COUNT; metric++)
        add_item(&suite, comparison, &comparison->metrics[metric]);
    for (size_t i = 0; i < comparison->kernel_count; i++)
        add_item(&suite, comparison, &comparison->kernels[i]);
    struct gt_bytes opening = {0};
    gt_bytes_printf(
        &opening,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"gtrace diff\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
        suite.tests, suite.failures, suite.errors);
    gt_bytes_put_text(&suite.cases, "  </testsuite>\n</testsuites>\n");
    gt_string_set_free(&suite.names);
    gt_print_and_free(&opening);
    gt_print_and_free(&suite.cases);
}
