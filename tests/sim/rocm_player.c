/* A HIP program on the stand-in rocprofiler-sdk: rocm-player [SCRIPT]. A line is a word, then
 * numbers, then a text. Without a script it reads stdin, and answers each line with "ok". */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/sim/jitter.h"
#include "tests/sim/rocm.h"
#include "writer/base/bytes.h"

struct line {
    const char *word, *text;
    union {
        uint64_t numbers[sizeof(struct sim_operation) / sizeof(uint64_t)];
        struct sim_operation operation;
        struct sim_agent agent;
    };
};

static struct gt_bytes dispatches; /* struct sim_operation: all so far */

static struct line parse(char *text)
{
    text[strcspn(text, "\n")] = '\0';
    struct line line = {strsep(&text, " ")};
    for (size_t i = 0; text && *text >= '0' && *text <= '9' && i < GT_COUNT(line.numbers); i++)
        line.numbers[i] = strtoull(strsep(&text, " "), NULL, 10);
    line.text = text ? text : "";
    return line;
}

/* Plays the dispatches so far again, each time later, with fresh jitter and new ids. */
static void repeat(uint64_t times)
{
    size_t count = GT_ITEM_COUNT(&dispatches, struct sim_operation);
    const struct sim_operation *all = GT_ITEMS(&dispatches, struct sim_operation);
    uint64_t seed = 0;
    for (uint64_t round = 1; count && round <= times; round++) {
        uint64_t shift = round * (all[count - 1].end - all[0].start + 1000);
        for (size_t i = 0; i < count; i++) {
            struct sim_operation operation = all[i];
            sim_shift_span(&operation.start, &operation.end, shift, true, &seed);
            operation.correlation += round * count;
            operation.dispatch.dispatch += round * count;
            sim_rocm_dispatch(&operation);
        }
    }
}

struct launcher {
    pthread_t thread;
    uint64_t stream, count;
};

static void *launch(void *argument)
{
    const struct launcher *self = argument;
    char name[32];
    snprintf(name, sizeof(name), "kernel%u.kd", (unsigned)self->stream);
    sim_rocm_load_kernel(self->stream, 8, name, true);
    for (uint64_t i = 1; i <= self->count; i++) {
        struct sim_operation operation = {(uint64_t)gettid(), self->stream * self->count + i,
                                          self->stream,       10 * i,
                                          10 * i + 5,         .dispatch = {.kernel = self->stream}};
        sim_rocm_call(&operation, "hipLaunchKernel");
        sim_rocm_dispatch(&operation);
    }
    return NULL;
}

static struct launcher launchers[4];

/* Each thread loads a kernel, and launches it `count` times on a stream of its own. */
static void start_launchers(uint64_t count)
{
    for (size_t i = 0; i < GT_COUNT(launchers); i++) {
        launchers[i] = (struct launcher){.stream = i + 1, .count = count};
        if (pthread_create(&launchers[i].thread, NULL, launch, &launchers[i]))
            errx(1, "no thread to launch from");
    }
}

static void join_launchers(void)
{
    for (size_t i = 0; i < GT_COUNT(launchers); i++)
        pthread_join(launchers[i].thread, NULL);
}

static bool is(const struct line *line, const char *word)
{
    return !strcmp(line->word, word);
}

static bool play_marker(const struct line *line)
{
    static const struct {
        const char *word;
        enum sim_marker_kind kind;
        uint32_t operation;
    } calls[] = {
        {"mark", SIM_MARKER_CORE, 0},      {"push", SIM_MARKER_CORE, 1},
        {"pop", SIM_MARKER_CORE, 2},       {"start", SIM_MARKER_CORE, 3},
        {"stop", SIM_MARKER_CORE, 4},      {"pause", SIM_MARKER_CONTROL, 0},
        {"resume", SIM_MARKER_CONTROL, 1}, {"name", SIM_MARKER_NAME, 0},
    };
    for (size_t i = 0; i < GT_COUNT(calls); i++) {
        if (!is(line, calls[i].word))
            continue;
        uint64_t argument = is(line, "stop") ? line->numbers[0] : (uintptr_t)line->text;
        sim_rocm_marker(calls[i].kind, calls[i].operation, argument, line->numbers[0]);
        return true;
    }
    return false;
}

static bool play_hip(struct line *line)
{
    if (!line->operation.thread)
        line->operation.thread = (uint64_t)gettid();
    if (is(line, "dispatch")) {
        sim_rocm_dispatch(&line->operation);
        gt_bytes_put(&dispatches, &line->operation, sizeof(line->operation));
    } else if (is(line, "call")) {
        sim_rocm_call(&line->operation, line->text);
    } else if (is(line, "copy")) {
        sim_rocm_copy(&line->operation);
    } else if (is(line, "allocate")) {
        sim_rocm_allocate(&line->operation);
    } else {
        return false;
    }
    return true;
}

static void play(struct line *line)
{
    if (is(line, "agent"))
        sim_rocm_add_agent(&line->agent, line->text);
    else if (is(line, "init"))
        sim_rocm_initialize(!strcmp(line->text, "late"));
    else if (is(line, "load") || is(line, "unload"))
        sim_rocm_load_kernel(line->numbers[0], (uint32_t)line->numbers[1], line->text,
                             is(line, "load"));
    else if (is(line, "hold") || is(line, "release"))
        sim_rocm_hold(is(line, "hold"));
    else if (is(line, "cut"))
        sim_rocm_cut(line->numbers[0]);
    else if (is(line, "repeat"))
        repeat(line->numbers[0]);
    else if (is(line, "threads"))
        start_launchers(line->numbers[0]);
    else if (is(line, "join"))
        join_launchers();
    else if (is(line, "slow"))
        sim_rocm_slow_down();
    else if (is(line, "await"))
        sim_rocm_await_delivery();
    else if (is(line, "_exit"))
        _exit(0);
    else if (!play_marker(line) && !play_hip(line))
        errx(1, "no such word: %s", line->word);
}

/* NOLINTNEXTLINE(misc-no-recursion): a child plays a script of its own */
static void play_all(FILE *script)
{
    static char text[GT_KIB(64)];
    if (!script)
        err(1, "cannot read the script");
    while (fgets(text, sizeof(text), script)) {
        struct line line = parse(text);
        int status = 0;
        if (!is(&line, "fork")) {
            errno = EDOM;
            play(&line);
            if (errno != EDOM && !is(&line, "init"))
                err(1, "%s changed errno", line.word);
        } else if (fflush(script), !fork()) {
            play_all(fopen(line.text, "re"));
            exit(0);
        } else if (wait(&status) < 0 || status) {
            errx(1, "the child failed");
        }
        if (script == stdin && (puts("ok") < 0 || fflush(stdout)))
            err(1, "stdout");
    }
    fclose(script);
}

int main(int argc, char **argv)
{
    play_all(argc > 1 ? fopen(argv[1], "re") : stdin);
    return 0;
}
