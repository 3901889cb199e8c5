/* Chrome trace events in the dialect of Kineto, PyTorch's profiler: a file per process. */
#include <inttypes.h>
#include <stdio.h>

#include "decode/export/timeline.h"
#include "writer/base/text.h"
#include "writer/base/units.h"

enum {
    MAX_STROKE_BYTES = 512, /* without its look */
    SPARE_IDS = 2000000000, /* pids and tids from here on are made up */
    MAX_DEVICES = 256,
};

struct chrome {
    struct gt_drawing drawing;
    uint64_t base_time, pid;
    struct gt_string_set symbols, devices; /* that this part has described */
};

#define WRITE(out, text) ((uint8_t *)mempcpy(out, text, sizeof(text) - 1))

static void put_text_member(struct gt_bytes *out, const char *key, struct gt_view text)
{
    gt_bytes_printf(out, "\"%s\":", key);
    gt_put_json_string(out, text);
}

static void put_devices(struct gt_bytes *out, const struct gt_bytes *devices)
{
    gt_bytes_put_text(out, "\"deviceProperties\":[");
    for (size_t i = 0; i < GT_ITEM_COUNT(devices, struct gt_described); i++) {
        const struct gt_described *device = &GT_ITEMS(devices, struct gt_described)[i];
        gt_bytes_printf(out, "%s\n{\"id\":%" PRIu64 ",", i ? "," : "", device->id);
        put_text_member(out, "name", gt_label_view(device->name));
        for (size_t j = 0; j < GT_COUNT(gt_device_properties); j++)
            gt_bytes_printf(out, ",\"%s\":%" PRIu64, gt_device_properties[j].key,
                            device->properties[j]);
        gt_bytes_put_byte(out, '}');
    }
    gt_bytes_put_text(out, "],\n");
}

static void begin_part(struct gt_drawing *drawing)
{
    struct chrome *chrome = (struct chrome *)drawing;
    struct gt_bytes *out = &drawing->out;
    const char *host = gt_metadata_find(&drawing->survey->process->trace.metadata, "host");
    uint64_t rank = gt_drawing_fact(drawing, "rank", UINT64_MAX);
    uint64_t world_size = gt_drawing_fact(drawing, "world_size", 0);
    /* Readers hold microseconds in doubles, which at the epoch's size lose the nanoseconds. A
     * timestamp of 0 would mean that the time is unknown. */
    chrome->base_time = gt_after(drawing->first_time, 1) / GT_SECOND * GT_SECOND;
    chrome->pid = gt_drawing_fact(drawing, "pid", SPARE_IDS - 1);
    gt_string_set_clear(&chrome->symbols);
    gt_string_set_clear(&chrome->devices);
    gt_bytes_put_text(out, "{\"schemaVersion\":1,\n");
    /* HolisticTraceAnalysis searches the text for a rank, with this space. */
    if (rank == UINT64_MAX && gt_job_size(drawing->export->job) > 1)
        rank = drawing->process;
    if (rank != UINT64_MAX) {
        gt_bytes_printf(out, "\"distributedInfo\":{\"rank\": %" PRIu64, rank);
        if (world_size)
            gt_bytes_printf(out, ",\"world_size\":%" PRIu64, world_size);
        gt_bytes_put_text(out, "},\n");
    }
    put_devices(out, &drawing->survey->devices.items);
    if (host) {
        put_text_member(out, "host_name", gt_view_of_text(host));
        gt_bytes_put_text(out, ",\n");
    }
    gt_bytes_printf(out,
                    "\"displayTimeUnit\":\"ms\",\n\"baseTimeNanoseconds\":%" PRIu64
                    ",\n\"traceEvents\":[\n",
                    chrome->base_time);
}

/* Leaves its arguments open. */
static void put_metadata(struct gt_bytes *out, const char *what, uint64_t pid, uint64_t tid,
                         struct gt_view name)
{
    gt_bytes_printf(
        out, "{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64 ",\"args\":{",
        what, pid, tid);
    put_text_member(out, "name", name);
}

static void begin_process(struct gt_drawing *drawing)
{
    struct chrome *chrome = (struct chrome *)drawing;
    struct gt_bytes *out = &drawing->out;
    const struct gt_bytes *threads = &drawing->survey->threads.items;
    const char *program = gt_metadata_find(&drawing->survey->process->trace.metadata, "program");
    put_metadata(out, "process_name", chrome->pid, 0, gt_view_of_text(program ? program : ""));
    gt_bytes_put_text(out, "}}");
    for (size_t i = 0; i < GT_ITEM_COUNT(threads, struct gt_described); i++) {
        const struct gt_described *thread = &GT_ITEMS(threads, struct gt_described)[i];
        gt_bytes_put_text(out, ",\n");
        put_metadata(out, "thread_name", chrome->pid, thread->id, gt_label_view(thread->name));
        gt_bytes_put_text(out, "}}");
    }
}

/* Kineto files GPU work under the device's number, which in a container may be the pid too. */
static uint64_t pid_of(const struct chrome *chrome, const struct gt_track *track)
{
    if (track->type <= GT_TRACK_FLOATING)
        return chrome->pid;
    return track->device + (chrome->pid < MAX_DEVICES ? SPARE_IDS : 0);
}

static bool has_own_tid(const struct gt_track *track, const struct gt_lane *lane)
{
    return lane->is_first && (track->type == GT_TRACK_THREAD || track->type == GT_TRACK_STREAM);
}

static uint64_t tid_of(const struct gt_track *track, const struct gt_lane *lane)
{
    return has_own_tid(track, lane) ? track->id : SPARE_IDS + lane->number;
}

static GT_NOINLINE void describe_lane(struct chrome *chrome, const struct gt_track *track,
                                      struct gt_lane *lane)
{
    struct gt_bytes *out = &chrome->drawing.out;
    bool is_new_device = false;
    lane->declared_in = chrome->drawing.part;
    if (track->type == GT_TRACK_THREAD && lane->is_first)
        return;
    if (track->type > GT_TRACK_FLOATING)
        gt_string_set_add(&chrome->devices, &track->device, sizeof(track->device), &is_new_device);
    if (is_new_device) {
        char name[32];
        snprintf(name, sizeof(name), "GPU %" PRIu64, track->device);
        gt_bytes_put_text(out, ",\n");
        put_metadata(out, "process_name", pid_of(chrome, track), 0, gt_view_of_text(name));
        gt_bytes_put_text(out, "}}");
    }
    gt_bytes_put_text(out, ",\n");
    put_metadata(out, "thread_name", pid_of(chrome, track), tid_of(track, lane),
                 gt_view_of(&track->name));
    gt_bytes_printf(out, ",\"lane of\":%" PRIu64 "}}", track->id);
}

/* Kineto has only demangled names. Each mangled one is given once, under a number. */
static uint32_t number_symbol(struct chrome *chrome, struct gt_view symbol)
{
    struct gt_bytes *out = &chrome->drawing.out;
    bool is_new = false;
    uint32_t id = gt_string_set_add(&chrome->symbols, symbol.data, symbol.size, &is_new);
    if (gt_export_has_memory(chrome->drawing.export, id != GT_NO_ID) && is_new) {
        gt_bytes_put_text(out, ",\n");
        put_metadata(out, "kernel_symbol", chrome->pid, 0, symbol);
        gt_bytes_printf(out, ",\"symbol\":%" PRIu32 "}}", id);
    }
    return id;
}

static void put_number_member(struct gt_bytes *out, const char *key, uint64_t value)
{
    gt_bytes_put_byte(out, '"');
    gt_bytes_put_text(out, key);
    gt_bytes_put_text(out, "\":");
    gt_put_decimal(out, value);
    gt_bytes_put_byte(out, ',');
}

static void put_shape(struct gt_bytes *out, const char *key, const uint64_t *sizes)
{
    gt_bytes_put_byte(out, '"');
    gt_bytes_put_text(out, key);
    for (int axis = 0; axis < 3; axis++) {
        gt_bytes_put_text(out, axis ? "," : "\":[");
        gt_put_decimal(out, sizes[axis]);
    }
    gt_bytes_put_text(out, "],");
}

static void put_arguments(struct chrome *chrome, struct gt_look *look, bool names_domain)
{
    static const struct {
        const char *key;
        unsigned detail;
        bool only_if_set;
    } numbers[] = {
        {"context", GT_DETAIL_CONTEXT},
        {"registers per thread", GT_DETAIL_REGISTERS},
        {"shared memory", GT_DETAIL_SHARED},
        {"graph id", GT_DETAIL_GRAPH, true},
        {"graph node id", GT_DETAIL_GRAPH_NODE, true},
        {"fromDevice", GT_DETAIL_FROM_DEVICE},
        {"fromContext", GT_DETAIL_FROM_CONTEXT},
        {"toDevice", GT_DETAIL_TO_DEVICE},
        {"toContext", GT_DETAIL_TO_CONTEXT},
        {"return value", GT_DETAIL_RESULT},
    };
    struct gt_bytes *out = &look->rendered;
    if (look->track->type > GT_TRACK_FLOATING) {
        uint64_t stream = look->track->id;
        gt_bytes_printf(out, "\"device\":%" PRIu64 ",\"stream\":%" PRId64 ",", look->track->device,
                        stream == UINT32_MAX ? -1 : (int64_t)stream);
    }
    for (size_t i = 0; i < GT_COUNT(numbers); i++) {
        uint64_t value = look->details[numbers[i].detail];
        if (gt_look_has(look, numbers[i].detail) && (value || !numbers[i].only_if_set))
            put_number_member(out, numbers[i].key, value);
    }
    if (gt_look_has(look, GT_DETAIL_GRID)) {
        put_shape(out, "grid", &look->details[GT_DETAIL_GRID]);
        put_shape(out, "block", &look->details[GT_DETAIL_BLOCK]);
    }
    if (look->symbol.data)
        put_number_member(out, "symbol", number_symbol(chrome, look->symbol));
    if (look->floats)
        put_number_member(out, "start_end", 1);
    if (names_domain) {
        put_text_member(out, "domain", look->domain);
        gt_bytes_put_byte(out, ',');
    }
}

/* An event up to the arguments that are its own. */
static GT_NOINLINE void render(struct chrome *chrome, struct gt_look *look)
{
    static const char *const categories[] = {
        [GT_FIGURE_RANGE] = "user_annotation", [GT_FIGURE_RUNTIME] = "cuda_runtime",
        [GT_FIGURE_DRIVER] = "cuda_driver",    [GT_FIGURE_MARK] = "user_annotation",
        [GT_FIGURE_KERNEL] = "kernel",         [GT_FIGURE_GRAPH] = "gpu_graph",
        [GT_FIGURE_COPY] = "gpu_memcpy",       [GT_FIGURE_MEMSET] = "gpu_memset",
        [GT_FIGURE_WAIT] = "cuda_sync",
    };
    struct gt_bytes *out = &look->rendered;
    bool is_operator = look->domain.data && !strcmp((const char *)look->domain.data, "operator");
    gt_bytes_clear(out);
    gt_bytes_put_text(out, look->figure == GT_FIGURE_MARK
                               ? ",\n{\"ph\":\"i\",\"s\":\"t\",\"cat\":\""
                               : ",\n{\"ph\":\"X\",\"cat\":\"");
    gt_bytes_put_text(out, is_operator ? "cpu_op" : categories[look->figure]);
    gt_bytes_put_text(out, "\",\"name\":");
    gt_put_json_string(out, look->title);
    gt_bytes_put_byte(out, ',');
    put_number_member(out, "pid", pid_of(chrome, look->track));
    gt_bytes_put_text(out, "\"args\":{");
    put_arguments(chrome, look, look->domain.data && !is_operator);
    gt_export_has_memory(chrome->drawing.export, !out->failed);
    look->rendered_in = chrome->drawing.part;
}

static inline uint8_t *write_microseconds(uint8_t *out, uint64_t nanoseconds)
{
    unsigned rest = nanoseconds % 1000;
    out = gt_write_decimal(out, nanoseconds / 1000);
    gt_store(out, 4, 0x3030302e + (rest / 100 << 8) + (rest / 10 % 10 << 16) + (rest % 10 << 24));
    return out + 4;
}

static inline uint8_t *write_own_arguments(uint8_t *out, const struct gt_stroke *stroke)
{
    const struct gt_span *span = stroke->span;
    const struct gt_look *look = span->look;
    if (gt_look_has(look, GT_DETAIL_ID))
        out = WRITE(gt_write_decimal(WRITE(out, "\"correlation\":"), span->id), ",");
    if (gt_look_has(look, GT_DETAIL_AMOUNT)) {
        out = look->figure == GT_FIGURE_WAIT ? WRITE(out, "\"wait_on_cuda_event_id\":")
                                             : WRITE(out, "\"bytes\":");
        out = WRITE(gt_write_decimal(out, span->amount), ",");
    }
    if (look->figure == GT_FIGURE_COPY || look->figure == GT_FIGURE_MEMSET) {
        /* Bytes per nanosecond, to three places. */
        uint64_t rate = span->amount * 1000 / GT_MAX(span->end - span->start, 1);
        out = WRITE(write_microseconds(WRITE(out, "\"memory bandwidth (GB/s)\":"), rate), ",");
    }
    if (stroke->track->type <= GT_TRACK_FLOATING && !has_own_tid(stroke->track, stroke->lane))
        out = WRITE(gt_write_decimal(WRITE(out, "\"lane of\":"), stroke->track->id), ",");
    if (span->unended)
        out = WRITE(out, "\"unended\":1,");
    return out - (out[-1] == ',');
}

static void draw(struct gt_drawing *drawing, const struct gt_stroke *stroke)
{
    struct chrome *chrome = (struct chrome *)drawing;
    const struct gt_span *span = stroke->span;
    struct gt_look *look = span->look;
    if (GT_UNLIKELY(stroke->lane->declared_in != drawing->part))
        describe_lane(chrome, stroke->track, stroke->lane);
    if (GT_UNLIKELY(look->rendered_in != drawing->part))
        render(chrome, look);
    struct gt_bytes *pending = &drawing->out;
    uint8_t *out = gt_bytes_reserve(pending, look->rendered.size + MAX_STROKE_BYTES);
    if (!out || drawing->export->failed)
        return;
    out = write_own_arguments(mempcpy(out, look->rendered.data, look->rendered.size), stroke);
    out = WRITE(out, "}");
    const uint8_t *place = out;
    out = gt_write_decimal(WRITE(out, ",\"tid\":"), tid_of(stroke->track, stroke->lane));
    out = write_microseconds(WRITE(out, ",\"ts\":"), gt_after(stroke->start, chrome->base_time));
    size_t place_size = (size_t)(out - place);
    if (look->figure != GT_FIGURE_MARK)
        out = write_microseconds(WRITE(out, ",\"dur\":"), stroke->end - stroke->start);
    if (stroke->sends_arrow || stroke->receives_arrow) {
        out = stroke->sends_arrow ? WRITE(out, "},\n{\"ph\":\"s\"")
                                  : WRITE(out, "},\n{\"ph\":\"f\",\"bp\":\"e\"");
        out = gt_write_decimal(WRITE(out, ",\"cat\":\"ac2g\",\"name\":\"ac2g\",\"id\":"), span->id);
        out = gt_write_decimal(WRITE(out, ",\"pid\":"), pid_of(chrome, stroke->track));
        out = mempcpy(out, place, place_size);
    }
    pending->size = (size_t)(WRITE(out, "}") - pending->data);
}

void gt_export_chrome(struct gt_export *export)
{
    static const struct gt_timeline_format format = {
        GT_FIGURE_WAIT, true, begin_part, begin_process, draw, "\n]}\n",
    };
    struct chrome chrome = {{export, &format}};
    gt_draw_job(&chrome.drawing);
    gt_string_set_free(&chrome.symbols);
    gt_string_set_free(&chrome.devices);
}
