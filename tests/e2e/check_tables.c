/* Loads a real libcupti as the product does, and checks our tables against its record walker.
 * Prints the release chosen and two API names that the library gave. */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>

#include "inject/cupti/layouts.h"
#include "inject/cupti/library.h"

static const char *api_name(const struct gt_cupti_layouts *layouts, int kind, uint64_t id)
{
    return gt_words_find(gt_layout_find(layouts->by_kind[kind], "name")->words, id);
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
    /* Some releases crash if they cannot find the driver. */
    if (argc != 2 || !dlopen("libcuda.so.1", RTLD_NOW))
        errx(2, "usage: check-tables LIBCUPTI, with libcuda.so.1 on the loader's path");
    if (!gt_cupti_load(&cupti, argv[1], problem, sizeof(problem)))
        errx(1, "%s", problem);
    if (!gt_cupti_layouts_build(&layouts, &cupti) || layouts.source.unverified ||
        layouts.release->api_version != cupti.version)
        errx(1, "version %u has no tables of its own, or they do not fit", cupti.version);
    for (uint32_t kind = 0; kind < layouts.release->kind_count; kind++) {
        const struct gt_layout *table = layouts.release->layouts[kind];
        if (table &&
            (!gt_layout_is_valid(table) || gt_cupti_probe_size(&cupti, kind) != table->size))
            errx(1, "%s: the walker steps by %u", table->name, gt_cupti_probe_size(&cupti, kind));
    }
    printf("CUDA %s: %s %s\n", layouts.release->name,
           api_name(&layouts, GT_CUPTI_ACTIVITY_KIND_RUNTIME, LAUNCH_KERNEL),
           api_name(&layouts, GT_CUPTI_ACTIVITY_KIND_DRIVER, MEM_ALLOC_V2));
    return 0;
}
