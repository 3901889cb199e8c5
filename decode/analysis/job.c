#include "decode/analysis/job.h"

void gt_job_start(struct gt_job *job, const struct gt_query *query)
{
    *job = (struct gt_job){.query = query,
                           .catalog = {.query = query, .lock = PTHREAD_MUTEX_INITIALIZER}};
}

static void list_places(struct gt_process *process)
{
    const struct gt_trace *trace = &process->trace;
    struct gt_scanner scanner = gt_trace_scanner(trace, sizeof(struct gt_file_header));
    const struct gt_chunk_header *header = &scanner.header;
    struct gt_bytes payload = {0};
    size_t segments = gt_trace_segment_count(trace);
    uint64_t records = 0;
    for (uint32_t segment = 0; gt_scanner_next(&scanner);) {
        while (segment + 1 < segments &&
               gt_trace_segment(trace, segment + 1)->offset <= scanner.header_offset)
            segment++;
        struct gt_place place = {scanner.header_offset, header->time, segment, header->records};
        records += header->type == GT_CHUNK_RECORDS ? header->records : 0;
        if (header->type == GT_CHUNK_RECORDS && segments)
            gt_bytes_put(&process->places, &place, sizeof(place));
        else if (header->type != GT_CHUNK_DEFINITIONS && !gt_scanner_payload(&scanner, &payload))
            process->damaged_elsewhere++;
    }
    process->damaged_elsewhere += GT_MAX(scanner.damaged_places, records != trace->index.records);
    gt_bytes_free(&payload);
}

bool gt_job_add(struct gt_job *job, struct gt_trace *trace)
{
    struct gt_process *process = gt_bytes_extend(&job->processes, sizeof(*process));
    if (!process) {
        gt_trace_close(trace);
        return false;
    }
    *process = (struct gt_process){.trace = *trace};
    gt_time_range_widen(&job->time, trace->index.time);
    list_places(process);
    return !process->places.failed;
}

void gt_job_free(struct gt_job *job)
{
    for (size_t i = 0; i < gt_job_size(job); i++) {
        gt_trace_close(&gt_job_process(job, i)->trace);
        gt_bytes_free(&gt_job_process(job, i)->places);
    }
    gt_bytes_free(&job->processes);
    gt_catalog_free(&job->catalog);
}

uint64_t gt_process_damaged_places(const struct gt_process *process)
{
    const struct gt_place *places = GT_ITEMS(&process->places, struct gt_place);
    uint64_t count = process->damaged_elsewhere;
    for (size_t i = 0; i < GT_ITEM_COUNT(&process->places, struct gt_place); i++)
        count += places[i].damaged && !(i && places[i - 1].damaged);
    return count;
}

uint64_t gt_process_untimed_work(const struct gt_process *process)
{
    uint64_t count = 0;
    for (size_t i = 0; i < GT_ITEM_COUNT(&process->places, struct gt_place); i++)
        count += GT_ITEMS(&process->places, struct gt_place)[i].untimed_work;
    return count;
}
