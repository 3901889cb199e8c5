#include "decode/library/unended.h"

#include <errno.h>
#include <stdlib.h>

#include "decode/numbers.h"
#include "decode/open_ranges.h"

struct place {
    uint64_t chunk_offset, row_in_block;
};

struct search {
    const struct gt_reader *reader;
    struct gt_bytes *places;
};

static struct place place_of(const struct gt_reader *reader, const struct gt_group *group,
                             size_t row)
{
    return (struct place){reader->scanner.header_offset, group->first_row + row};
}

static int compare_places(const void *a, const void *b)
{
    const struct place *left = a, *right = b;
    if (left->chunk_offset != right->chunk_offset)
        return left->chunk_offset < right->chunk_offset ? -1 : 1;
    return gt_order(left->row_in_block, right->row_in_block);
}

static void save(void *context, const struct gt_group *group, size_t row, struct gt_bytes *out)
{
    struct place place = place_of(((struct search *)context)->reader, group, row);
    gt_bytes_put(out, &place, sizeof(place));
}

static void report(void *context, struct gt_view saved)
{
    gt_bytes_put(((struct search *)context)->places, saved.data, saved.size);
}

int gt_unended_find(const struct gt_job_file *file, struct gt_bytes *places)
{
    struct gt_visit visit;
    int error = gt_visit_start(&visit, file);
    struct search search = {visit.reader, places};
    struct gt_open_ranges ranges = {save, report, &search};
    /* A range may end after the segments that the job covers. */
    for (size_t segment = file->first_segment;
         !error && segment < file->facts.segments && (segment < file->end_segment || ranges.tree);
         segment++) {
        gt_reader_seek_segment(visit.reader, segment);
        for (struct gt_block *block; !error && (block = gt_reader_next(visit.reader));)
            error = gt_open_ranges_read(&ranges, block) ? 0 : EIO;
    }
    gt_open_ranges_finish(&ranges);
    gt_visit_end(&visit);
    if (places->size)
        qsort(places->data, GT_ITEM_COUNT(places, struct place), sizeof(struct place),
              compare_places);
    return places->failed ? ENOMEM : error;
}

bool gt_unended_rows(const struct gt_bytes *places, const struct gt_reader *reader,
                     const struct gt_group *group, struct gt_bytes *rows)
{
    gt_bytes_clear(rows);
    for (uint32_t row = 0; places->size && row < group->rows.count; row++) {
        struct place place = place_of(reader, group, row);
        if (bsearch(&place, places->data, GT_ITEM_COUNT(places, struct place), sizeof(place),
                    compare_places))
            gt_bytes_put(rows, &row, sizeof(row));
    }
    return !rows->failed;
}
