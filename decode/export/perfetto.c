/* Perfetto's protobuf trace, as track events. Messages are encoded here, since a message tree per
 * event would cost several times what the rest of the export does. */
#include "decode/export/protobuf.h"
#include "decode/export/timeline.h"
#include "decode/library/cells.h"
#include "writer/base/text.h"

/* Field numbers and enum values of Perfetto's schema. */
/* clang-format off */
enum { TRACE_PACKET = 1 };
enum { PACKET_TIMESTAMP = 8, PACKET_SEQUENCE = 10, PACKET_EVENT = 11, PACKET_INTERNED = 12,
       PACKET_FLAGS = 13, PACKET_TRACK = 60 };
enum { STATE_CLEARED = 1 };
enum { EVENT_CATEGORY = 3, EVENT_ANNOTATION = 4, EVENT_TYPE = 9, EVENT_NAME = 10, EVENT_TRACK = 11,
       EVENT_COUNTER = 30, EVENT_DOUBLE_COUNTER = 44, EVENT_FLOW = 47, EVENT_FLOW_END = 48 };
enum { SLICE_BEGIN = 1, SLICE_END = 2, INSTANT = 3, COUNTER = 4 };
enum { ANNOTATION_NAME = 1, ANNOTATION_UINT = 3, ANNOTATION_STRING = 17 };
enum { TRACK_UUID = 1, TRACK_NAME = 2, TRACK_PROCESS = 3, TRACK_THREAD = 4, TRACK_PARENT = 5,
       TRACK_COUNTER = 8 };
enum { PROCESS_PID = 1, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID = 2, THREAD_NAME = 5 };
enum { COUNTER_UNIT = 3, COUNTER_UNIT_NAME = 6, UNIT_COUNT = 2, UNIT_BYTES = 3 };
enum { INTERNED_ID = 1, INTERNED_TEXT = 2 };
/* clang-format on */

enum pool {
    CATEGORIES,
    NAMES,
    KEYS,
    VALUES,
    POOL_COUNT
};
static const unsigned pool_fields[POOL_COUNT] = {1, 2, 3, 29};

/* The keys that each event may need are interned first, so their ids are known. */
enum {
    KEY_CORRELATION = 1,
    KEY_BYTES,
    KEY_EVENT,
    KEY_VALUE,
    KEY_UNENDED
};
static const char *const first_keys[] = {"correlation_id", "bytes", "cuda_event_id", "value",
                                         "unended"};

enum {
    MAX_INTERNED_BYTES = 2 << 20,
    MAX_STROKE_BYTES = 256, /* without its look */
};

struct perfetto {
    struct gt_drawing drawing;
    struct gt_dictionary pools[POOL_COUNT];
    uint64_t state; /* counts the times that the pools were emptied */
    struct gt_bytes packet, message, inner, text;
    struct gt_string_set pids;
    uint32_t pid;
    size_t pid_owner; /* its process + 1 */
};

static inline uint8_t *write_number(uint8_t *out, unsigned field, uint64_t value)
{
    return gt_varint_write(gt_varint_write(out, field << 3 | GT_WIRE_VARINT), value);
}

static inline uint8_t *write_fixed(uint8_t *out, unsigned field, uint64_t value)
{
    out = gt_varint_write(out, field << 3 | GT_WIRE_FIXED);
    gt_store(out, 8, value);
    return out + 8;
}

/* Spreads seven bits to a byte at once, as an epoch timestamp takes nine. */
static inline uint8_t *write_timestamp(uint8_t *out, uint64_t time)
{
    if (GT_UNLIKELY(!(time >> 56)))
        return write_number(out, PACKET_TIMESTAMP, time);
    uint64_t bits = (time & 0xfffffff) | (time >> 28 & 0xfffffff) << 32;
    bits = (bits & 0x00003fff00003fff) | (bits & 0x0fffc0000fffc000) << 2;
    bits = (bits & 0x007f007f007f007f) | (bits & 0x3f803f803f803f80) << 1;
    out[0] = PACKET_TIMESTAMP << 3 | GT_WIRE_VARINT;
    gt_store(out + 1, 8, bits | 0x8080808080808080);
    return gt_varint_write(out + 9, time >> 56);
}

/* A nested message under 128 bytes. Returns where its content starts. */
static inline uint8_t *open_message(uint8_t *out, unsigned field)
{
    *out = (uint8_t)(field << 3 | GT_WIRE_SIZED);
    return out + 2;
}

static inline uint8_t *close_message(uint8_t *content, uint8_t *end)
{
    content[-1] = (uint8_t)(end - content);
    return end;
}

static inline uint8_t *write_annotation(uint8_t *out, uint64_t key, unsigned field, uint64_t value)
{
    out = open_message(out, EVENT_ANNOTATION);
    return close_message(out, write_number(write_number(out, ANNOTATION_NAME, key), field, value));
}

static void put_string(struct perfetto *perfetto, struct gt_bytes *out, unsigned field,
                       struct gt_view text)
{
    gt_bytes_clear(&perfetto->text);
    gt_put_as_utf8(&perfetto->text, text);
    if (gt_export_has_memory(perfetto->drawing.export, !perfetto->text.failed))
        gt_proto_sized(out, field, gt_view_of(&perfetto->text));
}

static void send_packet(struct perfetto *perfetto)
{
    gt_proto_number(&perfetto->packet, PACKET_SEQUENCE, 1);
    gt_proto_message(&perfetto->drawing.out, TRACE_PACKET, &perfetto->packet);
}

static uint64_t intern(struct perfetto *perfetto, enum pool pool, struct gt_view text)
{
    const struct gt_string_list *words = &perfetto->pools[pool].words.list;
    uint32_t known = gt_string_list_count(words);
    uint32_t id = gt_dictionary_add(&perfetto->pools[pool], text);
    if (gt_export_has_memory(perfetto->drawing.export, id != GT_NO_ID) && id == known) {
        gt_proto_number(&perfetto->inner, INTERNED_ID, id + 1);
        gt_proto_sized(&perfetto->inner, INTERNED_TEXT, gt_string_list_get(words, id));
        gt_proto_message(&perfetto->message, pool_fields[pool], &perfetto->inner);
        gt_proto_message(&perfetto->packet, PACKET_INTERNED, &perfetto->message);
        send_packet(perfetto);
    }
    return (uint64_t)id + 1;
}

static void reset_state(struct gt_drawing *drawing)
{
    struct perfetto *perfetto = (struct perfetto *)drawing;
    perfetto->state++;
    gt_proto_number(&perfetto->packet, PACKET_FLAGS, STATE_CLEARED);
    send_packet(perfetto);
    for (size_t i = 0; i < POOL_COUNT; i++)
        gt_dictionary_clear(&perfetto->pools[i]);
    for (size_t i = 0; i < GT_COUNT(first_keys); i++)
        intern(perfetto, KEYS, gt_view_of_text(first_keys[i]));
}

static uint64_t process_uuid(const struct gt_drawing *drawing)
{
    return (uint64_t)(drawing->process + 1) << 40;
}

/* Processes on different hosts may share a pid, which Perfetto would take for one process. */
static void choose_pid(struct perfetto *perfetto)
{
    const uint32_t beyond_linux = 1 << 22;
    uint32_t pid = (uint32_t)gt_drawing_fact(&perfetto->drawing, "pid", 0);
    bool is_new = false;
    for (uint32_t spare = beyond_linux + (uint32_t)perfetto->drawing.process;; pid = spare++) {
        if (pid && gt_string_set_add(&perfetto->pids, &pid, sizeof(pid), &is_new) == GT_NO_ID)
            is_new = !gt_export_has_memory(perfetto->drawing.export, false);
        if (is_new)
            break;
    }
    perfetto->pid = pid;
    perfetto->pid_owner = perfetto->drawing.process + 1;
}

static void describe_process(struct gt_drawing *drawing)
{
    struct perfetto *perfetto = (struct perfetto *)drawing;
    const struct gt_metadata *metadata = &drawing->survey->process->trace.metadata;
    const char *program = gt_metadata_find(metadata, "program");
    const char *host = gt_metadata_find(metadata, "host");
    struct gt_bytes name = {0};
    if (perfetto->pid_owner != drawing->process + 1)
        choose_pid(perfetto);
    gt_bytes_printf(&name, "%s%s%s%s%s", drawing->export->process_names[drawing->process]->text,
                    program ? ": " : "", program ? program : "", host ? " on " : "",
                    host ? host : "");
    gt_proto_number(&perfetto->inner, PROCESS_PID, perfetto->pid);
    if (gt_export_has_memory(drawing->export, !name.failed))
        put_string(perfetto, &perfetto->inner, PROCESS_NAME, gt_view_of(&name));
    gt_proto_number(&perfetto->message, TRACK_UUID, process_uuid(drawing));
    gt_proto_message(&perfetto->message, TRACK_PROCESS, &perfetto->inner);
    gt_proto_message(&perfetto->packet, PACKET_TRACK, &perfetto->message);
    send_packet(perfetto);
    gt_bytes_free(&name);
}

/* A track's lanes share its name, which makes the viewer stack them. */
static GT_NOINLINE void describe_lane(struct perfetto *perfetto, const struct gt_track *track,
                                      struct gt_lane *lane)
{
    struct gt_bytes *message = &perfetto->message, *inner = &perfetto->inner;
    gt_proto_number(message, TRACK_UUID, lane->number);
    if (track->type == GT_TRACK_THREAD && lane->is_first && track->id - 1 < INT32_MAX) {
        gt_proto_number(inner, THREAD_PID, perfetto->pid);
        gt_proto_number(inner, THREAD_TID, track->id);
        put_string(perfetto, inner, THREAD_NAME, gt_view_of(&track->name));
        gt_proto_message(message, TRACK_THREAD, inner);
    } else {
        gt_proto_number(message, TRACK_PARENT, process_uuid(&perfetto->drawing));
        put_string(perfetto, message, TRACK_NAME, gt_view_of(&track->name));
    }
    if (track->type == GT_TRACK_POWER)
        gt_proto_sized(inner, COUNTER_UNIT_NAME, gt_view_of_text("W"));
    else if (track->type >= GT_TRACK_QUEUE)
        gt_proto_number(inner, COUNTER_UNIT,
                        track->type == GT_TRACK_QUEUE ? UNIT_COUNT : UNIT_BYTES);
    if (track->type >= GT_TRACK_QUEUE)
        gt_proto_message(message, TRACK_COUNTER, inner);
    gt_proto_message(&perfetto->packet, PACKET_TRACK, message);
    send_packet(perfetto);
    lane->declared_in = perfetto->drawing.part;
}

static void annotate(struct perfetto *perfetto, struct gt_look *look, const char *key,
                     unsigned field, uint64_t value)
{
    uint8_t room[MAX_STROKE_BYTES];
    uint8_t *end =
        write_annotation(room, intern(perfetto, KEYS, gt_view_of_text(key)), field, value);
    gt_bytes_put(&look->rendered, room, (size_t)(end - room));
}

static void annotate_shape(struct perfetto *perfetto, struct gt_look *look, const char *key,
                           const uint64_t *sizes)
{
    uint8_t text[3 * (GT_DECIMAL_MAX + 2)], *end = gt_write_decimal(text, sizes[0]);
    for (int axis = 1; axis < 3; axis++)
        end = gt_write_decimal(mempcpy(end, ", ", 2), sizes[axis]);
    annotate(perfetto, look, key, ANNOTATION_STRING,
             intern(perfetto, VALUES, (struct gt_view){text, (size_t)(end - text)}));
}

static GT_NOINLINE void render(struct perfetto *perfetto, struct gt_look *look)
{
    static const struct {
        const char *key;
        unsigned detail;
        bool even_if_zero;
    } numbers[] = {
        {"registers_per_thread", GT_DETAIL_REGISTERS},
        {"shared_memory", GT_DETAIL_SHARED},
        {"graph_id", GT_DETAIL_GRAPH},
        {"graph_node_id", GT_DETAIL_GRAPH_NODE},
        {"return_value", GT_DETAIL_RESULT},
        {"src_device_id", GT_DETAIL_FROM_DEVICE, true},
        {"dst_device_id", GT_DETAIL_TO_DEVICE, true},
    };
    size_t interned = 0;
    for (size_t i = 0; i < POOL_COUNT; i++)
        interned += perfetto->pools[i].words.list.text.size;
    if (interned > MAX_INTERNED_BYTES)
        reset_state(&perfetto->drawing);
    gt_bytes_clear(&look->rendered);
    gt_proto_number(&look->rendered, EVENT_NAME, intern(perfetto, NAMES, look->title));
    gt_proto_number(&look->rendered, EVENT_CATEGORY, intern(perfetto, CATEGORIES, look->kind));
    if (look->domain.size)
        annotate(perfetto, look, "domain", ANNOTATION_STRING,
                 intern(perfetto, VALUES, look->domain));
    if (look->stack.size)
        annotate(perfetto, look, "stack", ANNOTATION_STRING, intern(perfetto, VALUES, look->stack));
    if (gt_look_has(look, GT_DETAIL_GRID)) {
        annotate_shape(perfetto, look, "grid", &look->details[GT_DETAIL_GRID]);
        annotate_shape(perfetto, look, "block", &look->details[GT_DETAIL_BLOCK]);
    }
    for (size_t i = 0; i < GT_COUNT(numbers); i++) {
        uint64_t value = look->details[numbers[i].detail];
        if (value || (numbers[i].even_if_zero && gt_look_has(look, numbers[i].detail)))
            annotate(perfetto, look, numbers[i].key, ANNOTATION_UINT, value);
    }
    gt_export_has_memory(perfetto->drawing.export, !look->rendered.failed);
    look->rendered_in = perfetto->state;
}

/* Starts a packet with an event, whose content starts at `*event`. */
static inline uint8_t *open_event(uint8_t *out, uint64_t time, unsigned type,
                                  const struct gt_lane *lane, uint8_t **event)
{
    out = write_number(write_timestamp(open_message(out, TRACE_PACKET), time), PACKET_SEQUENCE, 1);
    *event = open_message(out, PACKET_EVENT);
    return write_number(write_number(*event, EVENT_TYPE, type), EVENT_TRACK, lane->number);
}

/* Lengths of 128 and over take a second byte. */
static inline uint8_t *close_long_message(uint8_t *content, uint8_t *end)
{
    size_t size = (size_t)(end - content);
    if (!GT_UNLIKELY(size >= 0x80))
        return close_message(content, end);
    memmove(content + 1, content, size);
    gt_varint_write(content - 1, size);
    return end + 1;
}

static inline uint8_t *close_event(uint8_t *packet, uint8_t *event, uint8_t *end)
{
    return close_long_message(packet + 2, close_long_message(event, end));
}

static uint8_t *write_level(uint8_t *packet, const struct gt_stroke *stroke)
{
    uint8_t *event, *out = open_event(packet, stroke->start, COUNTER, stroke->lane, &event);
    if (stroke->track->type == GT_TRACK_POWER) {
        double watts = (double)stroke->value / 1000;
        out = write_fixed(out, EVENT_DOUBLE_COUNTER, gt_load(&watts, sizeof(watts)));
    } else {
        out = write_number(out, EVENT_COUNTER, stroke->value);
    }
    return close_event(packet, event, out);
}

/* The end follows at once: Perfetto sorts by time, and keeps the file's order in a tie. */
static uint8_t *write_slice(uint8_t *packet, const struct gt_stroke *stroke, size_t process)
{
    const struct gt_span *span = stroke->span;
    const struct gt_look *look = span->look;
    bool is_mark = look->figure == GT_FIGURE_MARK || look->figure == GT_FIGURE_SAMPLE;
    uint8_t *event;
    uint8_t *out =
        open_event(packet, stroke->start, is_mark ? INSTANT : SLICE_BEGIN, stroke->lane, &event);
    out = mempcpy(out, look->rendered.data, look->rendered.size);
    if (span->id)
        out = write_annotation(out, KEY_CORRELATION, ANNOTATION_UINT, span->id);
    if (gt_look_has(look, GT_DETAIL_AMOUNT))
        out = write_annotation(out,
                               look->figure == GT_FIGURE_WAIT    ? KEY_EVENT
                               : look->figure == GT_FIGURE_OTHER ? KEY_VALUE
                                                                 : KEY_BYTES,
                               ANNOTATION_UINT, span->amount);
    if (span->unended)
        out = write_annotation(out, KEY_UNENDED, ANNOTATION_UINT, 1);
    uint64_t arrow = span->id ^ (uint64_t)process << 40;
    if (stroke->sends_arrow)
        out = write_fixed(out, EVENT_FLOW, arrow);
    else if (stroke->receives_arrow)
        out = write_fixed(out, EVENT_FLOW_END, arrow);
    packet = close_event(packet, event, out);
    if (is_mark)
        return packet;
    out = open_event(packet, stroke->end, SLICE_END, stroke->lane, &event);
    return close_event(packet, event, out);
}

static void draw(struct gt_drawing *drawing, const struct gt_stroke *stroke)
{
    struct perfetto *perfetto = (struct perfetto *)drawing;
    struct gt_look *look = stroke->span ? stroke->span->look : NULL;
    struct gt_bytes *out = &drawing->out;
    if (GT_UNLIKELY(stroke->lane->declared_in != drawing->part))
        describe_lane(perfetto, stroke->track, stroke->lane);
    if (look && GT_UNLIKELY(look->rendered_in != perfetto->state))
        render(perfetto, look);
    uint8_t *room = gt_bytes_reserve(out, MAX_STROKE_BYTES + (look ? look->rendered.size : 0));
    if (!room || drawing->export->failed)
        return;
    uint8_t *end = look ? write_slice(room, stroke, drawing->process) : write_level(room, stroke);
    out->size += (size_t)(end - room);
}

void gt_export_perfetto(struct gt_export *export)
{
    static const struct gt_timeline_format format = {
        GT_FIGURE_POWER, false, reset_state, describe_process, draw, "",
    };
    struct perfetto perfetto = {{export, &format}};
    gt_draw_job(&perfetto.drawing);
    for (size_t i = 0; i < POOL_COUNT; i++)
        gt_dictionary_free(&perfetto.pools[i]);
    gt_bytes_free(&perfetto.text);
    gt_bytes_free(&perfetto.packet);
    gt_bytes_free(&perfetto.message);
    gt_bytes_free(&perfetto.inner);
    gt_string_set_free(&perfetto.pids);
}
