#include "script.h"

#include <err.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Undoes %XX in place, and gives equal names one address, as CUPTI does. */
static const char *shared_name(char *text)
{
    static void *names;
    char *out = text;
    for (const char *at = text; *at;) {
        bool escaped = *at == '%';
        *out++ = (char)(escaped ? strtol((char[]){at[1], at[2], 0}, NULL, 16) : *at);
        at += escaped ? 3 : 1;
    }
    *out = '\0';
    if (!tfind(text, &names, compare_text))
        tsearch(strdup(text), &names, compare_text);
    return *(const char **)tfind(text, &names, compare_text);
}

/* From hex. Kept in a list, so that no leak is reported. */
static const uint8_t *shared_blob(const char *text)
{
    static struct sim_blob **blobs;
    static size_t count;
    size_t size = strlen(text) / 2;
    struct sim_blob *blob = malloc(sizeof(*blob) + size + 1);
    blobs = realloc((void *)blobs, ++count * sizeof(void *));
    blobs[count - 1] = blob;
    blob->size = size;
    for (size_t i = 0; i < size; i++)
        blob->bytes[i] = (uint8_t)strtol((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
    return blob->bytes;
}

static uint64_t value_of(const struct sim_member *member, char *text)
{
    if (member->form == SIM_NUMBER)
        return strtoull(text, NULL, 10);
    return member->form == SIM_TEXT ? (uintptr_t)shared_name(text) : (uintptr_t)shared_blob(text);
}

static void set_member(uint8_t *record, const struct sim_kind *kind, const char *key, char *text)
{
    const struct sim_member *member = kind->members;
    while (member->name && strcmp(member->name, key) != 0)
        member++;
    if (!member->name)
        errx(2, "%s has no member %s", kind->name, key);
    /* An array is given as 8-byte numbers with commas between them. */
    for (size_t at = 0; text && at < member->size; at += 8) {
        uint64_t value = value_of(member, strsep(&text, ","));
        memcpy(record + member->offset + at, &value, member->size - at < 8 ? member->size - at : 8);
    }
}

static void set(struct sim_step *step, uint8_t *record, const char *key, char *text)
{
    sim_api *call = (sim_api *)record;
    if (!strcmp(key, "thread")) {
        step->thread = (uint32_t)strtoul(text, NULL, 10);
    } else if (!strcmp(key, "runs_for")) {
        step->runs_for = strtoull(text, NULL, 10);
    } else if (!strcmp(key, "api")) {
        bool driver = call->kind == CUPTI_ACTIVITY_KIND_DRIVER;
        call->cbid =
            sim_api_id(driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API, text);
        if (!call->cbid)
            errx(2, "there is no API call named %s", text);
    } else {
        set_member(record, &sim_kinds[call->kind], key, text);
    }
}

static const struct sim_kind *parse_line(char *line, struct sim_step *step, uint8_t *record)
{
    const char *name = strsep(&line, " \n");
    uint32_t number = 0;
    while (!sim_kinds[number].name || strcmp(sim_kinds[number].name, name) != 0)
        if (++number == SIM_KINDS)
            errx(2, "there is no kind named %s", name);
    memset(record, 0, sim_kinds[number].size);
    memcpy(record, &number, sizeof(number));
    for (char *pair; (pair = strsep(&line, " \n")) && *pair;) {
        const char *key = strsep(&pair, "=");
        if (!pair)
            errx(2, "%s has no value", key);
        set(step, record, key, pair);
    }
    return &sim_kinds[number];
}

struct range {
    uint64_t low, high;
};

static void widen(struct range *range, uint64_t value)
{
    if (value && (!range->low || value < range->low))
        range->low = value;
    if (value > range->high)
        range->high = value;
}

void sim_script_load(struct sim_script *script, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        err(2, "%s", path);
    char *line = NULL;
    size_t line_capacity = 0, capacity = 0, used = 0;
    struct range times = {0}, correlations = {0};
    while (getline(&line, &line_capacity, file) > 0) {
        if (script->count == capacity) {
            capacity = 2 * capacity + 1024;
            script->steps = realloc(script->steps, capacity * sizeof(*script->steps));
            script->records = realloc(script->records, capacity * SIM_MAX_RECORD);
        }
        struct sim_step *step = &script->steps[script->count++];
        uint8_t *record = script->records + used;
        *step = (struct sim_step){.offset = (uint32_t)used};
        const struct sim_kind *kind = parse_line(line, step, record);
        used += kind->size;
        if (step->thread >= script->threads)
            script->threads = step->thread + 1;
        script->kernels += kind->members == sim_kinds[CUPTI_ACTIVITY_KIND_KERNEL].members;
        if (kind->start) {
            widen(&times, *(uint64_t *)(record + kind->start));
            widen(&times, *(uint64_t *)(record + kind->start + 8));
        }
        if (kind->timestamp)
            widen(&times, *(uint64_t *)(record + kind->timestamp));
        if (kind->correlation)
            widen(&correlations, *(uint32_t *)(record + kind->correlation));
    }
    script->time_span = (times.high - times.low) / 32 * 32 + 32768;
    script->correlation_span = (uint32_t)(correlations.high - correlations.low + 1);
    free(line);
    fclose(file);
}
