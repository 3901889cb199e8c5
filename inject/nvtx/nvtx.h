/* The NVTX source. It needs neither CUPTI nor a GPU.
 *
 * The program's threads (calls.c) write events to a ring each (thread.c). The collector's thread
 * (collector.c) pairs them (open_ranges.c) and fills the writer's buffers (records.c). */
#pragma once

#include "inject/nvtx/abi.h"
#include "inject/session.h"

/* For another API's annotations, once gt_nvtx_prepare has agreed. It chooses its ranges' ids. */
extern const struct gt_annotator {
    void (*mark)(const char *text);
    int (*push)(const char *text);
    int (*pop)(void);
    void (*start)(uint64_t id, const char *text);
    void (*end)(uint64_t id);
    void (*name_thread)(uint32_t thread_id, const char *text);
} gt_nvtx_annotator;

/* False if the settings have no use for annotations. Starts nothing. */
bool gt_nvtx_prepare(const struct gt_session *session);
/* Points one library's NVTX calls at us, if the settings have a use for them. Starts nothing. */
bool gt_nvtx_attach(const struct gt_session *session, gt_nvtx_get_table *get_table);
/* The same for an extension, which NVTX offers only after the core. */
bool gt_nvtx_attach_extension(const struct gt_nvtx_extension *extension);
/* At exit: hands the writer what is left, open ranges included. */
void gt_nvtx_finish(uint64_t deadline);
/* For the child of a fork, which keeps the names and starts afresh at its next event. */
void gt_nvtx_after_fork(void);
