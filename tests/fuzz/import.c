/* The input is imported as a file. The small sort budget makes even short ones spill and merge. */
#include <unistd.h>

#include "tests/fuzz/fuzz.h"
#include "tools/import/output.h"
#include "tools/import/readers.h"
#include "tools/import/scratch.h"

/* Where a long double holds the value exactly, the C library must agree. */
static void compare_with_libc(const uint8_t *data, size_t size)
{
    char text[16] = "";
    int64_t value;
    if (!size || size >= sizeof(text) || !gt_parse_decimal((struct gt_view){data, size}, 3, &value))
        return;
    memcpy(text, data, size);
    long double error = strtold(text, NULL) * 1000 - (long double)value;
    REQUIRE(error * error <= 0.2501L || value > INT64_MAX / 1000000 || value < INT64_MIN / 1000000);
}

static void check_owner(void *collection, struct gt_imported *record, struct gt_imported_text text)
{
    REQUIRE(record->process_id < gt_process_count(collection));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[PATH_MAX];
    struct gt_input input;
    struct gt_collection collection;
    compare_with_libc(data, size);
    FILE *file = gt_scratch_create_named(path);
    gt_scratch_write(file, data, size);
    fclose(file);
    gt_input_open(&input, path);
    gt_collection_start(&collection, &input, 512);
    gt_read_source(&collection);
    gt_input_close(&input);
    unlink(path);
    gt_collection_move_off_zero(&collection);
    if (!gt_input_failed(&input) && collection.active_count == 1)
        gt_write_collection(&collection, "/dev/null");
    else if (!gt_input_failed(&input))
        gt_sorter_drain(&collection.sorter, check_owner, &collection);
    gt_collection_free(&collection);
    return 0;
}
