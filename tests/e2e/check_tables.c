/* check-tables LIBCUPTI loads a real libcupti as the product does, and checks our tables against
 * its record walker. It prints the release chosen, two API names that the library gave, and the
 * last kind in `all`. check-tables --fields API_VERSION prints that version's tables. */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "inject/cupti/kinds.h"
#include "inject/cupti/layouts.h"
#include "inject/cupti/library.h"

static const char *api_name(const struct gt_cupti_layouts *layouts, int kind, uint64_t id)
{
    return gt_words_find(gt_layout_find(layouts->by_kind[kind], "name")->words, id);
}

static int print_fields(const struct gt_cupti_release *release)
{
    static const char *const classes[GT_TYPE_COUNT] = {
        [GT_TYPE_FLOAT] = "float", [GT_TYPE_ENUM] = "word",   [GT_TYPE_FLAGS] = "word",
        [GT_TYPE_INT] = "signed",  [GT_TYPE_STRING] = "text", [GT_TYPE_BLOB] = "blob"};
    for (uint32_t kind = 0; kind < release->kind_count; kind++) {
        const struct gt_layout *table = release->layouts[kind];
        for (unsigned i = 0; table && i < table->field_count; i++) {
            const struct gt_field *field = &table->fields[i];
            const char *class = classes[field->type] ? classes[field->type] : "plain";
            printf("%s %u %u %s %u %u %s\n", table->name, kind, table->size, field->name,
                   field->offset, gt_field_extent(field),
                   field->role == GT_ROLE_RESERVED ? "reserved" : class);
        }
    }
    return 0;
}

static const char *last_of_all(const struct gt_cupti_layouts *layouts)
{
    struct gt_kind_set all = gt_kinds_parse("all");
    const char *last = NULL;
    gt_kinds_add_newer(&all, layouts->release);
    for (uint32_t kind = 0; kind < GT_CUPTI_MAX_KINDS; kind++) {
        if (all.has[kind] && !layouts->by_kind[kind])
            errx(1, "`all` has kind %u, which the library lacks", kind);
        if (all.has[kind])
            last = layouts->by_kind[kind]->name;
    }
    return last;
}

int main(int argc, char **argv)
{
    enum {
        LAUNCH_KERNEL = 211,
        MEM_ALLOC_V2 = 243
    };
    static struct gt_cupti cupti;
    static struct gt_cupti_layouts layouts;
    char problem[512];
    if (argc == 3 && !strcmp(argv[1], "--fields"))
        return print_fields(gt_cupti_release_for((uint32_t)strtoul(argv[2], NULL, 10)));
    /* Some releases crash if they cannot find the driver. */
    if (argc != 2 || !dlopen("libcuda.so.1", RTLD_NOW))
        errx(2, "usage: check-tables LIBCUPTI, with libcuda.so.1 on the loader's path");
    if (!gt_cupti_load(&cupti, argv[1], problem, sizeof(problem)))
        errx(1, "%s", problem);
    if (!gt_cupti_layouts_build(&layouts, &cupti) || layouts.source.unverified ||
        layouts.release->api_version != cupti.version)
        errx(1, "version %u has no tables of its own, or they do not fit", cupti.version);
    for (uint32_t kind = 1; kind < GT_CUPTI_MAX_KINDS; kind++) {
        const struct gt_layout *table =
            kind < layouts.release->kind_count ? layouts.release->layouts[kind] : NULL;
        unsigned step = gt_cupti_probe_size(&cupti, kind);
        if (step != (table ? table->size : 0) || (table && !gt_layout_is_valid(table)))
            errx(1, "kind %u: the walker steps by %u", kind, step);
    }
    printf("CUDA %s: %s %s %s\n", layouts.release->name,
           api_name(&layouts, GT_CUPTI_ACTIVITY_KIND_RUNTIME, LAUNCH_KERNEL),
           api_name(&layouts, GT_CUPTI_ACTIVITY_KIND_DRIVER, MEM_ALLOC_V2), last_of_all(&layouts));
    return 0;
}
