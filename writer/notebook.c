#include "writer/notebook.h"

#include <stdio.h>

#include "writer/base/thread.h"

void gt_notebook_init(struct gt_notebook *notebook)
{
    pthread_mutex_init(&notebook->lock, NULL);
}

void gt_notebook_loss(struct gt_notebook *notebook, enum gt_loss_cause cause, uint64_t count)
{
    if (!count)
        return;
    uint64_t now = gt_clock(CLOCK_REALTIME);
    pthread_mutex_lock(&notebook->lock);
    struct gt_loss_note *note = &notebook->page.losses[cause];
    *note = (struct gt_loss_note){GT_NOTE_LOSS, cause, note->count ? note->from : now, now,
                                  note->count + count};
    pthread_mutex_unlock(&notebook->lock);
}

void gt_notebook_stall(struct gt_notebook *notebook, uint64_t waited_ns)
{
    uint64_t now = gt_clock(CLOCK_REALTIME);
    pthread_mutex_lock(&notebook->lock);
    struct gt_stall_note *note = &notebook->page.stall;
    *note = (struct gt_stall_note){GT_NOTE_STALL, note->count + 1,
                                   note->count ? note->from : now - waited_ns, now,
                                   note->waited_ns + waited_ns};
    pthread_mutex_unlock(&notebook->lock);
}

void gt_notebook_warning(struct gt_notebook *notebook, const char *text)
{
    struct gt_pending_warning warning = {.time = gt_clock(CLOCK_REALTIME)};
    snprintf(warning.text, sizeof(warning.text), "%s", text);
    pthread_mutex_lock(&notebook->lock);
    if (notebook->page.warning_count < GT_NOTEBOOK_WARNINGS)
        notebook->page.warnings[notebook->page.warning_count++] = warning;
    pthread_mutex_unlock(&notebook->lock);
}

bool gt_notebook_has_losses(struct gt_notebook *notebook)
{
    bool any = false;
    pthread_mutex_lock(&notebook->lock);
    for (int cause = 0; cause < GT_LOSS_CAUSE_COUNT; cause++)
        any |= notebook->page.losses[cause].count > 0;
    pthread_mutex_unlock(&notebook->lock);
    return any;
}

static void encode(struct gt_encoder *encoder, void *note, size_t size,
                   const struct gt_string_list *strings)
{
    gt_encoder_add(encoder, &(struct gt_batch){&gt_note_source, note, size, strings});
}

static void encode_warning(struct gt_encoder *encoder, const struct gt_pending_warning *warning)
{
    struct gt_string_list strings = {0};
    struct gt_warning_note note;
    memset(&note, 0, sizeof(note)); /* padding is stored too */
    note.kind = GT_NOTE_WARNING;
    note.time = warning->time;
    note.message = gt_string_list_add(&strings, warning->text, strlen(warning->text)) + 1;
    encode(encoder, &note, sizeof(note), &strings);
    gt_string_list_free(&strings);
}

static void encode_clock(struct gt_encoder *encoder)
{
    struct gt_clock_note note;
    memset(&note, 0, sizeof(note));
    note.kind = GT_NOTE_CLOCK;
    note.monotonic = gt_clock(CLOCK_MONOTONIC);
    note.realtime = gt_clock(CLOCK_REALTIME);
    note.boottime = gt_clock(CLOCK_BOOTTIME);
    encode(encoder, &note, sizeof(note), NULL);
}

void gt_notebook_encode(struct gt_notebook *notebook, struct gt_encoder *encoder)
{
    pthread_mutex_lock(&notebook->lock);
    struct gt_notebook_page page = notebook->page;
    notebook->page = (struct gt_notebook_page){0};
    pthread_mutex_unlock(&notebook->lock);

    for (int cause = 0; cause < GT_LOSS_CAUSE_COUNT; cause++)
        if (page.losses[cause].count)
            encode(encoder, &page.losses[cause], sizeof(page.losses[cause]), NULL);
    if (page.stall.count)
        encode(encoder, &page.stall, sizeof(page.stall), NULL);
    for (unsigned i = 0; i < page.warning_count; i++)
        encode_warning(encoder, &page.warnings[i]);
    if (gt_encoder_pending(encoder))
        encode_clock(encoder);
}
